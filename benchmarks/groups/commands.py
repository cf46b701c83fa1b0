"""Each command as a whole process, on a simulated hospital with every built-in study at quick effort."""

import sys
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlencode

import duckdb
import polars as pl
import polars.selectors as cs

from benchmarks.bench import Bench
from benchmarks.measure import READMIT, ROOT, JobFailedError, readmit, run
from benchmarks.projects import (
    bare_read,
    deliveries,
    hospital,
    link_files,
    linked_project,
    study_facts,
    warehouse,
)
from benchmarks.serving import form_users, request
from benchmarks.table import Row
from readmit_dag.database import literal
from readmit_dag.resources import resource
from readmit_dag.settings.study_files import built_in_studies

STUDY = "heart_failure_30d"


def _patients(bench: Bench) -> int:
    return bench.patient_count(5000, 100_000)


def _facts(project: Path) -> str:
    return "\n".join(study_facts(project, study) for study in built_in_studies())


@cache
def _first_run(bench: Bench) -> tuple[Path, Row]:
    """It is dear, so every job that needs models shares it."""
    project = linked_project(bench, deliveries(bench, _patients(bench))[0])
    bare = bare_read(project / "extract")
    return project, Row("first run", readmit("run", project), bare, _facts(project))


def _listed_encounters(project: Path) -> dict[str, str]:
    """One from each study's worklist."""
    with warehouse(project) as database:
        query = "SELECT study, min(encounter_id) FROM results.worklist GROUP BY study ORDER BY study"
        listed = dict(database.sql(query).fetchall())
    if STUDY not in listed:
        raise JobFailedError(f"{STUDY} has no worklist. Raise --patients.")
    return listed


def _beside_python(*arguments: object):
    yield (bare := Row("bare Python", run(sys.executable, "-c", "pass")))
    measured = readmit(*arguments)
    yield Row(str(arguments[0]), measured, bare, f"{len(measured.result.splitlines()):,} lines printed")


def _beside_reading(extract: Path, *arguments: object):
    yield (bare := bare_read(extract))
    yield Row(str(arguments[0]), readmit(*arguments), bare)


def _simulate(bench: Bench):
    folder = bench.new_folder()
    measured = readmit("simulate", folder, "--patients", _patients(bench))
    yield (bare := bare_read(folder / "extract"))
    yield Row("simulate", measured, bare)


def _write_as_clarity(extract: Path, folder: Path) -> None:
    (folder / "files").mkdir(parents=True)
    with duckdb.connect(folder / "clarity.duckdb") as shaped:
        shaped.execute("SET VARIABLE extract = ?", [str(extract)])
        shaped.execute((ROOT / "examples/clarity/tables.sql").read_text(encoding="utf-8"))
        for (name,) in shaped.sql("SELECT table_name FROM duckdb_tables() WHERE NOT temporary").fetchall():
            shaped.execute(f"COPY {name} TO {literal(folder / f'files/{name}.csv')}")


def _init(bench: Bench):
    """On our own tables, and on tables shaped as Epic Clarity's, whose keys and joins it must find."""

    def started(name: str, bare: Row, *source: object, **environment: str) -> Row:
        project = bench.new_folder()
        measured = run(*READMIT, "init", project, *source, **environment)
        sections = (project / "readmit.toml").read_text().count("\n[source.")
        return Row(name, measured, bare, f"{sections} tables have settings or doubts")

    extract = hospital(bench, _patients(bench)) / "extract"
    yield (bare := bare_read(extract))
    yield started("init", bare, "--source", extract)
    shaped = bench.kept(f"clarity-{_patients(bench)}", partial(_write_as_clarity, extract))
    yield (bare := bare_read(shaped / "files"))
    yield started("init, Clarity-shaped files", bare, "--source", shaped / "files")
    url = f"duckdb:///{shaped / 'clarity.duckdb'}"
    yield started("init, the same in DuckDB", bare, "--url-env", "EHR_URL", EHR_URL=url)


def _check(bench: Bench):
    project = linked_project(bench, hospital(bench, _patients(bench)))
    return _beside_reading(project / "extract", "check", project)


def _run(bench: Bench):
    project, first = _first_run(bench)
    yield first.against
    yield first
    yield Row("nothing new", readmit("run", project), first)
    link_files(deliveries(bench, _patients(bench))[1], project)
    yield Row("a day's files", readmit("run", project), first)


def _dagster(bench: Bench):
    yield (first := _first_run(bench)[1])
    project, home = linked_project(bench, deliveries(bench, _patients(bench))[0]), bench.new_folder()
    (home / "dagster.yaml").write_text(resource("dag/dagster.yaml").read_text())
    command = (
        sys.executable,
        "-m",
        "dagster",
        "job",
        "execute",
        "-m",
        "readmit_dag.definitions",
        "-j",
        "refresh",
    )
    measured = run(*command, READMIT_PROJECT=str(project), DAGSTER_HOME=str(home))
    yield Row("dagster job execute", measured, first, _facts(project))


def _explain(bench: Bench):
    project, _ = _first_run(bench)
    return _beside_python("explain", _listed_encounters(project)[STUDY], project)


def _score(bench: Bench):
    (project, _), file = _first_run(bench), bench.new_folder() / "rows.csv"
    with warehouse(project) as database:
        features = database.table(f"features.{STUDY}").pl()
    features.with_columns(cs.by_dtype(pl.List(pl.String)).list.join(";")).write_csv(file)
    yield (bare := bare_read(file.parent))
    measured = readmit("score", file, project, "--study", STUDY)
    yield Row("score", measured, bare, f"{len(measured.result.splitlines()) - 1:,} rows scored")


def _validate(bench: Bench):
    elsewhere = linked_project(bench, hospital(bench, _patients(bench), seed=1))
    return _beside_reading(elsewhere / "extract", "validate", _first_run(bench)[0], elsewhere)


def _serve(bench: Bench):
    project, _ = _first_run(bench)
    listed = _listed_encounters(project)
    yield (bare := request("a page with no data", project, "/docs"))
    yield request("worklist", project, f"/api/studies/{STUDY}/worklist", against=bare)
    yield request("prediction", project, f"/api/studies/{STUDY}/predict", {"factors": {"age": 81}}, bare)
    for study, encounter in listed.items():
        yield request(
            f"look-up, {study}",
            project,
            f"/form/{study}?{urlencode({'encounter_id': encounter})}",
            against=bare,
        )


def _form(bench: Bench):
    """The patients are any of the cohort's, and so mostly not on the list, which is dearer."""
    (project, _), study = _first_run(bench), "readmission_30d"
    with warehouse(project) as database:
        query = f"SELECT DISTINCT patient_id FROM cohorts.{study} ORDER BY hash(patient_id) LIMIT 60"
        patients = [patient for (patient,) in database.sql(query).fetchall()]
    yield (one := form_users("one person", project, study, patients[:21], 1))
    yield form_users("twenty at once", project, study, patients, 20, one)
    yield form_users("twenty who pause for 3 s", project, study, patients, 20, one, pause=3)


JOBS = {
    "help": lambda bench: _beside_python("--help"),
    "simulate": _simulate,
    "init": _init,
    "check": _check,
    "run": _run,
    "dagster": _dagster,
    "explain": _explain,
    "score": _score,
    "models": lambda bench: _beside_python("models", _first_run(bench)[0]),
    "validate": _validate,
    "serve": _serve,
    "form": _form,
}
