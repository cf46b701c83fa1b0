"""From gzipped MIMIC-IV files to 30-day labels and features: whole processes, with nothing cached."""

import shutil
import sys
from pathlib import Path

import duckdb

from benchmarks.bench import Bench
from benchmarks.inputs.mimic import DEMO_PATIENTS, copied_demo
from benchmarks.measure import BASELINES, readmit, run
from benchmarks.projects import bare_read, cohort_facts, warehouse
from benchmarks.table import Row, skipped

STUDY = "heart_failure_30d"
EVENT_TABLES = ["diagnoses_icd", "procedures_icd", "prescriptions"]
MOST_PATIENTS_FOR_PYHEALTH = 10_000


def _ours(bench: Bench, mimic: Path, bare: Row) -> Row:
    project = bench.new_folder()
    (project / "readmit.toml").write_text(f"[source]\nformat = 'mimic-iv'\npath = '{mimic}'\n")
    measured = readmit("run", project, "--study", STUDY, "--until", "features")
    with warehouse(project, "preview") as database:
        names = database.sql("SELECT table_name FROM information_schema.tables WHERE table_schema = 'staged'")
        staged = {name: len(database.table(f"staged.{name}")) for (name,) in sorted(names.fetchall())}
    tables = ", ".join(f"{rows:,} {name}" for name, rows in staged.items() if rows)
    return Row("readmit", measured, bare, f"{cohort_facts(project, STUDY, 'preview')}\nstaged {tables}")


def _aces(bench: Bench, mimic: Path, ours: Row) -> Row:
    folder = bench.new_folder()
    meds = folder / "meds.parquet"
    conversion = run(sys.executable, "-m", "benchmarks.baselines.to_meds", mimic / "hosp", meds)
    task = run(
        Path(bench.aces, "bin/aces-cli"),
        f"config_path={BASELINES / 'aces_task.yaml'}",
        f"cohort_dir={folder}",
        "cohort_name=stays",
        f"window_stats_dir={folder / 'counts'}",
        "data.standard=meds",
        f"data.path={meds}",
    )
    stays, events, *counts = duckdb.execute(
        """
        SELECT count(*), count_if(boolean_value > 0),
            sum(stay.diagnosis), sum(stay.procedure), sum(stay.medication), sum(stay.lab)
        FROM (SELECT boolean_value, "stay.start_summary" AS stay FROM read_parquet(?))
        """,
        [str(folder / "counts/stays.parquet")],
    ).fetchone()
    facts = (
        f"{stays:,} stays, {events:,} events; "
        + "in them {:,} diagnoses, {:,} procedures, {:,} medications, {:,} labs\n".format(*counts)
        + f"conversion {conversion.cpu:.1f} CPU s and {conversion.gigabytes:.2f} GB, for {conversion.result}"
    )
    return Row("ACES, with conversion to MEDS", conversion.then(task), ours, facts)


def _pyhealth(bench: Bench, mimic: Path, tables: list[str], ours: Row) -> Row:
    python, cache = Path(bench.pyhealth, "bin/python"), bench.new_folder()
    measured = run(python, BASELINES / "pyhealth_task.py", mimic, cache, *tables)
    # Reading the samples back is not part of its job.
    counted = run(python, BASELINES / "pyhealth_counts.py", cache)
    return Row("PyHealth", measured, ours, counted.result)


def _side_by_side(bench: Bench, patients: int, tables: list[str]):
    demo = Path(bench.public_data or "", "mimic-iv-demo")
    if not (bench.public_data and demo.is_dir()):
        yield skipped("MIMIC-IV demo", "set READMIT_PUBLIC_DATA to the folder that holds mimic-iv-demo")
        return
    mimic = copied_demo(bench, demo, max(1, patients // DEMO_PATIENTS), ["patients", "admissions", *tables])
    yield (bare := bare_read(mimic))
    yield (ours := _ours(bench, mimic, bare))
    yield _aces(bench, mimic, ours) if bench.aces else skipped("ACES", "name its environment with --aces")
    if not bench.pyhealth:
        yield skipped("PyHealth", "name its environment with --pyhealth")
    elif patients > MOST_PATIENTS_FOR_PYHEALTH:
        yield skipped("PyHealth", f"it is not run on over {MOST_PATIENTS_FOR_PYHEALTH:,} patients")
    else:
        # It alone looks up the labs' names.
        shutil.copy(demo / "hosp/d_labitems.csv.gz", mimic / "hosp")
        yield _pyhealth(bench, mimic, tables, ours)


JOBS = {
    "no_labs": lambda bench: _side_by_side(bench, bench.patient_count(1000, 100_000), EVENT_TABLES),
    "labs": lambda bench: _side_by_side(
        bench, bench.patient_count(100, 10_000), [*EVENT_TABLES, "labevents"]
    ),
}
