"""Whom to call. It makes only the features that the study's own table lacks, such as those of today."""

from datetime import datetime
from pathlib import Path

import polars as pl

from readmit_dag.cohorts.coding import find_uncoded, place_before_coding
from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.selection import find_conditions, label_episodes
from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.features.families import build_family
from readmit_dag.features.table import FeatureTable
from readmit_dag.nightly.late_codes import by_scorer
from readmit_dag.nightly.published import leave_out
from readmit_dag.nightly.remaining import event_hours, remaining_risks, risks_by_day
from readmit_dag.scoring.factors import DAY
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.study import Study
from readmit_dag.sources.reading import plain_name
from readmit_dag.storage.releases import (
    DEPARTMENTS_FILE,
    LISTED_FEATURES_FILE,
    RISK_BY_DAY_FILE,
    WORKLIST_FILE,
)
from readmit_dag.storage.summaries import Summary


def write_extract_worklist(
    features: FeatureTable, scorer: Scorer, folder: Path, before_coding: Scorer | None = None
) -> Summary:
    """The patients whose window is open as the extract ends. Without a list, the summary says why."""
    cohort = features.cohort
    assert cohort.episodes is not None
    study, episodes = cohort.study, cohort.episodes
    outcome, scored_at = outcome_of(study), episodes.extract.ends_at
    if "department" in study.features.families:
        _write_departments(episodes, study, folder)
    if outcome.cohort.predicted_at == "triage":
        return {"why_none": "Triage is scored through the form."}
    if outcome.window_hours is None:
        return {"why_none": "The outcome has no window after leaving."}
    if scored_at is None:
        return {"why_none": "Dates are shifted, so no window is known to be open."}
    with episodes.connect() as database:
        database.set(scored_at=scored_at, longest_hours=outcome.window_hours)
        database.set(headline_window=study.headline_window, checkpoints=study.checkpoints)
        _find_open_windows(database, episodes, study)
        left_out = leave_out(database, "listed")
        database.table("points", sql("points/listed"))
        parts = list(by_scorer(database, episodes, study, scorer, before_coding, features.file))
        pl.concat(_latest(rows) for _, rows in parts).write_parquet(folder / LISTED_FEATURES_FILE)
        scored = pl.concat(_scored(*part, study.checkpoints) for part in parts)
        by_day = scored.select("encounter_id", "by_day").explode("by_day").unnest("by_day")
        if not study.windows:
            waits = scored.join(database.frame(sql("nightly/waits")), "encounter_id", maintain_order="left")
            events = event_hours(database, cohort.file)
            scored, by_day = scored.with_columns(remaining_risks(waits, events)), risks_by_day(waits, events)
        by_day.write_parquet(folder / RISK_BY_DAY_FILE)
        unplaced = database.value(sql("nightly/unplaced")) if outcome.cohort.needs_codes else 0
        return _ranked(database, scorer, scored, scored_at, folder) | {
            "left_out": left_out,
            "unplaced": unplaced,
            "cautions": _on_uncoded(database, before_coding) if study.is_of_discharges else [],
        }


def write_prepared_worklist(features: FeatureTable, scorer: Scorer, now: datetime, folder: Path) -> Summary:
    """A prepared table's rows without a label."""
    with connect(scorer.project) as database:
        database.table("open_windows", sql("nightly/open_rows", cohort=parquet(features.cohort.file)))
        rows = database.frame(f"FROM {parquet(features.file)} SEMI JOIN open_windows USING (encounter_id)")
        rows.write_parquet(folder / LISTED_FEATURES_FILE)
        scored = _scored(scorer, rows, [0])
        return _ranked(database, scorer, scored, now.isoformat(timespec="seconds"), folder) | {"left_out": {}}


def _find_open_windows(database: Database, episodes: Episodes, study: Study) -> None:
    """The study's own rules select from recent patients, without waiting for their codes."""
    rules, contact_columns = (
        outcome_of(study).cohort,
        episodes.extract.project.settings.worklist.contact_columns,
    )
    database.set(kind=rules.kind, contact_columns=contact_columns)
    # The criteria of a condition and of a procedure come first.
    database.set(steps_on_codes=rules.has_condition + bool(rules.procedures))
    database.table("recent_patients", sql("nightly/recent_patients"))
    episodes.show_in(database, "recent_patients")
    with episodes.narrowed_to(database, "recent_patients"):
        find_conditions(database, rules)
        find_uncoded(database, study)
        place_before_coding(database, "uncoded")
    # Which stays were planned, and a condition in SQL, may rest on all patients' rows.
    label_episodes(database, study)
    database.table(
        "open_windows", sql("nightly/open_windows", contact_columns=map(plain_name, contact_columns))
    )


def _on_uncoded(database: Database, before_coding: Scorer | None) -> list[str]:
    if not database.value("SELECT count(*) FILTER (is_provisional) FROM listed"):
        return []
    if before_coding is None:
        return [
            "There are too few events for a model of uncoded stays, so a provisional risk may be too low."
        ]
    return (
        []
        if before_coding.has_skill
        else ["The model of uncoded stays is no better than chance, so it flags nobody."]
    )


def _days(features: pl.DataFrame) -> pl.Expr:
    return pl.col(DAY) if DAY in features else pl.repeat(0, pl.len())


def _latest(features: pl.DataFrame) -> pl.DataFrame:
    return features.filter(_days(features) == _days(features).max().over("encounter_id"))


def _scored(scorer: Scorer, features: pl.DataFrame, checkpoints: list[int]) -> pl.DataFrame:
    """One row per episode: the risk and reasons of its latest point, and a flag from any checkpoint."""
    days, today = _days(features), _latest(features)
    earlier = features.filter(days.is_in(checkpoints))
    flags = (
        earlier.select("encounter_id", days=days)
        .hstack(scorer.judged(earlier))
        .group_by("encounter_id")
        .agg(
            pl.col("is_flagged").any(),
            risk_at_discharge=pl.col("risk").sort_by("days").first(),
            by_day=pl.struct("days", "risk").sort_by("days"),
        )
    )
    scored = scorer.score_features(today).drop("is_flagged").with_columns(today["encounter_id"])
    return scored.join(flags, "encounter_id", maintain_order="left")


def _ranked(
    database: Database, scorer: Scorer, scored: pl.DataFrame, scored_at: str, folder: Path
) -> Summary:
    database.connection.register("scored", scored)
    database.set(study=scorer.study, scored_at=scored_at)
    (folder / WORKLIST_FILE).parent.mkdir()
    written = database.write(sql("nightly/worklist"), folder / WORKLIST_FILE)
    return written | {"why_none": None, "scored_at": scored_at, "model_id": scorer.model_id}


def _write_departments(episodes: Episodes, study: Study, folder: Path) -> None:
    """Each department's state now, which the form fills in. A patient's own waits are no part of it."""
    with episodes.connect() as database:
        database.set(scored_at=episodes.extract.ends_at)
        database.table("arrivals", sql("nightly/arriving_now"))
        build_family(database, study, "department", built={"arrivals"})
        states = "COLUMNS(lambda name: name NOT LIKE 'door_to_%' AND name NOT LIKE 'bed_to_%')"
        database.write(f"SELECT {states} FROM department_family", folder / DEPARTMENTS_FILE)
