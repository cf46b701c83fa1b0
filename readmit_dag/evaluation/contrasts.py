"""How one feature differs between the rows with an event and those without."""

import numpy as np
from scipy.stats import chi2_contingency, mannwhitneyu

from readmit_dag.evaluation.metrics import Scored, discrimination

# A level's rate is pulled towards the overall one, as if it had this many more rows at that rate.
_PRIOR_ROWS = 5


def _standardised(difference: float, variance: float, other_variance: float) -> float | None:
    spread = np.sqrt((variance + other_variance) / 2)
    return float(difference / spread) if spread else None


def difference_of_numbers(with_event: np.ndarray, without: np.ndarray) -> float | None:
    """The standardised difference (Austin 2009)."""
    return _standardised(with_event.mean() - without.mean(), with_event.var(ddof=1), without.var(ddof=1))


def difference_of_shares(with_event: float, without: float) -> float | None:
    return _standardised(with_event - without, with_event * (1 - with_event), without * (1 - without))


def wilcoxon_p(with_event: np.ndarray, without: np.ndarray) -> float:
    return float(mannwhitneyu(with_event, without, method="asymptotic").pvalue)


def chi_square_p(counts: np.ndarray) -> float:
    return float(chi2_contingency(counts, correction=False).pvalue)


def auroc_alone(levels: np.ndarray, labels: np.ndarray, halves: np.ndarray) -> float:
    """The AUROC of each level's outcome rate, learned on one half of the rows and tried on the other."""
    size = int(levels.max()) + 1
    # By half, label and level. Each of these cells then stands for all its rows.
    counts = np.bincount((2 * halves + labels) * size + levels, minlength=4 * size).reshape(2, 2, size)
    aurocs, events = [], []
    for tried, learned in (counts, counts[::-1]):
        rates = (learned[1] + _PRIOR_ROWS * labels.mean()) / (learned.sum(axis=0) + _PRIOR_ROWS)
        if tried.sum(axis=1).all():
            cells = Scored(np.repeat([0, 1], size), np.tile(rates, 2), np.arange(2 * size), 2 * size)
            aurocs.append(discrimination(cells)(tried.reshape(-1, 1))["auroc"][0])
            events.append(tried[1].sum())
    return float(np.average(aurocs, weights=events)) if events else np.nan
