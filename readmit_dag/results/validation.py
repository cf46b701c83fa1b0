"""A model from another project, judged on this one's rows without refitting."""

import polars as pl

from readmit_dag.database import connect, parquet, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.features.table import FeatureTable
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.registry.records import SavedModel
from readmit_dag.results.metric_tables import curve_tables, metric_table
from readmit_dag.results.model_tables import scored
from readmit_dag.results.study_tables import JudgedModel
from readmit_dag.scoring.drivers import drivers, features_read_by
from readmit_dag.training.files import LEAST_HELD_OUT, PREDICTIONS_FILE
from readmit_dag.training.parallel import one_thread_per_fit
from readmit_dag.training.reference_predictions import gives_the_same_risks
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import at_discharge, read_frame
from readmit_dag.training.skill import skill_of

_UNUSED_AT_HOME = (
    "Where it was trained, this model was no better than chance, so the simple rule stands in there. "
    "This page judges the model, and not that rule."
)


def judge_elsewhere(features: FeatureTable, saved: SavedModel) -> JudgedModel | None:
    """None where there are too few events to judge by. The other project's folders are only read."""
    counts = features.cohort.summary
    if min(counts["events"], counts["labelled"] - counts["events"]) < LEAST_HELD_OUT:
        return None
    if not gives_the_same_risks(saved.folder):
        raise ReadmitError(
            f"model {saved.id} gives other risks with the libraries installed here. "
            "Run its own project with this installation first."
        )
    with one_thread_per_fit():
        return _judged(features, saved, RiskModel.load(saved.folder))


def _require_features(features: FeatureTable, types: dict[str, str]) -> None:
    problems = [
        f'the model needs "{name}" as {needed}, and here it is {features.types.get(name, "missing")}.'
        for name, needed in types.items()
        if features.types.get(name) != needed
    ]
    if problems:
        raise ReadmitError("\n".join([*problems, "Give both projects the same columns, with values."]))


def _judged(features: FeatureTable, saved: SavedModel, model: RiskModel) -> JudgedModel:
    project, study, frozen = features.cohort.project, features.study, saved.training_set.record
    chosen, window = saved.record["chosen"], study.headline_window
    needed = features_read_by(model, list(frozen["columns"]))
    _require_features(features, {name: frozen["columns"][name] for name in needed})
    with connect(project) as database:
        database.view("model_rows", features.model_rows())
        rows = database.frame("FROM model_rows ORDER BY encounter_id, checkpoint_days, window_days")
        overlap = database.value(
            sql("results/overlap", snapshot=parquet(*saved.training_set.files), names=needed)
        )
    predictions = scored(model, chosen, rows, "test").drop_nulls("label").filter(pl.col("risk").is_not_nan())
    if predictions.filter(at_discharge(window)).is_empty():
        raise ReadmitError(
            "the study's windows have changed since its model was trained. Run it again first."
        )

    resampling = project.effort.resamples, study.seed
    at_home = read_frame(saved.folder / PREDICTIONS_FILE).filter(model=chosen, split="test")
    of_home = metric_table(at_home, chosen, window, *resampling).with_columns(split=pl.lit("development"))
    tables = {
        "predictions": predictions,
        "metrics": pl.concat([metric_table(predictions, chosen, window, *resampling), of_home]),
        **curve_tables(predictions, chosen, window),
        "drivers": drivers(model, rows.filter(at_discharge(window)), needed, Vocabulary(study)),
    }
    facts = {"has_training_rows": overlap, "is_model_simulated": frozen["is_simulated"]}
    notes = [_UNUSED_AT_HOME] if skill_of(saved.folder, window) == "rule" else []
    return JudgedModel(saved.record, tables, facts, notes)
