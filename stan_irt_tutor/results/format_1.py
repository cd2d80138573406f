"""Bring a saved fit of format 1 up to date."""

from typing import Any

import numpy as np
from xarray import DataTree

from ..engine.tree import as_dataset
from ..models.priors import names_for

_ATTRIBUTES = ("model", "engine", "seed", "warmup", "adapt_delta", "thin", "versions")


def migrated(tree: DataTree, about: dict[str, Any]) -> dict[str, Any]:
    """Label the tree's abilities in place, and return the description as it is now written."""
    _check_contents(tree)
    name, priors, posterior = tree.attrs["model"], about["priors"], tree["posterior"]
    if priors != "paper":  # it lists them all, and with one ability the one on b applied
        used = set(names_for(name)) - (set() if about["q"] else {"d"})
        priors = {parameter: prior for parameter, prior in priors.items() if parameter in used}
    if "abilities" in tree.children:
        theta = tree["abilities"]["theta"].to_numpy()
        coords = {
            "person": about["persons"],
            "dimension": about["q"]["columns"] if about["q"] else [""],
        }
        by_chain = {"theta": theta.reshape(*posterior["d"].shape[:2], *theta.shape[1:])}
        tree["abilities"] = as_dataset(by_chain, coords, {"theta": list(coords)})
    return about | {
        "fit": {"kind": "irt", "model": {"name": name, "priors": priors, "q": about["q"]}},
        "items": posterior["item"].to_numpy().tolist(),
        "reading": {"keyed": "Scored against the key." in about["notes"]},
    }


def _check_contents(tree: DataTree) -> None:
    """Raise unless the parts are all there and agree. Format 1 has no checksum."""
    posterior, y = tree["posterior"], tree["responses"]["y"].to_numpy()
    a, b, c, d = (posterior[name].to_numpy() for name in "abcd")
    several = "dimension" in posterior.dims
    length = np.linalg.norm(a, axis=-1) if several else a
    sampled = several or tree.attrs["program"] == "textbook"
    sound = [
        set(_ATTRIBUTES) <= set(tree.attrs),
        tree["sample_stats"]["diverging"].shape == d.shape[:2],
        not several or _is_correlation(posterior["correlation"].to_numpy(), a.shape[-1]),
        not sampled or tree["abilities"]["theta"].shape[:2] == (d[..., 0].size, len(y)),
        np.allclose(b * length, -d, rtol=1e-5),  # large variables are kept to seven digits
        ((c >= 0) & (c <= 1)).all(),
        np.isin(y, (-1, 0, 1)).all(),
    ]
    if not all(sound):
        raise ValueError("The parts of the fit disagree.")


def _is_correlation(draws: np.ndarray, size: int) -> bool:
    rows = np.linalg.norm(np.linalg.cholesky(draws), axis=-1)
    return rows.shape[-1] == size and np.allclose(rows, 1) and np.allclose(draws, draws.mT)
