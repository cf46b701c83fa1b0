"""Searches of a model's parameters, and of a vote's weights."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.model_selection import ParameterGrid, ParameterSampler

Parameters = dict[str, Any]
Space = dict[str, list[Any]]
# Cross-validates some parameters, and gives the AUROC of each.
Objective = Callable[[list[Parameters]], list[float]]

_WEIGHTS = (1, 2, 4, 8)
_MOST_WEIGHTINGS = 200


def search(kind: str, space: Space, trials: int, seed: int, objective: Objective) -> None:
    """Call the objective with at most `trials` sets of parameters in all. Only a Bayesian search adapts."""
    grid = ParameterGrid(space)
    if len(grid) <= trials:
        objective(list(grid))
    elif kind == "grid":
        objective([grid[position] for position in np.linspace(0, len(grid) - 1, trials).astype(int).tolist()])
    elif kind == "random":
        objective(list(ParameterSampler(space, trials, random_state=seed)))
    else:
        _bayesian(space, trials, seed, objective)


def _bayesian(space: Space, trials: int, seed: int, objective: Objective) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(n_startup_trials=max(2, trials // 3), seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for _ in range(trials):
        trial = study.ask()
        # Searching positions, not values, tells the sampler which values are neighbours.
        parameters = {
            name: values[trial.suggest_int(name, 0, len(values) - 1)] for name, values in space.items()
        }
        study.tell(trial, objective([parameters])[0])


def stack_weights(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The weights, in hundredths, under which the mean of the members' scores makes the labels likeliest."""
    likelihoods = np.where(labels, scores, 1 - scores).clip(1e-9)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        # With this term for their sum, the best weights add up to 1.
        mixed = weights @ likelihoods
        return weights.sum() - np.log(mixed).mean(), 1 - (likelihoods / mixed).mean(axis=1)

    equal = np.full(len(scores), 1 / len(scores))
    best = minimize(loss, equal, jac=True, bounds=[(1e-6, 1)] * len(scores), tol=1e-12)
    return best.x.round(2)


def weightings(members: int, seed: int) -> list[tuple[int, ...]]:
    """Equal weights, then the other ratios."""
    if len(_WEIGHTS) ** members > 4 * _MOST_WEIGHTINGS:
        drawn = np.random.default_rng(seed).choice(_WEIGHTS, (_MOST_WEIGHTINGS, members))
        return [(1,) * members, *map(tuple, drawn.tolist())]
    return [weights for weights in product(_WEIGHTS, repeat=members) if math.gcd(*weights) == 1]
