"""Keep NumPy's matrix products from fighting over the processor's cores."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy  # noqa: F401 (the controller finds only the libraries that are loaded)
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep matrix products on one thread.

    We make thousands of small ones. If another process is busy, as when `setup` is compiling or a
    class shares a server, their threads wait for each other and the work takes 30 times as long.
    """
    with _POOLS.limit(limits=1, user_api="blas"):
        yield
