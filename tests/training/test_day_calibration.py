"""The calibration of a model of mornings."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from readmit_dag.settings.recipe import Threshold
from readmit_dag.training.risk_model import Calibration
from readmit_dag.training.rows import STRATUM, Rows


@pytest.mark.parametrize("by_day", [True, False])
def test_it_mends_scores_that_miss_what_the_day_tells(by_day):
    random = np.random.default_rng(0)
    days, sickness = random.integers(0, 10, 60_000), random.normal(-2, 0.8, 60_000)
    labels = random.random(60_000) < expit(sickness + 0.3 * np.log(np.maximum(days, 1)) - 0.2 * (days == 0))
    frame = pl.DataFrame({"stay_day": days, "label": labels.astype(int)}).with_columns(
        pl.lit(None, pl.Int32).alias(name) for name in STRATUM
    )
    calibration = Calibration.fit(Rows(frame), expit(sickness), Threshold(share=0.1), by_day)
    risks = calibration.risks(frame, expit(sickness))
    ratios = [risks[days == day].mean() / labels[days == day].mean() for day in (0, 1, 3, 7)]
    assert (ratios == pytest.approx([1] * 4, abs=0.1)) is by_day
