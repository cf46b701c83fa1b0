"""A simulated hospital's extract as it would have arrived, night by night."""

import shutil
from datetime import timedelta

import polars as pl

from readmit_dag.cli.demo import simulate_project

OWN_TIME = {
    "diagnoses": "recorded_at",
    "procedures": "performed_at",
    "measurements": "resulted_at",
    "medications": "ordered_at",
    "contacts": "occurred_at",
    "facts": "known_at",
    "census": "counted_at",
}


def _day(column):
    return pl.col(column).str.slice(0, 10).str.to_date("%Y-%m-%d", strict=False)


def _delay(column, one_in, days):
    """Some rows come late, by up to that many days."""
    drawn = pl.col(column).hash(1) % (one_in * days)
    return pl.duration(days=pl.when(drawn < days).then(drawn + 1).otherwise(0))


class Nights:
    """`arrives` is the day after which a row is in the extract. With `since`, older rows never come."""

    def __init__(self, folder, patients, settings="", studies=None, since=None):
        simulate_project(folder / "whole", patients)
        self.folder, self._settings = folder / "project", settings
        for name, text in (studies or {}).items():
            (self.folder / "studies").mkdir(parents=True, exist_ok=True)
            (self.folder / f"studies/{name}.toml").write_text(text)
        tables = {
            path.stem: pl.read_csv(path, infer_schema=False)
            for path in (folder / "whole/extract").glob("*.csv")
        }
        (self.folder / "extract").mkdir(parents=True)
        for name in ("patients.csv", "SIMULATED.txt"):
            shutil.copy(folder / "whole/extract" / name, self.folder / "extract")
        self.tables = {"encounters": self._versions(tables["encounters"])}
        closed = (
            self.tables["encounters"]
            .filter(version=1)
            .select("encounter_id", closed="arrives")
            .unique("encounter_id")
        )
        for name, time in OWN_TIME.items():
            rows = (
                tables[name].join(closed, "encounter_id", "left")
                if "encounter_id" in tables[name]
                else tables[name]
            )
            known = pl.coalesce(_day(column) for column in (time, "measured_at") if column in rows)
            arrives = pl.coalesce(known, "closed") if "closed" in rows else known
            if name == "diagnoses":
                # A stay's codes are late already, by their own time.
                arrives = pl.coalesce(known, arrives + _delay("encounter_id", 1, 7))
            self.tables[name] = rows.with_columns(arrives=arrives).drop("closed", strict=False)
        self._delivered = since

    @staticmethod
    def _versions(rows):
        """Each encounter comes open, then closed. Some come late, and some are corrected or deleted later."""
        late, drawn = _delay("encounter_id", 20, 3), pl.col("encounter_id").hash(2) % 100
        closing = pl.max_horizontal(_day("started_at"), _day("ended_at")) + late
        versions = [
            rows.filter(_day("ended_at") > _day("started_at")).with_columns(
                ended_at=None, disposition=None, arrives=_day("started_at") + late, version=0
            ),
            rows.with_columns(arrives=closing, version=1),
            rows.filter(drawn < 3).with_columns(
                payer=pl.lit("corrected"), arrives=closing + timedelta(2), version=2
            ),
            rows.filter(drawn == 3).with_columns(
                deleted=pl.lit("true"), arrives=closing + timedelta(4), version=3
            ),
        ]
        return pl.concat(versions, how="diagonal_relaxed").with_columns(
            updated_at=pl.col("arrives").cast(pl.String)
        )

    def deliver(self, day):
        """Write a file for each table with what has arrived since the last delivery."""
        for name, rows in self.tables.items():
            is_new = pl.col("arrives") > self._delivered if self._delivered else True
            new = rows.filter(is_new, pl.col("arrives") <= day).drop("arrives", "version", strict=False)
            new.write_csv(self.folder / f"extract/{name}_{day}.csv")
        self._delivered = day
        settings = (
            f'timezone = "America/New_York"\nas_of = {day}\neffort = "quick"\nsource.path = "extract"\n'
        )
        (self.folder / "readmit.toml").write_text(settings + self._settings)
