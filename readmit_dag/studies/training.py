"""The `candidates` and `model` steps. Libraries are imported only when there is something to fit."""

from functools import cached_property
from pathlib import Path

from readmit_dag.store.files import share
from readmit_dag.store.hashing import digest, library_version, resource_digest
from readmit_dag.store.step import Step, Summary, read_summary
from readmit_dag.studies.training_set import TrainingSet

MODEL_CODE = ("studies", "estimators", "evaluation", "settings")
MODEL_LIBRARIES = ("scikit-learn", "imbalanced-learn", "xgboost", "skops", "numpy", "scipy", "polars")
OUT_OF_FOLD_FILE = "out_of_fold.parquet"
PREDICTIONS_FILE = "predictions.parquet"
_NO_MODEL: Summary = {"status": "too few events"}


def model_software() -> Summary:
    code = digest([resource_digest(name) for name in MODEL_CODE])
    return {"readmit-dag": code} | {name: library_version(name) for name in MODEL_LIBRARIES}


class _Probe(Step):
    code, libraries = MODEL_CODE, MODEL_LIBRARIES

    def __init__(self, training: TrainingSet, model: Path) -> None:
        super().__init__(training.run, f"probes/{training.study.name}")
        self.model = model

    def inputs(self) -> object:
        return self.model.name

    def build(self, folder: Path) -> Summary:
        from readmit_dag.studies.probes import gives_the_same_risks

        return {"is_same": gives_the_same_risks(self.model)}


def is_unchanged_by_upgrades(training: TrainingSet, model: Path) -> bool:
    if read_summary(model)["software"] == model_software():
        return True
    probe = _Probe(training, model)
    probe.materialize()
    return probe.summary["is_same"]


class Candidates(Step):
    code, libraries = MODEL_CODE, MODEL_LIBRARIES

    def __init__(self, training: TrainingSet) -> None:
        super().__init__(training.run, f"candidates/{training.study.name}", [training])
        self.training, self.study = training, training.study
        self.description = f"{self.study.title}: every candidate cross-validated, and one chosen."

    @cached_property
    def standing_model(self) -> Path | None:
        """The last model, unless it is due for retraining or an upgrade has changed its risks."""
        model = self.training.last_model
        return (
            model
            if model and not self.training.why_due and is_unchanged_by_upgrades(self.training, model)
            else None
        )

    def build(self, folder: Path) -> Summary:
        if not self.training.has_enough_events:
            return _NO_MODEL
        if self.standing_model:
            share(self.standing_model / OUT_OF_FOLD_FILE, folder / OUT_OF_FOLD_FILE)
            record = read_summary(self.standing_model)
            return {key: record[key] for key in ("chosen", "out_of_fold_auroc", "candidates")}
        from readmit_dag.studies.fitting import cross_validate

        return cross_validate(self, folder)


class Model(Step):
    """The newest model, which is kept in the state folder."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.training, self.study = candidates, candidates.training, candidates.study
        super().__init__(candidates.run, f"model/{self.study.name}", [candidates, self.training])
        self.description = f"{self.study.title}: the chosen candidate, fitted, calibrated and saved."

    @cached_property
    def _saved(self) -> Path | None:
        if not self.training.has_enough_events:
            return None
        return self.candidates.standing_model or self.training.state.next_model(self.candidates.key)

    @cached_property
    def key(self) -> str:
        return self._saved.name if self._saved else super().key

    @property
    def folder(self) -> Path:
        return self._saved or super().folder

    def build(self, folder: Path) -> Summary:
        if not self._saved:
            return _NO_MODEL
        from readmit_dag.studies.fitting import fit_and_save

        share(self.candidates.folder / OUT_OF_FOLD_FILE, folder / OUT_OF_FOLD_FILE)
        return {
            "model_id": self.key,
            "training_set": self.training.key,
            "trained_at": self.run.now.isoformat(timespec="seconds"),
            "because": self.training.why_due or "an upgrade changed the risks of the model before it",
            "effort": self.project.settings.effort,
            "software": model_software(),
            **self.candidates.summary,
            **fit_and_save(self.candidates, folder),
        }
