"""Write a folder that repeats a fit with cmdstanpy alone."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import Any

from xarray import DataTree

from ..data.responses import Responses
from ..engine.inputs import as_json, dump
from ..engine.program import Values
from ..engine.settings import Settings
from ..engine.source import Source
from ..errors import InputError, listed
from ..files import PathLike, write_text
from ..inference.irt_samplers import TEXTBOOK_TUNING
from ..inference.sampling import TUNING

# What the fast programs ran with, unless asked, in fits that do not record what was asked.
_UNASKED = {"warmup": (75, 250), "adapt_delta": (0.8,)}
_FILE_SUFFIXES = (".stan", ".json", ".py", ".zip", ".gz", ".tar", ".nc", ".csv", ".xlsx", ".html")

_LOO = """
For LOO, run `python -i fit.py`, and then:

    import arviz as az
    az.loo(az.from_cmdstanpy(fit, log_likelihood="log_lik"))
"""
_INITS = '        inits=json.loads((here / "inits.json").read_bytes()),\n'
_SCRIPT = '''"""Fit the model in model.stan to data.json. Needs cmdstanpy and CmdStan.

{about}
labels.json names the people and items in order.
{loo}"""

{json}import shutil
import tempfile
from pathlib import Path

from cmdstanpy import CmdStanModel

here = Path(__file__).parent
# CmdStan cannot compile in a folder whose name has brackets, so build a copy elsewhere.
with tempfile.TemporaryDirectory() as scratch:
    model = CmdStanModel(stan_file=shutil.copy(here / "model.stan", scratch))
    fit = model.sample(
        data=shutil.copy(here / "data.json", scratch),
{settings}    )

summary = fit.summary()
summary = summary[~summary.index.str.startswith("log_lik")]
summary.to_csv(here / "summary.csv")
print(summary[~summary.index.str.match(r"(theta|z|T|F)\\[")].to_string())
'''


@dataclass(frozen=True)
class Bundle:
    """A program and all that it needs. `starts` are for one whose random starts can go astray."""

    about: str
    source: str
    stan_data: dict[str, Any]
    responses: Responses
    dimensions: list[str] = field(default_factory=list)
    starts: list[Values] = field(default_factory=list)


def _files(bundle: Bundle, idata: DataTree) -> dict[str, str]:
    table, source = bundle.responses.table, Source(bundle.source)
    labels = {"person": table.index.tolist(), "item": table.columns.tolist()}
    labels |= {"dimension": bundle.dimensions} if bundle.dimensions[1:] else {}
    settings = "".join(f"        {name}={x!r},\n" for name, x in _sampler_settings(idata).items())
    script = _SCRIPT.format(
        about=fill(bundle.about, 96),
        loo=_LOO * ("log_lik" in source.declared("generated quantities")),
        json="import json\n" * bool(bundle.starts),
        settings=settings + _INITS * bool(bundle.starts),
    )
    return {
        "model.stan": bundle.source,
        "data.json": as_json(source, bundle.stan_data),
        "labels.json": json.dumps(labels, ensure_ascii=False, indent=1),
        "fit.py": script,
    } | ({"inits.json": dump(bundle.starts)} if bundle.starts else {})


def write(folder: PathLike, bundle: Bundle, idata: DataTree) -> Path:
    files = _files(bundle, idata)
    target = Path(folder).expanduser()
    if target.is_file():
        raise InputError(f"{folder} is a file. Name a folder to export to.")
    if target.suffix.lower() in _FILE_SUFFIXES and not target.is_dir():
        raise InputError(
            f"An export is a folder of several files, and {target.suffix} promises one file. Name "
            f"it {str(Path(folder).with_suffix(''))!r}."
        )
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


def _sampler_settings(idata: DataTree) -> dict[str, Any]:
    """The fit's settings, in cmdstanpy's words."""
    about, sizes = idata.attrs, idata["posterior"].sizes
    tuning, thin = _tuning(idata), int(about["thin"])
    warmup = int(tuning["warmup"])
    adapting = {"adapt_delta": float(tuning["adapt_delta"])} if warmup else {"adapt_engaged": False}
    return {
        "chains": sizes["chain"],
        "iter_warmup": warmup,
        "iter_sampling": sizes["draw"] * thin,
        "thin": thin,
        **adapting,
        "max_treedepth": int(tuning["max_depth"]),
        "seed": int(about["seed"]),
    }


def _tuning(idata: DataTree) -> dict[str, Any]:
    """A fast program's own tuning suits only its start near the mode, so it is not passed on."""
    about = idata.attrs
    used = {name: about[name] for name in TUNING if name in about}
    if about["program"] != "fast":
        kept = used
    elif "asked" in about:
        kept = json.loads(about["asked"])
    else:
        kept = {name: x for name, x in used.items() if x not in _UNASKED.get(name, ())}
    return {name: getattr(Settings, name) for name in TUNING} | TEXTBOOK_TUNING | kept
