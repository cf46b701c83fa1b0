"""Ways to reach a project's pages: in this process, as `readmit serve`, and behind the docs' nginx."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from readmit_dag.serving.app import create_app
from readmit_dag.settings.project import load_project
from tests.support import ROOT, free_port, running

READMIT = [sys.executable, "-c", "from readmit_dag.cli.main import app; app()"]


def client_of(project, **headers):
    app = create_app(load_project(project), "secret")
    return TestClient(app, "http://127.0.0.1", headers={"Authorization": "Bearer secret"} | headers)


def add_settings(project, text):
    with (project / "readmit.toml").open("a") as settings:
        settings.write(f"\n{text}\n")


@contextmanager
def serving(project, token="", port=0):
    command, environment = (
        [*READMIT, "serve", project, "--port", str(port)],
        os.environ | {"READMIT_TOKEN": token},
    )
    with running(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        address = process.stdout.readline().removeprefix("Open ").strip()
        yield SimpleNamespace(address=address, origin=address.partition("/?")[0], process=process)


@contextmanager
def nginx(folder, origin, token, user):
    """The manual's block, with a sign-on that lets everyone in as `user`. Yields the port."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("needs nginx")
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/worklist.md").read_text(), re.DOTALL)[1]
    block = block.replace("http://127.0.0.1:8000", origin).replace("THE-TOKEN", token)
    port, sign_on = free_port(), free_port()
    paths = " ".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
        http {{
            access_log off; {paths}
            server {{ listen 127.0.0.1:{sign_on}; add_header X-Auth-Request-User "{user}"; return 204; }}
            server {{
                listen 127.0.0.1:{port};
                location /your-single-sign-on {{
                    proxy_pass http://127.0.0.1:{sign_on};
                    proxy_pass_request_body off;
                    proxy_set_header Content-Length "";
                }}
                {block}
            }}
        }}""",
        encoding="utf-8",
    )
    with running([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield port
