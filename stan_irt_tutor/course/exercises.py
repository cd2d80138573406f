"""Load a lesson's exercises, and show the learner's progress through them."""

import runpy
from pathlib import Path

from ..display import Table
from ..errors import InputError, listed, suggestion
from ..files import PathLike, shipped
from . import record
from .exercise_types import Exercise


class Exercises(dict[str, Exercise]):
    """A lesson's exercises, each an attribute."""

    def __getattr__(self, name: str) -> Exercise:
        if name not in self:
            raise AttributeError(f"There is no exercise {name!r}.{suggestion(name, self)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return f"Exercises: {', '.join(self)}"


def _folders(folder: Path) -> list[Path]:
    """Ours and then the learner's, so that theirs win and a fresh lesson still finds its own."""
    return list(dict.fromkeys([shipped("tutorials", "exercises"), folder / "exercises"]))


def _lessons(folder: Path) -> list[str]:
    return sorted({file.stem for place in _folders(folder) for file in place.glob("[!_.]*.py")})


def exercises(lesson: str, folder: PathLike = ".") -> Exercises:
    """The exercises defined in `exercises/LESSON.py`. Attempts are recorded in `folder`.

    Parameters
    ----------
    lesson
        The lesson's name, such as "01_item_curves".
    folder
        The folder of lessons.
    """
    home, found = Path(folder).resolve(), Exercises()
    if lesson not in (known := _lessons(home)):
        hint = suggestion(lesson, known) or f" There are {listed(known, 20)}."
        raise InputError(f"There is no file exercises/{lesson}.py.{hint}")
    for file in (place / f"{lesson}.py" for place in _folders(home)):
        for name, value in (runpy.run_path(str(file)) if file.is_file() else {}).items():
            if isinstance(value, Exercise):
                value.place, found[name] = (home, lesson, name), value
    return found


def progress(folder: PathLike = ".") -> Table:
    """How many exercises are solved in each lesson, and which were tried but are not.

    Parameters
    ----------
    folder
        The folder of lessons.
    """
    home = Path(folder).resolve()
    stored, rows = record.read(home)["lessons"], {}
    for lesson in sorted({*_lessons(home), *stored}):
        tried = stored.get(lesson, {})
        names = {*tried, *(exercises(lesson, home) if lesson in _lessons(home) else ())}
        rows[lesson] = {
            "solved": sum(entry["solved"] for entry in tried.values()),
            "of": len(names),
            "to come back to": ", ".join(
                name for name, entry in tried.items() if not entry["solved"]
            ),
        }
    return Table(list(rows.values()), list(rows)).rename_axis("lesson")
