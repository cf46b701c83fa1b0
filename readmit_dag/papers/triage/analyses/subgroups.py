"""Each competing model at its cut-off: on all held-out visits, and on the subgroups of the study file."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.calibration import choose_threshold
from readmit_dag.evaluation.curves import risk_bands, roc_points
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT, has_small, lines_to_hide
from readmit_dag.evaluation.metrics import Scored, accuracy, discrimination
from readmit_dag.papers.triage.comparison import FIGURE
from readmit_dag.settings.subgroups import Subgroup
from readmit_dag.training.fitted import Fitted

_RATES = ("sensitivity", "specificity", "ppv", "npv")
_KEYS = {"model": pl.String, "subgroup": pl.String}
# A subgroup's name, or None for all visits.
Members = dict[str | None, np.ndarray]


def _fits(frame: pl.DataFrame, subgroup: Subgroup) -> np.ndarray:
    """No visit fits a condition on a column that a prepared table lacks."""
    age, complaint = (frame.get_column(name, default=pl.Series([None])) for name in ("age", "complaint"))
    age, complaint, conditions = age.cast(pl.Float64, strict=False), complaint.cast(pl.String), []
    if subgroup.min_age is not None:
        conditions.append(age >= subgroup.min_age)
    if subgroup.max_age is not None:
        conditions.append(age < subgroup.max_age + 1)
    if subgroup.complaints:
        patterns = [re.compile(pattern, re.IGNORECASE) for pattern in subgroup.complaints]
        texts = complaint.drop_nulls().unique()
        matching = [text for text in texts if any(each.search(text.replace("_", " ")) for each in patterns)]
        conditions.append(complaint.is_in(matching))
    fits = np.ones(frame.height, bool)
    for condition in conditions:
        fits &= condition.fill_null(False).to_numpy()
    return fits


def members_of(frame: pl.DataFrame, stated: dict[str, Subgroup]) -> Members:
    is_free, members = np.ones(frame.height, bool), {}
    for name in sorted(stated, key=lambda name: not stated[name].complaints):
        members[name] = is_free & _fits(frame, stated[name])
        is_free &= ~members[name]
    return {None: np.ones(frame.height, bool)} | {
        name: members[name] for name in stated if members[name].any()
    }


def showable(members: Members, cells: np.ndarray) -> Members:
    """Those whose counts by cell may be shown: none is small, nor is what they leave of the totals."""
    parts = {name: chosen for name, chosen in members.items() if name}
    rest = ~np.any([np.zeros(len(cells), bool), *parts.values()], axis=0)
    counts = np.array([np.bincount(cells[chosen], minlength=4) for chosen in (rest, *parts.values())])
    hidden = lines_to_hide(counts, anyway=np.arange(len(counts)) == 0)
    is_hidden: dict[str | None, bool] = dict(zip(parts, hidden[1:], strict=True))
    is_hidden[None] = bool(has_small(counts.sum(axis=0)))
    return {name: chosen for name, chosen in members.items() if not is_hidden[name]}


def _figures(fitted: Fitted, name: str, members: Members) -> Iterator[tuple[object, ...]]:
    """What would give a small count away is left out."""
    rows, context = fitted.rows["test"], fitted.candidates.context
    scored = Scored(rows.labels, fitted.risks(name, "test"), rows.patients, rows.patient_count)
    # Unless the study states an aim, the paper's table is at Youden's cut-off, whatever the worklist uses.
    aim = fitted.candidates.study.threshold
    cut_off = choose_threshold(fitted.rows["cv"].labels, fitted.risks(name, "cv"), aim.sensitivity, aim.share)
    is_flagged = scored.risks >= cut_off
    sized = showable(members, 0 * rows.labels)
    counted = showable(sized, rows.labels)
    yield None, "cut_off", cut_off, None, None
    yield from ((group, "visits", chosen.sum(), None, None) for group, chosen in sized.items())
    yield from ((group, "events", rows.labels[chosen].sum(), None, None) for group, chosen in counted.items())
    statistics = {
        (group, ("auroc",)): discrimination(scored.where(chosen))
        for group, chosen in members.items()
        if np.bincount(rows.labels[chosen], minlength=2).min() >= SMALLEST_COUNT
    } | {
        (group, _RATES): accuracy(scored.where(chosen), is_flagged[chosen])
        for group, chosen in showable(counted, 2 * rows.labels + is_flagged).items()
    }
    results = resample(statistics, rows.patient_count, context.effort.resamples, context.seed)
    for (group, metrics), found in results.items():
        yield from ((group, metric, *estimate(found[metric])) for metric in metrics)


def _curves(fitted: Fitted, name: str, members: Members) -> Iterator[tuple[object, ...]]:
    """A curve's steps would tell the counts of a subgroup, so it has one only where those are shown."""
    rows = fitted.rows["test"]
    scored = Scored(rows.labels, fitted.risks(name, "test"), rows.patients, rows.patient_count)
    for group, chosen in showable(showable(members, 0 * rows.labels), rows.labels).items():
        # With a single band, any model's curve would be the diagonal.
        if (bands := risk_bands(scored.where(chosen))).height > 1:
            yield from ((group, *point) for point in roc_points(bands).with_row_index().rows())


def subgroups(fitted: Fitted) -> dict[str, pl.DataFrame]:
    study = fitted.candidates.study
    members = members_of(fitted.rows["test"].frame, study.subgroups)
    names = [name for name, candidate in fitted.candidates.by_name.items() if candidate.competes]
    figures = [(name, *row) for name in names for row in _figures(fitted, name, members)]
    points = [(name, *row) for name in names for row in _curves(fitted, name, members)]
    is_youden = not (study.threshold.sensitivity or study.threshold.share)
    return {
        "subgroup_names": pl.DataFrame({"subgroup": list(study.subgroups)}, {"subgroup": pl.String}),
        "subgroup_figures": pl.DataFrame(figures, _KEYS | FIGURE, orient="row").with_columns(
            is_youden=is_youden
        ),
        "subgroup_curves": pl.DataFrame(points, _KEYS | {"point": int, "x": float, "y": float}, orient="row"),
    }
