"""The `validation` step: a model from another project, judged on this one's rows without refitting."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.database import Database, parquet, sql
from readmit_dag.etl.features import FeaturesStep
from readmit_dag.store.step import Summary, read_summary
from readmit_dag.studies.results import StudyResults, Tables
from readmit_dag.studies.training import PREDICTIONS_FILE
from readmit_dag.studies.training_set import LEAST_HELD_OUT, ROWS_FILE

if TYPE_CHECKING:
    import polars as pl


class Validation(StudyResults):
    is_validation = True

    def __init__(self, features: FeaturesStep, model: Path, training_set: Path) -> None:
        """`model` and `training_set` are folders of the other project, which are only read."""
        super().__init__("validation", features, [features])
        self._model, self._training_set = model, training_set

    def inputs(self) -> object:
        return super().inputs(), read_summary(self._model), self.project.effort

    @cached_property
    def record(self) -> Summary | None:
        events, labelled = self.cohort.summary["events"], self.cohort.summary["labelled"]
        return read_summary(self._model) if min(events, labelled - events) >= LEAST_HELD_OUT else None

    def _require_features(self, types: dict[str, str]) -> None:
        here = self.features.summary["columns"]
        problems = [
            f'the model needs "{name}" as {needed}, and here it is {here.get(name, "missing")}.'
            for name, needed in types.items()
            if here.get(name) != needed
        ]
        if problems:
            raise ReadmitError("\n".join([*problems, "Give both projects the same columns, with values."]))

    def judged(self, database: Database, groups: "pl.DataFrame") -> tuple[Tables, Summary]:
        import polars as pl

        from readmit_dag.studies.drivers import drivers, features_read_by
        from readmit_dag.studies.judging import curve_tables, metric_table
        from readmit_dag.studies.model_tables import scored, with_subgroups
        from readmit_dag.studies.probes import gives_the_same_risks
        from readmit_dag.studies.risk_model import RiskModel
        from readmit_dag.studies.rows import at_discharge, read_frame

        if not gives_the_same_risks(self._model):
            raise ReadmitError(
                f"model {self._model.name} gives other risks with the libraries installed here. "
                "Run its own project with this installation first."
            )
        record, model = read_summary(self._model), RiskModel.load(self._model)
        chosen, window = record["chosen"], self.study.headline_window
        frozen = read_summary(self._training_set)
        needed = features_read_by(model, list(frozen["columns"]))
        self._require_features({name: frozen["columns"][name] for name in needed})
        rows = database.frame("FROM model_rows ORDER BY encounter_id, checkpoint_days, window_days")
        predictions = (
            scored(model, chosen, rows, "test").drop_nulls("label").filter(pl.col("risk").is_not_nan())
        )
        if predictions.filter(at_discharge(window)).is_empty():
            raise ReadmitError(
                "the study's windows have changed since its model was trained. Run it again first."
            )

        resampling = self.project.effort.resamples, self.study.seed
        at_home = read_frame(self._model / PREDICTIONS_FILE).filter(model=chosen, split="test")
        of_home = metric_table(at_home, chosen, window, *resampling).with_columns(split=pl.lit("development"))
        tables = {
            "predictions": predictions,
            "metrics": pl.concat([metric_table(predictions, chosen, window, *resampling), of_home]),
            **curve_tables(predictions, chosen, window),
            "drivers": drivers(model, rows.filter(at_discharge(window)), needed, self.words),
        }
        trained_on = parquet(self._training_set / ROWS_FILE)
        overlap = database.value(sql("results/overlap", snapshot=trained_on, names=needed))
        facts = {"has_training_rows": overlap, "is_model_simulated": frozen["is_simulated"]}
        return with_subgroups(tables, groups, chosen, self.features), facts
