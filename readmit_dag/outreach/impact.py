"""Whom the calls reached, and whether they helped.

Those called are never set against those not called: only a patient who has not come back can be called.
"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.database import connect, parquet, sql
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.evaluation.ratios import interval
from readmit_dag.evaluation.trial import patients_needed, risk_ratio
from readmit_dag.registry.ledger import show_in
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import ALIASES_FILE, FLAGS_FILE

Figures = dict[str, Any]
# The risk ratio that the number of patients is planned for.
PLANNED_RATIO = 0.75
_ARMS = ("listed", "held_back")


def impact(project: Project, release: Path) -> dict[str, Figures]:
    """By study, from the release's flags and outcomes and the calls up to now."""
    if not (release / FLAGS_FILE).exists():
        return {}
    with connect(project, {"holds_back": project.settings.worklist.hold_back > 0}) as database:
        show_in(database, project.output, "calls")
        database.view("aliases", f"FROM {parquet(release / ALIASES_FILE)}")
        database.view("calls", sql("outreach/of_people", name="calls"))
        database.view("episodes_asked", f"FROM {parquet(release / FLAGS_FILE)}")
        database.view("called", sql("outreach/called"))
        flags = database.frame(sql("outreach/reach"))
    by_study = {study: flags.filter(study=study) for study in project.in_leading_order(set(flags["study"]))}
    return {
        study: {"reach": _reach(rows), "arms": compare_arms(rows), "periods": _before_and_after(rows)}
        for study, rows in by_study.items()
    }


def _reach(flags: pl.DataFrame) -> list[Figures]:
    """A line for each month, the latest first, and before them one for all."""
    on_list = flags.filter(is_held_back=False)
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


def _before_and_after(flags: pl.DataFrame) -> dict[str, Figures]:
    found = {}
    for period in ("before", "after"):
        rows = flags.filter(period=period).drop_nulls("had_event")
        risks = rows["risk"].to_numpy()
        if (variance := (risks * (1 - risks)).sum()) > 0:
            observed, expected = rows["had_event"].sum(), risks.sum()
            ratio = observed / expected
            low, high = interval(ratio, expected**2 / variance)
            counts = {"known": rows.height, "events": observed, "expected": expected}
            found[period] = counts | {"ratio": (ratio, low, high)}
    return found
