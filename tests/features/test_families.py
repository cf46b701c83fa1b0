"""The values of each family of features, as small tables that share one extract."""

from functools import cache

import pytest

from readmit_dag.errors import ReadmitError
from tests.cohorts.reading import extract_of, features_of
from tests.support import as_csv, graph_of, write_project

VISITS = """
    id      kind       started_at        ended_at          disposition  acuity  triaged_at        codes
    late1   emergency  2024-03-02 09:50  2024-03-02 14:00  admitted     3       2024-03-02 10:00  K35.80
    brief1  emergency  2024-03-02 09:50  2024-03-02 10:00  home         3       -                 K35.80
"""
INFANT = """
    id     kind       started_at        ended_at          disposition  acuity  born
    baby1  emergency  2024-03-02 09:50  2024-03-02 14:00  home         3       2023-10-15
"""
ARRIVAL = """
    id    kind       started_at        ended_at          disposition  chief_complaint  site   score  bill
    ann1  emergency  2024-03-09 23:00  2024-03-10 04:00  home         ABD.Pain         North  7.5    High
"""
HISTORY = """
    id    kind        started_at        ended_at          disposition  codes
    bob1  inpatient   2021-01-01 08:00  2021-01-02 08:00  home         I21.9
    bob2  emergency   2023-06-01 08:00  2023-06-01 10:00  home         -
    bob3  inpatient   2024-01-01 08:00  2024-01-03 08:00  home         J44.1
    bob4  outpatient  2024-04-01 08:00  2024-04-01 09:00  home         -
    bob5  emergency   2024-05-01 08:00  2024-05-01 10:00  home         -
    bob6  emergency   2024-05-01 10:00  2024-05-01 12:00  home         -
    bob7  emergency   2024-05-31 06:00  2024-05-31 07:30  admitted     -
    bob8  inpatient   2024-05-31 08:00  2024-06-05 20:00  facility     I50.23 I50.9 N18.3
    bob9  inpatient   2024-06-10 08:00  2024-06-12 08:00  home         C78.0
"""
SCORES = """
    id       kind       started_at        ended_at          disposition  planned  codes
    high1    emergency  2024-01-10 08:00  2024-01-10 10:00  home         -        -
    high2    emergency  2024-02-10 08:00  2024-02-10 10:00  home         -        -
    high3    emergency  2024-03-01 05:00  2024-03-01 07:00  admitted     -        -
    high4    inpatient  2024-03-01 08:00  2024-03-06 07:00  home         -        I50.9 J44.9
    low1     inpatient  2024-03-01 08:00  2024-03-03 08:00  home         true     E11.9
    mild1    inpatient  2024-03-01 08:00  2024-03-01 18:00  home         true     E11.9 K70.3 C50.9
    severe1  inpatient  2024-03-01 08:00  2024-03-15 08:00  home         -        E119 E112 K703 K721 C50 C78
"""
ODDITIES = """
    id       kind        started_at        ended_at          disposition  born        codes
    masked1  inpatient   2024-03-01 08:00  2024-03-08 08:00  home         1724-01-01  -
    own1     inpatient   2024-03-01 08:00  2024-03-08 08:00  home         -           -
    own2     outpatient  2024-03-02 08:00  2024-03-02 09:00  home         -           H25.9
"""
# Observation stays have dates without times in this extract.
DATED = """
    id      kind         started_at        ended_at          disposition  acuity  codes
    dated1  observation  2024-02-01        2024-02-01        home         -       J18.9
    dated2  emergency    2024-03-01 09:00  2024-03-01 11:00  admitted     3       -
    dated3  observation  2024-03-01        2024-03-01        home         -       K35.80
"""
MEASUREMENTS = """
    patient_id  encounter_id  measure            value  unit    measured_at       resulted_at
    late        late1         heart_rate         130    /min    2024-03-02 09:55  -
    late        late1         sbp                120    mm[Hg]  2024-03-02 10:00  -
    late        late1         dbp                60     mm[Hg]  2024-03-02 10:00  -
    late        late1         heart_rate         80     /min    2024-03-02 10:01  -
    late        late1         glucose            200    mg/dL   2024-03-02 09:55  2024-03-02 10:40
    late        late1         sodium             130    mmol/L  2024-03-02 09:55  2024-03-02
    late        late1         potassium          4      mmol/L  2024-03-02        -
    bob         bob3          ejection_fraction  35     %       2024-01-02 08:00  -
    bob         bob3          sodium             130    mmol/L  2024-01-02 08:00  -
    bob         bob1          height             170    cm      2021-01-01 09:00  -
    bob         bob8          heart_rate         110    /min    2024-05-31 09:00  -
    bob         -             heart_rate         70     /min    2024-06-05 09:00  -
    bob         bob8          creatinine         1.5    mg/dL   2024-06-04 09:00  2024-06-04
    bob         bob8          creatinine         3      mg/dL   2024-06-05 19:00  2024-06-05 21:00
"""
MEDICATIONS = """
    patient_id  encounter_id  name        ordered_at
    bob         bob1          Aspirin     -
    bob         bob3          Prednisone  -
    bob         bob8          Furosemide  2024-06-01 08:00
    bob         bob8          FUROSEMIDE  2024-06-02 08:00
    bob         bob8          Metoprolol  -
    bob         bob8          Digoxin     2024-06-05 20:01
"""
PROCEDURES = """
    patient_id  encounter_id  system  code   category  performed_at
    bob         bob3          CPT     71046  Imaging   -
    bob         bob4          CPT     93000  ecg       2024-04-01 08:30
    bob         bob8          CPT     93306  imaging   2024-06-01 08:00
    bob         bob9          CPT     93000  ecg       -
"""
STUDIES = {
    "any_stay": 'extends = "heart_failure_30d"\n[cohort]\ndiagnoses = {}',
    "further": """
        extends = "ed_revisit_72h"
        [features]
        families = ["demographics", "calendar"]
        patient_columns = ["race"]
        encounter_columns = { score = { known = "start", type = "number" }, bill = { known = "end" } }
    """,
}


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    tables = extract_of(VISITS, INFANT, ARRIVAL, HISTORY, SCORES, ODDITIES, DATED)
    events = {"measurements": MEASUREMENTS, "medications": MEDICATIONS, "procedures": PROCEDURES}
    tables |= {name: as_csv(table) for name, table in events.items()}
    graph = graph_of(write_project(tmp_path_factory.mktemp("families"), studies=STUDIES, **tables))
    return cache(lambda study: features_of(graph, study))


