"""OMOP as sites fill it in."""

import pytest

from tests.sources.test_formats import OMOP, staged_as
from tests.staging.extracts import rows
from tests.support import build, graph_of

pytestmark = pytest.mark.slow

VISITS = (
    "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date,"
    "visit_end_datetime,visit_type_concept_id,visit_source_value,discharged_to_concept_id,discharged_to_source_value\n"
)
CONCEPTS = """\
    concept_id,concept_name,vocabulary_id,concept_code
    10,Heart failure,SNOMED,84114007
    11,A new kind of heart failure,SNOMED,1000000119100
    12,Pneumonia,SNOMED,233604007
    20,Knee replacement,SNOMED,609588000
    21,Knee replacement,ICD10PCS,0SRC0J9
    22,Knee replacement,Local,K1
    30,Chemotherapy,ICD10CM,Z51.11
    31,Spectacle frames,HCPCS,V2020
"""
ANCESTORS = """\
    ancestor_concept_id,descendant_concept_id,min_levels_of_separation
    10,10,0
    10,11,2
    9201,900,2
    38004285,900,1
    9202,901,1
    9201,8920,1
"""


def visit(name, concept, destination=",", start="03-01 08:00", end="03-01 12:00", source=""):
    times = ",".join(f"2024-{time[:5]},2024-{time}:00" for time in (start, end))
    return f"{name},1,{concept},{times},32817,{source},{destination}\n"


@pytest.fixture
def staged(tmp_path):
    def staged(table, **files):
        usual = {
            "person": OMOP["PERSON.csv"],
            "visit_occurrence": VISITS + visit(1, 9201),
            "concept": CONCEPTS,
        }
        named = {f"{name}.csv": text for name, text in (usual | files).items() if text}
        return staged_as(tmp_path, "omop", named, table)

    return staged


def test_a_visits_kind_comes_from_its_concept_else_its_ancestor_else_its_source_value(staged):
    concepts = {32037: "inpatient", 581381: "emergency", 581478: "outpatient", 8920: "post_acute"}
    concepts |= {900: "post_acute", 901: "outpatient", 0: "observation"}
    visits = VISITS + "".join(visit(concept, concept, source="Observation") for concept in concepts)
    found = staged("encounters", visit_occurrence=visits, concept_ancestor=ANCESTORS)
    assert dict(rows(found, "encounter_id, kind")) == {str(name): kind for name, kind in concepts.items()}


def test_a_disposition_is_its_concept_else_its_text_else_empty(staged):
    visits = [
        visit("concept", 9201, "8863,7"),
        visit("text", 9201, "0,Expired"),
        visit("text alone", 9201, ",Home or Self Care"),
        visit("own concept", 9201, "2000000001,Hospice - Home"),
        visit("zero", 9201, "0,"),
        visit("zero as text", 9201, "0,No matching concept"),
        visit("interim", 9201, "32220,30"),
        visit("no information", 9203, "44814650,"),
        visit("padded beside a concept", 9201, "8536,01"),
        visit("number", 9201, "2000000001,20"),
    ]
    found = staged("encounters", visit_occurrence=VISITS + "".join(visits))
    assert dict(rows(found, "encounter_id, disposition")) == {
        "concept": "facility",
        "text": "died",
        "text alone": "home",
        "own concept": "hospice",
        "zero": None,
        "zero as text": None,
        "interim": "still_a_patient",
        "no information": None,
        "padded beside a concept": "home",
        "number": "died",
    }


@pytest.mark.parametrize("day", ["2024-03-{}", "{}-MAR-2024"])
def test_a_visit_that_went_to_a_hospital_was_admitted_if_a_stay_follows(staged, tmp_path, day):
    listed = [("sent away", 9203, 10, "8717"), ("admitted", 9203, 20, "8717"), ("stay", 9201, 20, "8536")]
    visits = (
        f"{name},1,{kind},{day.format(on)},,{day.format(on)},,0,,{to},\n" for name, kind, on, to in listed
    )
    staged("encounters", visit_occurrence=VISITS + "".join(visits))
    with build(graph_of(tmp_path).checked).output.connect() as database:
        found = database.frame("SELECT encounter_id, disposition FROM encounters")
    assert dict(found.rows()) == {"sent away": "transferred", "admitted": "admitted", "stay": "home"}


