"""Who is asking, and the log of which patients they were shown."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from fastapi import Request

from readmit_dag.registry.state import state_folder
from readmit_dag.serving.pages import header_text
from readmit_dag.settings.project import Project

_LONGEST_NAME = 200


def access_folder(project: Project) -> Path:
    return state_folder(project.output) / "access"


def user_of(project: Project, request: Request) -> str:
    header = project.settings.serve.user_header
    return (header_text(request, header).strip()[:_LONGEST_NAME] if header else "") or "unknown"


def log_access(project: Project, request: Request, action: str, patient_ids: Iterable[str]) -> None:
    """It comes before the answer, so nothing is shown that the log lacks."""
    now = datetime.now(UTC)
    line = {
        "at": now.isoformat(timespec="seconds"),
        "user": user_of(project, request),
        "action": action,
        "path": request.url.path,
        "patient_ids": list(dict.fromkeys(patient_ids)),
    }
    access_folder(project).mkdir(parents=True, exist_ok=True)
    # One write to a file that is open for appending, so that two servers' lines never mix.
    with (access_folder(project) / f"{now:%Y-%m}.jsonl").open("ab") as log:
        log.write(f"{json.dumps(line)}\n".encode())
