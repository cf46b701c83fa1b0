"""A bad row is rejected with its reason, a bad value is counted, and the run goes on."""

from tests.staging.extracts import (
    ENCOUNTERS,
    HEADER,
    PATIENTS,
    account,
    findings,
    project,
    reasons,
    rows,
    select,
    stage,
)
from tests.support import build, graph_of

BAD_ENCOUNTERS = {
    "a,p1,inpatient,2024-04-01,2024-04-02,home,extra": "malformed line",
    "b,p1,inpatient,,2024-04-02,home": "missing started_at",
    "c,p1,inpatient,soon,2024-04-02,home": "unreadable started_at",
    "d,p1,spa,2024-04-01,2024-04-02,home": "unreadable kind",
    "e,p1,inpatient,2024-04-01,2024-02-30,home": "unreadable ended_at",
    "f,p1,inpatient,2024-04-02 10:00,2024-04-02 09:00,home": "ends before it starts",
    "g,p1,inpatient,1950-02-02,1950-02-04,home": "starts before birth",
    "h,p2,inpatient,2024-06-02,2024-06-03,home": "starts after the day of death",
    "i,p1,inpatient,2124-04-01,2124-04-02,home": "a time in the future",
    "j,p9,inpatient,2024-04-01,2024-04-02,home": "unknown patient",
    "k,p1,inpatient,2024-04-01,2024-04-02,home": "two different rows with one id, neither of them later",
    "k,p1,inpatient,2024-04-01,2024-04-03,home": "two different rows with one id, neither of them later",
}


def test_each_bad_row_is_rejected_with_its_reason(tmp_path):
    staged = stage(project(tmp_path, encounters=ENCOUNTERS + "\n".join(BAD_ENCOUNTERS)), "encounters")
    assert reasons(staged) == sorted(BAD_ENCOUNTERS.values())
    assert rows(staged, "encounter_id") == [("e1",)]
    assert account(staged) == (1, 0, 0, len(BAD_ENCOUNTERS))


def test_rows_that_only_look_wrong_are_staged(tmp_path):
    encounters = ENCOUNTERS + (
        "overlapping,p1,inpatient,2024-03-02,2024-03-20,home\n"
        "visit_that_outlasts_the_admission,p1,emergency,2024-03-01 08:00,2024-03-01 11:00,admitted\n"
        "on_the_day_of_death,p2,inpatient,2024-06-01 09:00,2024-06-01 10:00,died\n"
        "open,p1,inpatient,2024-12-01,,\n"
        "ends_on_a_date,p1,emergency,2024-05-01 14:00,2024-05-01,home\n"
    )
    staged = stage(project(tmp_path, encounters=encounters), "encounters")
    assert account(staged) == (6, 0, 0, 0)
    assert dict(rows(staged, "encounter_id, ended_at"))["ends_on_a_date"] == "2024-05-01 14:00:00-04"


def test_shifted_dates_may_lie_in_the_future(tmp_path):
    folder = project(tmp_path, source='dates = "shifted"', encounters=ENCOUNTERS.replace("2024", "2124"))
    assert account(stage(folder, "encounters")) == (1, 0, 0, 0)


def test_status_codes_are_read_without_their_zero_and_an_unknown_one_is_never_home(tmp_path):
    lines = [f"{code},p1,inpatient,2024-04-01,2024-04-02,{code}\n" for code in ("2", "02", "7", "07", "ZZ")]
    staged = stage(project(tmp_path, encounters=HEADER + "".join(lines)), "encounters")
    assert dict(rows(staged, "encounter_id, disposition")) == {
        "2": "transferred",
        "02": "transferred",
        "7": "against_advice",
        "07": "against_advice",
        "ZZ": "other",
    }
    assert findings(staged) == {"unknown disposition": 1}


def test_an_unmapped_value_is_quoted_only_from_eleven_patients_on(tmp_path):
    values = ["Common"] * 11 + ["Rare"] * 12
    owners = [*range(11), *range(10), 0, 0]
    patients = "patient_id,birth_date\n" + "".join(f"p{number},1950-01-01\n" for number in range(11))
    lines = [
        f"e{number},p{owners[number]},inpatient,2024-04-01,2024-04-02,{value}\n"
        for number, value in enumerate(values)
    ]
    staged = stage(project(tmp_path, patients=patients, encounters=HEADER + "".join(lines)), "encounters")
    assert findings(staged) == {"unknown disposition": 23, 'unmapped disposition "Common"': 11}


