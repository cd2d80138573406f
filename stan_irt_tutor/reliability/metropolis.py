"""Okamoto's two Metropolis-within-Gibbs algorithms, written to be read beside his steps.

Every array has a row for each chain, so that the chains and the people all move at once.
"""

from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ..data.reading import as_responses
from ..engine.progress import Bar
from ..errors import InputError, listed, whole_number
from ..models.reliability import UNIFORM_REACH as BOUND

BEST_RATE = 0.44  # the acceptance rate at which a random walk in one dimension is quickest
_BATCH = 25  # sweeps between changes of width

type Density = Callable[[np.ndarray], np.ndarray]


class Move(NamedTuple):
    """One Metropolis update: from `old` to `proposal`, ending at `new`."""

    old: np.ndarray
    proposal: np.ndarray
    log_ratio: np.ndarray
    accepted: np.ndarray
    new: np.ndarray


def update(
    old: np.ndarray,
    log_density: Density,
    width: float,
    rng: np.random.Generator,
    bounds: tuple[float, float] | None = None,
) -> Move:
    """Propose a normal step for each element, and accept it with chance min(1, density ratio).

    Parameters
    ----------
    old
        The current values.
    log_density
        The log density of each element, up to a constant.
    width
        The SD of a step.
    rng
        The source of random numbers.
    bounds
        Limits beyond which no proposal is accepted.
    """
    proposal = old + width * rng.standard_normal(old.shape)
    if bounds is None:
        log_ratio = log_density(proposal) - log_density(old)
    else:
        inside = (bounds[0] < proposal) & (proposal < bounds[1])
        log_ratio = log_density(np.where(inside, proposal, old)) - log_density(old)
        log_ratio[~inside] = -np.inf
    accepted = np.log(rng.random(old.shape)) < log_ratio
    return Move(old, proposal, log_ratio, accepted, np.where(accepted, proposal, old))


