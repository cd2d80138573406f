"""Find the points at which two log densities do not differ by a constant."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .density import Density
from .locating import Bulk, numbers_in, typical_with
from .tails import NEGLIGIBLE, Probes, bracket, landmarks, summits

TOLERANCE = 1e-6  # of a log density in the bulk
_RELATIVE = 1e-13  # rounding in a long sum, as a share of its size
_CANCELLATION = 1e-12  # rounding in a chance such as 1 - p, which grows as the density falls
_NUDGES = 1e-6 * np.linspace(0, 1, 16)  # too small a move for anything but rounding to show
_LEAD = 1.0  # a difference at a negligible point that is worth following up
_EDGES = 2  # of those, the likeliest that are each given a walk
_HALVINGS = 8  # that find where such a difference begins
_MOST_NOISE = 0.01  # a program that rounds worse than this has changed the posterior


def slack(fall: np.ndarray) -> np.ndarray:
    """How many times the tolerance to allow at points whose log density has fallen so far."""
    return np.asarray(1 + _CANCELLATION / TOLERANCE * np.exp(fall.clip(0, NEGLIGIBLE)))


@dataclass(frozen=True)
class Comparison:
    """Two programs' log densities at the same probes, of which the first is the base."""

    probes: Probes
    ours: np.ndarray
    theirs: np.ndarray
    noise: float = 0

    @cached_property
    def gaps(self) -> np.ndarray:
        """How far the difference is from that at the base. Infinite if just one program rejects."""
        with np.errstate(invalid="ignore"):
            gaps = self._level_with_ours - self.ours
        return np.where(np.isnan(gaps), 0, gaps)

    @cached_property
    def fall(self) -> np.ndarray:
        """How far below a typical point each lies, in the program that favours it more."""
        return np.asarray(self.probes.level - np.maximum(self.ours, self._level_with_ours))

    @cached_property
    def tolerance(self) -> np.ndarray:
        size = np.nan_to_num(abs(self.ours) + abs(self.theirs), posinf=0)
        return np.asarray(TOLERANCE * slack(self.fall) + _RELATIVE * (size + size[0]) + self.noise)

    @cached_property
    def differs(self) -> np.ndarray:
        return np.asarray((self.fall <= NEGLIGIBLE) & (abs(self.gaps) > self.tolerance))

    @cached_property
    def offset(self) -> float:
        """The difference at the base, or else at the first point that both programs allow."""
        both = np.flatnonzero(np.isfinite(self.ours) & np.isfinite(self.theirs))
        return float(self.theirs[both[0]] - self.ours[both[0]]) if both.size else 0

    @property
    def _level_with_ours(self) -> np.ndarray:
        return self.theirs - self.offset

    def extended(self, more: Probes, reference: Density, answer: Density) -> "Comparison":
        return Comparison(
            Probes.joined(self.probes, more),
            np.concatenate([self.ours, reference(more.points)]),
            np.concatenate([self.theirs, answer(more.points)]),
            self.noise,
        )


def compare(
    reference: Density, answer: Density, bulk: Bulk, probes: Probes, heights: np.ndarray
) -> Comparison:
    """Compare where the reference's posterior lies, and then wherever else either may lie."""
    found = Comparison(probes, heights, answer(probes.points), _noise(reference, answer, bulk))
    if found.differs.any() or not reference.space.size:
        return found
    unshared = numbers_in(reference) ^ numbers_in(answer)
    found = found.extended(landmarks(reference, bulk, unshared), reference, answer)
    # A mode that only one program has makes that one the higher on the slopes around it.
    level = float(bulk.heights.min())
    for density, sign, offset in ((answer, 1, found.offset), (reference, -1, 0)):
        higher = sign * found.gaps > _LEAD + found.tolerance
        if higher.any() and not found.differs.any():
            peaks = summits(density, bulk, found.probes.points[higher], level + offset - NEGLIGIBLE)
            # And a far difference matters if the other numbers can make room for it, as a
            # hierarchy's SD does for one outlying member.
            edges = _edges(reference, answer, found, higher & found.probes.alone)
            parts = [Probes.of(peaks, level)]
            for edge in edges[np.argsort(-density(edges), kind="stable")[:_EDGES]]:
                point, room = typical_with(density, bulk, edge)
                parts.append(Probes.of(point[None], bulk.heights[0] - room))
            found = found.extended(Probes.joined(*parts), reference, answer)
    return found


def _edges(reference: Density, answer: Density, found: Comparison, far: np.ndarray) -> np.ndarray:
    """Where the programs start to differ, on each number's way out to these probes."""
    base = found.probes.points[0]
    ways = found.probes.points[far] - base
    ways = ways[np.argsort(abs(ways).sum(axis=1), kind="stable")]
    ways = ways[np.unique(np.sign(ways), axis=0, return_index=True)[1]]  # the nearest each way

    @np.errstate(invalid="ignore")
    def apart(points: np.ndarray) -> np.ndarray:
        return abs(answer(points) - found.offset - reference(points)) > _LEAD

    return bracket(base, ways, apart, _HALVINGS)[1]


def _noise(reference: Density, answer: Density, bulk: Bulk) -> float:
    """A bound on the rounding in the two programs, measured where nothing else can differ."""
    points = bulk.base + np.outer(_NUDGES, bulk.spread)
    gaps = answer(points) - np.nan_to_num(reference(points))
    return min(10 * float(np.ptp(gaps)), _MOST_NOISE) if np.isfinite(gaps).all() else 0
