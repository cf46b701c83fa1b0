"""The result tables that judge a study's model."""

from pathlib import Path

import polars as pl

from readmit_dag.cohorts.conditions import find_principal_conditions
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import Database, parquet, sql
from readmit_dag.estimators import CategoryEncoder
from readmit_dag.evaluation.sample_size import cox_snell_r2, highest_r2, rows_needed
from readmit_dag.features.table import FeatureTable
from readmit_dag.features.vocabulary import Vocabulary, in_a_sentence
from readmit_dag.registry.records import SavedModel
from readmit_dag.results.comparison import comparison_table, outside_scores
from readmit_dag.results.metric_tables import (
    CONDITION,
    NO_CONDITION,
    curve_tables,
    metric_table,
    subgroup_tables,
)
from readmit_dag.scoring.drivers import drivers, features_read_by
from readmit_dag.settings.effort import Effort
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import Summary
from readmit_dag.training.files import PREDICTIONS_FILE, SCORES
from readmit_dag.training.parallel import one_thread_per_fit
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import STRATUM, Rows, at_discharge, read_frame
from readmit_dag.training.skill import skill_of

# What Riley et al. (2020) assume when nothing is known, as a share of a perfect model's R².
_USUAL_SHARE_OF_R2 = 0.15
_ROWS_AT_ONCE = 200_000


def _sample_size(rows: Rows, features: list[str], out_of_fold: pl.DataFrame) -> pl.DataFrame:
    """The parameters are the columns that the model's features become, before any is selected."""
    encoder = CategoryEncoder().fit(rows.inputs.select(features), rows.labels, rows.patients)
    parameters, rate = len(encoder.get_feature_names_out()), float(rows.labels.mean())
    found = cox_snell_r2(out_of_fold["label"].to_numpy(), out_of_fold["risk"].to_numpy())
    r2 = min(max(found, _USUAL_SHARE_OF_R2 * highest_r2(rate)), 0.9 * highest_r2(rate))
    needed = rows_needed(parameters, rate, r2)
    return pl.DataFrame(
        {"rows": len(rows.labels), "rows_needed": needed, "parameters": parameters, "cox_snell_r2": r2}
    )


def write_model_tables(model: SavedModel, study: Study, effort: Effort, folder: Path) -> Summary:
    """What depends on the model alone, so that a night's new rows don't make it be computed again."""
    with one_thread_per_fit():
        tables, facts = _model_tables(model, study, effort)
    for name, table in tables.items():
        table.write_parquet(folder / f"{name}.parquet")
    return facts


def _model_tables(model: SavedModel, study: Study, effort: Effort) -> tuple[dict[str, pl.DataFrame], Summary]:
    record, names = model.record, list(model.training_set.record["columns"])
    chosen, window, words = record["chosen"], study.headline_window, Vocabulary(study)
    predictions, fitted = read_frame(model.folder / PREDICTIONS_FILE), RiskModel.load(model.folder)
    training = Rows(Rows.read(model.training_set.folder, "train").frame.filter(at_discharge(window)))
    out_of_fold = predictions.filter(at_discharge(window), model=chosen, split="cv")
    tables = {
        "candidates": pl.DataFrame(
            {"model": name, "title": found["title"], "is_searched": found["is_searched"]}
            | {"competes": found["competes"], "deciding_auroc": found["auroc"]}
            for name, found in record["candidates"].items()
        ),
        "metrics": metric_table(predictions, chosen, window, effort.resamples, study.seed),
        **curve_tables(predictions, chosen, window),
        "drivers": drivers(fitted, training.frame, names, words),
        "sample_size": _sample_size(training, features_read_by(fitted, names), out_of_fold),
    }
    rule = " and ".join(
        in_a_sentence(words.feature(name)) for name in record["rule_columns"] if name in names
    )
    return tables, {"rule": rule or None, "skill": skill_of(model.folder, window)}


def scored(model: RiskModel, name: str, rows: pl.DataFrame, split: str) -> pl.DataFrame:
    """Rows of the `predictions` table. The risk is NaN in a window that the model does not cover."""
    risks = model.risks(rows)
    return rows.select("encounter_id", "patient_id", "window_days", "checkpoint_days", "label").select(
        pl.lit(name).alias("model"),
        pl.all(),
        split=pl.lit(split),
        risk=risks,
        is_flagged=risks >= model.calibration.threshold_of_each_row(rows),
    )


def all_predictions(model: SavedModel, database: Database) -> pl.DataFrame:
    """With risks for the rows that it was not trained or judged on: unlabelled, new or sampled out."""
    file, keys = model.folder / PREDICTIONS_FILE, ["encounter_id", *STRATUM]
    selected = f"SELECT {', '.join(keys)} FROM"
    database.table("unseen", f"{selected} model_rows EXCEPT {selected} {parquet(file)}")
    database.set(rows_at_once=_ROWS_AT_ONCE)
    parts, fitted = [read_frame(file)], RiskModel.load(model.folder)
    for batch in database.rows(sql("training/batches")):
        database.set(**batch)
        rows = database.frame(sql("training/other_rows")).sort(keys)
        others = scored(fitted, model.record["chosen"], rows.drop("_is_judged"), "scored")
        parts.append(others.filter(~rows["_is_judged"], pl.col("risk").is_not_nan()))
    return pl.concat(parts, how="diagonal_relaxed")


def with_subgroups(
    tables: dict[str, pl.DataFrame], groups: pl.DataFrame, chosen: str, features: FeatureTable
) -> dict[str, pl.DataFrame]:
    study = features.study
    held_out = tables["predictions"].filter(at_discharge(study.headline_window), model=chosen, split="test")
    subgroups, metrics = subgroup_tables(
        held_out, groups, features.cohort.project.effort.resamples, study.seed
    )
    return tables | {"subgroups": subgroups, "metrics": pl.concat([tables["metrics"], metrics])}


def with_conditions(
    tables: dict[str, pl.DataFrame], chosen: str, cohort: CohortTable
) -> dict[str, pl.DataFrame]:
    """For a study of discharges: the model and the scores in use, within each of CMS's conditions."""
    study = cohort.study
    if not study.is_of_discharges:
        return tables
    with cohort.connect() as database:
        find_principal_conditions(database)
        groups = database.frame("SELECT encounter_id, condition FROM principal_conditions")
    groups = groups.select("encounter_id", pl.col("condition").fill_null(NO_CONDITION).alias(CONDITION))
    held_out = tables["predictions"].filter(at_discharge(study.headline_window), split="test")
    judged = [
        rows for name in dict.fromkeys([chosen, *SCORES]) if (rows := held_out.filter(model=name)).height
    ]
    found = [subgroup_tables(rows, groups, cohort.project.effort.resamples, study.seed) for rows in judged]
    of_scores = (metrics.filter(metric="auroc") for _, metrics in found[1:])
    return tables | {
        "subgroups": pl.concat([tables["subgroups"], found[0][0]]),
        "metrics": pl.concat([tables["metrics"], found[0][1], *of_scores]),
    }


def with_comparison(
    tables: dict[str, pl.DataFrame], chosen: str, cohort: CohortTable
) -> dict[str, pl.DataFrame]:
    study = cohort.study
    if not study.compare:
        return tables
    held_out = tables["predictions"].filter(at_discharge(study.headline_window), model=chosen, split="test")
    scores, resamples = outside_scores(cohort, study.compare), cohort.project.effort.resamples
    return tables | {"comparison": comparison_table(held_out, scores, study.compare, resamples, study.seed)}
