"""`readmit night` as a whole process, on a simulated hospital with every built-in study at quick effort."""

from datetime import date, timedelta
from functools import cache
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measure import JobFailedError, readmit
from benchmarks.projects import DAYS, bare_read, deliveries, link_files, linked_project, warehouse
from benchmarks.table import Row

# The simulated hospital has three years.
_A_THIRD = timedelta(days=365)


def _night(project: Path, name: str, against: Row | None) -> Row:
    measured = readmit("night", project)
    if "Reports are as of the whole run" not in measured.result:
        raise JobFailedError("The night was a whole run. Raise --patients.")
    with warehouse(project) as database:
        counts = [len(database.table(table)) for table in ("staged.encounters", "results.worklist")]
    return Row(name, measured, against, "{:,} encounters; {:,} rows on the worklist".format(*counts))


@cache
def _nights(bench: Bench, since: date | None = None) -> tuple[Path, list[Row]]:
    """A whole run, and then two nights with a day's files each."""
    first, *later = deliveries(bench, bench.patient_count(5000, 100_000), since)
    project = linked_project(bench, first)
    rows = [bare := bare_read(project / "extract"), Row("first run", readmit("run", project), bare)]
    for day, name in zip(later, ("the night after it", "a later night"), strict=True):
        link_files(day, project)
        rows.append(_night(project, name, bare))
    return project, rows


def _nothing_new(bench: Bench):
    project, _ = _nights(bench)
    yield (bare := Row("readmit --help", readmit("--help")))
    yield _night(project, "a night with nothing new", bare)


def _history(bench: Bench):
    short, long = (_nights(bench, since)[1][-1] for since in (DAYS[0] - _A_THIRD, None))
    yield (year := Row("a night after one year", short.measured, facts=short.facts))
    yield Row("a night after three", long.measured, year, long.facts)


JOBS = {"day": lambda bench: _nights(bench)[1], "nothing_new": _nothing_new, "history": _history}
