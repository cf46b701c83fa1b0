"""Tells someone that a run failed, through the project's own command."""

import subprocess
import sys
from pathlib import Path

from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import notify_command

_PATIENCE_SECONDS = 60


def notify(folder: Path, message: str) -> None:
    """The message, which holds no patient's values, goes to the command's standard input."""
    text = f"readmit-dag failed in {folder.resolve()}:\n{message}\n"
    try:
        if command := notify_command(folder):
            subprocess.run(command, input=text, text=True, cwd=folder, timeout=_PATIENCE_SECONDS, check=True)
    except SettingsError:
        return  # the run has failed on the same file, and says so
    except (OSError, subprocess.SubprocessError) as error:
        print(f"The notify command failed too: {error}", file=sys.stderr)
