"""Independent tasks on a Dask cluster."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from coverset.errors import CoversetError, DataError

Task = TypeVar("Task")
Result = TypeVar("Result")

#: Seconds to wait for a scheduler, or for a cluster that has no worker.
PATIENCE = 20.0
#: Tasks handed out ahead for each thread, which bounds the memory of the results that wait.
_AHEAD = 32


def on_cluster(
    function: Callable[[Task], Result], tasks: Sequence[Task], scheduler: str
) -> Iterator[Result]:
    """The results of `tasks`, in order, from the workers of the scheduler at that address."""
    with _client(scheduler) as client:
        waiting, futures = iter(tasks), deque[Any]()
        ahead = _AHEAD * max(_threads(client, scheduler), 1)
        while True:
            try:
                for task in islice(waiting, ahead - len(futures)):
                    futures.append(client.submit(function, task, pure=False))
            except Exception:
                _threads(client, scheduler)
                raise
            if not futures:
                return
            yield _result(futures.popleft(), client, scheduler)


def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise DataError(
            "scheduler= needs Dask: install coverset with the extra 'cluster'."
        ) from None
    try:
        return Client(scheduler, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(
            f"scheduler={scheduler!r}: no Dask scheduler answers there ({error})."
        ) from None


def _lost(scheduler: str) -> CoversetError:
    return CoversetError(
        f"The Dask scheduler at {scheduler} was lost, or dropped the work, so there is no result. "
        "Start it again, or leave out scheduler=."
    )


def _threads(client: Any, scheduler: str) -> int:
    """The threads of all workers. A scheduler that does not answer is an error."""
    with suppress(OSError, CancelledError):
        if client.status == "running":
            return sum(client.sync(client.scheduler.ncores, callback_timeout=PATIENCE).values())
    raise _lost(scheduler)


def _result(future: Any, client: Any, scheduler: str) -> Any:
    """A task may take any time, so long as the scheduler answers and has a worker."""
    from distributed import KilledWorker

    staffed = time.monotonic()
    try:
        while not future.done():
            try:
                future.exception(timeout=1)
            except TimeoutError:
                if _threads(client, scheduler):
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > PATIENCE:
                    raise CoversetError(
                        f"The Dask cluster at {scheduler} has no worker. Start one, or leave out "
                        "scheduler=."
                    ) from None
        return future.result()
    except CancelledError:
        raise _lost(scheduler) from None
    except KilledWorker:
        raise CoversetError(
            f"Workers of the Dask cluster at {scheduler} keep dying on this work. See their logs."
        ) from None
    except Exception:
        _threads(client, scheduler)
        raise
