"""The slow statistical checks of fit_irt."""

from itertools import product

import numpy as np
import pytest
from support import assert_rate, assert_same_posterior

import stan_irt_tutor as tutor

pytestmark = pytest.mark.full


CASES = list(product(["1pl", "2pl", "3pl", "m2pl", "m3pl"], ["default", "paper"], [0, 0.2]))
CASES.remove(("3pl", "paper", 0.2))  # on so few answers it does not converge, so proves nothing


@pytest.mark.parametrize(("model", "priors", "missing"), CASES)
def test_fast_and_textbook_programs_agree(model, priors, missing):
    several = model.startswith("m")
    # Slopes that clearly differ keep the textbook program out of the funnel of a small s_a.
    slopes = np.tile([0.25, 0.6, 2.2, 1.4], 2) if model in ("2pl", "3pl") else 1.2
    b = None
    if (model, priors) == ("2pl", "paper"):  # and difficulties that do, out of that of s_b
        slopes, b = np.tile([0.4, 0.7, 2.2, 1.4], 2), np.linspace(-1.8, 1.8, 8)
    q = [[1, 0]] * 3 + [[0, 1]] * 3 + [[1, 1]] if several else None
    data = tutor.simulate(
        model,
        80 if several else 200,
        7 if several else 8,
        a=slopes,
        b=b,
        q=q,
        missing=missing,
        seed=1,
    )
    # Eight items with guessing cannot keep the paper's s_a and s_b out of their funnels. A few
    # transitions then diverge at any step size, so smaller steps are not tried.
    funnels = (model, priors) == ("3pl", "paper")
    tuning = {"adapt_delta": 0.9} if funnels else {}
    fits = [
        tutor.fit_irt(data, model, priors=priors, program=program, seed=1, **tuning)
        for program in ("fast", "textbook")
    ]
    for found in (fit.diagnose() for fit in fits):
        assert found.table["r_hat"].max() < 1.01
        assert found.table[["ess_bulk", "ess_tail"]].min(axis=None) >= 400
        assert found.ok or funnels
    fast, textbook = (fit.to_arviz(theta=True) for fit in fits)
    assert_same_posterior(fast, textbook, ["a", "c", "d", "theta", *["correlation"] * several])


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl"])
def test_intervals_cover_truth_drawn_from_the_priors(model):
    """With default settings, so that fits which needed another run are among those counted."""
    hits, reruns = [], 0
    for seed in range(100):
        rng = np.random.default_rng([seed, 0])
        a, d = rng.gamma(2, 1 / 2, 1 if model == "1pl" else 6), rng.normal(0, 2, 6)
        c = rng.beta(2, 10, 6) if model == "3pl" else None
        data = tutor.simulate(model, 100, 6, a=a, d=d, c=c, seed=seed + 1000)
        fit = tutor.fit_irt(data, model, seed=seed)
        reruns += bool(fit.diagnose().history)
        tables = dict.fromkeys("abc"[: 2 + (model == "3pl")], fit.items()) | {
            "theta": fit.persons()
        }
        hits.append(
            [
                t[f"{n}_lower"].iloc[0] < data.truth[n][0] < t[f"{n}_upper"].iloc[0]
                for n, t in tables.items()
            ]
        )
    assert reruns or model != "3pl"
    for of_one_parameter in np.transpose(hits):
        assert_rate(of_one_parameter, 0.95)
    assert_rate(np.ravel(hits), 0.95)


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl"])
@pytest.mark.parametrize("name", ["lsat6", "verbal_aggression", "swedish_sat", "ecpe"])
def test_defaults_converge_on_every_example(name, model):
    assert tutor.fit_irt(tutor.load_dataset(name), model, seed=1).diagnose().problems == ()


def test_a_default_m2pl_converges_on_the_whole_ecpe():
    fit = tutor.fit_irt(tutor.load_dataset("ecpe"), "m2pl", seed=1)
    assert fit.diagnose().problems == ()
    assert fit.correlations()["correlation"].between(0.7, 0.9).all()


def assert_recovered(fit, names):
    """No error is beyond 4.5 posterior SDs, and on the whole they are the size that the SDs say."""
    draws, truth = fit.idata.posterior.to_dataset()[names], fit.data.truth
    z = (draws.mean(("chain", "draw")) - truth) / draws.std(("chain", "draw"))
    z = np.concatenate([z[name].to_numpy().ravel() for name in names])
    assert np.nanmax(abs(z)) < 4.5
    assert np.sqrt(np.nanmean(z**2)) < 1.5


def test_multidimensional_truth_is_recovered():
    q = np.vstack([np.eye(3).repeat(5, axis=0), 1 - np.eye(3)])
    correlation = [[1, 0.6, -0.2], [0.6, 1, 0.2], [-0.2, 0.2, 1]]
    fit = tutor.fit_irt(
        tutor.simulate("m2pl", 600, q=q, correlation=correlation, seed=1), "m2pl", seed=1
    )
    assert_recovered(fit, ["a", "d", "correlation"])
    assert (fit.correlations().eval("correlation_upper - correlation_lower") < 0.3).all()


@pytest.mark.parametrize(("people", "items"), [(7730, 21), (773, 210)])
def test_estimates_stay_right_at_ten_times_the_size(people, items):
    fit = tutor.fit_irt(tutor.simulate("2pl", people, items, seed=1), chains=2, draws=200, seed=1)
    assert_recovered(fit, ["a", "d"])


def test_a_true_model_is_flagged_no_more_often_than_stated():
    flagged = [
        not tutor.fit_irt(tutor.simulate("2pl", 300, 8, seed=seed), chains=2, draws=100, seed=seed)
        .predictive_check(200)
        .ok
        for seed in range(100)
    ]
    assert np.mean(flagged) <= 0.05
