"""DAMIP for any number of groups: a mixed-integer program in Pyomo, solved by HiGHS.

The paper leaves λ unbounded, which no big-M constraint can express. Multiplying every L by the same
positive `scale` changes no answer, so the program's variables are `scale` and `penalty` = scale × λ, all
within [0, 1]. That bounds every L, and keeps the big Ms near 1.
"""

from itertools import pairwise, permutations
from threading import Lock

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.solver.common.results import Results, SolutionStatus, TerminationCondition
from pyomo.contrib.solver.solvers.highs import Highs

from readmit_dag.estimators._damip_rule import RESERVED

# A program has no strict inequalities: an L must win by this much, well above the solver's tolerance.
MARGIN = 1e-6
TOLERANCE = 1e-8
WIDEST_MARGIN = 0.01

# Pyomo redirects the whole process's output while it solves, so threads must take turns.
_SOLVING = Lock()


def solve_program(
    densities: np.ndarray, truth: np.ndarray, priors: np.ndarray, allowed: np.ndarray, time_limit: float
) -> tuple[np.ndarray | None, bool]:
    """The best λ found, if any, and whether time ran out before it was proved the best."""
    model = _build(densities, truth, priors, allowed)
    results = _solve(model, time_limit)
    timed_out = results.termination_condition == TerminationCondition.maxTimeLimit
    if results.solution_status == SolutionStatus.noSolution:
        if timed_out:
            return None, True
        raise ValueError(
            f"HiGHS found no rule within the limits ({results.termination_condition.name}): some cases lie "
            "too deep inside another group to be reserved. Raise alpha."
        )
    results.solution_loader.load_vars()
    _widen_margin(model)
    lambdas = np.zeros(allowed.shape)
    for pair, penalty in model.penalty.items():
        lambdas[pair] = max(penalty.value, 0) / model.scale.value
    return lambdas, timed_out


def _build(
    densities: np.ndarray, truth: np.ndarray, priors: np.ndarray, allowed: np.ndarray
) -> pyo.ConcreteModel:
    # Cases with the same densities get the same answer, so they share their variables.
    points, point_of_case = np.unique(
        densities / densities.max(axis=1, keepdims=True), axis=0, return_inverse=True
    )
    cases = np.zeros(points.shape, dtype=int)
    np.add.at(cases, (point_of_case, truth), 1)
    groups = range(len(priors))
    pairs = list(permutations(groups, 2))

    model = pyo.ConcreteModel()
    model.scale = pyo.Var(bounds=(MARGIN, 1))
    model.penalty = pyo.Var(pairs, bounds=(0, 1))
    model.margin = pyo.Var(bounds=(MARGIN, MARGIN))
    model.answer = pyo.Var(range(len(points)), [*groups, RESERVED], domain=pyo.Binary)
    model.rule = pyo.ConstraintList()
    for point, density in enumerate(points):
        _add_rule(model, point, density, priors)
    if len(groups) == 2:
        # The rule implies that answers follow the order of f₁/f₀. Saying so spares most of the branching.
        for low, high in pairwise(np.argsort(points[:, 1] / points[:, 0]).tolist()):
            model.rule.add(model.answer[low, 0] >= model.answer[high, 0])
            model.rule.add(model.answer[low, 1] <= model.answer[high, 1])

    def assigned(group: int, answer: int) -> pyo.Expression:
        return sum(int(n) * model.answer[point, answer] for point, n in enumerate(cases[:, group]) if n)

    model.limits = pyo.Constraint(pairs, rule=lambda _, h, k: assigned(h, k) <= int(allowed[h, k]))
    model.right = pyo.Objective(expr=sum(assigned(k, k) for k in groups), sense=pyo.maximize)
    return model


def _add_rule(model: pyo.ConcreteModel, point: int, density: np.ndarray, priors: np.ndarray) -> None:
    """A point has one answer, whose L beats every other's. The L of reserving is 0."""
    merit, highest, lowest = {RESERVED: 0.0}, {RESERVED: 0.0}, {RESERVED: 0.0}
    for k, prior in enumerate(priors):
        rivals = {h: float(f) for h, f in enumerate(density) if h != k}
        highest[k] = float(prior * density[k])
        lowest[k] = -sum(rivals.values())
        merit[k] = highest[k] * model.scale - sum(f * model.penalty[h, k] for h, f in rivals.items())
    model.rule.add(sum(model.answer[point, k] for k in merit) == 1)
    for winner, loser in permutations(merit, 2):
        big_m = highest[loser] - lowest[winner] + WIDEST_MARGIN
        slack = big_m * (1 - model.answer[point, winner])
        model.rule.add(merit[winner] - merit[loser] + slack >= model.margin)


def _widen_margin(model: pyo.ConcreteModel) -> None:
    """Keep the answers, and move λ off the training cases that the solver left it touching."""
    for answer in model.answer.values():
        answer.fix(round(answer.value))
    model.margin.setub(WIDEST_MARGIN)
    model.right.deactivate()
    model.widest = pyo.Objective(expr=model.margin, sense=pyo.maximize)
    results = _solve(model, time_limit=None)
    if results.solution_status == SolutionStatus.optimal:
        results.solution_loader.load_vars()


def _solve(model: pyo.ConcreteModel, time_limit: float | None) -> Results:
    with _SOLVING:
        return Highs().solve(
            model,
            time_limit=time_limit,
            rel_gap=0,
            threads=1,
            load_solutions=False,
            raise_exception_on_nonoptimal_result=False,
            solver_options={
                "mip_feasibility_tolerance": TOLERANCE,
                "primal_feasibility_tolerance": TOLERANCE,
            },
        )
