"""Metrics in a form that a bootstrap can reuse: rows are sorted and summed once, then only weighted."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from readmit_dag.evaluation.bootstrap import Statistics
from readmit_dag.evaluation.calibration import fit_logistic, log_odds


@dataclass(frozen=True)
class Scored:
    """Rows with a label (0 or 1), a risk, and a patient's number below `patient_count`."""

    labels: np.ndarray
    risks: np.ndarray
    patients: np.ndarray
    patient_count: int

    def where(self, chosen: np.ndarray) -> "Scored":
        return Scored(self.labels[chosen], self.risks[chosen], self.patients[chosen], self.patient_count)

    def totals(self, *columns: np.ndarray) -> np.ndarray:
        """Each column summed by patient (columns × patients), ready to multiply by weights."""
        return np.array([np.bincount(self.patients, column, self.patient_count) for column in columns])


def discrimination(rows: Scored) -> Statistics:
    """AUROC, and AUPRC as average precision. Only where a non-event falls among the events matters."""
    is_event = rows.labels == 1
    levels = np.unique(rows.risks[is_event])
    reached = np.searchsorted(levels, rows.risks, side="right")
    is_tied = rows.risks == np.append(np.nan, levels)[reached]

    def counter(chosen: np.ndarray) -> sparse.csr_array:
        """Counts the chosen rows of each patient by how many event levels their risk reaches."""
        cells = (reached[chosen], rows.patients[chosen])
        return sparse.csr_array((np.ones(chosen.sum()), cells), shape=(len(levels) + 1, rows.patient_count))

    count_events, count_ties = counter(is_event)[1:], counter(~is_event & is_tied)[1:]
    count_others = counter(~is_event)

    def statistics(weights: np.ndarray) -> dict[str, np.ndarray]:
        events, ties = count_events @ weights, count_ties @ weights
        others_below = np.cumsum(count_others @ weights, axis=0)
        all_events, all_others = events.sum(axis=0), others_below[-1]
        wins = (events * (others_below[:-1] + ties / 2)).sum(axis=0)
        events_flagged = all_events - np.cumsum(events, axis=0) + events
        precision = events_flagged / np.maximum(events_flagged + all_others - others_below[:-1], 1e-12)
        return {
            "auroc": wins / (all_events * all_others),
            "auprc": (events * precision).sum(axis=0) / all_events,
        }

    return statistics


def discrimination_within(rows: Scored, strata: np.ndarray) -> Statistics:
    """AUROC within each stratum, averaged by events. Pooling would reward knowing the stratum."""
    parts = [rows.where(strata == stratum) for stratum in np.unique(strata)]
    parts = [part for part in parts if 0 < part.labels.sum() < len(part.labels)]
    each = [discrimination(part) for part in parts]
    events = np.array([part.labels.sum() for part in parts])

    def statistics(weights: np.ndarray) -> dict[str, np.ndarray]:
        aurocs = np.array([statistic(weights)["auroc"] for statistic in each])
        aurocs = aurocs.reshape(len(each), weights.shape[1])
        shares = np.isfinite(aurocs) * events[:, None]
        return {"auroc": np.nansum(aurocs * shares, axis=0) / shares.sum(axis=0)}

    return statistics


def auroc(labels: np.ndarray, risks: np.ndarray, strata: np.ndarray) -> float:
    rows = Scored(labels, risks, np.zeros(len(labels), int), 1)
    return float(discrimination_within(rows, strata)(np.ones((1, 1)))["auroc"][0])


def accuracy(rows: Scored, is_flagged: np.ndarray) -> Statistics:
    """The Brier score, and what the confusion matrix gives."""
    errors = (rows.risks - rows.labels) ** 2
    totals = rows.totals(
        np.ones(len(errors)), rows.labels, is_flagged, rows.labels * is_flagged, rows.risks, errors
    )

    def statistics(weights: np.ndarray) -> dict[str, np.ndarray]:
        count, events, flagged, caught, risk, error = totals @ weights
        cleared = count - events - flagged + caught
        return {
            "brier": error / count,
            "event_rate": events / count,
            "mean_risk": risk / count,
            "sensitivity": caught / events,
            "specificity": cleared / (count - events),
            "ppv": caught / flagged,
            "npv": cleared / (count - flagged),
            "accuracy": (caught + cleared) / count,
            "f1": 2 * caught / (events + flagged),
        }

    return statistics


def calibration(rows: Scored) -> Statistics:
    """The slope of the outcome on the log-odds of risk, and the intercept with that slope fixed at 1.

    A resample takes one Newton step from the full data's fit, which to first order is its own fit.
    """
    x, ones = log_odds(rows.risks), np.ones(len(rows.risks))
    offset, slope = fit_logistic(np.column_stack([ones, x]), rows.labels)
    (intercept,) = fit_logistic(ones[:, None], rows.labels, offset=x)
    free, fixed = expit(offset + slope * x), expit(intercept + x)
    miss, spread = rows.labels - free, free * (1 - free)
    totals = rows.totals(
        miss, miss * x, spread, spread * x, spread * x**2, rows.labels - fixed, fixed * (1 - fixed)
    )

    def statistics(weights: np.ndarray) -> dict[str, np.ndarray]:
        miss, miss_x, spread, spread_x, spread_xx, fixed_miss, fixed_spread = totals @ weights
        return {
            "calibration_slope": slope
            + (spread * miss_x - spread_x * miss) / (spread * spread_xx - spread_x**2),
            "calibration_intercept": intercept + fixed_miss / fixed_spread,
        }

    return statistics
