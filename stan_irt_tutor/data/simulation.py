"""Simulated responses, with the truth that generated them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..curves import SCALE, with_guessing
from ..errors import InputError, one_of, whole_number
from .item_tables import read_q
from .reading import MAX_ITEMS
from .responses import Responses
from .sheets import check_size

MODELS = ("1pl", "2pl", "3pl", "m2pl", "m3pl")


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
    dimensions: int = 2,
    correlation: ArrayLike = 0.5,
    missing: float = 0.0,
) -> Responses:
    """Simulate right-wrong responses from an IRT model, with standard normal abilities.

    Parameters
    ----------
    model
        "1pl", "2pl", "3pl", "m2pl" or "m3pl".
    persons, items
        The size of the table. `items` defaults to the size of `q`, `a`, `b` or `d`, else 20.
    a, b, c, d
        True item parameters on the 1.7 scale; give `b` or `d`, not both. By default
        a ~ lognormal(-0.1, 0.3), b ~ normal(0, 1) and c ~ beta(5, 17), like a well-made test.
    q, dimensions, correlation
        For several abilities: a Q-matrix, or a number of dimensions to deal the items among, and
        one correlation for all pairs or a matrix of them.
    missing
        The share of responses to remove at random.

    Returns
    -------
    Responses
        Its `truth` is an xarray Dataset with `theta`, `a`, `b`, `c` and `d`.

    Examples
    --------
    >>> simulate("2pl", persons=100, items=5, seed=1).truth["a"].shape
    (5,)
    """
    model, rng = one_of("model", model, MODELS), np.random.default_rng(seed)
    several = model.startswith("m")
    sizes = [len(np.asarray(given)) for given in (q, a, b, d) if np.ndim(given)]  # type: ignore[arg-type]
    count = whole_number(
        "items", items if items is not None else next(iter(sizes), 20), 1, MAX_ITEMS
    )
    check_size("The simulation", whole_number("persons", persons) * count)
    if not 0 <= missing < 1:
        raise InputError(f"missing={missing!r} must be a share from 0 up to 1.")
    if (c is not None and not model.endswith("3pl")) or (q is not None and not several):
        raise InputError(
            f"The {model} has no {'c' if c is not None else 'q'}. Leave it out, or change the "
            "model."
        )
    if b is not None and d is not None:
        raise InputError("Give b or d, not both: one follows from the other.")

    named = isinstance(q, pd.DataFrame) and not isinstance(q.index, pd.RangeIndex)
    names = list(map(str, q.index)) if named else [f"item{j}" for j in range(1, count + 1)]
    if q is None:
        width = whole_number("dimensions", dimensions, 1, count) if several else 1
        q = np.eye(width)[np.arange(count) * width // count]
    q = read_q(q, names)
    count, width = q.shape

    drawn = rng.lognormal(-0.1, 0.3, 1 if model == "1pl" else q.shape if several else count)
    slopes = _given("a", a, drawn, q.shape if several else (count,)).reshape(q.shape) * q.to_numpy()
    length = np.linalg.norm(slopes, axis=1) if several else slopes[:, 0]
    difficulty = _given("b", b, rng.normal(size=count), (count,))
    intercept = _given("d", d, -length * difficulty, (count,))
    floor = _given("c", c, rng.beta(5, 17, count) * model.endswith("3pl"), (count,))
    if ((floor < 0) | (floor >= 1)).any():
        raise InputError("c is a probability: each value must be at least 0 and below 1.")
    matrix = np.where(np.eye(width), 1, _given("correlation", correlation, 0, (width, width)))
    if not np.allclose(matrix, matrix.T) or np.linalg.eigvalsh(matrix)[0] <= 0:
        raise InputError("correlation must give a symmetric, positive definite matrix.")
    theta = rng.normal(size=(persons, width)) @ np.linalg.cholesky(matrix).T

    chance = with_guessing(SCALE * (theta @ slopes.T + intercept), floor)
    table = pd.DataFrame(rng.random(chance.shape) < chance, columns=names, dtype=float)
    table = table.mask(rng.random(chance.shape) < missing)
    with np.errstate(divide="ignore", invalid="ignore"):
        by_item = {"b": -intercept / length, "c": floor, "d": intercept}

    import xarray as xr

    truth = xr.Dataset(
        {"theta": (("person", "dimension"), theta), "a": (("item", "dimension"), slopes)}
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
