"""Words a database's errors. Drivers quote passwords and cells in theirs, so none of their text is kept."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import SQLAlchemyError

from readmit_dag.errors import ReadmitError

# Each pattern is tried on "<code>: <the driver's text>". Codes are SQLSTATEs, MariaDB's numbers and Oracle's.
_CAUSES = {
    r"^(28|104[45]|1698)|authentication failed|no password|pg_hba|role .* does not exist|ORA-01017": (
        "the sign-in was refused. Check the user and the password in {variable}."
    ),
    r"^(3D000|3F000|1049)|database .* does not exist|unable to open database|Schema with name": (
        "there is no such database or schema. Check {variable}, and schema under {section}."
    ),
    r"^(57014|55P03|HYT0|1969|3024|1205)|timed out|timeout expired|database is locked|set lock on file": (
        "the database did not answer in time. Run again when it is less busy, "
        "or raise timeout_seconds under {section}."
    ),
    r"^(200[23]|08001)|connection failed|resolve host|ORA-12541|DPY-6005": (
        "the server can't be reached. Check that it is running, and the host and port in {variable}."
    ),
    r"^(08|57P0|2006|2013|1053|1927)|server closed|connection is lost|consuming input|ORA-0311[34]": (
        "the connection was lost. Run again when the server is back."
    ),
    r"^(42P01|42S02|1146)|no such table|Table with name|ORA-00942": (
        "there is no such table{name}. Correct the name, or put its schema before it."
    ),
    r"^(42703|42S22|1054)|no such column|Referenced column|have a column named|ORA-00904": (
        "there is no such column{name}. Correct the name."
    ),
    r"^(42501|114[23])|ORA-01031": "the user in {variable} lacks a permission for this. Ask for it.",
    r"^(25006|1792)|readonly database|read-only mode": "it would write, and the connection is read-only.",
    r"^(40001|40P01|1213|1412)": "another program was changing the table. Run again when it has finished.",
    r"^2BP01": "a view needs a column that has to change. Drop the view, run again, and make it anew.",
    r"Snapshot isolation transaction failed": (
        "the database allows no snapshots. Ask for ALLOW_SNAPSHOT_ISOLATION to be turned on, "
        "or set snapshot = false under {section} if nothing writes to it during a run."
    ),
    r"not a (valid DuckDB )?database": "the file that {variable} names is not a database of that kind.",
    r"^(42601|1064)|syntax error": "the SQL is not one SELECT that this server understands. Correct it.",
    r"": "the database refused. Its message may quote patient data, so try the same in your own client.",
}
_MISSING_NAME = re.compile(
    r"""(?:relation|column|table|name|named):? (?!with |does )["']?(?:\w+\.)*(\w+)""", re.IGNORECASE
)


def _code(error: BaseException) -> str:
    first = next(iter(error.args), "")
    code = str(first if isinstance(first, int) else getattr(error, "sqlstate", None) or first)
    return code if re.fullmatch(r"\d{4}|(\d\d|[0-9][A-Z]|HY|IM|XX|P0)[0-9A-Z]{3}", code) else ""


def _worded(error: BaseException, variable: str, section: str, statement: str) -> str:
    code = _code(error)
    cause = next(words for pattern, words in _CAUSES.items() if re.search(pattern, f"{code}: {error}"))
    # A name is told only if the user's own SQL has it.
    found = _MISSING_NAME.search(str(error))
    name = f' as "{found[1]}"' if found and re.search(rf"(?i)\b{found[1]}\b", statement) else ""
    kind = " ".join(filter(None, [type(error).__name__, code]))
    return f"{cause.format(variable=variable, section=section, name=name)} ({kind})"


@contextmanager
def worded(
    subject: str, variable: str, section: str, driver_error: type[Exception], statement: str = ""
) -> Iterator[None]:
    """`subject` is the table or file that the block works on."""
    try:
        yield
    except (SQLAlchemyError, driver_error, TimeoutError) as error:
        cause = _worded(getattr(error, "orig", None) or error, variable, section, statement)
        raise ReadmitError(f"{subject}: {cause}") from None
