"""What a header or a file's name speaks of, however it is abbreviated."""

import re
from functools import cache

from readmit_dag.database import code_table
from readmit_dag.sources.text_files import squashed
from readmit_dag.tables import TABLES

# Words that add nothing to a name. An id's are fewer, since patient_name is no patient_id.
_FILLERS = {"patient", "encounter", "hospital", "code", "name", "of", "the", "nch", "ident", "flag"}
_ID_FILLERS = {"patient_id": {"id", "hospital"}, "encounter_id": {"id", "hospital", "patient"}}
_GENERIC = {"name", "when", "type", "id", "code"}
# Words that make a column another one: expected_discharge_date is no discharge_date.
_CONTRARY = {
    *("expected", "planned", "previous", "next", "last", "first", "readmission", "index", "order", "update"),
    *(
        "provider",
        "mother",
        "icu",
        "source",
        "follow",
        "coverage",
        "ready",
        "summary",
        "admitting",
        "bill",
        "class",
    ),
}
_IDS = {"id", "mrn", "csn", "account", "empi"}


@cache
def common_names(table: str, column: str = "") -> list[str]:
    """Of a table's files, or of one of its columns. The likeliest is first."""
    rows = (
        row for row in code_table("export_names") if row["table"] in (table, "") and row["column"] == column
    )
    return [name for row in rows for name in row["names"].split(";")]


@cache
def _vocabulary() -> dict[str, str]:
    rows = code_table("export_words")
    return {each: row["word"] for row in rows for each in [row["word"], *row["spellings"].split(";")] if each}


def pieces(name: str) -> list[str]:
    """The words and numbers of a name, as it spells them."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def _known(piece: str) -> list[str] | None:
    """A piece as known words, which may have been run together, as in admittime."""
    if piece in _vocabulary():
        return _vocabulary()[piece].split()
    for cut in range(min(len(piece) - 2, 14), 1, -1):
        if piece[:cut] in _vocabulary() and (rest := _known(piece[cut:])):
            return [*_vocabulary()[piece[:cut]].split(), *rest]
    return None


@cache
def words(name: str) -> frozenset[str]:
    found = [word for piece in pieces(name[:80]) for word in _known(piece) or [piece]]
    # At Oracle Health, SEX_DISP is the display of a code.
    if pieces(name)[-1:] == ["disp"] and set(found[:-1]) - {"discharge", "ed", "er", "patient", "final"}:
        found[-1] = "name"
    return frozenset(found)


@cache
def fit(header: str, table: str, column: str) -> tuple[bool, int] | None:
    """Whether a header has further words beside a common name of the column, and that name's place."""
    if squashed(header) == squashed(column):
        return False, -1
    own, fits = words(header), []
    for place, name in enumerate([*common_names(table, column), column]):
        further = own - words(name) - _ID_FILLERS.get(column, _FILLERS)
        may_say_more = not further or (
            (len(words(name)) > 1 or name in ("mrn", "csn")) and not further & _CONTRARY
        )
        if squashed(header) == squashed(name):
            fits.append((False, place))
        elif words(name) <= own and not is_generic(name) and may_say_more:
            fits.append((bool(further), place))
    return min(fits, default=None)


def fits(header: str, table: str, column: str) -> bool:
    """Whether a header is one of the column's common names, with no further word."""
    found = fit(header, table, column)
    return found is not None and not found[0]


def is_id(header: str) -> bool:
    named = fits(header, "", "patient_id") or fits(header, "", "encounter_id")
    return named or bool(words(header) & _IDS and not words(header) & {"when", "name"})


def is_generic(header: str) -> bool:
    return words(header) <= _GENERIC


def table_named(name: str) -> str | None:
    """The last telling word says what a file's rows are, as in patient_visits or encounter_dx."""
    tables = [table for piece in pieces(name) for table in TABLES if piece in (table, *common_names(table))]
    return tables[-1] if tables else None


def kind_named(name: str) -> str | None:
    """The one kind of encounter that a file's name speaks of."""
    kinds = [
        kind
        for kind in ("emergency", "observation", "outpatient", "inpatient")
        if set(pieces(name)) & set(common_names("encounters", kind))
    ]
    # An emergency department has stays and discharges too.
    is_mixed = len(kinds) > 1 and {"inpatient", "ip", "and", "admissions"} & set(pieces(name))
    return None if is_mixed or not kinds else kinds[0]
