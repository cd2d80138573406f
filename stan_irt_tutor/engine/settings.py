"""Sampler settings, in our words and in each engine's."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError, whole_number


@dataclass(frozen=True)
class Settings:
    """How to run NUTS.

    Attributes
    ----------
    chains, draws, warmup
        The number of chains, and each one's kept and discarded iterations.
    adapt_delta
        The acceptance rate to aim for. Higher means smaller steps and fewer divergences.
    max_depth
        A trajectory has at most `2 ** max_depth` steps.
    thin
        Keep one iteration in this many. Each chain still returns `draws`.
    save_warmup
        Also return the groups `warmup_posterior` and `warmup_sample_stats`.
    inits
        Starting values for every parameter: one dict, or one for each chain.
    inv_metric, step_size
        Where adaptation starts: variances, or a covariance matrix, on the unconstrained scale.
    """

    chains: int = 4
    draws: int = 1000
    warmup: int = 1000
    adapt_delta: float = 0.8
    max_depth: int = 10
    thin: int = 1
    save_warmup: bool = False
    inits: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    inv_metric: np.ndarray | None = None
    step_size: float | None = None

    def __post_init__(self) -> None:
        limits = {"chains": 64, "draws": 10**6, "warmup": 10**6, "max_depth": 20, "thin": 1000}
        for name, most in limits.items():
            whole_number(name, getattr(self, name), 0 if name == "warmup" else 1, most)
        if not (isinstance(self.adapt_delta, float | np.floating) and 0 < self.adapt_delta < 1):
            raise InputError(f"adapt_delta={self.adapt_delta!r} must lie between 0 and 1.")
        if self.inv_metric is not None:
            object.__setattr__(self, "inv_metric", np.asarray(self.inv_metric, float))
        if isinstance(self.inits, Sequence) and len(self.inits) != self.chains:
            raise InputError(f"inits has {len(self.inits)} entries for {self.chains} chains.")

    def _common(self) -> dict[str, Any]:
        dense = self.inv_metric is not None and self.inv_metric.ndim == 2
        inits = [self.inits] * self.chains if isinstance(self.inits, Mapping) else self.inits
        return {
            "chains": int(self.chains),
            # Four at once even on two cores: they finish together, and the bar stays truthful.
            "parallel_chains": min(int(self.chains), max(4, os.cpu_count() or 1)),
            "thin": self.thin,
            "save_warmup": self.save_warmup,
            "inits": inits and [dict(start) for start in inits],
            "metric": "dense_e" if dense else "diag_e",
            "inv_metric": self.inv_metric,
            "step_size": self.step_size,
            "adapt_engaged": self.warmup > 0,
            "refresh": max(1, (self.warmup + self.draws * self.thin) // 50),
        }

    def for_embedded(self) -> dict[str, Any]:
        return self._common() | {
            "samples": self.draws * self.thin,
            "warmup": self.warmup,
            "delta": self.adapt_delta,
            "max_depth": self.max_depth,
        }

    def for_cmdstan(self, no_parameters: bool) -> dict[str, Any]:
        options = self._common() | {"iter_sampling": self.draws * self.thin}
        if no_parameters:
            kept = ("chains", "parallel_chains", "thin", "refresh", "iter_sampling")
            return {name: options[name] for name in kept} | {"fixed_param": True}
        return options | {
            "iter_warmup": self.warmup,
            "adapt_delta": self.adapt_delta if self.warmup else None,
            "max_treedepth": self.max_depth,
        }
