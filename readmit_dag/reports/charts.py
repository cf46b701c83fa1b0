"""Charts, drawn to SVG here so that a page needs no script, works offline and prints."""

from typing import Any

import altair as alt
import polars as pl
import vl_convert
from markupsafe import Markup

ACCENT, MUTED = "#0b6e75", "#8a949c"
PALETTE = [ACCENT, "#c2571a", "#6a51a3", "#b08900", "#2b7bba", "#a23b72", "#4d7c0f", "#5f6b73"]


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
    styled = (
        chart.properties(width=width, height=height, description=description)
        .configure(font="Helvetica, Arial, sans-serif", background="transparent")
        .configure_axis(gridColor="#eceff1", labelFontSize=11, titleFontSize=12, titleFontWeight="normal")
        .configure_legend(labelFontSize=11, labelLimit=320)
        .configure_view(stroke=None)
    )
    # The renderer escapes all text, and may fetch nothing.
    return Markup(vl_convert.vegalite_to_svg(styled.to_dict(validate=False), allowed_base_urls=[]))


def roc(points: pl.DataFrame) -> Markup:
    """One line per `title`, the first in the accent colour."""
    titles = points["title"].unique(maintain_order=True).to_list()
    lines = (
        alt.Chart(data(points.select("x", "y", "point", "title")))
        .mark_line(strokeWidth=2)
        .encode(
            x=alt.X("x:Q", title="Share of non-events flagged", axis=alt.Axis(format="%", tickCount=5)),
            y=alt.Y("y:Q", title="Share of events flagged", axis=alt.Axis(format="%", tickCount=5)),
            order="point:Q",
            color=alt.Color(
                "title:N",
                scale=alt.Scale(domain=titles, range=PALETTE),
                legend=alt.Legend(title=None, orient="bottom", direction="vertical"),
            ),
        )
    )
    return svg(_diagonal(1.0) + lines, "ROC curve")


def calibration(points: pl.DataFrame) -> Markup:
    top = min(1.0, 1.08 * points.select(pl.max_horizontal("x", "high").max()).item())
    scale, axis = (
        alt.Scale(domain=[0, top], nice=False),
        alt.Axis(format=".0%" if top > 0.06 else ".1%", tickCount=5),
    )
    base = alt.Chart(data(points.select("x", "y", "low", "high"))).encode(
        x=alt.X("x:Q", title="Predicted risk", scale=scale, axis=axis)
    )
    observed = base.mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT, size=45)).encode(
        y=alt.Y("y:Q", title="Observed rate", scale=scale, axis=axis)
    )
    intervals = base.mark_rule(color=ACCENT, opacity=0.5).encode(y="low:Q", y2="high:Q")
    return svg(observed + intervals + _diagonal(top), "Calibration curve")
