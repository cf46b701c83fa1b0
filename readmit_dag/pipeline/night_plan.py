"""Which studies a night spares a whole run."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.basis import basis_of
from readmit_dag.pipeline.intake import CheckedExtractStep
from readmit_dag.pipeline.study_outputs import StudySteps
from readmit_dag.registry.retraining import is_too_old
from readmit_dag.registry.state import Registry
from readmit_dag.storage.manifests import damaged_file
from readmit_dag.storage.releases import current_link, release_summary, study_folder
from readmit_dag.storage.summaries import Summary


class NightPlan(BaseModel):
    spared: list[str] = []
    # Why none is spared, where someone might wonder.
    why_whole: str = ""


def _is_settled(registry: Registry) -> bool:
    """No decision on which model serves is open, and neither that model nor the newest is damaged."""
    try:
        newest, service = registry.newest_model(), registry.service()
        is_decided = (service.considered if service else None) == (newest.id if newest else None)
        return is_decided and not any(
            model and model.damaged_file() for model in (newest, registry.in_service())
        )
    except ReadmitError:
        return False


def _registries(steps: StudySteps) -> list[Registry]:
    return [each.newest.training.reviewer.registry for each in steps.serving]


def _can_be_spared(steps: StudySteps, entry: Summary, release: Path) -> bool:
    return (
        entry.get("status") == "ok"
        and bool(entry.get("whole_run"))
        and not damaged_file(release, f"{study_folder(Path(), steps.cohort.study.name)}/")
        and all(map(_is_settled, _registries(steps)))
    )


def _reasons(
    checked: CheckedExtractStep, steps: StudySteps, entry: Summary, alerts: Sequence[str]
) -> Iterator[str]:
    run, whole, days = checked.run, entry["whole_run"], checked.project.settings.refresh_after_days
    basis = basis_of(checked, steps.serving)
    yield from (reason for reason in basis if basis[reason] != whole["basis"].get(reason))
    newest = (registry.newest_model() for registry in _registries(steps))
    if not alerts and any(model and is_too_old(model.training_set, run.project, run.now) for model in newest):
        yield "retraining is due"
    if run.now - datetime.fromisoformat(entry["headline"]["built_at"]) > timedelta(days=days):
        yield f"the last one is over {days} days old"
    if datetime.fromisoformat(checked.summary["ends_at"]) < datetime.fromisoformat(whole["extract_ends_at"]):
        yield "the extract ends earlier than it did"


def plan_night(
    checked: CheckedExtractStep, studies: Mapping[str, StudySteps], alerts: Sequence[str]
) -> NightPlan:
    """A study that can't be spared, such as one that has failed, does not make the others run whole."""
    if checked.output.ends_at is None:
        return NightPlan()
    release = current_link(checked.project.output).resolve()
    entries = release_summary(release).get("_units", {})
    spared = [name for name in studies if _can_be_spared(studies[name], entries.get(name, {}), release)]
    for name in spared:
        for reason in _reasons(checked, studies[name], entries[name], alerts):
            return NightPlan(why_whole=reason)
    # Where the last whole run had this very extract, its steps are all built.
    return NightPlan(spared=[name for name in spared if entries[name]["whole_run"]["extract"] != checked.key])
