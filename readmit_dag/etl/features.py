"""A study's features: one SQL file per family, each seeing only what was known at the time of prediction."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.errors import ReadmitError
from readmit_dag.etl.cohorts import CohortStep, ExtractCohort
from readmit_dag.etl.database import Database, parquet, sql
from readmit_dag.etl.quality import Check, CheckedStep
from readmit_dag.etl.queries import tables_read_by
from readmit_dag.resources import resource
from readmit_dag.settings.study import Study
from readmit_dag.store.hashing import digest, resource_digest
from readmit_dag.store.step import Summary

if TYPE_CHECKING:
    import polars as pl

KEY_COLUMNS = ("encounter_id", "checkpoint_days")


class FeaturesStep(CheckedStep):
    """Writes `features.parquet`, from an extract or from a prepared table."""

    libraries = ("duckdb",)

    def __init__(self, cohort: CohortStep) -> None:
        super().__init__(cohort.run, f"features/{cohort.study.name}", [cohort])
        self.cohort, self.study = cohort, cohort.study
        self.description = f"{self.study.title}: what was known about each row at the time of prediction."
        self.check = Check(self, "features")

    @property
    def file(self) -> Path:
        return self.folder / "features.parquet"

    @property
    def names(self) -> list[str]:
        return [name for name in self.summary["columns"] if name not in KEY_COLUMNS]

    @abstractmethod
    def definition(self) -> object:
        """What gives the features their meaning. When it changes, a model is retrained."""

    def rows_query(self) -> str:
        return f"FROM {parquet(self.file)}"

    def limits(self) -> dict[str, object]:
        return {"cohort_episodes": self.cohort.summary["episodes"]}

    def _described(self, database: Database, folder: Path) -> Summary:
        database.view("features", f"FROM {parquet(folder / 'features.parquet')}")
        columns = database.columns("FROM features")
        profile = database.row(
            sql("features/common/profile", columns=columns, is_extract=not self.study.table)
        )
        return {"rows": profile["rows"], "columns": columns, "_profile": profile}


def _context(database: Database, study: Study) -> dict[str, object]:
    assert study.cohort is not None
    census = database.columns("FROM census") if "department" in study.features.families else {}
    return {
        "features": study.features,
        "at_triage": study.cohort.predicted_at == "triage",
        "census_columns": sorted(census.keys() - {"site", "counted_at"}),
    }


def build_family(database: Database, study: Study, family: str, built: set[str]) -> None:
    """Create `<family>_family`, after the common tables that it reads and that aren't `built` yet."""
    context = _context(database, study)
    database.join_as_written()

    def build(name: str, file: str) -> None:
        query = sql(file, **context)
        for needed in tables_read_by(query, file):
            if needed not in built and resource(f"sql/features/common/{needed}.sql").exists():
                build(needed, f"features/common/{needed}")
        database.table(name, query)
        built.add(name)

    build(f"{family}_family", f"features/{family}")


def build_features(database: Database, study: Study) -> str:
    """Compute each family from the checked tables, `index_episodes` and `checkpoints`. Return their join."""
    built: set[str] = set()
    families = list(dict.fromkeys(study.features.families))
    names: list[str] = []
    keys = {}
    for family in families:
        build_family(database, study, family, built)
        columns = database.columns(f"FROM {family}_family")
        keys[family] = ", ".join(name for name in KEY_COLUMNS if name in columns)
        names += columns
    for name in study.features.encounter_columns:
        if name in names or name in KEY_COLUMNS:
            raise ReadmitError(f"{study.name}.toml: features.encounter_columns: {name} is a feature already.")
    return sql(
        "features/common/joined",
        families=families,
        keys=keys,
        has_windows=study.windows,
        **_context(database, study),
    )


class ExtractFeatures(FeaturesStep):
    code = ("etl", "sql/macros.sql", "sql/cohorts", "sql/features", "sql/codes")
    cohort: ExtractCohort

    def inputs(self) -> object:
        return self.study.features

    def definition(self) -> object:
        all_sql = ("macros.sql", "staging", "checked", "cohorts", "features", "codes")
        chosen = self.study.features.model_dump(exclude_defaults=True)
        return chosen, digest([resource_digest(f"sql/{name}") for name in all_sql])

    @contextmanager
    def _connect(self) -> Iterator[Database]:
        with self.cohort.checked.connect() as database:
            self.cohort.episodes.show_in(database)
            database.view("cohort", f"FROM {parquet(self.cohort.file)}")
            database.table("index_episodes", f"FROM {parquet(self.cohort.folder / 'index_episodes.parquet')}")
            yield database

    def on_day(self, day: date, encounter_ids: Sequence[str] | None = None) -> "pl.DataFrame":
        """A window study's features as known at the end of a day, with days since discharge as checkpoint.

        An episode (of those given) has a row if it is discharged, without an event, and in an open window.
        """
        with self._connect() as database:
            database.set(day=day, longest_window=max(self.study.windows), ids=encounter_ids)
            if database.value("SELECT $day::DATE::TIMESTAMPTZ >= $as_of::TIMESTAMPTZ"):
                raise ReadmitError(
                    f"{day} is after as_of, so nothing is known of it. Ask for an earlier day."
                )
            database.execute(
                "DELETE FROM index_episodes WHERE NOT list_contains($ids::VARCHAR[], encounter_id)"
            )
            database.table("checkpoints", sql("cohorts/checkpoints", on_day=True))
            database.execute(
                "DELETE FROM index_episodes WHERE encounter_id NOT IN (SELECT encounter_id FROM checkpoints)"
            )
            return database.frame(build_features(database, self.study))

    def build(self, folder: Path) -> Summary:
        with self._connect() as database:
            database.set(kind=self.cohort.rules.kind, checkpoints=self.study.checkpoints)
            database.view("follow_up", sql("cohorts/follow_up"))
            database.table("checkpoints", sql("cohorts/checkpoints", on_day=False))
            database.write(build_features(database, self.study), folder / "features.parquet")
            return self._described(database, folder)
