"""Folds, trials and swarm restarts run side by side through joblib: here, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar

from joblib import Parallel, ParallelBackendBase, cpu_count, delayed, parallel_config
from sklearn.ensemble import _forest
from threadpoolctl import threadpool_limits

from readmit_dag.errors import SettingsError
from readmit_dag.estimators._threads import one_thread

Result = TypeVar("Result")

# For each tree, scikit-learn's own pair empties and refills the process's warning filters. Forests in two
# threads lose filters that way, and warn of it. Ours grow their trees in turn, so joblib's pair does as well.
_forest.Parallel, _forest.delayed = Parallel, delayed


@dataclass(frozen=True)
class _Workers:
    count: int | None = None
    cluster: ParallelBackendBase | None = None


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
        cluster = stack.enter_context(_connected(scheduler)) if scheduler else None
        with one_thread_per_fit(), _using(_Workers(workers, cluster)):
            yield


def _connected(scheduler: str) -> AbstractContextManager[ParallelBackendBase]:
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


def in_parallel(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> list[Result]:
    """Threads, since the libraries release the GIL. One spare keeps two cores busy through three folds."""
    threads = _workers.get(_Workers()).count or cpu_count() + 1
    # Threads restore the limits and the warning filters out of turn, so both are put right here.
    with one_thread(), warnings.catch_warnings():
        return Parallel(threads, "threading", batch_size=1)(delayed(_alone)(work, task) for task in tasks)


def on_cluster_or_here(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> list[Result]:
    """Each task starts with its data, which a cluster is sent only once."""
    if cluster := _workers.get(_Workers()).cluster:
        return Parallel(-1, cluster, batch_size=1)(delayed(work)(*task) for task in tasks)
    return in_parallel(work, tasks)


def swarm_workers(restarts: int) -> AbstractContextManager[object]:
    """A swarm holds the GIL, so it needs processes. Without restarts, starting them outlasts the search."""
    workers = _workers.get(_Workers())
    if workers.cluster:
        return parallel_config(workers.cluster, n_jobs=-1)
    return parallel_config("loky", n_jobs=(workers.count or -1) if restarts > 1 else 1)
