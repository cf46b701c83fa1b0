"""The `worklist` and `scores` steps: whom to call, and the record of every score given."""

from functools import cached_property
from pathlib import Path

from readmit_dag.etl.cohorts import RESULTS_FOLDER, ExtractCohort
from readmit_dag.etl.database import Database, connect, parquet, sql
from readmit_dag.etl.features import build_family, build_features
from readmit_dag.etl.reading import plain_name
from readmit_dag.scoring.bundle import DEPARTMENTS_FILE, Bundle
from readmit_dag.store.hashing import digest
from readmit_dag.store.step import Step, Summary

WORKLIST_FILE = f"{RESULTS_FOLDER}/worklist.parquet"
# The listed patients' features as they were scored, which the form can start from.
FEATURES_FILE = "worklist_features.parquet"


class Worklist(Step):
    code, libraries = ("nightly", "sql/nightly"), ("duckdb",)

    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.model, self.study = bundle, bundle.model, bundle.study
        self.features = self.model.training.features
        self.cohort = self.features.cohort
        super().__init__(bundle.run, f"worklist/{self.study.name}", [bundle, self.features])
        self.description = f"{self.study.title}: the patients whose window is open, ranked by risk."

    def inputs(self) -> object:
        return self.project.settings.worklist

    @property
    def _why_none(self) -> str | None:
        if not self.model.training.has_enough_events:
            return "There are too few events for a model."
        if self.study.cohort and self.study.cohort.predicted_at == "triage":
            return "Triage is scored through the form."
        if self.study.cohort and not self.cohort.summary["extract_ends_at"]:
            return "Dates are shifted, so no window is known to be open."
        return None

    def build(self, folder: Path) -> Summary:
        if isinstance(self.cohort, ExtractCohort) and "department" in self.study.features.families:
            self._write_departments(self.cohort, folder)
        if self._why_none:
            return {"why_none": self._why_none}
        from readmit_dag.scoring.scorer import Scorer

        scored_at = self.cohort.summary["extract_ends_at"] or self.run.now.isoformat(timespec="seconds")
        cohort = self.cohort
        with cohort.connect() as database:
            database.set(study=self.study.name, scored_at=scored_at)
            query = (
                self._from_extract(database, cohort)
                if isinstance(cohort, ExtractCohort)
                else self._from_table(database)
            )
            database.write(query, folder / FEATURES_FILE)
            features = database.frame(f"FROM {parquet(folder / FEATURES_FILE)}")
            scored = Scorer(self.project, self.bundle.folder).score_features(features)
            database.connection.register("scored", scored.with_columns(features["encounter_id"]))
            (folder / RESULTS_FOLDER).mkdir()
            written = database.write(sql("nightly/worklist"), folder / WORKLIST_FILE)
            left_out = database.rows(
                "SELECT left_out, count(*) AS count FROM open_windows GROUP BY ALL ORDER BY ALL"
            )
        return written | {
            "why_none": None,
            "scored_at": scored_at,
            "model_id": self.model.key,
            "left_out": {found["left_out"]: found["count"] for found in left_out if found["left_out"]},
        }

    def _from_extract(self, database: Database, cohort: ExtractCohort) -> str:
        """Create `open_windows`, and return a query for the features of those to be listed."""
        outcome, window = cohort.outcome, self.study.headline_window
        days = window or (outcome.days if isinstance(outcome.days, int) else 0)
        contact_columns = self.project.settings.worklist.contact_columns
        database.set(
            longest_hours=outcome.hours or 24 * (days + 1),
            headline_window=window,
            contact_columns=contact_columns,
        )
        cohort.select(database, provisionally=True)
        database.table(
            "open_windows", sql("nightly/open_windows", contact_columns=map(plain_name, contact_columns))
        )
        database.view("listed", "SELECT encounter_id FROM open_windows WHERE left_out IS NULL")
        database.execute("DELETE FROM index_episodes WHERE encounter_id NOT IN (FROM listed)")
        # Before noon, the day before is the one that is known. A study without windows stays at day 0.
        day = database.value("SELECT hours_after($scored_at::TIMESTAMPTZ, -12)::DATE")
        database.set(day=day, longest_window=window or 1)
        database.view("cohort", "SELECT encounter_id, NULL::TIMESTAMPTZ AS outcome_at FROM listed")
        database.table("checkpoints", sql("cohorts/checkpoints", on_day=True, is_listed=True))
        return build_features(database, self.study)

    def _write_departments(self, cohort: ExtractCohort, folder: Path) -> None:
        """Each department's state now, which the form fills in. A patient's own waits are no part of it."""
        with cohort.checked.connect() as database:
            database.set(scored_at=cohort.summary["extract_ends_at"])
            database.table("arrivals", sql("nightly/arriving_now"))
            build_family(database, self.study, "department", built={"arrivals"})
            states = "COLUMNS(lambda name: name NOT LIKE 'door_to_%' AND name NOT LIKE 'bed_to_%')"
            database.write(f"SELECT {states} FROM department_family", folder / DEPARTMENTS_FILE)

    def _from_table(self, database: Database) -> str:
        database.table("open_windows", sql("nightly/open_rows", cohort=parquet(self.cohort.file)))
        return f"FROM {parquet(self.features.file)} SEMI JOIN open_windows USING (encounter_id)"


class Scores(Step):
    """Kept in the state folder: once for each model and extract."""

    def __init__(self, worklist: Worklist) -> None:
        super().__init__(worklist.run, f"scores/{worklist.study.name}", [worklist])
        self.worklist, self.training = worklist, worklist.model.training
        self.description = f"{worklist.study.title}: every score given, with its date, model and extract."

    @cached_property
    def key(self) -> str:
        listed, cohort = self.worklist.summary, self.worklist.cohort.summary
        if not listed.get("rows"):
            return super().key
        return digest(listed["model_id"], cohort["extract"])

    @property
    def folder(self) -> Path:
        return self.training.state.scores / self.key if self.worklist.summary.get("rows") else super().folder

    def build(self, folder: Path) -> Summary:
        if not self.worklist.summary.get("rows"):
            return {"rows": 0}
        variables = {
            "extract": self.worklist.cohort.summary["extract"],
            "trained_through": self.training.summary["extract_ends_at"],
            "run_at": self.run.now,
        }
        with connect(self.run, variables) as database:
            scores = sql("nightly/scores", worklist=parquet(self.worklist.folder / WORKLIST_FILE))
            return database.write(scores, folder / "scores.parquet")
