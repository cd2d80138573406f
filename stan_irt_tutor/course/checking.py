"""Decide, without sampling, whether two Stan programs define the same posterior."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import numpy as np

from ..engine.explain import StanError
from ..engine.program import OUTPUT_BLOCKS, Data, Program, Values
from ..engine.source import NAME, Declaration
from ..errors import InputError
from .probing import Space, probes, without_rescaling

ABSOLUTE, RELATIVE = 1e-6, 1e-11  # how far two log densities may be from differing by a constant
NEGLIGIBLE = 18.0  # further below the first point than this, rounding tells right programs apart

type Stan = str | Path | Program


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of `check_stan`.

    Attributes
    ----------
    status
        "right", "wrong", "error" if the answer does not run, or "renamed" if its parameters are
        not the reference's, so that the two cannot be compared.
    message
        Where the difference lies.
    """

    status: str
    message: str

    @property
    def passed(self) -> bool:
        return self.status == "right"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(self.message)}</pre>'


def check_stan(
    answer: Stan,
    reference: Stan,
    data: Data | None = None,
    *,
    values: Sequence[str] = (),
    timeout: float = 10,
) -> Verdict:
    """Check that two programs define the same posterior, however each is written.

    Their parameters must have the same bounds, and their log densities must differ by a constant,
    to within 1e-6, at points spread over the support. Generated quantities that both have must
    agree too, unless they are random.

    Parameters
    ----------
    answer, reference
        Stan text, a `Program` or a `Path`. A fault in the answer gives a verdict, and a fault in
        the reference raises.
    data
        The data for both. A few people and items are enough.
    values
        Transformed parameters or generated quantities that the answer must have, and get right.
    timeout
        Seconds after which a program is taken to be in an endless loop.

    Examples
    --------
    >>> reference = "parameters { real x; } model { x ~ normal(0, 2); }"
    >>> check_stan("parameters { real x; } model { target += -x^2 / 8; }", reference).passed
    True
    >>> check_stan("parameters { real x; } model { x ~ normal(0, 4); }", reference).passed
    False
    """
    return Reference(reference, {} if data is None else data, values, timeout).judge(answer)


def _program(stan: Stan) -> Program:
    made = Program.from_file(stan) if isinstance(stan, Path) else stan
    return without_rescaling(made if isinstance(made, Program) else Program(made))


def _named(names: Iterable[str]) -> str:
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} and {last}" if most else last


def _type(declared: Declaration) -> str:
    return declared.kind + (f"<{declared.constraints}>" if declared.constraints else "")


