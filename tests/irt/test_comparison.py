import tracemalloc

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from support import FIXTURES, saying

import stan_irt_tutor as tutor
from stan_irt_tutor.analysis import psis


def test_loo_and_waic_match_r():
    mu = 0.6 * stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    log_lik = stats.norm.logpdf(np.array([-6, -3, -1, 0, 0.4, 2, 4])[:, None], mu, 1.5)
    expected = pd.read_csv(FIXTURES / "loo.csv")[list(psis.COLUMNS)]
    np.testing.assert_allclose(psis.criteria(log_lik), expected, atol=1e-8)


def test_the_log_likelihood_is_the_models_and_arviz_gets_our_loo(each_fit):
    idata, long = each_fit.to_arviz(theta=True, log_lik=True), each_fit.data.long()
    at = idata.posterior.isel(chain=1, draw=5)
    theta, a = (at[name].to_numpy().reshape(len(at[name]), -1) for name in ("theta", "a"))
    chance = at["c"].values + (1 - at["c"].values) * expit(1.7 * (theta @ a.T + at["d"].values))
    expected = stats.bernoulli.logpmf(long["y"], chance[long["person"] - 1, long["item"] - 1])
    np.testing.assert_allclose(idata.log_likelihood["y"][1, 5], expected, atol=1e-9)
    theirs = az.loo(idata.isel(response=slice(60), missing_dims="ignore"), pointwise=True, reff=1)
    # We follow R, whose smoothing differs from ArviZ's by far less than Monte Carlo error.
    np.testing.assert_allclose(each_fit.loo()["elpd_loo"][:60], theirs.elpd_i, atol=0.01)


def marginal(fit, y):
    """One pattern's chance for each draw, by Gauss-Hermite quadrature."""
    draws, (z, weight) = fit.item_draws, np.polynomial.hermite_e.hermegauss(40)
    nodes = np.array(np.meshgrid(*[z] * draws.dimensions)).reshape(draws.dimensions, -1)
    weights = np.prod(np.meshgrid(*[weight / weight.sum()] * draws.dimensions), axis=0).ravel()
    chance = expit(1.7 * (draws.a @ draws.root @ nodes + draws.d[..., None]))
    return np.where(y[:, None] == 1, chance, 1 - chance)[:, ~np.isnan(y)].prod(axis=1) @ weights


@pytest.mark.slow
def test_leaving_out_a_person_matches_exact_refits():
    table = tutor.simulate("2pl", 40, 5, seed=1).table
    ours = tutor.fit_irt(table, draws=4000, seed=1).loo("person")
    for person in [*range(4), ours["p_loo"].idxmax()]:
        chances = marginal(
            tutor.fit_irt(table.drop(person), draws=4000, seed=2), table.loc[person].to_numpy()
        )
        error = np.sqrt(2) * chances.std() / chances.mean() / np.sqrt(4000)  # ESS of a quarter
        assert ours.loc[person, "elpd_loo"] == pytest.approx(np.log(chances.mean()), abs=4 * error)


def test_two_abilities_are_integrated_out_accurately(two_dimensional_fit):
    terms = two_dimensional_fit.loo("person").iloc[0]
    direct = marginal(two_dimensional_fit, two_dimensional_fit.data.table.to_numpy()[0])
    assert terms["elpd_loo"] + terms["p_loo"] == pytest.approx(np.log(direct.mean()), abs=0.01)


@pytest.fixture(scope="module")
def fits():
    data = tutor.simulate("3pl", 1000, a=np.tile([0.4, 1, 2], 4), c=0.2, seed=1)
    return {m: tutor.fit_irt(data, m, draws=150, seed=1) for m in ("1pl", "3pl")}


@pytest.mark.parametrize("unit", ["response", "person"])
def test_the_table_and_its_verdict(fits, unit):
    table = tutor.compare(fits, unit=unit)
    assert list(table.index) == ["3pl", "1pl"]
    np.testing.assert_allclose(table[["looic", "waic"]], -2 * table[["elpd_loo", "elpd_waic"]])
    gap = fits["1pl"].loo(unit)["elpd_loo"] - fits["3pl"].loo(unit)["elpd_loo"]
    assert table.loc["1pl", "se_diff"] == pytest.approx(np.sqrt(len(gap) * gap.var()))
    assert "3pl predicts clearly better" in table.verdict
    assert unit in repr(table)


def test_no_clear_difference_and_the_order_of_rows_does_not_matter(lsat_fit):
    other = tutor.fit_irt(lsat_fit.data.table.iloc[::-1, ::-1], "2pl", seed=2)
    table = tutor.compare({"one": lsat_fit, "other": other}, unit="person")
    assert "no clear difference" in table.verdict
    assert table["se_diff"].max() < 1


def test_fits_of_different_data_are_refused(fits, lsat_fit):
    with pytest.raises(tutor.InputError, match="different data"):
        tutor.compare({"a": fits["1pl"], "b": lsat_fit})
    table = lsat_fit.data.table.copy()
    table.iloc[0, 0] = 1 - table.iloc[0, 0]
    with pytest.raises(tutor.InputError, match=saying("responses differ")):
        tutor.compare({"a": tutor.fit_irt(table, draws=20), "b": lsat_fit})


def test_loo_never_holds_the_whole_log_likelihood(fits):
    whole = 8 * fits["3pl"].theta.shape[0] * fits["3pl"].data.table.size
    tracemalloc.start()
    fits["3pl"].loo()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < whole / 2


def test_the_checks_flag_a_1pl_on_3pl_data_and_pass_the_3pl(fits):
    assert not fits["1pl"].predictive_check().ok
    assert "does not reproduce" in fits["1pl"].predictive_check().verdict
    assert "find no misfit" in fits["3pl"].predictive_check().verdict
    assert fits["3pl"].predictive_check().ok


def test_the_checks_flag_one_dimension_on_two():
    data = tutor.simulate("m2pl", 600, 12, correlation=0.4, seed=1)
    check = tutor.fit_irt(data, draws=150, seed=1).predictive_check()
    assert "odds ratios" in check.verdict
    counts = pd.crosstab(data.table["item1"], data.table["item2"]).to_numpy() + 0.5
    ratio = counts[0, 0] * counts[1, 1] / (counts[0, 1] * counts[1, 0])
    assert check.pairs.loc[("item1", "item2"), "observed"] == pytest.approx(np.log(ratio), abs=1e-5)
