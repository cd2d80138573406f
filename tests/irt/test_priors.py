"""The default priors let a weak item look weak, and other priors mean what they say."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import FIXTURES, saying

import stan_irt_tutor as tutor
from stan_irt_tutor.analysis.cautions import useless
from stan_irt_tutor.models.model import Model
from stan_irt_tutor.models.textbook import textbook_data, textbook_program

MIRT = pd.read_csv(FIXTURES / "mirt.csv").set_index(["data", "item"])["a"]


@pytest.mark.parametrize(
    "name",
    [
        *("weak", "lsat6"),
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("swedish_sat", "swedish_sat_600", "ecpe", "ecpe_600")
        ),
    ],
)
def test_every_slope_that_mirt_finds_positive_is_within_two_sds(name):
    if name == "weak":
        data = FIXTURES / "weak_items.csv"
    else:
        whole = name.removesuffix("_600")
        data = tutor.load_dataset(whole).select(persons=None if name == whole else 600)
    a = tutor.fit_irt(data, draws=400, seed=1).idata.posterior["a"]
    z = (a.mean(("chain", "draw")).to_series() - MIRT[name]) / a.std(("chain", "draw")).to_series()
    assert z.notna().all()
    assert z[MIRT[name] > 0].abs().max() < 2


@pytest.mark.parametrize("model", ["2pl", "3pl"])
def test_coin_flips_are_named_at_any_difficulty(model):
    table, rng = tutor.simulate(model, 600, 10, seed=1).table, np.random.default_rng(2)
    coins = {f"coin{p}": (rng.random(600) < p / 100).astype(float) for p in (3, 15, 50, 90, 97)}
    fit = tutor.fit_irt(table.assign(**coins), model, draws=300, seed=1)
    assert list(fit.data.table.columns[useless(fit.item_draws)]) == list(coins)
    assert "May be useless: 'coin3'" in " ".join(fit.diagnose().notes)


def test_a_prior_on_b_is_the_normal_that_it_names():
    """An item that nobody answered keeps its prior."""
    table = pd.DataFrame(np.nan, range(2), list("xyz"))
    table["x"], table["z"] = [0, 1], [1, 0]
    priors = tutor.Priors(a=(-0.2, 0.6), b=(1, 2))
    draws = tutor.fit_irt(tutor.Responses(table), priors=priors, seed=1).idata.posterior
    a, b = (draws[name].sel(item="y").to_numpy().ravel()[::10] for name in "ab")
    assert stats.kstest(np.log(a), stats.norm(-0.2, 0.6).cdf).pvalue > 0.001
    assert stats.kstest(b, stats.norm(1, 2).cdf).pvalue > 0.001


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl"])
def test_the_textbook_program_takes_a_prior_on_b_with_its_jacobian(model):
    priors = tutor.Priors(a=(0.1, 0.5), b=(1, 3), **({"c": 0.2} if model == "3pl" else {}))
    data = tutor.simulate(model, 4, 3, seed=1)
    chosen = Model.for_data(data, model, priors)
    y, rng, gaps = data.table.to_numpy(), np.random.default_rng(1), []
    for _ in range(3):
        a = rng.uniform(0.3, 2, () if model == "1pl" else 3)
        theta, b = rng.normal(size=4), rng.normal(size=3)
        point = {"theta": theta, "a": np.array(a), "d": -a * b}
        (found,) = textbook_program(chosen).evaluate(textbook_data(chosen, data), [point])
        chance = tutor.probability(theta[:, None], a, b, chosen.fixed["c"])
        exact = stats.bernoulli.logpmf(y, chance).sum() + stats.norm.logpdf(theta).sum()
        exact += stats.norm(0.1, 0.5).logpdf(np.log(a)).sum()  # Stan samples log a
        exact += stats.norm(1 * -a, 3 * a).logpdf(point["d"]).sum()  # what b's prior implies
        gaps.append(found.log_density - exact)
    assert np.ptp(gaps) < 1e-9


@pytest.mark.parametrize(
    ("model", "given"),
    [("2pl", {"c": 0.2}), ("m2pl", {"c": (2, 8)}), ("3pl", {"lkj": 1}), ("m3pl", {"b": (0, 1)})],
)
def test_a_prior_that_the_model_lacks_is_refused(model, given):
    with pytest.raises(tutor.InputError, match=saying(f"Priors({[*given][0]}=)", model)):
        tutor.fit_irt(tutor.simulate(model, 20, 6, seed=1), model, priors=tutor.Priors(**given))


@pytest.mark.parametrize(
    "given",
    [
        *({"a": (0, 0)}, {"a": 1}, {"c": 1}, {"c": "x"}, {"lkj": 0}, {"a_gamma": (0, 1)}),
        *({"d": (0, np.inf)}, {"b": (0, 1), "d": (0, 1)}, {"a": (0, 1), "a_gamma": (2, 2)}),
    ],
    ids=str,
)
def test_priors_that_mean_nothing_are_refused(given):
    with pytest.raises(tutor.InputError, match=f"{[*given][0]}="):
        tutor.Priors(**given)


def test_a_fits_priors_are_complete_and_can_be_used_again(guessing_fit):
    assert guessing_fit.priors == tutor.Priors(a_gamma=(2, 2), d=(0, 2), c=(2, 10))
    assert guessing_fit.priors.completed("3pl") == guessing_fit.priors
