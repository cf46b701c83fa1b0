"""One section of readmit.toml while it is drawn up."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from readmit_dag.database import code_table, identifier, literal
from readmit_dag.settings.columns import Expression, Stated
from readmit_dag.settings.source import SECTIONS, TableMapping
from readmit_dag.sources.cells import headers_for
from readmit_dag.sources.meanings import allowed_values, code_key, meanings_of
from readmit_dag.sources.proposing.names import common_names, fit, fits, is_id, words
from readmit_dag.sources.proposing.rows import Field, Rows
from readmit_dag.sources.reading import plain_name
from readmit_dag.sources.text_files import squashed
from readmit_dag.sources.time_columns import propose_time, related_headers
from readmit_dag.tables import TABLES, Column

_TIME = re.compile(
    r"(?i)(\w+,? )?(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}|\d\d?[a-z]{3}\d\d|\d\d?\w*,? \d{4}|\d\d?:\d\d)"
    r"|(19|20)\d{6}|\d{4,5}([.,]\d+)?$"
)
# By column, the words of which a name must have one if its yes is to be the column's.
_AFFIRMING = {"deceased": {"death", "dead"}, "planned": {"planned", "elective"}}
YES, _NO = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")


def meaning(column: str, text: str) -> str | None:
    """By the usual words for a column's values. No pattern is open-ended, so a match may be shown."""
    rules = (row for row in code_table("export_values") if row["column"] == column)
    return next((row["value"] for row in rules if re.fullmatch(row["pattern"], code_key(text))), None)


def is_flag(text: str) -> bool:
    return code_key(text) in YES + _NO


def is_time(field: Field) -> bool:
    return not field.counts or field.share(_TIME.match) >= 0.5


def first_filled(fields: Iterable[Field]) -> Expression:
    return Expression(sql=f"coalesce({', '.join(f'without_blanks({identifier(f.name)})' for f in fields)})")


def is_among(field: Field, texts: Iterable[str]) -> str:
    listed = ", ".join(dict.fromkeys(literal(text.lower()) for text in texts))
    return f"lower(trim({identifier(field.name)})) IN ({listed})"


def withdrawn(field: Field) -> str | None:
    """The test for a row that Oracle Health has deleted. Under other names, inactive may mean over."""
    return is_among(field, ["0"]) if squashed(field.name) == "activeind" and not field.join else None


def is_filled(name: str) -> str:
    return f"without_blanks({identifier(name)}) IS NOT NULL"


