import pytest

from readmit_dag.simulation import DEMO_PATIENTS, simulate


@pytest.fixture(scope="session")
def demo_hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo_hospital")
    simulate(folder, patients=DEMO_PATIENTS)
    return folder
