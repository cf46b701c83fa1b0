"""The post-discharge paper's models, compared on the same patients at each checkpoint of each window."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from readmit_dag.evaluation.bootstrap import Statistics, estimate, resample
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, confusion, has_small
from readmit_dag.evaluation.metrics import Scored, accuracy, discrimination
from readmit_dag.papers.post_discharge.drivers import drivers
from readmit_dag.papers.post_discharge.survival import survival
from readmit_dag.training.fitted import Fitted, Split
from readmit_dag.training.rows import OUTCOME_DAYS, Rows

LACE_RULE, GAIN = "lace_above_10", "bdam_minus_adm"
_COMPARED = ("rule", "bam", "dam", "adm", "bdam", "time_only")
_WITH_GAP = ("rule", "adm", "bdam")
_KEYS = {"split": pl.String, "has_gap": pl.Boolean, "window_days": pl.Int32, "checkpoint_days": pl.Int32}
_SCHEMA = _KEYS | dict.fromkeys(["model", "metric"], pl.String)
_SCHEMA |= dict.fromkeys(["value", "low", "high"], pl.Float64)

# By model and metric: the value, then each resample's.
Figures = dict[tuple[str, str], np.ndarray]


def is_in_gap(rows: Rows) -> np.ndarray:
    """The paper leaves out those whose event comes within 5 days of the checkpoint; 3 in a 7-day window."""
    gap = pl.when(pl.col("window_days") <= 7).then(3).otherwise(5)
    is_soon = pl.col(OUTCOME_DAYS) - pl.col("checkpoint_days") <= gap
    return rows.frame.select(is_soon.fill_null(False)).to_series().to_numpy()


def _has_enough(labels: np.ndarray) -> bool:
    return np.bincount(labels, minlength=2).min() >= SMALLEST_COUNT


def _statistics(name: str, scored: Scored, is_at_discharge: bool) -> Statistics:
    is_flagged = scored.risks > 0.5
    ranking, errors = discrimination(scored), accuracy(scored, is_flagged)
    wanted = {"time_only": ["brier"], LACE_RULE: ["auroc", "sensitivity", "specificity", "ppv"]}
    metrics = wanted.get(name, ["auroc", "brier"])
    # Every figure of a yes-or-no rule would give away a small cell of its confusion matrix.
    if name == LACE_RULE and (not is_at_discharge or has_small(confusion(scored.labels, is_flagged))):
        return lambda weights: {}
    return lambda weights: {
        metric: values for metric, values in (ranking(weights) | errors(weights)).items() if metric in metrics
    }


def _by_stratum(
    fitted: Fitted, split: Split, risks: dict[str, np.ndarray], members: dict[int, np.ndarray]
) -> dict[int, Figures]:
    rows, context = fitted.rows[split], fitted.candidates.context
    statistics = {
        (stratum, name): _statistics(
            name,
            Scored(rows.labels, values, rows.patients, rows.patient_count).where(is_member),
            is_at_discharge=rows.stratum_keys[stratum][0] == 0,
        )
        for stratum, is_member in members.items()
        for name, values in risks.items()
    }
    figures: dict[int, Figures] = {stratum: {} for stratum in members}
    results = resample(statistics, rows.patient_count, context.effort.resamples, context.seed)
    for (stratum, name), found in results.items():
        figures[stratum] |= {(name, metric): values for metric, values in found.items()}
    for each in figures.values():
        each[GAIN, "auroc"] = each["bdam", "auroc"] - each["adm", "auroc"]
    return figures


def _over_checkpoints(figures: list[Figures], labels: list[np.ndarray]) -> Figures:
    """AUROC is averaged by events, since pooling would reward knowing the day. Brier scores are pooled."""
    weights = {"auroc": [each.sum() for each in labels], "brier": [len(each) for each in labels]}
    return {
        (name, metric): np.average([each[name, metric] for each in figures], axis=0, weights=weights[metric])
        for name, metric in figures[0]
        if name != LACE_RULE
    }


def _compared(
    fitted: Fitted, split: Split, risks: dict[str, np.ndarray], has_gap: bool
) -> Iterator[tuple[object, ...]]:
    """A checkpoint with few events counts towards its window's average, but has no row of its own."""
    rows = fitted.rows[split]
    is_kept = ~(is_in_gap(rows) & has_gap)
    members = {stratum: (rows.strata == stratum) & is_kept for stratum in range(len(rows.stratum_keys))}
    labels = {stratum: rows.labels[is_member] for stratum, is_member in members.items()}
    members = {stratum: members[stratum] for stratum, found in labels.items() if 0 < found.sum() < len(found)}
    figures = _by_stratum(fitted, split, risks, members)
    for window in fitted.candidates.study.windows:
        strata = [stratum for stratum in members if rows.stratum_keys[stratum][1] == window]
        shown = {rows.stratum_keys[each][0]: figures[each] for each in strata if _has_enough(labels[each])}
        if shown:
            shown[None] = _over_checkpoints(
                [figures[each] for each in strata], [labels[each] for each in strata]
            )
        for checkpoint, found in shown.items():
            for (name, metric), values in found.items():
                # At one checkpoint all have the same risk, so the Brier score would tell the event rate.
                if name != "time_only" or checkpoint is None:
                    yield split, has_gap, window, checkpoint, name, metric, *estimate(values)


def _comparison(fitted: Fitted) -> pl.DataFrame:
    """A NULL checkpoint stands for all of the window's."""
    found: list[tuple[object, ...]] = []
    for split, rows in fitted.rows.items():
        risks = {name: fitted.risks(name, split) for name in _COMPARED if name in fitted.models}
        if "lace" in rows.frame and not rows.frame["lace"].has_nulls():
            risks[LACE_RULE] = (rows.frame["lace"] > 10).cast(pl.Float64).to_numpy()
        found += _compared(fitted, split, risks, has_gap=False)
        if split == "cv":
            found += _compared(
                fitted, split, {name: risks[name] for name in _WITH_GAP if name in risks}, has_gap=True
            )
    return pl.DataFrame(found, schema=_SCHEMA, orient="row")


def landmarks(fitted: Fitted) -> dict[str, pl.DataFrame]:
    if not (fitted.candidates.study.windows and {"adm", "bdam"} <= fitted.models.keys()):
        return {}
    return {
        "landmarks": _comparison(fitted),
        "survival": survival(fitted.rows.values()),
        **drivers(fitted, "bdam"),
    }
