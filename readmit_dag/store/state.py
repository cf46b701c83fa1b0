"""`output/state/`: the training sets and models, which cannot be rebuilt. Nothing in it is ever changed."""

import json
from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.store.files import write_text_atomically

FORMAT_VERSION = 1


class StudyState:
    def __init__(self, output: Path, study: str) -> None:
        root = output / "state"
        stamp = root / "format.json"
        if not stamp.exists():
            write_text_atomically(stamp, json.dumps({"version": FORMAT_VERSION}))
        version = json.loads(stamp.read_text())["version"]
        if version != FORMAT_VERSION:
            raise ReadmitError(
                f"{root} has format {version}, and this readmit-dag reads {FORMAT_VERSION}. Upgrade it."
            )
        self.training_sets = root / "training_sets" / study
        self.models = root / "models" / study

    def all_models(self) -> list[Path]:
        """Oldest first. A model's id starts with its number."""
        return sorted(self.models.glob("[0-9]*"))

    def in_service(self) -> Path | None:
        return next(reversed(self.all_models()), None)

    def next_model(self, key: str) -> Path:
        last = self.in_service()
        return self.models / f"{int(last.name.partition('-')[0]) + 1 if last else 1:04}-{key[:8]}"
