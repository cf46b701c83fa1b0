"""The protocol: compare candidates on the training rows; then fit, calibrate, and score the held-out rows."""

from pathlib import Path

import numpy as np
import polars as pl
from imblearn.pipeline import Pipeline

from readmit_dag.evaluation.metrics import auroc
from readmit_dag.store.step import Summary
from readmit_dag.studies.competition import Competition
from readmit_dag.studies.folds import Fold, Prepared
from readmit_dag.studies.lineup import Lineup, in_parallel, one_thread_per_fit
from readmit_dag.studies.probes import write_probes
from readmit_dag.studies.risk_model import Calibration, RiskModel
from readmit_dag.studies.rows import STRATUM, Rows, read_frame
from readmit_dag.studies.training import OUT_OF_FOLD_FILE, PREDICTIONS_FILE, Candidates


def _training_rows(step: Candidates) -> tuple[Rows, Lineup]:
    rows = Rows.read(step.training.folder, "train")
    return rows, Lineup(step.study, step.project.effort, rows.inputs)


def cross_validate(step: Candidates, folder: Path) -> Summary:
    rows, lineup = _training_rows(step)
    with one_thread_per_fit():
        competition = Competition(lineup, rows, lambda doing: step.run.on_progress(f"{step.name}: {doing}"))
        entries = competition.run()
        chosen = competition.choose(entries)
    scores = {f"score_{name}": entry.scores for name, entry in entries.items()}
    pl.DataFrame({"fold": competition.fold_of_row, **scores}).write_parquet(folder / OUT_OF_FOLD_FILE)
    return {
        "chosen": chosen,
        "candidates": {
            name: {
                "title": lineup.candidates[name].title or name.replace("_", " ").capitalize(),
                "auroc": auroc(rows.labels, entry.scores, rows.strata),
                "parameters": entry.parameters,
                "is_searched": entry.is_searched,
            }
            for name, entry in entries.items()
        },
    }


def _fit_all(
    step: Candidates, lineup: Lineup, rows: Rows, held_out: Rows
) -> dict[str, tuple[Pipeline, np.ndarray]]:
    whole = Fold(rows, np.ones(len(rows.labels), bool), held_out.inputs, lineup.context)
    fits: dict[str, tuple[Pipeline, np.ndarray]] = {}
    for preparation, names in lineup.by_preparation():
        step.run.on_progress(f"model/{step.study.name}: {', '.join(names)}")
        prepared = whole.prepared(*preparation)
        models = [lineup.model(name, step.summary["candidates"][name]["parameters"]) for name in names]
        fits |= zip(names, in_parallel(Prepared.fit, [(prepared, model) for model in models]), strict=True)
    return fits


def _predictions(
    name: str, split: str, rows: Rows, scores: np.ndarray, calibration: Calibration
) -> pl.DataFrame:
    risks = calibration.risks(rows.frame, scores)
    return rows.frame.select(
        pl.lit(name).alias("model"),
        "encounter_id",
        "patient_id",
        *STRATUM,
        "label",
        split=pl.lit(split),
        risk=risks,
        is_flagged=risks >= calibration.threshold_of_each_row(rows.frame),
    ).filter(pl.col("risk").is_not_nan())


def fit_and_save(step: Candidates, folder: Path) -> Summary:
    rows, lineup = _training_rows(step)
    held_out, out_of_fold = (
        Rows.read(step.training.folder, "test"),
        read_frame(step.folder / OUT_OF_FOLD_FILE),
    )
    predictions, models = [], {}
    with one_thread_per_fit():
        fits = _fit_all(step, lineup, rows, held_out)
        for name in lineup.candidates:
            members = [fits[member] for member in lineup.members(name)]
            scores = out_of_fold[f"score_{name}"].to_numpy()
            calibration = Calibration.fit(rows, scores, step.study.threshold)
            models[name] = RiskModel([pipeline for pipeline, _ in members], calibration)
            held_out_scores = np.mean([scores.astype(float) for _, scores in members], axis=0)
            predictions.append(_predictions(name, "cv", rows, scores, calibration))
            predictions.append(_predictions(name, "test", held_out, held_out_scores, calibration))
        model = models[step.summary["chosen"]]
        model.save(folder)
        write_probes(model, rows, folder)
    pl.concat(predictions).write_parquet(folder / PREDICTIONS_FILE)
    thresholds = zip(model.calibration.strata, model.calibration.thresholds, strict=True)
    return {
        "thresholds": [
            dict(zip(STRATUM, stratum, strict=True)) | {"risk": risk} for stratum, risk in thresholds
        ]
    }
