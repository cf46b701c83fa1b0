"""Points for curves. Each step covers enough patients, events and non-events that none describes a few."""

import numpy as np
import polars as pl
from scipy.stats import binomtest

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.evaluation.metrics import Scored


def risk_bands(rows: Scored, most: int) -> list[np.ndarray]:
    """Row numbers in up to `most` bands of rising risk. A band that is too small joins the next."""
    order = np.argsort(rows.risks, kind="stable")
    ranked = rows.risks[order]
    wanted_cuts = np.linspace(0, len(order), most + 1)[1:-1].astype(int)
    # Rows of equal risk stay together.
    cuts = np.unique(np.searchsorted(ranked, ranked[wanted_cuts]))

    def is_large_enough(band: np.ndarray) -> bool:
        events = rows.labels[band].sum()
        has_both = min(events, len(band) - events) >= SMALLEST_COUNT
        return has_both and len(np.unique(rows.patients[band])) >= SMALLEST_COUNT

    kept = [0]
    for cut in cuts:
        if is_large_enough(order[kept[-1] : cut]):
            kept.append(cut)
    if not is_large_enough(order[kept[-1] :]):
        kept.pop()
    return np.split(order, kept[1:]) if kept else []


def roc_points(rows: Scored) -> pl.DataFrame:
    """The false and true positive rates of flagging each band and those above it."""
    bands = risk_bands(rows, most=100)[::-1]
    events = np.cumsum([0, *(rows.labels[band].sum() for band in bands)])
    others = np.cumsum([0, *map(len, bands)]) - events
    if not bands:
        return pl.DataFrame(schema={"x": float, "y": float})
    return pl.DataFrame({"x": others / others[-1], "y": events / events[-1]})


def calibration_points(rows: Scored) -> pl.DataFrame:
    """Mean risk and observed rate in each band, with Wilson's interval."""
    points = []
    for band in risk_bands(rows, most=10):
        observed = binomtest(int(rows.labels[band].sum()), len(band))
        points.append((rows.risks[band].mean(), observed.statistic, *observed.proportion_ci(method="wilson")))
    return pl.DataFrame(points, schema=dict.fromkeys(["x", "y", "low", "high"], float), orient="row")
