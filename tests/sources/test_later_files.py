"""A later file wins by its number or date, in every format."""

import json
import random
from datetime import date, timedelta
from pathlib import Path

import pytest

from readmit_dag.errors import ReadmitError
from readmit_dag.sources.ordering import in_order
from tests.staging.extracts import HEADER, STAY, project, reasons, rows, stage
from tests.support import write_files

pytestmark = pytest.mark.slow

OPEN_STAY = "e1,p1,inpatient,2024-03-01 10:00:00,,\n"
CLOSED = [("2024-03-15",)]


def ordered(names, date_order=None):
    return list(map(str, in_order(list(map(Path, sorted(names, reverse=True))), date_order)))


@pytest.mark.parametrize(
    "names",
    [
        "e.csv e_9.csv E_10.csv e-011.csv",
        "e_2023.csv e_2024-3-9.csv e_20240310.csv e_2024-03-10T0930.csv e_202403101015.csv",
        "e_Dec2023.csv e_jan_2024.csv eApril2024.csv",
        "e_q4_2023.csv e_q1_2024.csv",
        "e_2024_9.csv e_2024_12.csv e_2024_13.csv",
        "9/e_2.csv 10/e_1.csv",
        "2023-12-31/e_2.csv 2024-01-01/e_1.csv",
        "e_000999.csv e_010101.csv e_099999.csv",
        "e_01-01-2024.csv e_02-01-2024.csv e_03-01-2024.csv",
    ],
)
def test_names_in_order(names):
    assert ordered(names.split()) == names.split()


@pytest.mark.parametrize(
    "form", ["%Y%m%d", "%m%d%Y", "%d%m%Y", "%m-%d-%Y", "%d.%m.%Y", "%d%b%Y", "%B_%d_%Y", "%m%d%y", "%d-%b-%y"]
)
def test_any_run_of_dates_is_put_in_order_or_refused(form):
    dice, settled = random.Random(0), 0
    for _ in range(30):
        days = sorted(dice.sample(range(900), 6))
        names = [f"e_{date(2022, 6, 1) + timedelta(day):{form}}.csv" for day in days]
        try:
            found = ordered(names)
        except ReadmitError:
            continue
        assert found == names
        settled += 1
    assert settled > 20


def test_names_that_leave_the_order_open_are_refused():
    names = ["e_01-02-2024.csv", "e_02-01-2024.csv"]
    assert (ordered(names, "mdy"), ordered(names, "dmy")) == (names, names[::-1])
    with pytest.raises(ReadmitError, match=r"which file is later.*date_order"):
        ordered(names)
    for names in (["e_7.csv", "e_2024-03-01.csv"], ["e_dec.csv", "e_jan.csv"]):
        with pytest.raises(ReadmitError, match="has no year in its name"):
            ordered(names)


def ends(folder):
    return rows(stage(folder, "encounters"), "ended_at::DATE")


@pytest.mark.parametrize(
    ("earlier", "later"), [("9", "10"), ("12-31-2023", "01-01-2024"), ("Mar2024", "Apr2024")]
)
def test_a_later_native_file_closes_a_stay(tmp_path, earlier, later):
    files = {f"encounters_{earlier}.csv": HEADER + OPEN_STAY, f"encounters_{later}.csv": HEADER + STAY}
    assert ends(project(tmp_path, files, encounters=None)) == CLOSED


def test_spelling_makes_no_file_later(tmp_path):
    files = {"adt_update.csv": HEADER + OPEN_STAY, "adt_full.csv": HEADER + STAY}
    folder = project(tmp_path, files, '[source.encounters]\nfile = "adt_*.csv"', encounters=None)
    assert ["neither" in reason for reason in reasons(stage(folder, "encounters"))] == [True, True]


def fhir_stay(end, **further):
    period = {"start": "2024-03-01T10:00:00Z", "end": end}
    stay = {"resourceType": "Encounter", "id": "e1", "status": "finished", "class": {"code": "IMP"}}
    return json.dumps(stay | {"subject": {"reference": "Patient/1"}, "period": period} | further) + "\n"


FHIR_PATIENT = {"Patient.ndjson": '{"resourceType": "Patient", "id": "1", "birthDate": "1950-01-01"}\n'}
FORMATS = {
    "omop": (
        {
            "person.csv": "person_id,year_of_birth,gender_concept_id,race_concept_id,ethnicity_concept_id\n"
            "1,1950,0,0,0\n"
        },
        "visit_occurrence_{}.csv",
        "visit_occurrence_id,person_id,visit_concept_id,visit_type_concept_id,visit_start_date,visit_end_date\n"
        "1,1,9201,0,2024-03-01,{}\n".format,
    ),
    "mimic-iv": (
        {"patients.csv": "subject_id,gender,anchor_age,anchor_year,dod\n1,F,70,2020,\n"},
        "admissions_{}.csv",
        "subject_id,hadm_id,admittime,dischtime,admission_type,admission_location,discharge_location,"
        "insurance,marital_status,race,hospital_expire_flag\n1,1,2024-03-01,{},URGENT,,HOME,,,,0\n".format,
    ),
    "synthea": (
        {"patients.csv": "Id,BIRTHDATE,DEATHDATE,GENDER,RACE,ETHNICITY,MARITAL\n1,1950-01-01,,F,,,\n"},
        "encounters_{}.csv",
        "Id,PATIENT,ENCOUNTERCLASS,CODE,REASONCODE,START,STOP\n1,1,inpatient,1,,2024-03-01,{}\n".format,
    ),
    "fhir": (FHIR_PATIENT, "{}.Encounter.ndjson", fhir_stay),
}


