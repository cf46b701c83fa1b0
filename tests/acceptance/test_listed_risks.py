"""The listed risks add up to the events that follow, on the simulated hospital."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from readmit_dag.database import connect
from readmit_dag.nightly.remaining import event_hours, remaining_risks
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.storage.releases import WORKLIST_FILE
from tests.support import build, graph_of, readmit, write_files

pytestmark = pytest.mark.acceptance

ONE_MODEL = 'recipe = "yardsticks"\ncandidates.xgboost = { model = "lda", competes = false }'
STUDIES = {
    "stays": f'extends = "readmission_30d"\nmornings = false\n{ONE_MODEL}',
    "windows": f'extends = "heart_failure_windows"\n{ONE_MODEL}\n'
    "outcome.days = [30]\ncohort.first_only = false",
    "visits": f'extends = "ed_revisit_72h"\n{ONE_MODEL}',
}
TRAINED, LAST = date(2023, 6, 30), date(2024, 12, 31)


def graph_on(folder, day):
    settings = f'timezone = "America/New_York"\nas_of = {day}\neffort = "quick"\nstudies = {list(STUDIES)}\n'
    return graph_of(write_files(folder, {"readmit.toml": settings + 'source.path = "extract"'}))


def lists_on(folder, day):
    """By the models in service, and without any study's full table of features."""
    graph = graph_on(folder, day)
    for steps in graph.studies.values():
        for each in (steps, *steps.companions):
            build(each.cohort)
        for scorer in steps.worklist.scorers:
            scorer.materialize()
        steps.worklist.materialize()
        assert not steps.features.is_up_to_date()
        yield pl.read_parquet(steps.worklist.folder / WORKLIST_FILE)


def ratio(name, rows):
    found = rows["risk"].sum() / rows["label"].sum()
    episodes = rows.filter(label=1)["encounter_id"].n_unique()
    print(f"\nSimulated, {name}: {rows.height:,} rows, {episodes} episodes with an event, ratio {found:.2f}")
    return found


def test_the_listed_risks_add_up_to_the_events_that_follow(tmp_path):
    readmit("simulate", tmp_path, "--patients", 40_000, "--seed", 3)
    write_files(tmp_path, {f"studies/{name}.toml": text for name, text in STUDIES.items()})
    for steps in graph_on(tmp_path, TRAINED).studies.values():
        for scorer in steps.worklist.scorers:
            build(scorer.in_service)
    nights = [TRAINED + timedelta(days) for days in range(31, 500, 18)]
    listed = pl.concat(rows for day in nights for rows in lists_on(tmp_path, day))
    listed.write_parquet(tmp_path / "listed.parquet")

    studies = graph_on(tmp_path, LAST).studies
    cohorts = {name: pl.read_parquet(build(steps.cohort).output.file) for name, steps in studies.items()}
    ratios = {}
    for name in ("stays", "windows"):
        rows = listed.filter(study=name).join(cohorts[name], "encounter_id").drop_nulls("label")
        assert not rows.filter(pl.col("outcome_at") <= pl.col("scored_at")).height
        ratios[name] = ratio(name, rows)

    # A 72-hour list has few events, so every night is worked out. The replayed ones check that method.
    steps = studies["visits"]
    features = pl.read_parquet(build(steps.features).output.file)
    rows = cohorts["visits"].join(features, "encounter_id").filter(pl.col("predicted_at").dt.date() > TRAINED)
    scorer = Scorer(steps.scorer.project, steps.scorer.folder)
    rows = rows.select(
        "encounter_id", "predicted_at", "outcome_at", "label", risk_at_discharge=scorer.risks(rows)
    )
    local = pl.col("predicted_at").dt.convert_time_zone("America/New_York")
    midnights = pl.concat(
        rows.with_columns(at=local.dt.truncate("1d").dt.offset_by(f"{n}d")) for n in (1, 2, 3)
    )
    waits = midnights.with_columns(
        waited_hours=(pl.col("at") - local).dt.total_seconds() / 3600, window_hours=72.0
    ).filter(
        pl.col("waited_hours") < 72,
        (pl.col("outcome_at").dt.epoch() > pl.col("at").dt.epoch()).fill_null(True),
    )
    with connect(steps.scorer.project) as database:
        waits = waits.with_columns(remaining_risks(waits, event_hours(database, steps.cohort.output.file)))
    both = listed.filter(study="visits").join(
        waits,
        left_on=["encounter_id", pl.col("scored_at").dt.epoch()],
        right_on=["encounter_id", pl.col("at").dt.epoch()],
    )
    assert both.height > 1000
    assert np.allclose(both["risk"], both["risk_right"], atol=0.01)
    ratios["visits"] = ratio("visits", waits.drop_nulls("label"))
    assert ratios == pytest.approx(dict.fromkeys(STUDIES, 1), abs=0.1)
