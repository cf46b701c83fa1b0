"""Folds, trials and swarm restarts run side by side: here, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

from readmit_dag.errors import SettingsError
from readmit_dag.estimators._swarm_search import Starmap, cycles_run_by
from readmit_dag.estimators._threads import one_thread

Result = TypeVar("Result")

# What scikit-learn says when it finds the warning filters empty.
_FILTERS_EMPTY = "`sklearn.utils.parallel.delayed` should be used with"


@dataclass(frozen=True)
class _Workers:
    count: int | None = None
    on_cluster: Starmap | None = None


# Not joblib's own configuration, which every forest would obey too.
_workers: ContextVar[_Workers] = ContextVar("workers")


def one_thread_per_fit() -> AbstractContextManager[object]:
    """A sum split over threads rounds differently, and results must not depend on the machine's cores.

    Unlike the quicker `one_thread`, this looks afresh for the libraries that are loaded.
    """
    return threadpool_limits(1)


@contextmanager
def _using(workers: _Workers) -> Iterator[None]:
    before = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(before)


@contextmanager
def fitting_on(workers: int | None, scheduler: str | None = None) -> Iterator[None]:
    """Within this, fits run where the two settings say."""
    with ExitStack() as stack:
        on_cluster = stack.enter_context(_connected(scheduler)) if scheduler else None
        with one_thread_per_fit(), _using(_Workers(workers, on_cluster)):
            yield


def _connected(scheduler: str) -> AbstractContextManager[Starmap]:
    if not find_spec("distributed"):
        raise SettingsError(
            "readmit.toml: scheduler: Dask is not installed. In readmit-dag's folder, run "
            '`pip install -c constraints.txt ".[dask]"`, or remove `scheduler` to fit on this machine.'
        )
    from readmit_dag.training.cluster import connected

    return connected(scheduler)


def _alone(work: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    """OpenMP keeps a limit for each thread, so a new thread must set its own."""
    with one_thread(), _using(_Workers(1)):
        return work(*task)


@contextmanager
def _warnings_held_back() -> Iterator[None]:
    """Warnings are shown at the end, under the filters that were set at the start.

    For each tree, a forest empties and refills the filters, which all threads share. So a thread may warn
    while some are missing, and threads restore them out of turn.
    """
    with warnings.catch_warnings(record=True) as held:
        warnings.filterwarnings("ignore", _FILTERS_EMPTY)
        yield
    shown: dict[Any, Any] = {}
    for each in held:
        if not str(each.message).startswith(_FILTERS_EMPTY):
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno, registry=shown)


def in_parallel(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> list[Result]:
    """Threads, since the libraries release the GIL. One spare keeps two cores busy through three folds."""
    threads = _workers.get(_Workers()).count or cpu_count() + 1
    if threads == 1:
        return [_alone(work, task) for task in tasks]
    # Threads restore BLAS's limit out of turn, so it is put right here.
    with one_thread(), _warnings_held_back():
        return Parallel(threads, "threading", batch_size=1)(delayed(_alone)(work, task) for task in tasks)


def on_cluster_or_here(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> list[Result]:
    """Each task starts with its data, which a cluster is sent only once."""
    if on_cluster := _workers.get(_Workers()).on_cluster:
        return list(on_cluster(work, tasks))
    return in_parallel(work, tasks)


def swarm_workers(restarts: int) -> AbstractContextManager[object]:
    """A swarm holds the GIL, so it needs processes. Without restarts, starting them outlasts the search."""
    workers = _workers.get(_Workers())
    if workers.on_cluster:
        return cycles_run_by(workers.on_cluster)
    return parallel_config("loky", n_jobs=(workers.count or -1) if restarts > 1 else 1)
