"""A patient whom the source deletes leaves all that is published, and stays out."""

import re

import polars as pl
import pytest

from readmit_dag.scoring.inputs import InputError
from readmit_dag.serving.look_up import look_up
from readmit_dag.serving.published import Published
from readmit_dag.settings.project import load_project
from tests.staging.extracts import HEADER, STAY, account, project, stage
from tests.support import readmit, warehouse, write_files


def test_the_rows_of_what_is_deleted_are_superseded_whatever_is_wrong_with_them(tmp_path):
    files = {
        "patients_1.csv": "patient_id,birth_date\np1,1950-01-01\np2,never\n",
        "patients_2.csv": "patient_id,birth_date,deleted\np2,,true\n",
        "encounters_1.csv": HEADER + STAY + STAY.replace("e1", "e2") + "e3,p2,inpatient,never,,\n",
        "encounters_2.csv": HEADER.replace("\n", ",deleted\n") + "e2,,,,,,true\n",
    }
    diagnoses = """\
        patient_id,encounter_id,code,recorded_at
        p1,e1,I50.9,
        p1,e2,I50.9,2024-03-02
        p1,e2,J18.9,
        p2,e3,I50.9,2024-03-02
        p2,e3,,
        p1,unknown,I50.9,
    """
    project(tmp_path, files, patients=None, encounters=None, diagnoses=diagnoses)
    accounts = [account(stage(tmp_path, table)) for table in ("patients", "encounters", "diagnoses")]
    assert accounts == [(1, 0, 2, 0), (1, 0, 3, 0), (2, 0, 3, 1)]


def mentions(folder, patients):
    """The tables and files of the release that hold an id of these patients, or of their encounters."""
    numbers = "|".join(patient[1:] for patient in patients)
    pattern, release = rf"\b(p({numbers})|e({numbers})_\d)\b", folder / "output/current"
    tables = warehouse(
        folder, "SELECT table_schema || '.\"' || table_name || '\"' FROM information_schema.tables"
    )
    texts = {
        table: str(warehouse(folder, f"SELECT rows::VARCHAR FROM {table} AS rows")) for (table,) in tables
    }
    texts |= {
        path: str(pl.read_parquet(path, glob=False).select(pl.col(pl.String)).rows())
        for path in release.rglob("*.parquet")
    }
    texts |= {path: path.read_text() for path in release.glob("worklist/*") if path.suffix != ".parquet"}
    return {str(name) for name, text in texts.items() if re.search(pattern, text)}


@pytest.mark.slow
def test_a_deleted_patient_leaves_every_published_table_until_they_are_staged_again(tiny):
    listed = warehouse(tiny, "SELECT patient_id FROM results.worklist WHERE study = 'stays' ORDER BY rank")
    trained_on = warehouse(
        tiny, "SELECT min(patient_id) FROM results.predictions WHERE study = 'stays' AND label = 1"
    )
    gone = [deleted, merged, dropped, judged] = [patient for (patient,) in [*listed[:3], *trained_on]]
    assert {'results."scores"', 'results."predictions"', 'results."decisions"'} <= mentions(tiny, gone)
    extract = tiny / "extract"
    whole = {path: path.read_text() for path in extract.iterdir()}
    others = (
        f"SELECT count(*) FROM results.scores WHERE patient_id NOT IN {tuple(gone)} AND study = 'windows'"
    )
    kept = warehouse(tiny, others)

    def export_without(patients):
        for path, text in whole.items():
            lines = text.splitlines(keepends=True)
            path.write_text("".join(line for line in lines if not set(patients) & set(line.split(","))))

    # One is deleted after a merge, and the export drops all else that it had of another.
    export_without([dropped])
    header = "patient_id,birth_date,merged_into,deleted\n"
    changes = f"{merged},,{deleted},\n" + "".join(f"{each},,,true\n" for each in (deleted, dropped, judged))
    write_files(extract, {"patients_2.csv": header + changes})
    with (extract / "diagnoses.csv").open("a") as file:
        file.write(f"{deleted},too,many,fields,here\n")
    write_files(
        extract,
        {"diagnoses_2.csv": f"patient_id,encounter_id,code,recorded_at\n,e{deleted[1:]}_0,I10,2024-12-01\n"},
    )
    readmit("run", tiny, "--study", "stays")
    assert dict(warehouse(tiny, "SELECT study, status FROM results.provenance"))["windows"] == "kept"
    assert mentions(tiny, gone) == set()
    assert warehouse(tiny, "SELECT table_name, rejected FROM quality.row_counts WHERE rejected > 0") == [
        ("diagnoses", 2)
    ]
    assert warehouse(tiny, others) == kept
    with pytest.raises(InputError, match="no episode"):
        look_up(Published(load_project(tiny)), "windows", "", deleted)

    for name in ("patients_2.csv", "diagnoses_2.csv"):
        (extract / name).unlink()
    export_without([deleted, merged, judged])
    readmit("run", tiny)
    assert mentions(tiny, [deleted, merged, judged]) == set()
    assert warehouse(
        tiny, f"SELECT count(*) > 1 FROM results.scores WHERE patient_id = '{dropped}' AND study = 'stays'"
    ) == [(True,)]
    assert "nothing was recomputed" in readmit("run", tiny)
    assert len(list(tiny.glob("output/state/deletions/*"))) == 2


@pytest.mark.scenario
def test_an_excluded_encounter_that_was_dropped_before_its_patient_was_deleted_leaves_a_kept_study(tiny):
    [(patient,)] = warehouse(
        tiny,
        """SELECT min(patient_id) FROM results.decisions JOIN staged.encounters USING (encounter_id)
           WHERE study = 'windows' AND failed_criterion IS NOT NULL""",
    )
    for table in ("encounters", "diagnoses"):
        lines = (path := tiny / f"extract/{table}.csv").read_text().splitlines(keepends=True)
        path.write_text("".join(line for line in lines if patient not in line.split(",")))
    readmit("run", tiny, "--study", "stays")
    others = f"FROM results.decisions WHERE NOT encounter_id ^@ 'e{patient[1:]}_' ORDER BY ALL"
    kept = warehouse(tiny, others)

    write_files(tiny, {"extract/patients_2.csv": f"patient_id,birth_date,deleted\n{patient},,true\n"})
    readmit("run", tiny, "--study", "stays")
    assert mentions(tiny, [patient]) == set()
    assert warehouse(tiny, others) == kept
