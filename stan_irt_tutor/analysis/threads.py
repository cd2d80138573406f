"""Decide how NumPy's work is spread over the processor's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy  # noqa: F401 (the controller finds only the libraries that are loaded)
from threadpoolctl import ThreadpoolController

from ..engine.progress import Bar

_POOLS = ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep matrix products on one thread.

    We make thousands of small ones. If another process is busy, as when `setup` is compiling or a
    class shares a server, their threads wait for each other and the work takes 30 times as long.
    """
    with _POOLS.limit(limits=1, user_api="blas"):
        yield


@one_thread()
def in_threads[Piece](work: Callable[[Piece], None], pieces: Sequence[Piece], label: str) -> None:
    """Do independent pieces of work on up to four cores, behind a bar that can be cancelled."""
    pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1))
    try:
        with Bar(label) as bar:
            for done, _ in enumerate(pool.map(work, pieces), 1):
                bar.update(done / len(pieces))
    finally:
        pool.shutdown(cancel_futures=True)
