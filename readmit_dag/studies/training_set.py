"""The frozen snapshot that a study's model is trained and judged on, and when it is renewed."""

from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from readmit_dag.etl.database import connect, parquet, sql
from readmit_dag.etl.features import FeaturesStep
from readmit_dag.store.hashing import digest
from readmit_dag.store.state import StudyState
from readmit_dag.store.step import Step, Summary, read_summary

LEAST_TO_TRAIN, LEAST_HELD_OUT = 50, 11
MAX_CHANGED_SHARE = 0.05
ROWS_FILE = "rows.parquet"


class _ChangedRows(Step):
    code, libraries = ("studies", "sql/training"), ("duckdb",)

    def __init__(self, training: "TrainingSet", snapshot: Path) -> None:
        super().__init__(training.run, f"changed_rows/{training.study.name}", [training.features])
        self.training, self.snapshot = training, snapshot

    def inputs(self) -> object:
        return self.snapshot.name

    def build(self, folder: Path) -> Summary:
        with connect(self.run) as database:
            database.view("model_rows", self.training.current_rows())
            return database.row(sql("training/changed_rows", snapshot=parquet(self.snapshot / ROWS_FILE)))


class TrainingSet(Step):
    """Kept in the state folder. A study with too few events freezes nothing, and leaves only a summary."""

    code = ("studies", "sql/training")

    def __init__(self, features: FeaturesStep) -> None:
        super().__init__(features.run, f"training_set/{features.study.name}", [features, features.cohort])
        self.features, self.cohort, self.study = features, features.cohort, features.study
        self.description = f"{self.study.title}: the labelled rows, frozen until retraining is due."

    @cached_property
    def state(self) -> StudyState:
        return StudyState(self.project.output, self.study.name)

    @cached_property
    def last_model(self) -> Path | None:
        """The newest model as the run began. If it failed its checks, it is not retrained every night."""
        return self.state.newest_model()

    @property
    def windows(self) -> list[int]:
        """The windows that get a model at this effort."""
        allowed = self.project.effort.windows or self.study.windows
        return [days for days in self.study.windows if days in allowed or days == self.study.headline_window]

    def current_rows(self) -> str:
        files = {"cohort": parquet(self.cohort.file), "features": parquet(self.features.file)}
        return sql(
            "training/rows",
            **files,
            names=self.features.names,
            windows=self.windows,
            has_deaths=self.study.has_hospital_deaths,
        )

    @cached_property
    def _definition(self) -> dict[str, str]:
        settings = self.project.settings
        not_recipe = {"title", "wording", "cohort", "outcome", "table"}
        recipe = self.study.model_dump(exclude_defaults=True, exclude=not_recipe)
        return {
            "the study, its source or its settings changed": digest(
                self.cohort.definition(), settings.timezone, recipe
            ),
            "the table's file changed": self.cohort.summary["extract"] if self.study.table else "",
            "the effort changed": settings.effort,
            "a feature's definition changed": digest(
                self.features.definition(), self.features.summary["columns"]
            ),
        }

    @cached_property
    def _meaning(self) -> str:
        """The part of the definition without which a model's inputs or its risks mean something else."""
        definitions = self.cohort.definition(), self.features.definition()
        return digest(definitions, self.features.summary["columns"], self.project.settings.timezone)

    def means_the_same_as(self, training_set: str) -> bool:
        return read_summary(self.state.training_sets / training_set)["_meaning"] == self._meaning

    @cached_property
    def _reason_to_retrain(self) -> str | None:
        if self.last_model is None:
            return "there was no model yet"
        if self.run.retrain:
            return "retraining was asked for"
        record = read_summary(self.last_model)
        snapshot = self.state.training_sets / record["training_set"]
        frozen = read_summary(snapshot)
        for change, now in self._definition.items():
            if frozen["_definition"].get(change) != now:
                return change
        days = self.project.settings.retrain_after_days
        if self.run.now - datetime.fromisoformat(frozen["frozen_at"]) > timedelta(days=days):
            return f"the model was over {days} days old"
        if frozen["_features"] != self.features.key:
            comparison = _ChangedRows(self, snapshot)
            comparison.materialize()
            if comparison.summary["changed"] > MAX_CHANGED_SHARE * comparison.summary["trained_on"]:
                return f"over {MAX_CHANGED_SHARE:.0%} of its training rows had changed or gone"
        return None

    @property
    def _can_train(self) -> bool:
        counts = self.cohort.summary
        return (
            min(counts["train_events"], counts["train_non_events"]) >= LEAST_TO_TRAIN
            and min(counts["test_events"], counts["test_non_events"]) >= LEAST_HELD_OUT
        )

    @cached_property
    def is_overdue(self) -> bool:
        """Retraining is due, but there are too few events for it now, so the last model stands."""
        last = self.last_model
        is_stuck = bool(self._reason_to_retrain) and not self._can_train
        return is_stuck and last is not None and self.means_the_same_as(read_summary(last)["training_set"])

    @property
    def why_due(self) -> str | None:
        """Why the study must be trained again, or None while the last model stands."""
        return None if self.is_overdue else self._reason_to_retrain

    @cached_property
    def has_enough_events(self) -> bool:
        return self.why_due is None or self._can_train

    def inputs(self) -> object:
        return self._definition, self.last_model and self.last_model.name

    @cached_property
    def key(self) -> str:
        if self.why_due is None and self.last_model:
            return read_summary(self.last_model)["training_set"]
        return super().key

    @property
    def folder(self) -> Path:
        return self.state.training_sets / self.key if self.has_enough_events else super().folder

    def build(self, folder: Path) -> Summary:
        if not self.has_enough_events:
            return {"status": "too few events"}
        self.state.stamp()
        variables = {"seed": self.study.seed, "max_rows": self.project.effort.max_training_rows}
        with connect(self.run, variables) as database:
            database.view("model_rows", self.current_rows())
            snapshot = sql(
                "training/snapshot",
                names=self.features.names,
                is_prepared=self.study.table,
                has_deaths=self.study.has_hospital_deaths,
            )
            written = database.write(snapshot, folder / ROWS_FILE)
            labelled = database.value("SELECT count(label) FROM model_rows")
        return written | {
            "sampled_out": labelled - written["rows"],
            "frozen_at": self.run.now.isoformat(timespec="seconds"),
            "because": self.why_due,
            "extract": self.cohort.summary["extract"],
            "is_simulated": self.cohort.summary["is_simulated"],
            "extract_ends_at": self.cohort.summary["extract_ends_at"],
            "_meaning": self._meaning,
            "_definition": self._definition,
            "_features": self.features.key,
        }
