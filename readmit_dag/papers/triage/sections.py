"""The triage paper's results: its network and ablations, cut-off and subgroups, and learning curve."""

from typing import Any

import altair as alt
import polars as pl
from markupsafe import Markup

from readmit_dag.features.vocabulary import in_a_sentence
from readmit_dag.reports import charts
from readmit_dag.reports.results import Results

_NETWORK, _ALL_VISITS = "network", "All visits"


def _titles(results: Results) -> dict[str, str]:
    return dict(results.tables["candidates"].select("model", "title").rows())


def _by_metric(rows: pl.DataFrame) -> dict[str, dict[str, Any]]:
    return {row["metric"]: row for row in rows.to_dicts()}


def ablations(results: Results) -> dict[str, object] | None:
    if (table := results.tables.get("ablations")) is None:
        return None
    titles, chosen = _titles(results), results.study["model"]
    models: dict[str, dict[str, Any]] = {
        name: rows.row(0, named=True)
        | {"title": titles[name]}
        | {split: _by_metric(rows.filter(split=split)) for split in ("cv", "test")}
        for (name,), rows in table.group_by("model", maintain_order=True)
    }
    network = models.pop(_NETWORK)
    words = dict(zip(network["inputs"], map(in_a_sentence, network["input_titles"]), strict=True))
    return {
        "network": network,
        "inputs": list(words.values()),
        "ablations": [
            model | {"left_out": left_out}
            for model in models.values()
            if model["inputs"] and (left_out := [words[n] for n in words if n not in model["inputs"]])
        ],
        "chosen": models.get(chosen),
    }


def complaints(results: Results) -> dict[str, object] | None:
    return {"rows": rows} if (rows := results.rows("complaint_risks")) else None


def subgroups(results: Results) -> dict[str, object] | None:
    if (table := results.tables.get("subgroup_figures")) is None:
        return None
    titles, chosen = _titles(results), results.study["model"]
    names = results.tables["subgroup_names"]["subgroup"]
    groups = {_ALL_VISITS: None} | {name.replace("_", " ").capitalize(): name for name in names}
    blocks = []
    for model in dict.fromkeys(name for name in (_NETWORK, chosen) if name in table["model"]):
        is_in = {title: pl.col("subgroup").eq_missing(name) for title, name in groups.items()}
        points = pl.concat(
            results.tables["subgroup_curves"].filter(rows, model=model).with_columns(title=pl.lit(title))
            for title, rows in is_in.items()
        )
        blocks.append(
            {
                "title": titles[model],
                "is_chosen": model == chosen,
                "rows": {title: _by_metric(table.filter(rows, model=model)) for title, rows in is_in.items()},
                "roc": charts.roc(points) if points["title"].n_unique() > 1 else None,
            }
        )
    return {"blocks": blocks, "is_youden": table["is_youden"][0]}


def _curve(points: pl.DataFrame) -> Markup:
    titles = points["title"].unique(maintain_order=True).to_list()
    base = alt.Chart(charts.data(points.select("share", "value", "low", "high", "title"))).encode(
        x=alt.X(
            "share:Q",
            title="Share of the training patients",
            axis=alt.Axis(format=".3~%", values=points["share"].unique().sort().to_list()),
        ),
        color=alt.Color(
            "title:N",
            scale=alt.Scale(domain=titles, range=charts.PALETTE),
            legend=alt.Legend(title=None, orient="bottom", direction="vertical", symbolOpacity=1),
        ),
    )
    band = base.mark_area(opacity=0.12).encode(y="low:Q", y2="high:Q")
    line = base.mark_line(point=True).encode(
        y=alt.Y("value:Q", title="Held-out AUROC", scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5))
    )
    return charts.svg(line + band, "AUROC by the share of training patients", height=240)


def learning_curve(results: Results) -> dict[str, object] | None:
    table = results.tables.get("learning_curve")
    if table is None or table["share"].n_unique() < 2:
        return None
    table = table.with_columns(title=pl.col("model").replace(_titles(results)))
    titles = table["title"].unique(maintain_order=True).to_list()
    return {
        "titles": titles,
        "rows": {
            share: [_by_metric(table.filter(share=share, title=title)) for title in titles]
            for share in table["share"].unique().sort()
        },
        "chart": _curve(table.filter(metric="auroc")),
    }


SECTIONS = (ablations, complaints, subgroups, learning_curve)
