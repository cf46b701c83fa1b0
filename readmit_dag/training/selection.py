"""Cross-validates a study's candidates and chooses one. Held-out rows never come here."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from readmit_dag.evaluation.bootstrap import resample, standard_error
from readmit_dag.evaluation.metrics import Scored, auroc, discrimination_within
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.catalogue import complexity
from readmit_dag.training.folds import Fold, Preparation, TransformedFold
from readmit_dag.training.parallel import in_parallel, on_cluster_or_here
from readmit_dag.training.rows import Rows
from readmit_dag.training.search import Parameters, search, stack_weights, weightings

# Enough for a standard error to within 5%.
_RESAMPLES_FOR_CHOICE = 200


@dataclass(frozen=True)
class CandidateResult:
    """A candidate's out-of-fold scores, with what gave them: its parameters, or its members' weights."""

    scores: np.ndarray
    parameters: Parameters = field(default_factory=dict)
    is_searched: bool = False


class ModelSelection:
    def __init__(self, candidates: CandidateSet, rows: Rows, on_progress: Callable[[str], None]) -> None:
        self.candidates, self.rows, self.on_progress = candidates, rows, on_progress
        self._effort, self._seed = candidates.context.effort, candidates.context.seed
        self.fold_of_row = rows.folds(self._effort.folds, self._seed)
        self._folds = [
            Fold(rows, self.fold_of_row != number, candidates.context) for number in range(self._effort.folds)
        ]

    def run(self) -> dict[str, CandidateResult]:
        results: dict[str, CandidateResult] = {}
        for preparation, later, names in self.candidates.by_preparation():
            prepared = self._prepared(preparation, later)
            for name in names:
                self.on_progress(f"{name} ({len(results) + 1} of {len(self.candidates.by_name)})")
                results[name] = self._search(name, prepared)
            del prepared
        for name, candidate in self.candidates.by_name.items():
            if candidate.vote:
                members = {member: results[member] for member in candidate.vote}
                is_stack = candidate.search == "stack"
                results[name] = self._stack(members) if is_stack else self._vote(members, candidate.search)
        return {name: results[name] for name in self.candidates.by_name}

    def _prepared(self, preparation: Preparation, later: list[Preparation]) -> list[TransformedFold]:
        def prepare(number: int, fold: Fold) -> TransformedFold:
            place = f"fold {number} of {len(self._folds)}"
            prepared = fold.prepared(preparation, later, lambda doing: self.on_progress(f"{place}, {doing}"))
            return prepared.for_trials()

        tasks = enumerate(self._folds, 1)
        # A swarm shares its own restarts among the workers, so its folds take turns.
        return [prepare(*task) for task in tasks] if "swarm" in preparation else in_parallel(prepare, tasks)

    def _auroc(self, result: CandidateResult) -> float:
        return auroc(self.rows.labels, result.scores, self.rows.strata)

    def _search(self, name: str, prepared: list[TransformedFold]) -> CandidateResult:
        tried: list[tuple[float, CandidateResult]] = []

        def objective(trials: list[Parameters]) -> list[float]:
            tasks = [(fold, self.candidates.model(name, trial)) for trial in trials for fold in prepared]
            fold_scores = iter(on_cluster_or_here(TransformedFold.scores, tasks))
            for trial in trials:
                result = CandidateResult(np.empty(len(self.fold_of_row)), trial)
                for number in range(len(prepared)):
                    result.scores[self.fold_of_row == number] = next(fold_scores)
                tried.append((self._auroc(result), result))
            return [found for found, _ in tried[-len(trials) :]]

        kind = self.candidates.by_name[name].search
        search(kind, self.candidates.space(name), self._effort.trials, self._seed, objective)
        _, best = max(tried, key=lambda trial: trial[0])
        return replace(best, is_searched=len(tried) > 1)

    def _vote(self, members: dict[str, CandidateResult], kind: str) -> CandidateResult:
        scores = np.array([member.scores for member in members.values()])
        options = weightings(len(members), self._seed)[: 1 if kind == "none" else None]
        is_searched = len(options) > 1 or any(member.is_searched for member in members.values())
        votes = (
            CandidateResult(
                np.average(scores, axis=0, weights=weights),
                dict(zip(members, weights, strict=True)),
                is_searched,
            )
            for weights in options
        )
        return max(votes, key=self._auroc)

    def _stack(self, members: dict[str, CandidateResult]) -> CandidateResult:
        """Each fold is scored with weights from the other folds. A member with no weight is left out."""
        scores, labels = np.array([member.scores for member in members.values()]), self.rows.labels
        stacked = np.empty(len(labels))
        for number in range(len(self._folds)):
            own = self.fold_of_row == number
            weights = stack_weights(scores[:, ~own], labels[~own])
            stacked[own] = np.average(scores[:, own], axis=0, weights=weights)
        learned = zip(members, stack_weights(scores, labels).tolist(), strict=True)
        return CandidateResult(stacked, {name: weight for name, weight in learned if weight}, True)

    def choose(self, results: dict[str, CandidateResult]) -> str:
        """The simplest candidate within one paired standard error of the best."""
        rows = self.rows
        statistics = {
            name: discrimination_within(
                Scored(rows.labels, result.scores, rows.patients, rows.patient_count), rows.strata
            )
            for name, result in results.items()
            if self.candidates.by_name[name].competes
        }
        resampled = resample(statistics, rows.patient_count, _RESAMPLES_FOR_CHOICE, self._seed)
        aurocs = {name: found["auroc"] for name, found in resampled.items()}
        best = max(aurocs.values(), key=lambda values: values[0])
        close = [
            name for name, values in aurocs.items() if best[0] - values[0] <= standard_error(best - values)
        ]
        return min(close, key=lambda name: (complexity(self.candidates.by_name[name]), -aurocs[name][0]))
