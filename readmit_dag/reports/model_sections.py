"""What a study's page says of its models."""

import polars as pl
from markupsafe import Markup

from readmit_dag.reports import charts
from readmit_dag.reports.results import Results, Row
from readmit_dag.results.metric_tables import CONDITION, NO_CONDITION

_BASELINES = ["rule", "hospital_score", "logistic", "xgboost"]
_BEST_UNFOLDED = 6


def _candidates(results: Results) -> dict[str, list[Row]]:
    """The chosen one, the baselines and the best in cross-validation are in view."""
    window = results.study["window_days"]
    rows: list[Row] = [
        row | {split: results.metrics(row["model"], split, window) for split in ("cv", "test")}
        for row in results.rows("candidates")
    ]
    ranked = sorted((row for row in rows if row["test"]), key=lambda row: -row["deciding_auroc"])
    parts: dict[str, list[Row]] = {"main": [], "rest": []}
    for place, row in enumerate(ranked):
        is_main = place < _BEST_UNFOLDED or row["is_chosen"] or row["model"] in _BASELINES
        parts["main" if is_main or len(ranked) <= 2 * _BEST_UNFOLDED else "rest"].append(row)
    return parts


def _charts(results: Results) -> dict[str, Markup]:
    if not results.has_curves:
        return {}
    study = results.study
    titles = {row["model"]: row["title"] for row in results.rows("candidates") if row["model"] in _BASELINES}
    titles = {study["model"]: ""} | titles | {study["model"]: "The model"}
    points = results.at_discharge("curves", study["window_days"]).filter(pl.col("model").is_in(list(titles)))
    points = points.with_columns(title=pl.col("model").replace(titles)).sort(
        pl.col("model").replace_strict({name: place for place, name in enumerate(titles)}), "point"
    )
    flag_all = points.filter(curve="flag_all").with_columns(title=pl.lit("Flag everyone"))
    deciding = points.filter(pl.col("is_chosen") | (pl.col("model") == "rule"), curve="decision")
    event_rate = results.of_chosen()["event_rate"]["value"]
    return {
        "roc": charts.roc(points.filter(curve="roc")),
        "precision_recall": charts.precision_recall(points.filter(curve="precision_recall"), event_rate),
        "calibration": charts.calibration(points.filter(curve="calibration")),
        "decision": charts.decision(pl.concat([deciding, flag_all])),
    }


def _with_scores(results: Results, condition: Row) -> Row:
    """With the AUROC there of each score in use, by its title."""
    window, scores = results.study["window_days"], {}
    for row in results.rows("candidates"):
        if not row["is_chosen"] and (
            found := results.metrics(row["model"], "test", window, condition["subgroup"])
        ):
            scores[row["title"]] = found["auroc"]
    return condition | {"scores": scores}


def model_sections(results: Results) -> dict[str, object]:
    chosen, steps = results.study["model"], results.rows("flagging")
    windows = results.tables["metrics"]["window_days"].drop_nulls().unique().sort()
    subgroups = [row | results.of_chosen(subgroup=row["subgroup"]) for row in results.rows("subgroups")]
    conditions = [_with_scores(results, row) for row in subgroups if row["attribute"] == CONDITION]
    return {
        "chosen": results.of_chosen(),
        "development": results.of_chosen("development"),
        "rule": results.metrics("rule", "test", results.study["window_days"]) if chosen != "rule" else {},
        "candidates": _candidates(results),
        "comparison": results.rows("comparison"),
        "windows": {days: results.metrics(chosen, "test", days) for days in windows},
        "charts": _charts(results),
        "judged": steps[-1] if steps else None,
        "subgroups": [row for row in subgroups if row["attribute"] != CONDITION],
        "conditions": sorted(conditions, key=lambda row: row["level"].startswith(NO_CONDITION)),
        **{name: results.rows(name) for name in ("drivers", "over_time", "hosmer_lemeshow", "stability")},
    }
