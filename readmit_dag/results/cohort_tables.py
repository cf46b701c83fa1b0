"""The result tables that describe a cohort, with or without a model."""

from collections.abc import Iterator

import polars as pl

from readmit_dag.cohorts.criteria import OWN_CONDITION
from readmit_dag.cohorts.points import INDEX_EPISODES_FILE
from readmit_dag.cohorts.prepared import GROUPS_FILE
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.database import Database, parquet, sql
from readmit_dag.features.families import KEY_COLUMNS
from readmit_dag.features.table import FeatureTable
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.results.characteristics import completeness, table_one, table_one_by_split
from readmit_dag.results.crude_rates import rates_by_month, rates_by_site
from readmit_dag.results.leaks import single_features
from readmit_dag.results.pooling import AGE_BANDS
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary
from readmit_dag.training.rows import month, read_frame

_CELLS_AT_ONCE = 30_000_000


def groups_of(cohort: CohortTable, words: Vocabulary) -> pl.DataFrame:
    """Each episode's sex, age band, race, payer and site, in words, as far as the source has them."""
    if cohort.episodes:
        with cohort.connect() as database:
            query = sql("results/groups", index_episodes=parquet(cohort.folder / INDEX_EPISODES_FILE))
            groups = database.frame(query).drop("unit", "service")
    else:
        groups = read_frame(cohort.folder / GROUPS_FILE)
    levels = {}
    for column in groups.drop("encounter_id"):
        if column.null_count() == len(column):
            continue
        bands = _age_bands(column.drop_nulls().unique()) if column.name == "age" else {}
        levels[column.name.capitalize()] = words.values(column.replace(bands))
    return groups.select("encounter_id", **levels)


def _age_bands(ages: pl.Series) -> dict[str, str]:
    """A prepared table's ages may be bands already."""
    years = ages.cast(pl.Float64, strict=False).fill_nan(None)
    return {
        age: next((band for band, (_, below) in AGE_BANDS.items() if number < below), age)
        for age, number in zip(ages, years, strict=True)
        if number is not None
    }


def _attrition(cohort: CohortTable) -> pl.DataFrame:
    steps = read_frame(cohort.folder / RESULTS_FOLDER / "attrition.parquet").drop("study")
    table, where = cohort.study.table, cohort.study.wording.where
    unworded = table.where if table else OWN_CONDITION
    return steps.with_columns(pl.col("criterion").replace(unworded, where)) if unworded and where else steps


def _with_features(rows: pl.DataFrame, features: FeatureTable) -> Iterator[tuple[pl.DataFrame, list[str]]]:
    """The rows with a few features at a time, and their names: a health system's don't fit in memory."""
    keys = [name for name in KEY_COLUMNS if name in features.summary["columns"]]
    numbered = read_frame(features.file, keys).with_row_index("position")
    at_first = numbered.filter(checkpoint_days=0) if "checkpoint_days" in keys else numbered
    positions = rows.join(at_first, "encounter_id", "left", maintain_order="left")["position"]
    rows = rows.select("split", "label", pl.col("patient_id").rank("dense"))
    at_once = max(1, _CELLS_AT_ONCE // max(1, numbered.height))
    for start in range(0, len(features.names), at_once):
        names = features.names[start : start + at_once]
        yield rows.hstack(read_frame(features.file, names)[positions]), names


def _at_discharge(rows: pl.DataFrame, cohort: CohortTable) -> pl.DataFrame:
    """Rates count a stay by its last record. Other counts by its first would give away the transfers."""
    if not cohort.episodes:
        return pl.DataFrame()
    with cohort.connect() as database:
        query = sql("results/at_discharge", index_episodes=parquet(cohort.folder / INDEX_EPISODES_FILE))
        ends = database.frame(query)
    return rows.select("encounter_id").join(ends, "encounter_id", "left", maintain_order="left")


def cohort_tables(
    features: FeatureTable, database: Database, groups: pl.DataFrame, words: Vocabulary, compared: list[str]
) -> tuple[dict[str, pl.DataFrame], Summary]:
    """All are of the rows with a known outcome, in the headline window.

    The features that are `compared` are also described by split.
    """
    database.set(headline_window=features.study.headline_window)
    rows = database.frame(sql("results/described_rows"))
    parts, ends = [], _at_discharge(rows, features.cohort)
    for some, names in _with_features(rows, features):
        shown = some.with_columns(each for each in ends if some.schema.get(each.name) == pl.String)
        parts.append(
            {
                "table_one": table_one(shown, names, words),
                "splits": table_one_by_split(shown, [name for name in names if name in compared], words),
                "completeness": completeness(shown, names, words),
                "single_features": single_features(some.filter(split="train"), names, words),
            }
        )
    tables = {name: pl.concat(part[name] for part in parts) for name in parts[0]}
    tables["attrition"] = _attrition(features.cohort)
    outcomes = rows.select(
        "encounter_id", "patient_id", "label", month=month(features.cohort.project.settings.timezone)
    )
    if features.cohort.has_real_dates:
        tables["monthly_rates"] = rates_by_month(outcomes)
    if "Site" in groups:
        sites = groups.select("encounter_id", level="Site")
        tables["site_rates"] = rates_by_site(outcomes.join(sites, "encounter_id"))
    return tables, {
        "labelled_patients": rows["patient_id"].n_unique(),
        "has_real_dates": features.cohort.has_real_dates,
        "likely_leaks": ", ".join(tables["single_features"].filter("is_likely_leak")["title"]) or None,
    }
