"""Tells someone that a run failed, through the project's own command."""

import subprocess
import sys

from readmit_dag.settings.project import Project

_PATIENCE_SECONDS = 60


def notify(project: Project, message: str) -> None:
    """The message, which holds no patient's values, goes to the command's standard input."""
    if not project.settings.notify:
        return
    text = f"readmit-dag failed in {project.folder}:\n{message}\n"
    try:
        subprocess.run(project.settings.notify, input=text, text=True, cwd=project.folder, timeout=_PATIENCE_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        print(f"The notify command failed too: {error}", file=sys.stderr)
