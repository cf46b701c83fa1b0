"""FHIR as vendors send it. Each export is also read with its codings reversed, which must change nothing."""

import pytest

from readmit_dag.database import code_table
from tests.sources.test_formats import OF_PATIENT, encounter, ndjson, staged_as
from tests.staging.extracts import reasons, rows, stage

pytestmark = pytest.mark.slow

ICD10, ICD9 = "http://hl7.org/fhir/sid/icd-10-cm", "urn:oid:2.16.840.1.113883.6.103"
SNOMED, LOINC, UB04 = "http://snomed.info/sct", "http://loinc.org", "http://www.nubc.org/patient-discharge"
HL7, ORACLE = "http://terminology.hl7.org/CodeSystem/", "https://fhir.cerner.com/site/codeSet/"
EPIC = "urn:oid:1.2.840.114350.1.13.0.1.7.10.698084."
EPIC_CLASS = "urn:oid:1.2.840.114350.1.72.1.7.7.10.696784.13260"
PATIENT = {"id": "p", "birthDate": "1950-02-03"}
IN_STAY = OF_PATIENT | {"encounter": {"reference": "Encounter/stay"}}


def coding(system, code, display=None):
    return {"system": system, "code": code} | ({"display": display} if display else {})


def concept(*codings):
    return {"coding": [coding(*each) for each in codings]}


def backwards(node):
    if isinstance(node, dict):
        return {key: backwards(value) for key, value in node.items()}
    return [backwards(each) for each in reversed(node)] if isinstance(node, list) else node


@pytest.fixture(params=["as sent", "reversed"])
def staged(request, tmp_path):
    def staged(table, **resources):
        resources = {"Patient": [PATIENT], "Encounter": [encounter("stay", "IMP")]} | resources
        resources = backwards(resources) if request.param == "reversed" else resources
        files = {f"{name}.ndjson": ndjson(name, *listed) for name, listed in resources.items()}
        return staged_as(tmp_path, "fhir", files, table)

    return staged


def discharged(name, *codings):
    return encounter(name, "IMP", hospitalization={"dischargeDisposition": concept(*codings)})


def test_a_dispositions_number_is_ub04s_only_in_that_system(staged):
    encounters = [
        discharged("billed", (UB04, "20"), (EPIC + "18888", "1")),
        discharged("finer", (UB04, "06"), (HL7 + "discharge-disposition", "home")),
        discharged("epic", (EPIC + "18888", "4", "Left Without Being Seen")),
        discharged("oracle", (ORACLE + "19", "638672"), (HL7 + "discharge-disposition", "snf")),
        discharged("other", (ORACLE + "19", "638673", "Eloped"), (HL7 + "discharge-disposition", "oth")),
        discharged("local", ("urn:local", "HOSP", "Another hospital")),
        discharged("unknown", (HL7 + "v3-NullFlavor", "UNK")),
    ]
    assert dict(rows(staged("encounters", Encounter=encounters), "encounter_id, disposition")) == {
        "billed": "died",
        "finer": "home_health",
        "epic": "left_unseen",
        "oracle": "facility",
        "other": "against_advice",
        "local": "transferred",
        "unknown": None,
    }


def test_every_ub04_code_means_what_it_does_in_a_native_file(tmp_path):
    meanings = {
        code: row["value"]
        for row in code_table("value_sets")
        for code in row["spellings"].split(";")
        if row["value_set"] == "disposition" and code.isdigit()
    }
    files = {
        "1.ndjson": ndjson("Patient", PATIENT),
        "2.ndjson": ndjson("Encounter", *(discharged(code, (UB04, code)) for code in meanings)),
    }
    assert len(meanings) > 40
    assert (
        dict(rows(staged_as(tmp_path, "fhir", files, "encounters"), "encounter_id, disposition")) == meanings
    )


