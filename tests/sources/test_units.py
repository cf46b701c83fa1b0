"""An encounter's unit and service are those that it ended in."""

import json

import pytest

from readmit_dag.errors import ReadmitError
from tests.cohorts.reading import features_of
from tests.staging.extracts import HEADER, STAY, project, rows, stage
from tests.support import graph_of, readmit, write_files

pytestmark = pytest.mark.slow

MIMIC = {
    "patients.csv": "subject_id,gender,anchor_age,anchor_year,dod\n1,F,70,2150,\n",
    "admissions.csv": """\
        subject_id,hadm_id,admittime,dischtime,deathtime,admission_type,admission_location,discharge_location,insurance,marital_status,race,hospital_expire_flag
        1,7,2150-03-01 08:00:00,2150-03-05 08:00:00,,URGENT,,HOME,,,,0
    """,
    "transfers.csv": """\
        hadm_id,careunit,intime
        7,5 West,2150-03-03 08:00:00
        7,Intensive care,2150-03-01 08:00:00
        7,Discharge Lounge,2150-03-05 06:00:00
        7,,2150-03-05 08:00:00
    """,
    "services.csv": "hadm_id,transfertime,curr_service\n7,2150-03-03,Cardiology\n7,2150-03-01,SURG\n",
}
OMOP = {
    "person.csv": """\
        person_id,gender_concept_id,year_of_birth,race_concept_id,ethnicity_concept_id
        1,8532,1950,0,0
    """,
    "visit_occurrence.csv": """\
        visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date,visit_type_concept_id,provider_id
        7,1,9201,2024-03-01,2024-03-05,32817,3
    """,
    "visit_detail.csv": """\
        visit_occurrence_id,care_site_id,visit_detail_start_date
        7,2,2024-03-03
        7,9,2024-03-01
        7,0,2024-03-04
    """,
    "care_site.csv": "care_site_id,care_site_name\n2,5 West\n9,Intensive care\n",
    "provider.csv": "provider_id,specialty_source_value\n3,Cardiology\n",
}
STOPS = [
    {"location": {"reference": "Location/w"}, "period": {"start": "2024-03-03T08:00:00Z"}},
    {"location": {"display": "Intensive care"}, "period": {"start": "2024-03-01T08:00:00Z"}},
    {"location": {"display": "Bed 4"}, "physicalType": {"coding": [{"code": "bd"}]}},
    {"location": {"display": "Rehab"}, "status": "planned", "period": {"start": "2024-03-04T08:00:00Z"}},
]
RESOURCES = {
    "Patient": {"id": "1", "birthDate": "1950-01-01"},
    "Location": {"id": "w", "name": "5 West"},
    "Encounter": {
        "id": "7",
        "class": {"code": "IMP"},
        "subject": {"reference": "Patient/1"},
        "period": {"start": "2024-03-01T08:00:00Z", "end": "2024-03-05T08:00:00Z"},
        "serviceType": {"coding": [{"code": "165", "display": "Cardiology"}]},
        "location": STOPS,
    },
}
FHIR = {
    f"{kind}.ndjson": json.dumps({"resourceType": kind} | each) + "\n" for kind, each in RESOURCES.items()
}


@pytest.mark.parametrize(("name", "files"), [("mimic-iv", MIMIC), ("omop", OMOP), ("fhir", FHIR)])
def test_a_format_gives_the_last_unit_and_service(tmp_path, name, files):
    write_files(tmp_path / "data", files)
    write_files(tmp_path, {"readmit.toml": f'[source]\nformat = "{name}"\npath = "data"\n'})
    assert rows(stage(tmp_path, "encounters"), "unit, service") == [("5 West", "Cardiology")]


def test_init_proposes_them(tmp_path):
    encounters = HEADER.replace("\n", ",DISCH_DEPT,Hospital Service\n") + STAY.replace(
        "\n", ",5 West,Medicine\n"
    )
    extract = project(tmp_path / "theirs", encounters=encounters) / "extract"
    readmit("init", tmp_path / "ours", "--source", extract)
    assert rows(stage(tmp_path / "ours", "encounters"), "unit, service") == [("5 West", "Medicine")]


def test_a_study_may_declare_them_as_features_and_then_needs_them(tmp_path):
    study = """
        extends = "readmission_30d"
        [features]
        families = ["demographics"]
        encounter_columns = { unit = { known = "end", type = "number" }, service = { known = "end" } }
    """
    encounters = HEADER.replace("\n", ",unit,service\n") + STAY.replace("\n", ',"1,5",Medicine\n')
    write_files(project(tmp_path, encounters=encounters), {"studies/own.toml": study})
    found = features_of(graph_of(tmp_path), "own")["e1"]
    assert (found["unit"], found["service"]) == (1.5, "medicine")
    with pytest.raises(ReadmitError, match='there is no column "unit"'):
        stage(project(tmp_path), "encounters")
