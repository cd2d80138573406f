"""What a reliability result says about itself."""

from typing import TYPE_CHECKING

import numpy as np

from ..irt.priors import DEFAULTS
from ..irt.problem import SIGNED_SLOPES
from .metropolis import BOUND

if TYPE_CHECKING:
    from .result import Reliability

_MODELS = {
    ("congeneric", False): "The congeneric model gives each item its own location, loading and "
    "error, so rho is McDonald's omega. Priors, for standardised items: location ~ normal(0, 2); "
    "loading ~ normal(0, 1); error SD ~ gamma(2, 1).",
    ("congeneric", True): "The congeneric model is a 2PL whose slopes may have either sign. "
    f"Priors, on the 1.7 scale: a ~ normal{SIGNED_SLOPES}; d ~ normal{DEFAULTS['d']}.",
    ("parallel", False): "The parallel model (Okamoto's model 1) takes all items to be alike. Its "
    "priors are uniform, out to 10 SDs of the scores.",
    ("parallel", True): "The parallel model (Okamoto's model 2) takes all items to be alike. Its "
    "priors are uniform: s_E in (0, 10) and c in (-10, 10).",
}


def scores(result: "Reliability") -> dict[str, str]:
    """The coefficients that a result has, and the score that each describes."""
    named = {"rho": "the number-right score" if result.data.is_binary else "the total score"}
    if "rho_latent" in result.idata["posterior"]:
        named["rho_latent"] = "the unseen continuous total"
    return named


def account(result: "Reliability") -> list[str]:
    """The figures that go with the coefficients, and how they were got."""
    table, sizes, fit = result.data.table, result.idata["posterior"].sizes, result.fit
    if np.isnan(alpha := result.alpha):
        about_alpha = (
            "Cronbach's alpha is unavailable: some items were never answered together, or the "
            "total does not vary."
        )
    else:
        about_alpha = f"Cronbach's alpha is {alpha:.3f}."
    if alpha < 0:
        about_alpha += (
            " It is negative because the items' covariances sum below 0, as when some are reversed."
        )
    figures = (
        f"{about_alpha} The standard error of measurement is {result.sem:.3g} points. A "
        f"reliability of {result.target:g} takes about {result.items_needed():,} items like these "
        f"{table.shape[1]}."
    )
    meaning = "rho is the variance of the true total, over that plus the error variance."
    if table.isna().any(axis=None):
        meaning += " It describes a complete test, and assumes that answers are missing at random."
    if not result.data.is_binary and (table.fillna(0) % 1 == 0).all(axis=None):
        meaning += " Ratings and whole-number marks are treated as continuous."
    if fit is None:
        model = _MODELS[result.model, result.data.is_binary]
    elif result.source is fit:
        model = (
            f"It comes from the {fit.model.upper()}, with priors {fit.priors.describe(fit.model)}."
        )
    else:
        model = (
            "Not every item clearly goes with the rest, and positive slopes would overstate what "
            f"such items add. So it comes from the {fit.model.upper()} fitted again, with slopes "
            f"of either sign: a ~ normal{SIGNED_SLOPES}."
        )
    sampler = (
        "by Metropolis-within-Gibbs in NumPy"
        if result.method == "metropolis"
        else f"on the {result.engine} engine"
    )
    run = f"{sizes['chain']} chains of {sizes['draw']:,} draws {sampler}."
    return [figures, f"{meaning} {model} {run}"]


def _one_factor_misfit(result: "Reliability") -> list[str]:
    table, posterior = result.data.table, result.idata["posterior"]
    loading, error = (posterior[n].mean(("chain", "draw")).to_numpy() for n in ("loading", "error"))
    standard, seen = loading / np.hypot(loading, error), table.notna().to_numpy(dtype=float)
    pairs = np.triu(seen.T @ seen, 1) > 10
    residuals = (table.corr().to_numpy() - np.outer(standard, standard))[pairs]
    # Chance alone gives each residual a variance of up to 1 / n.
    excess = np.nansum(residuals**2 - 1.5 / (seen.T @ seen)[pairs]) / max(pairs.sum(), 1)
    if excess < 0.07**2:
        return []
    return [
        "One factor does not account for these items' correlations, which it misses by about "
        f"{excess**0.5:.2f}. Omega counts the rest as error, and may understate reliability. "
        "Analyse each group of like items by itself."
    ]


def cautions(result: "Reliability") -> list[str]:
    """Signs that the model or its priors do not suit the data."""
    if result.model == "congeneric":
        return [] if result.data.is_binary else _one_factor_misfit(result)
    table, posterior, notes = result.data.table, result.idata["posterior"], []
    variances = table.var()
    beyond_chance = table.mean().var() - 4 * (variances / table.count()).mean()
    unequal = np.log(variances.max() / variances.min()) > 0.7 + 8 / np.sqrt(table.count().min())
    if beyond_chance > 0.02 * variances.mean() or unequal:
        notes.append(
            "These items differ in mean or spread, and the parallel model counts the differences "
            'as error. Use model="congeneric".'
        )
    if result.data.is_binary:
        for name in ("s_E", "c"):
            if (share := float((abs(posterior[name].to_numpy()) > 0.8 * BOUND).mean())) > 0.005:
                notes.append(
                    f"{share:.1%} of the draws of {name} are near the prior's bound of {BOUND:g}, "
                    "so the answer depends on where that bound was put."
                )
    return notes