class Draft:
    def __init__(self, table: str, rows: Rows) -> None:
        self.table, self.rows, self.sheet = TABLES[table], rows, rows.sheet
        self.columns: dict[str, Stated] = {}
        self.values: dict[str, dict[str, list[str]]] = {}
        # Any other key of the section.
        self.settings: dict[str, Any] = {}
        self.doubts: list[str] = []
        self.used: set[str] = set()
        # A SELECT that is not the joins of `rows`.
        self.select: str | None = None
        # In a sheet of patients or encounters: the header of their id, and what is put before that id.
        self.key: str | None = None
        self.prefix = ""
        # Whether its rows have neither an encounter nor a time.
        self.is_unplaced = False
        # The fields that `where` reads, which stay free for a column.
        self.kept_by: list[Field] = []

    def column(self, name: str) -> Column:
        return next((each for each in self.table.read_columns if each.name == name), Column(name))

    def set(self, column: str, stated: Stated) -> None:
        self.columns[column] = stated
        self.use(*headers_for(stated, column))

    def use(self, *names: str) -> None:
        self.used.update(map(squashed, names))

    def field(self, column: str) -> Field | None:
        """The field that a column is taken from as it stands."""
        stated = self.columns.get(column)
        return self.rows.fields[stated] if isinstance(stated, str) else None

    @property
    def free(self) -> list[Field]:
        return [field for field in self.rows.fields.values() if squashed(field.name) not in self.used]

    def candidates(self, column: str, loosely: bool = False) -> list[Field]:
        """The free fields that are named like the column, the likeliest first, and words before numbers."""
        ranks = {field: rank for field in self.free if (rank := fit(field.name, self.table.name, column))}
        found = [field for field, (is_loose, _) in ranks.items() if loosely or not is_loose]
        if len(found) < 2:
            return found
        return sorted(
            found,
            key=lambda each: (ranks[each][0], not each.counts, not each.is_own, ranks[each], each.is_numeric),
        )

    def choose(
        self, column: str, test: Callable[[Field], object] = lambda _: True, loosely: bool = False
    ) -> Field | None:
        """Take the likeliest field that passes the test. One with the column's own name always does."""
        named = self.candidates(column, loosely)
        found = [field for field in named if is_native(field, column) or test(field)]
        if not found:
            self.doubts += [
                f'"{each.name}" is not read: its values are not those of {column}.' for each in named[:1]
            ]
            return None
        self.take(column, found[0])
        self._doubt(column, found[0].name, [each.name for each in found[1:] if _are_rivals(each, found[0])])
        return found[0]

    def take(self, column: str, field: Field) -> None:
        self.set(column, field.name)
        self.use(*(join.left.name for join in field.joins if not is_id(join.left.name)))
        declared = self.column(column)
        if allowed := column != "measure" and allowed_values(declared):
            for text in (text for text in field.counts if not is_understood(declared, text)):
                if (found := meaning(column, text)) in allowed:
                    self.add_value(column, found, text)

    def keep(self, condition: str) -> None:
        self.settings["where"] = " AND ".join(filter(None, [self.settings.get("where"), condition]))

    def leave_out(self, field: Field, condition: str) -> None:
        self.keep(f"({condition}) IS NOT true")
        self.kept_by.append(field)

    def leave_out_kind(self, field: Field, kind: str) -> None:
        """The rows whose value in the field is one of the usual words for that kind of row."""
        texts = [text for text in field.counts if meaning(kind, text)]
        if 0 < len(texts) < len(field.counts):
            self.leave_out(field, is_among(field, texts))

    def add_value(self, column: str, meant: str, text: str) -> None:
        texts = self.values.setdefault(column, {}).setdefault(meant, [])
        if code_key(text) not in map(code_key, texts):
            texts.append(text)

    def _doubt(self, column: str, taken: str, others: list[str]) -> None:
        if fit(taken, self.table.name, column) and not fits(taken, self.table.name, column):
            self.doubts.append(f'"{taken}" is taken for {column}, although its name says more.')
        elif others:
            self.doubts.append(f'{column} is taken from "{taken}", but could be "{others[0]}".')

    def choose_time(self, column: str, loosely: bool = False, own_only: bool = False) -> bool:
        free = [field for field in self.free if not (own_only and field.join)]
        named = [field for field in self.candidates(column, loosely) if field in free]
        names = [*(field.name for field in named), column, *common_names(self.table.name, column)]
        found = [field.name for field in named if is_native(field, column) or is_time(field)]
        headers = list(dict.fromkeys([*found, *related_headers(names, [field.name for field in free])]))
        if not headers:
            return False
        self.rows.database.view("file", self.rows.sampled([self.rows.fields[name] for name in headers]))
        chosen, used, doubt = propose_time(self.rows.database, headers)
        self.doubts += filter(None, [doubt])
        if chosen is None or not (used[0] in found or is_time(self.rows.fields[used[0]])):
            return False
        self.set(column, chosen)
        self.use(*used)
        self._doubt(
            column,
            used[0],
            [name for name in found if name not in used and fits(name, self.table.name, column)],
        )
        return True

    def choose_rest(self, *leaving: str) -> None:
        """Take each column that is not settled yet by its name, if its values are of its type."""
        for column in self.table.read_columns:
            if column.name in self.columns or column.name in (*leaving, "patient_id", "encounter_id"):
                continue
            if column.type in ("time", "date"):
                self.choose_time(column.name, own_only=column.name == "updated_at")
            elif column.type == "flag" or (column.name == "system" and column.value_set):
                self.choose(column.name, partial(self.is_readable, column.name))
            else:
                self.choose(column.name)

    def is_readable(self, column: str, field: Field) -> bool:
        # A yes under living_status or urgency says the opposite, and a status of 1 may mean anything.
        if column in _AFFIRMING and not words(field.name) & _AFFIRMING[column] and field.share(is_flag):
            return False
        return self.understood(column, field) >= 0.5

    def understood(self, column: str, field: Field) -> float:
        """The share of a field's values that the column could take."""
        declared = self.column(column)
        return field.share(lambda text: is_understood(declared, text) or meaning(column, text))

    @property
    def missing(self) -> list[str]:
        given = {*self.columns, *(["measure", "value"] if "measures" in self.settings else [])}
        return [
            column.name for column in self.table.columns if column.is_required and column.name not in given
        ]

    @property
    def mapping(self) -> TableMapping:
        """Without what is the default."""
        fields = self.rows.fields
        columns = {
            column.name: stated
            for column in self.table.read_columns
            if (stated := self.columns.get(column.name))
            and not (isinstance(stated, str) and stated in fields and is_native(fields[stated], column.name))
        }
        return SECTIONS[self.table.name].model_validate(
            self.settings | {"columns": columns, "values": self.values}
        )


def is_native(field: Field, column: str) -> bool:
    return not field.join and squashed(field.name) == squashed(column)


def is_understood(column: Column, text: str) -> bool:
    """Whether a run reads a value without being told."""
    if column.type == "acuity":
        return code_key(text).isdigit()
    return is_flag(text) if column.type == "flag" else code_key(text) in meanings_of(column)


def _are_rivals(one: Field, other: Field) -> bool:
    """A code and its name, or two names of one code, are not."""
    origins = [{field, *(join.left for join in field.joins)} for field in (one, other)]
    return not origins[0] & origins[1] and plain_name(one.name) != plain_name(other.name)
