"""Invented rows that are kept with a model's risks for them, to show later that it still means the same."""

from pathlib import Path

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.training.files import REFERENCE_FILE
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import KEYS, STRATUM, Rows, read_frame

_RISK, _COUNT = "__risk", 50


def _invented(frame: pl.DataFrame, name: str, random: np.random.Generator) -> pl.Series:
    """Each column is drawn on its own, from a typical range or from values that many patients share."""
    dtype = frame.schema[name]
    if dtype.is_numeric() or dtype == pl.Boolean:
        numbers = frame[name].cast(pl.Float64)
        mean, spread = numbers.mean() or 0.0, numbers.std() or 0.0
        if frame["patient_id"].filter(numbers.is_not_null()).n_unique() < SMALLEST_COUNT:
            mean, spread = 0.0, 1.0
        return pl.Series(name, random.normal(mean, spread, _COUNT)).scatter(random.integers(_COUNT), None)  # type: ignore[arg-type]
    values = frame.select("patient_id", name)
    values = values.explode(name) if dtype == pl.List else values
    counted = values.drop_nulls().group_by(name).agg(pl.col("patient_id").n_unique())
    common = [*sorted(counted.filter(pl.col("patient_id") >= SMALLEST_COUNT)[name]), "invented"]
    drawn = random.choice(common, (_COUNT, 3) if dtype == pl.List else _COUNT)
    return pl.Series(name, drawn.tolist(), dtype)


def write_reference_predictions(model: RiskModel, rows: Rows, folder: Path) -> None:
    random = np.random.default_rng(0)
    strata = rows.frame.select(STRATUM).unique().sort(STRATUM)
    invented = strata[random.integers(strata.height, size=_COUNT)].with_columns(
        pl.Series("encounter_id", [f"invented {number}" for number in range(_COUNT)]),
        *(_invented(rows.frame, name, random) for name in rows.frame.columns if name not in KEYS),
    )
    invented.with_columns(pl.Series(_RISK, model.risks(invented))).write_parquet(folder / REFERENCE_FILE)


def gives_the_same_risks(folder: Path) -> bool:
    invented = read_frame(folder / REFERENCE_FILE)
    try:
        risks = RiskModel.load(folder).risks(invented.drop(_RISK))
    except Exception:  # after an upgrade, a library may fail on an old file in any way
        return False
    return bool(np.allclose(risks, invented[_RISK], rtol=0, atol=1e-5))
