"""The distribution of ability: one standard normal, or several with a Q-matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError, listed

FEWEST_ITEMS = 3  # on a dimension; with fewer, its slopes rest on its correlations


@dataclass(frozen=True, eq=False)
class Population:
    """Standard normal abilities.

    Attributes
    ----------
    q
        Items by dimensions, with 1 where a slope is free. None for one ability.
    correlated
        Whether several abilities may correlate.
    bound
        How far from 0 an ability may lie.
    """

    q: pd.DataFrame | None = None
    correlated: bool = True
    bound: float = np.inf

    @property
    def several(self) -> bool:
        return self.q is not None

    @property
    def dimensions(self) -> list[str]:
        """Their names. A lone ability has none."""
        return [""] if self.q is None else list(self.q.columns)

    def labels(self, quantity: str) -> list[str]:
        """A column name for a quantity on each dimension, such as theta_verbal."""
        return [f"{quantity}_{name}" if name else quantity for name in self.dimensions]

    def free(self, items: int) -> np.ndarray:
        """True for each item and dimension that has a slope."""
        return np.ones((items, 1), bool) if self.q is None else self.q.to_numpy(dtype=bool)


def check_identified(q: pd.DataFrame, correlated: bool) -> None:
    """Refuse a Q-matrix under which different slopes give the same covariances between items."""
    free = q.to_numpy(dtype=bool)
    for k, name in enumerate(q.columns):
        for other in np.flatnonzero((free[:, [k]] >= free).all(axis=0)):
            same = (free[:, k] == free[:, other]).all()
            if other != k and (same or correlated):
                raise InputError(
                    f"The Q-matrix cannot identify the model: every item that measures "
                    f"{q.columns[other]!r} also measures {name!r}, so the two can be mixed without "
                    "changing the fit. Give each dimension some items that measure it alone."
                )
    # Otherwise look at the rank of the Jacobian at random values. A few items of a kind will do.
    free = q.groupby(list(q.columns)).head(q.shape[1] + 3).to_numpy(dtype=bool)
    rng, (count, width) = np.random.default_rng(0), free.shape
    a = free * rng.uniform(0.5, 1.5, free.shape)
    links = np.triu(rng.uniform(0.2, 0.9, (width, width)), 1) * correlated / width
    shared = a @ (np.eye(width) + links + links.T)
    changes = [(k, np.outer(np.eye(count)[j], shared[:, k])) for j, k in np.argwhere(free)]
    pairs = zip(*np.triu_indices(width, 1), strict=True)
    changes += [(k, np.outer(a[:, k], a[:, m])) for k, m in pairs if correlated]
    jacobian = np.array([(change + change.T)[np.triu_indices(count, 1)] for _, change in changes])
    sizes, directions = np.linalg.eigh(jacobian @ jacobian.T)
    if (flat := directions[:, sizes < 1e-11 * sizes[-1]]).size:
        involved = {changes[i][0] for i in np.flatnonzero(abs(flat).max(axis=1) > 1e-3)}
        raise InputError(
            f"The Q-matrix cannot identify the slopes on {listed(q.columns[sorted(involved)])}. "
            "Give each dimension at least three items, some of which measure it alone."
        )


def weak_dimensions(q: pd.DataFrame) -> list[str]:
    """Notes on dimensions that are identified, but only just."""
    notes = []
    if (few := q.columns[q.sum() < FEWEST_ITEMS]).size:
        notes.append(
            f"Fewer than {FEWEST_ITEMS} items measure {listed(few)}, so expect wide "
            "intervals there."
        )
    if (shared := q.columns[~q[q.sum(axis=1) == 1].any()]).size:
        notes.append(
            f"No item measures {listed(shared)} alone, so its meaning rests on the others."
        )
    return notes
