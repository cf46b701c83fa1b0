"""Runs tasks on a Dask cluster, and words its failures.

joblib's Dask backend is no use here: it scatters data, which is then lost with its worker, and it waits for
ever on a task that Dask has given up.
"""

import asyncio
import logging
import operator
import pickle
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import Any

import dask
from dask.task_spec import Task
from distributed import Client, Future, KilledWorker, Security
from distributed.comm import connect

from readmit_dag.errors import ReadmitError
from readmit_dag.estimators._swarm_search import Starmap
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


class Cluster:
    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address, self._software = client, address, on_worker.software()
        self._sent: dict[int, Future] = {}

    def starmap(self, work: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """Each task's result, in order. A task's first argument is its data."""
        with self._worded_errors():
            futures = deque(self._submit(work, *task) for task in tasks)
        while futures:
            yield self._result(futures.popleft())

    def refuse_unfit_workers(self) -> None:
        """Before any data is sent."""
        self._wait_for_a_worker(SECONDS_TO_CONNECT)
        with self._worded_errors():
            answers = self._client.run(
                on_worker.refusal, self._software, on_error="return", callback_timeout=SECONDS_OF_PATIENCE
            )
        for answer in answers.values():
            # An OSError is a worker that has just gone.
            if answer and not isinstance(answer, OSError):
                raise answer if isinstance(answer, ReadmitError) else _lacking(self._address)

    def _wait_for_a_worker(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with self._worded_errors():
            while not self._client.nthreads(callback_timeout=SECONDS_OF_PATIENCE):
                if time.monotonic() > deadline:
                    raise _problem(
                        self._address, "has no workers", f"Start some with `dask worker {self._address}`"
                    )
                time.sleep(0.2)

    def _on_cluster(self, data: object) -> Future:
        """Sent once, and kept for as long as it lives here.

        It is a task, so that the scheduler can hand it to another worker when the first one dies.
        """
        if id(data) not in self._sent:
            self._sent[id(data)] = self._client.submit(bytes, pickle.dumps(data, protocol=5), pure=False)
            weakref.finalize(data, self._sent.pop, id(data))
        return self._sent[id(data)]

    def _submit(self, work: Callable[..., Any], data: object, *arguments: object) -> Future:
        # By name, so that the scheduler needs no readmit-dag, and a worker without it fails only the task.
        run = Task(None, resolve_name, f"{on_worker.__name__}:run")
        call = pickle.dumps((work, arguments))
        return self._client.submit(
            operator.call, run, self._software, self._on_cluster(data), call, pure=False
        )

    def _result(self, future: Future) -> Any:
        """A fit may take hours, so the limit is not on it but on the cluster's signs of life."""
        with self._worded_errors():
            while True:
                try:
                    answer = future.result(SECONDS_BETWEEN_CHECKS)
                    break
                except TimeoutError:
                    self._wait_for_a_worker(SECONDS_OF_PATIENCE)
        if isinstance(answer, ReadmitError):
            raise answer
        return answer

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


async def _greet(address: str) -> None:
    """A `Client` sets no limit on its greeting, which a frozen scheduler or another service never returns."""
    async with asyncio.timeout(2 * SECONDS_TO_CONNECT):
        connection = await connect(address, SECONDS_TO_CONNECT, **Security().get_connection_args("client"))
        await connection.close()


def _client(address: str) -> Client:
    try:
        asyncio.run(_greet(address))
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False, direct_to_workers=False)
    except Exception as error:
        # Nothing has been sent, so the text can hold no patient's values.
        cause = str(error.__cause__ or error).rpartition(">: ")[2].partition("\n")[0] or type(error).__name__
        way_out = "Start it, check the address"
        if address.startswith("tls"):
            way_out += " and the certificates under distributed.comm.tls in Dask's configuration"
        raise _problem(address, f"cannot be reached ({cause})", way_out) from None


@contextmanager
def connected(address: str) -> Iterator[Starmap]:
    client = _client(address)
    try:
        # The data is in the graph on purpose.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            cluster = Cluster(client, address)
            cluster.refuse_unfit_workers()
            yield cluster.starmap
    finally:
        with suppress(OSError):
            client.close(SECONDS_TO_CONNECT)
