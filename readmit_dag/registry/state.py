"""One study's part of `output/state/`: what cannot be rebuilt. Only a migration changes a file in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.registry.definition import Definition
from readmit_dag.registry.records import SavedModel, Service, TrainingSet
from readmit_dag.storage.files import folder_written_atomically, write_text_atomically

FORMAT_VERSION = 2
SCORES_FILE = "scores.parquet"


def state_folder(output: Path) -> Path:
    return output / "state"


def state_format(output: Path) -> int:
    """An earlier format can be read as it is. A later one is refused."""
    stamp = state_folder(output) / "format.json"
    version = json.loads(stamp.read_text())["version"] if stamp.exists() else FORMAT_VERSION
    if version > FORMAT_VERSION:
        raise ReadmitError(
            f"{stamp.parent} has format {version}, and this readmit-dag reads {FORMAT_VERSION}. Upgrade it."
        )
    return version


def stamp_format(output: Path) -> None:
    write_text_atomically(state_folder(output) / "format.json", json.dumps({"version": FORMAT_VERSION}))


def _entries(log: Path) -> list[dict]:
    return [json.loads(path.read_text()) for path in sorted(log.glob("[0-9]*.json"))]


def _append(log: Path, entry: dict) -> None:
    write_text_atomically(log / f"{len(_entries(log)) + 1:06}.json", json.dumps(entry, indent=1))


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
        with folder_written_atomically(self._training_sets / name) as folder:
            yield folder

    def definitions(self, training_set: TrainingSet) -> list[Definition]:
        """The one that it was made under, and then each that was found to give its rows the same meaning."""
        return [Definition(**entry) for entry in _entries(self._definitions / training_set.id)]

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
        """The place of the model that is saved next."""
        last = self.newest_model()
        return self.model(f"{int(last.id.partition('-')[0]) + 1 if last else 1:04}-{key[:8]}")

    def service_log(self) -> list[Service]:
        """Oldest first."""
        return [Service(**entry) for entry in _entries(self._service)]

    def service(self) -> Service | None:
        return next(reversed(self.service_log()), None)

    def in_service(self) -> SavedModel | None:
        service = self.service()
        return self.model(service.model) if service and not service.is_withdrawn else None

    def record(self, service: Service) -> None:
        _append(self._service, asdict(service))

    def score_files(self) -> list[Path]:
        return sorted(self._scores.glob(f"[!.]*/{SCORES_FILE}"))

    def scores_folder(self, name: str) -> Path:
        return self._scores / name
