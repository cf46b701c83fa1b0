"""Drug orders. `drugs.csv` holds each drug's route, and the doses and forms that it comes in."""

import numpy as np
import polars as pl
from polars import col

from readmit_dag.simulation.catalogue import about
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.tables import rows


def orders(source: pl.DataFrame, rng: np.random.Generator, at: pl.Expr, *drugs: pl.Expr) -> pl.DataFrame:
    """An order for each of `drugs` that has a value in a row."""
    kept = ["patient_id", "encounter_id", "age", "ordered_at"]
    ordered = (
        source.with_columns(ordered_at=at)
        .select(*kept, *(drug.alias(str(number)) for number, drug in enumerate(drugs)))
        .unpivot(index=kept, value_name="drug")
        .drop_nulls("drug")
        .unique(["encounter_id", "drug"], keep="first", maintain_order=True)
    )
    form = pl.coalesce(
        pl.when(col("age") < 12).then(about("drug", "child_form")),
        Dice(rng, ordered.height).one_of(about("drug", "forms")),
    )
    return rows(ordered, "ordered_at", name=col("drug") + " " + form, route=about("drug", "route"))


def given(drug: str, condition: pl.Expr) -> pl.Expr:
    return pl.when(condition).then(pl.lit(drug))
