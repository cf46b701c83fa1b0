"""Which features a forest leans on, and how its risk moves with each."""

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.scoring import drivers as swapped
from readmit_dag.training.fitted import Fitted
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import STRATUM

_CURVES, _ROWS_AVERAGED, _NEAREST_CHECKPOINT = 6, 200, 7
_FEATURES_BY_WINDOW = 12
_CURVE_SCHEMA = dict.fromkeys(STRATUM, pl.Int32) | {
    "feature": pl.String,
    "value": pl.Float64,
    "risk": pl.Float64,
}


def _importances(model: RiskModel) -> pl.DataFrame:
    """Shares of the decrease in impurity. A category's columns are added up."""
    (pipeline,) = model.pipelines
    shares = {
        "feature": pipeline[:-1].get_feature_names_out().tolist(),
        "importance": pipeline[-1].feature_importances_,
    }
    return (
        pl.DataFrame(shares)
        .group_by(pl.col("feature").str.split("=").list.first(), maintain_order=True)
        .agg(pl.col("importance").sum())
        .sort("importance", "feature", descending=[True, False])
    )


def _grid(values: pl.Series) -> list[float]:
    """Rounded quantiles, at least 11 patients apart and from either end."""
    ordered = values.drop_nulls().sort().to_numpy()
    step = max(SMALLEST_COUNT, len(ordered) // 20)
    return sorted({float(f"{value:.3g}") for value in ordered[step - 1 : len(ordered) - step + 1 : step]})


def _grids(rows: pl.DataFrame, ranked: list[str]) -> list[tuple[str, list[float]]]:
    numbers = [name for name in ranked if name in rows and rows.schema[name].is_numeric()]
    patients = rows.unique("patient_id", keep="first", maintain_order=True)
    grids = [(name, grid) for name in numbers if len(grid := _grid(patients[name])) > 1]
    # The paper's question is what happens after discharge, so half the curves are kept for that.
    later = [each for each in grids if each[0].startswith("after_")][: _CURVES // 2]
    return [*[each for each in grids if each not in later][: _CURVES - len(later)], *later]


def _partial_dependence(
    model: RiskModel, rows: pl.DataFrame, grids: list[tuple[str, list[float]]]
) -> pl.DataFrame:
    sample = rows.sample(min(_ROWS_AVERAGED, rows.height), seed=0)
    found = []
    for name, grid in grids:
        varied = pl.DataFrame({name: grid}).join(sample.drop(name), how="cross", maintain_order="left_right")
        risks = model.risks(varied.with_columns(encounter_id=pl.int_range(pl.len())))
        means = np.mean(risks.reshape(len(grid), -1), axis=1)
        found += [(*rows.select(STRATUM).row(0), name, *point) for point in zip(grid, means, strict=True)]
    return pl.DataFrame(found, schema=_CURVE_SCHEMA, orient="row")


def _about_a_week_out(rows: pl.DataFrame, window: int | None) -> pl.DataFrame:
    checkpoints = rows["checkpoint_days"].filter(rows["window_days"] == window).unique().sort()
    checkpoint = min(checkpoints, key=lambda days: abs(days - _NEAREST_CHECKPOINT))
    return rows.filter(window_days=window, checkpoint_days=checkpoint)


def drivers(fitted: Fitted, name: str) -> dict[str, pl.DataFrame]:
    """One forest serves every window, so within a window a feature's importance is how far it moves risk."""
    model, rows, study = fitted.models[name], fitted.rows["cv"].frame, fitted.candidates.study
    if not hasattr(model.pipelines[0][-1], "feature_importances_"):
        return {}
    importances = _importances(model)
    ranked = [feature for feature in importances["feature"] if feature in rows]
    strata = {window: _about_a_week_out(rows, window) for window in rows["window_days"].unique().sort()}
    grids, words = _grids(strata[study.headline_window], ranked), Vocabulary(study)
    return {
        "period_importances": importances,
        "window_importances": pl.concat(
            swapped.drivers(model, stratum, ranked[:_FEATURES_BY_WINDOW], words).select(
                pl.lit(window, pl.Int32).alias("window_days"), "feature", "risk_moved"
            )
            for window, stratum in strata.items()
        ),
        "period_dependence": pl.concat(
            _partial_dependence(model, stratum, grids) for stratum in strata.values()
        ),
    }
