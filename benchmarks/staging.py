"""Staging and checking a big table of results, against a bare DuckDB read of the same files.

    python benchmarks/staging.py --rows 10000000 native parquet mimic-iv omop synthea fhir

Each format runs in a process of its own, and times are CPU seconds without imports. The bare read is DuckDB's
default reader for the file type, into a table.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb

from readmit_dag.etl.checked import Checked
from readmit_dag.settings.project import load_project
from readmit_dag.store.step import Run

# Simulated: 500 results for each patient, 100 for each stay.
FACTS = """
CREATE VIEW people AS SELECT 10000000 + i AS who, 1940 + i % 60 AS born FROM range({rows} // 500 + 1) AS t (i);
CREATE VIEW stays AS
    SELECT 20000000 + i AS stay, 10000000 + i // 5 AS who, TIMESTAMP '2022-01-01' + to_seconds(hash(i) % 90000000) AS t0,
        t0 + INTERVAL 2 DAY AS t1
    FROM range({rows} // 100 + 1) AS t (i);
CREATE VIEW results AS
    SELECT i, 10000000 + i // 500 AS who, 20000000 + i // 100 AS stay, 'mg/dL' AS unit, 1 + hash(i) % 400 / 10 AS amount,
        ['2345-7', '2160-0', '3094-0'][i % 3 + 1] AS loinc, [50931, 50912, 51006][i % 3 + 1] AS item,
        TIMESTAMP '2022-01-01' + to_seconds(hash(i // 100) % 90000000 + i % 100 * 613) AS t
    FROM range({rows}) AS t (i);
CREATE MACRO utc(t) AS strftime(t, '%Y-%m-%dT%H:%M:%SZ');
"""
NATIVE = {
    "patients": "who patient_id, born || '-01-01' birth_date, 'F' sex FROM people",
    "encounters": "stay encounter_id, who patient_id, 'inpatient' kind, t0 started_at, t1 ended_at FROM stays",
    "measurements": "who patient_id, stay encounter_id, loinc measure, amount AS value, unit, t measured_at "
    "FROM results",
}
FORMATS = {
    "native": ("csv", NATIVE),
    "parquet": ("parquet", NATIVE),
    "mimic-iv": (
        "csv",
        {
            "patients": "who subject_id, 'F' gender, 2022 - born anchor_age, 2022 anchor_year, NULL dod FROM people",
            "admissions": "who subject_id, stay hadm_id, t0 admittime, t1 dischtime, 'URGENT' admission_type, "
            "'' admission_location, 'HOME' discharge_location, '' insurance, '' marital_status, '' race, "
            "0 hospital_expire_flag FROM stays",
            "labevents": "i labevent_id, who subject_id, stay hadm_id, item itemid, t charttime, "
            "t + INTERVAL 1 HOUR storetime, amount AS value, amount valuenum, unit valueuom FROM results",
        },
    ),
    "omop": (
        "csv",
        {
            "person": "who person_id, 8532 gender_concept_id, born year_of_birth, 0 race_concept_id, "
            "0 ethnicity_concept_id FROM people",
            "visit_occurrence": "stay visit_occurrence_id, who person_id, 9201 visit_concept_id, "
            "t0::DATE visit_start_date, t1::DATE visit_end_date, 32817 visit_type_concept_id FROM stays",
            "measurement": "i measurement_id, who person_id, item measurement_concept_id, t::DATE measurement_date, "
            "t measurement_datetime, amount value_as_number, stay visit_occurrence_id, "
            "loinc measurement_source_value, unit unit_source_value FROM results",
        },
    ),
    "synthea": (
        "csv",
        {
            "patients": "who id, born || '-01-01' birthdate, NULL deathdate, 'F' gender, '' race, '' ethnicity, "
            "'' marital FROM people",
            "encounters": "stay id, utc(t0) AS start, utc(t1) stop, who patient, 'inpatient' encounterclass, "
            "1 code, NULL reasoncode FROM stays",
            "observations": "utc(t) date, who patient, stay encounter, loinc code, amount AS value, unit units, "
            "'numeric' AS type FROM results",
        },
    ),
    "fhir": (
        "ndjson",
        {
            "Patient": "'Patient' resourceType, who::VARCHAR id, born::VARCHAR birthDate FROM people",
            "Encounter": "'Encounter' resourceType, stay::VARCHAR id, 'finished' status, {code: 'IMP'} AS class, "
            "{reference: 'Patient/' || who} subject, {start: utc(t0), 'end': utc(t1)} AS period FROM stays",
            "Observation": "'Observation' resourceType, i::VARCHAR id, 'final' status, utc(t) effectiveDateTime, "
            "{coding: [{system: 'http://loinc.org', code: loinc}]} code, {value: amount, code: unit} valueQuantity, "
            "{reference: 'Patient/' || who} subject, {reference: 'Encounter/' || stay} encounter FROM results",
        },
    ),
}


def write_project(name: str, rows: int, folder: Path) -> None:
    suffix, selects = FORMATS[name]
    (folder / "extract").mkdir()
    source = f'[source]\npath = "extract"\nformat = "{name.replace("parquet", "native")}"'
    (folder / "readmit.toml").write_text(f'timezone = "America/New_York"\n{source}')
    with duckdb.connect() as connection:
        connection.execute(FACTS.format(rows=rows))
        for file, select in selects.items():
            kind = suffix.removeprefix("nd")
            connection.execute(
                f"COPY (SELECT {select}) TO '{folder}/extract/{file}.{suffix}' (FORMAT {kind})"
            )


def read_bare(folder: Path) -> float:
    started = time.process_time()
    with duckdb.connect() as connection:
        for path in (folder / "extract").iterdir():
            connection.execute(f"CREATE TABLE {path.stem} AS FROM '{path}'")
    return time.process_time() - started


def stage(folder: Path, rows: int) -> tuple[float, float]:
    """CPU seconds, and the most gigabytes held."""
    import great_expectations  # noqa: F401

    started = time.process_time()
    checked = Checked(Run(load_project(folder)))
    for table in checked.staged.values():
        table.extract.materialize()
        table.materialize()
    checked.materialize()
    assert checked.staged["measurements"].summary["rows"] == rows
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, peak / (1e9 if sys.platform == "darwin" else 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="+", choices=FORMATS)
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    for name in options.formats:
        with (
            tempfile.TemporaryDirectory() as scratch,
            ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart,
        ):
            folder = Path(scratch)
            write_project(name, options.rows, folder)
            seconds, peak = apart.submit(stage, folder, options.rows).result()
            bare = apart.submit(read_bare, folder).result()
        print(
            f"{name}: bare {bare:.1f} s, staged {seconds:.1f} s, ratio {seconds / bare:.1f}, {peak:.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main()
