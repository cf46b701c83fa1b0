"""A study's monitoring page."""

from typing import Any

import altair as alt
import polars as pl
from markupsafe import Markup

from readmit_dag.evaluation.drift import NOTABLE
from readmit_dag.reports import charts
from readmit_dag.reports.pages import render
from readmit_dag.reports.phone_tables import for_phones

_DRIFTS_SHOWN = 12


def _over_time(periods: pl.DataFrame, metric: str, title: str, aim: float) -> Markup:
    points = periods.select(
        period=pl.col("first_day").dt.strftime("%b %Y"),
        value=metric,
        low=f"{metric}_low",
        high=f"{metric}_high",
    )
    base = alt.Chart(charts.data(points)).encode(x=alt.X("period:N", sort=None, title="Scored from"))
    values = base.mark_line(
        color=charts.ACCENT, point=alt.OverlayMarkDef(color=charts.ACCENT, size=45)
    ).encode(y=alt.Y("value:Q", title=title, scale=alt.Scale(zero=False)))
    intervals = base.mark_rule(color=charts.ACCENT, opacity=0.5).encode(y="low:Q", y2="high:Q")
    line = alt.Chart(charts.data(pl.DataFrame({"aim": [aim]}))).mark_rule(
        color=charts.MUTED, strokeDash=[4, 4]
    )
    return charts.svg(values + intervals + line.encode(y="aim:Q"), f"{title} over time", height=200)


def monitoring_page(
    about: dict[str, Any], warnings: dict[str, list[str]], performance: pl.DataFrame, drift: pl.DataFrame
) -> str:
    periods = performance.filter(is_latest=False)
    drawn = {
        "auroc": ("AUROC", about["auroc"]),
        "observed_to_expected": ("Events observed over predicted", 1.0),
    }
    page = render(
        "monitoring.html",
        about=about,
        warnings=[warning for found in warnings.values() for warning in found],
        periods=performance.to_dicts(),
        charts={
            metric: _over_time(periods, metric, *how) for metric, how in drawn.items() if periods.height > 1
        },
        drift=drift.head(max(_DRIFTS_SHOWN, drift.filter(is_notable=True).height + 1)).to_dicts(),
        notable=NOTABLE,
    )
    return for_phones(page)