def exported(folder, format, files):
    return project(folder, files, f'format = "{format}"', patients=None, encounters=None)


@pytest.mark.parametrize("format", FORMATS)
def test_a_later_file_corrects_a_stay_in_a_standard_format(tmp_path, format):
    files, name, stay = FORMATS[format]
    files = files | {name.format(9): stay("2024-03-02"), name.format(10): stay("2024-03-15")}
    assert ends(exported(tmp_path, format, files)) == CLOSED


def test_a_time_of_update_comes_before_the_name_of_a_fhir_file(tmp_path):
    files = FHIR_PATIENT | {
        "01-02-2024.ndjson": fhir_stay("2024-03-15", meta={"lastUpdated": "2024-03-16T00:00:00Z"}),
        "02-01-2024.ndjson": fhir_stay("2024-03-02", meta={"lastUpdated": "2024-03-03T00:00:00Z"}),
    }
    assert ends(exported(tmp_path, "fhir", files)) == CLOSED
    with pytest.raises(ReadmitError, match="which file is later"):
        ends(exported(tmp_path, "fhir", {"02-01-2024.ndjson": fhir_stay("2024-03-02")}))


def test_a_later_file_corrects_a_diagnosis(tmp_path):
    files, name, stay = FORMATS["mimic-iv"]
    header = "subject_id,hadm_id,seq_num,icd_code,icd_version\n"
    files = files | {
        name.format(1): stay("2024-03-15"),
        "diagnoses_icd_9.csv": header + "1,1,1,I509,10\n1,1,2,E119,10\n",
        "diagnoses_icd_10.csv": header + "1,1,1,J189,10\n",
    }
    assert rows(stage(exported(tmp_path, "mimic-iv", files), "diagnoses"), "code") == [("E119",), ("J189",)]


def test_an_encounter_that_a_later_file_moves_takes_its_diagnoses_along(tmp_path):
    files, name, stay = FORMATS["mimic-iv"]
    files = {
        "patients.csv": files["patients.csv"] + "2,F,70,2020,\n",
        name.format(9): stay("2024-03-15"),
        name.format(10): stay("2024-03-15").replace("\n1,", "\n2,"),
        "diagnoses_icd.csv": "subject_id,hadm_id,seq_num,icd_code,icd_version\n1,1,1,I509,10\n",
    }
    staged = stage(exported(tmp_path, "mimic-iv", files), "diagnoses")
    assert rows(staged, "patient_id, encounter_id") == [("2", "1")]


def test_a_fhir_encounter_that_a_later_file_moves_takes_its_condition_along(tmp_path):
    condition = {
        "resourceType": "Condition",
        "id": "c1",
        "subject": {"reference": "Patient/1"},
        "encounter": {"reference": "Encounter/e1"},
        "code": {"coding": [{"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": "I50.9"}]},
    }
    patient = FHIR_PATIENT["Patient.ndjson"]
    files = {
        "Patient.ndjson": patient + patient.replace('"1"', '"2"'),
        "Encounter_9.ndjson": fhir_stay("2024-03-15"),
        "Encounter_10.ndjson": fhir_stay("2024-03-15", subject={"reference": "Patient/2"}),
        "Condition.ndjson": json.dumps(condition),
    }
    staged = stage(exported(tmp_path, "fhir", files), "diagnoses")
    assert rows(staged, "patient_id, encounter_id") == [("2", "e1")]


@pytest.mark.parametrize("others", [{}, {"admissions_1.csv": FORMATS["mimic-iv"][2]("2024-03-15")}])
@pytest.mark.parametrize("column", ["dischtime", "hadm_id", "admission_type"])
def test_a_column_that_a_format_needs_is_named_with_its_file(tmp_path, column, others):
    files, _, stay = FORMATS["mimic-iv"]
    files = files | others | {"admissions_2.csv": stay("2024-03-15").replace(column, "other")}
    with pytest.raises(ReadmitError, match=rf'^admissions_2\.csv: there is no column "{column}".* Export it'):
        ends(exported(tmp_path, "mimic-iv", files))


def test_sql_of_ones_own_needs_a_key_to_let_a_later_file_win(tmp_path):
    files = {"stays_9.csv": HEADER + OPEN_STAY, "stays_10.csv": HEADER + STAY}
    folder = project(tmp_path, files, 'format = "sql"\nsql = "mapping"', encounters=None)
    write_files(folder / "mapping", {"patients.sql": "FROM patients", "encounters.sql": "FROM stays"})
    with pytest.raises(ReadmitError, match=r"1 ids in different rows.*keys\.toml.*updated_at"):
        ends(folder)
    write_files(folder / "mapping", {"keys.toml": 'stays = "encounter_id"'})
    assert ends(folder) == CLOSED
