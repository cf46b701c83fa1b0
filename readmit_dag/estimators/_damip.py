"""Discriminant analysis via mixed-integer programming (DAMIP), with reserved judgement."""

import warnings
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from readmit_dag.estimators._damip_rule import (
    RESERVED,
    allowed_errors,
    apply_rule,
    count_answers,
    discriminant_weights,
)
from readmit_dag.estimators._damip_scan import lambdas_from_thresholds, scan

# Log densities are rounded, so that floating-point noise splits no tie, and capped, so that λ is finite.
DECIMALS = 6
LOG_RATIO_CAP = 300.0


class DamipClassifier(ClassifierMixin, BaseEstimator):
    """The rule that gets most cases right while misclassifying no more than a set share of each group.

    `judge` gives the rule's answers, which may be reserved. `predict`, `predict_proba` and
    `decision_function` are those of the LDA beneath it, since scikit-learn requires them to agree.

    Parameters
    ----------
    alpha : the largest share of one group that may be put in another: a number, or a table indexed
        [true group, assigned group] in the order of `classes_`. 1 lifts a limit.
    priors : the groups' prior probabilities; by default, their shares of the training rows.
    solver : "auto" scans two groups and gives more to the program; "program" always uses the program.
    max_program_rows : the program refuses more rows than this.
    time_limit : the seconds that HiGHS may search for.

    Attributes
    ----------
    classes_, priors_ : the groups and their priors.
    coef_, intercept_ : each group's log density, up to a term that all groups share.
    lambdas_ : the rule's λ, indexed like `alpha`.
    solver_ : "scan" or "program".
    status_ : "optimal", or "time_limit" if the rule is only the best found in time.
    group_accuracy_, reserved_share_ : on the training rows.
    mostly_reserved_ : whether over half of the training rows are reserved.
    """

    _parameter_constraints: ClassVar[dict] = {
        "alpha": [Interval(Real, 0, 1, closed="both"), "array-like"],
        "priors": ["array-like", None],
        "solver": [StrOptions({"auto", "program"})],
        "max_program_rows": [Interval(Integral, 1, None, closed="left")],
        "time_limit": [Interval(Real, 0, None, closed="neither")],
    }

    def __init__(
        self,
        *,
        alpha: ArrayLike = 0.3,
        priors: ArrayLike | None = None,
        solver: str = "auto",
        max_program_rows: int = 1000,
        time_limit: float = 120.0,
    ) -> None:
        self.alpha = alpha
        self.priors = priors
        self.solver = solver
        self.max_program_rows = max_program_rows
        self.time_limit = time_limit

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, truth, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.priors_, allowed, self.solver_ = self.plan(sizes)
        self._fit_densities(rows, truth)

        log_densities = self._log_densities(rows)
        densities = np.exp(log_densities)
        self.status_ = "optimal"
        if self.solver_ == "scan":
            self._fit_by_scan(log_densities, truth, allowed)
        else:
            self._fit_by_program(densities, truth, allowed)

        counts = count_answers(truth, apply_rule(densities, self.priors_, self.lambdas_), len(sizes))
        self.group_accuracy_ = counts.diagonal() / sizes
        self.reserved_share_ = float(counts[:, RESERVED].sum() / len(truth))
        self.mostly_reserved_ = self.reserved_share_ > 0.5
        return self

    def plan(self, group_sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
        """The priors, allowed errors and solver for groups of these sizes. Raises if `fit` would refuse."""
        self._validate_params()
        n_groups, n_rows = len(group_sizes), group_sizes.sum()
        if n_groups < 2:
            raise ValueError("DAMIP needs at least two groups, but y holds only one class.")
        priors = np.array(group_sizes / n_rows if self.priors is None else self.priors, dtype=float)
        if priors.shape != (n_groups,) or priors.min() <= 0 or not np.isclose(priors.sum(), 1):
            raise ValueError(
                f"priors must be {n_groups} positive numbers that sum to 1; got {self.priors!r}."
            )
        solver = "scan" if n_groups == 2 and self.solver == "auto" else "program"
        if solver == "program" and n_rows > self.max_program_rows:
            way_out = 'Use solver="auto", which is exact at any size' if n_groups == 2 else "Fit a sample"
            raise ValueError(
                f"The DAMIP program takes at most {self.max_program_rows:,} rows, and got {n_rows:,}. "
                f"{way_out}, or raise max_program_rows and time_limit."
            )
        return priors, allowed_errors(self.alpha, group_sizes), solver

    def thresholds(self) -> tuple[float, float]:
        """For two groups: the rule gives an answer where log(f₁/f₀) is outside these two."""
        (first, second), (to_second, to_first) = self.priors_, (self.lambdas_[0, 1], self.lambdas_[1, 0])
        with np.errstate(divide="ignore"):
            lower, upper = np.log([first / to_first, to_second / second])
        if lower > upper:  # both L are positive in between, and the larger wins
            lower = upper = np.log((first + to_second) / (second + to_first))
        return float(lower), float(upper)

    def assign(self, X: ArrayLike) -> np.ndarray:
        """The rule's answers, as positions in `classes_`, with RESERVED (-1) where it gives none."""
        densities = np.exp(self._log_densities(self._check_rows(X)))
        return apply_rule(densities, self.priors_, self.lambdas_)

    def judge(self, X: ArrayLike, reserved: object = "reserved") -> np.ndarray:
        """The rule's answers, as labels, with `reserved` where it gives none."""
        answers = self.assign(X)
        return np.array([*self.classes_.tolist(), reserved], dtype=object)[answers]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: np.ndarray | None = None) -> float:
        """The rule's accuracy. A reserved case is not right."""
        right = self.judge(X, reserved=None) == column_or_1d(y)
        return float(np.average(right, weights=sample_weight))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        scores = self._log_posteriors(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return softmax(self._log_posteriors(X), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable group. For the rule's own answers, see `judge`."""
        most_probable = self._log_posteriors(X).argmax(axis=1)
        return self.classes_[most_probable]

    def _fit_densities(self, rows: np.ndarray, truth: np.ndarray) -> None:
        scaler = StandardScaler().fit(rows)
        standard = (rows - scaler.mean_) / scaler.scale_
        means = np.stack([standard[truth == group].mean(axis=0) for group in range(len(self.classes_))])
        residuals = standard - means[truth]
        weights = discriminant_weights(residuals.T @ residuals / len(rows), means.T).T
        self.coef_ = weights / scaler.scale_
        self.intercept_ = -(weights * means).sum(axis=1) / 2 - self.coef_ @ scaler.mean_

    def _fit_by_scan(self, log_densities: np.ndarray, truth: np.ndarray, allowed: np.ndarray) -> None:
        thresholds = scan(log_densities[:, 1] - log_densities[:, 0], truth, allowed)
        # A case on a threshold is reserved. Widening by over half a rounding step makes that certain.
        thresholds += np.array([-0.75, 0.75]) * 10.0**-DECIMALS
        finite = thresholds.clip(-LOG_RATIO_CAP - 1, LOG_RATIO_CAP + 1)
        self.lambdas_ = lambdas_from_thresholds(finite, self.priors_)

    def _fit_by_program(self, densities: np.ndarray, truth: np.ndarray, allowed: np.ndarray) -> None:
        from readmit_dag.estimators._damip_program import solve_program  # Pyomo is slow to import

        found, timed_out = solve_program(densities, truth, self.priors_, allowed, self.time_limit)

        def number_right(lambdas: np.ndarray) -> int:
            counts = count_answers(truth, apply_rule(densities, self.priors_, lambdas), len(allowed))
            return counts.trace() if np.all(counts[:, :RESERVED] <= allowed) else -1

        # A search cut short may trail plain LDA, or have no rule at all. Reserving everyone keeps any limit.
        plain_lda = np.zeros(allowed.shape)
        reserve_all = np.exp(LOG_RATIO_CAP + 1) * (1 - np.eye(len(allowed)))
        if found is not None and not timed_out:
            self.lambdas_ = found
            return
        self.lambdas_ = max([plain_lda, reserve_all, *([] if found is None else [found])], key=number_right)
        self.status_ = "time_limit"
        warnings.warn(
            f"The DAMIP program ran out of time after {self.time_limit:g} s. Its rule keeps the limits, but "
            "may not be the best. Raise time_limit, or fit fewer rows.",
            ConvergenceWarning,
            stacklevel=3,
        )

    def _check_rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _log_posteriors(self, X: ArrayLike) -> np.ndarray:
        return self._check_rows(X) @ self.coef_.T + self.intercept_ + np.log(self.priors_)

    def _log_densities(self, rows: np.ndarray) -> np.ndarray:
        scores = rows @ self.coef_.T + self.intercept_
        return (scores - scores.max(axis=1, keepdims=True)).clip(-LOG_RATIO_CAP).round(DECIMALS)
