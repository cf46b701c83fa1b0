"""A sheet's rows, widened by the columns that a join brings from other sheets."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from readmit_dag.database import identifier, sql
from readmit_dag.sources.listing import stem
from readmit_dag.sources.proposing.names import fits, is_generic, is_id, words
from readmit_dag.sources.proposing.sheets import Sheet
from readmit_dag.sources.text_files import squashed

_MOST_VALUES = 5_000
_DICTIONARY_WORDS = {"zc", "lookup", "dim", "ref", "code", "map", "mapping", "d", "lu", "list"}


@dataclass(frozen=True, eq=False)
class Join:
    left: "Field"
    sheet: Sheet
    key: str
    alias: str


@dataclass(frozen=True, eq=False)
class Field:
    rows: "Rows"
    name: str
    header: str
    join: Join | None = None

    @property
    def joins(self) -> list[Join]:
        return [*self.join.left.joins, self.join] if self.join else []

    @property
    def cell(self) -> str:
        return f"{identifier(self.join.alias if self.join else self.rows.alias)}.{identifier(self.header)}"

    @property
    def is_own(self) -> bool:
        """The name that a dictionary gives one of the sheet's own codes counts as the sheet's own."""
        return not self.join or (is_generic(self.header) and not self.join.left.join)

    @cached_property
    def counts(self) -> dict[str, int]:
        """The sample's commonest values. They may be a patient's, so none is ever shown."""
        query = sql("proposing/counts", rows=self.rows.sampled([self]), name=self.name, most=_MOST_VALUES)
        return dict(self.rows.database.connection.execute(query).fetchall())

    @cached_property
    def filled(self) -> float:
        counted = f"SELECT avg((as_id({identifier(self.name)}) IS NOT NULL)::INTEGER)"
        return self.rows.database.value(f"{counted} FROM ({self.rows.sampled([self])})") or 0.0

    def share(self, test: Callable[[str], object]) -> float:
        """Of its filled cells."""
        return sum(rows for text, rows in self.counts.items() if test(text)) / (
            sum(self.counts.values()) or 1
        )

    @property
    def is_numeric(self) -> bool:
        return self.share(re.compile(r"-?\d+(\.0+)?").fullmatch) > 0.9


class Rows:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.database, self.alias = sheet, sheet.database, _alias(sheet)
        self.fields = {header: Field(self, header, header) for header in sheet.headers}
        self._joins: dict[tuple[Field, Sheet, str], Join] = {}

    @property
    def own(self) -> list[Field]:
        return [field for field in self.fields.values() if not field.join]

    @property
    def joins(self) -> list[Join]:
        return list(self._joins.values())

    def fetch(self, left: Field, sheet: Sheet, key: str, header: str) -> Field:
        """The column `header` of the row of `sheet` whose `key` is in `left`."""
        aliases = [self.alias, *(join.alias for join in self._joins.values())]
        join = self._joins.setdefault(
            (left, sheet, key), Join(left, sheet, key, _free(_alias(sheet), aliases))
        )
        if known := [each for each in self.fields.values() if (each.join, each.header) == (join, header)]:
            return known[0]
        about = re.sub(r"(?i)[ _](c|cd)$|(?<=..)[ _]?(code|id|key)$", "", left.name)
        name = _free(f"{about}_{header}" if is_generic(header) else header, self.fields)
        self.fields[name] = Field(self, name, header, join)
        return self.fields[name]

    def query(self, fields: Sequence[Field], base: str, table_of: Callable[[Sheet], str]) -> str:
        joins = list(dict.fromkeys(join for field in fields for join in field.joins))
        needed = [*fields, *(join.left for join in joins)]
        columns = {
            join: list(dict.fromkeys([join.key, *(field.header for field in needed if field.join is join)]))
            for join in joins
        }
        return sql("proposing/joined", rows=self, base=base, fields=fields, joins=columns, table_of=table_of)

    def sampled(self, fields: Sequence[Field]) -> str:
        return self.query(list(dict.fromkeys(fields)), self.sheet.sample, lambda sheet: sheet.rows)

    def overlap(
        self, field: Field, sheet: Sheet, key: str, owners: tuple[Field, str] | None = None
    ) -> "Overlap":
        """`owners` are the patient's id here and in `sheet`."""
        owner, their_owner = owners or (None, None)
        rows = self.sampled([field, *filter(None, [owner])])
        theirs, chance = sheet.ids_in(key, their_owner)
        query = sql("proposing/overlap", rows=rows, name=field.name, owner=owner, theirs=theirs)
        return Overlap(**self.database.row(query), chance=chance)

    def widen(self, sheets: Iterable[Sheet], may_join: Callable[[Field, Sheet], bool]) -> None:
        """Add the columns of each sheet that has one row for each of a field's values, two joins deep."""
        others = [sheet for sheet in sheets if sheet is not self.sheet and sheet.views]
        for depth in (0, 1) if self.sheet.views else ():
            for field in [each for each in self.fields.values() if len(each.joins) == depth]:
                for sheet in others:
                    is_new = sheet not in (join.sheet for join in field.joins)
                    if is_new and may_join(field, sheet) and (key := self._key_for(field, sheet)):
                        for header in (header for header in sheet.headers if header != key):
                            self.fetch(field, sheet, key, header)

    def _key_for(self, field: Field, sheet: Sheet) -> str | None:
        own = words(field.name)
        # In a sheet of patients, `id` is the patient's.
        if own == {"id"} and not field.join and self.sheet.table in ("patients", "encounters"):
            own = words(f"{self.sheet.table}_id")
        elif is_generic(field.name):
            return None
        is_code = is_id(field.name) or "code" in own
        first = words(sheet.headers[0])
        keys = [header for header in sheet.headers if is_code and words(header) == own]
        # FINAL_ICD_PX_ID is an ICD_PX_ID. But ADMIT_DEPT_ID and DISCH_DEPT_ID would both give a DEPT_NAME.
        if (
            is_code
            and first < own
            and own - first <= {"final", "principal"}
            and not is_generic(sheet.headers[0])
        ):
            keys.append(sheet.headers[0])
        # A dictionary may be named after the column, as dispositions.csv is for disposition_id.
        subject = words(stem(sheet.paths[0])) - _DICTIONARY_WORDS
        if subject == own - {"id", "code"} and len(sheet.headers) < 10 and not is_entity(field):
            keys.append(sheet.headers[0])
        for key in keys:
            if sheet.is_key(key):
                found = self.overlap(field, sheet, key)
                # Few patients are in a list of deaths, but all in it are patients.
                if found.share >= 0.5 or (found.ids and found.ids >= 0.5 * sheet.distinct(key)):
                    return key
        return None


@dataclass(frozen=True)
class Overlap:
    """Of the sample's rows: those with an id, those whose id is found, and those whose patient agrees."""

    filled: int
    found: int
    agreeing: int
    ids: int
    # How likely any number in the other sheet's range is to be one of its ids.
    chance: float

    @property
    def share(self) -> float:
        return self.found / (self.filled or 1)


def is_entity(field: Field) -> bool:
    return words(field.name) == {"id"} or any(
        fits(field.name, "", key) for key in ("patient_id", "encounter_id")
    )


def _alias(sheet: Sheet) -> str:
    return next(iter(sheet.views), stem(sheet.paths[0]))


def _free(name: str, taken: Iterable[str]) -> str:
    used = set(map(squashed, taken))
    return next(
        each for n in range(1, 9999) if squashed(each := f"{name}_{n}" if n > 1 else name) not in used
    )
