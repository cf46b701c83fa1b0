"""When a model is due for retraining, and when it can no longer be used. Values decide both."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from readmit_dag.features.table import FeatureTable
from readmit_dag.registry.definition import Definition
from readmit_dag.registry.records import TrainingSet
from readmit_dag.registry.training_sets import Changes
from readmit_dag.settings.project import Project

# Late and corrected rows change a few values in any extract.
MAX_CHANGED_SHARE = 0.05
_NAMES_SHOWN = 3


def _first(reasons: Mapping[str, object]) -> str | None:
    return next((reason for reason, applies in reasons.items() if applies), None)


def is_too_old(training_set: TrainingSet, project: Project, now: datetime) -> bool:
    age = now - datetime.fromisoformat(training_set.record["frozen_at"])
    return age > timedelta(days=project.settings.retrain_after_days)


@dataclass(frozen=True)
class Review:
    """A training set beside its study as that is now."""

    training_set: TrainingSet
    accepted: list[Definition]
    definition: Definition
    features: FeatureTable
    changes: Changes
    # Those that an edit or an upgrade can have caused: without what the last release had already.
    new_changes: Changes

    @property
    def _differences(self) -> set[str]:
        return self.definition.differences(self.accepted)

    def why_redefined(self) -> str | None:
        """What a person or an upgrade has changed, so that a model of these rows must be trained again."""
        changes, differences, record = self.changes, self._differences, self.training_set.record
        has_other_rows = self.new_changes.gone or self.new_changes.joined or self.new_changes.relabelled
        is_other_file = self.features.study.table and record["extract"] != self.features.cohort.origin.extract
        reasons = {
            "the study changed": "method" in differences
            or self._why_labels_differ()
            or ("population" in differences and (has_other_rows or record.get("wider_rows"))),
            "the table's file changed": is_other_file
            and (changes.changed or changes.joined or self._has_grown),
            "the table's wider rows changed": record.get("_wider_digest")
            != self.features.cohort.summary.get("_wider_digest"),
            "the effort changed": "effort" in differences,
            "a feature's definition changed": changes.gained or self._changed_features(),
        }
        return _first(reasons)

    def why_outdated(self, now: datetime) -> str | None:
        """What time or the data have changed, so that a model of these rows should be trained again."""
        changes, project = self.changes, self.features.cohort.project
        days = project.settings.retrain_after_days
        reasons = {
            f"the model was over {days} days old": is_too_old(self.training_set, project, now),
            f"over {MAX_CHANGED_SHARE:.0%} of its training rows had changed or gone": changes.changed
            > MAX_CHANGED_SHARE * changes.rows,
            f"over {MAX_CHANGED_SHARE:.0%} of its events had changed": changes.relabelled
            > MAX_CHANGED_SHARE * changes.events,
        }
        return _first(reasons)

    @property
    def _has_grown(self) -> bool:
        record = self.training_set.record
        return self.features.cohort.summary["labelled"] > record["rows"] + record["sampled_out"]

    def why_unusable(self, inputs: Callable[[], Collection[str]]) -> str | None:
        """Why a model of these rows may not score. `inputs` loads it, to tell which features it reads."""
        if why := self._why_labels_differ():
            return why
        if "population" in self._differences and self.new_changes.joined_share > MAX_CHANGED_SHARE:
            return "its cohort has since been widened"
        changed = self._changed_features()
        if own := changed and [name for name in changed if name in inputs()]:
            more = f" and {len(own) - _NAMES_SHOWN} more" if len(own) > _NAMES_SHOWN else ""
            return f"its features have since changed meaning ({', '.join(own[:_NAMES_SHOWN])}{more})"
        return None

    def _why_labels_differ(self) -> str | None:
        if self.training_set.record["is_simulated"] != self.features.cohort.origin.is_simulated:
            return "simulated and real data have since changed places"
        if "question" in self._differences and (self.new_changes.relabelled or not self.changes.comparable):
            return "its labels have since changed meaning"
        return None

    def _changed_features(self) -> list[str]:
        """Those that are lost, or whose values changed along with the way in which they are made."""
        raised, family_of = self.definition.raised_families(self.accepted), self.features.summary["_families"]
        is_remade = "inputs" in self._differences

        def has_changed(name: str, share: float | None) -> bool:
            if family_of.get(name) in raised:
                return share is None or share > 0
            # This one counts days from the extract's start, which a rolling export moves.
            return is_remade and name != "history_days" and (share or 0) > MAX_CHANGED_SHARE

        shares = self.new_changes.changed_shares
        return [*self.changes.lost, *(name for name, share in shares.items() if has_changed(name, share))]
