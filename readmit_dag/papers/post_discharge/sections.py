"""The post-discharge paper's figures: models by window and by checkpoint, survival, and what drives risk."""

import textwrap
from typing import Any

import altair as alt
import polars as pl
from markupsafe import Markup

from readmit_dag.reports import charts
from readmit_dag.reports.results import Results

_MODELS = {"rule": "LACE", "bam": "BAM", "dam": "DAM", "adm": "ADM", "bdam": "BDAM"}
_IMPORTANCES_SHOWN = 15
_WINDOWS = alt.Legend(title="Days", symbolType="stroke")


def _aurocs(rows: pl.DataFrame, days: str, title: str) -> Markup | None:
    if rows.is_empty():
        return None
    points = rows.select(days, "value", model=pl.col("model").replace(_MODELS))
    colours = alt.Scale(domain=list(_MODELS.values())[::-1], range=charts.PALETTE)
    lines = alt.Chart(charts.data(points)).mark_line(strokeWidth=2, point=True)
    lines = lines.encode(
        x=alt.X(f"{days}:O", title=title, axis=alt.Axis(labelAngle=0)),
        y=alt.Y("value:Q", title="AUROC", scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5)),
        color=alt.Color("model:N", scale=colours, legend=alt.Legend(title=None, orient="bottom")),
    )
    return charts.svg(lines, f"AUROC by {title.lower()}", height=240)


def _survival(points: pl.DataFrame) -> Markup | None:
    if points.is_empty():
        return None
    start = {"days": 0, "event_free": 1.0, "low": 1.0, "high": 1.0}
    base = alt.Chart(charts.data(pl.DataFrame([start, *points.select(list(start)).to_dicts()])))
    base = base.encode(x=alt.X("days:Q", title="Days since discharge", axis=alt.Axis(tickCount=6)))
    band = base.mark_area(color=charts.ACCENT, opacity=0.2, interpolate="step-after").encode(
        y="low:Q", y2="high:Q"
    )
    line = base.mark_line(color=charts.ACCENT, interpolate="step-after").encode(
        y=alt.Y("event_free:Q", title="Share without an event", axis=alt.Axis(format="%", tickCount=5))
    )
    return charts.svg(line + band, "Kaplan-Meier curve", height=270)


def _dependence(points: pl.DataFrame, feature: str) -> Markup:
    """All the curves share a scale, so that a flat one looks flat."""
    scale = alt.Scale(domain=[0, points.select(pl.max("risk")).item()], nice=True)
    line = alt.Chart(charts.data(points.filter(title=feature).select("value", "risk", "window_days")))
    line = line.mark_line().encode(
        color=alt.Color("window_days:O", scale=alt.Scale(range=charts.PALETTE), legend=_WINDOWS),
        x=alt.X(
            "value:Q",
            title=textwrap.wrap(feature, 42),
            scale=alt.Scale(zero=False),
            axis=alt.Axis(tickCount=3),
        ),
        y=alt.Y("risk:Q", title="Mean risk", scale=scale, axis=alt.Axis(format="%", tickCount=3)),
    )
    return charts.svg(line, f"Mean risk against {feature}", width=180, height=130)


def _drivers(results: Results) -> dict[str, object]:
    if "period_importances" not in results.tables:
        return {"importances": None, "dependence": [], "moved": {}}
    points = results.tables["period_dependence"]
    moved: dict[str, dict[int, float]] = {}
    for row in sorted(
        results.rows("window_importances"), key=lambda row: row["window_days"] != results.study["window_days"]
    ):
        moved.setdefault(row["title"], {})[row["window_days"]] = row["risk_moved"]
    return {
        "importances": results.tables["period_importances"].head(_IMPORTANCES_SHOWN).to_dicts(),
        "dependence": [_dependence(points, name) for name in points["title"].unique(maintain_order=True)],
        "moved": moved,
    }


def post_discharge(results: Results) -> dict[str, object] | None:
    table = results.tables.get("landmarks")
    if table is None or table.is_empty():
        return None
    key = ("window_days", "checkpoint_days", "model", "metric", "split", "has_gap")
    figures = {tuple(row[name] for name in key): row for row in table.to_dicts()}

    def figure(
        window: int,
        checkpoint: int | None,
        model: str,
        metric: str = "auroc",
        split: str = "cv",
        has_gap: bool = False,
    ) -> dict[str, Any] | None:
        return figures.get((window, checkpoint, model, metric, split, has_gap))

    window, checkpoint = results.study["window_days"], pl.col("checkpoint_days")
    aurocs = table.filter(pl.col("model").is_in(list(_MODELS)), split="cv", has_gap=False, metric="auroc")
    return {
        "figure": figure,
        "models": {name: title for name, title in _MODELS.items() if name in table["model"]},
        "headline": window,
        "windows": table["window_days"].unique().sort().to_list(),
        "checkpoints": table["checkpoint_days"].drop_nulls().unique().sort().to_list(),
        "by_window": _aurocs(aurocs.filter(checkpoint.is_null()), "window_days", "Window in days"),
        "by_checkpoint": _aurocs(
            aurocs.filter(checkpoint.is_not_null(), window_days=window),
            "checkpoint_days",
            "Days since discharge",
        ),
        "survival": _survival(results.tables["survival"]),
        **_drivers(results),
    }


SECTIONS = (post_discharge,)
