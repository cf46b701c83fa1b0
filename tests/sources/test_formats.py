"""What the built-in formats allow, and the public data sets don't show."""

import json

from tests.staging.extracts import account, findings, project, reasons, rows, stage


def staged_as(folder, source_format, files, table):
    return stage(project(folder, files, f'format = "{source_format}"', patients=None, encounters=None), table)


OMOP = {
    "PERSON.csv": "person_id,gender_concept_id,year_of_birth,race_concept_id,ethnicity_concept_id\n"
    "1,8532,1950,0,0\n",
    "visit_occurrence.csv": """\
        visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date,\
visit_type_concept_id,discharged_to_concept_id
        1,1,262,2024-03-01,2024-03-01 14:00:00,2024-03-05,32817,8863
        2,1,9203,2024-04-01,NULL,2024-04-01,32817,0
        3,1,9201,2024-12-30,,2024-12-31,32220,
        4,1,9203,2024-12-29,,2024-12-30,32817,9201
        5,1,38004285,2024-03-05,,2024-12-31,32817,32220
        6,1,9203,2024-03-01,2024-03-01 09:00:00,2024-03-01,32817,0
    """,
    "condition_occurrence.csv": """\
        person_id,visit_occurrence_id,condition_concept_id,condition_source_concept_id,condition_source_value,\
condition_status_concept_id,condition_start_date
        1,1,10,11,local,32902,2024-03-01
        1,2,10,0,I50.9,,2024-04-01
        1,,10,0,428123,,2020-01-01
    """,
    "concept.tsv": "concept_id\tconcept_name\tvocabulary_id\tconcept_code\n"
    "10\tHeart failure\tSNOMED\t84114007\n11\tHeart failure\tICD9CM\t428.0\n",
}


def test_omop_with_only_its_required_columns(tmp_path):
    diagnoses = staged_as(tmp_path, "omop", OMOP, "diagnoses")
    patients, encounters = diagnoses.referenced
    assert rows(patients, "birth_date, sex") == [("1950-01-01", "female")]
    assert rows(encounters, "encounter_id, kind, started_at::TIMESTAMP, ended_at::DATE, disposition") == [
        ("1", "inpatient", "2024-03-01 14:00:00", "2024-03-05", "facility"),
        ("2", "emergency", "2024-04-01 00:00:00", "2024-04-01", None),
        ("3", "inpatient", "2024-12-30 00:00:00", None, None),
        ("4", "emergency", "2024-12-29 00:00:00", "2024-12-30", "admitted"),
        ("5", "post_acute", "2024-03-05 00:00:00", "2024-12-31", "still_a_patient"),
        ("6", "emergency", "2024-03-01 09:00:00", "2024-03-01", None),
    ]
    assert rows(diagnoses, "system, code, rank, recorded_at::DATE") == [
        ("icd10", "I509", None, None),
        ("icd9", "4280", "1", None),
        ("snomed", "84114007", None, "2020-01-01"),
    ]


def test_mimic_iv_1_0(tmp_path):
    files = {
        "core/patients.csv": "subject_id,gender,anchor_age,anchor_year,dod\n1,F,70,2150,\n",
        "core/admissions.csv": """\
            subject_id,hadm_id,admittime,dischtime,admission_type,admission_location,discharge_location,insurance,\
marital_status,ethnicity,hospital_expire_flag
            1,21,2150-01-02 10:00:00,2150-01-06 10:00:00,URGENT,EMERGENCY ROOM,HOME,Other,,WHITE,0
        """,
        "ed/edstays.csv": "subject_id,hadm_id,stay_id,intime,outtime\n"
        "1,21,31,2150-01-02 06:00:00,2150-01-02 11:00:00\n",
        "hosp/procedures_icd.csv": "subject_id,hadm_id,seq_num,icd_code,icd_version\n1,21,1,0066,9\n",
    }
    procedures = staged_as(tmp_path, "mimic-iv", files, "procedures")
    assert rows(procedures, "encounter_id, system, code") == [("21", "icd9", "0066")]
    assert rows(stage(tmp_path, "patients"), "race") == [("WHITE",)]
    assert rows(stage(tmp_path, "encounters"), "kind, disposition") == [
        ("emergency", None),
        ("inpatient", "home"),
    ]


def ndjson(resource_type, *resources):
    return "".join(json.dumps({"resourceType": resource_type} | each) + "\n" for each in resources)


def coded(code, system="http://loinc.org"):
    return {"coding": [{"system": "urn:local", "code": "x"}, {"system": system, "code": code}]}


def encounter(name, code, reference="Patient/p", status="finished", **more):
    period = {"start": "2024-03-01T15:00:00Z", "end": "2024-03-05T10:00:00-05:00"}
    stated = {"id": name, "status": status, "class": {"code": code}, "subject": {"reference": reference}}
    return stated | {"period": period} | more


