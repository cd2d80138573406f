"""The shortcuts that only long tests take, against likelihoods worked out the plain way."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp
from support import assert_same_posterior

import stan_irt_tutor as tutor
from stan_irt_tutor.engine.program import library
from stan_irt_tutor.irt import integrated, multidimensional
from stan_irt_tutor.irt.problem import Problem


def marginal_log_posterior(y, a, d, c, guessing):
    """Over a and d, with the default priors and 1,201 evenly spaced abilities."""
    theta = np.linspace(-6, 6, 1201)
    knows = expit(1.7 * (a[:, None] * theta + d[:, None]))
    chance = (c[:, None] + (1 - c[:, None]) * knows).clip(max=1 - 1e-16)
    joint = (y == 1) @ np.log(chance) + (y == 0) @ np.log1p(-chance) - theta**2 / 2
    prior = stats.lognorm(0.6, scale=np.exp(-0.2)).logpdf(a) + stats.norm(0, 2).logpdf(-d / a)
    prior += (stats.beta(2, 10).logpdf(c) if guessing else 0) - np.log(a)
    return logsumexp(joint, axis=1).sum() + prior.sum()


@pytest.mark.parametrize(
    ("model", "people", "items", "missing"),
    [
        ("2pl", 400, 120, 0),
        ("3pl", 400, 50, 0.3),
        ("2pl", 25, 150, 0),
        pytest.param("2pl", 200, 1000, 0, marks=pytest.mark.slow),
    ],
)
def test_blocks_keep_the_posterior(model, people, items, missing):
    data = tutor.simulate(model, people, items, missing=missing, seed=1)
    sampler, settings = integrated.one_dimension(Problem.checked(data, model, None, None), 1, 1)
    assert not sampler.blocks.used.all()
    run = settings | {"chains": 1, "draws": 30, "seed": 1, "keep": ["a", "d", "c", "log_jacobian"]}
    tree = sampler(**run).sel(chain=0)
    exact = [
        marginal_log_posterior(data.table.to_numpy(), *draw, model == "3pl")
        for draw in zip(*(tree.posterior[name].to_numpy() for name in "adc"), strict=True)
    ]
    gaps = tree.sample_stats["lp"] - tree.posterior["log_jacobian"] - exact
    assert gaps.std() < integrated.TOLERANCE


@pytest.mark.slow
@pytest.mark.parametrize(("model", "priors"), [("2pl", "default"), ("3pl", "paper")])
def test_the_diagonal_metric_gives_the_posterior_of_the_dense_one(model, priors, monkeypatch):
    data, fits = tutor.simulate(model, 300, 15, a=np.tile([0.5, 1, 2], 5), seed=1), []
    for most in (integrated.MOST_DENSE, 0):
        monkeypatch.setattr(integrated, "MOST_DENSE", most)
        fits.append(tutor.fit_irt(data, model, priors=priors, seed=1).idata)
    assert not fits[0].posterior.equals(fits[1].posterior)
    assert_same_posterior(*fits, ["a", "c", "d"])


@pytest.mark.parametrize("items", [25, 26, 51])
@pytest.mark.parametrize("model", ["m2pl", "m3pl"])
def test_several_abilities_count_every_item_once(model, items):
    data = tutor.simulate(model, 12, items, missing=0.1, seed=1)
    problem, y, gaps = Problem.checked(data, model, "paper", None), data.table.to_numpy(), []
    points = multidimensional.several_dimensions(problem, 4, 1)[1]["inits"]
    given = multidimensional.fast_data(problem)
    for point in library("fast", "mirt").evaluate(given, points, seed=1):
        a, c, d, slope, theta = (point.values[n] for n in ("a", "c", "d", "slope", "theta"))
        chance = c + (1 - c) * expit(1.7 * (theta @ a.T + d))
        exact = np.log(chance[y == 1]).sum() + np.log1p(-chance[y == 0]).sum()
        exact += stats.lognorm(0.5).logpdf(slope).sum() + stats.norm(0, 2).logpdf(d).sum()
        exact += stats.beta(2, 5).logpdf(c).sum() if model == "m3pl" else 0
        gaps.append(point.log_density - point.values["log_density"] - exact)
    assert np.ptp(gaps) < 1e-8
