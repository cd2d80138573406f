"""Write a folder that repeats a fit with cmdstanpy alone."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.inputs import as_json
from ..errors import InputError, listed
from ..files import PathLike, write_text
from .tables import formula
from .textbook import textbook_data, textbook_program

if TYPE_CHECKING:
    from .fit import IRTFit

_SCRIPT = '''"""Fit the {model} in model.stan to data.json. Needs cmdstanpy and CmdStan.

{formula}. labels.json names the people and items in order.
"""

import shutil
import tempfile
from pathlib import Path

from cmdstanpy import CmdStanModel

here = Path(__file__).parent
# CmdStan cannot compile in a folder whose name has brackets, so build a copy elsewhere.
with tempfile.TemporaryDirectory() as scratch:
    model = CmdStanModel(stan_file=shutil.copy(here / "model.stan", scratch))
    fit = model.sample(
        data=shutil.copy(here / "data.json", scratch),
        chains={chains},
        iter_sampling={draws},
        adapt_delta=0.9,
        seed={seed},
    )

summary = fit.summary()
summary.to_csv(here / "summary.csv")
print(summary[~summary.index.str.match(r"(theta|z)\\[")].to_string())
'''


def write_folder(fit: "IRTFit", folder: PathLike) -> Path:
    program = textbook_program(fit.problem)
    table = fit.data.table
    sizes = fit.idata["posterior"].sizes
    labels = {"person": table.index.tolist(), "item": table.columns.tolist()}
    labels |= {} if fit.q is None else {"dimension": fit.q.columns.tolist()}
    files = {
        "model.stan": program.source,
        "data.json": as_json(program.parsed, textbook_data(fit.problem)),
        "labels.json": json.dumps(labels, ensure_ascii=False, indent=1),
        "fit.py": _SCRIPT.format(
            model=fit.model.upper(),
            formula=formula(fit),
            chains=sizes["chain"],
            draws=sizes["draw"],
            seed=int(fit.idata.attrs["seed"]),
        ),
    }
    target = Path(folder).expanduser()
    if target.is_file():
        raise InputError(f"{folder} is a file. Name a folder to export to.")
    taken = [
        n
        for n, text in files.items()
        if (target / n).exists() and (target / n).read_bytes() != text.encode()
    ]
    if taken:
        raise InputError(
            f"{folder} already has a different {listed(taken)}. Export to a new folder."
        )
    target.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_text(target / name, text)
    return target
