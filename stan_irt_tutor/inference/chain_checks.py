"""Whether chains can be trusted, as values. `results/diagnosis.py` puts them into words."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from xarray import DataTree

from ..display import Table
from ..errors import InputError, suggestion
from . import mixing
from .modes import Split

MAX_RHAT = 1.01  # as Vehtari and others (2021) advise
MIN_ESS = 400  # their advice too; the Monte Carlo error is then a twentieth of the posterior SD
OFTEN_CUT_SHORT = 0.01  # of trajectories; fewer cost little time
CHECKED_ABILITIES = 100  # all are screened, and this many get the full, slower checks


class EarlierRun(NamedTuple):
    """A run that failed its checks, and was replaced or else extended."""

    adapt_delta: float
    divergences: int
    r_hat: float
    ess: float
    replaced: bool


@dataclass(frozen=True)
class ChainChecks:
    """What the draws show. `table` has each quantity's R-hat, and its bulk and tail ESS."""

    table: Table
    chains: int
    transitions: int
    divergences: int | None
    cut_short: bool  # trajectories often reached the maximum depth
    apart: bool  # each chain mixes well, in a place of its own
    ridge: tuple[str, ...]  # two quantities that wander together, if there are such
    history: list[EarlierRun]
    splits: list[Split]

    @property
    def disagreeing(self) -> pd.Index:
        """The quantities whose R-hat is too high, worst first."""
        r_hat = self.table["r_hat"]
        return r_hat[~(r_hat < MAX_RHAT) & (self.chains > 1)].sort_values().index[::-1]

    @property
    def scarce(self) -> pd.Index:
        """The quantities with too few effective draws, worst first."""
        ess = self.table[["ess_bulk", "ess_tail"]].min(axis=1, skipna=False)
        return ess[~(ess >= MIN_ESS)].sort_values().index

    @property
    def too_short(self) -> bool:
        """Whether the chains fail in a way that longer ones might cure."""
        return bool(self.disagreeing.size or self.scarce.size) and not (self.apart or self.ridge)


def check_chains(idata: DataTree, var_names: Sequence[str] | None = None) -> ChainChecks:
    from arviz_stats.base import array_stats

    labels, draws = quantities(idata, var_names)
    if var_names is None and "abilities" in idata.children:
        people, abilities = _slowest_abilities(idata)
        labels, draws = labels + people, np.concatenate([draws, abilities])
    _, chains, length = draws.shape
    table = Table(np.nan, labels, ["r_hat", "ess_bulk", "ess_tail"])
    with np.errstate(all="ignore"):
        if labels and length >= 4:
            table["r_hat"] = array_stats.rhat(draws) if chains > 1 else np.nan
            table["ess_bulk"] = array_stats.ess(draws)
            table["ess_tail"] = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
        stuck = mixing.stuck(draws, table["ess_bulk"].to_numpy())
        apart = bool(stuck.size) and mixing.sit_apart(draws[stuck[0]])
        ridge = tuple(labels[stuck[k]] for k in mixing.ridge(draws[stuck]) or ())

    about = idata.attrs
    recorded = idata["sample_stats"].data_vars if "sample_stats" in idata.children else {}
    # az.from_cmdstanpy leaves a saved warm-up at the front of the statistics.
    flags = {name: x[:, -length:] for name, x in recorded.items() if x.dtype == bool}
    divergences = int(flags["diverging"].sum()) if "diverging" in flags else None
    transitions = chains * length
    if divergences is not None and "divergences" in about:  # counted before thinning
        divergences, transitions = int(about["divergences"]), transitions * int(about["thin"])
    cut_short = bool(np.mean(flags.get("reached_max_treedepth", 0)) > OFTEN_CUT_SHORT)
    history = [EarlierRun(**run) for run in json.loads(about.get("history", "[]"))]
    splits = [Split(**split) for split in json.loads(about.get("splits", "[]"))]
    return ChainChecks(
        table, chains, transitions, divergences, cut_short, apart, ridge, history, splits
    )


def _slowest_abilities(idata: DataTree) -> tuple[list[str], np.ndarray]:
    """The labels and draws of the sampled abilities that are likeliest to fail the checks."""
    theta = idata["abilities"]["theta"]
    draws = theta.to_numpy().reshape(*theta.shape[:2], -1).transpose(2, 0, 1)
    worst = mixing.slowest(draws, CHECKED_ABILITIES)
    person, dimension = np.divmod(worst, theta.shape[3])
    places = zip(
        theta["person"].to_numpy()[person], theta["dimension"].to_numpy()[dimension], strict=True
    )
    return [f"theta[{who}, {on}]" if on else f"theta[{who}]" for who, on in places], draws[worst]


def quantities(idata: DataTree, names: Sequence[str] | None) -> tuple[list[str], np.ndarray]:
    """A label for each quantity that varies, and their draws by quantity, chain and draw."""
    posterior = idata["posterior"].dataset
    shape = (posterior.sizes["chain"], posterior.sizes["draw"])
    labels, columns = [], []
    for name in [names] if isinstance(names, str) else names or map(str, posterior.data_vars):
        if name not in posterior:
            raise InputError(f"The posterior has no {name!r}.{suggestion(name, posterior)}")
        variable = posterior[name].transpose(..., "chain", "draw")
        values, axes = variable.to_numpy(), [variable[d].to_numpy() for d in variable.dims[:-2]]
        for index in np.ndindex(values.shape[:-2]):
            if (
                np.ptp(values[index].astype(float)) > 1e-12 * abs(values[index]).max()
                or np.isnan(values[index]).any()
            ):
                place = ", ".join(str(axis[k]) for axis, k in zip(axes, index, strict=True))
                labels.append(f"{name}[{place}]" if place else name)
                columns.append(values[index])
    return labels, np.array(columns, dtype=float).reshape(len(columns), *shape)
