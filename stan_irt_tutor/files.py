"""Where our own files are, and how to write a user's file without ever half-writing it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from .errors import InputError

type PathLike = str | os.PathLike[str]


def shipped(*parts: str) -> Path:
    """A path under `stan/` or `tutorials/`: in the wheel if installed, else in the checkout."""
    package = Path(__file__).parent
    root = package / "_files" if (package / "_files").is_dir() else package.parent
    return root.joinpath(*parts)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Create that first.")
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    scratch = target.with_name(f".{uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> Path:
    """Write UTF-8 text, leaving any old file whole if that fails."""
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())
    return Path(path)
