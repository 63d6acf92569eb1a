"""A job, and how its two sides are timed: each in a fresh process.

A process that has done heavy work is faster than a user's would be. Its caches are
warm, and malloc has raised the size above which it asks the system for new pages.
"""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

# Calls repeat for ENOUGH seconds. A slow one gets FEW tries, if they fit in PATIENCE.
ENOUGH, FEW, PATIENCE = 0.3, 3, 2.0


class Timed(NamedTuple):
    """A call may return this, to report a time that it measured for itself."""

    seconds: float
    answer: Any


class Unavailable(Exception):
    """A baseline needs a program that this machine lacks."""


@dataclass(frozen=True)
class Race:
    """One task done in two ways. Whatever was done to build this is not timed."""

    task: str
    ours: Callable[..., Any]
    baseline: str
    theirs: Callable[[], Any]
    # Sentences on accuracy, from the library's answer and the baseline's.
    note: Callable[[Any, Any], str]
    # The least acceptable ratio of the baseline's time to the library's.
    aim: float | None = None
    # Keyword arguments for the library, from the baseline's answer.
    match: Callable[[Any], dict[str, Any]] = lambda answer: {}
    # The baseline does only this share of the task's equal parts.
    share: float = 1
    # The answer is cached, so only a first call counts.
    once: bool = False
    # The other side is no baseline, but the library on a smaller task.
    growth: bool = False


@dataclass(frozen=True)
class Row:
    """What is recorded of a race."""

    job: str
    task: str
    seconds: float
    baseline: str
    baseline_seconds: float
    note: str
    aim: float | None
    growth: bool

    @property
    def ratio(self) -> float:
        """How many times faster the library is."""
        return self.baseline_seconds / self.seconds


Job = partial[Race]


def cases(race: Callable[..., Race], *arguments: Any) -> Iterator[Job]:
    """A job for each argument, or tuple of arguments."""
    for each in arguments or [()]:
        yield partial(race, *(each if isinstance(each, tuple) else [each]))


def name(job: Job) -> str:
    """Such as ``gprior/fit-442-10``."""
    section = job.func.__module__.rpartition(".bench_")[2]
    words = "-".join(map(str, [job.func.__name__, *job.args]))
    return f"{section}/{words}".replace("_", "-").replace(" ", "-").lower()


def best_time(call: Callable[[], Any], once: bool = False) -> Timed:
    """The least wall time of repeated calls, and the last answer."""
    spent, times = 0.0, []
    while spent < ENOUGH or (len(times) < FEW and spent < PATIENCE):
        answer = None  # so that no call works beside the memory of the one before
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        spent += times[-1]
        if isinstance(answer, Timed):
            return answer
        if once:
            break
    return Timed(min(times), answer)


def _time_baseline(job: Job) -> Timed:
    race = job()
    return best_time(race.theirs, race.once)


def _time_library(job: Job, theirs: Timed) -> Row:
    race = job()
    ours = best_time(partial(race.ours, **race.match(theirs.answer)), race.once)
    return Row(
        job=name(job),
        task=race.task,
        seconds=float(f"{ours.seconds:.4g}"),
        baseline=race.baseline,
        baseline_seconds=float(f"{theirs.seconds / race.share:.4g}"),
        note=race.note(ours.answer, theirs.answer),
        aim=race.aim,
        growth=race.growth,
    )


def _in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    # The server has imported SciPy and done nothing else, which saves a second a side.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["scipy.stats"])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(function, *arguments).result()


def run(job: Job) -> Row:
    theirs = _in_fresh_process(_time_baseline, job)
    return _in_fresh_process(_time_library, job, theirs)
