"""The four kinds of exercise. docs/exercises.md shows how to write one."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

import numpy as np

from ..engine.program import Data, Program
from ..engine.source import Source
from ..errors import InputError, listed
from . import record
from .checking import Reference
from .feedback import Feedback

BLANK = "___"


def _as_code(text: str) -> str:
    return indent(dedent(text).strip("\n"), "    ")


@dataclass(kw_only=True, repr=False)
class Exercise:
    """What every exercise has: two hints, and the reason that its answer is right."""

    hints: tuple[str, str]
    why: str
    place: tuple[Path, str, str] | None = field(default=None, init=False)  # folder, lesson, name
    _hints_given: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        if isinstance(self.hints, str) or len(self.hints) != 2:
            raise InputError("An exercise needs two hints: a nudge, and then most of the way.")

    def judge(self, answer: Any) -> Feedback:
        raise NotImplementedError

    def shown_answer(self) -> str:
        raise NotImplementedError

    def check(self, answer: Any = ...) -> Feedback:
        """Say whether an answer is right, and record the attempt."""
        if answer is ... or answer is None:
            found = Feedback("not attempted", "Put your answer in place of `...` and run the cell.")
        else:
            found = self.judge(answer)
        message = f"{found.message} {self.why}".strip() if found.passed else found.message
        if self.place and found.status != "not attempted":
            try:
                record.add(*self.place, solved=found.passed)
            except (InputError, OSError) as error:
                message += f"\n\nThis was not added to your progress: {error}"
        hints = () if found.passed else (("Hint 1", self.hints[0]), ("Hint 2", self.hints[1]))
        return replace(
            found, message=message, folded=(*hints, ("Solution", self.solution().message))
        )

    def hint(self) -> Feedback:
        """The first hint, and on the next call both."""
        self._hints_given += 1
        given = enumerate(self.hints[: self._hints_given], 1)
        return Feedback("help", "\n\n".join(f"Hint {k}: {hint}" for k, hint in given))

    def solution(self) -> Feedback:
        """The answer, and why it is right."""
        return Feedback("help", f"{self.why}\n\n{self.shown_answer()}")

    def __repr__(self) -> str:
        return "<An exercise, with .check(answer), .hint() and .solution()>"


@dataclass(kw_only=True, repr=False)
class Number(Exercise):
    """Give a number. `mistakes` maps known wrong numbers to their messages."""

    answer: float
    tolerance: float
    mistakes: Mapping[float, str] = field(default_factory=dict)

    def judge(self, answer: Any) -> Feedback:
        try:
            typed = answer.replace(",", ".") if isinstance(answer, str) else answer
            value = np.asarray(typed, dtype=float).item()
        except TypeError, ValueError:
            return Feedback("error", "The answer should be one number, such as `0.25`.")
        if abs(value - self.answer) <= self.tolerance:
            return Feedback("right", "")
        known = (
            text for wrong, text in self.mistakes.items() if abs(value - wrong) <= self.tolerance
        )
        return Feedback("wrong", next(known, f"It is not {value:.4g}."))

    def shown_answer(self) -> str:
        return f"The answer is `{self.answer:.4g}`."


@dataclass(kw_only=True, repr=False)
class Choice(Exercise):
    """Choose an option. `mistakes` maps each of the others to what is wrong with it."""

    answer: str
    mistakes: Mapping[str, str]

    def judge(self, answer: Any) -> Feedback:
        chosen = str(answer).strip(" ().").lower()
        others = {option.lower(): text for option, text in self.mistakes.items()}
        if chosen == self.answer.lower():
            return Feedback("right", "")
        if chosen in others:
            return Feedback("wrong", others[chosen])
        options = listed(sorted([self.answer, *self.mistakes]))
        return Feedback("error", f"Choose one of {options}, in quotes.")

    def shown_answer(self) -> str:
        return f'The answer is `"{self.answer}"`.'


def _same(got: Any, wanted: Any) -> bool:
    try:
        got, wanted = np.asarray(got, dtype=float), np.asarray(wanted, dtype=float)
    except TypeError, ValueError:
        return False
    return got.shape == wanted.shape and bool(np.allclose(got, wanted, rtol=1e-6, atol=1e-9))


def _brief(value: Any) -> str:
    if isinstance(value, Real):
        return f"{float(value):.5g}"
    if callable(value):
        return str(getattr(value, "__name__", "f"))
    with np.printoptions(precision=4, threshold=12, edgeitems=2, suppress=True):
        return " ".join(str(value).split())[:200]


@dataclass(kw_only=True, repr=False)
class Function(Exercise):
    """Write a Python function. It must agree with `answer` on each tuple of arguments in `cases`.

    `mistakes` maps wrong functions to their messages.
    """

    answer: Callable[..., Any]
    cases: Sequence[tuple[Any, ...]]
    mistakes: Mapping[Callable[..., Any], str] = field(default_factory=dict)

    def _results(self, function: Callable[..., Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            return [function(*deepcopy(case)) for case in self.cases]

    def judge(self, answer: Any) -> Feedback:
        if not callable(answer):
            return Feedback("error", "Pass the function itself, with no brackets after its name.")
        try:
            results = self._results(answer)
        except Exception as error:
            return Feedback("error", f"Your function raised `{type(error).__name__}: {error}`.")
        if any(result is ... for result in results):
            return Feedback("not attempted", "Put your code in place of `...` and run the cell.")
        if any(result is None for result in results):
            return Feedback("wrong", "Your function returned nothing. Is a `return` missing?")
        wanted = self._results(self.answer)
        if all(agree := list(map(_same, results, wanted, strict=True))):
            return Feedback("right", "")
        for wrong, text in self.mistakes.items():
            if all(map(_same, results, self._results(wrong), strict=True)):
                return Feedback("wrong", text)
        k = agree.index(False)
        called = f"{self.answer.__name__}({', '.join(map(_brief, self.cases[k]))})"
        return Feedback(
            "wrong",
            f"`{called}` gave `{_brief(results[k])}`, and should give `{_brief(wanted[k])}`.",
        )

    def shown_answer(self) -> str:
        return _as_code(inspect.getsource(self.answer))


type Edit = tuple[str, ...]


@dataclass(kw_only=True, repr=False)
class Stan(Exercise):
    """Write or repair a Stan program, which `check_stan` compares with `answer` on `data`.

    `data` may be a list of data sets, and the answer must suit them all.

    An edit is a tuple (old, new, old, new, ...) of replacements in the answer. `mistakes` maps
    edits to messages, which any program with the same meaning gets. `starter` is the edit that
    gives a repair exercise's starting point. A starter with `___` in it needs none.

    `symptoms` and `forbidden` map regular expressions to messages. A symptom is looked for only in
    an answer that has failed. Anything forbidden fails an answer that is otherwise right.
    """

    answer: str
    data: Data | Sequence[Data] = field(default_factory=dict)
    values: Sequence[str] = ()
    starter: Edit = ()
    mistakes: Mapping[Edit, str] = field(default_factory=dict)
    symptoms: Mapping[str, str] = field(default_factory=dict)
    forbidden: Mapping[str, str] = field(default_factory=dict)

    def edited(self, edit: Edit) -> str:
        text = self.answer
        for old, new in zip(edit[::2], edit[1::2], strict=True):
            if old not in text:
                raise InputError(f"An edit replaces {old!r}, which is not in the answer.")
            text = text.replace(old, new)
        return text

    @cached_property
    def _reference(self) -> Reference:
        return Reference(self.answer, self.data, self.values)

    def judge(self, answer: Any) -> Feedback:
        if not isinstance(answer, str | Program):
            return Feedback("error", "The answer should be a Stan program.")
        code = re.sub(r"\s", "", Source(str(answer)).code)
        if BLANK in code or not code:
            return Feedback(
                "not attempted", f"Put your Stan in place of each `{BLANK}`, and run the cell."
            )
        verdict = self._reference.judge(answer)
        if self.starter and code == re.sub(r"\s", "", Source(self.edited(self.starter)).code):
            fault = verdict.message if verdict.status == "error" else "Edit it, and run the cell."
            return Feedback("not attempted", f"This is the program as given. {fault}")
        for edit, text in self.mistakes.items() if verdict.status == "wrong" else ():
            if self._reference.confuses(answer, self.edited(edit)):
                return Feedback("wrong", text)
        for pattern, text in (self.forbidden if verdict.passed else self.symptoms).items():
            if re.search(pattern, Source(str(answer)).code):
                return Feedback("wrong", text)
        return Feedback(verdict.status, "" if verdict.passed else verdict.message)

    def shown_answer(self) -> str:
        return _as_code(self.answer)
