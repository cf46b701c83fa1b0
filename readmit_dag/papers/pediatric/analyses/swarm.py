"""The pediatric paper's results: what the swarm found, on all rows and by site and acuity, and its rivals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from imblearn.pipeline import Pipeline
from sklearn.base import clone

from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.calibration import choose_threshold
from readmit_dag.evaluation.metrics import Scored, auroc, discrimination
from readmit_dag.papers.pediatric.group_accuracy import (
    HELD_OUT_SCHEMA,
    accuracy_schema,
    group_accuracy,
    held_out_accuracy,
)
from readmit_dag.papers.pediatric.site_rates import site_rates
from readmit_dag.training.catalogue import MODELS
from readmit_dag.training.files import LEAST_HELD_OUT, LEAST_TO_TRAIN
from readmit_dag.training.fitted import Fitted, Split
from readmit_dag.training.folds import Fold, TransformedFold
from readmit_dag.training.rows import Rows

_ALL_ROWS = "all"
_RIVALS = "against_damip"
_ACUITIES = {"1": "1", "2": "2", "3": "3", "4": "4–5", "5": "4–5"}

_SUBSET = (
    {"factors": pl.List(pl.String), "qualifies": pl.Boolean} | accuracy_schema("searched") | HELD_OUT_SCHEMA
)
_SCHEMAS: dict[str, dict[str, Any]] = {
    "swarm_searches": dict.fromkeys(["search", "event", "solver", "status"], pl.String)
    | dict.fromkeys(["columns", "qualifying"], pl.Int32)
    | dict.fromkeys(["alpha", "min_accuracy", "auroc", "auroc_low", "auroc_high"], pl.Float64)
    | _SUBSET,
    "swarm_subsets": {"listing": pl.String} | _SUBSET,
    "swarm_factors": {"search": pl.String, "feature": pl.String, "share": pl.Float64},
    "swarm_rivals": dict.fromkeys(["model", "classifier", "threshold"], pl.String) | HELD_OUT_SCHEMA,
    "swarm_site_rivals": dict.fromkeys(["search", "model", "classifier"], pl.String)
    | {"auroc": pl.Float64}
    | HELD_OUT_SCHEMA,
}


@dataclass(frozen=True)
class _Search:
    """A fitted swarm and rule, with the rows as the swarm saw them and the held-out ones prepared alike."""

    name: str
    pipeline: Pipeline
    prepared: TransformedFold
    held_out: Rows

    def _names(self) -> np.ndarray:
        return self.pipeline[:-2].get_feature_names_out()

    def subset(self, found: dict[str, Any]) -> dict[str, Any]:
        """Held-out accuracy is shown beside the searched one. Nothing is chosen on it."""
        rows, columns, swarm = self.prepared, found["features"], self.pipeline["swarm"]
        rule = self.pipeline["model"]
        if columns != swarm.best_["features"]:
            rule = clone(swarm.estimator_).fit(rows.training[:, columns], rows.labels)
        sizes = np.bincount(rows.labels)
        return {
            "factors": self._names()[columns].tolist(),
            "qualifies": found["qualifies"],
            **group_accuracy("searched", np.rint(found["group_accuracy"] * sizes).astype(int), sizes),
            **held_out_accuracy(self.held_out.labels, rule.assign(rows.validation[:, columns])),
        }

    def summary(self, resamples: int, seed: int) -> dict[str, Any]:
        swarm, rule, rows = self.pipeline["swarm"], self.pipeline["model"], self.held_out
        scores = rule.decision_function(swarm.transform(self.prepared.validation))
        ranking = discrimination(Scored(rows.labels, scores, rows.patients, rows.patient_count))
        found = estimate(resample({"rule": ranking}, rows.patient_count, resamples, seed)["rule"]["auroc"])
        return {
            "search": self.name,
            "solver": rule.solver_,
            "status": rule.status_,
            "alpha": rule.alpha,
            "min_accuracy": swarm.min_accuracy,
            "columns": swarm.n_features_in_,
            "qualifying": swarm.n_qualifying_,
            **dict(zip(("auroc", "auroc_low", "auroc_high"), found, strict=True)),
            **self.subset(swarm.best_),
        }

    def frequencies(self) -> Iterator[dict[str, Any]]:
        names, shares = self._names(), self.pipeline["swarm"].feature_frequencies_
        for column in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]:
            yield {"search": self.name, "feature": names[column], "share": shares[column]}


def _subgroups(fitted: Fitted) -> Iterator[tuple[str, dict[Split, Rows]]]:
    """Each site and acuity that has as many events as a study needs, and is not all of the rows."""
    settings, everyone = fitted.candidates.study.damip, fitted.rows["cv"].frame
    acuity = pl.col(settings.acuity).cast(pl.Float64, strict=False).cast(pl.Int32, strict=False)
    values = {
        ("site", settings.site): pl.col(settings.site).cast(pl.String).str.strip_suffix(".0"),
        ("acuity", settings.acuity): acuity.cast(pl.String).replace_strict(_ACUITIES, default=None),
    }
    for (kind, column), value in values.items():
        if column not in everyone.columns:
            continue
        for level in everyone.select(value).to_series().drop_nulls().unique().sort():
            rows = {split: Rows(whole.frame.filter(value == level)) for split, whole in fitted.rows.items()}
            train, test = (np.bincount(part.labels, minlength=2).min() for part in rows.values())
            is_a_part = rows["cv"].frame.height < everyone.height
            if is_a_part and train >= LEAST_TO_TRAIN and test >= LEAST_HELD_OUT:
                yield f"{kind} {level}", rows


def _searches(fitted: Fitted, name: str) -> Iterator[_Search]:
    candidates, preparation = fitted.candidates, fitted.candidates.preparation(name)
    for search, rows in [(_ALL_ROWS, fitted.rows), *_subgroups(fitted)]:
        everyone = np.ones(len(rows["cv"].labels), bool)
        fold = Fold(rows["cv"], everyone, candidates.context, rows["test"].inputs)
        before_swarm = fold.prepared(preparation[:-1], later=[preparation])
        if search == _ALL_ROWS:
            (pipeline,) = fitted.models[name].pipelines
        else:
            selected = fold.prepared(preparation, on_progress=_within(search, fitted))
            pipeline, _ = selected.fit(candidates.model(name, {}))
        yield _Search(search, pipeline, before_swarm, rows["test"])


def _within(search: str, fitted: Fitted) -> Callable[[str], None]:
    # Progress may reach a log, so it names the kind of search and no value of the extract.
    return lambda doing: fitted.on_progress(f"by {search.partition(' ')[0]}, {doing}")


def _rivals(fitted: Fitted, sensitivity: float) -> Iterator[dict[str, Any]]:
    """A threshold that matches the rule's sensitivity comes from out-of-fold scores."""
    for name, candidate in fitted.candidates.by_name.items():
        if candidate.group == _RIVALS and candidate.model:
            matched = choose_threshold(fitted.rows["cv"].labels, fitted.scores["cv"][name], sensitivity)
            for kind, threshold in {"default": 0.5, "matched": matched}.items():
                answers = (fitted.scores["test"][name] >= threshold).astype(int)
                found = {"model": name, "classifier": MODELS[candidate.model].words, "threshold": kind}
                yield found | held_out_accuracy(fitted.rows["test"].labels, answers)


