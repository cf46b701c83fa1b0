"""Records that are one person, and encounters that move to another patient."""

import json
import random
import shutil

import pytest

from readmit_dag.database import parquet
from readmit_dag.pipeline.warehouse import _published
from tests.staging.extracts import HEADER, account, findings, project, reasons, rows, select, stage
from tests.support import build, graph_of, query

pytestmark = pytest.mark.slow

PATIENTS = "patient_id,birth_date,death_at,merged_into,deleted\n"


def stay_of(patient, name=None, day=1):
    span = f"2024-03-{day:02} 10:00,2024-03-{day + 2:02} 10:00"
    return f"{name or 'of_' + patient},{patient},inpatient,{span},home\n"


def owners(tmp_path, *nights, patients="abc"):
    """Whose each patient's one stay is in the end."""
    files = {
        f"patients_{number}.csv": PATIENTS + "\n".join(night.split()) for number, night in enumerate(nights)
    }
    project(tmp_path, files, patients=None, encounters=HEADER + "".join(map(stay_of, patients)))
    account(stage(tmp_path, "patients"))
    found = dict(rows(stage(tmp_path, "encounters"), "encounter_id, patient_id"))
    return "".join(found.get(f"of_{patient}", "-") for patient in patients)


@pytest.mark.parametrize(
    ("nights", "expected", "warnings"),
    [
        (["a,1950-01-01,,b, b,1950-01-01,,c, c,1950-01-01,,,"], "ccc", []),
        (["a,1950-01-01,,c, b,1950-01-01,,c, c,1950-01-01,,b,"], "bbb", ["records merged in a circle"]),
        (["a,,,c, b,1950-01-01,,c,"], "ccc", ["merged into a record that is absent or rejected"]),
        (["a,1950-01-01,,a, b,1950-01-01,,0, c,1950-01-01,,0,"], "abc", []),
        (["a,,,b,Y b,1950-01-01,,, c,1950-01-01,,,"], "bbc", []),
        (["a,1950-01-01,,b, b,1950-01-01,,, c,1950-01-01,,,", "a,,,,Y"], "bbc", []),
        (["a,1950-01-01,,b, b,1950-01-01,,, c,1950-01-01,,,", "b,,,,Y"], "--c", []),
        (["a,1950-01-01,,b, b,1950-01-01,,, c,1950-01-01,,,", "a,1950-01-01,,,"], "abc", []),
        (["a,1950-01-01,,b, b,1950-01-01,,, c,1950-01-01,,,", "a,1950-01-01,,c,"], "cbc", []),
        (["a,1950-01-01,,, a,1950-01-01,,b, b,1950-01-01,,, c,1950-01-01,,,"], "bbc", []),
        (
            ["a,1950-01-01,,b, a,1950-01-01,,c, b,1950-01-01,,, c,1950-01-01,,,"],
            "-bc",
            ["two different rows with one id, neither of them later"],
        ),
    ],
    ids=[
        "chain",
        "circle",
        "absent survivor",
        "no merge",
        "deleted stub",
        "deleted later",
        "survivor deleted",
        "undone",
        "corrected",
        "merged in the same file",
        "two survivors",
    ],
)
def test_merged_records_take_the_surviving_id(tmp_path, nights, expected, warnings):
    assert owners(tmp_path, *nights) == expected
    patients = stage(tmp_path, "patients")
    assert [patient for (patient,) in rows(patients, "patient_id")] == sorted(set(expected) - {"-"})
    assert list(findings(patients)) == warnings


def test_any_web_of_merges_agrees_with_a_walk_along_it(tmp_path):
    dice = random.Random(4)
    ids = [f"p{number}" for number in range(200)]
    links = {patient: dice.choice(ids[max(0, at - 3) : at + 4]) for at, patient in enumerate(ids)}
    links = {old: new for old, new in links.items() if dice.random() < 0.8}
    present = [patient for patient in ids if patient in links or dice.random() < 0.5]

    def survivor(patient):
        path = []
        while patient in links and patient not in path:
            path.append(patient)
            patient = links[patient]
        return min(path[path.index(patient) :]) if patient in path else patient

    lines = "".join(f"{patient},1950-01-01,,{links.get(patient, '')},\n" for patient in present)
    project(tmp_path, patients=PATIENTS + lines, encounters=HEADER + "".join(map(stay_of, present)))
    people = sorted({(survivor(patient),) for patient in present})
    assert rows(stage(tmp_path, "patients"), "patient_id") == people
    assert dict(rows(stage(tmp_path, "encounters"), "encounter_id, patient_id")) == {
        f"of_{patient}": survivor(patient) for patient in present
    }


def test_a_death_on_a_merged_record_counts_unless_the_survivor_has_one(tmp_path):
    lines = "a,,2024-06-01,b,\nb,1950-01-01,,,\nc,,2024-05-01,d,\nd,1950-01-01,2024-07-01,,\n"
    staged = stage(project(tmp_path, patients=PATIENTS + lines), "patients")
    assert rows(staged, "patient_id, death_at::DATE") == [("b", "2024-06-01"), ("d", "2024-07-01")]
    assert account(staged) == (2, 0, 2, 0)


def test_a_value_that_means_not_merged_does_not_make_everyone_one_person(tmp_path):
    lines = "".join(f"p{year},{year}-01-01,,N,\n" for year in range(1950, 1961))
    (failure,) = stage(project(tmp_path, patients=PATIENTS + lines), "patients").failures()
    assert "more than ten birth dates" in failure
    project(tmp_path, source='[source.patients]\nvalues.merged_into.unknown = "N"', patients=PATIENTS + lines)
    assert account(stage(tmp_path, "patients")) == (11, 0, 0, 0)


