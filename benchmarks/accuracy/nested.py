"""The product's whole protocol inside one outer fold, whose patients take no part in any choice or fit."""

from copy import copy
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.accuracy.peer import fold_of
from readmit_dag.settings.project import load_project
from readmit_dag.training.candidates import CandidateSet, own_numbers
from readmit_dag.training.fitted import fit_all
from readmit_dag.training.parallel import fitting_on
from readmit_dag.training.rows import Rows
from readmit_dag.training.selection import ModelSelection


def only(candidates: CandidateSet, names) -> CandidateSet:
    some = copy(candidates)
    some.by_name = {name: candidates.by_name[name] for name in names}
    return some


def silent(doing: str) -> None:
    pass


def training_set_of(folder: Path, study: str) -> Path:
    (training_set,) = (folder / "output/state/training_sets" / study).glob("[!.]*")
    return training_set


def _chosen_risks(
    candidates: CandidateSet, rows: Rows, judged: Rows, results: dict
) -> tuple[str, np.ndarray]:
    chosen = ModelSelection(candidates, rows, silent).choose(results)
    scores = {name: result.scores for name, result in results.items()}
    parameters = {name: result.parameters for name, result in results.items()}
    needed = only(candidates, [*candidates.members(chosen), chosen])
    return chosen, fit_all(needed, rows, judged, scores, parameters, silent).risks(chosen, "test")


def outer_fold(folder: Path, study_name: str, fold: int) -> pl.DataFrame:
    """Each row's risk from the chosen model: `ours`, and `narrow` where no candidate has wider rows."""
    project = load_project(folder)
    study = project.studies[study_name]
    everyone = Rows.to_train_on(training_set_of(folder, study_name))
    is_judged = everyone.frame["patient_id"].map_elements(fold_of, pl.Int64) == fold
    judged, rows = Rows(everyone.frame.filter(is_judged)), Rows(everyone.frame.filter(~is_judged))
    described = study, project.effort, rows.inputs.columns, rows.mostly_missing, own_numbers(study, rows)
    with fitting_on(1):
        candidates = CandidateSet(*described)
        results = ModelSelection(candidates, rows, silent).run()
        narrow = ours = _chosen_risks(candidates, rows, judged, results)
        if everyone.wider is not None:
            rows = Rows(
                rows.frame, everyone.wider.join(judged.frame, "patient_id", "anti", maintain_order="left")
            )
            candidates = CandidateSet(*described, has_wider=True)
            # The others' results stand, since they learn from the cohort alone.
            changed = [
                name
                for name in candidates.by_name
                if any(candidates.by_name[member].wider for member in candidates.members(name))
            ]
            results |= ModelSelection(only(candidates, changed), rows, silent).run()
            ours = _chosen_risks(candidates, rows, judged, results)
    return judged.frame.select("encounter_id").with_columns(
        ours=ours[1], narrow=narrow[1], chosen=pl.lit(ours[0]), chosen_if_narrow=pl.lit(narrow[0])
    )
