"""The file format of a saved fit. docs/formats.md describes it."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from xarray import Dataset, DataTree

from ..data.responses import Reading, Responses
from ..errors import InputError
from ..files import PathLike, checked_suffix
from ..models.model import Model
from ..models.priors import PaperPriors, Priors
from . import format_1, netcdf

FORMAT = 2
_MARK = "stan_irt_tutor_format"


class Stored(NamedTuple):
    data: Responses
    idata: DataTree
    about: dict[str, Any]  # JSON data: the kind of fit, and what else that kind needs


def described(model: Model) -> dict[str, Any]:
    priors = "paper" if model.paper else model.priors.given
    own = {"signed": model.signed, "own_source": model.own_source}
    return {"name": model.name, "priors": priors, "q": _as_json(model.q)} | own


def model_from(about: dict[str, Any]) -> Model:
    priors = PaperPriors() if about["priors"] == "paper" else Priors(**about["priors"])
    own = about.get("signed", False), about.get("own_source")
    return Model(about["name"], priors, _as_frame(about["q"]), *own)


def _as_json(table: pd.DataFrame | None) -> Any:
    return None if table is None else table.to_dict("split")


def _as_frame(stored: Any) -> pd.DataFrame | None:
    return stored and pd.DataFrame(**stored)


def write(path: PathLike, stored: Stored) -> Path:
    checked_suffix(path, "A saved fit is a netCDF file", netcdf.SUFFIXES)
    data, tree = stored.data, stored.idata.copy()
    description = {
        "fit": stored.about,
        "persons": data.table.index.tolist(),
        "items": data.table.columns.tolist(),
        "name": data.name,
        "notes": data.notes,
        "set_aside": data.set_aside,
        "reading": asdict(data.reading),
        "data_q": _as_json(data.q),
    }
    tree.attrs |= {_MARK: FORMAT, "description": json.dumps(description)}
    y = data.table.fillna(-1).to_numpy(np.int8) if data.is_binary else data.table.to_numpy(float)
    tree["responses"] = Dataset({"y": (("person", "item"), y)})
    if data.truth is not None:
        tree["truth"] = data.truth
    return netcdf.write(path, tree)


def read[Result](path: PathLike, rebuild: Callable[[Stored], Result]) -> Result:
    tree, name = netcdf.read(path), Path(path).name
    if (version := tree.attrs.pop(_MARK, None)) is None:
        raise InputError(f"{name} is a netCDF file, but not one that fit.save() wrote.")
    try:
        if version <= FORMAT:
            about = json.loads(tree.attrs.pop("description"))
            return rebuild(
                _unpacked(tree, format_1.migrated(tree, about) if version == 1 else about)
            )
    except KeyError, ValueError, TypeError, AttributeError:
        raise netcdf.damaged(path) from None
    raise InputError(
        f"{name} has format {version}, and this release reads up to {FORMAT}. Upgrade "
        "stan-irt-tutor to open it."
    )


def _unpacked(tree: DataTree, about: dict[str, Any]) -> Stored:
    y = tree["responses"]["y"].to_numpy()
    scores = np.where(y < 0, np.nan, y) if y.dtype == np.int8 else y
    data = Responses(
        pd.DataFrame(scores, about["persons"], about["items"]),
        about["name"],
        tuple(about["notes"]),
        _as_frame(about["data_q"]),
        tree["truth"].to_dataset() if "truth" in tree.children else None,
        tuple(about["set_aside"]),
        Reading(**about["reading"]),
    )
    return Stored(data, tree.drop_nodes(["responses", "truth"], errors="ignore"), about["fit"])
