"""Planned returns: CMS's algorithm, when it is used, and what is said where it can't be."""

import csv
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest

from readmit_dag.cohorts.planned import find_planned
from readmit_dag.results.notes import on_data
from readmit_dag.settings.cohort import Outcome
from readmit_dag.simulation import AS_OF, TIMEZONE, simulate
from readmit_dag.storage.releases import DESCRIPTION_FILE
from tests.cohorts.histories import as_text
from tests.cohorts.reading import extract_of, features_of, labels
from tests.support import build, example, graph_of, readmit, write_project

pytestmark = pytest.mark.slow

CASES = list(csv.DictReader((Path(__file__).parent / "cases/planned.csv").read_text("utf-8").splitlines()))
STUDIES = {"by_codes": 'extends = "heart_failure_30d"\n[outcome]\nplanned = "codes"'}
# A procedure as sites write it, on a return for arthritis or coronary disease; and whether that is planned.
SPELLINGS = [
    ("ICD10PCS", "0src0j9", "M17.11", True),
    ("http://www.cms.gov/Medicare/Coding/ICD10", "0SRC0J9", "M17.11", True),
    ("10", "0SRC0J9", "M17.11", True),
    ("", "0SRC0J9", "M17.11", True),
    ("ICD9Proc", "81.54", "715.36", True),
    ("ICD-9-CM", "0.66", "414.01", True),
    ("", "8154", "715.36", True),
    ("", "8154", "M17.11", False),
    ("local", "8154", "715.36", False),
    ("", "81540", "715.36", False),
]


def pairs_of_stays(returns):
    """For each name, a stay with heart failure, and a return with the given diagnosis and procedures."""
    tables = {"patients": [], "encounters": [], "diagnoses": [], "procedures": []}
    for name, (diagnosis, procedures) in returns.items():
        tables["patients"].append({"patient_id": name, "birth_date": "1950-01-01"})
        for id, day, (system, code) in [(name, 10, ("icd10", "I50.9")), (f"{name}-back", 20, diagnosis)]:
            ids = {"patient_id": name, "encounter_id": id}
            times = {"started_at": f"2024-03-{day}", "ended_at": f"2024-03-{day + 2}"}
            tables["encounters"].append(ids | times | {"kind": "inpatient", "disposition": "home"})
            tables["diagnoses"].append(ids | {"system": system, "code": code, "rank": 1})
        tables["procedures"] += [ids | {"system": system, "code": code} for system, code in procedures]
    return {name: as_text(rows) for name, rows in tables.items()}


@pytest.fixture(scope="module")
def returned(tmp_path_factory):
    returns = {
        case["case"]: (
            (case["system"], case["principal_diagnosis"]),
            [(case["system"], code) for code in case["procedures"].split(";") if code],
        )
        for case in CASES
    }
    for number, (system, code, diagnosis, _) in enumerate(SPELLINGS):
        returns[f"spelling{number}"] = (("", diagnosis), [(system, code)])
    graph = graph_of(write_project(tmp_path_factory.mktemp("planned"), **pairs_of_stays(returns)))
    return labels(graph, "heart_failure_30d")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_a_case_worked_by_hand_has_its_answer(returned, case):
    assert returned[case["case"]] == {"true": 0, "false": 1}[case["planned"]], case["why"]


def test_procedures_are_read_as_sites_write_them(returned):
    found = [(*row[:3], returned[f"spelling{number}"] == 0) for number, row in enumerate(SPELLINGS)]
    assert found == SPELLINGS


