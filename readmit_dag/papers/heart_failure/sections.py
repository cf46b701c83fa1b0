"""The heart-failure paper's grid against its baseline, and the top threes."""

import polars as pl

from readmit_dag.reports.results import Results

_RANKED_BY = {"auroc": "AUROC", "ppv": "precision", "sensitivity": "recall", "accuracy": "accuracy"}


def grid(results: Results) -> dict[str, object] | None:
    table = results.tables.get("paper_metrics")
    if (
        table is None
        or (
            cells := table.filter(~pl.col("group").is_in(["baseline", "full", "reduced"]), split="cv")
        ).is_empty()
    ):
        return None
    ranked = {
        f"Top three by {words}": cells.drop_nulls(metric)
        .sort(metric, descending=True, maintain_order=True)
        .head(3)
        for metric, words in _RANKED_BY.items()
    }
    blocks = {"Baseline features": table.filter(group="baseline", split="cv")} | ranked
    aurocs = {(row["steps"], row["classifier"]): row["auroc"] for row in cells.to_dicts()}
    return {
        "blocks": {title: rows.to_dicts() for title, rows in blocks.items() if rows.height},
        "aurocs": aurocs,
        "best": max(aurocs.values()),
        "step_lists": sorted(cells["steps"].unique(), key=lambda steps: (len(steps.split(", ")), steps)),
        "classifiers": cells["classifier"].unique(maintain_order=True).to_list(),
    }


SECTIONS = (grid,)