def test_a_bad_measurement_is_missing_and_counted(tmp_path):
    measurements = """\
        patient_id,measure,value,unit,measured_at,resulted_at
        p1,temperature,37.0,,2024-03-01 11:00,
        p1,8310-5,98.6,,2024-03-02 11:00,whenever
        p1,dbp,879,,2024-03-03 11:00,
        p1,glucose,5.5,mmol/L,2024-03-04 11:00,
        p1,glucose,5.5,furlongs,2024-03-05 11:00,
    """
    staged = stage(project(tmp_path, measurements=measurements), "measurements")
    assert [value for _, value in rows(staged, "measured_at, value")] == [
        "37.0",
        "37.0",
        None,
        "99.088",
        None,
    ]
    assert findings(staged) == {
        "unreadable resulted_at": 1,
        "impossible dbp": 1,
        "unknown unit of glucose": 1,
    }


def test_codes_are_text_and_a_system_is_inferred_only_from_a_clear_form(tmp_path):
    codes = ["i50.23", "428.0", "0930", "42.8", "V420", "88805009"]
    diagnoses = "patient_id,encounter_id,code\n" + "".join(f"p1,e1,{code}\n" for code in codes)
    staged = stage(project(tmp_path, diagnoses=diagnoses + "p1,,I10\np2,e1,I10\n"), "diagnoses")
    assert dict(rows(staged, "code, system")) == {
        "I5023": "icd10",
        "4280": "icd9",
        "0930": "icd9",
        "0428": "icd9",
        "V420": None,
        "88805009": "snomed",
    }
    assert reasons(staged) == ["no time of its own, and no known encounter of its patient"] * 2


def test_a_rejected_encounter_voids_a_zero_label_and_a_masked_age_is_no_feature(tmp_path):
    folder = project(
        tmp_path,
        patients=PATIENTS + "p3,1724-01-01,F,\n",
        encounters=ENCOUNTERS
        + "lost,p1,inpatient,2024-03-20,2024-03-19,home\n"
        + "old,p3,inpatient,2024-03-01,2024-03-02,home\n",
        diagnoses="patient_id,encounter_id,code\np1,e1,I50.9\np3,old,I50.9\n",
    )
    study = graph_of(folder).studies["heart_failure_30d"]
    build(study.features)
    assert dict(select(study.cohort, f"SELECT encounter_id, label FROM '{study.cohort.output.file}'")) == {
        "e1": None,
        "old": 0,
    }
    ages = dict(select(study.features, f"SELECT encounter_id, age FROM '{study.features.output.file}'"))
    assert ages["e1"] == 74
    assert ages["old"] is None or ages["old"] <= 120


def test_diagnosis_codes_are_found_among_words_or_else_counted(tmp_path):
    cells = {
        "CHF (congestive heart failure) [I50.9]": "I509",
        "Hypertension (I10)": "I10",
        "I10 Hypertension; I50.9 - Heart failure": "I10 I509",
        "D51.9: Vitamin B12 deficiency": "D519",
        "I50.9^Heart failure^I10": "I509",
        "E119~I509": "E119 I509",
        "E119, NULL, I509": "E119 I509",
        "E119^I509": "E119^I509",
    }
    lines = "".join(f'p1,e1,icd10,"{cell}",{rank}\n' for rank, cell in enumerate(cells, 2))
    staged = stage(
        project(tmp_path, diagnoses="patient_id,encounter_id,system,code,rank\n" + lines), "diagnoses"
    )
    assert rows(staged, "rank, code") == [
        (str(rank), code) for rank, codes in enumerate(cells.values(), 2) for code in codes.split()
    ]
    assert findings(staged)["a cell whose codes could not be told apart"] == 1


def test_a_cell_of_several_codes_is_split_and_only_its_first_is_principal(tmp_path):
    cells = ["I11.0, I50.9", "428.0;E11.9|N18.3", "[J18.9 J96.01]", "I48.0,", "I10 Hypertension", "250,00"]
    lines = "".join(f'p1,e1,"{cell}",{rank}\n' for rank, cell in zip([1, 3, "", 4, 5, 6], cells, strict=True))
    project(
        tmp_path,
        diagnoses="patient_id,encounter_id,code,rank\n" + lines + ",e1,I10;I25.10,7\n",
        procedures="patient_id,encounter_id,code\np1,e1,0SRC0J9;0SRD0J9\np1,e1,99213 25\n",
    )
    staged = stage(tmp_path, "diagnoses")
    assert rows(staged, "code, system, rank") == [
        ("250,00", None, "6"),
        ("4280", "icd9", "3"),
        ("E119", "icd10", "3"),
        ("I10 HYPERTENSION", None, "5"),
        ("I110", "icd10", "1"),
        ("I480", "icd10", "4"),
        ("I509", "icd10", "2"),
        ("J189", "icd10", None),
        ("J9601", "icd10", None),
        ("N183", "icd10", "3"),
    ]
    assert account(staged) == (10, 0, 0, 1)
    assert findings(staged)["a further code in one cell"] == 4
    assert rows(stage(tmp_path, "procedures"), "code") == [("0SRC0J9",), ("0SRD0J9",), ("99213 25",)]
