import numpy as np
import pytest
from scipy.special import expit

from readmit_dag.evaluation.metrics import Scored


@pytest.fixture
def scored():
    """Makes rows of repeat patients whose risks are too extreme. Few `digits` give ties."""

    def make(count=600, seed=0, digits=12):
        random = np.random.default_rng(seed)
        _, patients = np.unique(random.integers(count // 2, size=count), return_inverse=True)
        truth = random.normal(-1.2, 1, count)
        labels = (random.random(count) < expit(truth)).astype(int)
        risks = expit(1.3 * truth + 0.5).round(digits).clip(0.01, 0.99)
        return Scored(labels, risks, patients, patients.max() + 1)

    return make
