"""Whom the calls reached, and whether they helped.

Those called are never set against those not called: only a patient who has not come back can be called.
"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.evaluation.ratios import interval
from readmit_dag.evaluation.trial import patients_needed, risk_ratio
from readmit_dag.registry.ledger import show_in
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import Study
from readmit_dag.storage.releases import ALIASES_FILE, COHORT_FILE, FLAGS_FILE, study_folder
from readmit_dag.storage.summaries import RESULTS_FOLDER

Figures = dict[str, Any]
# The risk ratio that the number of patients is planned for.
PLANNED_RATIO = 0.75
_ARMS = ("listed", "held_back")


def impact(project: Project, release: Path) -> dict[str, Figures]:
    """By study, from the release's flags and outcomes and the calls up to now."""
    if not (release / FLAGS_FILE).exists():
        return {}
    with connect(project) as database:
        show_in(database, project.output, "calls")
        database.view("aliases", f"FROM {parquet(release / ALIASES_FILE)}")
        database.view("calls", sql("outreach/of_people", name="calls"))
        database.execute("SET VARIABLE began = (SELECT min(listed_at) FROM calls WHERE counts)")
        numbered = parquet(release / FLAGS_FILE, options=", file_row_number = true")
        database.view("episodes_asked", sql("outreach/flagged_episodes", flags=numbered))
        database.view("called", sql("outreach/called"))
        flags, found = database.frame(sql("outreach/reach")), {}
        for study in project.in_leading_order(set(flags["study"]) & project.studies.keys()):
            rows = flags.filter(study=study)
            periods = {name: rows.filter(period=name).drop_nulls("had_event") for name in ("before", "after")}
            if periods["before"]["had_event"].sum() < SMALLEST_COUNT:
                periods["held_out"] = _held_out(database, project.studies[study], release)
            found[study] = {
                "reach": _reach(rows),
                "arms": compare_arms(rows),
                "periods": {
                    name: ratio for name, each in periods.items() if (ratio := _against_expected(each))
                },
            }
    return found


def _held_out(database: Database, study: Study, release: Path) -> pl.DataFrame:
    """They stand in for the time before, where the calls began with the first lists."""
    folder = study_folder(release, study.name)
    predictions = folder / RESULTS_FOLDER / "predictions.parquet"
    if not predictions.exists():
        return pl.DataFrame(schema={"risk": pl.Float64})
    database.set(
        headline_window=study.headline_window, window_hours=study.cohort and outcome_of(study).window_hours
    )
    files = {"predictions": parquet(predictions), "cohort": parquet(folder / COHORT_FILE)}
    return database.frame(sql("outreach/held_out_flags", **files))


def _reach(flags: pl.DataFrame) -> list[Figures]:
    """A line for each month, the latest first, and before them one for all."""
    on_list = flags.filter(pl.col("arm").ne_missing("held_back"), is_held_back=False)
    counts = pl.len().alias("flagged"), pl.col("is_tried", "is_reached", "is_reached_soon").sum()
    months = (
        on_list.group_by(month=pl.col("day").dt.month_start()).agg(*counts).sort("month", descending=True)
    )
    return [on_list.select(*counts).row(0, named=True) | {"month": None}, *months.to_dicts()]


def compare_arms(flags: pl.DataFrame) -> Figures | None:
    """As assigned, whoever was called. Each value that `hold_back` has had is a stratum."""
    assigned = flags.drop_nulls("arm")
    if assigned.is_empty():
        return None
    known = assigned.drop_nulls("had_event")
    strata = [[stratum.filter(arm=arm) for arm in _ARMS] for stratum in known.partition_by("hold_back")]
    patients = np.array([[rows.height for rows in arms] for arms in strata]).reshape(-1, 2)
    events = np.array([[rows["had_event"].sum() for rows in arms] for arms in strata]).reshape(-1, 2)
    held_back = known.filter(arm="held_back")["had_event"]
    # Until enough of those held back have come back, the model's risks are the better guess.
    risks = held_back if held_back.sum() >= SMALLEST_COUNT else assigned["risk"]
    risk = float(np.clip(risks.to_numpy().mean(), 0.001, 0.999))
    needed = patients_needed(risk, PLANNED_RATIO, assigned["hold_back"].to_numpy().mean())
    return {
        "rows": {
            arm: {
                "assigned": assigned.filter(arm=arm).height,
                "tried": assigned.filter(arm=arm, is_tried=True).height,
                "known": int(patients[:, place].sum()),
                "events": int(events[:, place].sum()),
            }
            for place, arm in enumerate(_ARMS)
        },
        "ratio": risk_ratio(events, patients),
        "needed": needed,
        "more": max(0, needed - known.height),
    }


def _against_expected(rows: pl.DataFrame) -> Figures | None:
    risks = rows["risk"].to_numpy()
    if not (variance := (risks * (1 - risks)).sum()):
        return None
    observed, expected = rows["had_event"].sum(), risks.sum()
    ratio = observed / expected
    low, high = interval(ratio, expected**2 / variance)
    return {"known": rows.height, "events": observed, "expected": expected, "ratio": (ratio, low, high)}
