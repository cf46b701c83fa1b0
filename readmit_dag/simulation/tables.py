"""The columns of the extract's tables. Until they are written, times are minutes (see `clock`)."""

import polars as pl
from polars import col

from readmit_dag.simulation.clock import END, as_datetime

Rows = dict[str, list[pl.DataFrame]]

# Each table's columns after `patient_id`.
COLUMNS = {
    "patients": "birth_date sex race ethnicity marital_status death_at",
    "encounters": "encounter_id kind started_at ended_at disposition planned site unit service payer "
    "arrival_mode acuity chief_complaint provider_type triaged_at roomed_at seen_at",
    "diagnoses": "encounter_id system code rank recorded_at",
    "procedures": "encounter_id system code category performed_at",
    "measurements": "encounter_id measure value unit measured_at resulted_at",
    "medications": "encounter_id name route ordered_at",
    "contacts": "encounter_id kind type occurred_at",
    "facts": "name value known_at",
}


def rows(source: pl.DataFrame, *kept: str, **values: pl.Expr | str | int | bool) -> pl.DataFrame:
    """A table's rows, one for each of `source`. A value that is not an expression is a constant."""
    given = {name: value if isinstance(value, pl.Expr) else pl.lit(value) for name, value in values.items()}
    return source.select("patient_id", "encounter_id", *kept, **given)


def assemble(name: str, parts: list[Rows]) -> pl.DataFrame:
    """A whole table as it stands at the extract's end. Its pieces leave `parts`, to free memory."""
    wanted = ["patient_id", *COLUMNS[name].split()]
    header = pl.DataFrame(
        schema={column: pl.Int64 if column.endswith("_at") else pl.Null for column in wanted}
    )
    pieces = [piece for part in parts for piece in part.pop(name, [])]
    table = _until_end(name, pl.concat([header, *pieces], how="diagonal_relaxed").select(wanted))
    # Numbers sort much faster than text.
    return table.sort(col("patient_id").str.slice(1).cast(pl.UInt32), maintain_order=True)


def with_local_times(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(as_datetime(col(name)).alias(name) for name in _times(table))


def _until_end(name: str, table: pl.DataFrame) -> pl.DataFrame:
    if name == "encounters":
        table = table.filter(col("started_at") < END).with_columns(
            disposition=pl.when(col("ended_at") < END).then("disposition")
        )
    elif name != "patients":
        table = table.filter(pl.max_horizontal(*_times(table), 0) < END)
    return table.with_columns(pl.when(col(time) < END).then(time) for time in _times(table))


def _times(table: pl.DataFrame) -> list[str]:
    return [name for name in table.columns if name.endswith("_at")]
