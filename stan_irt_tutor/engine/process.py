"""Run jobs in warm worker processes that can be ended at any moment."""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic, sleep
from typing import IO, Any, cast

import psutil

from . import cache, worker
from .limits import Allowance, OutOfMemory, Watch
from .progress import Bar, check_cancelled

ENDING_SECONDS = 5  # a killed process goes in milliseconds, unless the system itself is stuck
# A console of its own on Windows, unseen, which our Ctrl-C does not reach. Elsewhere, nothing.
OWN_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class JobFailed(RuntimeError):
    """The job raised an error, whose message this carries."""


class JobLost(RuntimeError):
    """The worker crashed, or ran out of time or memory."""


class _Worker:
    def __init__(self) -> None:
        self.scratch = tempfile.TemporaryDirectory(
            prefix="stan-", dir=cache.temporary(), ignore_cleanup_errors=True
        )
        scratch = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), self.scratch.name)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", worker.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | scratch | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # an interrupt reaches only us, and we end the whole tree
            creationflags=OWN_CONSOLE,
        )
        self.leader = self.usage = psutil.Process(self.process.pid)
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with cast(IO[bytes], self.process.stdout) as pipe, suppress(EOFError, pickle.PickleError):
            while True:
                self.replies.put(pickle.load(pipe))
        self.replies.put(("crashed", None))

    def end(self) -> None:
        family, deadline = worker.end_tree(self.leader), monotonic() + ENDING_SECONDS
        # Windows deletes no file that a process still has open.
        while (self.process.poll() is None or any(map(_alive, family))) and monotonic() < deadline:
            sleep(0.005)
        with suppress(OSError):
            self.requests.close()
        self.scratch.cleanup()


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


_idle: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # a forked child must not share our pipes


@atexit.register
def shut_down() -> None:
    """End the idle workers. The next job starts a new one."""
    while _idle:
        _idle.pop().end()


def _take() -> _Worker:
    with suppress(IndexError):
        while (found := _idle.pop()).process.poll() is not None:
            found.end()
        return found
    return _Worker()


def call(
    job: str,
    *,
    bar: Bar | None = None,
    parts: int = 1,
    timeout: float | None = None,
    allowance: Allowance | None = None,
    echo: bool = False,
    **arguments: Any,
) -> Any:
    """Run a function of `worker` and return its result.

    `bar` follows the mean progress of `parts` chains, and `echo` shows what Stan printed. An
    interrupt, a cancellation, a timeout or the memory limit ends the worker and all that it
    started. So does using up the `allowance`, which raises `Stalled`.
    """
    helper, done, started = _take(), {}, monotonic()
    kind = "waiting"
    try:
        watch = Watch(helper.usage, allowance or Allowance())
        pickle.dump((job, arguments), helper.requests)
        helper.requests.flush()
        while kind not in ("done", "failed"):
            try:
                kind, payload = helper.replies.get(timeout=0.1)
            except Empty:
                kind = "waiting"
            if kind == "crashed":
                raise JobLost("Stan crashed or ran out of memory. Look for endless recursion.")
            if kind == "started":  # in a virtual environment on Windows, we started its launcher
                with suppress(psutil.NoSuchProcess):
                    helper.usage = psutil.Process(payload)
                watch = Watch(helper.usage, watch.allowance)
            if kind == "progress":
                done[payload[0]] = payload[1]
                watch.note_progress()
                if sum(done.values()) == parts:
                    watch.allowance = Allowance()  # gathering the draws reports no progress
            if kind == "printed" and echo:
                print(payload, end="")
            if kind == "waiting" and timeout and monotonic() - started > timeout:
                raise JobLost(f"Stan was stopped after {timeout:g} s. Look for an endless loop.")
            if kind in ("waiting", "progress"):
                watch.check()
            check_cancelled()
            if bar:
                bar.update(sum(done.values()) / parts)
    except OutOfMemory as error:
        helper.end()
        raise JobLost(str(error)) from None
    except BaseException:
        helper.end()
        raise
    _idle.append(helper)
    if kind == "failed":
        raise JobFailed(payload)
    return payload
