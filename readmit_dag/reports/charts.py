"""Charts, drawn to SVG here so that a page needs no script, works offline and prints."""

from typing import Any

import altair as alt
import polars as pl
import vl_convert
from markupsafe import Markup

ACCENT, MUTED = "#0b6e75", "#8a949c"
PALETTE = [ACCENT, "#c2571a", "#6a51a3", "#b08900", "#2b7bba", "#a23b72", "#4d7c0f", "#5f6b73"]
_HEIGHT, _SHORT_LABEL = 280, 22


def data(frame: pl.DataFrame) -> alt.InlineData:
    return alt.InlineData(values=frame.to_dicts())


def _diagonal(top: float) -> alt.Chart:
    ends = pl.DataFrame({"x": [0.0, top], "y": [0.0, top]})
    return (
        alt.Chart(data(ends))
        .mark_line(color=MUTED, strokeDash=[4, 4], strokeWidth=1)
        .encode(x="x:Q", y="y:Q")
    )


def svg(chart: Any, description: str, width: int = 340, height: int = 340) -> Markup:
    """No chart is much wider than a phone, on which its labels must stay legible."""
    styled = (
        chart.properties(width=width, height=height, description=description)
        .configure(font="Helvetica, Arial, sans-serif", background="transparent")
        .configure_axis(gridColor="#eceff1", labelFontSize=12, titleFontSize=12, titleFontWeight="normal")
        .configure_legend(labelFontSize=12, labelLimit=320)
        .configure_view(stroke=None)
    )
    # The renderer escapes all text, and may fetch nothing.
    drawn = Markup(vl_convert.vegalite_to_svg(styled.to_dict(validate=False), allowed_base_urls=[]))
    return drawn.replace(Markup("<svg "), Markup('<svg role="img" aria-label="{}" ').format(description), 1)


def _percent_axis(top: float = 1.0) -> alt.Axis:
    return alt.Axis(format=".0%" if top > 0.06 else ".1%", tickCount=5)


def _lines(points: pl.DataFrame, x: alt.X, y: alt.Y, colours: list[str] = PALETTE) -> alt.Chart:
    """One line per `title`, the first in the accent colour and on top."""
    titles = points["title"].unique(maintain_order=True).to_list()
    legend = alt.Legend(
        title=None,
        orient="bottom",
        columns=2 if max(map(len, titles), default=0) <= _SHORT_LABEL else 1,
        symbolType="stroke",
    )
    return (
        alt.Chart(data(points.select("x", "y", "point", "title").reverse()))
        .mark_line(strokeWidth=2, strokeJoin="round")
        .encode(
            x=x,
            y=y,
            order="point:Q",
            color=alt.Color("title:N", scale=alt.Scale(domain=titles, range=colours), legend=legend),
        )
    )


def _level(value: float) -> alt.Chart:
    level = alt.Chart(data(pl.DataFrame({"y": value})))
    return level.mark_rule(color=MUTED, strokeDash=[4, 4]).encode(y="y:Q")


def roc(points: pl.DataFrame) -> Markup:
    x = alt.X("x:Q", title="Share of non-events flagged", axis=_percent_axis())
    y = alt.Y("y:Q", title="Share of events flagged (sensitivity)", axis=_percent_axis())
    return svg(_diagonal(1.0) + _lines(points, x, y), "ROC curve", height=_HEIGHT)


def precision_recall(points: pl.DataFrame, event_rate: float) -> Markup:
    x = alt.X(
        "x:Q", title="Share of events flagged (recall)", axis=_percent_axis(), scale=alt.Scale(domain=[0, 1])
    )
    y = alt.Y("y:Q", title="Share of flags that are right (precision)", axis=_percent_axis(2 * event_rate))
    return svg(_lines(points, x, y) + _level(event_rate), "Precision-recall curve", height=_HEIGHT)


def decision(points: pl.DataFrame) -> Markup:
    """The last `title` is that of flagging everyone."""
    top = points.select(pl.col("x").max()).item()
    x = alt.X("x:Q", title="Risk at which acting is worthwhile", axis=_percent_axis(top))
    y = alt.Y("y:Q", title="Net benefit, in events per 100", axis=alt.Axis(tickCount=5))
    colours = [*PALETTE[: points["title"].n_unique() - 1], MUTED]
    lines = _lines(points.with_columns(pl.col("y") * 100), x, y, colours)
    return svg(lines + _level(0.0), "Decision curve", height=_HEIGHT)


def calibration(points: pl.DataFrame) -> Markup:
    top = min(1.0, 1.08 * points.select(pl.max_horizontal("x", "high").max()).item())
    scale, axis = alt.Scale(domain=[0, top], nice=False), _percent_axis(top)
    base = alt.Chart(data(points.select("x", "y", "low", "high"))).encode(
        x=alt.X("x:Q", title="Predicted risk", scale=scale, axis=axis)
    )
    observed = base.mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT, size=45)).encode(
        y=alt.Y("y:Q", title="Observed rate", scale=scale, axis=axis)
    )
    intervals = base.mark_rule(color=ACCENT, opacity=0.5).encode(y="low:Q", y2="high:Q")
    return svg(observed + intervals + _diagonal(top), "Calibration curve", height=_HEIGHT)


def calibrations(points: pl.DataFrame) -> Markup:
    """Several models' curves, without intervals."""
    top = min(1.0, 1.08 * points.select(pl.max_horizontal("x", "y").max()).item())
    scale, axis = alt.Scale(domain=[0, top], nice=False), _percent_axis(top)
    x = alt.X("x:Q", title="Predicted risk", scale=scale, axis=axis)
    y = alt.Y("y:Q", title="Observed rate", scale=scale, axis=axis)
    return svg(_lines(points, x, y) + _diagonal(top), "Calibration curves", height=_HEIGHT)


def monthly_rates(periods: pl.DataFrame) -> Markup:
    """Each period is a step as wide as its months."""
    ends = {"start": pl.col("first_month"), "end": pl.col("last_month").dt.offset_by("1mo")}
    steps = periods.select("rate", "low", "high", **{name: end.cast(pl.String) for name, end in ends.items()})
    months = alt.Axis(format="%b %Y", tickCount=min(4, periods.height), grid=False)
    base = alt.Chart(data(steps)).encode(
        x=alt.X("start:T", title=None, axis=months, scale=alt.Scale(type="utc")), x2="end:T"
    )
    axis = _percent_axis(periods.select(pl.col("high").max()).item())
    rates = base.mark_rule(color=ACCENT, strokeWidth=2.5).encode(y=alt.Y("rate:Q", title="Rate", axis=axis))
    intervals = base.mark_rect(color=ACCENT, opacity=0.14).encode(y="low:Q", y2="high:Q")
    return svg(rates + intervals, "Outcome rate by month", height=190)
