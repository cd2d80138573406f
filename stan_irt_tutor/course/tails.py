"""Choose the points at which two programs are compared: the bulk, and every element's tails."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .density import Density
from .locating import Bulk

NEGLIGIBLE = 20.0  # a fall in log density of over 6 normal SDs; beyond, right programs round apart
_BETWEEN = 400  # points between draws, so that a gap holding 1% of the mass is seldom missed
_BESIDE = 1e-5  # SDs from a round number, exactly on which `>` and `>=` would differ
_HALVINGS = 4  # that find where a tail becomes negligible
_WALL_HALVINGS = 20  # that find where a program starts to reject, to a millionth
_FAR = 8.0 ** np.arange(1, 11)  # distances beyond the tails, in SDs
_LEADS = 8  # far points that are followed uphill, for each program
_CLIMBS = 12  # each gets at least three times closer to a mode
_STRIDES = 2.0 ** np.arange(-20, 4)  # of a climb, as shares of the distance from the base


@dataclass(frozen=True)
class Probes:
    """Points, each with the log density of the typical point that it set out from."""

    points: np.ndarray
    level: np.ndarray
    name: np.ndarray  # the parameter whose tail it explores, or ""
    alone: np.ndarray  # True if it differs from the base in one number
    end: np.ndarray  # True for a tail's last point that matters, and the first that is rejected

    @classmethod
    def of(
        cls,
        points: np.ndarray,
        level: np.ndarray | float,
        name: np.ndarray | str = "",
        alone: np.ndarray | bool = False,
        end: bool = False,
    ) -> Self:
        return cls(points, *(np.broadcast_to(x, len(points)) for x in (level, name, alone, end)))

    @classmethod
    def joined(cls, *parts: "Probes") -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def around(density: Density, bulk: Bulk) -> Probes:
    """The bulk, base first, then each number's two tails, and then points far beyond them."""
    draws = Probes.of(bulk.draws, bulk.heights)
    if not density.space.size:
        return draws
    far = np.outer([1, -1], _FAR).ravel()[:, None] * bulk.spread
    return Probes.joined(
        draws,
        _within(density, bulk),
        _tails(density, bulk),
        _set_alone(density, bulk, bulk.base + far),
    )


def landmarks(density: Density, bulk: Bulk, numbers: Iterable[float]) -> Probes:
    """Each element at about these values, where a narrow window or a spike may hide."""
    marks = np.array([number for number in sorted(numbers) if number > 0])
    marks = np.concatenate([marks, -marks, np.log(marks)])
    return _set_alone(density, bulk, marks[:, None] + _BESIDE * bulk.spread)


def summits(density: Density, bulk: Bulk, leads: np.ndarray, floor: float) -> np.ndarray:
    """Follow far points uphill until they rise above the floor, in the bulk or in another mode."""
    points, spread = leads[np.linspace(0, len(leads) - 1, _LEADS).astype(int)], bulk.spread
    points, arrived = np.unique(points, axis=0), []
    for _ in range(_CLIMBS):
        heights, slopes = density.with_slopes(points)
        arrived.append(points[heights > floor])
        uphill = np.nan_to_num(slopes * spread, nan=0, posinf=0, neginf=0)
        going = (heights <= floor) & uphill.any(axis=1)
        if not going.any():
            break
        points, uphill = points[going], uphill[going]
        distance = abs((points - bulk.base) / spread).max(axis=1, keepdims=True)
        stride = uphill / abs(uphill).max(axis=1, keepdims=True) * distance * spread
        tried = points[:, None] + _STRIDES[:, None] * stride[:, None]
        tried = tried.clip(-density.space.reach, density.space.reach)
        found = density(np.vstack(tried)).reshape(len(points), -1)
        falls = np.column_stack([found[:, 1:] < found[:, :-1], np.ones(len(points), bool)])
        points = tried[np.arange(len(points)), falls.argmax(axis=1)]  # the nearest peak
    return np.vstack(arrived)


