"""Independent tasks on all cores through joblib, or on a Dask cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Literal

from coverset.numerics.cluster import Result, Task, on_cluster

#: Seconds of remaining work above which workers repay the time that they take to start.
_WORTHWHILE = {"threads": 0.5, "processes": 4.0}
#: Tasks handed out at once for each worker where the backend cannot stream its results.
_WAVE = 32
#: Only the outermost loop is spread, or the loops would compete for the same cores.
_inside_task = ContextVar("inside_task", default=False)


def mapped(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    prefer: Literal["threads", "processes"],
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """The results of `tasks`, in order.

    With ``n_jobs=-1`` tasks run here until their pace shows that all cores would be quicker.
    An enclosing ``joblib.parallel_config`` chooses the backend, as it does for any joblib user.
    """
    if scheduler is not None:
        yield from on_cluster(partial(_call, function), tasks, scheduler)
        return
    if len(tasks) == 1:
        yield function(tasks[0])
        return
    done = 0
    if n_jobs == -1 and _inside_task.get():
        n_jobs = 1
    while n_jobs in (-1, 1) and done < len(tasks):
        start = time.perf_counter()
        result = _call(function, tasks[done])
        pace, done = time.perf_counter() - start, done + 1
        yield result
        # The first task also pays for imports, so it is no guide unless it was long.
        left = pace * (len(tasks) - done) if done > 1 or pace > 1 else 0.0
        if n_jobs == -1 and left > _WORTHWHILE[prefer] and len(tasks) - done > 1:
            break
    if done == len(tasks):
        return
    import joblib

    streams = joblib.parallel.get_active_backend(prefer)[0].supports_return_generator
    form = "generator" if streams else "list"
    wave = len(tasks) if streams else _WAVE * max(joblib.effective_n_jobs(n_jobs), 1)
    with joblib.Parallel(
        n_jobs, prefer=prefer, return_as=form, pre_dispatch="4*n_jobs"
    ) as parallel:
        call = joblib.delayed(_call)
        for first in range(done, len(tasks), wave):
            yield from parallel(call(function, task) for task in tasks[first : first + wave])


def _call(function: Callable[[Task], Result], task: Task) -> Result:
    token = _inside_task.set(True)
    try:
        return function(task)
    finally:
        _inside_task.reset(token)