def test_a_vendors_class_and_priority_are_read_from_where_it_keeps_them(staged):
    def epic(name, stage_name, *types):
        stated = {"class": coding(EPIC_CLASS, "6", stage_name), "type": [concept(each) for each in types]}
        return encounter(name, None) | stated

    hospital, inpatient = (EPIC + "30", "3", "Hospital Encounter"), (EPIC + "10110", "1", "Inpatient")
    encounters = [
        epic("visit", "Discharge", (EPIC + "10110", "3", "Emergency"), hospital),
        epic("urgent", "Discharge", inpatient, hospital, (EPIC + "18875", "1", "Emergency")),
        epic("elective", "Admission", inpatient, (EPIC + "18875", "13", "Routine Elective Admission")),
        epic("clinic", "Appointment", (EPIC + "30", "101", "Office Visit")),
        epic("rehab", "Discharge", (EPIC + "10110", "9", "Inpatient Rehab")),
        encounter(
            "oracle", None, type=[concept((ORACLE + "71", "309312", "Observation"), (HL7 + "v2-0004", "O"))]
        )
        | {"class": coding(HL7 + "v3-NullFlavor", "UNK")},
        encounter("both", "IMP", priority=concept(("urn:local", "R"), (HL7 + "v3-ActPriority", "EL"))),
        encounter("words", "IMP", priority=concept((ORACLE + "3", "670438", "Elective"))),
        encounter(
            "billed",
            "IMP",
            priority=concept(("https://www.nubc.org/CodeSystem/PriorityTypeOfAdmitOrVisit", "3")),
        ),
    ]
    found = staged("encounters", Encounter=encounters)
    assert rows(found, "encounter_id, kind, planned") == [
        ("billed", "inpatient", "true"),
        ("both", "inpatient", "true"),
        ("clinic", "outpatient", None),
        ("elective", "inpatient", "true"),
        ("oracle", "observation", None),
        ("urgent", "inpatient", "false"),
        ("visit", "emergency", None),
        ("words", "inpatient", "true"),
    ]
    assert reasons(found) == ["unreadable kind"]


def test_a_condition_gives_all_its_icd_codes_by_any_link(staged):
    def condition(name, *codings, **more):
        return OF_PATIENT | {"id": name, "code": concept(*codings)} | more

    def listed(reference, rank, *roles):
        return {"condition": {"reference": reference}, "rank": rank, "use": concept(*roles)}

    refuted = concept((SNOMED, "410594000"), (HL7 + "condition-ver-status", "refuted"))
    conditions = [
        condition("two", (SNOMED, "84114007"), (ICD10, "I11.0"), (ICD10, "I50.9"), (ICD9, "428.0")),
        condition("reason", ("urn:local", "7"), (SNOMED, "42343007")),
        condition("comorbidity", (ICD10, "J44.9")),
        condition("1", (ICD10, "C50.9"), onsetDateTime="2019"),
        condition("month", (ICD10, "E11.9"), recordedDate="2020-02"),
        condition("refuted", (ICD10, "I21.9"), verificationStatus=refuted) | IN_STAY,
    ]
    stay = encounter(
        "stay",
        "IMP",
        diagnosis=[
            listed("Condition/two", 1, (HL7 + "diagnosis-role", "DD")),
            listed("Condition/comorbidity", 1, ("urn:local", "2"), (HL7 + "diagnosis-role", "CM")),
            listed("#inner", 2),
        ],
        reasonReference=[{"reference": "Condition/reason"}, {"reference": "Observation/1"}],
        contained=[{"resourceType": "Condition"} | condition("inner", (ICD10, "N18.4"))],
    )
    found = staged("diagnoses", Encounter=[stay], Condition=conditions)
    assert rows(found, "code, system, encounter_id, rank, recorded_at::DATE") == [
        ("42343007", "snomed", "stay", None, None),
        ("4280", "icd9", "stay", "1", None),
        ("C509", "icd10", None, None, "2019-12-31"),
        ("E119", "icd10", None, None, "2020-02-29"),
        ("I110", "icd10", "stay", "1", None),
        ("I509", "icd10", "stay", "1", None),
        ("J449", "icd10", "stay", None, None),
        ("N184", "icd10", "stay", "2", None),
    ]


