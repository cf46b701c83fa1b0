"""Finds what is damaged in `output/state/`, and sets it aside where there is no backup of it."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from readmit_dag.errors import DamagedStateError
from readmit_dag.registry.deletions import damaged_deletions
from readmit_dag.registry.ledger import is_damaged, ledger_file
from readmit_dag.registry.state import (
    SET_ASIDE_FOLDER,
    Registry,
    set_aside,
    stamp_format,
    state_folder,
    state_format,
    studies_in_state,
)

# In a release: what the state held when it was made.
_INVENTORY_FILE = "state.json"


def write_inventory(output: Path, studies: Collection[str], release: Path) -> None:
    state = state_folder(output)
    logs = [
        "deletions",
        *(f"{kind}/{study}" for kind in ("models", "service", "scores") for study in studies),
    ]
    names = [f"{log}/{path.name}" for log in logs for path in (state / log).glob("[!.]*")]
    (release / _INVENTORY_FILE).write_text(json.dumps(sorted(names)))


def gone_since(release: Path, output: Path) -> list[Path]:
    """The models, decisions, nights and deletions that have gone whole, and so left no manifest to tell."""
    state = state_folder(output)
    with suppress(FileNotFoundError, ValueError):
        names = json.loads((release / _INVENTORY_FILE).read_text())
        places = (state, state / SET_ASIDE_FOLDER)
        return [state / name for name in names if not any((place / name).exists() for place in places)]
    return []


def set_damaged_aside(output: Path, now: datetime) -> list[Path]:
    """Returns where each file or folder went. A model goes with its training set, and loses any pin."""
    try:
        state_format(output)
    except DamagedStateError:
        # The next run then migrates the folder, which leaves alone what is up to date.
        stamp_format(output, version=1)
    moved = [set_aside(output, file.parent) for file in damaged_deletions(output)]
    if is_damaged(output):
        moved.append(set_aside(output, ledger_file(output)))
    for study in studies_in_state(output):
        registry = Registry(output, study)
        moved += [set_aside(output, path) for path in list(_damaged(registry))]
        service = registry.service()
        if service and not registry.model(service.model).folder.exists():
            at = now.isoformat(timespec="seconds")
            withdrawn = replace(service, is_pinned=False, is_withdrawn=True, considered=None)
            if service != withdrawn:
                registry.record(replace(withdrawn, why="it was damaged", at=at))
    return moved


def _damaged(registry: Registry) -> Iterator[Path]:
    yield from (model.folder for model in registry.models() if model.damaged_file())
    yield from (each.folder for each in registry.training_sets() if each.damaged_file())
    yield from (file.parent for file in registry.damaged_scores())
    yield from registry.damaged_entries()
