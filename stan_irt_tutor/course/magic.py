"""The `%%stan` cell magic."""

import keyword
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from ..engine.explain import StanError, integer_divisions
from ..engine.program import Program
from ..errors import InputError
from .exercise_types import BLANK, Exercise
from .feedback import Feedback

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

_USAGE = "Start the cell with `%%stan name`, or `%%stan name --check ex.exercise`."


def run_cell(shell: "InteractiveShell", line: str, cell: str) -> Program | Feedback:
    asked = re.fullmatch(r"\s*(\S+)(?:\s+--check\s+([\w.]+))?\s*", line)
    if not asked or not asked[1].isidentifier() or keyword.iskeyword(asked[1]):
        raise InputError(f"{_USAGE} The name is the Python variable that will hold the program.")
    name, source = asked[1], "\n" + cell  # so that line numbers are the cell's own
    shell.user_ns.pop(name, None)
    if not asked[2]:
        return _bind(shell, name, source)
    try:
        exercise = shell.ev(asked[2])
    except (NameError, AttributeError) as error:
        raise InputError(
            f"Cannot find {asked[2]} ({error}). Run the lesson's first cell."
        ) from None
    if not isinstance(exercise, Exercise):
        raise InputError(f"{asked[2]} is not an exercise. {_USAGE}")
    if BLANK not in cell:
        with suppress(StanError):  # the feedback shows it, and Run All goes on
            _bind(shell, name, source)
    return exercise.check(source)


def _bind(shell: "InteractiveShell", name: str, source: str) -> Program:
    program = shell.user_ns[name] = Program(source, name)
    for warning in integer_divisions(program.parsed):
        print(warning)
    return program


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Register `%%stan`. IPython calls this for `%load_ext stan_irt_tutor`.

    Parameters
    ----------
    shell
        The running IPython.
    """
    from IPython.core.magic import no_var_expand

    @no_var_expand
    def stan(line: str, cell: str) -> Program | Feedback:
        """Check a Stan program, and bind it to a variable as a `Program`.

        %%stan name                        raises if the program has a fault
        %%stan name --check ex.exercise    gives an exercise's feedback instead
        """
        return run_cell(shell, line, cell)

    shell.magics_manager.register_function(stan, "cell", "stan")
