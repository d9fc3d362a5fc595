"""Time two callables in turn, so that both meet the same machine."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """`ours` must be `target` times as fast as `peer`; below 1, that allows it to be slower.

    Each call must do the whole job afresh. With several peers, the fastest counts.
    """

    name: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]]
    target: float


def best_times(calls, seconds, clock=time.perf_counter):
    """The least time for each call, over at least three rounds and about `seconds` in all."""
    for call in calls:
        call()
    best = [float("inf")] * len(calls)
    deadline, rounds = time.perf_counter() + seconds, 0
    while rounds < 3 or time.perf_counter() < deadline:
        rounds += 1
        for index, call in enumerate(calls):
            turn_ends = time.perf_counter() + 0.05
            while True:
                start = clock()
                call()
                best[index] = min(best[index], clock() - start)
                if time.perf_counter() > turn_ends:
                    break
    return best


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def row(case, seconds):
    """Run a case. Return its line of the Markdown table, and whether it met its target."""
    ours, *others = best_times([case.ours, *case.peers.values()], seconds)
    fastest, peer = min(zip(others, case.peers, strict=True))
    ratio = fastest / ours
    verdict = "met" if ratio >= case.target else "**missed**"
    cells = (case.name, duration(ours), peer, duration(fastest), f"{ratio:.3g}×")
    return f"| {' | '.join(cells)} | {case.target:.3g}× {verdict} |", ratio >= case.target
