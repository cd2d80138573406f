"""Items that fall into unrelated groups give one ability a mode for each group.

Chains that all start near one mode agree with each other, so R-hat cannot see the rest. This
chooses starts that lead to each mode, and says which items the modes disagree about.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from ..blas import one_thread
from ..data.relations import item_rest

MOST_GROUPS = 4  # each costs a search for a mode
SALIENT = 0.25  # a loading, or a change in one, that is too large to overlook
STARTING_LOADING = 0.85  # at most; a rough one near 1 would start an item off as a step
RIVAL_SHARE = 0.01  # a mode with less of the posterior than this moves no interval


@one_thread()
def group_loadings(table: pd.DataFrame, signed: bool) -> list[np.ndarray]:
    """Rough loadings for each group of related items. Empty if the items form one group.

    Unless loadings may be `signed`, items that run the other way are a group of their own.
    """
    seen = table.notna().to_numpy(dtype=float)
    centred = (table - table.mean()).fillna(0).to_numpy()
    unit = centred / np.linalg.norm(centred, axis=0).clip(1e-12)
    sizes, axes = np.linalg.eigh(unit.T @ unit)
    # Marchenko and Pastur's limit on the eigenvalues of noise, allowing for missing answers.
    answers = seen.sum(axis=0).clip(1)
    noise = (seen.T @ seen / np.outer(answers, answers)).sum(axis=1).mean()
    count = int(np.clip((sizes > (1 + np.sqrt(noise)) ** 2).sum(), 1, MOST_GROUPS))
    factors = _varimax(axes[:, -count:] * np.sqrt(sizes[-count:])).T
    if not signed:
        factors = np.vstack([factors, -factors]).clip(0)
    groups = [loadings for loadings in factors if (abs(loadings) > SALIENT).sum() >= 2]
    return groups if len(groups) > 1 else []


def _varimax(loadings: np.ndarray) -> np.ndarray:
    """Rotate components so that each item belongs, as nearly as it can, to just one."""
    rotated = loadings
    for _ in range(50):
        left, _, right = np.linalg.svd(loadings.T @ (rotated * (rotated**2 - (rotated**2).mean(0))))
        rotated = loadings @ left @ right
    return rotated


def as_slopes(loadings: np.ndarray) -> np.ndarray:
    """Starting slopes, from rough loadings."""
    held = loadings.clip(-STARTING_LOADING, STARTING_LOADING)
    held = held.round(6)  # the last digits depend on the layout in memory
    return held / np.sqrt(1 - held**2)


def rough_items(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Starting values: each item's signed slope, and the log odds of a right answer."""
    right = ((table.sum() + 0.5) / (table.count() + 1)).to_numpy()
    loadings = 1.4 * item_rest(table).fillna(0.3).to_numpy()
    return as_slopes(loadings), np.log(right / (1 - right))


def mirror_signs(loadings: np.ndarray) -> np.ndarray:
    """1 or -1 for each draw, to turn all the draws the same way. The last axis is the item.

    A draw and its mirror image fit equally well. The sum of the loadings cannot choose between
    them, because it is near 0 when half the items are reversed. Their main direction can.
    """
    flat = loadings.reshape(-1, loadings.shape[-1])
    direction = np.linalg.eigh(flat.T @ flat)[1][:, -1]
    direction *= -1 if direction.sum() < 0 else 1
    return np.where(loadings @ direction < 0, -1.0, 1.0)[..., None]


@dataclass(frozen=True)
class Split:
    """Two groups of items that one ability cannot serve at once.

    Attributes
    ----------
    followed, left_out
        The items that the sampled mode measures, and those that the other mode does.
    settled
        Whether the draws can stand for the whole posterior.
    """

    followed: list[str]
    left_out: list[str]
    settled: bool


def splits(
    items: pd.Index, modes: Sequence[tuple[float, np.ndarray]], draws: np.ndarray | None
) -> list[Split]:
    """How each rival differs from the sampled mode. `modes` has log masses and loadings.

    A rival is settled if it has next to none of the posterior, or if the `draws` of the loadings
    went there too. With no draws, the masses are only a guide: the first mode is taken to be the
    sampled one, and no rival is settled.
    """
    if len(modes) < 2:
        return []
    masses, places = np.array([mass for mass, _ in modes]), abs(np.array([x for _, x in modes]))
    visits = np.zeros(len(modes))
    if draws is not None:
        nearest = np.argmin([((abs(draws) - place) ** 2).sum(axis=-1) for place in places], axis=0)
        visits = np.bincount(nearest.ravel(), minlength=len(modes)) / nearest.size
    sampled = visits.argmax()
    found: dict[tuple[str, ...], Split] = {}
    for mass, place, visited in zip(masses, places, visits, strict=True):
        gap = places[sampled] - place
        followed, left_out = list(items[gap > SALIENT]), list(items[-gap > SALIENT])
        if min(len(followed), len(left_out)) >= 2:
            share = expit(mass - masses[sampled])
            settled = draws is not None and bool(share < RIVAL_SHARE or visited > share / 10)
            twin = found.get(tuple(left_out))  # a mode and its mirror image are one rival
            found[tuple(left_out)] = Split(
                followed, left_out, settled or bool(twin and twin.settled)
            )
    return list(found.values())
