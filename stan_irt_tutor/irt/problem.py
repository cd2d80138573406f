"""What is to be fitted: the data, the model and the priors, checked against each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.item_tables import read_q
from ..data.reading import as_responses
from ..data.relations import item_rest
from ..data.responses import Responses
from ..data.simulation import MODELS
from ..errors import InputError, listed, one_of
from .modes import as_slopes
from .priors import PaperPriors, Priors, as_priors

SIGNED_SLOPES = (0, 1.5)  # the mean and SD of their normal prior


@dataclass(frozen=True, eq=False)
class Problem:
    data: Responses
    model: str
    priors: Priors
    q: pd.DataFrame | None
    signed: bool = False  # slopes may be negative, under SIGNED_SLOPES

    @classmethod
    def checked(cls, data: Any, model: str, priors: Priors | str | None, q: Any) -> "Problem":
        model, chosen = one_of("model", model, MODELS), as_priors(priors)
        chosen = chosen.completed(model)
        responses = as_responses(data, scores="binary")
        answered = responses.table.notna()
        people, items = answered.any(axis=1).sum(), answered.any().sum()
        if min(people, items) < 2:
            raise InputError(
                f"An IRT model needs answers from at least 2 people to at least 2 items, and "
                f"these data have {people} and {items}."
            )
        if not model.startswith("m"):
            if q is not None:
                raise InputError(
                    f'The {model} has one dimension and takes no q. Use "m2pl" or "m3pl".'
                )
            return cls(responses, model, chosen, None)
        if (q := responses.q if q is None else q) is None:
            raise InputError(
                f"The {model} needs q=, a table with a row for each item, a column for each "
                "dimension, and 1 where the item measures the dimension."
            )
        matrix = read_q(q, list(responses.table.columns), responses.set_aside)
        check_identified(matrix, correlated=not isinstance(chosen, PaperPriors))
        return cls(responses, model, chosen, matrix)

    @property
    def paper(self) -> bool:
        return isinstance(self.priors, PaperPriors)

    @property
    def estimates_guessing(self) -> bool:
        return self.model.endswith("3pl") and isinstance(self.priors.c, tuple)

    @property
    def fixed_guessing(self) -> float:
        return (
            self.priors.c
            if self.model.endswith("3pl") and isinstance(self.priors.c, float)
            else 0.0
        )

    def fast_priors(self) -> dict[str, Any]:
        """The data through which both fast programs learn the priors."""
        priors, free = self.priors, self.estimates_guessing
        slopes = [SIGNED_SLOPES if self.signed else None, priors.a_gamma, priors.a]
        family = next(k for k, pair in enumerate(slopes) if pair)
        return {
            "C": self.data.table.shape[1] * free,
            "c_fixed": self.fixed_guessing,
            "c_prior": priors.c if free else (1, 1),
            "paper": int(self.paper),
            "a_family": family,
            "a_prior": slopes[family],
            "on_b": int(priors.b is not None),
            "d_prior": priors.b or priors.d,
            "lkj": priors.lkj or 1,
        }


def rough_items(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Starting values: each item's signed slope, and the log odds of a right answer."""
    right = ((table.sum() + 0.5) / (table.count() + 1)).to_numpy()
    loadings = 1.4 * item_rest(table).fillna(0.3).to_numpy()
    return as_slopes(loadings), np.log(right / (1 - right))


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
    if (few := q.columns[q.sum() < 3]).size:
        notes.append(f"Fewer than 3 items measure {listed(few)}, so expect wide intervals there.")
    if (shared := q.columns[~q[q.sum(axis=1) == 1].any()]).size:
        notes.append(
            f"No item measures {listed(shared)} alone, so its meaning rests on the others."
        )
    return notes
