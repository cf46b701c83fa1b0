"""Metrics with intervals, and curves, from the candidates' predictions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.evaluation import curves, metrics
from readmit_dag.evaluation.bootstrap import Statistics, estimate, resample
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, confusion, has_small, lines_to_hide
from readmit_dag.features.vocabulary import MISSING
from readmit_dag.results.pooling import ALL_OTHERS, counts_to_show, pool_levels
from readmit_dag.training.rows import at_discharge

# The attribute of the subgroups that are CMS's conditions, and the level of all other stays.
CONDITION, NO_CONDITION = "Condition", "Another reason"
# Each of these, beside its denominator, gives a cell of the confusion matrix away.
_AT_THRESHOLD = ["sensitivity", "specificity", "ppv", "npv", "accuracy", "f1"]
# Out-of-fold rows are four times as many, and their figures are no headline.
_MOST_OUT_OF_FOLD_RESAMPLES = 200
_MOST_SUBGROUPS = 10
_ROUNDING = 1e-6
_GROUP_TYPES: dict[str, Any] = {"model": pl.String, "window_days": pl.Int32, "checkpoint_days": pl.Int32}
_GROUP = list(_GROUP_TYPES)
_METRIC_TYPES = _GROUP_TYPES | {"split": pl.String, "subgroup": pl.String, "metric": pl.String}
_METRIC_TYPES |= dict.fromkeys(["value", "low", "high"], pl.Float64) | {"is_hidden": pl.Boolean}
_SUBGROUP_TYPES: dict[str, Any] = dict.fromkeys(["subgroup", "attribute", "level"], pl.String)
_SUBGROUP_TYPES |= {"rows": pl.Int64, "events": pl.Int64}

# A model, window and checkpoint, and then a subgroup or None.
Key = tuple[Any, ...]


def _numbered(predictions: pl.DataFrame, split: str) -> pl.DataFrame:
    patient = pl.col("patient_id").rank("dense") - 1
    return predictions.filter(split=split).with_columns(patient=patient, patient_count=patient.max() + 1)


def _scored(rows: pl.DataFrame) -> metrics.Scored:
    labels, risks, patients = (rows[name].to_numpy() for name in ("label", "risk", "patient"))
    return metrics.Scored(labels, risks, patients, rows["patient_count"][0])


def _confusion(rows: pl.DataFrame) -> np.ndarray:
    return confusion(rows["label"], rows["is_flagged"])


def _resampled(
    groups: dict[Key, pl.DataFrame], resamples: int, seed: int
) -> dict[Key, dict[str, np.ndarray]]:
    statistics: dict[tuple[Key, str], Statistics] = {}
    for key, group in groups.items():
        rows = _scored(group)
        statistics[key, "ranking"] = metrics.discrimination(rows)
        statistics[key, "accuracy"] = metrics.accuracy(rows, group["is_flagged"].to_numpy())
        # Out-of-fold risks were calibrated on those very rows, so their calibration shows nothing.
        if group["split"][0] == "test":
            statistics[key, "calibration"] = metrics.calibration(rows)
    found: dict[Key, dict[str, np.ndarray]] = {key: {} for key in groups}
    for (key, _), results in resample(statistics, rows.patient_count, resamples, seed).items():
        found[key] |= results
    return found


def _lines(key: Key, rows: pl.DataFrame, results: dict[str, np.ndarray], hidden: list[str]) -> Iterator[Key]:
    hides_all = bool(has_small(np.bincount(rows["label"].to_numpy())))
    for name, values in results.items():
        yield *key[:3], rows["split"][0], key[3], name, *estimate(values), hides_all or name in hidden


def _close_strata(rows: pl.DataFrame, window: int | None) -> set[Key]:
    """The windows and checkpoints, but the headline, that are a few events apart from a neighbour."""
    strata = rows.group_by(_GROUP[1:]).agg(pl.col("label").sum())
    is_neighbour = pl.any_horizontal(pl.col(name) == pl.col(f"{name}_right") for name in _GROUP[1:])
    is_close = (pl.col("label") - pl.col("label_right")).abs().is_between(1, SMALLEST_COUNT - 1)
    close = strata.join(strata, how="cross").filter(is_neighbour, is_close, ~at_discharge(window))
    return set(close.select(_GROUP[1:]).rows())


def _telling(rows: pl.DataFrame, names: list[str], is_close: bool) -> list[str]:
    """The metrics that would give a small count away."""
    if not is_close:
        return _AT_THRESHOLD if has_small(_confusion(rows)) else []
    # Where all have one risk, the AUPRC is the event rate, and other figures lead to it.
    is_constant = np.ptp(rows["risk"].to_numpy()) < _ROUNDING
    return names if is_constant else [*_AT_THRESHOLD, "event_rate"]


def metric_table(
    predictions: pl.DataFrame, chosen: str, window: int | None, resamples: int, seed: int
) -> pl.DataFrame:
    """`is_hidden` marks the figures that would give a small count away, which no report shows."""
    lines: list[Key] = []
    for split in predictions["split"].unique().sort():
        numbered = _numbered(predictions, split)
        groups = {(*key, None): rows for key, rows in numbered.group_by(_GROUP, maintain_order=True)}
        count = resamples if split == "test" else min(resamples, _MOST_OUT_OF_FOLD_RESAMPLES)
        found, close = _resampled(groups, count, seed), _close_strata(numbered.filter(model=chosen), window)
        for key, rows in groups.items():
            results, of_chosen = found[key], found.get((chosen, *key[1:]))
            if of_chosen and key[0] != chosen:
                results["auroc_minus_chosen"] = results["auroc"] - of_chosen["auroc"]
            lines += _lines(key, rows, results, _telling(rows, list(results), key[1:3] in close))
    return pl.DataFrame(lines, _METRIC_TYPES, orient="row")


def subgroup_tables(
    judged: pl.DataFrame, groups: pl.DataFrame, resamples: int, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The subgroups of one model's held-out rows, and its metrics in each.

    `groups` has `encounter_id`, and a column of levels for each attribute.
    """
    rows, counts = _numbered(judged, "test"), []
    members: dict[Key, pl.DataFrame] = {}
    hides_rates: dict[Key, bool] = {}
    stratum = rows.select(_GROUP).row(0)
    for attribute in groups.columns[1:]:
        # A row that has left the extract since the model was trained has no level.
        leveled = rows.join(
            groups.select("encounter_id", level=attribute), "encounter_id", "left", maintain_order="left"
        )
        leveled = leveled.with_columns(pl.col("level").fill_null(MISSING))
        pooled = pool_levels(leveled, _MOST_SUBGROUPS, least_of_each_class=1)
        if attribute == CONDITION:
            # Beside "Another reason", "All others" would say nothing.
            pooled = pooled.with_columns(pl.col("level").replace(ALL_OTHERS, "Pooled conditions"))
        levels = counts_to_show(pooled)
        if levels.height < 2:
            continue
        parts = {(*stratum, f"{attribute}: {level}"): pooled.filter(level=level) for level in levels["level"]}
        members |= parts
        hides_rates |= zip(
            parts, lines_to_hide(np.array([_confusion(p) for p in parts.values()])), strict=True
        )
        counts += [(key[3], attribute, *level) for key, level in zip(parts, levels.rows(), strict=True)]
    found = _resampled(members, resamples, seed) if members else {}
    lines = [
        line
        for key in found
        for line in _lines(key, members[key], found[key], _AT_THRESHOLD if hides_rates[key] else [])
    ]
    return pl.DataFrame(counts, _SUBGROUP_TYPES, orient="row"), pl.DataFrame(
        lines, _METRIC_TYPES, orient="row"
    )


