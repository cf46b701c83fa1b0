"""The wheel holds all that a run needs, away from the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest

from readmit_dag.settings.study_files import built_in_studies
from readmit_dag.storage.software import code_digest
from tests.support import ROOT, readmit, warehouse

pytestmark = pytest.mark.slow


@pytest.fixture
def from_wheel(tmp_path):
    """Runs a line of Python that has the command line as `app`, and gives what it printed."""
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")

    def run(line):
        script = f"import readmit_dag.cli.main as main; print(main.__file__); app = main.app; {line}"
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        printed = subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
        )
        assert printed.startswith(str(tmp_path / "site"))
        return printed

    return run


def test_a_built_wheel_has_every_file_and_runs_a_study(from_wheel, tmp_path):
    digest = "from readmit_dag.storage.software import code_digest; print(code_digest())"
    readmit("simulate", tmp_path / "small", "--patients", 1500)
    assert code_digest() in from_wheel(f"{digest}; app(['run', 'small', '--study', 'readmission_30d'])")
    assert warehouse(tmp_path / "small", "SELECT study, status FROM results.studies") == [
        ("readmission_30d", "ok")
    ]


@pytest.mark.acceptance
def test_the_demo_runs_from_a_built_wheel(from_wheel, tmp_path):
    from_wheel("app(['demo'])")
    project = tmp_path / "readmit-demo"
    results = warehouse(
        project, "SELECT study, status, test_events >= 50 FROM results.studies ORDER BY study"
    )
    assert results == [(name, "ok", True) for name in sorted(built_in_studies())]
    assert all((project / f"output/current/reports/{name}.html").exists() for name in built_in_studies())
