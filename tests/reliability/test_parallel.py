"""Okamoto's two models: his algorithms, Stan and direct integration give one posterior."""

import arviz as az
import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, ndtr
from support import assert_rate

import stan_irt_tutor as tutor
from stan_irt_tutor.reliability import Algorithm1, Algorithm2, number_right_reliability, update

WAYS = {
    "fast": {"model": "parallel"},
    "textbook": {"model": "parallel", "program": "textbook", "draws": 2000},
    "metropolis": {"method": "metropolis", "thin": 1},
}


def scores(people, items, seed, s_E=10, missing=0.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(50, 10, (people, 1)) + rng.normal(0, s_E, (people, items))
    return np.where(rng.random(x.shape) < missing, np.nan, x)


def cut(x, at):
    return np.where(np.isnan(x), np.nan, x > at)


def moments(values, log_density):
    weights = np.exp(log_density - logsumexp(log_density))
    mean = (weights * values).sum()
    return mean, np.sqrt((weights * (values - mean) ** 2).sum())


def integrated_continuous(x):
    """Each person's scores are multivariate normal. Sum over a grid of mu, s_T and s_E."""
    mu, s_T, s_E = np.meshgrid(
        np.linspace(38, 62, 40), np.linspace(2, 25, 50), np.linspace(6, 16, 40)
    )
    total = 0
    for row in x:
        y = row[~np.isnan(row)]
        gaps, spread = y - mu[..., None], s_E**2 + len(y) * s_T**2
        form = ((gaps**2).sum(-1) - s_T**2 * gaps.sum(-1) ** 2 / spread) / s_E**2
        total = total - (form + np.log(spread) + (len(y) - 1) * np.log(s_E**2)) / 2
    return moments(s_T**2 / (s_T**2 + s_E**2 / x.shape[1]), total)


def integrated_binary(y):
    c, s_E = np.meshgrid(np.linspace(-3, 1.5, 70), np.linspace(0.2, 4, 90))
    T = np.linspace(-6, 6, 241)
    chance = ndtr((T - c[..., None]) / s_E[..., None])
    pairs, counts = np.unique(
        [((r == 1).sum(), (r == 0).sum()) for r in y], axis=0, return_counts=True
    )
    total = sum(
        count * np.log((chance**right * (1 - chance) ** wrong) @ stats.norm.pdf(T))
        for (right, wrong), count in zip(pairs, counts, strict=True)
    )
    return moments(1 / (1 + s_E**2 / y.shape[1]), total)


@pytest.mark.parametrize(
    "way", ["fast", *(pytest.param(w, marks=pytest.mark.slow) for w in list(WAYS)[1:])]
)
@pytest.mark.parametrize("binary", [False, True])
def test_each_sampler_agrees_with_direct_integration(binary, way):
    x = scores(80, 8, seed=1, missing=0.15)
    data, name = (cut(x, 45), "rho_latent") if binary else (x, "rho")
    mean, sd = integrated_binary(data) if binary else integrated_continuous(data)
    idata = tutor.fit_reliability(data, seed=1, **WAYS[way]).idata
    errors = [float(az.mcse(idata, var_names=name, method=m)[name]) for m in ("mean", "sd")]
    assert float(idata.posterior[name].mean()) == pytest.approx(mean, abs=4 * errors[0])
    assert float(idata.posterior[name].std()) == pytest.approx(sd, abs=4 * errors[1])


@pytest.mark.parametrize(("c", "expected"), [(0, 0.7462), (-1.644, 0.7125)])
def test_number_right_reliability_matches_quadrature(c, expected):
    T = np.linspace(-8, 8, 2001)
    weights, p = stats.norm.pdf(T) / stats.norm.pdf(T).sum(), ndtr((T - c) / 2)
    true = 400 * (weights @ p**2 - (weights @ p) ** 2)
    direct = true / (true + 20 * weights @ (p * (1 - p)))
    assert number_right_reliability(c, 2, 20) == pytest.approx(direct)
    assert direct == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("at", "name", "truth", "width"),
    [
        (None, "rho", 5 / 6, 0.0201),
        (50, "rho_latent", 5 / 6, 0.0237),
        (33.56, "rho_latent", 5 / 6, 0.028),
        (50, "rho", 0.7462, None),
    ],
)
def test_okamotos_examples(at, name, truth, width):
    x = scores(2000, 20, seed=1, s_E=20)
    result = tutor.fit_reliability(x if at is None else cut(x, at), "parallel", seed=1)
    draws, row = result.idata.posterior[name], result.summary().loc[name]
    assert row["mean"] == pytest.approx(truth, abs=3 * float(draws.std()))
    if width:  # the width goes as 1 - rho, which varies by 4% between data sets
        assert row["hpd_upper"] - row["hpd_lower"] == pytest.approx(
            width, rel=3 * np.sqrt(2) * 0.04
        )


@pytest.mark.full
@pytest.mark.parametrize("binary", [False, True])
def test_intervals_cover_the_truth(binary):
    hits = []
    for seed in range(300):
        rng = np.random.default_rng([seed, 0])
        s_E, c = rng.uniform(0.5, 3), rng.uniform(-1, 1)  # where the flat priors are flat
        x = scores(200, 10, seed + 1000, s_E=10 * s_E)
        result = tutor.fit_reliability(
            cut(x, 50 + 10 * c) if binary else x, "parallel", draws=400, seed=seed
        )
        row = result.summary().iloc[-1]
        hits.append(row["hpd_lower"] < 1 / (1 + s_E**2 / 10) < row["hpd_upper"])
    assert_rate(hits, 0.95)


def test_the_update_keeps_its_target_and_never_leaves_the_bounds():
    rng = np.random.default_rng(1)
    x = np.full(5000, 0.5)
    for _ in range(100):
        x = update(x, lambda x: 2 * np.log(x), 0.5, rng, bounds=(0, 1)).new
    assert stats.kstest(x, stats.beta(3, 1).cdf).pvalue > 0.001


def test_steps_come_in_okamotos_order():
    x = scores(10, 4, seed=1)
    assert [name for name, _ in Algorithm1(x).steps()] == ["s_T", "mu", "s_E", "T"]
    assert [name for name, _ in Algorithm2(cut(x, 50)).steps()] == ["s_E", "c", "T"]


def test_widths_are_tuned_in_burn_in_only_and_a_given_one_never():
    sampler = Algorithm1(scores(100, 5, seed=1), chains=4, seed=1, widths={"mu": 30})
    sampler.burn_in(500)
    tuned = dict(sampler.widths)
    _, rates = sampler.run(500)
    assert sampler.widths == tuned
    assert tuned["mu"] == 30
    assert rates.pop("mu") < 0.1
    assert all(0.3 < rate < 0.6 for rate in rates.values())


def test_draws_near_the_bound_are_pointed_out():
    noise = np.random.default_rng(1).random((100, 5)) < 0.5
    assert "near the prior's bound" in repr(
        tutor.fit_reliability(noise, "parallel", draws=400, seed=1)
    )