def assert_values(row, **expected):
    assert {name: row[name] for name in expected} == expected


@pytest.mark.slow
def test_race_is_a_feature_only_when_a_study_asks(features):
    assert_values(features("any_stay")["bob8"], age=73, sex="female", marital_status="widowed")
    assert "race" not in features("any_stay")["bob8"]
    assert_values(features("further")["ann1"], race="white")


def test_the_weekday_and_month_are_local(features):
    assert_values(features("further")["ann1"], arrival_weekday="saturday", arrival_month="march")


def test_at_triage_an_infant_has_its_age_in_months(features):
    assert_values(features("triage_admission")["baby1"], age=0, infant_age_months=4)
    assert_values(features("triage_admission")["late1"], infant_age_months=None)


def test_a_masked_birth_date_gives_an_age_of_90(features):
    assert_values(features("any_stay")["masked1"], age=90)


def test_a_visit_has_local_hours_and_an_elapsed_length(features):
    assert_values(
        features("ed_revisit_72h")["ann1"],
        arrival_hour=23,
        arrived_at_weekend=True,
        site="north",
        is_planned=False,
        complaint="abdominal_pain",
        length_of_stay_hours=4,  # the clocks went forward
        disposition="home",
    )


def test_earlier_use_counts_each_visit_once_and_not_the_one_that_led_to_the_stay(features):
    assert_values(
        features("any_stay")["bob8"],
        emergency_visits_72h=0,
        emergency_visits_30d=1,
        emergency_visits_180d=1,
        emergency_visits_365d=2,
        inpatient_stays_30d=0,
        inpatient_stays_365d=1,
        outpatient_visits_365d=1,
        days_since_emergency_visit=30,
        days_since_inpatient_stay=149,
        mean_earlier_stay_hours=48,
        history_days=730,
    )
    assert_values(
        features("any_stay")["bob1"], emergency_visits_365d=0, days_since_inpatient_stay=None, history_days=0
    )


