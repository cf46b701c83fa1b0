"""The calibration of each rebalanced model, as the paper judges it and after it is recalibrated."""

import polars as pl

from readmit_dag.evaluation.curves import calibration_points, hosmer_lemeshow, risk_bands
from readmit_dag.evaluation.metrics import Scored
from readmit_dag.training.fitted import Fitted
from readmit_dag.training.rows import at_discharge

_SCHEMA = {"model": pl.String, "is_recalibrated": pl.Boolean}
_SCHEMA |= dict.fromkeys(["statistic", "p_value", "x", "y"], pl.Float64)


def calibration(fitted: Fitted) -> pl.DataFrame:
    """Each point of a held-out curve, with its Hosmer-Lemeshow test. One band of risk makes no curve."""
    rows, found = fitted.rows["test"], []
    is_judged = (
        rows.frame.select(at_discharge(fitted.candidates.study.headline_window)).to_series().to_numpy()
    )
    for name, candidate in fitted.candidates.by_name.items():
        if candidate.group not in ("full", "reduced"):
            continue
        for is_recalibrated, risks in enumerate((fitted.scores["test"][name], fitted.risks(name, "test"))):
            # A forest can give a whole band a risk of 0, which the test would divide by.
            scored = Scored(rows.labels, risks.clip(1e-6, 1 - 1e-6), rows.patients, rows.patient_count)
            if (bands := risk_bands(scored.where(is_judged))).height > 1:
                test, points = hosmer_lemeshow(bands), calibration_points(bands).select("x", "y").rows()
                found += [(name, bool(is_recalibrated), *test, *point) for point in points]
    return pl.DataFrame(found, _SCHEMA, orient="row")