def test_rejected_encounters_of_a_merged_record_are_in_doubt_for_the_survivor(tmp_path):
    encounters = HEADER + stay_of("b") + "x,a,inpatient,soon,,\n" + "y,c,too,many,values,in,it\n"
    lines = "a,,,b,\nb,1950-01-01,,,\nc,,,d,\nd,1950-01-01,,,\n"
    staged = stage(project(tmp_path, patients=PATIENTS + lines, encounters=encounters), "encounters")
    doubtful = parquet(staged.folder / "doubtful.parquet")
    assert select(staged, f"SELECT patient_id FROM {doubtful} ORDER BY ALL") == [("b",), ("d",)]


def test_a_return_under_the_other_record_counts(tmp_path):
    project(
        tmp_path,
        patients=PATIENTS + "a,,,b,\nb,1950-01-01,,,\n",
        encounters=HEADER + stay_of("b") + stay_of("a", day=10),
        diagnoses="patient_id,encounter_id,code\na,of_b,I50.9\n",
    )
    cohort = build(graph_of(tmp_path).studies["heart_failure_30d"].cohort)
    assert select(cohort, f"SELECT encounter_id, patient_id, label FROM '{cohort.output.file}'") == [
        ("of_b", "b", 1)
    ]


def test_events_follow_their_encounter_and_are_not_doubled_when_sent_again(tmp_path):
    orders = "patient_id,encounter_id,name\n"
    files = {
        "encounters_1.csv": HEADER + stay_of("unidentified", "moved") + stay_of("a", "kept"),
        "encounters_2.csv": HEADER + stay_of("a", "moved"),
        "encounters_3.csv": HEADER + stay_of("b", "moved"),
        "medications_1.csv": orders + "unidentified,moved,first\na,moved,again\na,kept,own\nd,moved,stray\n",
        "medications_2.csv": orders + "c,moved,again\n",
    }
    lines = "a,1950-01-01,,,\nb,,,c,\nc,1950-01-01,,,\nd,1950-01-01,,,\n"
    staged = stage(project(tmp_path, files, patients=PATIENTS + lines, encounters=None), "medications")
    assert rows(staged, "name, patient_id") == [("again", "c"), ("first", "c"), ("own", "a")]
    assert account(staged) == (3, 1, 0, 1)
    assert reasons(staged) == ["no time of its own, and no known encounter of its patient"]


@pytest.mark.parametrize("later_file", ["Encounter_1", "Encounter_2"])
def test_a_fhir_encounter_that_moves_takes_its_condition_along(tmp_path, later_file):
    def encounter(patient, updated):
        return {
            "resourceType": "Encounter",
            "id": "e",
            "meta": {"lastUpdated": f"2024-03-{updated}T10:00:00Z"},
            "status": "finished",
            "class": {"code": "IMP"},
            "subject": {"reference": f"Patient/{patient}"},
            "period": {"start": "2024-03-01T10:00:00Z", "end": "2024-03-03T10:00:00Z"},
        }

    resources = {
        "Patient": [{"resourceType": "Patient", "id": name, "birthDate": "1950-01-01"} for name in "ab"],
        "Encounter_1": [encounter("a", 10)],
        "Condition": [
            {
                "resourceType": "Condition",
                "id": "c",
                "subject": {"reference": "Patient/a"},
                "encounter": {"reference": "Encounter/e"},
                "code": {"coding": [{"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": "I50.9"}]},
            }
        ],
    }
    resources.setdefault(later_file, []).append(encounter("b", 20))
    files = {f"{name}.ndjson": "\n".join(map(json.dumps, found)) for name, found in resources.items()}
    project(tmp_path, files, 'format = "fhir"', patients=None, encounters=None)
    assert rows(stage(tmp_path, "diagnoses"), "patient_id, encounter_id, code") == [("b", "e", "I509")]


def test_an_omop_visit_that_moves_in_a_later_file_takes_its_drugs_along(tmp_path):
    visits = "visit_occurrence_id,person_id,visit_concept_id,visit_type_concept_id,"
    visits += "visit_start_date,visit_end_date"
    files = {
        "person.csv": "person_id,gender_concept_id,year_of_birth,race_concept_id,ethnicity_concept_id\n"
        "1,8532,1950,0,0\n2,8532,1950,0,0\n",
        "visit_occurrence_9.csv": f"{visits}\n7,1,9201,32817,2024-03-01,2024-03-03\n",
        "visit_occurrence_10.csv": f"{visits}\n7,2,9201,32817,2024-03-01,2024-03-03\n",
        "drug_exposure.csv": "person_id,visit_occurrence_id,drug_concept_id,drug_source_value,"
        "drug_exposure_start_date\n1,7,0,furosemide,2024-03-02\n",
    }
    project(tmp_path, files, 'format = "omop"', patients=None, encounters=None)
    assert rows(stage(tmp_path, "medications"), "patient_id, encounter_id") == [("2", "7")]


def test_a_published_view_of_a_big_table_has_the_surviving_ids_without_the_store(tmp_path):
    project(
        tmp_path,
        patients=PATIENTS + "a,,,b,\nb,1950-01-01,,,\n",
        encounters=HEADER + stay_of("b"),
        medications="patient_id,encounter_id,name\na,of_b,furosemide\n",
    )
    view = _published(stage(tmp_path, "medications")).rows_query()
    shutil.rmtree(tmp_path / "output/store")
    assert query(f"SELECT patient_id FROM ({view})") == [("b",)]
