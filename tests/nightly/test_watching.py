"""Monitoring, notices of failure, and clean-up."""

import json
import os
import sys
import time
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from readmit_dag.dag import build_defs
from readmit_dag.database import connect
from readmit_dag.evaluation.drift import shift_in_mean, shift_in_share
from readmit_dag.nightly.drift import drift
from readmit_dag.nightly.monitoring import matured_scores
from readmit_dag.nightly.performance import performance
from readmit_dag.scoring import load_model
from readmit_dag.scoring.factors import Factor
from readmit_dag.settings.project import load_project
from tests.support import as_csv, build, graph_of, readmit, warehouse, write_files, write_project


def add_settings(project, text):
    write_files(project, {"readmit.toml": text + "\n" + (project / "readmit.toml").read_text()})


def test_drift_is_told_in_a_features_own_units():
    factors = [Factor("sodium", "Sodium", "number", 139, {}), Factor("alone", "Lives alone", "flag", 0, {})]
    scorer = SimpleNamespace(features=factors, risks=lambda rows: 0.1 + 0.1 * rows["alone"].to_numpy())
    before = pl.DataFrame({"sodium": [138.0, 140.0] * 100, "alone": [1.0] * 5 + [0.0] * 195})
    now = pl.DataFrame({"sodium": [134.0, 136.0] * 100, "alone": [1.0, 0.0] * 100})
    assert drift(scorer, before, now).filter(is_score=False).select("what", "change").rows() == [
        ("Sodium", "from a mean of 139 to 135"),
        ("Lives alone", "from a few to 50%"),
    ]


def test_the_mean_of_a_count_that_few_have_is_not_told():
    scorer = SimpleNamespace(
        features=[Factor("falls", "Falls", "number", 0, {})], risks=lambda rows: np.full(rows.height, 0.1)
    )
    before, now = pl.DataFrame({"falls": [0.0, 1.0] * 100}), pl.DataFrame({"falls": [1.0] * 3 + [0.0] * 48})
    assert drift(scorer, before, now)["change"][-1] == "from a mean of 0.5 to about 0"


@pytest.mark.slow
def test_the_form_and_monitoring_name_only_the_window_that_they_are_about(finished_tiny_project):
    release = finished_tiny_project / "output/current"
    words = "at most 30 days after leaving"
    assert words in load_model(finished_tiny_project, "windows").about["outcome"]
    assert words in (release / "reports/windows-monitoring.html").read_text()


def test_effect_sizes_are_cohens_and_a_small_sample_needs_a_large_one():
    ones = np.tile([-1.0, 1.0], 500)
    assert shift_in_mean(ones, ones + 0.5) == (pytest.approx(0.5), True)
    assert shift_in_mean(ones, ones[:30] + 0.5) == (pytest.approx(0.5), False)
    assert shift_in_mean(0 * ones, 0 * ones) == (0, False)
    # Cohen's table of arcsine transformations gives 1.571 for a half and 1.047 for a quarter.
    assert shift_in_share(ones > 0, np.arange(1000) % 4 == 0) == (pytest.approx(-0.524, abs=1e-3), True)


def test_only_the_first_score_made_before_the_outcome_is_judged(tmp_path):
    files = {
        "cohort.csv": """
            encounter_id  patient_id  predicted_at         label  outcome_at
            early         1           2024-01-01 12:00:00  1      2024-01-01 18:00:00
            late          2           2024-01-01 12:00:00  1      2024-01-03 12:00:00
            none          3           2024-01-01 12:00:00  0      -
            open          4           2024-01-01 12:00:00  -      -
            backfilled    5           2024-01-01 12:00:00  0      -
        """,
        "history.csv": """
            encounter_id  risk  risk_at_discharge  scored_at            run_at  is_prospective
            early         0.9   -                  2024-01-02 00:00:00  1       true
            late          0.5   -                  2024-01-02 00:00:00  1       true
            late          0.8   -                  2024-01-03 00:00:00  2       true
            none          0.1   0.2                2024-01-02 00:00:00  1       true
            open          0.3   -                  2024-01-02 00:00:00  1       true
            backfilled    0.1   -                  2024-01-02 00:00:00  1       false
        """,
    }
    write_files(tmp_path, {name: as_csv(table) for name, table in files.items()})
    project, cohort = load_project(write_project(tmp_path)), tmp_path / "cohort.parquet"
    with connect(project) as database:
        database.write(f"FROM read_csv('{tmp_path}/cohort.csv')", cohort)
        history = f"FROM read_csv('{tmp_path}/history.csv')"
        found = matured_scores(database, project.studies["ed_revisit_72h"], cohort, history)
    # Only format 1's score is lowered. Its 12 hours saw one event of two, and a sixth of the prior's three.
    share_past = (1 + 3 / 6) / (2 + 3)
    assert found.select("label", "risk", "expected").rows() == [
        (1, 0.5, pytest.approx(0.5 * (1 - share_past) / (1 - 0.5 * share_past))),
        (0, 0.2, 0.1),
    ]


