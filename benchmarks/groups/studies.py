"""Each study as a whole process, from the checked extract to its report, at quick effort."""

import shutil
from functools import cache, partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measure import readmit
from benchmarks.projects import bare_read, hospital, linked_project, study_facts
from benchmarks.table import Row
from readmit_dag.settings.study_files import built_in_studies


@cache
def _checked(bench: Bench) -> tuple[Path, Row]:
    project = linked_project(bench, hospital(bench, bench.patient_count(5000, 100_000)))
    readmit("check", project)
    (project / "output").rename(project / "checked")
    return project, bare_read(project / "extract")


def _study(name: str, bench: Bench):
    project, bare = _checked(bench)
    yield bare
    # No study inherits another's episodes.
    shutil.rmtree(project / "output", ignore_errors=True)
    shutil.copytree(project / "checked", project / "output", symlinks=True)
    yield Row("run --study", readmit("run", project, "--study", name), bare, study_facts(project, name))


JOBS = {name: partial(_study, name) for name in built_in_studies()}
