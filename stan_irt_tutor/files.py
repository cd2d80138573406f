"""Where our own files are, and how to write a user's file without ever half-writing it."""

import errno
import os
import re
import shutil
import stat
import sys
from collections.abc import Buffer, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import sleep
from uuid import uuid4

from .errors import InputError

type PathLike = str | os.PathLike[str]

# Seconds between tries at replacing a file, which a virus scanner or a sync may hold for a moment.
_PAUSES = (0.05, 0.1, 0.2, 0.4)


def shipped(*parts: str) -> Path:
    """A path under `stan/` or `tutorials/`: in the wheel if installed, else in the checkout."""
    package = Path(__file__).parent
    root = package / "_files" if (package / "_files").is_dir() else package.parent
    return root.joinpath(*parts)


def existing_file(path: PathLike) -> Path:
    if not (file := Path(path).expanduser()).is_file():
        raise InputError(f"There is no file {str(path)!r}. Check the name and the working folder.")
    return file


def checked_suffix(path: PathLike, what: str, suffixes: Sequence[str]) -> str:
    """The ending of `path` if it is one of `suffixes`, or the first of them if it has none.

    `what` says what is written, as in "A report is an HTML page".
    """
    file = _as_path(path)
    if not re.fullmatch(r"\.[A-Za-z]\w*", file.suffix):  # "run_0.5" promises no format
        return suffixes[0]
    if file.suffix.lower() not in suffixes:
        raise InputError(
            f"Cannot write {path}. {what}, and {file.suffix} promises another format. Name it "
            f"{str(file.with_suffix(suffixes[0]))!r}."
        )
    return file.suffix.lower()


def write_text(path: PathLike, text: str) -> Path:
    """Write UTF-8 text, as `write_bytes` does."""
    return write_bytes(path, text.encode())


def write_bytes(path: PathLike, *pieces: Buffer) -> Path:
    """Write a file. An old one keeps its permissions, and stays whole if the writing fails."""
    given = _as_path(path).expanduser()
    try:
        target = given.resolve()
        _check_target(target, path)
        _replace(target, pieces)
    except OSError as error:
        reason = f"{error.strerror or error}, so nothing was saved"
        raise OSError(error.errno, reason, os.fspath(path)) from None
    return given


def _as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file name must be text or a Path, not {type(path).__name__}.")
    return Path(path)


def _check_target(target: Path, path: PathLike) -> None:
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Create that first.")
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a device or a pipe. Give a file name.")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only")


def _replace(target: Path, pieces: Sequence[Buffer]) -> None:
    """Fill a scratch file that is never more public than the target, and rename it."""
    scratch, existed = target.with_name(f".{uuid4().hex}.part"), target.exists()
    mode = 0o600 if existed else 0o666  # the umask narrows a new file's
    try:
        with open(scratch, "xb", opener=partial(os.open, mode=mode)) as file:
            if existed:
                _copy_permissions(target, scratch)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        _rename(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def _rename(scratch: Path, target: Path) -> None:
    """Windows refuses to replace a file that any program has open."""
    for pause in (*_PAUSES, 0):
        with suppress(PermissionError):
            scratch.replace(target)
            return
        sleep(pause)
    reason = "The file is protected, or open in a program such as Excel that must first close it"
    raise PermissionError(errno.EACCES, reason)


def _copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access list of `old`, as far as we are allowed."""
    before = old.stat()
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, -1, before.st_gid)
            os.chown(new, before.st_uid, -1)
    with suppress(OSError):  # a memory stick has no permissions to set
        if new.stat().st_gid == before.st_gid:
            shutil.copystat(old, new)
        else:  # another group must not inherit the old group's rights
            new.chmod(stat.S_IMODE(before.st_mode) & ~stat.S_IRWXG)
