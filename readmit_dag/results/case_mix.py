"""Each stay's expected risk, from age, history, type of admission and principal diagnosis alone.

A stay early in the extract has a short history, and a recent one may have no codes. Neither may pass for a
healthy patient, nor have a term of its own, which would stand for its date or its site. So each stay is
judged by a model that knows of every stay only what is known of this one.
"""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from readmit_dag.evaluation.calibration import log_odds
from readmit_dag.evaluation.ratios import Chance, membership

FOLDS = 5
# The days of history that a model reads.
LOOKBACKS = (0, 30, 90, 180, 365)
# With an event, and as many without.
LEAST_PATIENTS = 20
# Keeps a rare category finite. More would expect too little of a unit whose diagnoses are all rare and grave.
_RIDGE = 1.0
# Terms that every stay informs are stretched, which all but frees them of the ridge.
_STRETCH = 3.0
_SHIFTS = 8
_AGE_KNOTS = (0, 18, 45, 65, 80)


def can_fit(stays: pl.DataFrame) -> bool:
    return all(stays.filter(label=label)["patient_id"].n_unique() >= LEAST_PATIENTS for label in (0, 1))


def _numbered(column: pl.Series) -> np.ndarray:
    return column.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()


def _comorbidities(stays: pl.DataFrame, lookback: int, has_codes: bool) -> sparse.csr_array:
    found = stays.select("comorbidities").with_row_index().explode("comorbidities").unnest("comorbidities")
    found = found.filter((pl.col("is_own") & has_codes) | (pl.col("days_before") < lookback))
    columns = _numbered(found["name"])
    shape = stays.height, columns.max(initial=0) + 1
    return sparse.csr_array((np.ones(found.height), (found["index"].to_numpy(), columns)), shape)


def _design(stays: pl.DataFrame, lookback: int, has_codes: bool) -> sparse.csr_array:
    def count(column: str, days: int) -> pl.Expr:
        return pl.col(column).list.eval(pl.element() < min(days, lookback)).list.sum()

    terms = [((pl.col("age") - knot) / 20).clip(0) for knot in _AGE_KNOTS]
    terms += [pl.col("admission") == kind for kind in ("planned", "emergency")]
    for column in ("days_since_stays", "days_since_visits"):
        terms += [count(column, 30) > 0, count(column, lookback) > 0, count(column, lookback).log1p()]
    numbers = stays.select(term.cast(pl.Float64).alias(str(place)) for place, term in enumerate(terms))
    comorbidities = _comorbidities(stays, lookback, has_codes)
    burden = comorbidities.sum(axis=1)
    common = sparse.csr_array(_STRETCH * np.column_stack([numbers.to_numpy(), burden, np.log1p(burden)]))
    categories = [membership(_numbered(stays["category"]))] if has_codes else []
    return sparse.hstack([common, comorbidities, *categories], format="csr")


def _margins(stays: pl.DataFrame, lookback: int, has_codes: bool) -> np.ndarray:
    """A line of log odds for each fold, from a model that saw none of that fold's patients."""
    design, labels = _design(stays, lookback, has_codes), stays["label"].to_numpy()
    model = LogisticRegression(C=1 / _RIDGE, solver="newton-cholesky", warm_start=True)
    trainings = (stays["fold"].to_numpy() != fold for fold in range(FOLDS))
    return np.array([model.fit(design[rows], labels[rows]).decision_function(design) for rows in trainings])


def _with_totals_of(risks: np.ndarray, margins: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The risks of `margins`, shifted in each group until they add up as `risks` do."""
    sizes = np.bincount(groups).clip(1)
    wanted = log_odds(np.bincount(groups, risks) / sizes)
    for _ in range(_SHIFTS):
        margins = margins + (wanted - log_odds(np.bincount(groups, expit(margins)) / sizes))[groups]
    return expit(margins)


def _refined(stays: pl.DataFrame, risks: np.ndarray, has_codes: bool) -> np.ndarray:
    """Each longer lookback shares out again the events that the one before expected in each category.

    It keeps their total, since it is fitted on later stays only, and would absorb a true change over time.
    """
    risks = risks.copy()
    for lookback in LOOKBACKS:
        is_known = (stays["history_days"] >= lookback).to_numpy()
        if can_fit(known := stays.filter(is_known)):
            groups = _numbered(known["category"]) if has_codes and lookback else np.zeros(known.height, int)
            for fold, margins in enumerate(_margins(known, lookback, has_codes)):
                risks[fold, is_known] = _with_totals_of(risks[fold, is_known], margins, groups)
    return risks


def expected_risks(stays: pl.DataFrame) -> np.ndarray:
    """`stays` are rows of sql/rates/stays.sql that pass `can_fit`. Their risks add up to their events."""
    labels, folds = stays["label"].to_numpy(), stays["fold"].to_numpy()
    risks = np.array([np.full(stays.height, labels[folds != fold].mean()) for fold in range(FOLDS)])
    # A source that names no principal diagnosis awaits none.
    is_coded = (stays["category"].is_not_null() | stays["category"].is_null().all()).to_numpy()
    if not is_coded.all():
        risks = _refined(stays, risks, has_codes=False)
    risks[:, is_coded] = _refined(stays.filter(is_coded), risks[:, is_coded], has_codes=True)
    out_of_fold = risks[folds, np.arange(stays.height)]
    return _with_totals_of(labels, log_odds(out_of_fold), np.zeros(stays.height, int))


def chance_of(stays: pl.DataFrame) -> Chance:
    """`stays` also have their `risk`. Its log odds stand in for the terms of history."""
    risks = stays["risk"].to_numpy()
    further = sparse.csr_array(_STRETCH * np.column_stack([np.ones(stays.height), log_odds(risks)]))
    design = sparse.hstack([further, _design(stays, 0, has_codes=True)], format="csr")
    return Chance(stays["label"].to_numpy(), risks, _numbered(stays["patient_id"]), design, _RIDGE)
