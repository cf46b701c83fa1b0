"""A study's fitted model: from features to a calibrated risk, and to and from its file."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl
from imblearn.pipeline import Pipeline
from scipy.special import expit

from readmit_dag.evaluation.calibration import (
    choose_threshold,
    fit_logistic,
    fit_sigmoids,
    log_odds,
    relate_to_folds,
)
from readmit_dag.settings.recipe import Threshold
from readmit_dag.training import model_files
from readmit_dag.training.folds import scores_of
from readmit_dag.training.rows import STRATUM, Rows, model_inputs, selected

_ROWS_AT_ONCE = 50_000
# A forest empties and refills the warning filters as it predicts, so a server's threads must take turns.
_predicting = Lock()
STAY_DAY = "stay_day"


def _day_terms(frame: pl.DataFrame) -> np.ndarray:
    """A smooth curve over the days of a stay, so that a small hospital's risks don't jump from day to day."""
    days = frame[STAY_DAY].fill_null(1).to_numpy()
    return np.column_stack([np.ones(len(days)), days < 1, np.log(np.maximum(days, 1))])


@dataclass(frozen=True)
class Calibration:
    """A sigmoid and a threshold for each stratum (checkpoint and window), from out-of-fold scores."""

    strata: list[tuple[int | None, int | None]]
    slopes: list[float]
    intercepts: list[float]
    thresholds: list[float]
    # In a model of mornings, the weights of `_day_terms`. A cautious fit understates what the day tells.
    day_weights: list[float] = field(default_factory=list)

    @classmethod
    def fit(cls, rows: Rows, scores: np.ndarray, aim: Threshold, by_day: bool = False) -> "Calibration":
        kinds = pl.DataFrame(rows.stratum_keys, STRATUM, orient="row").to_dummies().to_numpy()
        slopes, intercepts = fit_sigmoids(scores, rows.labels, rows.strata, kinds)
        fitted = cls(rows.stratum_keys, slopes.tolist(), intercepts.tolist(), [])
        if by_day:
            so_far = log_odds(fitted.risks(rows.frame, scores))
            weights = fit_logistic(_day_terms(rows.frame), rows.labels, offset=so_far, ridge=1.0)
            fitted = replace(fitted, day_weights=weights.tolist())
        risks = fitted.risks(rows.frame, scores)
        members = [rows.strata == stratum for stratum in range(len(intercepts))]
        thresholds = [choose_threshold(rows.labels[m], risks[m], aim.sensitivity, aim.share) for m in members]
        return replace(fitted, thresholds=thresholds)

    def for_refitted(self, rows: Rows, out_of_fold: np.ndarray, refitted: np.ndarray) -> "Calibration":
        """For the model of all training rows, whose scores have another spread and centre than the folds'.

        Both scores are of `rows`, which are training rows of every stratum.
        """
        errors = rows.labels - self.risks(rows.frame, out_of_fold)
        stretch, shifts = relate_to_folds(refitted, out_of_fold, errors, rows.strata)
        slopes = np.divide(self.slopes, stretch)
        return replace(self, slopes=slopes.tolist(), intercepts=(self.intercepts - slopes * shifts).tolist())

    def _of_each_row(self, frame: pl.DataFrame, values: list[float]) -> np.ndarray:
        """NaN for a window that had no labelled row to learn from."""
        keys = np.nan_to_num(np.array(self.strata, float), nan=-1)
        days, windows = (np.nan_to_num(frame[name].to_numpy(), nan=-1) for name in STRATUM)
        found = np.full(frame.height, np.nan)
        for (day, window), value in zip(keys, values, strict=True):
            found[(days == day) & (windows == window)] = value
        return found

    def risks(self, frame: pl.DataFrame, scores: np.ndarray) -> np.ndarray:
        of_day = _day_terms(frame) @ self.day_weights if self.day_weights else 0
        slopes, intercepts = (self._of_each_row(frame, values) for values in (self.slopes, self.intercepts))
        risks = expit(slopes * log_odds(scores) + intercepts + of_day)
        if len(self.strata) == 1:
            return risks
        # An event within a window is an event within every longer one.
        rising = pl.col("risk").cum_max().over("encounter_id", "checkpoint_days", order_by="window_days")
        keyed = frame.select("encounter_id", *STRATUM, risk=pl.Series(risks, nan_to_null=True))
        return keyed.select(rising).to_series().to_numpy()

    def threshold_of_each_row(self, frame: pl.DataFrame) -> np.ndarray:
        return self._of_each_row(frame, self.thresholds)


@dataclass(frozen=True)
class RiskModel:
    """One pipeline, or several that vote."""

    pipelines: list[Pipeline]
    weights: list[float]
    calibration: Calibration

    def _scores(self, frame: pl.DataFrame) -> np.ndarray:
        inputs = model_inputs(frame)
        prepared, scores = {}, []
        with _predicting:
            for pipeline in self.pipelines:
                *steps, model = (step for _, step in pipeline.steps)
                # Members that were fitted on one preparation hold the very same steps, also once loaded.
                if (preparation := id(steps[-1] if steps else model)) not in prepared:
                    columns = selected(inputs, pipeline.feature_names_in_)
                    prepared[preparation] = pipeline[:-1].transform(columns) if steps else columns
                scores.append(scores_of(model, prepared[preparation]))
        return np.average(scores, axis=0, weights=self.weights)

    def risks(self, frame: pl.DataFrame) -> np.ndarray:
        """`frame` has the features, `encounter_id`, `checkpoint_days` and `window_days`."""
        scores = [self._scores(part) for part in frame.iter_slices(_ROWS_AT_ONCE)]
        return self.calibration.risks(frame, np.concatenate([[], *scores]))

    def save(self, folder: Path) -> None:
        content = {
            "pipelines": self.pipelines,
            "weights": self.weights,
            "calibration": asdict(self.calibration),
        }
        model_files.save(content, folder)

    @classmethod
    def load(cls, folder: Path) -> "RiskModel":
        saved = model_files.load(folder)
        calibration = saved["calibration"]
        # Format 1 has one slope for all strata.
        if "slope" in calibration:
            calibration["slopes"] = [calibration.pop("slope")] * len(calibration["strata"])
        return cls(saved["pipelines"], saved["weights"], Calibration(**calibration))
