"""`score` and `serve`."""

import os
import secrets
import socket
import sys
from pathlib import Path

from readmit_dag.cli.console import log, say
from readmit_dag.errors import ReadmitError
from readmit_dag.scoring import load_model
from readmit_dag.settings.project import load_project
from readmit_dag.storage.csv_files import write_csv


def score_file(file: Path, folder: Path, study: str) -> None:
    model = load_model(folder, study)
    scored = model.score(file)
    write_csv(sys.stdout, scored.columns, scored.iter_rows(named=True))
    if rare := (scored["rare_values"].list.len() > 0).sum():
        log(f"Rows with a value that the model doesn't know: {rare:,} of {scored.height:,}. See rare_values.")
    if model.about["is_simulated"]:
        log("This model was trained on simulated data.")


def serve_project(folder: Path, port: int) -> None:
    import uvicorn

    from readmit_dag.serving.app import create_app
    from readmit_dag.serving.guard import INVITATION_MINUTES

    project, fixed = load_project(folder), os.environ.get("READMIT_TOKEN")
    if project.output.exists() and not os.access(project.output, os.W_OK):
        raise ReadmitError(
            f"The server keeps calls and its log in {project.output}, which this account can't write to. "
            "Start it as the account that runs the pipeline."
        )
    # A fixed token is never printed, since a service's log would keep it.
    printed = secrets.token_urlsafe(24)
    app = create_app(project, fixed or printed, printed)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ReadmitError(
            f"Can't listen on port {port}: {os.strerror(error.errno or 0)}. Choose another with --port."
        ) from None
    say(f"Open http://127.0.0.1:{listener.getsockname()[1]}/?token={printed}")
    if fixed:
        say(f"That address works for {INVITATION_MINUTES} minutes. With READMIT_TOKEN in it, it always does.")
    sys.stdout.flush()
    # An access log would keep the token.
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning")).run([listener])
