"""The file format of a saved fit. docs/formats.md describes it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..data.responses import Reading, Responses
from ..errors import InputError
from ..files import PathLike, checked_suffix
from . import netcdf
from .priors import PaperPriors, Priors, names_for
from .problem import Problem

if TYPE_CHECKING:
    from xarray import DataTree

FORMAT = 2
_MARK = "stan_irt_tutor_format"
_ATTRIBUTES = ("model", "engine", "seed", "warmup", "adapt_delta", "thin", "versions")


def write(path: PathLike, problem: Problem, idata: "DataTree", theta: np.ndarray | None) -> Path:
    import xarray as xr

    checked_suffix(path, "A saved fit is a netCDF file", netcdf.SUFFIXES)
    data, tree = problem.data, idata.copy()
    description = {
        "priors": "paper" if problem.paper else problem.priors.given,
        "persons": data.table.index.tolist(),
        "name": data.name,
        "notes": data.notes,
        "set_aside": data.set_aside,
        "reading": asdict(data.reading),
        "q": None if problem.q is None else problem.q.to_dict("split"),
        "data_q": None if data.q is None else data.q.to_dict("split"),
    }
    tree.attrs |= {_MARK: FORMAT, "description": json.dumps(description)}
    tree["responses"] = xr.Dataset(
        {"y": (("person", "item"), data.table.fillna(-1).to_numpy(np.int8))}
    )
    if theta is not None:
        tree["abilities"] = xr.Dataset({"theta": (("sample", "person", "dimension"), theta)})
    if data.truth is not None:
        tree["truth"] = data.truth
    return netcdf.write(path, tree)


def read(path: PathLike) -> tuple[Problem, "DataTree", np.ndarray | None]:
    tree, name = netcdf.read(path), Path(path).name
    if (version := tree.attrs.pop(_MARK, None)) is None:
        raise InputError(f"{name} is a netCDF file, but not one that fit.save() wrote.")
    try:
        if version <= FORMAT:
            _check_contents(tree)
            return _unpacked(tree, version)
    except KeyError, ValueError, TypeError, AttributeError:
        raise netcdf.damaged(path) from None
    raise InputError(
        f"{name} has format {version}, and this release reads up to {FORMAT}. Upgrade "
        "stan-irt-tutor to open it."
    )


def _check_contents(tree: "DataTree") -> None:
    """Raise unless the parts are all there and agree. A file from 0.2.0 has no checksum."""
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


def _from_format_1(about: dict[str, Any], model: str) -> dict[str, Any]:
    """Format 1 lists priors that its model did not use, and tells of a key only in its notes."""
    priors = about["priors"]
    if priors != "paper":
        unused = {"d"} if "b" in names_for(model) else set()
        priors = {n: x for n, x in priors.items() if n in set(names_for(model)) - unused}
    keyed = "Scored against the key." in about["notes"]
    return about | {"priors": priors, "reading": {"keyed": keyed}}


def _unpacked(tree: "DataTree", version: int) -> tuple[Problem, "DataTree", np.ndarray | None]:
    about = json.loads(tree.attrs.pop("description"))
    if version == 1:
        about = _from_format_1(about, tree.attrs["model"])
    y, items = tree["responses"]["y"].to_numpy(), tree["posterior"]["item"].to_numpy().tolist()
    q, data_q = (about[key] and pd.DataFrame(**about[key]) for key in ("q", "data_q"))
    data = Responses(
        pd.DataFrame(np.where(y < 0, np.nan, y), about["persons"], items),
        about["name"],
        tuple(about["notes"]),
        data_q,
        tree["truth"].to_dataset() if "truth" in tree.children else None,
        tuple(about["set_aside"]),
        Reading(**about["reading"]),
    )
    priors = PaperPriors() if about["priors"] == "paper" else Priors(**about["priors"])
    theta = tree["abilities"]["theta"].to_numpy() if "abilities" in tree.children else None
    idata = tree.drop_nodes(["responses", "abilities", "truth"], errors="ignore")
    return Problem(data, tree.attrs["model"], priors, q), idata, theta
