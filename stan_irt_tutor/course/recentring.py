"""Recognise the centred and non-centred forms of one model, written under the same names.

In `b ~ normal(m, s)` and in `b ~ std_normal()` with `m + s * b` used in its place, each prior gives
`b` a location and a scale. Those fix the only change of variables that could turn one program into
the other, and the whole densities then have to agree under it.
"""

import re
from dataclasses import dataclass

import numpy as np

from ..engine.explain import StanError
from ..engine.program import Program
from ..engine.source import Source, Span
from .density import Density

_OTHER_FAMILIES = r"cauchy|logistic|double_exponential|gumbel"  # with a location and a scale
_FAMILIES = rf"(?:std_|log|multi_)?normal(?:_cholesky|_prec)?|student_t|{_OTHER_FAMILIES}"


def _terms(source: Source) -> list[Span]:
    """The statements that add to the model's log density, or reject a point."""
    model = (span for span in source.statements if span.block == "model")
    return [span for span in model if re.search(r"~|^target\s*\+=|^reject\b", source[span])]


def _priors(source: Source, name: str) -> list[Span]:
    """The statements that give a parameter a location and a scale."""
    variate = rf"(?:to_\w+\s*\(\s*)?{name}\b[^~|]*"
    tilde = rf"{variate}~\s*(?:{_FAMILIES})\s*\("
    added = rf"target\s*\+=\s*(?:{_FAMILIES})_lu?pdf\s*\(\s*{variate}"
    return [span for span in _terms(source) if re.match(f"{tilde}|{added}", source[span])]


def _written(source: Source, name: str) -> list[str]:
    return [re.sub(r"\s", "", source[span]) for span in _priors(source, name)]


def _as_normal(prior: str) -> str:
    """The normal prior with the same location and scale, which its gradient gives away."""
    prior = re.sub(r"\)\s*T\s*\[.*", ");", prior, flags=re.DOTALL)
    prior = re.sub(r"student_t\s*\([^,]*,", "normal(", prior)
    prior = re.sub(r"student_t(_lu?pdf[^|]*\|)[^,]*,", r"normal\1", prior)
    return re.sub(rf"\b(?:{_OTHER_FAMILIES})(?=(?:_lu?pdf)?\s*\()", "normal", prior)


@dataclass(frozen=True)
class _Prior:
    """One parameter's prior in one program."""

    whole: Density
    name: str
    places: np.ndarray  # of the parameter's numbers in a point

    def alone(self) -> Density:
        source = self.whole.program.parsed
        kept = {span: _as_normal(source[span]) for span in _priors(source, self.name)}
        return self._with(dict.fromkeys(_terms(source), ";") | kept)

    def is_all_there_is(self, points: np.ndarray) -> bool:
        """True if nothing else in the model depends on the parameter."""
        rest = self._with(dict.fromkeys(_priors(self.whole.program.parsed, self.name), ";"))
        return not np.ptp(rest.with_slopes(points)[1][:, self.places], axis=0).any()

    def _with(self, changes: dict[Span, str]) -> Density:
        source = Source(self.whole.program.parsed.edited(changes.items()))
        blocks = [block for block in source.blocks if block != "generated quantities"]
        program = Program(source.only(*blocks), trusted=True)  # part of one that has been vetted
        made = Density(program, self.whole.data, self.whole.timeout)
        made.order = self.whole.order
        return made


def _location_and_scale(
    prior: Density, places: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A normal prior's mean and Cholesky factor at each point, from its linear gradient."""
    shifts = np.vstack([np.zeros(points.shape[1]), np.eye(points.shape[1])[places]])
    slopes = prior.with_slopes(np.vstack(points[:, None] + shifts))[1]
    slopes = slopes[:, places].reshape(len(points), len(shifts), -1)
    covariance = np.linalg.inv(slopes[:, :1] - slopes[:, 1:])
    return points[:, places] + np.matvec(covariance, slopes[:, 0]), np.linalg.cholesky(covariance)


@dataclass(frozen=True)
class Recentring:
    """A change of variables from the reference's parameters to the answer's."""

    priors: dict[str, tuple[np.ndarray, Density, Density]]  # places, reference's and answer's

    @np.errstate(all="ignore")
    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The answer's points that stand for the reference's, and the log Jacobian at each."""
        moved, standard, volume = points.copy(), {}, np.zeros(len(points))
        for name, (places, ours, _) in self.priors.items():
            location, scale = _location_and_scale(ours, places, points)
            standard[name] = np.matvec(np.linalg.inv(scale), points[:, places] - location)
            volume -= np.linalg.slogdet(scale)[1]
        for _ in range(len(self.priors) + 1):  # one's location may be another that moves
            jacobian = volume.copy()
            for name, (places, _ours, theirs) in self.priors.items():
                location, scale = _location_and_scale(theirs, places, moved)
                moved[:, places] = location + np.matvec(scale, standard[name])
                jacobian += np.linalg.slogdet(scale)[1]
        return moved, jacobian


def recentring(reference: Density, answer: Density, draws: np.ndarray) -> Recentring | None:
    """The change of variables that the two programs' priors imply, if they imply one."""
    found: dict[str, tuple[np.ndarray, Density, Density]] = {}
    unused = []
    for name, places in reference.space.places.items():
        written = [_written(density.program.parsed, name) for density in (reference, answer)]
        if not all(written) or written[0] == written[1] or not places.size:
            continue
        ours, theirs = _Prior(reference, name, places), _Prior(answer, name, places)
        try:
            one = Recentring({name: (places, ours.alone(), theirs.alone())})
            if not np.allclose(one(draws)[0], draws, rtol=1e-9, atol=0):
                found |= one.priors
                if ours.is_all_there_is(draws):
                    unused.append(name)
        except np.linalg.LinAlgError, StanError:
            continue  # the statement is no location and scale on the unconstrained scale
    change = Recentring(found)
    derived = (_is_derived(name, reference, answer, draws, change(draws)[0]) for name in unused)
    return change if found and all(derived) else None


def _is_derived(
    name: str, reference: Density, answer: Density, draws: np.ndarray, moved: np.ndarray
) -> bool:
    """True if either program works out the other's parameter, under some name.

    Without this, any two normal priors with no likelihood would be one model in two forms.
    """
    ours, theirs = reference.variables(draws)[0], answer.variables(moved)[0]
    for own, others in ((ours, theirs), (theirs, ours)):
        for made in others.values() if name in own else ():
            if made.shape == own[name].shape and np.allclose(made, own[name], rtol=1e-7, atol=0):
                return True
    return False
