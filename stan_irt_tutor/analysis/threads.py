"""Spread independent pieces of NumPy work over the processor's cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..blas import one_thread
from ..engine.progress import Bar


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
