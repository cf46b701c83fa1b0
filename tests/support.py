"""Small projects for tests, and ways to run them."""

import os
import re
import shutil
import signal
import socket
import subprocess
import textwrap
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import pytest
from typer.testing import CliRunner

from readmit_dag.cli.main import app
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Run
from readmit_dag.settings.project import load_project

ROOT = Path(__file__).parent.parent
NEW_YORK = 'timezone = "America/New_York"\nas_of = 2024-12-31\n'


def as_csv(table):
    """An aligned table as CSV. Two spaces part its cells, and a dash is an empty one."""
    lines = [re.split(r" {2,}", line.strip()) for line in table.strip().splitlines()]
    return "".join(",".join("" if cell == "-" else cell for cell in line) + "\n" for line in lines)


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return folder


def write_project(folder, settings=NEW_YORK, source="", studies=None, **tables):
    """A project on a native extract. Each further keyword is a table's CSV text."""
    return write_files(
        folder,
        {"readmit.toml": f'{settings}\n[source]\npath = "extract"\n{source}'}
        | {f"studies/{name}.toml": text for name, text in (studies or {}).items()}
        | {f"extract/{name}.csv": text for name, text in tables.items()},
    )


def graph_of(folder, **run_options):
    return Graph(Run(load_project(folder), **run_options))


def build(step):
    """Build a step and all that it reads, without Dagster."""
    built = set()

    def visit(step):
        for parent in step.parents:
            if parent not in built:
                visit(parent)
        step.materialize()
        built.add(step)

    visit(step)
    return step


def query(sql, path=":memory:"):
    with duckdb.connect(path, read_only=path != ":memory:") as connection:
        connection.execute("SET TimeZone = 'America/New_York'")
        return connection.execute(sql).fetchall()


def warehouse(folder, sql, release="current"):
    return query(sql, (folder / "output" / release / "warehouse.duckdb").resolve())


def readmit(*arguments, status=0):
    """Run a command as a user would, and return all that it printed."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def public_data(name):
    if not os.environ.get("READMIT_PUBLIC_DATA"):
        pytest.skip(f"needs {name}: set READMIT_PUBLIC_DATA to the folder of public data sets")
    return Path(os.environ["READMIT_PUBLIC_DATA"]).resolve() / name


def example(name, folder, data=None):
    """A copy of a project in examples/, with its public data."""
    found = public_data(data or name)
    shutil.copytree(ROOT / "examples" / name, folder / name, ignore=shutil.ignore_patterns("data", "output"))
    (folder / name / "data").symlink_to(found)
    return folder / name


def chromium(playwright, **options):
    found = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not found:
        pytest.skip("needs Chromium on PATH")
    return playwright.chromium.launch(executable_path=found, **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, **options):
    """A server, which is ended with all its children."""
    with subprocess.Popen(command, start_new_session=True, **options) as server:
        try:
            yield server
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
