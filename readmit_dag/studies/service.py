"""Which model is in service. A new one takes over unless it fails fixed checks, or another is pinned."""

from functools import cached_property
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.store.state import Service
from readmit_dag.store.step import Step, read_summary
from readmit_dag.studies.training import PREDICTIONS_FILE, Model, is_unchanged_by_upgrades
from readmit_dag.studies.training_set import TrainingSet

MAX_AUROC_LOSS = 0.02
# A model fails only when the whole 95% interval lies outside these, so that chance alone rarely fails one.
CALIBRATION_LIMITS = {"calibration_slope": (0.8, 1.2), "calibration_intercept": (-0.2, 0.2)}


def failed_checks(new: Model, serving: Path | None) -> list[str]:
    from readmit_dag.evaluation.bootstrap import estimate, resample
    from readmit_dag.evaluation.metrics import Scored, calibration
    from readmit_dag.studies.rows import Rows, at_discharge, read_frame

    failed = []
    loss = read_summary(serving)["out_of_fold_auroc"] - new.summary["out_of_fold_auroc"] if serving else 0
    if loss > MAX_AUROC_LOSS:
        failed.append(f"its out-of-fold AUROC is {loss:.3f} lower")
    predictions = read_frame(new.folder / PREDICTIONS_FILE)
    rows = Rows(
        predictions.filter(at_discharge(new.study.headline_window), model=new.summary["chosen"], split="test")
    )
    scored = Scored(rows.labels, rows.frame["risk"].to_numpy(), rows.patients, rows.patient_count)
    found = resample({"new": calibration(scored)}, rows.patient_count, 1000, new.study.seed)["new"]
    for metric, (least, most) in CALIBRATION_LIMITS.items():
        value, low, high = estimate(found[metric])
        if low is None or high is None or high < least or low > most:
            shown = "not estimable" if value is None else f"{value:.2f}"
            failed.append(f"its held-out {metric.replace('_', ' ')} is {shown}")
    return failed


class _ServedTrainingSet(TrainingSet):
    """The training set of the model in service, which need not be the newest."""

    def __init__(self, served: "InService") -> None:
        super().__init__(served.newest.training.features)
        self._served = served

    @cached_property
    def has_enough_events(self) -> bool:
        return self._served.newest.training.has_enough_events

    @cached_property
    def key(self) -> str:
        return self._served.summary.get("training_set") or self._served.newest.training.key

    @property
    def folder(self) -> Path:
        return (
            self.state.training_sets / self.key
            if self.has_enough_events
            else self._served.newest.training.folder
        )


class InService(Model):
    """Stands for the model in service in all that follows. Its own output is an entry in the service log."""

    def __init__(self, newest: Model) -> None:
        self.newest, self.study = newest, newest.study
        Step.__init__(self, newest.run, f"in_service/{self.study.name}", [newest])
        self.training = _ServedTrainingSet(self)
        self.description = f"{self.study.title}: the model that scores, and that the report describes."

    def _obstacle(self, model: Path) -> str | None:
        """Why an older model can no longer be used."""
        training = self.newest.training
        if model == self.newest.folder:
            return None
        if not training.means_the_same_as(read_summary(model)["training_set"]):
            return "its features or labels have since changed meaning"
        return None if is_unchanged_by_upgrades(training, model) else "an upgrade has changed its risks"

    @cached_property
    def service(self) -> Service | None:
        """None where the study has too few events for any model."""
        new_id = self.newest.summary.get("model_id")
        if new_id is None:
            return None
        state = self.training.state
        last = state.service()

        def decided(model: str, why: str) -> Service:
            return Service(
                model, bool(last and last.is_pinned), new_id, why, self.run.now.isoformat(timespec="seconds")
            )

        if last is None:
            return decided(new_id, "it is the first model")
        obstacle = self._obstacle(state.models / last.model)
        if obstacle and last.is_pinned:
            raise ReadmitError(
                f"The model {last.model} is pinned, but {obstacle}. "
                f"`readmit models --study {self.study.name} --unpin` lets {new_id} take over."
            )
        if obstacle:
            doubts = "".join(f"; but {failed}" for failed in failed_checks(self.newest, None))
            return decided(new_id, f"{last.model} can't be used: {obstacle}{doubts}")
        if last.considered == new_id:
            return last
        if last.is_pinned or last.model == new_id:
            return decided(last.model, "it is pinned" if last.is_pinned else "it is the newest")
        if failed := failed_checks(self.newest, state.models / last.model):
            return decided(last.model, f"{new_id} failed its checks: {'; '.join(failed)}")
        return decided(new_id, f"it passed its checks against {last.model}")

    @cached_property
    def key(self) -> str:
        return self.folder.name

    @property
    def folder(self) -> Path:
        return self.training.state.models / self.service.model if self.service else self.newest.folder

    @property
    def is_built(self) -> bool:
        return self.service is None or self.service == self.training.state.service()

    def materialize(self) -> bool:
        self.require_parents()
        if self.is_built or self.service is None:
            return False
        self.training.state.record(self.service)
        return True