def bracket(
    base: np.ndarray, ways: np.ndarray, passed: Callable[[np.ndarray], ArrayLike], halvings: int
) -> tuple[np.ndarray, np.ndarray]:
    """On each way out from the base, the points just before and just after `passed` turns true."""
    inner, outer = np.zeros((len(ways), 1)), np.ones((len(ways), 1))
    for _ in range(halvings):
        middle = (inner + outer) / 2
        beyond = np.reshape(passed(base + middle * ways), (-1, 1))
        inner, outer = np.where(beyond, inner, middle), np.where(beyond, middle, outer)
    return base + inner * ways, base + outer * ways


def _within(density: Density, bulk: Bulk) -> Probes:
    """Points between the draws, and with each parameter central, as an identity matrix is."""
    rng = np.random.default_rng(0)
    pairs, share = rng.integers(len(bulk.draws), size=(2, _BETWEEN)), rng.random((_BETWEEN, 1))
    between = share * bulk.draws[pairs[0]] + (1 - share) * bulk.draws[pairs[1]]
    names = np.unique(density.space.names)
    central = np.where(density.space.names == names[:, None], _BESIDE * bulk.spread, bulk.base)
    return Probes.joined(
        Probes.of(between, bulk.heights[pairs].min(axis=0)),
        Probes.of(central, bulk.heights[0], names),
    )


def _set_alone(density: Density, bulk: Bulk, rows: np.ndarray) -> Probes:
    """The base with one number replaced, for each number in each row."""
    row, place = np.nonzero(abs(rows) <= density.space.reach)
    points = np.tile(bulk.base, (len(row), 1))
    points[np.arange(len(row)), place] = rows[row, place]
    return Probes.of(points, bulk.heights[0], density.space.names[place], alone=True)


def _tails(density: Density, bulk: Bulk) -> Probes:
    """Send each number both ways by three routes, as no one route suits every posterior.

    Alone from the base, which tells the parameter at fault. Alone from its most extreme draw, which
    finds the wide end of a funnel. And with the numbers that it is correlated with, along a ridge.
    """
    size, spread = density.space.size, bulk.spread
    centred = bulk.draws - bulk.draws.mean(axis=0)
    axes, ridges = np.diag(spread), centred.T @ centred / len(centred) / spread[:, None]
    base, extreme = np.zeros(2 * size, int), [*bulk.draws.argmax(0), *bulk.draws.argmin(0)]
    start = np.concatenate([base, extreme, base])
    steps = np.vstack([axes, -axes, axes, -axes, ridges, -ridges])
    names, alone = np.tile(density.space.names, 6), np.arange(6 * size) < 2 * size
    level, found = bulk.heights[start], []
    inner, outer = np.zeros(len(steps)), np.full(len(steps), np.inf)
    walled, halvings = np.zeros(len(steps), bool), np.zeros(len(steps), int)
    going = np.flatnonzero(steps.any(axis=1))
    while going.size:  # double the distance until the density is negligible, and then bisect
        distance = np.where(np.isinf(outer), 2 * inner + 1, (inner + outer) / 2)[going]
        points = bulk.draws[start[going]] + distance[:, None] * steps[going]
        inside = (abs(points) <= density.space.reach).all(axis=1)
        going, distance, points = going[inside], distance[inside], points[inside]
        found.append(Probes.of(points, level[going], names[going], alone[going]))
        heights = density(points)
        beyond = heights < level[going] - NEGLIGIBLE
        halvings[going] += np.isfinite(outer[going])
        inner[going[~beyond]], outer[going[beyond]] = distance[~beyond], distance[beyond]
        walled[going[beyond]] = np.isinf(heights[beyond])
        going = going[(halvings < np.where(walled, _WALL_HALVINGS, _HALVINGS))[going]]
    for rays, distance in ((np.arange(len(steps)), inner), (np.flatnonzero(walled), outer)):
        ends = bulk.draws[start[rays]] + distance[rays, None] * steps[rays]
        found.append(Probes.of(ends, level[rays], names[rays], alone[rays], end=True))
    return Probes.joined(*found)