def test_months_with_few_events_are_joined_to_the_next():
    random = np.random.default_rng(0)
    months = np.repeat([1, 2, 3, 4, 8], [200, 20, 200, 200, 200])
    risks = random.uniform(0, 0.4, len(months))
    rows = pl.DataFrame(
        {"day": [date(2024, month, 15) for month in months], "risk": risks, "expected": risks / 2}
    )
    rows = rows.with_columns(
        label=(random.random(len(risks)) < risks).astype(int),
        patient_id=pl.int_range(pl.len()),
        is_called=False,
    )
    found = performance(rows)
    assert found.select("is_latest", "rows").rows() == [
        (False, 200),
        (False, 220),
        (False, 200),
        (False, 200),
        (True, 200),
    ]
    first = rows.head(200)
    assert found["auroc"][0] == pytest.approx(roc_auc_score(first["label"], first["risk"]))
    assert found["observed_to_expected"][0] == pytest.approx(first["label"].sum() / first["expected"].sum())


@pytest.mark.slow
def test_scores_that_turned_out_badly_raise_a_warning(project):
    (night,) = (project / "output/state/scores/stays").iterdir()
    labelled = warehouse(
        project, "SELECT encounter_id, label, predicted_at FROM cohorts.stays WHERE label IS NOT NULL"
    )
    rows = pl.DataFrame(labelled, ["encounter_id", "label", "scored_at"], orient="row")
    backwards = rows.select(
        "encounter_id", pl.col("scored_at").dt.convert_time_zone("UTC"), risk=0.9 - 0.1 * pl.col("label")
    ).with_columns(risk_at_discharge="risk")
    like = pl.read_parquet(night / "scores.parquet")
    (night.parent / "invented").mkdir()
    like.head(1).drop(backwards.columns).join(backwards, how="cross").select(like.columns).write_parquet(
        night.parent / "invented/scores.parquet"
    )
    printed = readmit("run", project)
    assert "Warning from monitoring/stays: AUROC is 0.00" in printed
    assert (
        "times as many events as predicted"
        in (project / "output/current/reports/stays-monitoring.html").read_text()
    )


@pytest.mark.slow
def test_an_extract_that_stops_coming_raises_a_warning(project):
    settings = (project / "readmit.toml").read_text()
    write_files(project, {"readmit.toml": settings.replace("as_of = 2024-12-31\n", "")})
    found = [
        build(*graph_of(project, now=datetime(2025, 1, day, tzinfo=UTC)).freshness).warnings()
        for day in (2, 9)
    ]
    assert found == [
        {"fresh": []},
        {"fresh": ["the extract's latest encounter is 8 days old, so the worklist is out of date"]},
    ]


@pytest.mark.slow
def test_a_failure_runs_the_notify_command_once_from_either_interface(project):
    command = [sys.executable, "-c", "import sys; open('notices', 'a').write(sys.stdin.read())"]
    add_settings(project, f"notify = {json.dumps(command)}")
    notices = project / "notices"
    readmit("run", project)
    assert not notices.exists()
    write_files(project, {"extract/encounters.csv": "encounter_id\n"})
    readmit("run", project, status=1)
    assert not build_defs(project).resolve_job_def("refresh").execute_in_process(raise_on_error=False).success
    add_settings(project, "efort = 1")
    readmit("run", project, status=2)
    _, by_command, by_dagster, by_settings = notices.read_text().split("readmit-dag failed in")
    assert all('"started_at"' in notice for notice in (by_command, by_dagster))
    assert 'unknown key "efort"' in by_settings


@pytest.mark.scenario
def test_clean_up_removes_old_releases_and_outputs_but_nothing_recent_or_in_the_state_folder(project):
    def count(pattern):
        return len(list(project.glob(f"output/{pattern}")))

    scores = warehouse(project, "FROM results.scores ORDER BY ALL")
    add_settings(project, "keep_releases = 1")
    with (project / "extract/procedures.csv").open("a") as procedures:
        procedures.write((project / "extract/procedures.csv").read_text().splitlines()[1] + "\n")
    readmit("run", project)
    assert (count("releases/*/warehouse.duckdb"), count("store/cohort/stays/*")) == (2, 2)

    long_ago = time.time() - timedelta(days=3).total_seconds()
    for folder in project.glob("output/**/"):
        os.utime(folder, (long_ago, long_ago))
    state = set(project.glob("output/state/**/*"))
    readmit("run", project)
    assert (count("releases/*/warehouse.duckdb"), count("store/cohort/stays/*")) == (1, 1)
    assert set(project.glob("output/state/**/*")) == state
    assert "nothing was recomputed" in readmit("run", project)
    # The repeated row changed no score, so none was recorded twice.
    assert scores
    assert warehouse(project, "FROM results.scores ORDER BY ALL") == scores
