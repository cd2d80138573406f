"""Simulated responses, with the truth that generated them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data.item_tables import q_from_lists, read_q
from ..data.reading import MAX_ITEMS
from ..data.responses import Responses
from ..data.sheets import check_size
from ..errors import InputError, whole_number
from .catalogue import MODELS, known
from .families.logistic import GUESSING
from .items import ItemDraws


def simulate(
    model: str,
    persons: int = 500,
    items: int | None = None,
    *,
    seed: int | None = None,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    c: ArrayLike | None = None,
    d: ArrayLike | None = None,
    q: Any = None,
    dimensions: int | None = None,
    correlation: ArrayLike | None = None,
    missing: float = 0.0,
    **extras: ArrayLike,
) -> Responses:
    """Simulate right-wrong responses from an IRT model, with standard normal abilities.

    Parameters
    ----------
    model
        "1pl", "2pl", "3pl", "m2pl" or "m3pl".
    persons, items
        The size of the table. `items` defaults to the size of `q`, `a`, `b` or `d`, else 20.
    seed
        The same seed gives the same data.
    a, b, c, d
        True item parameters on the 1.7 scale; give `b` or `d`, not both. By default
        a ~ lognormal(-0.1, 0.3), b ~ normal(0, 1) and c ~ beta(5, 17), like a well-made test.
    q, dimensions, correlation
        For several abilities: a Q-matrix, or a number of dimensions to deal the items among (by
        default 2), and one correlation for all pairs (by default 0.5) or a matrix of them.
    missing
        The share of responses to remove at random.
    **extras
        True values of any other parameters that the model's items have.

    Returns
    -------
    Responses
        Its `truth` is an xarray Dataset with `theta`, `a`, `b`, `c` and `d`.

    Examples
    --------
    >>> simulate("2pl", persons=100, items=5, seed=1).truth["a"].shape
    (5,)
    """
    model, rng = known(model), np.random.default_rng(seed)
    family, several = MODELS[model]
    given = {"c": c, "q": q, "dimensions": dimensions, "correlation": correlation} | extras
    has = [p.name for p in family.extras] + ["q", "dimensions", "correlation"] * several
    if foreign := [name for name, value in given.items() if value is not None and name not in has]:
        raise InputError(f"The {model} has no {foreign[0]}. Leave it out, or change the model.")
    if family.common_slope and len(np.unique(a if a is not None else 1)) > 1:
        raise InputError(f"The {model}'s items share one slope. Give a= one number.")
    q = q_from_lists(q)
    sizes = [np.shape(x)[0] for x in (q, a, b, d) if x is not None and np.ndim(x)]
    count = whole_number(
        "items", items if items is not None else next(iter(sizes), 20), 1, MAX_ITEMS
    )
    check_size("The simulation", whole_number("persons", persons) * count)
    if not 0 <= missing < 1:
        raise InputError(f"missing={missing!r} must be a share from 0 up to 1.")
    if b is not None and d is not None:
        raise InputError("Give b or d, not both: one follows from the other.")

    named = isinstance(q, pd.DataFrame) and not isinstance(q.index, pd.RangeIndex)
    names = list(map(str, q.index)) if named else [f"item{j}" for j in range(1, count + 1)]
    if q is None:
        width = (
            whole_number("dimensions", 2 if dimensions is None else dimensions, 1, count)
            if several
            else 1
        )
        q = np.eye(width)[np.arange(count) * width // count]
    q = read_q(q, names)
    count, width = q.shape
    if dimensions not in (None, width):
        raise InputError(f"dimensions={dimensions!r}, but q has {width}. Leave dimensions out.")

    drawn = rng.lognormal(-0.1, 0.3, 1 if family.common_slope else q.shape if several else count)
    slopes = _given("a", a, drawn, q.shape if several else (count,)).reshape(q.shape) * q.to_numpy()
    length = np.linalg.norm(slopes, axis=1) if several else slopes[:, 0]
    difficulty = _given("b", b, rng.normal(size=count), (count,))
    intercept = _given("d", d, -length * difficulty, (count,))
    # Guessing is drawn for every model, so that a seed gives the same people under each.
    typical = {
        p.name: rng.beta(*p.typical, count) for p in dict.fromkeys([GUESSING, *family.extras])
    }
    own = {
        p.name: _given(p.name, given.get(p.name), typical[p.name], (count,)) for p in family.extras
    }
    for name, values in own.items():
        if ((values < 0) | (values >= 1)).any():
            raise InputError(f"{name} is a probability: each value must be at least 0 and below 1.")
    matrix = np.where(np.eye(width), 1, _given("correlation", correlation, 0.5, (width, width)))
    if not np.allclose(matrix, matrix.T) or np.linalg.eigvalsh(matrix)[0] <= 0:
        raise InputError("correlation must give a symmetric, positive definite matrix.")
    z, root = rng.normal(size=(persons, width)), np.linalg.cholesky(matrix)

    one_draw = {name: values[None] for name, values in own.items()}
    test = ItemDraws(family, slopes[None], intercept[None], root[None], one_draw)
    table = pd.DataFrame(test.responses(0, z, rng.random((persons, count)).T).T, columns=names)
    table = table.mask(rng.random(table.shape) < missing)
    constants = {name: np.full(count, value) for name, value in family.constants.items()}
    with np.errstate(divide="ignore", invalid="ignore"):
        by_item = {"b": -intercept / length, **constants, **own, "d": intercept}

    import xarray as xr

    truth = xr.Dataset(
        {"theta": (("person", "dimension"), z @ root.T), "a": (("item", "dimension"), slopes)}
        | {name: (("item",), values) for name, values in by_item.items()},
        coords={"person": list(table.index), "item": names, "dimension": list(q.columns)},
    )
    if several:
        truth["correlation"] = (("dimension", "dimension2"), matrix)
    else:
        truth = truth.squeeze("dimension", drop=True)
    return Responses(
        table, f"simulated {model.upper()} data", q=q if several else None, truth=truth
    )


def _given(
    name: str, value: ArrayLike | None, default: ArrayLike, shape: tuple[int, ...]
) -> np.ndarray:
    try:
        values = np.broadcast_to(np.asarray(default if value is None else value, float), shape)
    except TypeError, ValueError:
        raise InputError(f"{name} must be one number, or an array of shape {shape}.") from None
    if not np.isfinite(values).all():
        raise InputError(f"{name} must be finite.")
    return values.copy()
