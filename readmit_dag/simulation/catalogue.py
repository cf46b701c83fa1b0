"""The CSV files beside this one: complaints, reasons for a stay, their bills, conditions and drugs."""

from functools import cache
from importlib.resources import files

import polars as pl
from polars import col

_LISTS = ("spellings", "codes", "child_codes", "complaints", "linked_to", "forms")


@cache
def catalogue(name: str) -> pl.DataFrame:
    table = pl.read_csv(files(__package__).joinpath(f"{name}s.csv").read_bytes(), infer_schema_length=None)
    return table.with_columns(col(column).str.split("|") for column in _LISTS if column in table.columns)


def place(name: str, key: pl.Expr) -> pl.Expr:
    """The number of the catalogue's row with that key."""
    return key.cast(pl.Enum(catalogue(name)[name])).to_physical()


@cache
def about(name: str, attribute: str) -> pl.Expr:
    """The catalogue's value for each row's complaint, reason or drug."""
    return pl.lit(catalogue(name)[attribute]).gather(place(name, col(name)))
