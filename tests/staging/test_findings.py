"""A finding names what is wrong, where it is and what to do, and causes come first."""

import json

import polars as pl
import pytest

from readmit_dag.cli.checking import show_findings
from readmit_dag.reports import hiding
from readmit_dag.reports.causes import root_causes
from readmit_dag.reports.pages import render
from tests.staging.extracts import ENCOUNTERS, HEADER, PATIENTS, STAY, project, stage, stays
from tests.staging.test_bad_rows import BAD_ENCOUNTERS
from tests.support import readmit, warehouse

RENAMED = '[source.encounters]\ncolumns.started_at = "Admit Time"'


def with_causes(folder):
    """Twelve stays are lost with their patient, and a diagnosis with its stay."""
    header = HEADER.replace("started_at", "Admit Time")
    files = {
        "encounters_1.csv": header + STAY + stays(12).replace("p1", "p3"),
        "encounters_2.csv": header + "late,p1,inpatient,soon,,\n",
    }
    diagnoses = "patient_id,encounter_id,code\np1,late,I10\np2,e1,I10\n"
    return project(
        folder, files, RENAMED, patients=PATIENTS + "p3,,F,\n", encounters=None, diagnoses=diagnoses
    )


def test_a_stop_lists_its_causes_first_and_never_advises_a_higher_limit(tmp_path):
    (failure,) = stage(with_causes(tmp_path), "encounters").failures()
    stop, cause, consequence = failure.splitlines()
    assert "too many rows were rejected. 13 of 14 rows" in stop
    assert cause.startswith('  encounters_2.csv, "Admit Time": unreadable started_at (1). Export real dates')
    assert consequence.startswith('  encounters_1.csv, "patient_id": its patient was rejected (12). Fix')
    assert "max_rejected" not in failure


def test_each_reason_for_a_rejection_has_advice_of_its_own(tmp_path):
    staged = stage(project(tmp_path, encounters=ENCOUNTERS + "\n".join(BAD_ENCOUNTERS)), "encounters")
    advice = {found["check_name"]: found["advice"] for found in staged.summary["findings"]}
    assert advice.keys() == set(BAD_ENCOUNTERS.values())
    assert "Correct these rows in the export." not in advice.values()
    assert "values.kind under [source.encounters]" in advice["unreadable kind"]


def test_the_terminal_gives_the_same_advice_once(tmp_path, capsys):
    rows = "p1,glucose,5,cubits,2024-03-02\np1,sodium,140,cubits,2024-03-02\n"
    folder = project(tmp_path, measurements="patient_id,measure,value,unit,measured_at\n" + rows)
    first, second = stage(folder, "measurements").summary["findings"]
    show_findings([first, second])
    printed = capsys.readouterr().out
    assert printed.count(first["advice"]) == 1
    assert "unknown unit of sodium (1). As above." in printed


def test_a_diagnosis_of_another_patients_encounter_is_counted(tmp_path):
    diagnoses = "patient_id,encounter_id,code,recorded_at\np1,e1,I10,\np2,e1,I50.9,2024-03-02\n"
    (found,) = stage(project(tmp_path, diagnoses=diagnoses), "diagnoses").summary["findings"]
    assert (found["check_name"], found["rows"]) == ("its encounter belongs to another patient", 1)


def test_a_format_s_finding_names_the_source_file_and_not_the_select(tmp_path):
    patient = {"resourceType": "Patient", "id": "1", "birthDate": "long ago"}
    project(tmp_path, {"Patient.ndjson": json.dumps(patient)}, 'format = "fhir"', patients=None)
    (found,) = stage(tmp_path, "patients").summary["findings"]
    assert (found["file"], found["column_name"]) == ("Patient.ndjson", "birth_date")


@pytest.mark.slow
def test_the_terminal_the_warehouse_and_the_page_say_the_same(tmp_path):
    settings = with_causes(tmp_path) / "readmit.toml"
    settings.write_text(settings.read_text() + "\n[checks]\nmax_rejected_rows = 13\n")
    printed = readmit("check", tmp_path)
    columns = ["table_name", "check_name", "severity", "rows", "file", "column_name", "advice"]
    found = pl.DataFrame(warehouse(tmp_path, "FROM quality.findings", "preview"), columns, orient="row")
    assert found.select("file", "check_name").rows() == [
        ("patients.csv", "missing birth_date"),
        ("encounters_2.csv", "unreadable started_at"),
        ("diagnoses.csv", "no time of its own, and no known encounter of its patient"),
        ("encounters_1.csv", "its patient was rejected"),
        ("diagnoses.csv", "its encounter was rejected"),
    ]
    lines = [
        '{file}, "{column_name}": {check_name} ({rows}). {advice}'.format(**row) for row in found.to_dicts()
    ]
    assert "\n  ".join(lines) in printed
    empty = {"row_counts": [], "recognised": [], "support": [], "studies": {}, "ends_at": None}
    page = render(
        "data-quality.html", causes=root_causes(hiding.findings(found), []), is_simulated=False, **empty
    )
    assert "encounters_2.csv, column “Admit Time”" in page
    assert all(advice in page for advice in found["advice"][:3])
    assert "rows of diagnoses, which need no fix of their own" in page
