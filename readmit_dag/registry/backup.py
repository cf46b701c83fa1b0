"""Copies `output/state/` while people go on recording calls."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from readmit_dag.errors import DamagedStateError, SettingsError
from readmit_dag.registry.ledger import is_damaged, ledger, ledger_file
from readmit_dag.registry.state import state_folder
from readmit_dag.storage.files import folder_written_atomically


def back_up(output: Path, target: Path) -> None:
    """It needs the project's lock. A plain copy could catch the calls in the middle of a write."""
    calls = ledger_file(output)
    if target.exists() or target.resolve().is_relative_to(output.resolve()):
        raise SettingsError(f"{target}: name a folder that is not there yet, outside output/.")
    if is_damaged(output):
        raise DamagedStateError(calls)
    with folder_written_atomically(target, clears_abandoned=False) as scratch:
        scratch.chmod(0o700)
        for path in state_folder(output).iterdir():
            if not path.name.startswith(calls.name):
                (shutil.copytree if path.is_dir() else shutil.copy2)(path, scratch / path.name)
        with ledger(output) as source, closing(sqlite3.connect(scratch / calls.name)) as copy:
            source.backup(copy)
