"""One progress bar for long work, and a way for a widget to watch or cancel that work."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 1.0  # quicker work shows no bar
_FORMAT = "{desc} {percentage:3.0f}% |{bar:20}| {elapsed} gone, {remaining} left"


class Cancelled(Exception):
    """The work was cancelled through `watched`."""


@dataclass(frozen=True)
class _Watcher:
    show: Callable[[str, float], None]
    cancel: threading.Event


_watcher: ContextVar[_Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched(show: Callable[[str, float], None], cancel: threading.Event) -> Iterator[None]:
    """In this block, progress goes to `show(text, fraction)` and `cancel` stops the work."""
    token = _watcher.set(_Watcher(show, cancel))
    try:
        yield
    finally:
        _watcher.reset(token)


def check_cancelled() -> None:
    if (watcher := _watcher.get()) and watcher.cancel.is_set():
        raise Cancelled


class Bar:
    """A plain-text bar with time remaining, which needs no widget support and erases itself.

    Work that cannot report its own progress gives `expected`, a guess in seconds.
    """

    def __init__(self, label: str, expected: float | None = None) -> None:
        self.label, self.expected = label, expected
        self.started = monotonic()
        self.shown = self.started + QUIET_SECONDS
        self.width = 0
        self.handle: Any = None

    def update(self, fraction: float = 0.0) -> None:
        check_cancelled()
        now = monotonic()
        if now < self.shown + 0.25:
            return
        self.shown, elapsed = now, now - self.started
        if self.expected:
            fraction = min(elapsed / self.expected, elapsed / (elapsed + 3))
        text = tqdm.format_meter(fraction, 1, elapsed, prefix=self.label, bar_format=_FORMAT)
        if watcher := _watcher.get():
            watcher.show(text, fraction)
        else:
            self._write(text)

    def __enter__(self) -> "Bar":
        return self

    def __exit__(self, *_: object) -> None:
        if self.width:
            self._write("")

    def _write(self, text: str) -> None:
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            self.handle = self.handle or ipython.display.display({}, raw=True, display_id=True)
            self.handle.update({"text/plain": text} if text else {}, raw=True)
        elif sys.stderr.isatty():
            print(f"\r{text:{self.width}}\r", end="", file=sys.stderr, flush=True)
        self.width = len(text)
