"""The candidates that a study's data allows, with the columns and steps of each."""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from sklearn.base import BaseEstimator

from readmit_dag.database import measure_rows
from readmit_dag.errors import ReadmitError
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.features.facts import FACT_PREFIX
from readmit_dag.settings.effort import Effort
from readmit_dag.settings.recipe import Candidate
from readmit_dag.settings.study import Study
from readmit_dag.settings.toml_files import suggest
from readmit_dag.training.catalogue import MODELS, Context, step_names, step_words
from readmit_dag.training.files import SCORES
from readmit_dag.training.folds import Preparation
from readmit_dag.training.rows import IN_COHORT, TIME_FEATURES, Rows

_CONTINUOUS = ("vital", "lab", "further")
# Enough for 11 in the training rows of a fold too.
_PATIENTS_TO_KEEP = 4 * SMALLEST_COUNT


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def own_numbers(study: Study, rows: Rows) -> list[str]:
    """Own facts and measures stay though most rows lack them, unless a median would be a few patients'."""
    if study.table:
        return []
    measures = {f"{name}_last" for name in study.features.measures}
    return [
        column.name
        for column in rows.inputs
        if (column.name in measures or column.name.startswith(FACT_PREFIX))
        and rows.frame["patient_id"].filter(column.is_not_null()).n_unique() >= _PATIENTS_TO_KEEP
    ]


