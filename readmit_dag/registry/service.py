"""Which model is in service. A new one takes over unless it fails its checks, or another is pinned."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.registry.records import SavedModel, Service
from readmit_dag.registry.state import Registry
from readmit_dag.settings.toml_files import suggest


def decide(
    registry: Registry,
    newest: SavedModel | None,
    why_unusable: Callable[[SavedModel], str | None],
    failed_checks: Callable[[SavedModel, SavedModel | None], list[str]],
    now: datetime,
) -> Service | None:
    """The log's next entry, or None while its last one stands. `newest` is None if no model can be used."""
    last, at = registry.service(), now.isoformat(timespec="seconds")
    if newest is None:
        why = "it can't be used as the study now is, and there are too few events for another"
        return replace(last, is_withdrawn=True, why=why, at=at) if last and not last.is_withdrawn else None

    def serving(model: str, why: str) -> Service:
        return Service(model, bool(last and last.is_pinned), newest.id, why, at)

    if last is None:
        return serving(newest.id, "it is the first model")
    old = registry.model(last.model)
    obstacle = why_unusable(old) if old != newest else None
    if obstacle and last.is_pinned:
        raise ReadmitError(
            f"The model {old.id} is pinned, but {obstacle}. "
            f"`readmit models --study {registry.study} --unpin` lets {newest.id} take over."
        )
    if obstacle:
        doubts = "".join(f"; but {failed}" for failed in failed_checks(newest, None))
        return serving(newest.id, f"{old.id} can't be used: {obstacle}{doubts}")
    if last.considered == newest.id and not last.is_withdrawn:
        return None
    if last.is_pinned or old == newest:
        return serving(old.id, "it is pinned" if last.is_pinned else "it is the newest")
    if failed := failed_checks(newest, old):
        return serving(old.id, f"{newest.id} failed its checks: {'; '.join(failed)}")
    return serving(newest.id, f"it passed its checks against {old.id}")


def notices_of(study: str, last: Service | None, new: Service) -> Iterator[str]:
    """What someone must be told of a decision. The first model, and one that a person pinned, are no news."""
    if last is None:
        return
    if new.is_withdrawn:
        yield f"{study} has no model in service now. {new.model} was withdrawn, because {new.why}."
    elif new.model != last.model or last.is_withdrawn:
        yield f"{study} has a new model in service, {new.model}, because {new.why}."
    elif new.model != new.considered and not new.is_pinned:
        yield f"{study} keeps the model {new.model} in service, because {new.why}."


def pin(registry: Registry, name: str, now: datetime) -> None:
    """`name` is a model's id or its number."""
    known = [model.id for model in registry.models()]
    found = [
        each for each in known if name in (each, each.partition("-")[0], each.partition("-")[0].lstrip("0"))
    ]
    if not found:
        raise SettingsError(f'--pin: no model "{name}". {suggest(name, known)}')
    registry.record(Service(found[0], True, None, "it is pinned", now.isoformat(timespec="seconds")))


def go_back(registry: Registry, now: datetime) -> None:
    """Pin the newest of the older models that were once in service."""
    last = _last_entry(registry)
    older = [entry.model for entry in registry.service_log() if entry.model < last.model]
    if not older:
        raise SettingsError(f"No model was in service before {last.model}.")
    pin(registry, max(older), now)


def unpin(registry: Registry, now: datetime) -> None:
    why = "it was unpinned, and the next run will try the newest"
    registry.record(Service(_last_entry(registry).model, False, None, why, now.isoformat(timespec="seconds")))


def _last_entry(registry: Registry) -> Service:
    if last := registry.service():
        return last
    raise SettingsError("That study has no model in service yet.")
