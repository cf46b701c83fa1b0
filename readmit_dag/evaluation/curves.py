"""Curves. All are drawn from one set of bands of risk, none of which describes a few patients."""

from bisect import bisect

import numpy as np
import polars as pl
from scipy.stats import binomtest, chi2

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.evaluation.metrics import Scored

# Where few cuts are possible, round shares get them.
_PERCENTS = list(dict.fromkeys([10, 20, 50, *range(30, 100, 10), *range(5, 100, 5), *range(1, 100)]))
_BANDS = {"rows": pl.Int64, "events": pl.Int64, "lowest_risk": pl.Float64, "expected": pl.Float64}
_FLAGGED, _CAUGHT = pl.col("rows").cum_sum(), pl.col("events").cum_sum()


def risk_bands(rows: Scored, first_cut: int = 0) -> pl.DataFrame:
    """Bands of falling risk, each with at least 11 patients, 11 events and 11 non-events.

    If it can be, a cut is made after the `first_cut` highest rows. Rows of equal risk stay together.
    """
    order = np.argsort(-rows.risks, kind="stable")
    risks, patients, count = rows.risks[order], rows.patients[order], len(order)
    events = np.concatenate([[0], np.cumsum(rows.labels[order])])
    surely_enough = SMALLEST_COUNT * np.bincount(patients).max(initial=1)

    def is_large_enough(start: int, end: int) -> bool:
        caught, size = events[end] - events[start], end - start
        return min(caught, size - caught) >= SMALLEST_COUNT and (
            size >= surely_enough or len(np.unique(patients[start:end])) >= SMALLEST_COUNT
        )

    if not is_large_enough(0, count):
        return pl.DataFrame(schema=_BANDS)
    wanted = np.array([first_cut, *(round(count * percent / 100) for percent in _PERCENTS)])
    edges = [0, count]
    for cut in np.searchsorted(-risks, -risks[wanted[wanted > 0] - 1], side="right"):
        place = bisect(edges, cut)
        if cut < count and is_large_enough(edges[place - 1], cut) and is_large_enough(cut, edges[place]):
            edges.insert(place, cut)
    lowest, expected = risks[np.array(edges[1:]) - 1], np.add.reduceat(risks, edges[:-1])
    return pl.DataFrame([np.diff(edges), np.diff(events[edges]), lowest, expected], _BANDS, orient="col")


def flagging_steps(bands: pl.DataFrame) -> pl.DataFrame:
    """What comes of flagging each band and those above it."""
    return bands.select(threshold="lowest_risk", flagged=_FLAGGED, caught=_CAUGHT)


def roc_points(bands: pl.DataFrame) -> pl.DataFrame:
    alarms = _FLAGGED - _CAUGHT
    points = bands.select(x=alarms / alarms.last(), y=_CAUGHT / _CAUGHT.last())
    return pl.concat([pl.DataFrame({"x": 0.0, "y": 0.0}), points]) if bands.height else points


def precision_recall_points(bands: pl.DataFrame) -> pl.DataFrame:
    return bands.select(x=_CAUGHT / _CAUGHT.last(), y=_CAUGHT / _FLAGGED)


def _net_benefit(caught: pl.Expr, flagged: pl.Expr, threshold: pl.Expr) -> pl.Expr:
    return caught - (flagged - caught) * threshold / (1 - threshold)


def decision_points(bands: pl.DataFrame) -> pl.DataFrame:
    """Net benefit (Vickers and Elkin 2006) at each band's lowest risk."""
    risk = pl.col("lowest_risk")
    return bands.select(x=risk, y=_net_benefit(_CAUGHT, _FLAGGED, risk) / _FLAGGED.last()).reverse()


def flag_all_points(bands: pl.DataFrame) -> pl.DataFrame:
    """The net benefit of flagging everyone, down to where it is nil."""
    rate = float(bands["events"].sum()) / float(bands["rows"].sum())
    thresholds = pl.DataFrame({"x": np.linspace(0, rate, 11)})
    return thresholds.with_columns(y=_net_benefit(pl.lit(rate), pl.lit(1), pl.col("x")))


def _deciles(bands: pl.DataFrame) -> pl.DataFrame:
    """The bands joined into the nearest to tenths that they allow, in order of rising risk."""
    ends = bands["rows"].cum_sum().to_numpy()
    last_bands = np.unique([np.abs(ends - ends[-1] * tenth / 10).argmin() for tenth in range(1, 11)])
    decile = pl.Series("decile", np.searchsorted(last_bands, np.arange(bands.height)))
    return bands.with_columns(decile).group_by("decile", maintain_order=True).sum().reverse()


def calibration_points(bands: pl.DataFrame) -> pl.DataFrame:
    """Mean risk and observed rate, with Wilson's interval."""
    points = [
        (expected / rows, events / rows, *binomtest(events, rows).proportion_ci(method="wilson"))
        for rows, events, expected in _deciles(bands).select("rows", "events", "expected").rows()
    ]
    return pl.DataFrame(points, schema=dict.fromkeys(["x", "y", "low", "high"], float), orient="row")


def hosmer_lemeshow(bands: pl.DataFrame) -> tuple[float, float]:
    """The statistic and its p-value. Nothing was fitted on these rows, so no degree of freedom is lost."""
    rows, events, expected = _deciles(bands).select("rows", "events", "expected").to_numpy().T
    statistic = ((events - expected) ** 2 / (expected * (1 - expected / rows))).sum()
    return float(statistic), float(chi2.sf(statistic, len(rows)))