def test_55_of_the_mimic_demos_275_stays_are_planned(tmp_path):
    episodes = build(
        graph_of(example("mimic-iv-demo", tmp_path)).studies["heart_failure_30d"].cohort.episodes
    )
    with episodes.output.connect() as database:
        # The count is of single admissions, observation stays among them.
        database.table(
            "stays", "SELECT * REPLACE ('inpatient' AS kind) FROM encounters WHERE kind <> 'emergency'"
        )
        database.view("encounters", "FROM stays")
        database.view("episode_members", "SELECT *, encounter_id AS episode_id, 1 AS position FROM stays")
        database.set(outcome_kinds=["inpatient"])
        assert find_planned(database, Outcome(kinds=["inpatient"], days=30, planned="codes")) == "codes"
        counts = "SELECT count(*) AS stays, (SELECT count(*) FROM planned_by_codes) AS planned FROM stays"
        assert database.row(counts) == {"stays": 275, "planned": 55}


STAYS = """
    id        kind         started_at  ended_at    disposition      planned  codes
    chemo1    inpatient    2024-03-01  2024-03-05  home             false    I50.9
    chemo2    inpatient    2024-03-15  2024-03-17  home             false    Z51.11 I50.9
    knee1     inpatient    2024-03-01  2024-03-05  home             false    I50.9
    knee2     inpatient    2024-03-15  2024-03-17  home             false    M17.11
    booked1   inpatient    2024-03-01  2024-03-05  home             false    I50.9
    booked2   inpatient    2024-03-15  2024-03-17  home             true     J18.9 Z51.11
    uncoded1  inpatient    2024-03-01  2024-03-05  home             false    I50.9
    uncoded2  inpatient    2024-03-15  2024-03-17  home             false    -
    moved1    inpatient    2024-03-01  2024-03-05  home             false    I50.9
    moved2    inpatient    2024-03-15  2024-03-17  transferred      false    M17.11
    moved3    inpatient    2024-03-17  2024-03-19  home             false    M17.11
    billed1   inpatient    2024-03-01  2024-03-05  home             false    I50.9
    billed2   inpatient    2024-03-15  2024-03-17  still_a_patient  false    M17.11
    billed3   inpatient    2024-03-18  2024-03-19  home             false    M17.11
    visit1    emergency    2024-03-01  2024-03-01  home             false    R10.9
    visit2    observation  2024-03-02  2024-03-03  home             false    Z51.11
"""
PROCEDURES = """patient_id,encounter_id,system,code,performed_at
knee,,icd10,0SRC0J9,2024-03-15
uncoded,uncoded2,icd10,0TY00Z0,
moved,moved3,icd10,0SRC0J9,
billed,billed3,icd10,0SRC0J9,
"""
ANY_RETURN = dict.fromkeys(["chemo1", "knee1", "booked1", "uncoded1", "moved1", "billed1"], 1) | {"chemo2": 0}
BY_CODES = ANY_RETURN | {"chemo1": 0, "knee1": 0, "billed1": 0}


def project(folder, is_marked=False, is_ranked=True, has_procedures=True, studies=STUDIES):
    tables = extract_of(STAYS if is_marked else STAYS.replace("false", "-").replace("true", "-"))
    if not is_ranked:
        tables["diagnoses"] = tables["diagnoses"].replace(",1\n", ",\n")
    tables |= {"procedures": PROCEDURES} if has_procedures else {}
    return graph_of(write_project(folder, studies=studies, **tables))


def outcome(graph, study="heart_failure_30d"):
    return build(graph.studies[study].cohort).summary["outcome"]


def test_codes_decide_where_the_source_marks_no_stay(tmp_path):
    graph = project(tmp_path)
    assert labels(graph, "heart_failure_30d") == BY_CODES
    assert outcome(graph).startswith("An unplanned inpatient episode")
    assert labels(graph, "ed_revisit_72h") == {"visit1": 1}
    assert not features_of(graph, "heart_failure_30d")["chemo2"]["is_planned"]


def test_a_column_that_is_false_throughout_marks_no_stay(tmp_path):
    tables = extract_of(STAYS.replace("true", "false")) | {"procedures": PROCEDURES}
    assert labels(graph_of(write_project(tmp_path, **tables)), "heart_failure_30d") == BY_CODES


