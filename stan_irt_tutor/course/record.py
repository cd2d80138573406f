"""The progress file, which lies beside the learner's lessons. docs/formats.md describes it."""

import errno
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import write_text

FORMAT = 1
NAME = "progress.json"
LOCK_SECONDS = 5  # a write takes milliseconds


def read(folder: Path) -> dict[str, Any]:
    file = folder / NAME
    if not file.exists():
        return {"format": FORMAT, "lessons": {}}
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] <= FORMAT:
            for lesson in stored["lessons"].values():
                for entry in lesson.values():
                    entry.update(attempts=int(entry["attempts"]), solved=bool(entry["solved"]))
            return dict(stored)
    except ValueError, TypeError, KeyError, AttributeError:
        raise InputError(f"{NAME} is damaged. Mend it, or rename it to start afresh.") from None
    raise InputError(f"{NAME} is from a later release. Upgrade stan-irt-tutor to use it.")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Each lesson has a kernel of its own. An error names the learner's file, not the lock."""
    try:
        with FileLock(folder / f".{NAME}.lock", timeout=LOCK_SECONDS):
            yield
    except OSError as error:
        reason = "Another lesson is writing to it" if isinstance(error, Timeout) else error.strerror
        raise OSError(error.errno or errno.EBUSY, reason, str(folder / NAME)) from None


def add(folder: Path, lesson: str, exercise: str, solved: bool) -> None:
    """Count an attempt. An exercise that was solved once stays solved."""
    with _locked(folder):
        stored = read(folder)
        before = stored["lessons"].setdefault(lesson, {}).get(exercise, {})
        stored["lessons"][lesson][exercise] = {
            "attempts": before.get("attempts", 0) + 1,
            "solved": solved or before.get("solved", False),
        }
        write_text(folder / NAME, json.dumps(stored, indent=1, ensure_ascii=False) + "\n")
