"""How much memory and processor time a job may take, and a watch that measures both."""

import os
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from time import monotonic

import psutil

from ..errors import InputError

GB = 1e9
MEMORY_VARIABLE = "STAN_IRT_TUTOR_MEMORY_GB"
FREE_SHARE = 0.8  # of the memory that is free when a job starts; the notebook needs the rest
LEAST_MEMORY = 3 * GB  # enough to compile, on a machine that can swap to make room
LOOK_SECONDS = 0.2  # an endless loop takes about 100 MB between two looks


@dataclass(frozen=True)
class Allowance:
    """What a job may use up without reporting any progress."""

    memory: float = inf  # bytes
    seconds: float = inf  # of processor time, so that a busy machine reaches the same verdict


class OutOfMemory(Exception):
    """The job passed the limit that holds for every job."""


class Stalled(Exception):
    """The job used up its allowance. The message says how much of what."""


def memory_limit() -> float:
    """The bytes that a job may add to its worker, with all its chains or its compiler."""
    if not (given := os.environ.get(MEMORY_VARIABLE)):
        return float(max(FREE_SHARE * psutil.virtual_memory().available, LEAST_MEMORY))
    with suppress(ValueError):
        if float(given) > 0:
            return float(given) * GB
    raise InputError(f"{MEMORY_VARIABLE}={given!r} must be a number of gigabytes, such as 4.")


class Watch:
    """Follows one job's worker, and the processes that the worker starts."""

    def __init__(self, worker: psutil.Process, allowance: Allowance) -> None:
        self.worker, self.allowance = worker, allowance
        self.limit: float | None = None  # most jobs end before the first look
        self.looked, self.moved = monotonic(), False
        self.start = self.mark = _usage([worker])

    def note_progress(self) -> None:
        self.moved = True

    def check(self) -> None:
        """Raise if the job has passed the memory limit, or has used up its allowance."""
        if monotonic() < self.looked + LOOK_SECONDS:
            return
        self.looked, self.limit = monotonic(), self.limit or memory_limit()
        try:
            memory, seconds = _usage([self.worker, *self.worker.children(recursive=True)])
        except psutil.Error:
            return  # it has crashed, as its pipe is about to say
        if self.moved:
            self.mark, self.moved = (memory, seconds), False
        if memory - self.mark[0] > self.allowance.memory:
            raise Stalled(f"{self.allowance.memory / GB:.1f} GB of memory")
        if seconds - self.mark[1] > self.allowance.seconds:
            raise Stalled(f"{self.allowance.seconds:.0f} s")
        if memory - self.start[0] > self.limit:
            raise OutOfMemory(
                f"Stan was stopped at its memory limit of {self.limit / GB:.1f} GB. Ask for fewer "
                "draws= or chains=, or close other programs. In a program of your own, look for "
                f"an endless loop. The variable {MEMORY_VARIABLE} sets another limit."
            )


def _usage(processes: list[psutil.Process]) -> tuple[float, float]:
    """The bytes that these processes hold, and the seconds that they have computed for."""
    memory = seconds = 0.0
    for process in processes:
        with suppress(psutil.Error):  # a chain may end at any moment
            memory += process.memory_info().rss
            seconds += sum(process.cpu_times()[:4])  # with its children that have ended
    return memory, seconds