OF_PATIENT = {"subject": {"reference": "Patient/p"}}
IN_ICU = OF_PATIENT | {"encounter": {"reference": "Encounter/icu"}}
HEART_FAILURE = coded("I50.9", "http://hl7.org/fhir/sid/icd-10-cm")
FHIR = {
    "1.ndjson": ndjson("Patient", {"id": "p", "birthDate": "1950-06", "deceasedBoolean": False}),
    "2.ndjson": ndjson(
        "Encounter",
        encounter(
            "stay",
            "IMP",
            "https://example.org/fhir/Patient/p/_history/2",
            priority={"coding": [{"code": "EL"}]},
            hospitalization={"dischargeDisposition": {"coding": [{"code": "hosp"}]}},
            diagnosis=[{"condition": {"reference": "Condition/listed"}, "rank": 1}],
        ),
        encounter("icu", "IMP", partOf={"reference": "Encounter/stay"}),
        encounter("visit", "EMER", "urn:uuid:p", "in-progress", partOf={"reference": "Encounter/stay"}),
        encounter("mistake", "IMP", status="entered-in-error"),
    )
    + '{"resourceType": "Encounter", "subject": {"reference": "Patient/p"}, "per\n',
    "3.ndjson": ndjson(
        "Condition",
        OF_PATIENT | {"id": "listed", "code": HEART_FAILURE, "recordedDate": "2024-03-01T16:00:00Z"},
        IN_ICU
        | {"id": "late", "code": coded("84114007", "http://snomed.info/sct"), "recordedDate": "2024-03-09"},
        IN_ICU | {"id": "no", "code": HEART_FAILURE, "verificationStatus": {"coding": [{"code": "refuted"}]}},
    ),
    "4.ndjson": ndjson(
        "Observation",
        IN_ICU
        | {"status": "final", "code": coded("85354-9"), "effectiveDateTime": "2024-03-02T10:00:00Z"}
        | {"component": [{"code": coded("8480-6"), "valueQuantity": {"value": 120, "code": "mm[Hg]"}}]},
        IN_ICU | {"status": "cancelled", "code": coded("8867-4"), "valueInteger": 80, "issued": "2024-03-02"},
    ),
}


def test_fhir_references_statuses_and_nested_encounters(tmp_path):
    diagnoses = staged_as(tmp_path, "fhir", FHIR, "diagnoses")
    patients, encounters = diagnoses.referenced
    assert rows(patients, "birth_date") == [("1950-06-01",)]
    assert rows(encounters, "encounter_id, kind, started_at, ended_at::DATE, disposition, planned") == [
        ("stay", "inpatient", "2024-03-01 10:00:00-05", "2024-03-05", "hospice", "true"),
        ("visit", "emergency", "2024-03-01 10:00:00-05", None, None, None),
    ]
    assert account(encounters) == (2, 0, 2, 1)
    assert rows(diagnoses, "encounter_id, system, code, rank, recorded_at::DATE") == [
        ("stay", "icd10", "I509", "1", None),
        ("stay", "snomed", "84114007", None, "2024-03-09"),
    ]
    assert rows(stage(tmp_path, "measurements"), "encounter_id, measure, value") == [("stay", "sbp", "120.0")]


def test_fhir_classes_roles_and_links_by_identifier(tmp_path):
    logical = {"identifier": {"system": "urn:mrn", "value": "p"}}
    comorbidity = {"condition": {"reference": "Condition/a"}, "use": {"coding": [{"code": "CM"}]}, "rank": 1}
    stated = OF_PATIENT | {"code": HEART_FAILURE, "recordedDate": "2024-03-09"}
    files = {
        "1.ndjson": FHIR["1.ndjson"],
        "2.ndjson": ndjson(
            "Encounter",
            encounter("nursing", "NONAC", diagnosis=[comorbidity]),
            encounter("short", "SS", subject=logical | {"reference": "Patient/p"}),
            encounter("conditional", "IMP", "Patient?identifier=https://example.org/p"),
            encounter("logical", "IMP", subject=logical),
        ),
        "3.ndjson": ndjson(
            "Condition",
            stated | {"id": "a"},
            stated | {"id": "b", "encounter": logical},
            stated | {"id": "c", "verificationStatus": {"coding": [{"code": "differential"}]}},
        ),
    }
    diagnoses = staged_as(tmp_path, "fhir", files, "diagnoses")
    encounters = diagnoses.referenced[1]
    assert rows(encounters, "encounter_id, kind, planned") == [
        ("nursing", "post_acute", None),
        ("short", "inpatient", "true"),
    ]
    assert ["linked by identifier" in reason for reason in reasons(encounters)] == [True, True]
    assert rows(diagnoses, "rank") == [(None,), (None,)]
    assert findings(diagnoses) == {"its encounter is linked by identifier, which is not read": 1}
