"""Tells someone that a run failed or has news, through the project's own command."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import notify_command
from readmit_dag.storage.last_run import note_failure

_PATIENCE_SECONDS = 60


def notify(folder: Path, failure: str = "", notices: Sequence[str] = ()) -> None:
    """One message, which holds no patient's values, goes to the command's standard input."""
    if not (failure or notices):
        return
    if failure:
        note_failure(folder / "output")
    heading = f"readmit-dag {'failed' if failure else 'has news'} in {folder.resolve()}:"
    text = "".join(f"{line}\n" for line in dict.fromkeys([heading, failure, *notices]) if line)
    try:
        if command := notify_command(folder):
            subprocess.run(command, input=text, text=True, cwd=folder, timeout=_PATIENCE_SECONDS, check=True)
    except SettingsError:
        return  # the run has failed on the same file, and says so
    except (OSError, subprocess.SubprocessError) as error:
        print(f"The notify command failed: {error}", file=sys.stderr)
