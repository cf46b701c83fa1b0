"""The wheel holds all that the demo needs, away from the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest

from readmit_dag.settings.study_files import built_in_studies
from tests.support import ROOT, warehouse

pytestmark = pytest.mark.slow


def test_the_demo_runs_from_a_built_wheel(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = "import readmit_dag.cli.main as main; print(main.__file__); main.app(['demo'])"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
    )

    assert printed.startswith(str(tmp_path / "site"))
    project = tmp_path / "readmit-demo"
    results = warehouse(
        project, "SELECT study, status, test_events >= 50 FROM results.studies ORDER BY study"
    )
    assert results == [(name, "ok", True) for name in built_in_studies()]
    assert all((project / f"output/current/reports/{name}.html").exists() for name in built_in_studies())
