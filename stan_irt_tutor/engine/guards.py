"""Guards against the cases that the embedded engine gets wrong without saying so.

Each case is either sent to CmdStan (`Unfaithful`) or raised as the error that CmdStan would give.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import loops
from .explain import StanError, run_error
from .limits import Stalled
from .process import JobFailed, call
from .progress import Bar
from .source import NAME, Source, Span, closing, names_in, split

_ELEMENTWISE = re.compile(
    r"(bernoulli|binomial|poisson|neg_binomial(_2)?)(_logit|_log)?|beta(_binomial|_proportion)?|"
    r"(std_|log|skew_|exp_mod_)?normal|student_t|cauchy|(skew_)?double_exponential|(log)?logistic|"
    r"gumbel|(scaled_)?(inv_)?(chi_square|gamma)|exponential|weibull|frechet|rayleigh|uniform|"
    r"pareto(_type_2)?|von_mises|discrete_range|beta_neg_binomial"
)
_MAKES_CONTAINER = re.compile(r"rep_|vector|array|matrix|simplex|dims|[{:]|(?<![\w\]])\s*\[")
_SIZE_FAULT = "The sizes in this statement mismatch."
_NAN = (
    "The generated quantities failed: a bound is broken, a function was given a value that it "
    "rejects, or a variable was never assigned."
)


class Unfaithful(Exception):
    """The embedded engine cannot be trusted with this program. The message says why."""


def vet(source: Source, data: str, bar: Bar, timeout: float | None = None) -> None:
    """Rehearse a program on the embedded engine, and raise unless it will run faithfully."""
    if (span := _unsafe_truncation(source)) is not None:
        line = source.line_of(span)
        raise Unfaithful(f"the embedded engine mishandles the truncation on line {line}")

    allowance = loops.preparing(source, data)

    def rehearse(text: str) -> Any:
        job: dict[str, Any] = {"source": text, "data": data}
        return call("rehearse", bar=bar, timeout=timeout, allowance=allowance, **job)

    def fault(text: str) -> str:
        try:
            values = rehearse(text)
        except JobFailed as error:
            return str(error)
        except Stalled as used:
            if text != source.text:
                return "Stalled."  # our own edit made a loop endless, or the program too large
            if loops.open_ended(source):
                raise loops.endless(source, str(used), 'use engine="cmdstan"') from None
            raise Unfaithful(f"the embedded engine takes over {used} to prepare it") from None
        return _NAN if any(np.isnan(value).any() for value in values.values()) else ""

    if message := fault(source.text):
        if _is_unsupported(message):
            what = re.sub(r"stanli [\w ]+: | \| in:.*", "", message)
            raise Unfaithful(f"the embedded engine cannot run it ({what})")
        if message != _NAN or _whole_draw_is_lost(source, rehearse(source.text)):
            raise run_error(source, message, _culprit(source, message, fault))
    checks = list(_size_checks(source))
    if checks and (with_checks := fault(source.edited(checks))) != message:
        if with_checks != _NAN and _SIZE_FAULT not in with_checks:
            raise Unfaithful("the embedded engine cannot check the sizes in it")
        first = _first(len(checks), lambda n: fault(source.edited(checks[:n])) != message)
        raise run_error(source, _SIZE_FAULT, checks[first][0])


def check_draws(source: Source, draws: dict[str, np.ndarray]) -> None:
    """A failure in generated quantities leaves NaN in the draw, with no message."""
    for name in source.declared("parameters", "generated quantities"):
        if name in draws and np.isnan(draws[name]).any():
            lost = np.isnan(draws[name]).reshape(*draws[name].shape[:2], -1).any(axis=2)
            raise StanError(f"{_NAN} {lost.sum():,} of {lost.size:,} draws have NaN in `{name}`.")


def _whole_draw_is_lost(source: Source, values: dict[str, np.ndarray]) -> bool:
    """Tell a failure from a transformed parameter that is merely left unassigned."""
    names = source.declared("parameters", "generated quantities")
    return any(np.isnan(values[name]).any() for name in names if name in values)


def _is_unsupported(message: str) -> bool:
    user_fault = re.search(r"out of bounds|mismatch|incompatible|negative", message)
    return "unsupported" in message or (message.startswith("stanli compile") and not user_fault)


def _first(count: int, fails: Callable[[int], bool]) -> int:
    """The index of the step at which a growing sequence of steps starts to fail."""
    return min(bisect_left(range(1, count + 1), True, key=fails), count - 1)


def _culprit(source: Source, message: str, fault: Callable[[str], str]) -> Span | None:
    """The statement behind an error. Runtime errors carry no line, so bisect for it."""
    bounded = re.search(rf"MIR check: ({NAME})", message)
    for declaration in source.declarations:
        if bounded and declaration.name == bounded[1]:
            return declaration.statement
    # Declarations have to stay, so each statement is silenced in the way its kind allows.
    declared = {d.statement: d for d in source.declarations}
    steps = [
        (
            span,
            re.sub(r"<[^;]*?>(?=\s*[\[\w])", "", source[span], count=1)
            if span in declared
            else ";",
        )
        for span in source.statements
        if span.block not in ("functions", "data", "parameters")
    ]
    steps = [(span, split(text[:-1], "=")[0] + ";") for span, text in steps]

    def kind(text: str) -> str:
        return re.sub(r"[-\d.e]*\d|nan|inf", "#", text)

    def fails(count: int) -> bool:
        silenced = steps[count:]
        if message == _NAN:  # unassigned variables are NaN too, so drop them altogether
            silenced = [(span, ";") for span, _ in silenced]
        return kind(fault(source.edited(silenced))) == kind(message)

    return steps[_first(len(steps), fails)][0] if steps and not fails(0) else None


def _is_scalar(source: Source, expression: str) -> bool:
    """True only if the expression is certainly a single number."""
    if _MAKES_CONTAINER.search(expression) or any(f in expression for f in source.functions):
        return False
    counters = re.findall(rf"\bfor\s*\(\s*({NAME})\s+in\b[^:{{;]*:", source.code)
    for found in re.finditer(rf"(?<![\w.])({NAME})\b(?!\s*\()\s*", expression):
        indices, at = 0, found.end()
        while expression[at : at + 1] == "[":
            end = closing(expression, at)
            indices, at = indices + sum(map(bool, split(expression[at + 1 : end]))), end + 1
        ranks = [len(d.sizes) for d in source.declarations if d.name == found[1]]
        if max(ranks, default=0 if found[1] in counters else np.inf) > indices:
            return False
    return True


def tilde_parts(statement: str) -> tuple[str, list[str], str] | None:
    """The distribution, its variate and arguments, and any truncation in `y ~ f(...) T[...]`."""
    variate, tilde, rest = statement.partition("~")
    if not tilde:
        return None
    opening = rest.index("(")
    end = closing(rest, opening)
    arguments = [part for part in split(rest[opening + 1 : end]) if part]
    return rest[:opening].strip(), [variate.strip(), *arguments], rest[end + 1 : -1].strip()


def _unsafe_truncation(source: Source) -> Span | None:
    """Truncating a container can drop the normaliser, which matters unless it is constant."""
    constants = set(source.declared("data", "transformed data"))
    for span in source.statements:
        if (found := tilde_parts(source[span])) and found[2]:
            _, (variate, *arguments), bounds = found
            varying = names_in(" ".join([*arguments, bounds[1:]])) - constants
            if (varying or span.block == "functions") and not _is_scalar(source, variate):
                return span
    return None


def _densities(statement: str) -> Iterator[list[str]]:
    """The arguments of each elementwise density in a statement."""
    if (found := tilde_parts(statement)) and _ELEMENTWISE.fullmatch(found[0]):
        yield found[1]
    for called in re.finditer(r"(\w+)_(?:lu?p[dm]f|lc?cdf|cdf|rng)\s*\(", statement):
        if _ELEMENTWISE.fullmatch(called[1]):
            inside = statement[called.end() : closing(statement, called.end() - 1)]
            yield [part for part in split(inside, ",|") if part]


def _size_checks(source: Source) -> Iterator[tuple[Span, str]]:
    """Each statement whose sizes the engine may not compare, preceded by Stan that does."""
    for span in source.statements:
        statement, faults = source[span], []
        for arguments in _densities(statement):
            unsure = [a for a in arguments if not _is_scalar(source, a)]
            faults += [
                f"size(dims({a})) > 0 && size(dims({b})) > 0 && size({a}) != size({b})"
                for i, a in enumerate(unsure)
                for b in unsure[:i]
            ]
        declared = [d for d in source.declarations if d.statement == span]
        for d in declared[:1] if declared and declared[0].value else []:
            faults += [f"dims({d.value})[{k}] != ({n})" for k, n in enumerate(d.sizes, 1)]
        tests = [f'if ({fault}) reject("{_SIZE_FAULT}");' for fault in faults]
        assigned = re.match(rf"({NAME}\s*(?:\[.*?\])*)\s*=(?!=)(.*);", statement, re.DOTALL)
        if assigned and not declared and not _is_scalar(source, assigned[1]):
            left, right = assigned.groups()
            tests.append(
                f"for (k_ in 1 : size(dims({left}))) if (dims({left})[k_] != dims({right})[k_]) "
                f'reject("{_SIZE_FAULT}");'
            )
        if tests:
            checked = " ".join(" ".join(tests).split()) + " " + source.text[span.start : span.end]
            yield span, checked if declared else f"{{ {checked} }}"
