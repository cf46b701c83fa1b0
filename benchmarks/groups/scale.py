"""How the cost of a whole process grows with the number of patients, one patient's history, and workers."""

from benchmarks.bench import Bench
from benchmarks.inputs import frequent_patient
from benchmarks.measure import readmit
from benchmarks.projects import hospital, linked_project, study_facts, warehouse
from benchmarks.table import Row
from readmit_dag.settings.study_files import built_in_studies
from readmit_dag.simulation import DEMO_PATIENTS


def _all_studies(bench: Bench, patients: int, against: Row | None = None) -> Row:
    project = linked_project(bench, hospital(bench, patients))
    measured = readmit("run", project)
    facts = "\n".join(study_facts(project, study) for study in built_in_studies())
    return Row(f"{patients:,} patients", measured, against, facts)


def _tenfold(bench: Bench):
    patients = bench.patient_count(20_000, 1_000_000)
    yield (tenth := _all_studies(bench, max(1, patients // 10)))
    yield _all_studies(bench, patients, tenth)


def _frequent_patient(bench: Bench):
    patients = bench.patient_count(2000, 100_000)
    usual, project = (linked_project(bench, hospital(bench, patients)) for _ in range(2))
    yield (without := Row(f"{patients:,} patients", readmit("run", usual, "--until", "features")))
    added = frequent_patient.add_to(project / "extract", bench.sized(5000, 20_000))
    measured = readmit("run", project, "--until", "features")
    facts = ["added " + ", ".join(f"{rows:,} {table}" for table, rows in added.items())]
    with warehouse(project, "preview") as database:
        for study in built_in_studies():
            rows = database.table(f"cohorts.{study}").filter(f"patient_id = '{frequent_patient.PATIENT_ID}'")
            facts.append(f"{study}: {len(rows):,} cohort rows are theirs")
    yield Row("with one frequent patient", measured, without, "\n".join(facts))


def _workers(bench: Bench):
    """The demo's hospital. Only wall time can show the gain, so this needs the machine to itself."""
    rows = []
    for workers in (2, 1):
        project = linked_project(bench, hospital(bench, bench.patient_count(DEMO_PATIENTS, 100_000)))
        settings = project / "readmit.toml"
        settings.write_text(f"workers = {workers}\n{settings.read_text()}")
        rows.append(Row(f"workers = {workers}", readmit("run", project)))
    two, one = rows
    yield two
    yield Row(one.name, one.measured, two, f"{one.measured.wall / two.measured.wall:.2f} times the wall time")


JOBS = {"tenfold": _tenfold, "workers": _workers, "frequent_patient": _frequent_patient}
