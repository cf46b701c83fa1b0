"""What each preprocessing choice does, from pairs of candidates that differ in that choice alone."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

import numpy as np
import polars as pl

from readmit_dag.evaluation.bootstrap import Statistics, estimate, resample
from readmit_dag.evaluation.metrics import Scored, discrimination_within
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.catalogue import MODELS, STEPS, step_words
from readmit_dag.training.fitted import Fitted
from readmit_dag.training.rows import IN_COHORT

ALL_MODELS = "all models"
_SCHEMA = dict.fromkeys(["choice", "models"], pl.String) | {"pairs": pl.Int32, "metric": pl.String}
_SCHEMA |= dict.fromkeys(["value", "low", "high"], pl.Float64)


def _choice_between(candidates: CandidateSet, plain: str, other: str) -> str | None:
    """The one thing that `other` has beyond `plain`, if there is just one."""
    first, second = candidates.by_name[plain], candidates.by_name[other]
    is_same_model = (first.model, first.search, first.parameters) == (
        second.model,
        second.search,
        second.parameters,
    )
    if first.vote or not is_same_model or "rule" in (first.features, second.features):
        return None
    columns, more_columns = (set(candidates.preparation(name)[0]) for name in (plain, other))
    steps, more_steps = set(step_words(first)), set(step_words(second))
    if columns == more_columns and steps < more_steps and len(more_steps - steps) == 1:
        return (more_steps - steps).pop()
    if first.wider != second.wider:
        is_only_choice = columns | {IN_COHORT} == more_columns and steps == more_steps
        return "learning from the wider population" if is_only_choice else None
    if columns < more_columns and steps == more_steps:
        return f"features beyond the {first.features.replace('_', ' ')} ones"
    return None


def matched_pairs(candidates: CandidateSet) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """By choice and model, and for all models together where there are several."""
    by_choice: dict[str, dict[str, list[tuple[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for plain, other in permutations(candidates.by_name, 2):
        if choice := _choice_between(candidates, plain, other):
            by_choice[choice][MODELS[str(candidates.by_name[plain].model)].words].append((plain, other))
    pairs = {}
    in_order = ["", *(step.words for step in STEPS.values())]
    for choice in sorted(by_choice, key=lambda words: in_order.index(words if words in in_order else "")):
        by_model = by_choice[choice]
        if len(by_model) > 1:
            pairs[choice, ALL_MODELS] = [pair for found in by_model.values() for pair in found]
        pairs |= {(choice, model): found for model, found in by_model.items()}
    return pairs


def _statistics(fitted: Fitted, name: str) -> Statistics:
    rows, scores = fitted.rows["cv"], fitted.scores["cv"][name]
    scored = Scored(rows.labels, scores, rows.patients, rows.patient_count)
    ranking = discrimination_within(scored, rows.strata)
    errors = [(risks - rows.labels) ** 2 for risks in (scores, fitted.risks(name, "cv"))]
    totals = scored.totals(np.ones(len(scores)), scores, *errors)

    def statistics(weights: np.ndarray) -> dict[str, np.ndarray]:
        count, *sums = totals @ weights
        means = zip(("mean_score", "brier_before_calibration", "brier"), sums, strict=True)
        return ranking(weights) | {metric: total / count for metric, total in means}

    return statistics


def _differences(fitted: Fitted) -> Iterator[tuple[object, ...]]:
    pairs, context = matched_pairs(fitted.candidates), fitted.candidates.context
    names = {name for found in pairs.values() for pair in found for name in pair}
    statistics = {name: _statistics(fitted, name) for name in names}
    results = resample(statistics, fitted.rows["cv"].patient_count, context.effort.resamples, context.seed)
    for (choice, models), found in pairs.items():
        for metric in results[found[0][0]]:
            differences = [results[other][metric] - results[plain][metric] for plain, other in found]
            yield choice, models, len(found), metric, *estimate(np.mean(differences, axis=0))


def effects(fitted: Fitted) -> dict[str, pl.DataFrame]:
    """Out of fold, since an analyst will choose by these, and nothing is chosen on held-out rows."""
    return {"effects": pl.DataFrame(list(_differences(fitted)), schema=_SCHEMA, orient="row")}