def curve_tables(predictions: pl.DataFrame, chosen: str, window: int | None) -> dict[str, pl.DataFrame]:
    """Held-out curves as numbered points; and the chosen model's steps of flagging and goodness of fit."""
    drawn = {"roc": curves.roc_points, "precision_recall": curves.precision_recall_points}
    drawn["decision"] = curves.decision_points
    of_chosen = {"calibration": curves.calibration_points, "flag_all": curves.flag_all_points}
    parts, tables = [], {}
    held_out = _numbered(predictions.filter(at_discharge(window)), "test")
    for key, rows in held_out.group_by(_GROUP, maintain_order=True):
        flagged = int(rows["is_flagged"].sum())
        bands = curves.risk_bands(_scored(rows), first_cut=flagged)
        keys = [
            pl.lit(value, _GROUP_TYPES[name]).alias(name) for name, value in zip(_GROUP, key, strict=True)
        ]
        for curve, points in (drawn | of_chosen if key[0] == chosen and bands.height else drawn).items():
            parts.append(points(bands).with_row_index("point").with_columns(*keys, curve=pl.lit(curve)))
        if key[0] == chosen:
            steps = curves.flagging_steps(bands)
            tables["flagging"] = steps.with_columns(is_threshold=pl.col("flagged") == flagged)
            fit = [curves.hosmer_lemeshow(bands)] if bands.height > 1 else []
            tables["hosmer_lemeshow"] = pl.DataFrame(
                fit, {"statistic": float, "p_value": float}, orient="row"
            )
    empty = pl.DataFrame(schema=_GROUP_TYPES | {"curve": str, "point": pl.UInt32})
    empty = empty.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ("x", "y", "low", "high"))
    return tables | {"curves": pl.concat([empty.clear(), *parts], how="diagonal")}
