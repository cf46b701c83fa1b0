"""All that a study's report and the warehouse say, as tables under `results/`."""

from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import polars as pl

from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.database import connect
from readmit_dag.features.table import FeatureTable
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.registry.called import share_called
from readmit_dag.registry.records import ModelRecord, SavedModel
from readmit_dag.results.cohort_tables import cohort_tables, groups_of
from readmit_dag.results.methods import methods
from readmit_dag.results.model_tables import all_predictions, with_comparison, with_conditions, with_subgroups
from readmit_dag.results.notes import on_data, on_training
from readmit_dag.results.rate_tables import rate_tables
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary, read_summary
from readmit_dag.training.files import LEAST_HELD_OUT, LEAST_TO_TRAIN
from readmit_dag.training.parallel import one_thread_per_fit
from readmit_dag.training.rows import at_discharge, read_frame

Tables = dict[str, pl.DataFrame]
_MOST_CALLED = 0.1
_FEATURES_COMPARED = 10


@dataclass(frozen=True)
class JudgedModel:
    """A model, its tables (`predictions` and `metrics` among them), and what it adds to the headline."""

    record: ModelRecord
    tables: Tables
    facts: Summary
    notes: list[str] = field(default_factory=list)


def judge_own_model(features: FeatureTable, model: SavedModel, model_tables: Path) -> JudgedModel:
    """On its own held-out rows. `model_tables` is the folder of `write_model_tables`."""
    files = (*model.folder.glob(f"{RESULTS_FOLDER}/*"), *model_tables.glob("*.parquet"))
    tables = {path.stem: read_frame(path) for path in files}
    with connect(features.cohort.project) as database, one_thread_per_fit():
        database.view("model_rows", features.model_rows())
        tables["predictions"] = all_predictions(model, database)
    is_much_called = share_called(features.cohort, model.training_set.file) > _MOST_CALLED
    facts = read_summary(model_tables) | {"has_called_rows": is_much_called}
    return JudgedModel(model.record, tables, facts, list(on_training(model, features.cohort)))


def write_study_tables(
    features: FeatureTable, judged: JudgedModel | None, is_validation: bool, now: datetime, folder: Path
) -> Summary:
    """Describe the cohort and, if there is one, the model. Returns the headline."""
    study, words, record = features.study, Vocabulary(features.study), judged.record if judged else None
    (folder / RESULTS_FOLDER).mkdir()
    with connect(features.cohort.project) as database, one_thread_per_fit():
        database.view("model_rows", features.model_rows())
        groups = groups_of(features.cohort, words)
        tables, of_cohort = cohort_tables(
            features, database, groups, words, _main_features(judged, is_validation)
        )
        tables |= rate_tables(features.cohort, words)
        headline, notes = _headline(features, words, is_validation, now), list(on_data(features))
        if judged:
            tables |= with_subgroups(judged.tables, groups, judged.record["chosen"], features)
            tables = with_conditions(tables, judged.record["chosen"], features.cohort)
            tables = with_comparison(tables, judged.record["chosen"], features.cohort)
            headline |= _model_headline(judged, study.headline_window)
            notes += judged.notes
            headline |= _outcome_covered(features, judged.record)
        headline |= of_cohort | (judged.facts if judged else {})
        tables |= {
            "studies": pl.DataFrame([headline]),
            "notes": pl.DataFrame({"note": notes}, {"note": str}),
            "methods": pl.DataFrame(
                list(methods(features, record, headline, tables.get("sample_size"))),
                ["item", "topic", "text"],
                orient="row",
            ),
        }
        for name, table in tables.items():
            path = folder / RESULTS_FOLDER / f"{name}.parquet"
            database.write_result(study.name, _marked(table, record, words), path)
    return headline


def _main_features(judged: JudgedModel | None, is_validation: bool) -> list[str]:
    if judged is None or is_validation:
        return []
    return ["age", "sex", *judged.tables["drivers"]["feature"][:_FEATURES_COMPARED]]


def _outcome_covered(features: FeatureTable, record: ModelRecord) -> Summary:
    """At quick effort a model has only some of the study's windows, and the page must promise no others."""
    study = features.study
    windows = tuple(sorted({stratum["window_days"] for stratum in record["thresholds"]}))
    if not study.outcome or study.wording.outcome or len(windows) >= len(study.windows):
        return {}
    return {"outcome": outcome_of(study).given(features.cohort.summary["_notes"]).within(*windows).in_words()}


def _marked(table: pl.DataFrame, record: ModelRecord | None, words: Vocabulary) -> pl.DataFrame:
    """A table of models says which is chosen, and a table of features gives their titles."""
    if record and "model" in table and "status" not in table and "is_chosen" not in table:
        is_chosen = (table["model"] == record["chosen"]).alias("is_chosen")
        table = table.clone().insert_column(table.get_column_index("model") + 1, is_chosen)
    if "feature" in table and "title" not in table:
        titles = {name: words.column(name) for name in table["feature"].drop_nulls()}
        table = table.with_columns(title=table["feature"].replace(titles))
    for listed, titled in (("factors", "factor_titles"), ("inputs", "input_titles")):
        if listed in table:
            worded = [names and [words.column(name) for name in names] for names in table[listed].to_list()]
            table = table.with_columns(pl.Series(titled, worded, table[listed].dtype))
    return table


def _headline(features: FeatureTable, words: Vocabulary, is_validation: bool, now: datetime) -> Summary:
    cohort, study, as_of = features.cohort, features.study, features.cohort.project.settings.as_of
    counts = ("episodes", "patients", "labelled", "events", "train_events", "test_events")
    return {
        "title": study.title,
        "status": "too_few_events",
        "is_validation": is_validation,
        "outcome": study.wording.outcome or cohort.summary["outcome"],
        "row_noun": words.rows,
        "event_noun": words.events(cohort.summary),
        "window_days": study.headline_window,
        "extract": cohort.origin.extract,
        "is_simulated": cohort.origin.is_simulated,
        **{name: cohort.summary[name] for name in counts},
        "as_of": as_of and as_of.isoformat(),
        "train_events_needed": LEAST_TO_TRAIN,
        "test_events_needed": LEAST_HELD_OUT,
        "built_at": now.isoformat(timespec="seconds"),
        "version": version("readmit-dag"),
    }


def _model_headline(judged: JudgedModel, window: int | None) -> Summary:
    record, chosen = judged.record, judged.record["chosen"]
    overall = judged.tables["metrics"].filter(at_discharge(window), pl.col("subgroup").is_null())
    auroc = overall.filter(model=chosen, split="test", metric="auroc").row(0, named=True)
    return {
        "status": "ok",
        "model_id": record["model_id"],
        "trained_at": record["trained_at"],
        "effort": record["effort"],
        "because": record["because"],
        "model": chosen,
        "model_title": record["candidates"][chosen]["title"],
        "auroc": auroc["value"],
        "auroc_low": auroc["low"],
        "auroc_high": auroc["high"],
    }
