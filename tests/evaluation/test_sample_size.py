import numpy as np
import pytest
from scipy.special import logit
from statsmodels.discrete.discrete_model import Logit

from readmit_dag.evaluation.sample_size import cox_snell_r2, rows_needed


def test_the_worked_example_of_pmsampsize():
    assert rows_needed(parameters=24, rate=0.174, r2=0.288) == 662


def test_one_parameter_still_needs_enough_rows_for_the_rate():
    assert rows_needed(parameters=1, rate=0.174, r2=0.288) == 221


def test_cox_snell_r2_follows_from_statsmodels_likelihood_ratio(scored):
    rows = scored()
    fit = Logit(rows.labels, np.column_stack([np.ones(600), logit(rows.risks)])).fit(disp=False)
    assert cox_snell_r2(rows.labels, fit.predict()) == pytest.approx(1 - np.exp(-fit.llr / 600))
