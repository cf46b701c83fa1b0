"""How one feature differs between the rows with an event and those without."""

import numpy as np
from scipy.stats import chi2_contingency, mannwhitneyu

from readmit_dag.evaluation.metrics import auroc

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
    rates = np.empty(len(labels))
    for half in (0, 1):
        is_learned, size = halves != half, levels.max() + 1
        events = np.bincount(levels[is_learned], labels[is_learned], size) + _PRIOR_ROWS * labels.mean()
        of_level = events / (np.bincount(levels[is_learned], minlength=size) + _PRIOR_ROWS)
        rates[~is_learned] = of_level[levels[~is_learned]]
    return auroc(labels, rates, halves)
