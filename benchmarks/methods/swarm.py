"""One swarm cycle on invented visits, beside the same fitness through scikit-learn's LDA."""

from time import process_time

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from benchmarks.bench import Bench
from benchmarks.measure import JobFailedError, call, counted
from benchmarks.table import Row
from readmit_dag.estimators._damip_rule import allowed_errors
from readmit_dag.estimators._damip_scan import scan
from readmit_dag.estimators._swarm_fitness import SubsetFitness, deal_folds
from readmit_dag.estimators._swarm_search import N_PARTICLES, Swarm

N_FACTORS, SUBSET_SIZE, N_FOLDS, N_ITERATIONS, ALPHA = 96, 10, 10, 1000, 0.3
N_COMPARED = 100
PAPER_CYCLE_SECONDS = 1080

# The shift of five planted factors. When it is weak both limits bind, which is the scan's slower case.
SIGNALS = {"strong signal": 0.7, "weak signal": 0.3}


def through_scikit_learn(rows: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    right = np.zeros(2, dtype=int)
    for fold in range(N_FOLDS):
        train = folds != fold
        scores = LinearDiscriminantAnalysis().fit(rows[train], truth[train]).decision_function(rows)
        lower, upper = scan(scores[train], truth[train], allowed_errors(ALPHA, np.bincount(truth[train])))
        right += (scores[~train & (truth == 0)] < lower).sum(), (scores[~train & (truth == 1)] > upper).sum()
    return right


def cycle(rows: np.ndarray, truth: np.ndarray, rng: np.random.RandomState):
    with threadpool_limits(1):
        with counted():
            started = process_time()
            folds = deal_folds(truth, None, N_FOLDS, rng)
            fitness = SubsetFitness(rows, truth, folds, ALPHA)
            set_up = process_time() - started
            subsets, right = Swarm(N_ITERATIONS, 0.73, 1.5, 1.5).search(fitness, SUBSET_SIZE, seed=0)
        # The cycle's distinct subsets again, none of them remembered, a swarm's worth at a time.
        started = process_time()
        for batch in np.array_split(subsets, len(subsets) // N_PARTICLES + 1):
            fitness.count_right(batch)
        rate = len(subsets) / (process_time() - started)
    compared = rng.choice(len(subsets), N_COMPARED, replace=False)
    return folds, subsets[compared], right[compared], len(subsets), set_up, rate


def plain(rows: np.ndarray, truth: np.ndarray, folds: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    with threadpool_limits(1), counted():
        return np.array([through_scikit_learn(rows[:, subset], truth, folds) for subset in subsets])


def compare_on(signal: str, n_rows: int):
    rng = np.random.RandomState(0)
    truth = (rng.random(n_rows) < 0.037).astype(int)
    rows = rng.normal(size=(n_rows, N_FACTORS))
    rows[:, :5] += SIGNALS[signal] * truth[:, None]

    fast = call(cycle, rows, truth, rng)
    folds, subsets, right, computed, set_up, rate = fast.result
    facts = (
        f"{n_rows:,} × {N_FACTORS}; set-up {set_up:.2f} s CPU; "
        f"the paper's cycle took {PAPER_CYCLE_SECONDS:,} s\n"
        f"{computed:,} subsets computed, {rate:,.0f} per CPU s; "
        f"{N_PARTICLES * N_ITERATIONS - computed:,} remembered"
    )
    yield (ours := Row(f"a cycle, {signal}", fast, facts=facts))

    slow = call(plain, rows, truth, folds, subsets)
    slow_rate, gaps = N_COMPARED / slow.cpu, np.abs(slow.result - right).sum(axis=1)
    facts = (
        f"{slow_rate:.1f} subsets per CPU s: ratio {rate / slow_rate:.0f} without our set-up and moves\n"
        f"same fitness for {(gaps == 0).sum()} of {N_COMPARED}; largest gap {gaps.max()} of {n_rows:,} cases"
    )
    yield Row(f"scikit-learn, scaled from {N_COMPARED}", slow.times(computed / N_COMPARED), ours, facts)
    # Single precision can put a case that all but touches a threshold on its other side.
    if gaps.max() > 2:
        raise JobFailedError("The fitness differs from scikit-learn's by more than rounding explains.")


def compare(bench: Bench):
    for signal in SIGNALS:
        yield from compare_on(signal, bench.sized(1500, 15_000))
