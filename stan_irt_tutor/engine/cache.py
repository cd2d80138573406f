"""The folders that hold CmdStan and built programs, and the lock that guards them."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from .progress import Bar

VARIABLE = "STAN_IRT_TUTOR_CACHE"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def shared() -> Path:
    """The cache of the whole Python environment, which `setup --shared` fills."""
    return Path(sys.prefix) / "share" / "stan_irt_tutor"


def suits_make(path: Path) -> bool:
    """CmdStan's makefiles do not quote paths, so they break on spaces and brackets."""
    return bool(re.fullmatch(r"[\w./\\:@+-]+", str(path), re.ASCII))


def own() -> Path:
    """This user's cache."""
    wanted = Path(os.environ.get(VARIABLE) or user_cache_path("stan_irt_tutor")).expanduser()
    if suits_make(wanted := wanted.resolve()):
        return wanted
    lasting = Path("/var/tmp" if os.access("/var/tmp", os.W_OK) else tempfile.gettempdir())
    folder = lasting / f"stan_irt_tutor-{digest(str(wanted))}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if sys.platform != "win32" and folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} is another user's. Set {VARIABLE} to a folder of yours.")
    return folder


@contextmanager
def locked(folder: Path, bar: Bar) -> Iterator[None]:
    """Hold the lock on a folder, keeping the bar moving while another process has it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    while not lock.is_locked:
        with suppress(Timeout):
            lock.acquire(timeout=0.1)
        bar.update()
    try:
        yield
    finally:
        lock.release()