@pytest.mark.parametrize(("empty", "no_time"), [("NA", "NA"), (" ", "1900-01-01 00:00:00")])
def test_a_date_counts_however_its_missing_time_is_written(staged, empty, no_time):
    files = {
        "person": "person_id,gender_concept_id,race_concept_id,ethnicity_concept_id,year_of_birth,"
        "month_of_birth,birth_datetime\n1,0,0,0,1950,{0},{0}\n",
        "death": "person_id,death_date,death_datetime\n1,2024-06-01,{1}\n",
        "visit_occurrence": VISITS + "1,1,9203,2024-03-01,{1},2024-03-02,{1},0,{0},{0},{0}\n",
        "condition_occurrence": "person_id,visit_occurrence_id,condition_start_date,condition_start_datetime,"
        "condition_concept_id\n1,{0},2020-01-01,{1},10\n",
    }
    diagnoses = staged("diagnoses", **{name: text.format(empty, no_time) for name, text in files.items()})
    patients, encounters = diagnoses.referenced
    assert rows(patients, "birth_date, death_at::DATE") == [("1950-01-01", "2024-06-01")]
    assert rows(encounters, "started_at::DATE, ended_at::DATE, disposition") == [
        ("2024-03-01", "2024-03-02", None)
    ]
    assert rows(diagnoses, "recorded_at::DATE") == [("2020-01-01",)]


@pytest.mark.parametrize(
    "dates",
    [("2024-9-30", "2024-10-02", "9999-12-31", "2023-01-01"), ("9/30/2024", "10/2/2024", "12/1/2023")],
)
def test_the_latest_of_several_deaths_counts(staged, dates):
    deaths = "person_id,death_date\n" + "".join(f"1,{date}\n" for date in dates)
    assert rows(staged("patients", death=deaths), "death_at::DATE") == [("2024-10-02",)]


def conditions(*listed):
    header = (
        "person_id,visit_occurrence_id,condition_start_date,condition_concept_id,condition_source_value\n"
    )
    return header + "".join(f'1,1,2024-03-01,{concept},"{text}"\n' for concept, text in listed)


def test_icd_codes_are_found_in_source_values(staged):
    texts = {
        "I50.1: Left ventricular failure": ["I501"],
        "i50.20 systolic heart failure": ["I5020"],
        "ICD10CM:I5021": ["I5021"],
        "ICD9|42822": ["42822"],
        "Heart failure (I50.9)": ["I509"],
        "428.0 - CHF": ["4280"],
        "I11.0, I50.32": ["I110", "I5032"],
        "I10^Hypertension": ["I10"],
        "T12 level pneumonia": ["233604007"],
        "42823": ["233604007"],
    }
    found = staged("diagnoses", condition_occurrence=conditions(*((12, text) for text in texts)))
    assert rows(found, "code") == sorted((code,) for codes in texts.values() for code in codes)
    assert rows(found, "DISTINCT system") == [("icd10",), ("icd9",), ("snomed",)]


def test_a_number_is_icd9_at_a_site_that_writes_it_without_dots(staged):
    found = staged("diagnoses", condition_occurrence=conditions((10, "42823"), (12, "0389")))
    assert rows(found, "system, code") == [("icd9", "0389"), ("icd9", "42823")]


def test_a_snomed_subtype_also_counts_as_its_condition(staged):
    listed = conditions((11, "local"), (11, "I09.81"), (12, "local"))
    found = staged("diagnoses", condition_occurrence=listed, concept_ancestor=ANCESTORS)
    assert rows(found, "code") == [("1000000119100",), ("233604007",), ("84114007",), ("I0981",)]


