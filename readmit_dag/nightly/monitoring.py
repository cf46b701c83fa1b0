"""Real performance as labels mature, and drift. It warns, and blocks nothing."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from readmit_dag.cohorts.coding import find_uncoded
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.database import Database, parquet, sql
from readmit_dag.features.table import FeatureTable
from readmit_dag.nightly.drift import drift
from readmit_dag.nightly.freshness import RECENT_DAYS
from readmit_dag.nightly.performance import performance
from readmit_dag.nightly.remaining import event_hours, remaining_risks
from readmit_dag.registry.called import find_called
from readmit_dag.registry.records import SavedModel
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import RESULTS_FOLDER

# A warning needs the whole 95% interval beyond these.
MAX_AUROC_FALL, OBSERVED_TO_EXPECTED = 0.05, (0.8, 1.25)
# The most of a called patient's risk that a call is taken to prevent.
_MOST_PREVENTED = 0.5
# Until then, an episode without codes is normal, and no sign of drift.
_DAYS_TO_CODE = 14


@dataclass(frozen=True)
class Monitored:
    performance: pl.DataFrame
    drift: pl.DataFrame
    # By the name of the table that they come from.
    warnings: dict[str, list[str]]


def monitor(
    features: FeatureTable, model: SavedModel, scorer: Scorer, history: str | None, folder: Path
) -> Monitored:
    """`history` is a query for the study's scores. This also writes both tables under `results/`."""
    with features.cohort.connect() as database:
        find_called(database, features.cohort)
        called = database.frame("SELECT episode FROM called")["episode"].implode()
        matured = matured_scores(database, features.study, features.cohort.file, history)
        tables = {
            "performance": performance(matured.with_columns(is_called=pl.col("encounter_id").is_in(called))),
            "drift": _drift(database, features, model, scorer),
        }
        (folder / RESULTS_FOLDER).mkdir()
        for name, table in tables.items():
            database.write_result(scorer.study, table, folder / RESULTS_FOLDER / f"{name}.parquet")
    notable = tables["drift"].filter(is_notable=True).select("what", "change")
    warnings = {
        "performance": performance_warnings(tables["performance"], model.record["out_of_fold_auroc"]),
        "drift": [f"{what} has shifted {change}" for what, change in notable.rows()],
    }
    return Monitored(tables["performance"], tables["drift"], warnings)


def matured_scores(database: Database, study: Study, cohort: Path, history: str | None) -> pl.DataFrame:
    """`risk` is for ranking, as in training. `expected` leaves out the events that came before the score."""
    if not history or study.has_no_ids:
        return pl.DataFrame(schema={"day": pl.Date, "encounter_id": pl.String})
    sources = {"cohort": parquet(cohort), "history": history}
    rows = database.frame(sql("nightly/matured", **sources, window=study.headline_window))
    if study.table or study.windows:
        return rows.with_columns(expected="risk")
    at_discharge = pl.col("risk_at_discharge").fill_null(pl.col("risk"))
    # Format 1 kept only the risk at discharge. A later score is of what was left, and is not lowered again.
    waits = rows.with_columns(at_discharge, window_hours=outcome_of(study).window_hours)
    lowered = remaining_risks(waits, event_hours(database, cohort))
    is_lowered = pl.col("risk_at_discharge").is_not_null()
    return rows.with_columns(expected=pl.when(is_lowered).then("risk").otherwise(lowered), risk=at_discharge)


def _drift(database: Database, features: FeatureTable, model: SavedModel, scorer: Scorer) -> pl.DataFrame:
    study = features.study
    database.view("model_rows", features.model_rows())
    database.set(headline_window=study.headline_window, scored_at=features.cohort.origin.extract_ends_at)
    database.set(recent_days=RECENT_DAYS)
    if study.cohort and (episodes := features.cohort.episodes):
        database.set(kind=study.cohort.kind, longest_hours=_DAYS_TO_CODE * 24)
        database.table("recent_patients", sql("nightly/recent_patients"))
        with episodes.narrowed_to(database, "recent_patients"):
            find_uncoded(database, study, _DAYS_TO_CODE * 24)
    snapshot = parquet(model.training_set.file)
    rows = database.frame(sql("nightly/drift_rows", is_extract=not study.table, snapshot=snapshot))
    return drift(scorer, rows.filter(~rows["_is_recent"]), rows.filter(rows["_is_recent"]))


def performance_warnings(periods: pl.DataFrame, trained_auroc: float) -> list[str]:
    found = []
    for latest in periods.filter(is_latest=True).drop_nulls(~pl.selectors.starts_with("called")).to_dicts():
        called = (
            f", while {latest['called_share']:.0%} of these patients were called"
            if latest["called_share"]
            else ""
        )
        if latest["auroc_high"] < trained_auroc - MAX_AUROC_FALL:
            found.append(f"AUROC is {latest['auroc']:.2f}, and was {trained_auroc:.2f} in training{called}")
        least, most = OBSERVED_TO_EXPECTED
        least *= 1 - _MOST_PREVENTED * (latest["called_risk_share"] or 0)
        if latest["observed_to_expected_high"] < least or latest["observed_to_expected_low"] > most:
            found.append(
                f"there were {latest['observed_to_expected']:.2f} times as many events as predicted{called}"
            )
    return found
