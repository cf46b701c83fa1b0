"""Takes an extract back in time: each patient to a moment of their own."""

import csv
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from readmit_dag.features.families import KEY_COLUMNS, build_features
from tests.cohorts.histories import ZONE, midnight
from tests.support import build

# The times of each event table. The last one that a row has says when it became known.
EVENT_TIMES = {
    "diagnoses": ["recorded_at"],
    "procedures": ["performed_at"],
    "measurements": ["measured_at", "resulted_at"],
    "medications": ["ordered_at"],
    "contacts": ["occurred_at"],
    "facts": ["known_at"],
}
STEPS_OF_A_VISIT = ("triaged_at", "roomed_at", "seen_at")
KNOWN_AT_THE_END = ("ended_at", "disposition", "provider_type")


@dataclass(frozen=True)
class Cut:
    at: datetime
    is_triage: bool

    def hides(self, moment):
        return moment is not None and moment > self.at

    def hides_end(self, end):
        """At triage an encounter is still open, even one that ends at that very moment."""
        return end is None or end > self.at or (self.is_triage and end == self.at)

    def hides_fact(self, own_time, end):
        if own_time is None:
            return self.hides_end(end)
        if own_time != midnight(own_time):
            return self.hides(own_time)
        if end and midnight(end) == own_time:
            return self.hides_end(end)
        return self.hides(midnight(own_time, 1) - timedelta(microseconds=1))


def read_time(text):
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=ZONE, fold=1)).astimezone(UTC)


def read_extract(folder, names=("patients", "encounters", *EVENT_TIMES)):
    return {
        name: list(csv.DictReader((folder / f"{name}.csv").read_text(encoding="utf-8").splitlines()))
        for name in names
    }


def cut_extract(tables, cuts):
    """The tables without all that became known after each patient's cut. Other patients stay whole."""
    ends = {row["encounter_id"]: read_time(row["ended_at"]) for row in tables["encounters"]}

    def known_part(table, row):
        cut = cuts.get(row["patient_id"])
        if cut is None:
            return row
        if table in EVENT_TIMES:
            times = [read_time(row[name]) for name in EVENT_TIMES[table] if row.get(name)]
            is_hidden = cut.hides_fact(times[-1] if times else None, ends.get(row.get("encounter_id")))
            return None if is_hidden or any(map(cut.hides, times)) else row
        if table == "encounters" and cut.hides(read_time(row["started_at"])):
            return None
        hidden = [name for name in ("death_at", *STEPS_OF_A_VISIT) if cut.hides(read_time(row.get(name)))]
        if table == "encounters" and cut.hides_end(ends[row["encounter_id"]]):
            hidden += KNOWN_AT_THE_END
        return {name: "" if name in hidden else value for name, value in row.items()}

    return {
        table: [kept for row in rows if (kept := known_part(table, row))] for table, rows in tables.items()
    }


def is_triage(graph, study):
    return graph.studies[study].cohort.study.cohort.predicted_at == "triage"


def index_rows(graph, study):
    """The index episodes; in a study with windows, at each checkpoint. Features may see up to `known_by`."""
    steps = graph.studies[study]
    rows = pl.read_parquet(build(steps.cohort).folder / "index_episodes.parquet")
    if not steps.cohort.study.windows:
        return rows.with_columns(checkpoint_days=pl.lit(0), known_by="predicted_at")
    rows = rows.join(pl.read_parquet(build(steps.features).output.file, columns=KEY_COLUMNS), "encounter_id")
    moments = [
        midnight(at, days + 1) - timedelta(microseconds=1) if days else at.astimezone(UTC)
        for at, days in rows.select("predicted_at", "checkpoint_days").rows()
    ]
    return rows.with_columns(known_by=pl.Series(moments))


def as_then_known(rows, at_triage=False):
    """Index rows without what they say of the future."""
    hidden = [pl.when(pl.col("death_at") <= pl.col("predicted_at")).then("death_at")]
    hidden += [
        pl.lit(None, rows.schema[name]).alias(name) for name in ("ended_at", "disposition") if at_triage
    ]
    return rows.with_columns(hidden)


def features_for(graph, study, rows, companion=None):
    """The features of given index rows, which need not be in the cohort of this graph's extract."""
    step = (getattr(graph.studies[study], companion) if companion else graph.studies[study]).cohort
    build(step.episodes)
    with step.episodes.output.connect() as database:
        given, written = database.scratch / "index.parquet", database.scratch / "features.parquet"
        rows.write_parquet(given)
        database.table("prediction_points", f"FROM '{given}'")
        database.write(build_features(database, step.study), written)
        return pl.read_parquet(written)


def changed_features(original, rebuilt):
    """For each feature that differs in some rebuilt row, one such row."""
    keys = [name for name in KEY_COLUMNS if name in original]
    both = rebuilt.join(original, on=keys, suffix="_original", validate="1:1")
    assert both.height == rebuilt.height
    assert rebuilt.schema == original.schema
    return {
        name: differing["encounter_id"][0]
        for name in original.drop(keys).columns
        if (differing := both.filter(both[name].ne_missing(both[f"{name}_original"]))).height
    }
