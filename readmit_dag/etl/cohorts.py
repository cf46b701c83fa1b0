"""A study's cohort: who is in it, their labels, and why the others are out."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.criteria import EPISODES, criteria, outcome_in_words
from readmit_dag.etl.database import Database, connect, parquet, sql
from readmit_dag.etl.episodes import COHORT_CODE, Episodes
from readmit_dag.etl.quality import Check, CheckedStep
from readmit_dag.settings.cohort import Cohort, Outcome
from readmit_dag.settings.study import Study
from readmit_dag.store.hashing import digest
from readmit_dag.store.step import Run, Step, Summary

# Each Parquet file in a step's folder of this name adds to the warehouse's `results` table of its name.
RESULTS_FOLDER = "results"
_MOST_HIDDEN_SHARE = 0.05


class CohortStep(CheckedStep):
    """Writes `cohort.parquet` and its attrition, from an extract or from a prepared table."""

    libraries = ("duckdb",)

    def __init__(self, run: Run, study: Study, parents: list[Step]) -> None:
        super().__init__(run, f"cohort/{study.name}", parents)
        self.study = study
        self.description = f"{study.title}: the rows, their labels, and which are held out."
        self.check = Check(self, "cohort")

    @property
    def file(self) -> Path:
        return self.folder / "cohort.parquet"

    @property
    def has_real_dates(self) -> bool:
        """Whether one patient's dates can be compared with another's."""
        return bool(self.study.table.time) if self.study.table else not self.project.source.is_shifted

    @abstractmethod
    def definition(self) -> object:
        """What gives rows and labels their meaning. When it changes, a model is retrained."""

    def connect(self) -> AbstractContextManager[Database]:
        """A database with the tables that the cohort was made from, if it has any."""
        return connect(self.run)

    def rows_query(self) -> str:
        return sql("cohorts/checked_rows", cohort=parquet(self.file))

    def _write_cohort(self, database: Database, folder: Path) -> Summary:
        """Write the cohort from the view `labelled`, and its attrition from `eligibility` and `$criteria`."""
        database.set(seed=self.study.seed, study=self.study.name)
        (folder / RESULTS_FOLDER).mkdir()
        database.write(sql("cohorts/attrition"), folder / RESULTS_FOLDER / "attrition.parquet")
        written = database.write(
            sql("cohorts/split", has_windows=self.study.windows, has_deaths=self.study.has_hospital_deaths),
            folder / "cohort.parquet",
        )
        database.view("cohort", f"FROM {parquet(folder / 'cohort.parquet')}")
        counts = database.row(sql("cohorts/counts", window=self.study.headline_window))
        left = database.rows(f"FROM {parquet(folder / RESULTS_FOLDER / 'attrition.parquet')}")
        attrition = {step["criterion"]: step["episodes"] for step in left}
        return written | counts | {"attrition": attrition, "_profile": counts}


class ExtractCohort(CohortStep):
    code = COHORT_CODE

    def __init__(self, episodes: Episodes, study: Study) -> None:
        super().__init__(episodes.run, study, [episodes])
        assert study.cohort is not None
        assert study.outcome is not None
        self.episodes, self.checked = episodes, episodes.checked
        self.rules: Cohort = study.cohort
        self.outcome: Outcome = study.outcome

    def inputs(self) -> object:
        return self.rules, self.outcome, self.study.seed

    def definition(self) -> object:
        source, extract = self.project.source, self.checked.extract
        return (
            self.rules.model_dump(exclude_defaults=True),
            self.outcome.model_dump(exclude_defaults=True),
            # Moving the extract changes nothing in it.
            source.model_dump(exclude_defaults=True, exclude={"path", "sql"}),
            digest([path.read_bytes().hex() for path in extract.mapping_files]),
            extract.is_simulated,
        )

    def connect(self) -> AbstractContextManager[Database]:
        return self.checked.connect()

    def _variables(self) -> dict[str, object]:
        rules, outcome = self.rules, self.outcome
        wanted, excluded = rules.diagnoses, rules.without_diagnoses
        return rules.model_dump(exclude={"diagnoses", "without_diagnoses"}) | {
            "code_ranges": [
                bounds | {"is_wanted": codes is wanted, "sevenths": "".join(codes.seventh_characters).upper()}
                for codes in (wanted, excluded)
                for bounds in codes.ranges()
            ],
            "outcome_kinds": outcome.kinds,
            "outcome_hours": outcome.hours,
            "outcome_days": outcome.windows or [outcome.days],
            "counts_death": outcome.death,
        }

    def select(self, database: Database, provisionally: bool = False) -> None:
        """Create `eligibility`, `index_episodes` and `labelled`, in a database of the checked tables.

        The worklist selects `provisionally`: from recent patients, and without waiting for their codes.
        """
        in_force = criteria(self.rules)
        self.episodes.show_in(database)
        database.set(**self._variables())
        database.set(criteria=[f"All {EPISODES[self.rules.kind]}", *in_force.values()])
        if provisionally:
            database.table("recent_patients", sql("nightly/recent_patients"))
            self.episodes.show_in(database, "recent_patients")
        database.table("follow_up", sql("cohorts/follow_up"))
        database.table("matching_codes", sql("cohorts/matching_codes"))
        database.table("episode_conditions", sql("cohorts/conditions"))
        if provisionally:
            database.table("uncoded", sql("nightly/uncoded"))
            database.table("provisional", sql("nightly/provisional"))
            database.execute(
                "INSERT INTO episode_conditions SELECT encounter_id, true, false FROM provisional"
            )
        database.table("eligibility", sql("cohorts/eligibility", criteria=in_force))
        database.table("index_episodes", sql("cohorts/index_episodes"))
        database.view("labelled", sql("cohorts/admissions" if self.outcome.admitted else "cohorts/returns"))

    def build(self, folder: Path) -> Summary:
        with self.checked.connect() as database:
            self.select(database)
            database.write("FROM index_episodes", folder / "index_episodes.parquet")
            summary = self._write_cohort(database, folder)
            database.write(sql("cohorts/decisions"), folder / RESULTS_FOLDER / "decisions.parquet")
            notes = database.row(sql("cohorts/notes"))
            if self.outcome.admitted:
                self._refuse_hidden_admissions(database, summary["events"])
        return summary | {
            "outcome": outcome_in_words(self.outcome),
            "extract": self.checked.key,
            "extract_ends_at": self.checked.summary["ends_at"],
            "is_simulated": self.checked.extract.is_simulated,
            "_notes": notes,
        }

    def _refuse_hidden_admissions(self, database: Database, admissions: int) -> None:
        hidden = database.value(sql("cohorts/admitted_without_visit"))
        if hidden > max(10, _MOST_HIDDEN_SHARE * admissions):
            raise ReadmitError(
                f"{hidden:,} stays have a triage level but no emergency visit before them, so the "
                "admission rate would be too low. Export each admitted visit as an emergency row, "
                "or leave this study out of studies in readmit.toml."
            )
