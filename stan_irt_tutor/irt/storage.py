"""The file format of a saved fit. docs/formats.md describes it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..data.responses import Responses
from ..errors import InputError
from ..files import PathLike, replacing
from .priors import PaperPriors, Priors
from .problem import Problem

if TYPE_CHECKING:
    from xarray import DataTree

FORMAT = 1
_MARK = "stan_irt_tutor_format"


def write(path: PathLike, problem: Problem, idata: "DataTree", theta: np.ndarray | None) -> Path:
    import xarray as xr

    data, tree = problem.data, idata.copy()
    description = {
        "priors": "paper" if problem.paper else asdict(problem.priors),
        "persons": data.table.index.tolist(),
        "name": data.name,
        "notes": data.notes,
        "set_aside": data.set_aside,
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
    with replacing(path) as scratch:
        tree.to_netcdf(scratch, engine="h5netcdf")
    return Path(path)


def read(path: PathLike) -> tuple[Problem, "DataTree", np.ndarray | None]:
    import xarray as xr

    if not (file := Path(path).expanduser()).is_file():
        raise InputError(f"There is no file {str(path)!r}. Check the name and the working folder.")
    try:
        with xr.open_datatree(file, engine="h5netcdf") as opened:
            tree = opened.load()
    except OSError, ValueError:
        raise InputError(f"{file.name} is not a saved fit, or it is damaged.") from None
    if (version := tree.attrs.pop(_MARK, None)) is None:
        raise InputError(f"{file.name} is a netCDF file, but not one that fit.save() wrote.")
    if version > FORMAT:
        raise InputError(
            f"{file.name} has format {version}, and this release reads up to {FORMAT}. Upgrade "
            "stan-irt-tutor to open it."
        )
    about = json.loads(tree.attrs.pop("description"))
    y, items = tree["responses"]["y"].to_numpy(), tree["posterior"]["item"].to_numpy().tolist()
    q, data_q = (about[key] and pd.DataFrame(**about[key]) for key in ("q", "data_q"))
    data = Responses(
        pd.DataFrame(np.where(y < 0, np.nan, y), about["persons"], items),
        about["name"],
        tuple(about["notes"]),
        data_q,
        tree["truth"].to_dataset() if "truth" in tree.children else None,
        tuple(about["set_aside"]),
    )
    priors = PaperPriors() if about["priors"] == "paper" else Priors(**about["priors"])
    theta = tree["abilities"]["theta"].to_numpy() if "abilities" in tree.children else None
    idata = tree.drop_nodes(["responses", "abilities", "truth"], errors="ignore")
    return Problem(data, tree.attrs["model"], priors, q), idata, theta
