"""The protocol: compare candidates on the training rows; then fit, calibrate, and score the held-out rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from readmit_dag.evaluation.metrics import auroc
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary
from readmit_dag.studies.small_rule import SmallRule
from readmit_dag.training.candidates import CandidateSet, own_numbers
from readmit_dag.training.files import (
    OUT_OF_FOLD_FILE,
    PREDICTIONS_FILE,
    ROWS_FILE,
    SIMPLE_RULE,
    SIMPLE_RULE_FOLDER,
)
from readmit_dag.training.fitted import Analysis, Fitted, Split, fit_all
from readmit_dag.training.over_time import check_over_time
from readmit_dag.training.parallel import fitting_on
from readmit_dag.training.reference_predictions import write_reference_predictions
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import STRATUM, Rows, at_discharge, read_frame
from readmit_dag.training.selection import ModelSelection
from readmit_dag.training.stability import stability
from readmit_dag.training.swarm import refuse_unfit_settings


@dataclass(frozen=True)
class TrainingJob:
    project: Project
    study: Study
    training_set: Path
    has_real_dates: bool
    on_progress: Callable[[str], None]

    def rows_and_candidates(self) -> tuple[Rows, CandidateSet]:
        rows = Rows.to_train_on(self.training_set)
        columns, own = rows.inputs.columns, own_numbers(self.study, rows)
        return rows, CandidateSet(
            self.study, self.project.effort, columns, rows.mostly_missing, own, rows.wider is not None
        )


def cross_validate(job: TrainingJob, folder: Path) -> Summary:
    """Write every candidate's out-of-fold scores, and tell how each did and which is chosen."""
    rows, candidates = job.rows_and_candidates()
    refuse_unfit_settings(job.study, rows)
    with fitting_on(job.project.settings.workers, job.project.settings.scheduler):
        selection = ModelSelection(candidates, rows, job.on_progress)
        results = selection.run()
        chosen = selection.choose(results)
    scores = {f"score_{name}": result.scores for name, result in results.items()}
    pl.DataFrame({"fold": selection.fold_of_row, **scores}).write_parquet(folder / OUT_OF_FOLD_FILE)
    is_headline = rows.frame.select(at_discharge(job.study.headline_window)).to_series().to_numpy()
    headline = (values[is_headline] for values in (rows.labels, results[chosen].scores, rows.strata))
    return {
        "chosen": chosen,
        # Unlike the mean over windows, this can be compared between efforts, and with the nightly scores.
        "out_of_fold_auroc": auroc(*headline),
        "candidates": {
            name: {
                "title": candidates.title(name),
                "auroc": auroc(rows.labels, result.scores, rows.strata),
                "parameters": result.parameters,
                "is_searched": result.is_searched,
                "competes": candidates.by_name[name].competes,
            }
            for name, result in results.items()
        },
    }


def _predictions(fitted: Fitted, name: str, split: Split) -> pl.DataFrame:
    frame, risks = fitted.rows[split].frame, fitted.risks(name, split)
    return frame.select(
        pl.lit(name).alias("model"),
        "encounter_id",
        "patient_id",
        *STRATUM,
        "label",
        split=pl.lit(split),
        risk=risks,
        is_flagged=risks >= fitted.models[name].calibration.threshold_of_each_row(frame),
    ).filter(pl.col("risk").is_not_nan())


def _as_trained(candidates: CandidateSet, rows: Rows, chosen: str) -> Summary:
    """What reports say of the recipe and the effort, which may change while the model stays in service."""
    members = candidates.members(chosen)
    is_wider = any(candidates.by_name[name].wider for name in members)
    return {
        "folds": candidates.context.effort.folds,
        "wider_rows": rows.with_wider.frame.height - rows.frame.height if is_wider else 0,
        "is_calibrated_as_refitted": True,
        "encodings": sorted({candidates.by_name[name].encoding for name in members}),
        "rule_columns": list(candidates.preparation(SIMPLE_RULE)[0])
        if SIMPLE_RULE in candidates.by_name
        else [],
        "threshold_aim": candidates.study.threshold_aim.model_dump(),
    }


def _save(model: RiskModel, rows: Rows, folder: Path) -> None:
    model.save(folder)
    write_reference_predictions(model, rows, folder)


def fit_and_save(
    job: TrainingJob, selection: Mapping[str, Any], analyses: Mapping[str, Analysis], folder: Path
) -> Summary:
    """`selection` is what `cross_validate` told, and its file is in the folder already.

    The recipe's analyses run here, while every candidate is at hand, and are kept with the model.
    """
    rows, candidates = job.rows_and_candidates()
    held_out, saved = Rows.read(job.training_set, "test"), read_frame(folder / OUT_OF_FOLD_FILE)
    out_of_fold = {name: saved[f"score_{name}"].to_numpy() for name in candidates.by_name}
    parameters = {name: found["parameters"] for name, found in selection["candidates"].items()}
    chosen = selection["chosen"]
    (folder / RESULTS_FOLDER).mkdir()
    # Of what is fitted here, only a swarm goes to a cluster.
    scheduler = job.project.settings.scheduler if candidates.rule_candidate else None
    with fitting_on(job.project.settings.workers, scheduler):
        fitted = fit_all(candidates, rows, held_out, out_of_fold, parameters, job.on_progress)
        model = fitted.models[chosen]
        _save(model, rows, folder)
        if SIMPLE_RULE in fitted.models and chosen != SIMPLE_RULE:
            (folder / SIMPLE_RULE_FOLDER).mkdir()
            _save(fitted.models[SIMPLE_RULE], rows, folder / SIMPLE_RULE_FOLDER)
        if rule := candidates.rule_candidate:
            SmallRule.of(fitted.models[rule].pipelines[0], job.study.damip.event).save(folder)
        for doing, analysis in analyses.items():
            job.on_progress(doing)
            for name, table in analysis(fitted).items():
                table.write_parquet(folder / RESULTS_FOLDER / f"{name}.parquet")
        if not job.study.role:
            stability(fitted, chosen).write_parquet(folder / RESULTS_FOLDER / "stability.parquet")
        if job.has_real_dates:
            job.on_progress("over time")
            frozen, zone = read_frame(job.training_set / ROWS_FILE), job.project.settings.timezone
            check_over_time(fitted, chosen, frozen, zone).write_parquet(
                folder / RESULTS_FOLDER / "over_time.parquet"
            )
    predictions = [_predictions(fitted, name, split) for name in candidates.by_name for split in fitted.rows]
    pl.concat(predictions).write_parquet(folder / PREDICTIONS_FILE)
    thresholds = zip(model.calibration.strata, model.calibration.thresholds, strict=True)
    return _as_trained(candidates, rows, chosen) | {
        "thresholds": [
            dict(zip(STRATUM, stratum, strict=True)) | {"risk": risk} for stratum, risk in thresholds
        ]
    }
