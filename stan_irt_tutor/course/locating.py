"""Find the bulk of a posterior, wherever it lies and whatever its scale.

A few walkers move by Hamiltonian Monte Carlo in a frame that follows the posterior's curvature.
An optimiser would not do, since a hierarchical density has no highest point. Nor would Stan's
warm-up, which takes long at odd scales and never settles on an improper posterior. The draws only
have to be typical: nothing is estimated from them.
"""

import re
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .density import Density

WALKERS = 16
DRAWS_EACH = 4
_LEAPS = 5  # in one trajectory: enough to cross a posterior that the frame fits
_CALM_ROUNDS = 4  # in a row with no climbing, after which the walkers have arrived
_MOST_ROUNDS = 80  # over twice what it takes to widen the frame from 1 to the reach of a point
_WIDEN, _NARROW = 3.0, 30.0  # the most in one round; too wide a frame stops the walkers
_FLAT = 1e-3  # a curvature this small means that the frame is still far too narrow
_STRIDES = 2.0 ** np.arange(-12, 41)  # multiples of Newton's step, for a tail with no curvature
_STAGES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # of the way out; one leap strands the other numbers
_TETHER = 2.0  # the SD that holds a number near zero if the posterior is improper in it


@dataclass(frozen=True)
class Bulk:
    """Typical points of a posterior. The first is the base, from which other points set out."""

    draws: np.ndarray
    heights: np.ndarray  # their log densities

    @property
    def base(self) -> np.ndarray:
        return np.asarray(self.draws[0])

    @property
    def spread(self) -> np.ndarray:
        return np.asarray(np.maximum(self.draws.std(axis=0), np.spacing(1 + abs(self.base))))


def numbers_in(density: Density) -> set[float]:
    """The numbers written in a program, which is where its thresholds and modes tend to be."""
    written = r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
    return {float(number) for number in re.findall(written, density.program.parsed.code)}


