"""The features that each reduced model kept on all training rows, and each model's calibration."""

import numpy as np
import polars as pl

from readmit_dag.papers.abdominal_pain.calibration import calibration
from readmit_dag.training.fitted import Fitted

_SCHEMA = {"model": pl.String, "rank": pl.Int32, "feature": pl.String, "importance": pl.Float64}


def top_features(fitted: Fitted) -> dict[str, pl.DataFrame]:
    """Importance is a share of the model's total: of coefficient size, Gini decrease, or splits."""
    found = []
    for name, candidate in fitted.candidates.by_name.items():
        if candidate.select == "top_ten":
            (pipeline,) = fitted.models[name].pipelines
            features, importances = pipeline[:-2].get_feature_names_out(), pipeline[-2].importances_
            kept = np.argsort(-importances, kind="stable")[: pipeline[-2].count]
            found += [
                (name, rank, features[column], float(importances[column]))
                for rank, column in enumerate(kept, 1)
            ]
    return {
        "top_features": pl.DataFrame(found, schema=_SCHEMA, orient="row"),
        "paper_calibration": calibration(fitted),
    }
