"""DAMIP's exact optimum for two groups, where the rule is two thresholds on one score."""

import numpy as np

# The shortlist first looks back past enough positives to hold about twice the negatives that it needs, and
# a few more for luck. Both affect speed only.
REACH_FACTOR, MIN_REACH = 2, 8


def best_thresholds(
    negatives: np.ndarray, positives: np.ndarray, false_alarms: int, misses: int, may_meet: bool = True
) -> tuple[float, float]:
    """The (lower, upper) thresholds that get the most cases right within both limits.

    A score under `lower` is called negative, one over `upper` positive, and any other is reserved.
    `positives` must be sorted; `negatives` may be reordered. Negatives of -inf and positives of +inf
    are ignored, so a caller can mask cases with them. `may_meet` affects speed only: turn it off where
    the two thresholds are expected to stay apart.
    """
    if misses == len(positives):
        positives = np.append(positives, np.inf)
    if false_alarms == len(negatives):
        negatives = np.append(negatives, -np.inf)
    ceiling = positives[misses]
    if may_meet:
        negatives, false_alarms = _shortlist(negatives, positives, false_alarms, misses)

    first_contested = len(negatives) - 1 - false_alarms
    negatives.partition(first_contested)
    floor = negatives[first_contested]
    if ceiling <= floor:
        return ceiling, floor

    # One threshold can keep both limits, so reserving gains nothing. The best lies just under a positive.
    contested = negatives[first_contested:]
    contested.sort()
    candidates = positives[positives.searchsorted(floor, side="right") : misses + 1]
    cleared = contested.searchsorted(candidates)
    best = (cleared - np.arange(len(cleared))).argmax()
    middle = (candidates[best] + contested[cleared[best] - 1]) / 2
    return middle, middle


def _shortlist(
    negatives: np.ndarray, positives: np.ndarray, false_alarms: int, misses: int
) -> tuple[np.ndarray, int]:
    """Fewer negatives, and their limit on false alarms, that give the same thresholds.

    Lowering a threshold from the ceiling wins back at most `misses` positives, so only that many
    negatives under it matter. When positives are rare, those few are quicker to pick out than to rank.
    """
    certain_alarms = negatives >= positives[misses]
    spare_alarms = min(false_alarms - int(np.count_nonzero(certain_alarms)), misses)
    if spare_alarms < 0:
        return negatives, false_alarms
    reach = MIN_REACH + REACH_FACTOR * spare_alarms * len(positives) // len(negatives)
    while True:
        nearby = negatives.compress((negatives >= positives[max(misses - reach, 0)]) ^ certain_alarms)
        if len(nearby) > spare_alarms:
            return nearby, spare_alarms
        if reach >= misses:
            return negatives, false_alarms
        reach *= 4


def scan(log_ratios: np.ndarray, truth: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The best two thresholds on log(f₁/f₀), for cases whose groups are 0 and 1."""
    negatives = log_ratios[truth == 0]
    positives = np.sort(log_ratios[truth == 1])
    return np.array(best_thresholds(negatives, positives, allowed[0, 1], allowed[1, 0]))


def lambdas_from_thresholds(thresholds: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """The λ under which L₀ is positive below the lower threshold, and L₁ above the upper."""
    lower, upper = np.exp(thresholds)
    return np.array([[0, priors[1] * upper], [priors[0] / lower, 0]])
