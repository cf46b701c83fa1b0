"""What a job is given: its size, its folders, and where the peers are."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bench:
    scratch: Path
    size: str
    patients: int | None
    inputs: str | None
    public_data: str | None
    aces: str | None
    pyhealth: str | None
    autogluon: str | None

    def sized(self, small, large):
        return small if self.size == "small" else large

    def patient_count(self, small: int, large: int) -> int:
        return self.patients or self.sized(small, large)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def kept(self, name: str, write: Callable[[Path], object]) -> Path:
        """An input file or folder, written unless it is there. An interrupted one never gets its name."""
        path = Path(self.inputs or self.scratch, name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as unfinished:
                write(Path(unfinished, path.name))
                shutil.move(Path(unfinished, path.name), path)
        return path
