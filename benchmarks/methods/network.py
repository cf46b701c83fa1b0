"""The batch-normalised network on invented visits, beside scikit-learn's MLPClassifier of the same shape."""

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.bench import Bench
from benchmarks.measure import call, counted
from benchmarks.table import Row
from readmit_dag.estimators import BatchNormNetwork

N_TEST = 100_000


def invent_visits(n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ten standardised inputs, whether each visit ended in admission, and its true risk."""
    rng = np.random.default_rng(0)
    age, temperature, pulse, breathing, systolic, noise, complaint = rng.normal(size=(7, n_rows))
    sex, history = rng.integers(2, size=n_rows), rng.poisson(np.exp(0.5 * age))
    diastolic = 0.6 * systolic + 0.8 * noise
    risk = expit(
        -2.5
        + 0.5 * age
        + 0.1 * sex
        + 0.8 * np.maximum(temperature - 0.8, 0)
        + 0.15 * (pulse**2 + systolic**2)
        + 0.2 * (breathing + age * pulse)
        + 0.3 * np.sqrt(history)
        + 0.7 * complaint
    )
    pressures = [systolic, diastolic, (systolic + 2 * diastolic) / 3]
    rows = np.column_stack([age, sex, temperature, pulse, breathing, *pressures, history, complaint])
    return (rows - rows.mean(axis=0)) / rows.std(axis=0), rng.random(n_rows) < risk, risk


def fit(model, n_training: int) -> str:
    rows, admitted, risk = invent_visits(n_training + N_TEST)
    rows = rows.astype(np.float32)  # so that MLPClassifier works in single precision too
    train, test = slice(n_training), slice(n_training, None)
    with threadpool_limits(1), counted():
        model.fit(rows[train], admitted[train])
    auroc = roc_auc_score(admitted[test], model.predict_proba(rows[test])[:, 1])
    best = roc_auc_score(admitted[test], risk[test])
    return f"{n_training:,} invented visits; AUROC {auroc:.4f}, the true risk's {best:.4f}"


def compare(bench: Bench):
    models = {
        "BatchNormNetwork": BatchNormNetwork(random_state=0),
        "MLPClassifier, early stopping": MLPClassifier((100, 12), early_stopping=True, random_state=0),
        "MLPClassifier, defaults": MLPClassifier((100, 12), random_state=0),
    }
    ours = None
    for name, model in models.items():
        measured = call(fit, model, bench.sized(5000, 280_000))
        yield (row := Row(name, measured, ours, measured.result))
        ours = ours or row
