"""One study's part of `output/state/`: what cannot be rebuilt. Only a migration changes a file in it."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from readmit_dag.errors import DamagedStateError, ReadmitError
from readmit_dag.registry.definition import Definition
from readmit_dag.registry.records import SavedModel, Service, TrainingSet
from readmit_dag.storage.files import write_text_atomically
from readmit_dag.storage.manifests import damaged_file, folder_with_manifest

FORMAT_VERSION = 2
SCORES_FILE = "scores.parquet"
# What is no longer used, because it is damaged or a renamed study's history took its place.
SET_ASIDE_FOLDER = "set_aside"

_Entry = TypeVar("_Entry")
_DEFINITION, _SERVICE = TypeAdapter(Definition), TypeAdapter(Service)


def state_folder(output: Path) -> Path:
    return output / "state"


def state_format(output: Path) -> int:
    """An earlier format can be read as it is. A later one is refused."""
    stamp = state_folder(output) / "format.json"
    try:
        version = int(json.loads(stamp.read_text())["version"]) if stamp.exists() else FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise DamagedStateError(stamp) from None
    if version > FORMAT_VERSION:
        raise ReadmitError(
            f"{stamp.parent} has format {version}, and this readmit-dag reads {FORMAT_VERSION}. Upgrade it."
        )
    return version


def stamp_format(output: Path, version: int = FORMAT_VERSION) -> None:
    write_text_atomically(state_folder(output) / "format.json", json.dumps({"version": version}))


def studies_in_state(output: Path) -> list[str]:
    """Those with a model or a log of service, whether or not the project still has them."""
    state = state_folder(output)
    return sorted({path.name for kind in ("models", "service") for path in state.glob(f"{kind}/[!.]*/")})


def set_aside(output: Path, path: Path) -> Path:
    """Move a file or folder of the state out of use. Returns where it went."""
    state = state_folder(output)
    target = state / SET_ASIDE_FOLDER / path.relative_to(state)
    if target.exists():
        target = target.with_name(f"{target.name}.{uuid.uuid4().hex[:8]}")
    target.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(target)


def _entries(log: Path) -> list[Path]:
    return sorted(log.glob("[0-9]*.json"))


def _read(path: Path, kind: TypeAdapter[_Entry]) -> _Entry:
    try:
        return kind.validate_json(path.read_bytes())
    except ValueError:
        raise DamagedStateError(path) from None


def _next_number(paths: Iterable[Path]) -> int:
    """Each name starts with a number."""
    return max((int(re.split(r"\D", path.name)[0]) for path in paths), default=0) + 1


def _append(log: Path, entry: dict) -> None:
    write_text_atomically(log / f"{_next_number(_entries(log)):06}.json", json.dumps(entry, indent=1))


class Registry:
    """Reading changes nothing. Each method that writes needs the project's lock."""

    def __init__(self, output: Path, study: str) -> None:
        state_format(output)
        self.study, self._output = study, output
        self._training_sets, self._definitions, self._models, self._service, self._scores = (
            state_folder(output) / kind / study
            for kind in ("training_sets", "definitions", "models", "service", "scores")
        )

    def training_set(self, name: str) -> TrainingSet:
        return TrainingSet(self._training_sets / name)

    def training_sets(self) -> list[TrainingSet]:
        return [TrainingSet(folder) for folder in sorted(self._training_sets.glob("[!.]*"))]

    @contextmanager
    def new_training_set(self, name: str, definition: Definition) -> Iterator[Path]:
        if not (state_folder(self._output) / "format.json").exists():
            stamp_format(self._output)
        self.accept(self.training_set(name), definition)
        with folder_with_manifest(self._training_sets / name) as folder:
            yield folder

    def definitions(self, training_set: TrainingSet) -> list[Definition]:
        """The one that it was made under, and then each that was found to give its rows the same meaning."""
        return [_read(entry, _DEFINITION) for entry in _entries(self._definitions / training_set.id)]

    def accept(self, training_set: TrainingSet, definition: Definition) -> None:
        if definition not in self.definitions(training_set):
            _append(self._definitions / training_set.id, asdict(definition))

    def model(self, name: str) -> SavedModel:
        return SavedModel(self._models / name, self._training_sets)

    def models(self) -> list[SavedModel]:
        """Oldest first."""
        return [self.model(folder.name) for folder in sorted(self._models.glob("[0-9]*"))]

    def newest_model(self) -> SavedModel | None:
        return next(reversed(self.models()), None)

    def next_model(self, key: str) -> SavedModel:
        """The place of the model that is saved next. One that was lost or set aside keeps its number."""
        aside = state_folder(self._output) / SET_ASIDE_FOLDER / "models" / self.study
        last = [self._models / service.model] if (service := self.service()) else []
        number = _next_number([*self._models.glob("[0-9]*"), *aside.glob("[0-9]*"), *last])
        return self.model(f"{number:04}-{key[:8]}")

    def service_log(self) -> list[Service]:
        """Oldest first."""
        return [_read(entry, _SERVICE) for entry in _entries(self._service)]

    def service(self) -> Service | None:
        return next((_read(entry, _SERVICE) for entry in reversed(_entries(self._service))), None)

    def in_service(self) -> SavedModel | None:
        service = self.service()
        return self.model(service.model) if service and not service.is_withdrawn else None

    def record(self, service: Service) -> None:
        _append(self._service, asdict(service))

    def score_files(self) -> list[Path]:
        """Those that are whole."""
        return [folder / SCORES_FILE for folder, damaged in self._nights() if not damaged]

    def damaged_scores(self) -> list[Path]:
        return [damaged for _, damaged in self._nights() if damaged]

    def _nights(self) -> Iterator[tuple[Path, Path | None]]:
        for folder in sorted(self._scores.glob("[!.]*/")):
            yield folder, damaged_file(folder, SCORES_FILE, [SCORES_FILE])

    def damaged_entries(self) -> Iterator[Path]:
        """In the logs of service and of definitions."""
        logs: dict[Path, TypeAdapter] = dict.fromkeys(self._definitions.glob("[!.]*/"), _DEFINITION)
        for log, kind in (logs | {self._service: _SERVICE}).items():
            for entry in _entries(log):
                try:
                    _read(entry, kind)
                except DamagedStateError:
                    yield entry

    def scores_folder(self, name: str) -> Path:
        return self._scores / name