def test_diagnoses_that_are_filed_in_other_tables_are_read(staged):
    header = "person_id,visit_occurrence_id,{0}_date,{0}_source_concept_id,{0}_source_value\n".format
    found = staged(
        "diagnoses",
        visit_occurrence=VISITS + "".join(visit(name, 9201) for name in ("chemo", "old", "acute")),
        condition_occurrence="person_id,visit_occurrence_id,condition_start_date,condition_concept_id,"
        "condition_source_value,condition_status_concept_id\n"
        "1,chemo,2024-03-01,0,C34.90,32908\n1,acute,2024-03-01,0,J18.9,32902\n",
        observation=header("observation") + "1,acute,2024-03-01,0,Z51.11\n1,acute,2024-03-01,0,Smoker\n",
        procedure_occurrence=header("procedure")
        + "1,chemo,2024-03-01,30,local\n1,old,2024-03-01,0,V5811\n1,old,2024-03-01,31,V2020\n",
    )
    assert rows(found, "encounter_id, system, code, rank") == [
        ("acute", "icd10", "J189", "1"),
        ("acute", "icd10", "Z5111", None),
        ("chemo", "icd10", "C3490", None),
        ("chemo", "icd10", "Z5111", "1"),
        ("old", "icd9", "V5811", "1"),
    ]


def test_an_event_that_is_sent_again_under_another_person_is_staged_once(staged):
    header = (
        "condition_occurrence_id,person_id,visit_occurrence_id,condition_start_date,condition_concept_id\n"
    )
    found = staged(
        "diagnoses",
        person=OMOP["PERSON.csv"] + "2,8532,1950,0,0\n",
        visit_occurrence_2=VISITS + visit(1, 9201).replace("1,1,", "1,2,"),
        condition_occurrence=header + "7,1,1,2024-03-01,10\n",
        condition_occurrence_2=header + "7,2,1,2024-03-01,12\n",
    )
    assert rows(found, "patient_id, code") == [("2", "233604007")]


@pytest.mark.parametrize(("day", "deceased"), [("", "true"), ("1900-01-01", "true"), ("9999-12-31", "false")])
def test_a_death_without_a_date_is_kept(staged, day, deceased):
    found = staged("patients", death=f"person_id,death_date\n1,{day}\n")
    assert rows(found, "death_at, deceased") == [(None, deceased)]


def test_a_source_value_may_list_codes_and_a_road_accident_is_no_rehabilitation(staged):
    cells = ["E11.9 I50.9", "J18.9~N18.3", "V57.5XXA", "ICD10:V57.5"]
    header = (
        "person_id,visit_occurrence_id,condition_start_date,condition_concept_id,condition_source_value\n"
    )
    found = staged(
        "diagnoses", condition_occurrence=header + "".join(f"1,1,2024-03-01,0,{cell}\n" for cell in cells)
    )
    assert rows(found, "code, rank") == [
        (code, None) for code in ("E119", "I509", "J189", "N183", "V575", "V575XXA")
    ]


def test_a_procedure_takes_an_icd_code_from_any_column(staged):
    procedures = """\
        person_id,visit_occurrence_id,procedure_date,procedure_concept_id,procedure_source_concept_id,procedure_source_value
        1,1,2024-03-01,21,22,K1
        1,1,2024-03-01,20,0,81.54
        1,1,2024-03-01,0,0,0SRD0J9: Knee
        1,1,2024-03-01,20,0,1234567
    """
    assert rows(staged("procedures", procedure_occurrence=procedures), "code, system, encounter_id") == [
        ("0SRC0J9", "ICD10PCS", "1"),
        ("0SRD0J9", "ICD10PCS", "1"),
        ("609588000", "SNOMED", "1"),
        ("81.54", "ICD9Proc", "1"),
    ]


def test_standard_concepts_of_tests_and_units_need_no_vocabulary(staged):
    measurements = """\
        person_id,measurement_date,measurement_concept_id,value_as_number,unit_concept_id,unit_source_value
        1,2024-03-01,3019550,139,9557,
        1,2024-03-01,3025315,100,8739,x
        1,2024-03-01,3024929,250000,8888,
        1,2024-03-01,40762499,97,8728,
        1,2024-03-01,3020891,98.6,0,F
        1,2024-03-01,3016723,1,123,
    """
    found = staged("measurements", measurement=measurements, concept=None)
    assert dict(rows(found, "measure, round(value, 1)")) == {
        "sodium": "139.0",
        "weight": "45.4",
        "platelets": "250.0",
        "spo2": "97.0",
        "temperature": "37.0",
        "creatinine": None,
    }
