import pytest

from tests.support import graph_of, readmit


@pytest.fixture(scope="session")
def large_hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    readmit("simulate", folder, "--patients", 80_000, "--seed", 1)
    return graph_of(folder)
