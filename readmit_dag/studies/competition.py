"""Cross-validates a study's candidates and chooses one. Held-out rows never come here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from readmit_dag.evaluation.bootstrap import resample, standard_error
from readmit_dag.evaluation.metrics import Scored, auroc, discrimination_within
from readmit_dag.studies.catalogue import MODELS, complexity
from readmit_dag.studies.folds import Fold, Prepared
from readmit_dag.studies.lineup import Lineup, in_parallel
from readmit_dag.studies.rows import Rows

# Enough for a standard error to within 5%.
_RESAMPLES_FOR_CHOICE = 200


@dataclass(frozen=True)
class Entry:
    """A candidate's out-of-fold scores, with the parameters that gave them."""

    scores: np.ndarray
    parameters: dict[str, Any] = field(default_factory=dict)
    is_searched: bool = False


class Competition:
    def __init__(self, lineup: Lineup, rows: Rows, on_progress: Callable[[str], None]) -> None:
        self.lineup, self.rows, self.on_progress = lineup, rows, on_progress
        context = lineup.context
        self.fold_of_row = rows.folds(context.effort.folds, context.seed)
        held_back = [self.fold_of_row == number for number in range(context.effort.folds)]
        self._folds = [Fold(rows, ~is_held, rows.inputs.filter(is_held), context) for is_held in held_back]

    def run(self) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for preparation, names in self.lineup.by_preparation():
            prepared = in_parallel(Fold.prepared, [(fold, *preparation) for fold in self._folds])
            for name in names:
                self.on_progress(f"{name} ({len(entries) + 1} of {len(self.lineup.candidates)})")
                entries[name] = self._search(name, prepared)
        for name, candidate in self.lineup.candidates.items():
            if candidate.vote:
                members = [entries[member] for member in candidate.vote]
                scores = np.mean([member.scores for member in members], axis=0)
                entries[name] = Entry(scores, is_searched=any(member.is_searched for member in members))
        return {name: entries[name] for name in self.lineup.candidates}

    def _search(self, name: str, prepared: list[Prepared]) -> Entry:
        candidate = self.lineup.candidates[name]
        trials = list(ParameterGrid(MODELS[str(candidate.model)].space if candidate.search == "grid" else {}))
        entries = [
            Entry(self._out_of_fold(name, trial, prepared), trial, len(trials) > 1) for trial in trials
        ]
        return max(entries, key=lambda entry: auroc(self.rows.labels, entry.scores, self.rows.strata))

    def _out_of_fold(self, name: str, parameters: dict[str, Any], prepared: list[Prepared]) -> np.ndarray:
        fits = in_parallel(Prepared.fit, [(fold, self.lineup.model(name, parameters)) for fold in prepared])
        scores = np.empty(len(self.fold_of_row))
        for number, (_, fold_scores) in enumerate(fits):
            scores[self.fold_of_row == number] = fold_scores
        return scores

    def choose(self, entries: dict[str, Entry]) -> str:
        """The simplest candidate within one paired standard error of the best."""
        rows = self.rows
        statistics = {
            name: discrimination_within(
                Scored(rows.labels, entry.scores, rows.patients, rows.patient_count), rows.strata
            )
            for name, entry in entries.items()
        }
        resampled = resample(statistics, rows.patient_count, _RESAMPLES_FOR_CHOICE, self.lineup.context.seed)
        aurocs = {name: found["auroc"] for name, found in resampled.items()}
        best = max(aurocs.values(), key=lambda values: values[0])
        close = [
            name for name, values in aurocs.items() if best[0] - values[0] <= standard_error(best - values)
        ]
        return min(close, key=lambda name: (complexity(self.lineup.candidates[name]), -aurocs[name][0]))
