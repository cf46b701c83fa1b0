"""A small clean extract, and ways to stage it without building anything else."""

from readmit_dag.database import connect, parquet
from tests.support import NEW_YORK, build, graph_of, write_files, write_project

PATIENTS = "patient_id,birth_date,sex,death_at\np1,1950-02-03,F,\np2,1960-04-15,M,2024-06-01 08:00:00\n"
HEADER = "encounter_id,patient_id,kind,started_at,ended_at,disposition\n"
STAY = "e1,p1,inpatient,2024-03-01 10:00:00,2024-03-15 12:00:00,home\n"
ENCOUNTERS = HEADER + STAY


def stays(count):
    return "".join(STAY.replace("e1", f"s{number}") for number in range(count))


def project(folder, files=None, source="", settings=NEW_YORK, **tables):
    """The clean extract, with tables replaced or (given None) left out, and with further files."""
    tables = {"patients": PATIENTS, "encounters": ENCOUNTERS} | tables
    write_project(
        folder, settings, source, **{name: text for name, text in tables.items() if text is not None}
    )
    return write_files(folder / "extract", files or {}).parent


def stage(folder, table):
    return build(graph_of(folder).checked.staged[table])


def select(step, query):
    with connect(step.project) as database:
        return database.connection.execute(query).fetchall()


def rows(staged, columns="*"):
    """In order, and as text."""
    selected = f"SELECT {columns} FROM ({staged.rows_query()})"
    return select(staged, f"SELECT COLUMNS(*)::VARCHAR FROM ({selected}) ORDER BY ALL")


def reasons(staged):
    rejected = parquet(staged.folder / "rejected.parquet")
    return [reason for (reason,) in select(staged, f"SELECT reason FROM {rejected} ORDER BY ALL")]


def findings(staged):
    return {found["check_name"]: found["rows"] for found in staged.summary["findings"]}


def account(staged):
    """Staged, duplicate, superseded and rejected rows, which must add up to those read."""
    counts = tuple(staged.summary[key] for key in ("rows", "duplicate", "superseded", "rejected"))
    assert sum(counts) == staged.summary["read"]
    return counts
