"""Fixtures: a small simulated project that has run once, and a page in a browser."""

import shutil
import subprocess
import tarfile

import pytest
from playwright.sync_api import sync_playwright

from tests.support import ROOT, chromium, readmit, write_files

TWO_STUDIES = {
    "studies/stays.toml": 'extends = "heart_failure_30d"\nrecipe = "yardsticks"\nfeature_sets.rule = []\n',
    "studies/rare.toml": 'extends = "heart_failure_30d"\n[cohort]\nmin_age = 119\n',
}


@pytest.fixture(scope="session")
def finished_project(tmp_path_factory):
    # Brackets, a space, a quote and "=" in a path must mean nothing to DuckDB or Polars.
    folder = tmp_path_factory.mktemp("pipeline") / "St Mary's [a=1]"
    readmit("simulate", folder, "--patients", 2500)
    settings = folder / "readmit.toml"
    settings.write_text('studies = ["stays", "rare"]\n' + settings.read_text())
    write_files(folder, TWO_STUDIES)
    readmit("run", folder)
    return folder


@pytest.fixture
def project(finished_project, tmp_path):
    """A copy of a project that has run once: `stays` has a model, and `rare` too few events."""
    return shutil.copytree(finished_project, tmp_path / "copy", symlinks=True)


def unpack_first_release(folder):
    """The project that `registry/format_1/make.py` describes."""
    with tarfile.open(ROOT / "tests/registry/format_1/project.tar.xz") as archive:
        archive.extractall(folder, filter="tar")
    return folder


@pytest.fixture(scope="session")
def finished_tiny_project(tmp_path_factory):
    folder = unpack_first_release(tmp_path_factory.mktemp("tiny") / "[a=1]")
    readmit("run", folder)
    return folder


@pytest.fixture
def tiny(finished_tiny_project, tmp_path):
    """A quicker project that has run. Of `stays`, `windows` and `table`, the first has a pinned model."""
    # Unlike `copytree`, this keeps the hard links between the store and the release.
    subprocess.run(["cp", "-a", finished_tiny_project, tmp_path / "tiny"], check=True)
    return tmp_path / "tiny"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page = chromium(playwright).new_page(viewport={"width": 1600, "height": 1000})
        page.set_default_timeout(60_000)
        yield page