def test_the_sources_marks_decide_unless_a_study_asks_for_codes(tmp_path):
    graph = project(tmp_path, is_marked=True)
    assert labels(graph, "heart_failure_30d") == ANY_RETURN | {"booked1": 0}
    assert labels(graph, "by_codes") == BY_CODES


def test_procedures_are_read_though_no_feature_uses_them(tmp_path):
    study = 'extends = "heart_failure_30d"\n[features]\nfamilies = ["demographics"]'
    project(tmp_path, studies={"lean": study})
    settings = tmp_path / "readmit.toml"
    settings.write_text('studies = ["lean"]\n' + settings.read_text())
    assert labels(graph_of(tmp_path), "lean") == BY_CODES


def test_without_marks_or_principal_diagnoses_the_outcome_is_any_readmission(tmp_path):
    graph = project(tmp_path, is_ranked=False)
    assert labels(graph, "heart_failure_30d") == ANY_RETURN
    for study in ("heart_failure_30d", "heart_failure_windows", "ed_revisit_72h"):
        assert outcome(graph, study).startswith("Any readmission")
        assert "unplanned" not in outcome(graph, study)


def test_without_dates_of_death_the_notes_say_so_and_count_none(tmp_path):
    graph = project(tmp_path)
    notes = " ".join(on_data(build(graph.studies["heart_failure_30d"].features).output))
    assert "no record of deaths" in notes
    assert "Such deaths" not in notes
    assert outcome(graph, "heart_failure_windows").endswith("no record of deaths after discharge.")


@pytest.mark.scenario
def test_every_page_says_any_readmission(tmp_path):
    simulate(tmp_path, patients=2000)
    for table, column in (("encounters", "planned"), ("diagnoses", "rank")):
        file = tmp_path / "extract" / f"{table}.csv"
        pl.read_csv(file, infer_schema=False).drop(column).write_csv(file)
    settings = f'timezone = "{TIMEZONE}"\nas_of = {AS_OF}\neffort = "quick"\nstudies = ["heart_failure_30d"]'
    readmit("run", write_project(tmp_path, settings))
    release = tmp_path / "output/current"
    # These two show no outcome of this study.
    pages = [
        page for page in release.rglob("*.html") if page.name not in ("data-quality.html", "inpatients.html")
    ]
    assert {"reports/index.html", "worklist/index.html", "reports/heart_failure_30d-monitoring.html"} < {
        page.relative_to(release).as_posix() for page in pages
    }
    for page in [*pages, *release.rglob(DESCRIPTION_FILE)]:
        text = page.read_text(encoding="utf-8")
        assert "Any readmission" in text, page.name
        assert "An unplanned" not in text, page.name


def test_without_procedures_only_a_diagnosis_can_show_a_stay_to_be_planned(tmp_path):
    graph = project(tmp_path, has_procedures=False)
    assert labels(graph, "heart_failure_30d") == ANY_RETURN | {"chemo1": 0}
    assert outcome(graph).startswith("Any readmission")


def test_follow_up_ends_before_the_weeks_that_await_their_codes(tmp_path):
    """A stay starts on each day of 2024. Those from December 11 are uncoded, as is one in ten before."""
    lines = ["id  kind  started_at  ended_at  disposition  codes"]
    for number in range(366):
        day = date(2024, 1, 1) + timedelta(number)
        code = "-" if day >= date(2024, 12, 11) or number % 10 == 0 else "I50.9"
        lines.append(f"{day:%m%d}x1  inpatient  {day} 08:00  {day} 20:00  home  {code}")
    graph = graph_of(write_project(tmp_path, **extract_of("\n".join(lines))))
    assert labels(graph, "heart_failure_30d", "1110x", "1111x") == {"1110x1": 0, "1111x1": None}
    assert (
        build(graph.studies["heart_failure_30d"].cohort).summary["_notes"]["follow_up_ends"] == "2024-12-11"
    )