class Algorithm:
    """What the two algorithms share: updating each unknown in turn, and tuning the widths.

    Parameters
    ----------
    data
        Responses, a DataFrame, an array or a file.
    chains, seed
        The number of chains, which start apart, and the seed of their random numbers.
    widths
        The SD of the proposals for any of the unknowns. The others are tuned during burn-in.

    Attributes
    ----------
    state
        The current value of each unknown, in the order in which they are updated.
    """

    state: dict[str, np.ndarray]
    widths: dict[str, float]
    bounds: dict[str, tuple[float, float]]

    def __init__(
        self,
        data: Any,
        chains: int = 1,
        seed: int | None = None,
        widths: Mapping[str, float] | None = None,
    ) -> None:
        table = self._table(data).dropna(how="all")
        self.items, self.answered = table.shape[1], table.count(axis=1).to_numpy(dtype=float)
        self.rng = np.random.default_rng(seed)
        self._begin(table.to_numpy(), (whole_number("chains", chains, 1, 64), 1))
        self.fixed = dict(widths or {})
        for name, width in self.fixed.items():
            if name not in self.state or not isinstance(width, Real) or not 0 < width < np.inf:
                raise InputError(
                    f"widths has {name!r}: {width!r}. Give positive numbers for any of "
                    f"{listed(self.state)}."
                )
        self.widths |= self.fixed

    def _table(self, data: Any) -> Any:
        return as_responses(data).table

    def _begin(self, scores: np.ndarray, shape: tuple[int, int]) -> None:
        raise NotImplementedError

    def conditional(self, name: str) -> Density:
        """The log posterior as a function of one unknown, with the others where they are.

        Parameters
        ----------
        name
            That unknown: a key of `state`.
        """
        raise NotImplementedError

    def rho(self) -> np.ndarray:
        """Okamoto's coefficient at the current state of each chain."""
        true, error = self.state.get("s_T", 1.0) ** 2, self.state["s_E"] ** 2
        return (true / (true + error / self.items))[:, 0]

    def steps(self) -> Iterator[tuple[str, Move]]:
        """One sweep, pausing after each update."""
        for name, old in self.state.items():
            density, width = self.conditional(name), self.widths[name]
            move = update(old, density, width, self.rng, self.bounds.get(name))
            self.state[name] = move.new
            yield name, move

    def burn_in(self, sweeps: int) -> None:
        """Sweep while tuning. Widths that went on changing would bias the draws.

        Parameters
        ----------
        sweeps
            How many.
        """
        for batch, first in enumerate(range(0, sweeps, _BATCH)):
            _, rates = self.run(min(_BATCH, sweeps - first))
            for name in self.widths.keys() - self.fixed.keys():
                self.widths[name] *= np.exp(3 * (rates[name] - BEST_RATE) / np.sqrt(1 + batch))

    def run(self, draws: int, thin: int = 1) -> tuple[dict[str, np.ndarray], dict[str, float]]:
        """Draws of all but the true scores, by chain and draw, and the acceptance rates.

        Parameters
        ----------
        draws
            How many to keep from each chain.
        thin
            Sweeps for each kept draw.
        """
        chains = len(self.state["T"])
        kept = {name: np.empty((chains, draws)) for name in self.state if name != "T"}
        accepted = dict.fromkeys(self.state, 0.0)
        with Bar("Sweeping") as bar:
            for sweep in range(draws * thin):
                for name, move in self.steps():
                    accepted[name] += int(np.count_nonzero(move.accepted)) / move.accepted.size
                for name, values in kept.items():
                    values[:, sweep // thin] = self.state[name][:, 0]
                bar.update(sweep / (draws * thin))
        return kept, {name: total / (draws * thin) for name, total in accepted.items()}


def _total(values: np.ndarray) -> np.ndarray:
    """Add up over people."""
    return np.add.reduce(values, axis=1, keepdims=True)


class Algorithm1(Algorithm):
    """Continuous scores: X = T + E, with T ~ normal(mu, s_T) and E ~ normal(0, s_E)."""

    def _begin(self, scores: np.ndarray, shape: tuple[int, int]) -> None:
        # A person's scores matter only through their mean and their spread around it.
        self.means, self.responses = np.nanmean(scores, axis=1), self.answered.sum()
        self.within = np.nansum((scores - self.means[:, None]) ** 2)
        centre, sd, people = np.nanmean(scores), np.nanstd(scores, ddof=1), len(scores)
        self.bounds = {
            "s_T": (0, BOUND * sd),
            "mu": (centre - BOUND * sd, centre + BOUND * sd),
            "s_E": (0, BOUND * sd),
        }
        self.state = {
            "s_T": sd * self.rng.uniform(0.3, 1.2, shape),
            "mu": centre + sd * self.rng.uniform(-0.5, 0.5, shape),
            "s_E": sd * self.rng.uniform(0.3, 1.2, shape),
            "T": self.means + np.zeros(shape),
        }
        counts = {"s_T": people, "mu": people, "s_E": self.responses, "T": self.items}
        self.widths = {name: 1.5 * sd / np.sqrt(count) for name, count in counts.items()}

    def conditional(self, name: str) -> Density:
        s_T, mu, s_E, T = self.state.values()
        people = len(self.means)
        if name == "s_T":
            squares = _total((T - mu) ** 2)
            return lambda s_T: -people * np.log(s_T) - squares / (2 * s_T**2)
        if name == "mu":
            mean = _total(T) / people
            return lambda mu: -people * (mu - mean) ** 2 / (2 * s_T**2)
        if name == "s_E":
            squares = self.within + _total(self.answered * (self.means - T) ** 2)
            return lambda s_E: -self.responses * np.log(s_E) - squares / (2 * s_E**2)
        prior, data = -0.5 / s_T**2, -0.5 / s_E**2 * self.answered
        return lambda T: prior * (T - mu) ** 2 + data * (self.means - T) ** 2


class Algorithm2(Algorithm):
    """Right-wrong scores: an answer is right if T + E > c, with T ~ normal(0, 1)."""

    def _table(self, data: Any) -> Any:
        return as_responses(data, scores="binary").table

    def _begin(self, scores: np.ndarray, shape: tuple[int, int]) -> None:
        self.right = np.nansum(scores, axis=1)
        self.wrong = self.answered - self.right
        ease = ndtri((self.right + 0.5) / (self.answered + 1))
        self.bounds = {"s_E": (0, BOUND), "c": (-BOUND, BOUND)}
        self.state = {
            "s_E": self.rng.uniform(1, 3, shape),
            "c": -np.clip(2 * ease.mean(), -9, 9) + self.rng.uniform(-0.5, 0.5, shape),
            "T": 1.5 * (ease - ease.mean()) + np.zeros(shape),
        }
        narrow = 8 / np.sqrt(self.answered.sum())
        self.widths = {"s_E": 2 * narrow, "c": narrow, "T": 1.0}

    def _log_likelihood(self, s_E: np.ndarray, c: np.ndarray, T: np.ndarray) -> np.ndarray:
        """For each person. Clipping keeps both logs finite, and moves no chance by over 1e-15."""
        chance = ndtr((T - c) / s_E).clip(1e-300, 1 - 1e-15)
        return self.right * np.log(chance) + self.wrong * np.log(1 - chance)

    def conditional(self, name: str) -> Density:
        s_E, c, T = self.state.values()
        if name == "s_E":
            return lambda s_E: _total(self._log_likelihood(s_E, c, T))
        if name == "c":
            return lambda c: _total(self._log_likelihood(s_E, c, T))
        return lambda T: self._log_likelihood(s_E, c, T) - T**2 / 2
