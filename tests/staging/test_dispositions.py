"""A disposition is read rightly, or is `other`, or stops the run."""

import json

import pytest

from readmit_dag.errors import ReadmitError
from tests.staging.extracts import HEADER, findings, project, rows, stage
from tests.support import build, graph_of

pytestmark = pytest.mark.slow

PLANNED = " with a planned acute care hospital inpatient readmission"
# NUBC's titles of the status codes that have a twin for a planned readmission.
NUBC = {
    "01": "Discharged to home or self care",
    "02": "Discharged/transferred to a short-term general hospital for inpatient care",
    "03": "Discharged/transferred to skilled nursing facility (SNF) with Medicare certification",
    "04": "Discharged/transferred to a facility that provides custodial or supportive care",
    "05": "Discharged/transferred to a designated cancer center or children's hospital",
    "06": "Discharged/transferred to home under care of organized home health service organization",
    "21": "Discharged/transferred to court/law enforcement",
    "43": "Discharged/transferred to a federal health care facility",
    "61": "Discharged/transferred to a hospital-based Medicare approved swing bed",
    "62": "Discharged/transferred to an inpatient rehabilitation facility (IRF) or unit of a hospital",
    "63": "Discharged/transferred to a Medicare certified long term care hospital (LTCH)",
    "64": "Discharged/transferred to a nursing facility certified under Medicaid but not under Medicare",
    "65": "Discharged/transferred to a psychiatric hospital or psychiatric distinct part unit of a hospital",
    "66": "Discharged/transferred to a critical access hospital (CAH)",
    "70": "Discharged/transferred to another type of health care institution not defined elsewhere",
}
WORDINGS = {
    "home": [
        "Home or Self Care",
        "Home/Self Care w/ Planned Readmission",
        "Discharged to Home or Self Care (Routine Discharge)",
        "Discharged to home care or self care",
        "1 - HOME / SELF CARE",
        "Home without home health services",
        "Home with outpatient rehab",
        "Discharge to Home or Self Care (Routine Disch)",
        "Discharge",
    ],
    "home_health": ["Home-Health Care Svc", "Home with Home Health", "6:Home Care", "Home with services"],
    "facility": [
        "transferred to a skilled nursing facility",
        "Transfer to Nursing Home",
        "Long Term Acute Care Hospital",
        "Acute Rehab",
        "Short term rehab",
        "Post-acute care facility",
        "Interim / Custodial Care Facility",
        "Admitted to SNF",
    ],
    "transferred": [
        "Short Term Hospital",
        "Acute / Short Term Hospital",
        "Cancer Center/Children's Hospital",
        "Transfer to Another Facility",
        "Transfer to Other Facility",
        "Admitted to another hospital",
    ],
    "hospice": ["Hospice/Home", "Home with hospice", "Hospice - Medical Facility"],
    "died": ["Expired at home", "Expired in Medical Facility", "Expired - Hospice", "Funeral Home"],
    "against_advice": ["Left Against Medical Advice or Discontinued Care", "Home AMA"],
    "left_unseen": ["LWBS after Triage", "Left w/o being seen", "Left ED without being seen"],
    "admitted": ["Admitted as an Inpatient to this Hospital", "Admit", "Place in Observation"],
    "still_a_patient": ["Still a Patient", "Still patient or expected to return for outpatient services"],
    "other": [
        "Another Health Care Institution Not Defined",
        "Not expired",
        "Non-acute hospital",
        "Homeless",
        "Group Home",
        "Home, hospice declined",
        "Transfer to ICU",
        "Transfer to intermediate care unit",
        "Admitted from SNF",
        "Admit to Psych",
        "ED Dismiss - Never Arrived",
    ],
}


def encounters(values):
    return HEADER + "".join(f'"{value}",p1,inpatient,2024-04-01,2024-04-02,"{value}"\n' for value in values)


def dispositions(staged):
    return dict(rows(staged, "encounter_id, disposition"))


def test_the_usual_wordings_are_read_and_doubtful_ones_are_other(tmp_path):
    expected = {words: value for value, wordings in WORDINGS.items() for words in wordings}
    assert dispositions(stage(project(tmp_path, encounters=encounters(expected)), "encounters")) == expected


def test_each_of_nubcs_titles_means_what_its_number_does(tmp_path):
    twins = {str(code): title + PLANNED for code, title in enumerate(NUBC.values(), 81)}
    titles = NUBC | twins | {"30": "Still patient"}
    staged = stage(project(tmp_path, encounters=encounters([*titles, *titles.values()])), "encounters")
    read = dispositions(staged)
    assert {code: read[title] for code, title in titles.items()} == {code: read[code] for code in titles}
    assert not findings(staged)


@pytest.mark.parametrize(
    ("last_night", "settings", "five"),
    [
        ("20", "", None),
        ("20.0", "values.disposition = { home = 1, facility = 5 }", None),
        ("638671", "values.disposition = { home = 1, facility = 5 }", None),
        ("20", "values.disposition = { home = 1, facility = 5, died = 20 }", "facility"),
        ("20", 'disposition_codes = "ub04"', "transferred"),
        ("03", "", "transferred"),
    ],
)
def test_numbers_are_ub04s_only_when_the_source_says_so(tmp_path, last_night, settings, five):
    files = {"encounters_1.csv": encounters(["1", "5"]), "encounters_2.csv": encounters([last_night])}
    staged = stage(
        project(tmp_path, files, f"[source.encounters]\n{settings}", encounters=None), "encounters"
    )
    if five:
        assert (staged.failures(), dispositions(staged)["5"]) == ([], five)
    else:
        assert "other" in dispositions(staged).values()
        assert "transferred" not in dispositions(staged).values()
        with pytest.raises(ReadmitError, match='disposition_codes = "ub04"'):
            build(graph_of(tmp_path).studies["heart_failure_30d"].cohort)


def omop(texts):
    visits = "".join(f"{text},1,9201,2024-04-01,2024-04-02,32817,0,{text}\n" for text in texts)
    return {
        "person.csv": "person_id,gender_concept_id,year_of_birth,race_concept_id,ethnicity_concept_id\n"
        "1,8532,1950,0,0\n",
        "visit_occurrence.csv": "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,"
        "visit_end_date,visit_type_concept_id,discharged_to_concept_id,discharged_to_source_value\n" + visits,
    }


def fhir(texts):
    stay = {
        "resourceType": "Encounter",
        "status": "finished",
        "class": {"code": "IMP"},
        "subject": {"reference": "Patient/1"},
        "period": {"start": "2024-04-01", "end": "2024-04-02"},
    }
    stays = (
        stay | {"id": text, "hospitalization": {"dischargeDisposition": {"text": text}}} for text in texts
    )
    return {
        "Patient.ndjson": json.dumps({"resourceType": "Patient", "id": "1", "birthDate": "1950"}),
        "Encounter.ndjson": "\n".join(map(json.dumps, stays)),
    }


@pytest.mark.parametrize("files", [omop, fhir])
def test_the_same_holds_in_the_standard_formats(tmp_path, files):
    expected = {"Home or Self Care": "home", "Transferred to a skilled nursing facility": "facility"}
    project(tmp_path, files([*expected, "5"]), f'format = "{files.__name__}"', patients=None, encounters=None)
    staged = stage(tmp_path, "encounters")
    assert expected.items() <= dispositions(staged).items()
    assert staged.failures() == []
    assert [found["rows"] for found in staged.all_findings() if found.get("stops_studies")] == [1]
