"""The hospital's databases: the one that is the source, and the one that results go back to."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from readmit_dag.settings.toml_files import Settings

QUERIES_FOLDER = "queries"
# With the table in the warehouse's `results` that each one holds.
EXPORTED_TABLES = {f"readmit_{table}": table for table in ("worklist", "inpatients", "rates")}


def _is_a_variable(name: str) -> str:
    # The message must not repeat what was given, which may be the URL with its password.
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError('expected the name of an environment variable, like "EHR_URL", and not the URL.')
    return name


Variable = Annotated[str, AfterValidator(_is_a_variable)]


class Address(Settings):
    """The URL holds a password, so the settings only name the environment variable that has it."""

    url_env: Variable | None = None
    # Pydantic has a method called `schema`.
    schema_name: str | None = Field(default=None, alias="schema")
    timeout_seconds: Annotated[int, Field(gt=0, le=1_000_000)] = 3600


class PartialPull(Settings):
    """A big table, of which most nights pull only the recent rows again."""

    date_column: str
    # Whole months before that of the last pull.
    months: Annotated[NonNegativeInt, Field(le=1200)] = 2
    full_pull_after_days: PositiveInt = 7


class DatabaseSource(Address):
    # SQL Server allows one only if it is set up to.
    snapshot: bool = True
    # By the name of a table, view or query.
    partial: dict[str, PartialPull] = {}


class Export(Address):
    url_env: Variable
    timeout_seconds: Annotated[int, Field(gt=0, le=1_000_000)] = 300
