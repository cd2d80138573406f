"""The folders that hold CmdStan and built programs, and the lock that guards them."""

import ctypes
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
    default = user_cache_path("stan_irt_tutor", appauthor=False)
    wanted = Path(os.environ.get(VARIABLE) or default).expanduser().resolve()
    if suits_make(wanted):
        return wanted
    folder = _plain_place() / f"stan_irt_tutor-{digest(str(wanted))}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if not _is_ours(folder):
        raise PermissionError(f"{folder} is another user's. Set {VARIABLE} to a folder of yours.")
    return folder


def temporary() -> Path:
    """Where scratch folders go. Stan's tools on Windows garble a path that is not ASCII."""
    usual = Path(tempfile.gettempdir()).resolve()
    return usual if str(usual).isascii() else _plain_place()


def _plain_place() -> Path:
    """A lasting folder open to all. Windows's temporary folder has the user's name in its path."""
    windows = sys.platform == "win32"
    place = os.environ.get("PROGRAMDATA", "C:/ProgramData") if windows else "/var/tmp"
    return Path(place if os.access(place, os.W_OK) else tempfile.gettempdir())


if sys.platform == "win32":

    def _is_ours(folder: Path) -> bool:
        with tempfile.NamedTemporaryFile(dir=folder.parent) as ours:
            return _owner(str(folder)) == _owner(ours.name)

    def _owner(path: str) -> bytes:
        """The owner's security identifier, which `os.stat` does not report."""
        security, only_the_owner = ctypes.WinDLL("advapi32"), 1
        record, size = ctypes.create_string_buffer(256), ctypes.c_ulong()
        if not security.GetFileSecurityW(path, only_the_owner, record, 256, ctypes.byref(size)):
            return b""  # it is closed to us
        owner, defaulted = ctypes.c_void_p(), ctypes.c_int()
        security.GetSecurityDescriptorOwner(record, ctypes.byref(owner), ctypes.byref(defaulted))
        return ctypes.string_at(owner, security.GetLengthSid(owner))

else:

    def _is_ours(folder: Path) -> bool:
        return folder.lstat().st_uid == os.getuid()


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