def locate(density: Density) -> Bulk:
    rng = np.random.default_rng(0)  # the same answer always gets the same verdict
    if not density.space.size:
        return Bulk(np.zeros((1, 0)), np.zeros(1))
    starts, tethered = _starts(density, rng), np.zeros(density.space.size, bool)
    with np.errstate(all="ignore"):
        while True:
            walk = _Walk(density, starts, tethered, rng)
            walk.settle()
            if not (runaway := walk.runaway()).any():
                break
            tethered = tethered | runaway
        draws = np.vstack([walk.move() for _ in range(DRAWS_EACH)])
    heights = density(draws)
    middle = np.argsort(heights, kind="stable")[len(draws) // 2]
    return Bulk(np.roll(draws, -middle, axis=0), np.roll(heights, -middle))


@np.errstate(all="ignore")
def typical_with(density: Density, bulk: Bulk, point: np.ndarray) -> tuple[np.ndarray, float]:
    """A typical point among those that share this one's most extreme number.

    With it comes the log of how much more volume those points fill than the bulk does. A region
    that is wide enough holds much of a posterior at a low density.
    """
    held = (abs(point - bulk.base) / bulk.spread).argmax()
    points, frame = np.tile(point, (WALKERS, 1)), np.delete(np.diag(bulk.spread), held, axis=0)
    rng, tethered = np.random.default_rng(0), np.zeros(point.size, bool)
    if not len(frame):
        return point, 0
    for share in _STAGES:
        points[:, held] = (1 - share) * bulk.base[held] + share * point[held]
        walk = _Walk(density, points, tethered, rng)
        walk.frame = frame
        walk.settle(patience=2 * _CALM_ROUNDS if share == 1 else _CALM_ROUNDS // 2)
        points, frame = walk.points, walk.frame
    widths = np.vstack([walk.move() for _ in range(DRAWS_EACH)]).std(axis=0) / bulk.spread
    widths[held] = abs(point - bulk.base)[held] / bulk.spread[held]  # a tail widens as it goes
    return walk.middle(), max(float(np.log(widths).sum()), 0)


def _starts(density: Density, rng: np.random.Generator) -> np.ndarray:
    """Points that the program allows: near zero, or else near the numbers that it is given."""
    size = density.space.size
    given = [np.asarray(density.data[n]) for n in density.program.parsed.declared("data")]
    means = [float(x.mean()) for x in given if x.size and x.dtype.kind in "iuf"]
    marks = np.array([0, *sorted(numbers_in(density)), *means])
    marks = np.concatenate([marks, -marks, np.log(marks[marks > 0])])
    near = rng.uniform(-2, 2, (25 * WALKERS, size))
    between = (rng.choice(marks, near.shape) + rng.choice(marks, near.shape)) / 2
    together = np.where(density.space.reach > abs(between[:, :1]), between[:, :1], 0)
    for points in (near[:WALKERS] / 2, near, np.vstack([between, together + near / 100])):
        heights, slopes = density.with_slopes(points)
        allowed = np.isfinite(heights) & np.isfinite(slopes).all(axis=1)
        if allowed.any():
            return np.resize(points[allowed], (WALKERS, size))
    raise density.failure_to_start() or InputError(
        "The reference rejects every point tried. Declare its parameters' bounds."
    )


class _Walk:
    def __init__(
        self, density: Density, starts: np.ndarray, tethered: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.density, self.tethered, self.rng = density, tethered, rng
        self.points = starts.copy()
        self.heights, self.slopes = self._at(self.points)
        self.size = starts.shape[1]
        self.frame = np.eye(self.size)  # each row is about one posterior SD long
        self.lag = 10 + 2 * self.size  # more than the log densities of typical points differ by

    def settle(self, patience: int = _CALM_ROUNDS) -> None:
        levels, calm = [-np.inf], 0
        while calm < patience and len(levels) <= _MOST_ROUNDS and not self.runaway().any():
            still_widening = self._fit_frame()
            self._catch_up()
            self.move()
            level = float(np.median(self.heights))
            climbing = level > max(levels) + np.sqrt(self.size) / 2
            calm = 0 if climbing or still_widening else calm + 1
            levels.append(level)

    def middle(self) -> np.ndarray:
        return np.asarray(self.points[np.argsort(self.heights, kind="stable")[WALKERS // 2]])

    def runaway(self) -> np.ndarray:
        """The numbers that head for infinity, because the posterior is improper."""
        return np.asarray((abs(self.points) > self.density.space.reach / 2).any(0) & ~self.tethered)

    def move(self) -> np.ndarray:
        """One trajectory for each walker. Their steps differ, so that some always suit."""
        step = 10 ** self.rng.uniform(-0.8, 0.1, (WALKERS, 1)) / self.size**0.25
        momentum = self.rng.standard_normal((WALKERS, len(self.frame)))
        energy = (momentum**2).sum(axis=1) / 2 - self.heights
        points, slopes = self.points, self.slopes
        for _ in range(_LEAPS):
            momentum = momentum + step / 2 * slopes @ self.frame.T
            points = points + step * momentum @ self.frame
            heights, slopes = self._at(points)
            momentum = momentum + step / 2 * slopes @ self.frame.T
        loss = (momentum**2).sum(axis=1) / 2 - heights - energy
        taken = loss < self.rng.exponential(size=WALKERS)
        self._put(taken, points[taken], heights[taken], slopes[taken])
        return self.points.copy()

    def _at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside = (abs(points) <= self.density.space.reach).all(axis=1)
        heights, slopes = np.full(len(points), -np.inf), np.zeros(points.shape)
        heights[inside], slopes[inside] = self.density.with_slopes(points[inside])
        pull = self.tethered * points / _TETHER**2
        heights, slopes = heights - (pull * points).sum(axis=1) / 2, slopes - pull
        allowed = np.isfinite(heights) & np.isfinite(slopes).all(axis=1)
        return np.where(allowed, heights, -np.inf), np.where(allowed[:, None], slopes, 0)

    def _put(self, which: np.ndarray, *state: np.ndarray) -> None:
        self.points[which], self.heights[which], self.slopes[which] = state

    def _fit_frame(self) -> bool:
        """Scale the frame by the curvature across it. True if it has much further to widen."""
        heights, slopes = self._at(self.middle() + np.vstack([self.frame, -self.frame]))
        ahead, behind = np.split(slopes, 2)
        curvature = (behind - ahead) @ self.frame.T / 2
        walled = np.isinf(heights).reshape(2, -1).any(axis=0) | ~np.isfinite(curvature).all(axis=1)
        if walled.any():
            self.frame[walled] /= _WIDEN
            curvature[walled], curvature[:, walled], curvature[walled, walled] = 0, 0, 1
        sizes, axes = np.linalg.eigh(curvature / 2 + curvature.T / 2)
        self.frame = (axes * (abs(sizes) ** -0.5).clip(1 / _NARROW, _WIDEN)).T @ self.frame
        return bool(abs(sizes).min() < _FLAT)

    def _catch_up(self) -> None:
        """Bring walkers that are far below to the best point known, or to a far better one."""
        best = self.heights.argmax()
        newton = self.slopes[best] @ self.frame.T @ self.frame
        points = self.points[best] + np.outer([0, *_STRIDES], newton)
        heights, slopes = self._at(points)
        top = heights.argmax() if heights.max() > heights[0] + self.lag else 0
        self._put(self.heights < heights[top] - self.lag, points[top], heights[top], slopes[top])
