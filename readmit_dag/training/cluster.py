"""A joblib backend for a Dask cluster.

joblib's own scatters data, which is then lost with its worker, and waits for ever on a task that Dask gives
up. Here each task is watched by a thread, and the scheduler keeps the data, to hand it to another worker.
"""

import logging
import operator
import pickle
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from threading import Lock
from typing import Any

import dask
from dask.task_spec import Task
from distributed import Client, Future, KilledWorker
from joblib.parallel import BatchedCalls, ThreadingBackend

from readmit_dag.errors import ReadmitError
from readmit_dag.training import on_worker

SECONDS_TO_CONNECT = 5
# Mid-run, for a busy scheduler to answer, or for a worker to come back when none is left.
SECONDS_OF_PATIENCE = 120
SECONDS_BETWEEN_CHECKS = 5

# It logs pages of traceback for a lost scheduler, which the errors here put in a sentence.
logging.getLogger("distributed.client").setLevel(logging.CRITICAL)


def _problem(address: str, what: str, way_out: str) -> ReadmitError:
    return ReadmitError(
        f"The Dask scheduler at {address} {what}. {way_out}, "
        "or remove `scheduler` from readmit.toml to fit on this machine."
    )


def _lacking(address: str) -> ReadmitError:
    return ReadmitError(f"A Dask worker of {address} cannot load readmit-dag. {on_worker.SAME_SOFTWARE}")


class Cluster(ThreadingBackend):
    """A task's first argument is its data, which stays on the cluster for as long as it lives here."""

    def __init__(self, client: Client, address: str) -> None:
        super().__init__(nesting_level=0)
        self._client, self._address, self._software = client, address, on_worker.software()
        self._sent: dict[int, Future] = {}
        self._sending = Lock()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        """Twice its threads, so that none waits for a task. Given only one, joblib would work here."""
        return 2 * self._threads(SECONDS_OF_PATIENCE)

    def submit(self, func: BatchedCalls, callback: Callable[[Any], None] | None = None) -> Any:
        return super().submit(lambda: [self._call(*item) for item in func.items], callback)

    def refuse_unfit_workers(self) -> None:
        """Before any data is sent."""
        self._threads(SECONDS_TO_CONNECT)
        with self._worded_errors():
            answers = self._client.run(
                on_worker.refusal, self._software, on_error="return", callback_timeout=SECONDS_OF_PATIENCE
            )
        for answer in answers.values():
            # An OSError is a worker that has just gone.
            if answer and not isinstance(answer, OSError):
                raise answer if isinstance(answer, ReadmitError) else _lacking(self._address)

    def _threads(self, seconds_to_wait: float) -> int:
        deadline = time.monotonic() + seconds_to_wait
        with self._worded_errors():
            while not (threads := sum(self._client.nthreads(callback_timeout=SECONDS_OF_PATIENCE).values())):
                if time.monotonic() > deadline:
                    raise _problem(
                        self._address, "has no workers", f"Start some with `dask worker {self._address}`"
                    )
                time.sleep(0.2)
        return threads

    def _on_cluster(self, data: object) -> Future:
        with self._sending:
            if id(data) not in self._sent:
                self._sent[id(data)] = self._client.submit(bytes, pickle.dumps(data, protocol=5), pure=False)
                weakref.finalize(data, self._sent.pop, id(data))
            return self._sent[id(data)]

    def _call(self, work: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        data, call = arguments[0], pickle.dumps((work, arguments[1:], keywords))
        # By name, so that the scheduler needs no readmit-dag, and a worker without it fails only the task.
        run = Task(None, resolve_name, f"{on_worker.__name__}:run")
        with self._worded_errors():
            future = self._client.submit(
                operator.call, run, self._software, self._on_cluster(data), call, pure=False
            )
            answer = self._awaited(future)
        if isinstance(answer, ReadmitError):
            raise answer
        return answer

    def _awaited(self, future: Future) -> Any:
        """A fit may take hours, so the limit is not on it but on the cluster's signs of life."""
        while True:
            with suppress(TimeoutError):
                return future.result(SECONDS_BETWEEN_CHECKS)
            self._threads(SECONDS_OF_PATIENCE)

    @contextmanager
    def _worded_errors(self) -> Iterator[None]:
        try:
            yield
        except ReadmitError:
            raise
        except ImportError:
            raise _lacking(self._address) from None
        except KilledWorker:
            what = "lost several workers to one fit, most likely for lack of memory"
            raise _problem(self._address, what, "Give each worker more") from None
        except Exception as error:
            # Dask has many errors for this, by the moment at which it happens.
            what = f"stopped answering ({type(error).__name__})"
            raise _problem(self._address, what, "Start it and run again") from None


class _Client(Client):
    def start(self, **options: Any) -> None:
        """Dask sets no limit on its greeting, which a frozen scheduler or another service never returns."""
        try:
            super().start(callback_timeout=2 * SECONDS_TO_CONNECT, **options)
        except Exception:
            self.leave()
            raise

    def leave(self) -> None:
        with suppress(OSError):
            self.close(SECONDS_TO_CONNECT)


def _client(address: str) -> _Client:
    try:
        return _Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False, direct_to_workers=False)
    except Exception as error:
        # Nothing has been sent, so the text can hold no patient's values.
        cause = str(error.__cause__ or error).rpartition(">: ")[2].partition("\n")[0] or type(error).__name__
        way_out = "Start it, check the address"
        if address.startswith("tls"):
            way_out += " and the certificates under distributed.comm.tls in Dask's configuration"
        raise _problem(address, f"cannot be reached ({cause})", way_out) from None


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    client = _client(address)
    try:
        # The data is in the graph on purpose.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            cluster = Cluster(client, address)
            cluster.refuse_unfit_workers()
            yield cluster
    finally:
        client.leave()
