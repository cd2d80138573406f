"""Give a learner their own copy of the lessons."""

import json
import platform
from itertools import count
from pathlib import Path

from ..errors import InputError, listed
from ..files import shipped, write_text


def originals() -> list[Path]:
    return sorted(shipped("tutorials").glob("[0-9][0-9]_*.ipynb"))


def _blank(original: Path) -> str:
    """A lesson with no outputs, so that the learner can predict them."""
    from ipykernel.ipkernel import IPythonKernel

    notebook = json.loads(original.read_bytes())
    # The cell tagged "claims" is for our tests: it asserts what the text says of the results.
    notebook["cells"] = [
        c for c in notebook["cells"] if "claims" not in c["metadata"].get("tags", ())
    ]
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    # Stan cells lose their colours if this changes when the kernel starts.
    local = IPythonKernel.language_info | {"version": platform.python_version()}
    notebook["metadata"]["language_info"] = local
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def copy_lessons(folder: Path) -> Path:
    """Add whatever the folder lacks, and return the first lesson. Nothing is overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the lessons.")
    (folder / "exercises").mkdir(parents=True, exist_ok=True)
    for original in originals():
        if not (folder / original.name).exists():
            write_text(folder / original.name, _blank(original))
    for original in shipped("tutorials", "exercises").glob("*.py"):
        if not (target := folder / "exercises" / original.name).exists():
            write_text(target, original.read_text(encoding="utf-8"))
    return folder / originals()[0].name


def fresh_copy(lesson: str, folder: Path) -> Path:
    """Write an untouched lesson beside the learner's own, under a name that is free."""
    found = [
        file for file in originals() if lesson.zfill(2) in (file.name[:2], file.stem, file.name)
    ]
    if not found:
        raise InputError(
            f"There is no lesson {lesson!r}. Use {listed((f.name[:2] for f in originals()), 20)}."
        )
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Name the one that has your lessons.")
    names = (f"{found[0].stem}_fresh{k if k > 1 else ''}.ipynb" for k in count(1))
    return write_text(
        next(folder / n for n in names if not (folder / n).exists()), _blank(found[0])
    )
