"""One swarm cycle on invented visits, beside the same fitness through scikit-learn's LDA.

python benchmarks/swarm.py
"""

import resource
import sys
from time import process_time

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from readmit_dag.estimators._damip_rule import allowed_errors
from readmit_dag.estimators._damip_scan import scan
from readmit_dag.estimators._swarm_fitness import SubsetFitness, deal_folds
from readmit_dag.estimators._swarm_search import N_PARTICLES, Swarm

N_ROWS, N_FACTORS, SUBSET_SIZE, N_FOLDS, N_ITERATIONS, ALPHA = 15_000, 96, 10, 10, 1000, 0.3
N_COMPARED = 100
PAPER_CYCLE_SECONDS = 1080

# The shift of five planted factors. When it is weak both limits bind, which is the scan's slower case.
SIGNALS = {"Strong signal": 0.7, "Weak signal": 0.3}


def through_scikit_learn(rows: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    right = np.zeros(2, dtype=int)
    for fold in range(N_FOLDS):
        train = folds != fold
        scores = LinearDiscriminantAnalysis().fit(rows[train], truth[train]).decision_function(rows)
        lower, upper = scan(scores[train], truth[train], allowed_errors(ALPHA, np.bincount(truth[train])))
        right += (scores[~train & (truth == 0)] < lower).sum(), (scores[~train & (truth == 1)] > upper).sum()
    return right


def measure(shift: float) -> None:
    rng = np.random.RandomState(0)
    truth = (rng.random(N_ROWS) < 0.037).astype(int)
    rows = rng.normal(size=(N_ROWS, N_FACTORS))
    rows[:, :5] += shift * truth[:, None]

    started = process_time()
    folds = deal_folds(truth, None, N_FOLDS, rng)
    fitness = SubsetFitness(rows, truth, folds, ALPHA)
    set_up = process_time() - started
    subsets, right = Swarm(N_ITERATIONS, 0.73, 1.5, 1.5).search(fitness, SUBSET_SIZE, seed=0)
    cycle = process_time() - started

    compared = rng.choice(len(subsets), N_COMPARED, replace=False)
    started = process_time()
    expected = np.array([through_scikit_learn(rows[:, subset], truth, folds) for subset in subsets[compared]])
    slow_rate = N_COMPARED / (process_time() - started)

    # The cycle's distinct subsets again, none of them remembered, a swarm's worth at a time.
    started = process_time()
    for batch in np.array_split(subsets, len(subsets) // N_PARTICLES + 1):
        fitness.count_right(batch)
    rate = len(subsets) / (process_time() - started)
    gaps = np.abs(expected - right[compared]).sum(axis=1)

    print(
        f"  cycle         {cycle:.1f} CPU s, {set_up:.2f} of it set-up (the paper: {PAPER_CYCLE_SECONDS:,})"
    )
    print(
        f"  subsets       {len(subsets):,} computed, {N_PARTICLES * N_ITERATIONS - len(subsets):,} remembered"
    )
    print(f"  per CPU s     {rate:,.0f} computed; scikit-learn {slow_rate:.1f}; ratio {rate / slow_rate:.0f}")
    print(
        f"  same fitness  {(gaps == 0).sum()} of {N_COMPARED}; largest gap {gaps.max()} of {N_ROWS:,} cases"
    )
    print(f"  whole cycle   ratio {len(subsets) / cycle / slow_rate:.0f}, set-up and moves included")
    # Single precision can put a case that all but touches a threshold on its other side.
    if gaps.max() > 2:
        sys.exit("The fitness differs from scikit-learn's by more than rounding explains.")


if __name__ == "__main__":
    with threadpool_limits(1):
        for name, shift in SIGNALS.items():
            print(f"{name}, {N_ROWS:,} × {N_FACTORS} (simulated)")
            measure(shift)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(f"Peak memory {peak_bytes / 1e9:.2f} GB")
