"""The ways to say where a staged column's values come from."""

from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, ValidationError

from readmit_dag.settings.toml_files import Settings


class Expression(Settings):
    """A column that is worked out from the file's own."""

    sql: str


class Constant(Settings):
    """The same value in every row."""

    value: str | bool | int


class Age(Settings):
    """A birth date, from a column of ages on a given day, or on the day in another column."""

    age: str
    on: str | date


class Length(Settings):
    """A day that is a column's number of days after the day in another column."""

    days: str
    after: str


# A list names several columns, each of which gives a row.
Stated = str | tuple[str, ...] | Expression | Constant | Age | Length


def _stated(given: object) -> object:
    """One message for every mistake, in place of one for each form that the setting could have."""
    if isinstance(given, str | Settings):
        return given
    if isinstance(given, list | tuple) and given and all(isinstance(name, str) for name in given):
        return tuple(given)
    for form in (Expression, Constant, Age, Length):
        try:
            return form.model_validate(given)
        except ValidationError:
            continue
    raise ValueError(
        'expected the name of a column, or { sql = "<expression>" }, a list of names, { value = "<text>" }, '
        '{ age = "<column>", on = "<column>" } or { days = "<column>", after = "<column>" }'
    )


ColumnSetting = Annotated[Stated, BeforeValidator(_stated)]
