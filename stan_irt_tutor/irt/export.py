"""Write a folder that repeats a fit with cmdstanpy alone."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.inputs import as_json
from ..engine.settings import Settings
from ..errors import InputError, listed
from ..files import PathLike, write_text
from .pointwise_stan import with_log_lik
from .tables import formula
from .textbook import textbook, textbook_data, textbook_program

if TYPE_CHECKING:
    from .fit import IRTFit

_TUNING = ("warmup", "adapt_delta", "max_depth")
# What the fast programs ran with, unless asked, in fits that do not record what was asked.
_UNASKED = {"warmup": (75, 250), "adapt_delta": (0.8,)}
_FILE_SUFFIXES = (".stan", ".json", ".py", ".zip", ".gz", ".tar", ".nc", ".csv", ".xlsx", ".html")

_SCRIPT = '''"""Fit the {model} in model.stan to data.json. Needs cmdstanpy and CmdStan.

{formula}. labels.json names the people and items in order.

For LOO, run `python -i fit.py`, and then:

    import arviz as az
    az.loo(az.from_cmdstanpy(fit, log_likelihood="log_lik"))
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
{settings}    )

summary = fit.summary()
summary = summary[~summary.index.str.startswith("log_lik")]
summary.to_csv(here / "summary.csv")
print(summary[~summary.index.str.match(r"(theta|z)\\[")].to_string())
'''


def write_folder(fit: "IRTFit", folder: PathLike) -> Path:
    program = textbook_program(fit.problem)
    table = fit.data.table
    settings = "".join(f"        {name}={x!r},\n" for name, x in _sampler_settings(fit).items())
    labels = {"person": table.index.tolist(), "item": table.columns.tolist()}
    labels |= {} if fit.q is None else {"dimension": fit.q.columns.tolist()}
    files = {
        "model.stan": with_log_lik(program.parsed),
        "data.json": as_json(program.parsed, textbook_data(fit.problem)),
        "labels.json": json.dumps(labels, ensure_ascii=False, indent=1),
        "fit.py": _SCRIPT.format(
            model=fit.model.upper(),
            formula=formula(fit),
            settings=settings,
        ),
    }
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


def _sampler_settings(fit: "IRTFit") -> dict[str, Any]:
    """The fit's settings, in cmdstanpy's words."""
    about, sizes = fit.idata.attrs, fit.idata["posterior"].sizes
    tuning, thin = _tuning(fit), int(about["thin"])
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


def _tuning(fit: "IRTFit") -> dict[str, Any]:
    """A fast program's own tuning suits only its start near the mode, so it is not passed on."""
    about = fit.idata.attrs
    used = {name: about[name] for name in _TUNING if name in about}
    if about["program"] == "textbook":
        kept = used
    elif "asked" in about:
        kept = json.loads(about["asked"])
    else:
        kept = {name: x for name, x in used.items() if x not in _UNASKED.get(name, ())}
    _, suited = textbook(fit.problem)
    return {name: getattr(Settings, name) for name in _TUNING} | suited | kept
