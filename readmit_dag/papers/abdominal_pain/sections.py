"""The abdominal-pain paper's models, with all features and with their top ten."""

import json

import altair as alt
import polars as pl
from markupsafe import Markup

from readmit_dag.reports import charts
from readmit_dag.reports.results import Results

_GROUPS = {"full": "All features", "reduced": "Top ten features"}
_AXES = {
    "roc": ("Share of non-events flagged", "Share of events flagged"),
    "precision_recall": ("Recall", "Precision"),
}


def _curves(points: pl.DataFrame, titles: tuple[str, str]) -> Markup:
    axis = alt.Axis(format="%", tickCount=5)
    classifiers = points["classifier"].unique(maintain_order=True).to_list()
    lines = alt.Chart(charts.data(points.select("x", "y", "point", "classifier", "features"))).mark_line(
        strokeWidth=1.5
    )
    legend = alt.Legend(title=None, orient="bottom", direction="vertical")
    lines = lines.encode(
        x=alt.X("x:Q", title=titles[0], axis=axis),
        y=alt.Y("y:Q", title=titles[1], axis=axis),
        order="point:Q",
        color=alt.Color(
            "classifier:N", scale=alt.Scale(domain=classifiers, range=charts.PALETTE), legend=legend
        ),
        strokeDash=alt.StrokeDash("features:N", legend=legend),
    )
    return charts.svg(lines, f"{titles[1]} against {titles[0].lower()}", height=280)


def _calibration(results: Results, models: pl.DataFrame) -> dict[str, object]:
    """A model that was trained before this was measured has no such table."""
    if "paper_calibration" not in results.tables:
        return {"tests": [], "calibration": {}}
    points = models.select("model", "group", title="classifier").join(
        results.tables["paper_calibration"], "model", maintain_order="left_right"
    )
    drawn = points.filter(group="full").with_row_index("point")
    return {
        "tests": [
            rows.row(0, named=True) | {"p_values": dict(rows.select("is_recalibrated", "p_value").rows())}
            for _, rows in points.with_columns(pl.col("group").replace(_GROUPS)).group_by(
                "model", maintain_order=True
            )
        ],
        "calibration": {
            "After" if is_after else "Before": charts.calibrations(rows)
            for (is_after,), rows in drawn.group_by("is_recalibrated", maintain_order=True)
        },
    }


def _shared(top: pl.DataFrame, classifiers: dict[str, str]) -> list[dict[str, object]]:
    """The features in more than one top ten, those in the most first."""
    if top.is_empty():
        return []
    found = top.group_by("title", maintain_order=True).agg(
        pl.col("model").replace(classifiers), pl.mean("rank")
    )
    found = found.with_columns(count=pl.col("model").list.len()).filter(pl.col("count") > 1)
    return found.sort("count", "rank", descending=[True, False], maintain_order=True).to_dicts()


def reduced(results: Results) -> dict[str, object] | None:
    table = results.tables.get("paper_metrics")
    if (
        table is None
        or (models := table.filter(pl.col("group").is_in(list(_GROUPS)), split="test")).is_empty()
    ):
        return None
    window = results.study["window_days"]
    rows = [
        row
        | {
            "interval": results.metrics(row["model"], "test", window)["auroc"],
            "weights": json.loads(row["parameters"]),
        }
        for row in models.to_dicts()
    ]
    points = models.join(results.at_discharge("curves", window), "model", maintain_order="left_right")
    points = points.with_columns(features=pl.col("group").replace(_GROUPS))
    classifiers = dict(models.select("model", "classifier").rows())
    top = results.tables.get("top_features", pl.DataFrame(schema=["model"])).filter(
        pl.col("model").is_in(list(classifiers))
    )
    return {
        "blocks": {title: [row for row in rows if row["group"] == group] for group, title in _GROUPS.items()},
        "classifiers": classifiers,
        "shared": _shared(top, classifiers),
        **_calibration(results, models),
        "top_tens": {
            classifiers[name]: ten.to_dicts() for (name,), ten in top.group_by("model", maintain_order=True)
        },
        "curves": {
            curve: _curves(points.filter(curve=curve), titles)
            for curve, titles in _AXES.items()
            if results.has_curves
        },
    }


SECTIONS = (reduced,)
