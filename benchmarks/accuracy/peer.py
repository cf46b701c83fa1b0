"""The folds, and AutoGluon's risks for each. They are kept with the inputs, for as long as the rows stay."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import polars.selectors as cs

from benchmarks.bench import Bench
from benchmarks.measure import BASELINES, run

FOLDS = 3
# The held-out rows are judged like one more fold, by a model of all training rows.
HELD_OUT = FOLDS
KEYS = ["encounter_id", "patient_id", "label", "fold"]
_SCRIPT = BASELINES / "autogluon_fit.py"


def fold_of(patient: str) -> int:
    return int(hashlib.sha256(patient.encode()).hexdigest(), 16) % FOLDS


def cohort_rows(database, study: str) -> pl.DataFrame:
    """The product's features of the cohort's labelled rows, each with its fold."""
    cohort = database.table(f"cohorts.{study}").filter("label IS NOT NULL").pl()
    in_training = pl.col("patient_id").map_elements(fold_of, pl.Int64)
    cohort = cohort.with_columns(fold=pl.when(split="train").then(in_training).otherwise(HELD_OUT))
    features = database.table(f"features.{study}").pl()
    return cohort.select(KEYS).join(features, "encounter_id").sort("encounter_id")


def _with_lists_as_flags(rows: pl.DataFrame) -> pl.DataFrame:
    flags = [
        pl.col(column.name).list.contains(item).fill_null(False).alias(f"{column.name}={item}")
        for column in rows.select(cs.list())
        for item in column.explode().drop_nulls().unique().sort()
    ]
    return rows.with_columns(flags).drop(cs.list())


@dataclass(frozen=True)
class PeerFit:
    # The fold's keys, and `peer`, its risk.
    risks: pl.DataFrame
    cpu: float
    models: list[str]


def autogluon(bench: Bench, study: str, rows: pl.DataFrame, fold: int) -> PeerFit:
    table = _with_lists_as_flags(rows)
    judged, training = table.filter(fold=fold), table.filter(~pl.col("fold").is_in([fold, HELD_OUT]))

    def fit(folder: Path) -> None:
        files = bench.new_folder()
        training.select("label", pl.exclude(KEYS)).write_parquet(files / "training")
        judged.drop(KEYS).write_parquet(files / "judged")
        python = Path(bench.autogluon, "bin/python")
        run(python, _SCRIPT, files / "training", files / "judged", folder, OMP_NUM_THREADS="1")

    content = hashlib.sha256(table.write_csv(float_precision=6).encode()).hexdigest()[:12]
    kept = bench.kept(f"autogluon-{study}-{content}-fold-{fold}", fit)
    risks = judged.select(KEYS).with_columns(peer=pl.read_parquet(kept / "risks.parquet")["risk"])
    return PeerFit(risks, **json.loads((kept / "fit.json").read_text()))
