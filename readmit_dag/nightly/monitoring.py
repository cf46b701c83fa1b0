"""The `monitoring` step: real performance as labels mature, and drift. It warns, and blocks nothing."""

from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.etl.cohorts import RESULTS_FOLDER, ExtractCohort
from readmit_dag.etl.database import Database, parquet, sql
from readmit_dag.nightly.worklist import Scores
from readmit_dag.store.step import Step, Summary
from readmit_dag.studies.training_set import ROWS_FILE

if TYPE_CHECKING:
    import polars as pl

# A warning needs the whole 95% interval beyond these.
MAX_AUROC_FALL, OBSERVED_TO_EXPECTED = 0.05, (0.8, 1.25)
# Until then, an episode without codes is normal, and no sign of drift.
_DAYS_TO_CODE = 14


class Monitoring(Step):
    code, libraries = ("nightly", "sql/nightly", "reports"), ("duckdb", "polars", "altair")
    watches = {
        "performance": "The scores of the last 90 days rank and are calibrated about as well as in training.",
        "drift": "The last 30 days' inputs and risks are like those that the model was trained on.",
    }

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores.run, f"monitoring/{scores.worklist.study.name}", [scores, scores.worklist])
        self.worklist, self.training, self.study = scores.worklist, scores.training, scores.worklist.study
        self.page = f"{self.study.name}-monitoring.html"
        self.description = (
            f"{self.study.title}: how its scores have turned out, and whether its inputs drift."
        )

    def inputs(self) -> object:
        return [file.parent.name for file in self.training.state.score_files()]

    def build(self, folder: Path) -> Summary:
        if not self.training.has_enough_events:
            return {"_warnings": {name: [] for name in self.watches}}
        from readmit_dag.nightly.performance import performance
        from readmit_dag.reports.monitoring_page import monitoring_page

        with self.training.cohort.connect() as database:
            database.set(study=self.study.name)
            tables = {"performance": performance(self._matured(database)), "drift": self._drift(database)}
            (folder / RESULTS_FOLDER).mkdir()
            for name, table in tables.items():
                database.connection.register("result", table)
                database.write(
                    "SELECT $study AS study, * FROM result", folder / RESULTS_FOLDER / f"{name}.parquet"
                )
        notable = tables["drift"].filter(is_notable=True)
        warnings = {
            "performance": self._on_performance(tables["performance"]),
            "drift": [
                f"{what} has shifted by {effect:+.2f}"
                for what, effect in notable.select("what", "effect").rows()
            ],
        }
        about = {
            "title": self.study.title,
            "study": self.study.name,
            "model_id": self.worklist.model.key,
            "auroc": self._trained_auroc,
            "is_simulated": self.training.cohort.summary["is_simulated"],
            "why_no_worklist": self.worklist.summary["why_none"],
        }
        (folder / self.page).write_text(monitoring_page(about, warnings, **tables), encoding="utf-8")
        return {"drifted": notable.height, "_warnings": warnings}

    @property
    def _trained_auroc(self) -> float:
        return self.worklist.model.summary["out_of_fold_auroc"]

    def _matured(self, database: Database) -> "pl.DataFrame":
        import polars as pl

        files, table = self.training.state.score_files(), self.study.table
        # A row number is no identity from one file to the next.
        if not files or (table and not table.id):
            return pl.DataFrame(schema={"day": pl.Date})
        sources = {"cohort": parquet(self.training.cohort.file), "history": parquet(*files)}
        return database.frame(sql("nightly/matured", **sources, window=self.study.headline_window))

    def _drift(self, database: Database) -> "pl.DataFrame":
        from readmit_dag.nightly.drift import drift
        from readmit_dag.scoring.scorer import Scorer

        database.view("model_rows", self.training.current_rows())
        cohort = self.training.cohort
        database.set(headline_window=self.study.headline_window, scored_at=cohort.summary["extract_ends_at"])
        if isinstance(cohort, ExtractCohort):
            cohort.episodes.show_in(database)
            database.set(kind=cohort.rules.kind, longest_hours=_DAYS_TO_CODE * 24)
            database.view("uncoded", sql("nightly/uncoded"))
        rows = database.frame(
            sql(
                "nightly/drift_rows",
                is_extract=not self.study.table,
                snapshot=parquet(self.training.folder / ROWS_FILE),
            )
        )
        scorer = Scorer(self.project, self.worklist.bundle.folder)
        return drift(scorer, rows.filter(~rows["_is_recent"]), rows.filter(rows["_is_recent"]))

    def _on_performance(self, periods: "pl.DataFrame") -> list[str]:
        found = []
        for latest in periods.filter(is_latest=True).drop_nulls().to_dicts():
            if latest["auroc_high"] < self._trained_auroc - MAX_AUROC_FALL:
                found.append(f"AUROC is {latest['auroc']:.2f}, and was {self._trained_auroc:.2f} in training")
            least, most = OBSERVED_TO_EXPECTED
            if latest["observed_to_expected_high"] < least or latest["observed_to_expected_low"] > most:
                found.append(
                    f"there were {latest['observed_to_expected']:.2f} times as many events as predicted"
                )
        return found