class CandidateSet:
    def __init__(
        self,
        study: Study,
        effort: Effort,
        columns: list[str],
        mostly_missing: Collection[str] = (),
        own: Collection[str] = (),
        has_wider: bool = False,
    ) -> None:
        self.study, self._columns, self._has_wider = study, columns, has_wider
        effort = replace(effort, folds=min(effort.folds, study.max_folds or effort.folds))
        kept = self._matching([*study.features.keep, *own])
        self.context = Context(study.seed, effort, self._measured(), kept, study.damip, tuple(columns))
        usable = tuple(name for name in columns if name not in study.features.only_in_rule)
        self._sets = {"all": usable} | {name: self._feature_set(name) for name in study.feature_sets}
        # A rule such as LACE would look weak where it is only unknown.
        for name in SCORES:
            if set(self._sets.get(name, ())) <= {*mostly_missing, *TIME_FEATURES}:
                self._sets[name] = ()
        self.by_name = self._possible(effort)
        for name, candidate in self.by_name.items():
            if candidate.parameters:
                self._refuse_unknown_parameters(name, candidate)

    def _matching(self, patterns: Iterable[str], key: str | None = None) -> tuple[str, ...]:
        """With the `key` that a user wrote them under, each pattern must match."""
        matched = set()
        for pattern in patterns:
            found = [column for column in self._columns if column == pattern or fnmatchcase(column, pattern)]
            if key and not found:
                advice = suggest(pattern, self._columns)
                raise ReadmitError(f'{self.study.name}.toml: {key}: no feature "{pattern}". {advice}')
            matched.update(found)
        return tuple(column for column in self._columns if column in matched)

    def _measured(self) -> tuple[str, ...]:
        """The continuous vitals and labs, which alone may be fenced."""
        if self.study.features.continuous or self.study.table:
            return self._matching(self.study.features.continuous, "features.continuous")
        measures = [
            row["measure"]
            for row in measure_rows(self.study.features.measures)
            if row["category"] in _CONTINUOUS
        ]
        return self._matching(f"{measure}_*" for measure in [*measures, "mean_pressure"] if measure != "pain")

    def _feature_set(self, name: str) -> tuple[str, ...]:
        patterns = self.study.feature_sets[name]
        found = self._matching(patterns, f"feature_sets.{name}" if name in self.study.own_sets else None)
        found = tuple(
            each for each in found if each in patterns or each not in self.study.features.only_in_rule
        )
        # A set that names a time feature is for a study with windows alone.
        if any(time in patterns and time not in found for time in TIME_FEATURES):
            return ()
        return self._matching([*found, *TIME_FEATURES]) if found else ()

    def _possible(self, effort: Effort) -> dict[str, Candidate]:
        candidates = dict(self.study.candidates)
        for name, grid in self.study.grids.items():
            candidates |= islice(grid.cells(name).items(), effort.grid_cells)
        voters = {member for candidate in candidates.values() for member in candidate.vote}
        possible: dict[str, Candidate] = {}
        for name, stated in candidates.items():
            outliers = stated.outliers if self.context.fenced else "keep"
            candidate = stated.model_copy(
                update={"outliers": outliers, "wider": stated.wider and self._has_wider}
            )
            # With nothing to fence, or no wider rows, a candidate may be no more than another one.
            is_repeat = candidate != stated and candidate in possible.values() and name not in voters
            if self._sets[candidate.features] and not is_repeat:
                possible[name] = candidate
        return {name: found for name, found in possible.items() if set(found.vote) <= possible.keys()}

    def _refuse_unknown_parameters(self, name: str, candidate: Candidate) -> None:
        known = MODELS[str(candidate.model)].make(self.context).get_params()
        for parameter in candidate.parameters.keys() - known.keys():
            where = f"{self.study.name}.toml: candidates.{name}.parameters"
            raise ReadmitError(f'{where}: no parameter "{parameter}". {suggest(parameter, known)}')

    def preparation(self, name: str) -> Preparation:
        candidate = self.by_name[name]
        return self._sets[candidate.features] + (IN_COHORT,) * candidate.wider, *step_names(candidate)

    def by_preparation(self) -> Iterator[tuple[Preparation, list[Preparation], list[str]]]:
        """Each preparation, those still to come, and its candidates. Shared steps are adjacent."""
        names: dict[Preparation, list[str]] = {}
        for name, candidate in self.by_name.items():
            if candidate.model:
                names.setdefault(self.preparation(name), []).append(name)
        ordered = sorted(names)
        for done, preparation in enumerate(ordered, 1):
            yield preparation, ordered[done:], names[preparation]

    def model(self, name: str, searched: dict[str, Any]) -> BaseEstimator:
        candidate = self.by_name[name]
        return MODELS[str(candidate.model)].make(self.context).set_params(**searched, **candidate.parameters)

    def space(self, name: str) -> dict[str, list[Any]]:
        candidate = self.by_name[name]
        space = MODELS[str(candidate.model)].space if candidate.search != "none" else {}
        return {
            parameter: values for parameter, values in space.items() if parameter not in candidate.parameters
        }

    @property
    def rule_candidate(self) -> str | None:
        """The one that gives the study's small rule."""
        return next((name for name, one in self.by_name.items() if one.select == "swarm"), None)

    def members(self, name: str) -> tuple[str, ...]:
        return self.by_name[name].vote or (name,)

    def only(self, name: str) -> "CandidateSet":
        """With just that candidate and its members."""
        few = copy(self)
        few.by_name = {each: self.by_name[each] for each in (*self.members(name), name)}
        return few

    def title(self, name: str) -> str:
        candidate = self.by_name[name]
        if candidate.title == "Simple rule" and self._sets[candidate.features] == ("lace",):
            return "Simple rule: LACE"
        if candidate.title:
            return candidate.title
        models = [MODELS[str(self.by_name[member].model)].words for member in self.members(name)]
        kind = "stack" if candidate.search == "stack" else "vote"
        title = f"{kind} of {_listed(models)}" if candidate.vote else models[0]
        if candidate.search in ("random", "bayesian"):
            title = f"tuned {title}"
        if len(self._sets[candidate.features]) < len(self._sets["all"]):
            title += f" on the {candidate.features.replace('_', ' ')} features"
        if steps := step_words(candidate) + ["the wider population's rows"] * candidate.wider:
            title += f", with {_listed(steps)}"
        return title[0].upper() + title[1:]
