"""The listed risks add up to the events that follow, on the simulated hospital."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from readmit_dag.database import connect
from readmit_dag.nightly.remaining import event_hours, remaining_risks
from readmit_dag.storage.releases import WORKLIST_FILE
from tests.support import build, graph_of, readmit, write_files

pytestmark = pytest.mark.acceptance

ONE_MODEL = 'recipe = "yardsticks"\ncandidates.xgboost = { model = "lda", competes = false }'
STUDIES = {
    "stays": f'extends = "readmission_30d"\nmornings = false\n{ONE_MODEL}',
    "windows": f'extends = "heart_failure_windows"\n{ONE_MODEL}\n'
    "outcome.days = [30]\ncohort.first_only = false",
    # XGBoost competes here, as it does by default. See the limit of a linear model in docs/figures.md.
    "visits": 'extends = "ed_revisit_72h"\nrecipe = "yardsticks"',
}
# A project retrains monthly. To save time, each model here serves for 16 weeks.
SERVES = timedelta(weeks=16)
TRAINED, LAST = [date(2023, 12, 27) + number * SERVES for number in range(3)], date(2024, 12, 31)


def graph_on(folder, day, **options):
    settings = f'timezone = "America/New_York"\nas_of = {day}\neffort = "quick"\nstudies = {list(STUDIES)}\n'
    return graph_of(write_files(folder, {"readmit.toml": settings + 'source.path = "extract"'}), **options)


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
    sums = rows.group_by("encounter_id").agg(pl.col("risk", "label").sum())
    found = sums["risk"].sum() / sums["label"].sum()
    error = np.sqrt(((sums["risk"] - found * sums["label"]) ** 2).sum()) / sums["label"].sum()
    print(f"\nSimulated, {name}: {rows.height:,} rows, ratio {found:.2f}, standard error {error:.2f}")
    return found


def every_night_of_visits(steps, scorer, trained):
    """A 72-hour list has few events, so every night of a model's service is worked out at once."""
    local = pl.col("predicted_at").dt.convert_time_zone("America/New_York")
    cohort, features = (pl.read_parquet(step.output.file) for step in (steps.cohort, steps.features))
    rows = cohort.join(features, "encounter_id").filter(
        local.dt.date().is_between(trained, trained + SERVES, closed="right")
    )
    rows = rows.select(
        "encounter_id", "predicted_at", "outcome_at", "label", risk_at_discharge=scorer.risks(rows)
    )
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
        return waits.with_columns(remaining_risks(waits, event_hours(database, steps.cohort.output.file)))


def test_the_listed_risks_add_up_to_the_events_that_follow(tmp_path):
    readmit("simulate", tmp_path, "--patients", 40_000, "--seed", 3)
    write_files(tmp_path, {f"studies/{name}.toml": text for name, text in STUDIES.items()})
    lists, of_visits = [], {}
    for trained in TRAINED:
        studies = graph_on(tmp_path, trained, retrain=set(STUDIES)).studies
        for steps in studies.values():
            for scorer in steps.worklist.scorers:
                build(scorer)
        of_visits[trained] = studies["visits"].scorer.load()
        for days in range(8, SERVES.days, 16):
            lists += lists_on(tmp_path, trained + timedelta(days))
    listed = pl.concat(lists)

    studies, ratios = graph_on(tmp_path, LAST).studies, {}
    for name in ("stays", "windows"):
        cohort = pl.read_parquet(build(studies[name].cohort).output.file)
        rows = listed.filter(study=name).join(cohort, "encounter_id").drop_nulls("label")
        assert not rows.filter(pl.col("outcome_at") <= pl.col("scored_at")).height
        ratios[name] = ratio(name, rows)

    build(studies["visits"].features)
    waits = pl.concat(every_night_of_visits(studies["visits"], of_visits[day], day) for day in TRAINED)
    ratios["visits"] = ratio("visits", waits.drop_nulls("label"))
    # The replayed nights check that method.
    both = listed.filter(study="visits").join(
        waits,
        left_on=["encounter_id", pl.col("scored_at").dt.epoch()],
        right_on=["encounter_id", pl.col("at").dt.epoch()],
    )
    assert both.height > 1000
    assert np.allclose(both["risk"], both["risk_right"], atol=0.01)
    assert ratios == pytest.approx(dict.fromkeys(STUDIES, 1), abs=0.1)