def test_codes_look_back_two_years_and_charlson_looks_at_all_history(features):
    assert_values(
        features("any_stay")["bob8"],
        diagnosis_codes=["icd10:I50", "icd10:J44", "icd10:N18"],
        diagnosis_count=3,
        principal_diagnosis="icd10:I50",
        chapter_circulatory=1,
        chapter_respiratory=1,
        chapter_neoplasm=0,
        has_myocardial_infarction=True,
        has_cancer_metastatic=False,
        charlson_index=1 + 1 + 1 + 2,
    )


def test_the_principal_diagnosis_is_not_that_of_a_clinic_visit_during_the_stay(features):
    assert_values(features("any_stay")["own1"], diagnosis_codes=["icd10:H25"], principal_diagnosis=None)


def test_the_severe_form_of_a_disease_cancels_the_mild_one_in_charlson(features):
    assert_values(features("any_stay")["mild1"], charlson_index=1 + 1 + 2)
    assert_values(features("any_stay")["severe1"], charlson_index=2 + 3 + 6)


@pytest.mark.parametrize(
    ("stay", "length", "acute", "comorbidity", "emergencies"),
    [
        ("high4", 4, 3, 5, 2),
        ("low1", 2, 0, 1, 0),
        ("mild1", 0, 0, 5, 0),
        ("masked1", 5, 3, 0, 0),
        ("severe1", 7, 3, 5, 0),
    ],
)
def test_lace_adds_its_four_parts(features, stay, length, acute, comorbidity, emergencies):
    assert_values(features("any_stay")[stay], lace=length + acute + comorbidity + emergencies)


def test_measurements_are_the_stays_own_but_for_those_that_stand_a_year(features):
    assert_values(
        features("any_stay")["bob8"],
        heart_rate_first=110,
        heart_rate_last=70,
        abnormal_vitals=0,
        creatinine_last=1.5,
        sodium_last=None,
        ejection_fraction_last=35,
        height_last=None,
    )


def test_medications_and_procedures_are_the_stays_own_with_counts_of_the_year_before(features):
    assert_values(
        features("any_stay")["bob8"],
        medications=["furosemide", "metoprolol"],
        medication_orders=3,
        earlier_medication_orders=1,
        procedure_codes=["cpt:93306"],
        procedure_categories=["imaging"],
        procedure_count=1,
        earlier_procedure_count=2,
        earlier_imaging_count=1,
    )


def test_triage_sees_its_vitals_but_no_late_result_or_final_diagnosis(features):
    row = features("triage_admission")["late1"]
    assert_values(row, heart_rate_last=130, mean_pressure_last=80, abnormal_vitals=1)
    assert_values(row, acuity=3, glucose_last=None, diagnosis_codes=[])
    assert not {"disposition", "length_of_stay_hours", "principal_diagnosis"} & row.keys()


def test_triage_sees_no_result_that_has_only_that_days_date(features):
    assert_values(features("triage_admission")["late1"], sodium_last=None, potassium_last=None)


def test_triage_sees_no_final_diagnosis_of_a_visit_that_ends_at_that_moment(features):
    assert_values(features("triage_admission")["brief1"], diagnosis_codes=[])
    assert_values(features("ed_revisit_72h")["brief1"], diagnosis_codes=["icd10:K35"])


def test_triage_sees_no_stay_that_has_only_that_days_date(features):
    assert_values(
        features("triage_admission")["dated2"], diagnosis_codes=["icd10:J18"], observation_stays_365d=1
    )


def test_further_columns_are_features_only_of_the_study_that_names_them(features):
    assert_values(features("further")["ann1"], score=7.5, bill="high")
    assert not {"score", "bill"} & features("ed_revisit_72h")["ann1"].keys()


@pytest.mark.parametrize("late", ['encounter_columns.bill = { known = "end" }', 'families = ["lace"]'])
def test_what_is_known_at_the_end_is_refused_at_triage(tmp_path, late):
    write_project(tmp_path, studies={"mine": f'extends = "triage_admission"\n[features]\n{late}'})
    with pytest.raises(ReadmitError, match="is not known yet at triage"):
        graph_of(tmp_path)
