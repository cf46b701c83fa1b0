"""Observed over expected events, by site, unit, service, payer, condition and quarter."""

import numpy as np
import polars as pl

from readmit_dag.cohorts.conditions import find_principal_conditions
from readmit_dag.cohorts.points import INDEX_EPISODES_FILE
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import parquet, sql
from readmit_dag.evaluation.ratios import Chance, interval
from readmit_dag.results import case_mix

# Who answers for a stay. Where one's levels must be pooled to cover for another's, the later one's are.
PROVIDERS = ("site", "unit", "service", "payer")
ALL, NOT_RECORDED, OTHER_CONDITION, NOT_CODED = "all", "Not recorded", "Other", "Not coded"
_COLUMNS = ["by", "level", "period", "stays", "observed", "expected", "ratio", "low", "high"]


def read_stays(cohort: CohortTable) -> pl.DataFrame:
    """The stays with a known outcome. A study with several windows is judged at its headline one."""
    study, index_episodes = cohort.study, parquet(cohort.folder / INDEX_EPISODES_FILE)
    with cohort.connect() as database:
        database.set(seed=study.seed, folds=case_mix.FOLDS, longest_lookback=case_mix.LOOKBACKS[-1])
        database.view("index_episodes", f"FROM {index_episodes}")
        database.table("groups", sql("results/groups", index_episodes=index_episodes))
        find_principal_conditions(database)
        for name in ("history_starts", "earlier_episodes", "earlier_use", "comorbidities"):
            database.table(name, sql(f"rates/{name}"))
        return database.frame(sql("rates/stays", cohort=parquet(cohort.file), window=study.headline_window))


def ratios(stays: pl.DataFrame, chance: Chance, **keys: pl.Expr | pl.Series) -> pl.DataFrame:
    """One row for each value of the keys. `stays` are all those of `chance`, in its order."""
    keyed = stays.select("label", "risk", "patient_id", **keys)
    keyed = keyed.with_columns(group=pl.struct(*keys).rank("dense").cast(pl.Int64) - 1)
    counts = keyed.group_by("group", *keys).agg(
        stays=pl.len().cast(pl.Int64),
        patients=pl.col("patient_id").n_unique(),
        observed=pl.col("label").cast(pl.Int64).sum(),
    )
    counts, groups = counts.sort("group").drop("group"), keyed["group"].to_numpy()
    expected = np.bincount(groups, keyed["risk"].to_numpy())
    ratio, precision = counts["observed"].to_numpy() / expected, expected**2 / chance.variances(groups)
    low, high = interval(ratio, precision)
    # No more stays can have the event than there are.
    high = np.minimum(high, counts["stays"].to_numpy() / expected)
    return counts.with_columns(expected=expected, ratio=ratio, low=low, high=high, precision=precision)


def _levels(stays: pl.DataFrame) -> dict[str, pl.Expr]:
    """Of each breakdown that the extract has any values for."""
    levels = {ALL: pl.lit(ALL)}
    levels |= {name: pl.col(name).fill_null(NOT_RECORDED) for name in PROVIDERS if stays[name].count()}
    if stays["category"].count():
        rest = (
            pl.when(pl.col("category").is_null()).then(pl.lit(NOT_CODED)).otherwise(pl.lit(OTHER_CONDITION))
        )
        levels["condition"] = pl.col("condition").fill_null(rest)
    return levels


def adjusted_rates(stays: pl.DataFrame, chance: Chance, has_real_dates: bool) -> pl.DataFrame:
    """Every level over all time, and by quarter. It hides nothing, so no page or sheet may show it."""
    periods = [pl.lit(None, pl.Date), *[pl.col("month").dt.truncate("1q")] * has_real_dates]
    return pl.concat(
        ratios(stays, chance, level=level, period=period).with_columns(by=pl.lit(by)).select(_COLUMNS)
        for by, level in _levels(stays).items()
        for period in periods
    )
