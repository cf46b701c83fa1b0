"""Each real step is rebuilt when code that it runs changes."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, write_files, write_project

pytestmark = pytest.mark.slow

# In a process of its own, on a copy of the code: builds every step, and prints the cached ones' keys.
BUILD = """
import json, sys
from pathlib import Path
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Run
from readmit_dag.settings.project import load_project

graph = Graph(Run(load_project(Path(sys.argv[1]))))
list(graph.materialize(graph.steps))
assert not graph.problems, graph.problems
print(json.dumps({name: sorted(keys) for name, keys in graph.run.keys.items()}))
"""
DIGEST = "from readmit_dag.storage.software import software_digest; print(software_digest())"
TABLES = {
    "patients": "patient_id,birth_date\np,1940-01-01\n",
    "encounters": "encounter_id,patient_id,kind,started_at,ended_at\n"
    "e,p,inpatient,2024-03-01 10:00,2024-03-05 12:00\n",
}


@pytest.fixture
def code(tmp_path):
    for name in ("readmit_dag", "sql", "expectations"):
        shutil.copytree(ROOT / name, tmp_path / "code" / name)
    return tmp_path / "code"


def run(code, *arguments):
    # With -c, the working folder comes first on the path.
    return subprocess.check_output([sys.executable, "-c", *map(str, arguments)], cwd=code, text=True)


def change(path):
    path.write_text(path.read_text() + "\n")


@pytest.mark.scenario
def test_every_cached_step_is_rebuilt_after_a_change_to_the_code(code, tmp_path):
    project = write_project(
        tmp_path / "project", 'as_of = 2024-12-31\nstudies = ["heart_failure_30d", "own"]', **TABLES
    )
    write_files(
        project, {"studies/own.toml": '[table]\npath = "t.csv"\nlabel = "y"', "t.csv": "x,y\n1,0\n2,1\n"}
    )
    before = json.loads(run(code, BUILD, project))
    change(code / "readmit_dag/database.py")
    after = json.loads(run(code, BUILD, project))
    kinds = "parts extract staged checks checked episodes cohort features candidates evaluation report"
    assert {name.partition("/")[0] for name in before} >= {
        *kinds.split(),
        "scorer",
        "worklist",
        "monitoring",
        "release",
    }
    assert [name for name, keys in before.items() if not set(keys).isdisjoint(after[name])] == []


def test_the_hash_that_they_share_covers_every_kind_of_file(code):
    files = [
        "readmit_dag/estimators/_damip.py",
        "readmit_dag/papers/triage/ablations.html",
        "readmit_dag/reports/templates/style.css",
        "sql/macros.sql",
        "sql/codes/measures.csv",
        "sql/features/lace.toml",
        "expectations/cohort.json",
    ]
    digests = [run(code, DIGEST), run(code, DIGEST)]
    assert digests[0] == digests[1]
    for name in files:
        change(code / name)
        digests.append(run(code, DIGEST))
    assert len(set(digests)) == len(files) + 1