def _rivals_within(fitted: Fitted, search: str, rows: dict[Split, Rows]) -> Iterator[dict[str, Any]]:
    """Fitted on one site's rows, as its rule is. They have no out-of-fold scores to match a threshold on."""
    candidates, labels = fitted.candidates, rows["test"].labels
    fold = Fold(rows["cv"], np.ones(len(rows["cv"].labels), bool), candidates.context, rows["test"].inputs)
    for name, candidate in candidates.by_name.items():
        if candidate.group == _RIVALS and candidate.model:
            preparation = candidates.preparation(name)
            prepared = fold.prepared(preparation, later=[preparation])
            scores = prepared.scores(candidates.model(name, fitted.parameters[name]))
            found = {"search": search, "model": name, "classifier": MODELS[candidate.model].words}
            ranking = {"auroc": auroc(labels, scores, rows["test"].strata)}
            yield found | ranking | held_out_accuracy(labels, (scores >= 0.5).astype(int))


def swarm(fitted: Fitted) -> dict[str, pl.DataFrame]:
    candidates, name = fitted.candidates, fitted.candidates.rule_candidate
    if name is None:
        return {}
    tables: dict[str, list[dict[str, Any]]] = {table: [] for table in _SCHEMAS}
    for search in _searches(fitted, name):
        summary = search.summary(candidates.context.effort.resamples, candidates.context.seed)
        tables["swarm_searches"].append(summary | {"event": candidates.study.damip.event})
        tables["swarm_factors"] += search.frequencies()
        selector, listings = search.pipeline["swarm"], {}
        if search.name == _ALL_ROWS:
            listings["by size"] = selector.best_by_size_
            listings["qualifying"] = [found for found in selector.subsets_ if found["qualifies"]]
            tables["swarm_rivals"] += _rivals(fitted, search.pipeline["model"].group_accuracy_[1])
        elif search.name.startswith("site"):
            listings[f"by size, {search.name}"] = selector.best_by_size_
        for listing, subsets in listings.items():
            tables["swarm_subsets"] += [{"listing": listing} | search.subset(found) for found in subsets]
    for search_name, rows in _subgroups(fitted):
        if search_name.startswith("site"):
            tables["swarm_site_rivals"] += _rivals_within(fitted, search_name, rows)
    everyone = pl.concat(rows.frame for rows in fitted.rows.values())
    found = {table: pl.DataFrame(rows, schema=_SCHEMAS[table]) for table, rows in tables.items()}
    return found | {"swarm_site_rates": site_rates(everyone, candidates.study)}
