"""Times and numbers in other spellings. What a file does not settle is refused, never guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from readmit_dag.database import Database, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.source import Spelling

# With date_order set, this share of dates in the other order are typing errors; more mean a wrong setting.
_MOST_CONTRARY = 0.02
_READINGS = ("first", "second")


@dataclass(frozen=True)
class Respeller:
    """Settles each column by its setting, else by its own values, else by the file's other columns."""

    database: Database
    spelling: Spelling
    file: str
    # Where the settings go, and each column's name in the file.
    section: str
    headers: Mapping[str, str]

    def query(
        self, view: str, times: Sequence[str], numbers: Sequence[str], births: Sequence[str] = ()
    ) -> str | None:
        """The view's rows in standard spelling, or None if they are in it already."""
        self.database.table("respellings", "SELECT '' AS name, '' AS text, '' AS standard LIMIT 0")
        problems = self._settle_times(view, times, births) + self._settle_numbers(view, numbers)
        if problems:
            raise ReadmitError("\n".join(problems))
        changed = [row["name"] for row in self.database.rows("SELECT DISTINCT name FROM respellings")]
        return sql("staging/spellings/respelled", view=view, names=sorted(changed)) if changed else None

    def _evidence(self, kind: str, view: str, names: Sequence[str]) -> list[dict[str, Any]]:
        if not names:
            return []
        self.database.table("readings", sql(f"staging/spellings/{kind}", view=view, names=names))
        return self.database.rows(sql("staging/spellings/evidence"))

    def _keep(self, name: str, standard: str) -> None:
        self.database.connection.execute(
            f"INSERT INTO respellings SELECT name, text, {standard} AS standard FROM readings "
            "WHERE name = ? AND standard <> text",
            [name],
        )

    def _about(self, column: dict[str, Any]) -> str:
        return f'{self.file}: "{self.headers[column["name"]]}"'

    def _settle_times(self, view: str, names: Sequence[str], births: Sequence[str]) -> list[str]:
        columns, problems = self._evidence("times", view, names), []
        stated = {"mdy": "first", "dmy": "second", None: None}[self.spelling.date_order]
        way_out = f'Set date_order = "mdy" or "dmy" under {self.section}.'
        for column in columns:
            about, reading = self._about(column), stated or _settled(column, columns)
            counts = f"{column['first']:,} can only be month-first and {column['second']:,} only day-first"
            contrary = column["second" if reading == "first" else "first"]
            if column["short_years"] and column["name"] in births:
                problems.append(
                    f"{about} has {column['short_years']:,} years of two digits. "
                    "That leaves the century open: export them with four."
                )
            elif column["first"] and column["second"] and not stated:
                problems.append(
                    f"{about} mixes two orders of date: {counts}. Export them one way. "
                    f"If the few are mistakes, date_order under {self.section} makes them unreadable."
                )
            elif stated and contrary > _MOST_CONTRARY * sum(column[key] for key in (*_READINGS, "either")):
                problems.append(f"{about} does not fit date_order under {self.section}: {counts}.")
            elif column["either"] and not reading:
                problems.append(
                    f"{about} could be day-first or month-first in {column['either']:,} rows; "
                    f"no value settles that. {way_out}"
                )
            elif column["has_day_or_year"] and not stated:
                problems.append(f"{about} has two-digit years, so it could start with day or year. {way_out}")
            else:
                self._keep(column["name"], reading or "first")
        return problems

    def _settle_numbers(self, view: str, names: Sequence[str]) -> list[str]:
        columns, problems = self._evidence("numbers", view, names), []
        stated = {".": "first", ",": "second", None: None}[self.spelling.decimal]
        for column in columns:
            reading = stated or _settled(column, columns)
            if column["either"] and not reading:
                problems.append(
                    f"{self._about(column)} has {column['either']:,} numbers like 1,234 or 1.234. "
                    f'No value shows the decimal mark. Set decimal = "." or "," under {self.section}.'
                )
            else:
                self._keep(column["name"], f"coalesce({reading or 'first'}, first, second)")
        return problems


def _settled(column: dict[str, Any], columns: list[dict[str, Any]]) -> str | None:
    own = [reading for reading in _READINGS if column[reading]]
    shown = own or [reading for reading in _READINGS if any(other[reading] for other in columns)]
    return shown[0] if len(shown) == 1 else None


def rounded_ids(file: str, header: str, count: int) -> str:
    return (
        f'{file}: "{header}" has {count:,} ids that a spreadsheet rounded to a form like 1.23E+11. '
        "Their digits are lost: export the file again, with that column as text."
    )
