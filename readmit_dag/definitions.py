"""Dagster's entry point. It loads the project that READMIT_PROJECT names, or else the demo."""

import os
from pathlib import Path

from readmit_dag.cli.demo import DEMO_FOLDER, demo_project, ensure_demo
from readmit_dag.dag.standalone import standalone_defs
from readmit_dag.errors import ReadmitError
from readmit_dag.pipeline.notify import notify
from readmit_dag.storage.last_run import load_for_a_night

if _named := os.environ.get("READMIT_PROJECT"):
    try:
        defs = standalone_defs(load_for_a_night(Path(_named)))
    except ReadmitError as error:
        # A scheduled run starts by loading this, so nothing later would tell of the mistake.
        notify(Path(_named), str(error))
        raise
else:
    _demo = demo_project(DEMO_FOLDER)
    defs = standalone_defs(_demo, simulate=lambda: ensure_demo(_demo.folder))
