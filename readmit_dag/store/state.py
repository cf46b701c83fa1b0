"""`output/state/`: what cannot be rebuilt. It is only ever added to."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.store.files import write_text_atomically

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Service:
    """An entry in a study's log of which model is in service."""

    model: str
    is_pinned: bool
    # The newest model when this was decided. None asks the next run to decide again.
    considered: str | None
    why: str
    at: str


class StudyState:
    def __init__(self, output: Path, study: str) -> None:
        root = output / "state"
        self._stamp = root / "format.json"
        version = json.loads(self._stamp.read_text())["version"] if self._stamp.exists() else FORMAT_VERSION
        if version != FORMAT_VERSION:
            raise ReadmitError(
                f"{root} has format {version}, and this readmit-dag reads {FORMAT_VERSION}. Upgrade it."
            )
        self.training_sets = root / "training_sets" / study
        self.models = root / "models" / study
        self.scores = root / "scores" / study
        self._service = root / "service" / study

    def stamp(self) -> None:
        """Called before anything is first kept."""
        if not self._stamp.exists():
            write_text_atomically(self._stamp, json.dumps({"version": FORMAT_VERSION}))

    def all_models(self) -> list[Path]:
        """Oldest first. A model's id starts with its number."""
        return sorted(self.models.glob("[0-9]*"))

    def newest_model(self) -> Path | None:
        return next(reversed(self.all_models()), None)

    def next_model(self, key: str) -> Path:
        last = self.newest_model()
        return self.models / f"{int(last.name.partition('-')[0]) + 1 if last else 1:04}-{key[:8]}"

    def service_log(self) -> list[Service]:
        """Oldest first."""
        return [Service(**json.loads(path.read_text())) for path in sorted(self._service.glob("[0-9]*.json"))]

    def service(self) -> Service | None:
        return next(reversed(self.service_log()), None)

    def record(self, service: Service) -> None:
        number = len(self.service_log()) + 1
        write_text_atomically(self._service / f"{number:06}.json", json.dumps(asdict(service), indent=1))

    def score_files(self) -> list[Path]:
        return sorted(self.scores.glob("[!.]*/scores.parquet"))
