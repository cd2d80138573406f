"""The fast programs' shortcuts and Jacobians, against the same things worked out plainly."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, log_expit, logsumexp
from support import assert_same_posterior

import stan_irt_tutor as tutor
from stan_irt_tutor.analysis.quadrature import Patterns, Ruler
from stan_irt_tutor.engine.program import library
from stan_irt_tutor.inference import one_ability, several_abilities
from stan_irt_tutor.inference.sampling import Request
from stan_irt_tutor.models.model import Model


def marginal_log_posterior(y, a, d, c, guessing):
    """Over a and d, with the default priors and 1,201 evenly spaced abilities."""
    theta = np.linspace(-6, 6, 1201)
    knows = expit(1.7 * (a[:, None] * theta + d[:, None]))
    chance = (c[:, None] + (1 - c[:, None]) * knows).clip(max=1 - 1e-16)
    joint = (y == 1) @ np.log(chance) + (y == 0) @ np.log1p(-chance) - theta**2 / 2
    prior = stats.gamma(2, scale=1 / 2).logpdf(a) + stats.norm(0, 2).logpdf(d)
    prior += stats.beta(2, 10).logpdf(c) if guessing else 0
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
def test_batches_keep_the_posterior(model, people, items, missing):
    data = tutor.simulate(model, people, items, missing=missing, seed=1)
    sampler = one_ability.IntegratedSampler(Model.for_data(data, model), data.table, 1, 1)
    assert not sampler.batches.used.all()
    run = sampler.settings | {
        "chains": 1,
        "draws": 30,
        "seed": 1,
        "keep": ["a", "d", "c", "log_jacobian"],
    }
    tree = sampler(**run).sel(chain=0)
    exact = [
        marginal_log_posterior(data.table.to_numpy(), *draw, model == "3pl")
        for draw in zip(*(tree.posterior[name].to_numpy() for name in "adc"), strict=True)
    ]
    gaps = tree.sample_stats["lp"] - tree.posterior["log_jacobian"] - exact
    assert gaps.std() < one_ability.TOLERANCE


@pytest.mark.slow
@pytest.mark.parametrize(("model", "priors"), [("2pl", "default"), ("3pl", "paper")])
def test_the_diagonal_metric_gives_the_posterior_of_the_dense_one(model, priors, monkeypatch):
    data, fits = tutor.simulate(model, 300, 15, a=np.tile([0.5, 1, 2], 5), seed=1), []
    for most in (one_ability.MOST_DENSE, 0):
        monkeypatch.setattr(one_ability, "MOST_DENSE", most)
        fits.append(tutor.fit_irt(data, model, priors=priors, seed=1).idata)
    assert not fits[0].posterior.equals(fits[1].posterior)
    assert_same_posterior(*fits, ["a", "c", "d"])


@pytest.mark.parametrize("items", [25, 26, 51])
@pytest.mark.parametrize("model", ["m2pl", "m3pl"])
def test_several_abilities_count_every_item_once(model, items):
    data = tutor.simulate(model, 12, items, missing=0.1, seed=1)
    paper, y, gaps = Model.for_data(data, model, "paper"), data.table.to_numpy(), []
    points = several_abilities.several_abilities(paper, data, Request(1)).settings["inits"]
    given = several_abilities.fast_data(paper, data.table)
    for point in library("fast", "mirt").evaluate(given, points, seed=1):
        a, c, d, slope, theta = (point.values[n] for n in ("a", "c", "d", "slope", "theta"))
        chance = c + (1 - c) * expit(1.7 * (theta @ a.T + d))
        exact = np.log(chance[y == 1]).sum() + np.log1p(-chance[y == 0]).sum()
        exact += stats.lognorm(0.5).logpdf(slope).sum() + stats.norm(0, 2).logpdf(d).sum()
        exact += stats.beta(2, 5).logpdf(c).sum() if model == "m3pl" else 0
        gaps.append(point.log_density - point.values["log_density"] - exact)
    assert np.ptp(gaps) < 1e-8


def log_determinant(program, given, point, moved, results):
    """Of the change from the parameters `moved` to `results(values)`, by central differences."""
    points, step = [], 1e-5
    for name in moved:
        for shift in step * np.eye(point[name].size):
            shift = shift.reshape(point[name].shape)
            points += [point | {name: point[name] + sign * shift} for sign in (1, -1)]
    found = np.array([results(at.values) for at in program.evaluate(given, points, seed=1)])
    return np.linalg.slogdet((found[::2] - found[1::2]) / (2 * step))[1]


SMALL = tutor.simulate("2pl", 12, 6, missing=0.1, seed=1)


@pytest.mark.parametrize(
    ("model", "priors", "signed"),
    [
        *((model, priors, False) for model in ("1pl", "2pl", "3pl") for priors in (None, "paper")),
        ("3pl", tutor.Priors(c=0.2), False),
        ("3pl", None, True),
    ],
)
def test_the_jacobian_with_one_ability(model, priors, signed):
    chosen = replace(Model.for_data(SMALL, model, priors), signed=signed)
    sampler = one_ability.IntegratedSampler(chosen, SMALL.table, 1, 1)
    given, rng, gaps = sampler.stan_data(), np.random.default_rng(1), []
    slopes, floors = given["A"], given["C"]

    def results(values):
        return np.r_[values["a"][:slopes], values["d"], values["c"][:floors]]

    for _ in range(3):
        point = {"raw": rng.normal(0, 0.7, slopes + 6 + floors), "none": np.empty((6, 0))}
        sizes = {"m_b": given["paper"], "s_b": given["paper"], "s_a": given["paper"] * (slopes > 0)}
        point |= {name: rng.uniform(0.2, 1, size) for name, size in sizes.items()}
        stated = sampler.program.evaluate(given, [point], seed=1)[0].values["log_jacobian"]
        gaps.append(stated - log_determinant(sampler.program, given, point, ["raw"], results))
    assert np.ptp(gaps) < 1e-6


@pytest.mark.parametrize(
    ("model", "priors", "signed"),
    [*((m, p, False) for m in ("m2pl", "m3pl") for p in (None, "paper")), ("m3pl", None, True)],
)
def test_the_jacobian_with_several_abilities(model, priors, signed):
    q = [[1, 0]] * 3 + [[0, 1]] * 2 + [[1, 1]]
    chosen = replace(Model.for_data(SMALL, model, priors, q), signed=signed)
    program, given, gaps = (
        library("fast", "mirt"),
        several_abilities.fast_data(chosen, SMALL.table),
        [],
    )

    def results(values):
        return np.r_[values["slope"], values["d"], values["c"][: given["C"]], values["theta"].flat]

    for point in several_abilities.several_abilities(chosen, SMALL, Request(1, 3)).settings[
        "inits"
    ]:
        at = program.evaluate(given, [point], seed=1)[0].values
        abilities = stats.multivariate_normal(cov=at["correlation"]).logpdf(at["theta"]).sum()
        moved = log_determinant(program, given, point, ["a_raw", "ease", "c_raw", "z"], results)
        gaps.append(at["log_density"] - abilities - moved)
    assert np.ptp(gaps) < 1e-6


@pytest.mark.parametrize("ease", [0, 3])
def test_the_marginal_likelihood_of_the_longest_test_does_not_underflow(ease):
    """Random answers to steep items are far less likely than 1e-308."""
    y = np.random.default_rng(1).integers(0, 2, (3, 1000)).astype(float)
    items = Model("2pl", tutor.Priors()).items(
        {"a": np.full(1000, 2.0), "d": np.linspace(-4, 4, 1000) + ease}
    )
    theta = np.linspace(-6, 6, 2001)
    logit = 1.7 * (2 * theta + items.d.T)
    joint = y @ log_expit(logit) + (1 - y) @ log_expit(-logit) + stats.norm.logpdf(theta)
    found = Patterns.of(pd.DataFrame(y))
    ours = found.marginal(items, Ruler(items).grid(0.4))[0, found.of_person]
    np.testing.assert_allclose(ours, logsumexp(joint, axis=1) + np.log(0.006), atol=1e-3)
