"""The `evaluation` step: all that a study's report and the warehouse say, as tables under `results/`."""

from abc import abstractmethod
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.etl.cohorts import RESULTS_FOLDER
from readmit_dag.etl.database import Database, connect
from readmit_dag.etl.features import FeaturesStep
from readmit_dag.store.step import Step, Summary
from readmit_dag.studies.methods import methods
from readmit_dag.studies.notes import on_labels, on_training
from readmit_dag.studies.training import MODEL_CODE, MODEL_LIBRARIES, Model
from readmit_dag.studies.training_set import LEAST_HELD_OUT, LEAST_TO_TRAIN, TrainingSet
from readmit_dag.studies.vocabulary import Vocabulary

if TYPE_CHECKING:
    import polars as pl

Tables = dict[str, "pl.DataFrame"]


class StudyResults(Step):
    """Describes a cohort, and judges a model on it. Subclasses say which model, and on which rows."""

    code, libraries = (*MODEL_CODE, "sql/training", "sql/results"), MODEL_LIBRARIES
    is_validation = False

    def __init__(self, layer: str, features: FeaturesStep, parents: list[Step]) -> None:
        super().__init__(features.run, f"{layer}/{features.study.name}", parents)
        self.features, self.cohort, self.study = features, features.cohort, features.study
        self.words = Vocabulary(self.study)

    def inputs(self) -> object:
        return self.study.title, self.study.wording, self.project.as_of

    @property
    @abstractmethod
    def record(self) -> Summary | None:
        """The summary of the model that is judged, if there is one."""

    @abstractmethod
    def judged(self, database: Database, groups: "pl.DataFrame") -> tuple[Tables, Summary]:
        """The model's tables, and what it adds to the headline. `database` has the view `model_rows`."""

    def notes(self) -> list[str]:
        return list(on_labels(self.cohort))

    def build(self, folder: Path) -> Summary:
        import polars as pl

        from readmit_dag.studies.cohort_tables import cohort_tables, groups_of
        from readmit_dag.studies.parallel import one_thread_per_fit

        (folder / RESULTS_FOLDER).mkdir()
        with connect(self.run, {"study": self.study.name}) as database, one_thread_per_fit():
            database.view("model_rows", TrainingSet(self.features).current_rows())
            groups = groups_of(self.cohort, self.words)
            tables, of_cohort = cohort_tables(self.features, database, groups, self.words)
            of_model, model_facts = self.judged(database, groups) if self.record else ({}, {})
            headline = self._headline(of_model.get("metrics")) | of_cohort | model_facts
            tables |= of_model | {
                "studies": pl.DataFrame([headline]),
                "notes": pl.DataFrame({"note": self.notes()}, {"note": str}),
                "methods": pl.DataFrame(
                    list(methods(self.features, self.record, headline)),
                    ["item", "topic", "text"],
                    orient="row",
                ),
            }
            for name, table in tables.items():
                database.connection.register("result", self._marked(table))
                database.write(
                    "SELECT $study AS study, * FROM result", folder / RESULTS_FOLDER / f"{name}.parquet"
                )
        return headline

    def _marked(self, table: "pl.DataFrame") -> "pl.DataFrame":
        """A table of models says which is chosen, and a table of features gives their titles."""
        import polars as pl

        if self.record and "model" in table and "status" not in table and "is_chosen" not in table:
            is_chosen = (table["model"] == self.record["chosen"]).alias("is_chosen")
            table = table.clone().insert_column(table.get_column_index("model") + 1, is_chosen)
        if "feature" in table and "title" not in table:
            titles = {name: self.words.column(name) for name in table["feature"].drop_nulls()}
            table = table.with_columns(title=table["feature"].replace(titles))
        for listed, titled in (("factors", "factor_titles"), ("inputs", "input_titles")):
            if listed in table:
                worded = [
                    names and [self.words.column(name) for name in names] for names in table[listed].to_list()
                ]
                table = table.with_columns(pl.Series(titled, worded, table[listed].dtype))
        return table

    def _headline(self, metrics: "pl.DataFrame | None") -> Summary:
        from readmit_dag.studies.rows import at_discharge

        cohort, record, window = self.cohort.summary, self.record, self.study.headline_window
        counts = ("episodes", "patients", "labelled", "events", "train_events", "test_events")
        headline = {
            "title": self.study.title,
            "status": "too_few_events" if metrics is None else "ok",
            "is_validation": self.is_validation,
            "outcome": self.study.wording.outcome or cohort["outcome"],
            "row_noun": self.words.rows,
            "event_noun": self.words.events,
            "window_days": window,
            **{name: cohort[name] for name in ("extract", "is_simulated", *counts)},
            "as_of": self.project.settings.as_of and self.project.settings.as_of.isoformat(),
            "train_events_needed": LEAST_TO_TRAIN,
            "test_events_needed": LEAST_HELD_OUT,
            "built_at": self.run.now.isoformat(timespec="seconds"),
            "version": version("readmit-dag"),
        }
        if metrics is None or record is None:
            return headline
        overall = metrics.filter(at_discharge(window), metrics["subgroup"].is_null())
        auroc = overall.filter(model=record["chosen"], split="test", metric="auroc").row(0, named=True)
        return headline | {
            **{name: record[name] for name in ("model_id", "trained_at", "effort", "because")},
            "model": record["chosen"],
            "model_title": record["candidates"][record["chosen"]]["title"],
            "auroc": auroc["value"],
            "auroc_low": auroc["low"],
            "auroc_high": auroc["high"],
        }


class _ModelResults(Step):
    """What depends on the model alone, so that a night's new rows don't make it be computed again."""

    code, libraries = MODEL_CODE, MODEL_LIBRARIES

    def __init__(self, model: Model) -> None:
        super().__init__(model.run, f"model_results/{model.study.name}", [model])
        self.model = model

    def inputs(self) -> object:
        return self.model.study.wording

    def build(self, folder: Path) -> Summary:
        from readmit_dag.studies.model_tables import model_tables

        tables, facts = model_tables(self.model)
        for name, table in tables.items():
            table.write_parquet(folder / f"{name}.parquet")
        return facts


class Evaluation(StudyResults):
    def __init__(self, model: Model) -> None:
        super().__init__("evaluation", model.training.features, [model, model.training.features])
        self.model = model
        self.description = f"{self.study.title}: metrics with intervals, curves, and every row's risk."

    @property
    def record(self) -> Summary | None:
        return self.model.summary if self.model.training.has_enough_events else None

    def notes(self) -> list[str]:
        return [*super().notes(), *on_training(self.model)]

    def judged(self, database: Database, groups: "pl.DataFrame") -> tuple[Tables, Summary]:
        from readmit_dag.studies.model_tables import all_predictions, with_subgroups
        from readmit_dag.studies.rows import read_frame

        of_model = _ModelResults(self.model)
        of_model.materialize()
        of_papers = self.model.folder.glob(f"{RESULTS_FOLDER}/*")
        tables = {path.stem: read_frame(path) for path in (*of_papers, *of_model.folder.glob("*.parquet"))}
        tables["predictions"] = all_predictions(self.model, database)
        return with_subgroups(tables, groups, self.model.summary["chosen"], self.features), of_model.summary