class Reference:
    """A program that answers are judged against. It keeps what it has worked out."""

    def __init__(self, stan: Stan, data: Data, values: Sequence[str] = (), timeout: float = 10):
        self.program, self.data, self.timeout = _program(stan), data, timeout
        self.required = [values] if isinstance(values, str) else list(values)
        self.space = Space(self.program, data, timeout)
        self.outline, self.probes = self.space.outline(), probes(self.space)
        self.density = self._density(self.program, data)
        near = ~self.probes.far
        if np.isfinite(self.density[near]).sum() < 0.2 * near.sum():
            raise InputError("The reference rejects most points. Declare its parameters' bounds.")
        self.anchor = int(np.isfinite(self.density).argmax())
        self.usable = near | (self.density > self.density[self.anchor] - NEGLIGIBLE)
        if unknown := [name for name in self.required if name not in self._fixed_values]:
            raise InputError(
                f"values names {_named(unknown)}: the reference has no such fixed value."
            )

    def judge(self, answer: Stan) -> Verdict:
        try:
            program = _program(answer)
            return (
                self._other_parameters(program)
                or self._other_density(program)
                or self._other_values(program)
                or [Verdict("right", "Your program defines the same posterior as the reference.")]
            )[0]
        except StanError as error:
            return Verdict("error", f"Your program does not run: {error}")

    def _density(self, program: Program, data: Data) -> np.ndarray:
        found = program.evaluate(data, self.probes.points, timeout=self.timeout)
        return np.nan_to_num([one.log_density for one in found], nan=-np.inf, neginf=-np.inf)

    def _other_parameters(self, program: Program) -> list[Verdict]:
        space = Space(program, self.data, self.timeout)
        outline = space.outline()
        lacking = [name for name in self.outline if name not in outline]
        extra = [name for name in outline if name not in self.outline]
        derived = [name for name in lacking if name in program.parsed.declared(*OUTPUT_BLOCKS)]
        if lacking and extra:
            how = "reparameterised" if derived else "renamed or reparameterised"
            message = (
                f"Your program may be right, but its parameters are {how}: it samples "
                f"{_named(extra)} where the reference samples {_named(lacking)}. Use the "
                "reference's parameters, and the two can be compared."
            )
            return [Verdict("renamed", message)]
        if lacking or extra:
            has = f"no parameter {_named(lacking)}" if lacking else f"the extra {_named(extra)}"
            return [Verdict("wrong", f"Your `parameters` block has {has}.")]
        found = []
        for name, ours in self.outline.items():
            theirs, yours, wanted = outline[name], space.declared[name], self.space.declared[name]
            if theirs.shape != ours.shape:
                sizes = (
                    f"`{name}` has size {theirs.shape[1:]}, and {ours.shape[1:]} in the reference."
                )
                if theirs.size == ours.size:
                    found.append(
                        Verdict(
                            "renamed", f"Your program may be right, but {sizes} Lay it out alike."
                        )
                    )
                else:
                    found.append(Verdict("wrong", f"Your {sizes}"))
            elif not np.allclose(theirs, ours, rtol=1e-10, atol=1e-12):
                message = (
                    f"The bounds of `{name}` differ. You declare `{_type(yours)}`, and the "
                    f"reference declares `{_type(wanted)}`."
                )
                found.append(Verdict("wrong", message))
        return found

    def _gaps(self, theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
        """At each point, how far the difference in log density is from that at the anchor."""
        with np.errstate(invalid="ignore"):
            gaps = (theirs - theirs[self.anchor]) - (ours - ours[self.anchor])
        return np.where(self.usable & (np.isfinite(theirs) | np.isfinite(ours)), gaps, 0)

    @cached_property
    def _tolerance(self) -> np.ndarray:
        size = np.where(np.isfinite(self.density), abs(self.density), 0)
        return ABSOLUTE + RELATIVE * (size + size[self.anchor])

    def _other_density(self, program: Program) -> list[Verdict]:
        density = self._density(program, self.data)
        gaps = self._gaps(density, self.density)
        differs = ~(abs(gaps) <= self._tolerance)
        if not differs.any():
            return []
        moved = dict.fromkeys(n for n, d in zip(self.probes.moved, differs, strict=True) if n and d)
        where = _named(moved) if moved else "the parameters"
        if not np.isfinite(gaps[differs]).any() or not np.isfinite(density[self.anchor]):
            message = (
                f"The two programs do not allow the same values of {where}. Look for a truncation, "
                "a `reject`, a prior with a narrower range, or a probability that can leave 0 to 1."
            )
        else:
            message = f"The posterior differs from the reference's in {where}. "
            message += self._part(program, gaps)
        return [Verdict("wrong", message.strip())]

    def _part(self, program: Program, gaps: np.ndarray) -> str:
        """A difference that stays the same when the responses change is not in the likelihood."""
        source = self.program.parsed
        model = source[source.blocks["model"]] if "model" in source.blocks else ""
        variates = re.findall(rf"({NAME})\s*(?:\[[^~|;]*\])?\)?\s*(?:~|\|(?!\|))", model)
        observed = [name for name in dict.fromkeys(variates) if name in source.declared("data")]
        arrays = {name: np.asarray(self.data[name], float) for name in observed}
        changed = {
            name: x.min() + x.max() - x for name, x in arrays.items() if x.size and np.ptp(x)
        }
        if not changed:
            return ""
        try:
            other = {**self.data, **changed}
            again = self._gaps(self._density(program, other), self._density(self.program, other))
        except StanError:
            return ""
        both = np.isfinite(gaps) & np.isfinite(again) & ~self.probes.far
        if (abs(gaps[both] - again[both]) <= 10 * self._tolerance[both]).all():
            return f"The difference does not depend on {_named(changed)}, so look at the priors."
        return f"The difference depends on {_named(changed)}, so look at the likelihood."

    def _values(self, program: Program, seed: int) -> list[Values]:
        points = [self.probes.points[k] for k in np.flatnonzero(np.isfinite(self.density))[:4]]
        found = program.evaluate(self.data, points, seed=seed, timeout=self.timeout)
        return [one.values for one in found]

    @cached_property
    def _fixed_values(self) -> dict[str, np.ndarray]:
        """The reference's variables that two seeds agree on, at a few points."""
        first, *others = (self._values(self.program, seed) for seed in (1, 2, 3))
        return {
            name: np.array([at[name] for at in first])
            for name in first[0]
            if all(
                np.array_equal(x[name], y[name])
                for o in others
                for x, y in zip(first, o, strict=True)
            )
        }

    def _other_values(self, program: Program) -> list[Verdict]:
        declared = program.parsed.declared(*OUTPUT_BLOCKS)
        if absent := [name for name in self.required if name not in declared]:
            message = (
                f"The posterior is right, but there is no {_named(absent)} in `transformed "
                "parameters` or `generated quantities`."
            )
            return [Verdict("wrong", message)]
        shared = [n for n in self.program.parsed.declared("generated quantities") if n in declared]
        names = [name for name in [*self.required, *shared] if name in self._fixed_values]
        values, found = self._values(program, 1) if names else [], []
        for name in names:
            theirs, ours = np.array([at.get(name, []) for at in values]), self._fixed_values[name]
            if theirs.shape != ours.shape:
                fault = f"has size {theirs.shape[1:]}, and should have {ours.shape[1:]}"
            elif (off := ~np.isclose(theirs, ours, rtol=1e-7, atol=1e-9)).any():
                at = tuple(np.argwhere(off)[0])
                element = name + (str([int(k) + 1 for k in at[1:]]) if at[1:] else "")
                fault = f"is not: at one point `{element}` is {theirs[at]:.5g}"
                fault += f", and should be {ours[at]:.5g}"
            else:
                continue
            found.append(Verdict("wrong", f"The posterior is right, but `{name}` {fault}."))
        return found
