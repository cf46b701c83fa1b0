"""The protocol: compare candidates on the training rows; then fit, calibrate, and score the held-out rows."""

from pathlib import Path

import polars as pl

from readmit_dag.etl.cohorts import RESULTS_FOLDER
from readmit_dag.evaluation.metrics import auroc
from readmit_dag.store.step import Summary
from readmit_dag.studies.analyses import ANALYSES
from readmit_dag.studies.competition import Competition
from readmit_dag.studies.fitted import Fitted, Split, fit_all
from readmit_dag.studies.lineup import Lineup
from readmit_dag.studies.over_time import check_over_time
from readmit_dag.studies.parallel import fitting_on
from readmit_dag.studies.probes import write_probes
from readmit_dag.studies.rows import STRATUM, Rows, at_discharge, read_frame
from readmit_dag.studies.small_rule import SmallRule
from readmit_dag.studies.swarm import refuse_unfit_settings
from readmit_dag.studies.training import OUT_OF_FOLD_FILE, PREDICTIONS_FILE, Candidates
from readmit_dag.studies.training_set import ROWS_FILE


def _training_rows(step: Candidates) -> tuple[Rows, Lineup]:
    rows = Rows.read(step.training.folder, "train")
    return rows, Lineup(step.study, step.project.effort, rows.inputs.columns)


def cross_validate(step: Candidates, folder: Path) -> Summary:
    rows, lineup = _training_rows(step)
    refuse_unfit_settings(step.study, rows)
    with fitting_on(step.project.settings.workers, step.project.settings.scheduler):
        competition = Competition(lineup, rows, lambda doing: step.run.on_progress(f"{step.name}: {doing}"))
        entries = competition.run()
        chosen = competition.choose(entries)
    scores = {f"score_{name}": entry.scores for name, entry in entries.items()}
    pl.DataFrame({"fold": competition.fold_of_row, **scores}).write_parquet(folder / OUT_OF_FOLD_FILE)
    is_headline = rows.frame.select(at_discharge(step.study.headline_window)).to_series().to_numpy()
    headline = (values[is_headline] for values in (rows.labels, entries[chosen].scores, rows.strata))
    return {
        "chosen": chosen,
        # Unlike the mean over windows, this can be compared between efforts, and with the nightly scores.
        "out_of_fold_auroc": auroc(*headline),
        "candidates": {
            name: {
                "title": lineup.title(name),
                "auroc": auroc(rows.labels, entry.scores, rows.strata),
                "parameters": entry.parameters,
                "is_searched": entry.is_searched,
                "competes": lineup.candidates[name].competes,
            }
            for name, entry in entries.items()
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


def _as_trained(step: Candidates, lineup: Lineup) -> Summary:
    """What reports say of the recipe and the effort, which may change while the model stays in service."""
    members = lineup.members(step.summary["chosen"])
    return {
        "folds": lineup.context.effort.folds,
        "is_sampled": bool(step.training.summary["sampled_out"]),
        "encodings": sorted({lineup.candidates[name].encode for name in members}),
        "rule_columns": list(lineup.preparation("rule")[0]) if "rule" in lineup.candidates else [],
        "threshold_aim": step.study.threshold.model_dump(),
    }


def fit_and_save(step: Candidates, folder: Path) -> Summary:
    """The recipe's analyses run here, while every candidate is at hand, and are kept with the model."""

    def on_progress(doing: str) -> None:
        step.run.on_progress(f"model/{step.study.name}: {doing}")

    rows, lineup = _training_rows(step)
    held_out, saved = Rows.read(step.training.folder, "test"), read_frame(step.folder / OUT_OF_FOLD_FILE)
    out_of_fold = {name: saved[f"score_{name}"].to_numpy() for name in lineup.candidates}
    parameters = {name: found["parameters"] for name, found in step.summary["candidates"].items()}
    chosen = step.summary["chosen"]
    (folder / RESULTS_FOLDER).mkdir()
    # Of what is fitted here, only a swarm goes to a cluster.
    scheduler = step.project.settings.scheduler if lineup.rule_candidate else None
    with fitting_on(step.project.settings.workers, scheduler):
        fitted = fit_all(lineup, rows, held_out, out_of_fold, parameters, on_progress)
        model = fitted.models[chosen]
        model.save(folder)
        write_probes(model, rows, folder)
        if rule := lineup.rule_candidate:
            SmallRule.of(fitted.models[rule].pipelines[0], step.study.damip.event).save(folder)
        for analysis in step.study.analyses:
            on_progress(analysis)
            for name, table in ANALYSES[analysis](fitted).items():
                table.write_parquet(folder / RESULTS_FOLDER / f"{name}.parquet")
        if step.training.cohort.has_real_dates:
            on_progress("over time")
            frozen, zone = read_frame(step.training.folder / ROWS_FILE), step.project.settings.timezone
            check_over_time(fitted, chosen, frozen, zone).write_parquet(
                folder / RESULTS_FOLDER / "over_time.parquet"
            )
    predictions = [_predictions(fitted, name, split) for name in lineup.candidates for split in fitted.rows]
    pl.concat(predictions).write_parquet(folder / PREDICTIONS_FILE)
    thresholds = zip(model.calibration.strata, model.calibration.thresholds, strict=True)
    return _as_trained(step, lineup) | {
        "thresholds": [
            dict(zip(STRATUM, stratum, strict=True)) | {"risk": risk} for stratum, risk in thresholds
        ]
    }
