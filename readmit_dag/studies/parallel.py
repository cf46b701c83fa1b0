"""Folds and trials run side by side through joblib."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


def one_thread_per_fit() -> AbstractContextManager[object]:
    """A sum split over threads rounds differently, and results must not depend on the machine's cores."""
    return threadpool_limits(1)


def in_parallel(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> list[Result]:
    """Threads, since the libraries release the GIL. One spare keeps two cores busy through three folds."""
    return Parallel(n_jobs=cpu_count() + 1, prefer="threads", batch_size=1)(
        delayed(work)(*task) for task in tasks
    )