def test_procedures_results_and_drugs_take_their_standard_codings(staged, tmp_path):
    def result(value, unit, *codings):
        stated = {"effectiveDateTime": "2024-03-02T10:00:00Z", "valueQuantity": {"value": value} | unit}
        return IN_STAY | stated | {"code": concept(*codings)}

    knee = concept((SNOMED, "609588000"), ("http://www.cms.gov/Medicare/Coding/ICD10", "0SRC0J9"))
    old_knee = concept(("urn:local", "1"), ("urn:oid:2.16.840.1.113883.6.104", "81.54"))
    drug = concept(
        ("urn:local", "1", "FUR40"), ("http://www.nlm.nih.gov/research/umls/rxnorm", "4603", "furosemide")
    )
    procedures = staged(
        "procedures",
        Encounter=[encounter("stay", "IMP", diagnosis=[{"condition": {"reference": "Procedure/listed"}}])],
        Procedure=[
            IN_STAY | {"code": knee, "performedDateTime": "2024-03"},
            OF_PATIENT | {"id": "listed", "code": old_knee},
        ],
        Observation=[
            result(
                37,
                {"code": "Cel"},
                ("urn:local", "6"),
                (LOINC, "8716-3"),
                (LOINC, "8310-5"),
                (LOINC, "8331-1"),
            ),
            result(
                80, {"code": "{beat}/min"}, ("urn:local", "8"), ("urn:oid:2.16.840.1.113883.6.1", "8867-4")
            ),
            result(70, {"system": ORACLE + "54", "code": "170", "unit": "kg"}, (LOINC, "29463-7")),
        ],
        MedicationRequest=[IN_STAY | {"medicationCodeableConcept": drug}],
    )
    assert rows(procedures, "code, system, encounter_id, performed_at") == [
        ("0SRC0J9", "icd10", "stay", None),
        ("81.54", "icd9", "stay", None),
    ]
    assert rows(stage(tmp_path, "measurements"), "measure, value") == [
        ("heart_rate", "80.0"),
        ("temperature", "37.0"),
        ("weight", "70.0"),
    ]
    assert rows(stage(tmp_path, "medications"), "name") == [("furosemide",)]


def test_race_is_the_omb_category_and_a_partial_death_is_its_last_day(staged):
    parts = [
        {"url": "detailed", "valueCoding": {"code": "2039-6", "display": "Japanese"}},
        {"url": "ombCategory", "valueCoding": {"code": "2028-9", "display": "Asian"}},
        {"url": "text", "valueString": "Asian American"},
    ]
    stated = {
        "extension": [
            {"url": "http://hl7.org/fhir/us/core/StructureDefinition/us-core-race", "extension": parts}
        ],
        "maritalStatus": concept((ORACLE + "38", "309237"), (HL7 + "v3-MaritalStatus", "M")),
        "deceasedDateTime": "2024-04",
    }
    patients = staged("patients", Patient=[PATIENT | stated])
    assert rows(patients, "race, marital_status, death_at::DATE") == [("Asian", "M", "2024-04-30")]
    assert rows(patients, "earliest_death_at::DATE") == [("2024-04-01",)]


def test_a_death_without_a_date_is_kept(staged):
    patients = [PATIENT | {"deceasedBoolean": True}, PATIENT | {"id": "q", "deceasedBoolean": False}]
    assert rows(staged("patients", Patient=patients), "patient_id, deceased") == [
        ("p", "true"),
        ("q", "false"),
    ]


def test_a_link_from_either_record_joins_them(staged):
    def patient(name, **links):
        listed = [
            {"type": link_type.replace("_", "-"), "other": {"reference": f"Patient/{other}"}}
            for link_type, other in links.items()
        ]
        return PATIENT | {"id": name, "link": listed}

    patients = [
        patient("first", replaced_by="second"),
        patient("second", replaces="absent"),
        patient("last", replaces="second", seealso="twin"),
        patient("twin"),
    ]
    encounters = [encounter(name, "IMP", f"Patient/{name}") for name in ("first", "second", "absent", "twin")]
    assert dict(
        rows(staged("encounters", Patient=patients, Encounter=encounters), "encounter_id, patient_id")
    ) == {
        "first": "last",
        "second": "last",
        "absent": "last",
        "twin": "twin",
    }
