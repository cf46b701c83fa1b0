"""What runs on a Dask worker. Data comes pickled, so that Dask's logs have no value to quote."""

import pickle
import platform

from threadpoolctl import threadpool_limits

from readmit_dag.errors import ReadmitError, safe_message
from readmit_dag.storage.software import library_version
from readmit_dag.storage.summaries import Summary
from readmit_dag.training.software import model_software

SAME_SOFTWARE = (
    'Install this machine\'s readmit-dag on every worker, with `pip install -c constraints.txt ".[dask]"` '
    "under the same Python, and start the workers again."
)


def software() -> Summary:
    """All that a result depends on, or that a task needs to be read."""
    python = ".".join(platform.python_version_tuple()[:2])
    others = {name: library_version(name) for name in ("distributed", "highspy", "pyomo")}
    return {"Python": python} | model_software() | others


def refusal(wanted: Summary) -> ReadmitError | None:
    differences = [
        "other readmit-dag code" if name == "readmit-dag" else f"{name} {found}, not {wanted.get(name)}"
        for name, found in software().items()
        if found != wanted.get(name)
    ]
    if not differences:
        return None
    return ReadmitError(
        f"A Dask worker has {'; '.join(differences)}, so its results could differ. {SAME_SOFTWARE}"
    )


def run(wanted: Summary, data: bytes, call: bytes) -> object:
    """An error is returned without its text: Dask would log one that is raised."""
    try:
        # A worker may have joined since all were checked.
        if refused := refusal(wanted):
            return refused
        (work, arguments), rows = pickle.loads(call), pickle.loads(data)
        # A limit reaches only libraries that are loaded by now. It stays, since other tasks may be running.
        threadpool_limits(1)
        return work(rows, *arguments)
    except Exception as error:
        return ReadmitError(f"On a Dask worker: {safe_message(error)}")
