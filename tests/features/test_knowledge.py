"""Facts, the HOSPITAL score and outside scores, as small tables that share one extract."""

import pytest

from readmit_dag.errors import SettingsError
from readmit_dag.results.comparison import outside_scores
from tests.cohorts.reading import extract_of, features_of
from tests.support import as_csv, build, graph_of, write_files, write_project

STAYS = """
    id      kind       started_at        ended_at          disposition  planned  service           codes  epic
    ann1    inpatient  2024-03-01 08:00  2024-03-06 07:00  home         -        Heme/Onc          I50.9  12
    bob1    inpatient  2024-01-01 08:00  2024-01-02 08:00  home         -        -                 C50.9  -
    bob2    inpatient  2024-02-01 08:00  2024-02-02 08:00  home         -        -                 -      -
    bob3    inpatient  2024-03-01 08:00  2024-03-05 23:00  home         true     Medicine          -      -
    cat1    inpatient  2024-03-01 08:00  2024-03-02 08:00  transferred  true     Oncology          -      5
    cat2    inpatient  2024-03-02 09:00  2024-03-03 08:00  home         -        Bronchology unit  -      7%
"""
LABS = """
    patient_id  measure     value  measured_at       resulted_at
    ann         hemoglobin  14     2024-03-01 09:00  -
    ann         hemoglobin  11.9   2024-03-05 09:00  -
    ann         sodium      134    2024-03-05 09:00  -
    bob         sodium      120    2024-02-01 09:00  -
    bob         hemoglobin  12     2024-03-02 09:00  -
    bob         hemoglobin  8      2024-03-05 22:00  2024-03-06 01:00
    bob         hematocrit  30     2024-03-03 09:00  -
    cat         hematocrit  35.9   2024-03-02 10:00  -
    cat         sodium      135    2024-03-02 10:00  -
"""
PROCEDURES = """
    patient_id  encounter_id  code     category  performed_at
    ann         ann1          0DTJ4ZZ  -         -
    bob         bob2          0DTJ4ZZ  -         -
    cat         cat1          93000    ecg       2024-03-01 09:00
"""
FACTS = """
    patient_id  name          value     known_at
    ann         Housing       Stable    2021-01-01 09:00
    ann         housing       Unstable  2024-03-06 07:00
    ann         housing       Shelter   2024-03-06 07:01
    ann         PHQ-9         4         2024-03-05
    ann         PHQ-9         20        2024-03-06
    ann         Vendor Score  30        2024-03-05 06:00
    ann         Vendor Score  90        2024-03-07 06:00
    ann         ann_only      1         2024-03-02 09:00
    bob         housing       Stable    2021-01-01 09:00
    bob         housing       -         2024-03-02 09:00
    bob         PHQ-9         declined  2024-03-02 09:00
    bob         Vendor Score  40        2024-02-01 09:00
"""
OTHERS = ["z" * length for length in range(1, 11)]
OWN = '[cohort]\nkind = "inpatient"\n[outcome]\ndays = 30\nkinds = ["inpatient"]\n'
STUDIES = {
    "known": f'{OWN}[features]\nfamilies = ["facts", "hospital_score"]\n',
    "by_fact": f'{OWN}[compare]\nfact = "vendor_score"\n',
    "by_new_fact": 'extends = "by_fact"\ncompare.max_age_days = 7\n',
    "by_column": 'extends = "by_new_fact"\ncompare.column = "Epic"\n',
    "at_start": 'extends = "by_column"\ncompare.known = "start"\n',
}


def hospital(folder, **changed):
    visits = "id  kind  started_at\n" + "".join(f"{each}1  outpatient  2024-01-01 09:00\n" for each in OTHERS)
    common = [("housing", "stable"), ("PHQ-9", 1), ("vendor_score", 1), ("ten_patients", 1)]
    facts = "".join(f"{each},{name},{value},2024-01-01\n" for each in OTHERS for name, value in common)
    tables = {"facts": as_csv(FACTS) + facts, "measurements": as_csv(LABS), "procedures": as_csv(PROCEDURES)}
    tables = {name: text for name, text in (tables | changed).items() if text}
    return write_project(folder, studies=STUDIES, **extract_of(STAYS, visits), **tables)


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = hospital(tmp_path_factory.mktemp("knowledge"))
    settings = folder / "readmit.toml"
    settings.write_text(f"studies = {list(STUDIES)}\n{settings.read_text()}")
    return graph_of(folder)


def test_a_fact_is_its_latest_value_by_then_unless_it_is_rare_or_an_outside_score(graph):
    found = {
        stay: {name: value for name, value in row.items() if name.startswith("fact_")}
        for stay, row in features_of(graph, "known").items()
    }
    assert found["ann1"] == {"fact_housing": "unstable", "fact_phq_9": 4}
    assert found["bob3"] == {"fact_housing": "stable", "fact_phq_9": None}
    assert found["cat1"] == {"fact_housing": None, "fact_phq_9": None}
    notes = graph.studies["known"].features.summary["_notes"]
    assert "These facts are numbers, so their other values count as missing: phq_9." in notes


def test_the_hospital_score(graph):
    scores = {stay: row["hospital_score"] for stay, row in features_of(graph, "known").items()}
    # Ann has every item but admissions. Bob has cancer, and his first stay no labs. Cat's hematocrit is low.
    assert scores == {"ann1": 8, "bob1": None, "bob2": 2 + 1 + 1 + 1, "bob3": 2 + 2, "cat1": 1}


@pytest.mark.slow
def test_without_facts_or_procedures_nothing_is_made_up(tmp_path):
    hospital(tmp_path, facts=None, procedures=None, billing_facts="claim,paid\n1,2\n")
    ann = features_of(graph_of(tmp_path), "known")["ann1"]
    assert ann == {"encounter_id": "ann1", "hospital_score": None, "lace": 9}


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ("by_fact", {"ann1": (30, False), "bob2": (40, False), "bob3": (40, True)}),
        ("by_new_fact", {"ann1": (30, False), "bob2": (40, False)}),
        ("by_column", {"ann1": (12, False), "cat1": (7, False)}),
        ("at_start", {"ann1": (12, False), "cat1": (5, False)}),
    ],
)
def test_an_outside_score_is_taken_as_it_stood(graph, study, expected):
    cohort = build(graph.studies[study].cohort).output
    found = outside_scores(cohort, cohort.study.compare)
    assert {stay: tuple(rest) for stay, *rest in found.rows()} == expected


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (f'{OWN}[features.encounter_columns]\nepic = {{ known = "end" }}', "so it can't be an input"),
        (f'{OWN}[compare]\ncolumn = "acuity"', "is a standard column"),
        (f'{OWN}[compare]\ncolumn = "a"\nfact = "b"', "set either fact or column"),
        ('extends = "triage_admission"\ncompare.column = "epic"', 'set known = "start"'),
    ],
)
def test_an_outside_score_that_could_be_an_input_or_come_late_is_refused(tmp_path, study, message):
    write_files(hospital(tmp_path), {"studies/wrong.toml": study})
    with pytest.raises(SettingsError, match=message):
        graph_of(tmp_path)
