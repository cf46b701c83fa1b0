"""Funnel plots and control charts of observed over expected."""

import altair as alt
import numpy as np
import polars as pl
from markupsafe import Markup

from readmit_dag.evaluation.ratios import limits
from readmit_dag.reports.charts import ACCENT, MUTED, PALETTE, data, svg

LEVELS = {"inner": 0.95, "outer": 0.998}
_TITLE = "Observed ÷ expected"
_COLOURS = {1: PALETTE[1], 0: ACCENT, -1: PALETTE[2]}
_MOST_LABELS = 6


def _with_limits(rows: pl.DataFrame) -> pl.DataFrame:
    for name, level in LEVELS.items():
        low, high = limits(rows["precision"].to_numpy(), level)
        rows = rows.with_columns(pl.Series(f"{name}_low", low), pl.Series(f"{name}_high", high))
    return rows


def _scale(rows: pl.DataFrame) -> alt.Scale:
    """1 is in the middle where it can be. Every point is in view, and the limits of most."""
    _, highs = limits(rows["precision"].to_numpy(), LEVELS["outer"])
    reach = 1.25 * float(max(np.abs(rows["ratio"].to_numpy() - 1).max(), np.median(highs) - 1))
    return alt.Scale(domain=[max(0, 1 - reach), 1 + reach], nice=False)


def _ratio(column: str, scale: alt.Scale) -> alt.Y:
    return alt.Y(f"{column}:Q", title=_TITLE, scale=scale, axis=alt.Axis(tickCount=5, grid=False))


def _bands(base: alt.Chart, scale: alt.Scale) -> alt.LayerChart | alt.FacetChart:
    one = alt.Chart(data(pl.DataFrame({"one": 1.0}))).mark_rule(color=MUTED).encode(y=_ratio("one", scale))
    return alt.layer(
        *(base.encode(y=_ratio(f"{name}_low", scale), y2=f"{name}_high:Q") for name in LEVELS), one
    )


def _points(rows: pl.DataFrame, x: alt.X, scale: alt.Scale) -> alt.Chart:
    coloured = rows.with_columns(colour=pl.col("signal").sign().replace_strict(_COLOURS))
    return alt.Chart(data(coloured)).encode(
        x=x, y=_ratio("ratio", scale), color=alt.Color("colour:N", scale=None)
    )


def funnel(rows: pl.DataFrame, by: str) -> Markup:
    """The points furthest outside the limits are named."""
    rows, scale = rows.select("level", "ratio", "precision", "signal"), _scale(rows)
    widest = 1.1 * float(rows["precision"].to_numpy().max())
    x = alt.X(
        "precision:Q",
        title="Precision, which grows with size →",
        scale=alt.Scale(type="sqrt", domain=[0, widest], nice=False),
        axis=alt.Axis(labels=False, ticks=False, grid=False),
    )
    curves = _with_limits(pl.DataFrame({"precision": np.geomspace(widest / 5000, widest, 60)}))
    bands = alt.Chart(data(curves)).mark_area(color=ACCENT, opacity=0.1, clip=True).encode(x=x)
    named = rows.filter(pl.col("signal") != 0).top_k(_MOST_LABELS, by=(pl.col("ratio") - 1).abs())
    is_left = pl.col("precision") < widest / 2
    labels = [
        _points(named.filter(is_left), x, scale).mark_text(align="left", dx=7, limit=150),
        _points(named.filter(~is_left), x, scale).mark_text(align="right", dx=-7, limit=150),
    ]
    points = _points(rows, x, scale).mark_circle(size=55, opacity=1)
    chart = alt.layer(_bands(bands, scale), points, *(each.encode(text="level:N") for each in labels))
    return svg(chart, f"Funnel plot by {by}", height=260)


def control(rows: pl.DataFrame, level: str) -> Markup:
    """Each period's limits are a step as wide as its months."""
    start, end = pl.col("first_month"), pl.col("last_month").dt.offset_by("1mo")
    days = {"start": start, "end": end, "middle": start + (end - start) / 2}
    steps = rows.select("ratio", "precision", "signal", **{name: day.cast(str) for name, day in days.items()})
    months = alt.Axis(format="%b %Y", tickCount=4, grid=False)
    start_x, middle_x = (
        alt.X(f"{name}:T", title=None, axis=months, scale=alt.Scale(type="utc"))
        for name in ("start", "middle")
    )
    bands = (
        alt.Chart(data(_with_limits(steps)))
        .mark_rect(color=ACCENT, opacity=0.1, clip=True)
        .encode(x=start_x, x2="end:T")
    )
    scale = _scale(rows)
    points = _points(steps, middle_x, scale)
    line = points.mark_line(strokeWidth=1.5).encode(color=alt.value(ACCENT))
    chart = alt.layer(_bands(bands, scale), line, points.mark_circle(size=55, opacity=1))
    return svg(chart, f"Control chart: {level}", height=150)
