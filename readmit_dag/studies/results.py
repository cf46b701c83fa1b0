"""The `evaluation` step: all that a study's report and the warehouse say, as tables under `results/`."""

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.etl.cohorts import RESULTS_FOLDER
from readmit_dag.etl.database import Database, connect, parquet, sql
from readmit_dag.store.files import share
from readmit_dag.store.step import Step, Summary
from readmit_dag.studies.notes import notes
from readmit_dag.studies.training import MODEL_CODE, MODEL_LIBRARIES, PREDICTIONS_FILE, Model
from readmit_dag.studies.training_set import LEAST_HELD_OUT, LEAST_TO_TRAIN

if TYPE_CHECKING:
    import polars as pl


class Evaluation(Step):
    code, libraries = (*MODEL_CODE, "sql/training"), MODEL_LIBRARIES

    def __init__(self, model: Model) -> None:
        self.model, self.training, self.study = model, model.training, model.study
        self.cohort = self.training.cohort
        super().__init__(model.run, f"evaluation/{self.study.name}", [model, self.training.features])
        self.description = f"{self.study.title}: metrics with intervals, curves, and every row's risk."

    def inputs(self) -> object:
        return self.study.title, self.project.as_of

    def build(self, folder: Path) -> Summary:
        import polars as pl

        from readmit_dag.studies.rows import read_frame

        (folder / RESULTS_FOLDER).mkdir()
        with connect(self.run, {"study": self.study.name}) as database:
            tables = self._model_tables(database) if self.training.has_enough_events else {}
            headline = self._headline(tables.get("metrics"))
            tables |= {path.stem: read_frame(path) for path in self.model.folder.glob(f"{RESULTS_FOLDER}/*")}
            tables["studies"] = pl.DataFrame([headline])
            tables["notes"] = pl.DataFrame({"note": notes(self.model)}, schema={"note": pl.String})
            for name, table in tables.items():
                database.connection.register("result", table)
                database.write(
                    "SELECT $study AS study, * FROM result", folder / RESULTS_FOLDER / f"{name}.parquet"
                )
        share(
            self.cohort.folder / RESULTS_FOLDER / "attrition.parquet",
            folder / RESULTS_FOLDER / "attrition.parquet",
        )
        return headline

    def _model_tables(self, database: Database) -> dict[str, "pl.DataFrame"]:
        import polars as pl

        from readmit_dag.studies.judging import curve_table, metric_table
        from readmit_dag.studies.parallel import one_thread_per_fit
        from readmit_dag.studies.rows import read_frame

        record = self.model.summary
        predictions = read_frame(self.model.folder / PREDICTIONS_FILE)
        with one_thread_per_fit():
            tables = {
                "candidates": pl.DataFrame(
                    {"model": name, "title": found["title"], "is_searched": found["is_searched"]}
                    for name, found in record["candidates"].items()
                ),
                "metrics": metric_table(predictions, self.project.effort.resamples, self.study.seed),
                "curves": curve_table(predictions),
                "predictions": pl.concat(
                    [predictions, *self._other_rows_scored(database)], how="diagonal_relaxed"
                ),
            }
        is_chosen = (pl.col("model") == record["chosen"]).alias("is_chosen")
        return {name: table.select("model", is_chosen, pl.exclude("model")) for name, table in tables.items()}

    def _other_rows_scored(self, database: Database) -> list["pl.DataFrame"]:
        """The model's risks for rows that it was not trained or judged on: unlabelled, new or sampled out."""
        import polars as pl

        from readmit_dag.studies.risk_model import RiskModel

        database.view("model_rows", self.training.current_rows())
        database.view("judged", f"FROM {parquet(self.model.folder / PREDICTIONS_FILE)}")
        rows = database.connection.sql(sql("training/other_rows")).pl()
        if rows.is_empty():
            return []
        model, features = RiskModel.load(self.model.folder), rows.drop("_is_judged")
        risks = model.risks(features)
        scored = rows.select(
            "encounter_id", "patient_id", "window_days", "checkpoint_days", "label"
        ).with_columns(
            model=pl.lit(self.model.summary["chosen"]),
            split=pl.lit("scored"),
            risk=risks,
            is_flagged=risks >= model.calibration.threshold_of_each_row(features),
        )
        return [scored.filter(~rows["_is_judged"], pl.col("risk").is_not_nan())]

    def _headline(self, metrics: "pl.DataFrame | None") -> Summary:
        import polars as pl

        cohort, record, window = self.cohort.summary, self.model.summary, self.study.headline_window
        counts = ("episodes", "patients", "labelled", "events", "train_events", "test_events")
        headline = {
            "title": self.study.title,
            "status": "too_few_events" if metrics is None else "ok",
            "window_days": window,
            **{name: cohort[name] for name in ("outcome", "extract", "is_simulated", *counts)},
            "as_of": self.project.settings.as_of and self.project.settings.as_of.isoformat(),
            "train_events_needed": LEAST_TO_TRAIN,
            "test_events_needed": LEAST_HELD_OUT,
            "built_at": self.run.now.isoformat(timespec="seconds"),
            "version": version("readmit-dag"),
        }
        if metrics is None:
            return headline
        in_window = pl.col("window_days").eq_missing(window) & (pl.col("checkpoint_days").fill_null(0) == 0)
        auroc = metrics.filter(in_window, is_chosen=True, split="test", metric="auroc").row(0, named=True)
        return headline | {
            **{name: record[name] for name in ("model_id", "trained_at", "effort", "because")},
            "model": record["chosen"],
            "model_title": record["candidates"][record["chosen"]]["title"],
            "auroc": auroc["value"],
            "auroc_low": auroc["low"],
            "auroc_high": auroc["high"],
        }
