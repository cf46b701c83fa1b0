"""One study's page, from its result tables."""

from pathlib import Path

import polars as pl

from readmit_dag.reports import charts
from readmit_dag.reports.flow import flow_boxes
from readmit_dag.reports.pages import render
from readmit_dag.reports.papers import paper_sections
from readmit_dag.reports.results import Results

_YARDSTICKS = ["rule", "logistic", "xgboost"]


def _model_sections(results: Results) -> dict[str, object]:
    window, chosen = results.study["window_days"], results.study["model"]
    candidates = results.tables["candidates"]
    curves = results.at_discharge("curves", window).join(candidates.select("model", "title"), "model")
    compared = curves.filter(pl.col("is_chosen") | pl.col("model").is_in(_YARDSTICKS), curve="roc")
    calibration = curves.filter(is_chosen=True, curve="calibration")
    windows = results.tables["metrics"]["window_days"].drop_nulls().unique().sort()
    return {
        "chosen": results.metrics(chosen, "test", window),
        "candidates": [
            row | {split: results.metrics(row["model"], split, window) for split in ("cv", "test")}
            for row in candidates.to_dicts()
        ],
        "paper_sections": paper_sections(results),
        "windows": {days: results.metrics(chosen, "test", days) for days in windows},
        "roc": charts.roc(compared.sort(~pl.col("is_chosen"), "model", "point")) if compared.height else None,
        "calibration": charts.calibration(calibration) if calibration.height else None,
    }


def study_page(folder: Path) -> str:
    results = Results(folder)
    return render(
        "study.html",
        study=results.study,
        flow=flow_boxes(results.tables["attrition"]),
        notes=results.tables["notes"]["note"].to_list(),
        **(_model_sections(results) if results.study["status"] == "ok" else {}),
    )
