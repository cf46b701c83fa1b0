"""What a whole column of times shows, which no single value of it can."""

from collections.abc import Collection, Iterable
from typing import Literal

from readmit_dag.database import Database, identifier, sql
from readmit_dag.tables import Column

Clock = Literal["times", "utc_dates", "few_utc_dates", "times_alone"]

# Fewer different values than this may all be midnight UTC by chance, as in a quiet night's file.
_ENOUGH_DATES = 5
_SAMPLE = 1_000


def clocks_of(database: Database, columns: Iterable[Column]) -> dict[str, Clock]:
    """Of the view `parsed`, made from `source`. Columns of plain dates and empty ones are left out."""
    found = {column.name: _clock(database, column) for column in columns if column.type in ("time", "date")}
    return {name: clock for name, clock in found.items() if clock}


def _clock(database: Database, column: Column) -> Clock | None:
    name = identifier(f"_{column.name}_at" if column.type == "date" else column.name)
    # The first rows nearly always have a time of day, which spares a pass over the rest.
    for limit in (_SAMPLE, None):
        counts = database.row(sql("staging/clock", name=name, limit=limit))
        if counts["times_of_day"]:
            return "times"
    if counts["utc_midnights"]:
        return "utc_dates" if counts["different_values"] >= _ENOUGH_DATES else "few_utc_dates"
    if counts["different_values"] or not _has_placeholders(database, column):
        return None
    return "times_alone" if database.value(sql("staging/times_alone", name=name)) else None


def _has_placeholders(database: Database, column: Column) -> bool:
    database.set(note=f"a placeholder date in {column.name}")
    return database.value("SELECT EXISTS (FROM parsed WHERE contains(_notes, $note) OR _reason = $note)")


def readings(clocks: dict[str, Clock], timed: Collection[str]) -> dict[str, str]:
    """The columns to read in another way. `timed` ones have times of day in the table's other files."""
    return {
        name: "times_alone" if clock == "times_alone" else "utc_dates"
        for name, clock in clocks.items()
        if clock != "times" and not (clock == "few_utc_dates" and name in timed)
    }


def mistaken_for_dates(clocks: dict[str, Clock], of_all_files: list[dict[str, Clock]]) -> tuple[str, ...]:
    """The columns of one file whose few midnights are times, since other files have times of day there."""
    return tuple(
        name
        for name, clock in clocks.items()
        if clock == "few_utc_dates" and any(other.get(name) == "times" for other in of_all_files)
    )
