import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor.engine.program import library
from stan_irt_tutor.inference.congeneric import compressed


def one_factor(loadings, people=2000, seed=1, means=0):
    rng, loadings = np.random.default_rng(seed), np.array(loadings)
    noise = rng.normal(size=(people, len(loadings))) * np.sqrt(1 - loadings**2)
    return means + rng.normal(size=(people, 1)) * loadings + noise


def omega(loadings):
    return np.sum(loadings) ** 2 / (np.sum(loadings) ** 2 + np.sum(1 - np.square(loadings)))


def assert_near(result, truth):
    assert result.rho == pytest.approx(truth, abs=3.5 * float(result.idata.posterior["rho"].std()))
    assert result.diagnose().ok


@pytest.fixture(scope="module")
def verbal():
    return tutor.load_dataset("holzinger_swineford").table[
        ["paragraph", "sentence", "word_meaning"]
    ]


@pytest.mark.parametrize(
    ("divisors", "alpha", "known"), [([3, 4, 7], 0.8827, 0.8859), (1, 0.831, 0.871)]
)
def test_holzinger_and_swinefords_verbal_tests(verbal, divisors, alpha, known):
    result = tutor.fit_reliability(verbal / divisors, seed=1)
    assert result.alpha == pytest.approx(alpha, abs=5e-4)
    assert result.rho == pytest.approx(known, abs=float(result.idata.posterior["rho"].std()) / 2)


def test_the_congeneric_program_has_the_multivariate_normal_density():
    x = one_factor([0.8, 0.6, -0.5, 0.3], people=30)
    x[np.random.default_rng(1).random(x.shape) < 0.1] = np.nan
    x = (x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0)
    draws = np.random.default_rng(2).uniform(0.3, 1, (2, 3, 4))
    points = [dict(zip(("location", "loading", "error"), draw, strict=True)) for draw in draws]

    def direct(location, loading, error):
        covariance = np.outer(loading, loading) + np.diag(error**2)
        people = sum(
            stats.multivariate_normal(location[seen], covariance[seen][:, seen]).logpdf(row[seen])
            for row, seen in zip(x, ~np.isnan(x), strict=True)
        )
        priors = (
            stats.norm(0, 2).logpdf(location)
            + stats.norm.logpdf(loading)
            + stats.gamma(2).logpdf(error)
        )
        return people + (priors + np.log(error)).sum()

    first, second = (
        at.log_density for at in library("fast", "congeneric").evaluate(compressed(x), points)
    )
    assert first - second == pytest.approx(direct(**points[0]) - direct(**points[1]), abs=1e-3)


@pytest.mark.parametrize("loadings", [[0.7] * 6, [0.1] + [0.7] * 5, [-0.7] + [0.7] * 5])
def test_omega_with_a_weak_or_reversed_first_item(loadings):
    result = tutor.fit_reliability(one_factor(loadings), seed=1)
    assert_near(result, omega(loadings))
    assert ("reverse=['item1']" in repr(result)) == (loadings[0] < 0)


def test_a_declared_reversal_reaches_every_coefficient():
    x = one_factor([0.7] * 6)
    clean = tutor.fit_reliability(x, seed=1)
    mended = tutor.fit_reliability(
        tutor.read_responses(x * [-1, 1, 1, 1, 1, 1], reverse="item1"), seed=1
    )
    assert (mended.alpha, mended.rho) == pytest.approx((clean.alpha, clean.rho))
    assert omega([0.7] * 6) == pytest.approx(0.852, abs=5e-4)


def test_the_default_stays_right_where_the_parallel_model_does_not():
    x, truth = one_factor([0.7] * 6, means=np.linspace(-1.5, 1.5, 6)), omega([0.7] * 6)
    data = tutor.simulate("2pl", 2000, a=1, b=np.linspace(-2, 2, 8), seed=1)
    theta = np.random.default_rng(1).normal(size=(10**6, 1))
    p = tutor.probability(theta, 1, np.linspace(-2, 2, 8))
    binary_truth = p.sum(1).var() / (p.sum(1).var() + (p * (1 - p)).sum(1).mean())
    for scores, true in ((x, truth), (data, binary_truth)):
        assert_near(tutor.fit_reliability(scores, seed=1), true)
        parallel = tutor.fit_reliability(scores, "parallel", seed=1)
        assert parallel.summary().loc["rho", "hpd_upper"] < true - 0.05
        assert 'Use model="congeneric"' in parallel.diagnose().notes[-1]


@pytest.mark.parametrize(
    "options", [{}, {"model": "parallel"}, {"method": "metropolis", "draws": 200}]
)
def test_the_units_of_the_scores_do_not_matter(verbal, options):
    usual = tutor.fit_reliability(verbal, seed=1, **options)
    for scale, shift in ((1000, 0), (0.001, 0), (1, 10_000)):
        other = tutor.fit_reliability(verbal * scale + shift, seed=1, **options)
        assert (other.alpha, other.rho, other.sem / scale) == pytest.approx(
            (usual.alpha, usual.rho, usual.sem)
        )


def test_people_with_missing_answers_are_kept():
    x = one_factor([0.7] * 6, people=600)
    x[np.arange(600), np.arange(600) % 6] = np.nan  # nobody is complete
    assert_near(tutor.fit_reliability(x, seed=1), omega([0.7] * 6))


def test_alpha_is_unavailable_if_a_pair_is_never_seen():
    x = one_factor([0.7] * 4, people=200)
    x[:100, 0] = x[100:, 1] = np.nan
    result = tutor.fit_reliability(x, seed=1)
    assert np.isnan(result.alpha)
    assert "alpha is unavailable" in repr(result)


def test_a_negative_alpha_is_shown_and_explained():
    result = tutor.fit_reliability(one_factor([0.8, 0.8, -0.8], people=200), draws=200, seed=1)
    assert result.alpha < 0
    assert "It is negative because" in repr(result)


def test_several_factors_are_pointed_out(verbal):
    assert "One factor does not" in repr(
        tutor.fit_reliability(tutor.load_dataset("holzinger_swineford"), seed=1)
    )
    assert "One factor does not" not in repr(
        tutor.fit_reliability(one_factor([0.6] * 9, people=60), seed=1)
    )


def test_all_that_a_result_shows(verbal):
    result = tutor.fit_reliability(verbal, cutoff=0.87, target=0.95, seed=1)
    draws, row = result.idata.posterior, result.summary().loc["rho"]
    rho = draws["rho"].to_numpy()
    assert ((row["hpd_lower"] <= rho) & (rho <= row["hpd_upper"])).mean() == pytest.approx(
        0.95, abs=1e-3
    )
    assert row["P(> 0.87)"] == result.probability_above(0.87) == (rho > 0.87).mean()
    assert result.sem == pytest.approx(verbal.sum(axis=1).std() * np.sqrt(1 - result.rho), rel=0.03)
    longer = result.items_needed() / 3
    assert longer * result.rho / (1 + (longer - 1) * result.rho) >= 0.95
    true, error = (
        draws["loading"][..., 1:].sum("item") ** 2,
        (draws["error"][..., 1:] ** 2).sum("item"),
    )
    dropped = result.if_dropped().loc["paragraph"]
    assert dropped["rho"] == pytest.approx(float((true / (true + error)).mean()))
    assert dropped["alpha"] == pytest.approx(tutor.cronbach_alpha(verbal.iloc[:, 1:]))
    assert all(
        text in result._repr_html_()
        for text in ("alpha", "treated as continuous", "<img", "dropped")
    )


def test_reliability_from_an_irt_fit(each_fit):
    result = tutor.fit_reliability(each_fit)
    draws, rng = result.definition.irt.items(result.idata.posterior), np.random.default_rng(1)
    theta = rng.normal(size=(200_000, draws.dimensions)) @ draws.root[0].T
    c = draws.extras["c"][0] if draws.extras else 0
    p = c + (1 - c) * stats.logistic.cdf(1.7 * (theta @ draws.a[0].T + draws.d[0]))
    retest = np.corrcoef((rng.random((2, *p.shape)) < p).sum(axis=2))[0, 1]
    assert float(result.idata.posterior["rho"][0, 0]) == pytest.approx(retest, abs=0.01)
    assert ("rho_latent" in result.idata.posterior) == (each_fit.model == "2pl")
    assert len(result.of_abilities()) == draws.dimensions


def test_reliability_along_the_scale(lsat_fit):
    test = lsat_fit.information([0])["test"].item()
    assert tutor.fit_reliability(lsat_fit).along_scale([0])["rho"].item() == pytest.approx(
        test / (test + 1)
    )


X = pd.DataFrame(one_factor([0.7] * 4, people=20), columns=list("wxyz"))


@pytest.mark.parametrize(
    ("data", "options", "phrase"),
    [
        (X[["w", "x"]], {}, 'use model="parallel"'),
        (X[["w"]], {"model": "parallel"}, "at least 2 items"),
        (X[:3], {}, "at least 5 people"),
        (X.assign(y=3.5), {}, "drop=['y']"),
        (X.assign(z=2 * X["w"]), {}, "copy of the other"),
        (X, {"model": "congeneric", "method": "metropolis"}, 'only for model="parallel"'),
        (X, {"method": "metropolis", "widths": {"sd": 1}}, "'s_E'"),
        (X, {"cutoff": 80}, "between 0 and 1"),
    ],
)
def test_bad_input(data, options, phrase):
    with pytest.raises(tutor.InputError, match=saying(phrase)):
        tutor.fit_reliability(data, **options)


def test_a_half_reversed_scale_keeps_its_loadings():
    loadings = np.array([0.8, -0.8] * 3)
    result = tutor.fit_reliability(one_factor(loadings, people=300), seed=1)
    found = result.idata.posterior["loading"].mean(("chain", "draw")).to_numpy()
    np.testing.assert_allclose(found * np.sign(found[0]), loadings, atol=0.15)  # 3 SEs
    assert result.diagnose().ok
    assert "One factor does not" not in repr(result)


def test_half_reversed_right_wrong_items_keep_their_slopes():
    data = tutor.simulate("2pl", 500, a=[1.2, -1.2] * 3, d=0, seed=1)
    a = tutor.fit_reliability(data, seed=1).idata.posterior["a"]
    assert (abs(a.mean(("chain", "draw"))) > 4 * a.std(("chain", "draw"))).all()


WEAK = {"weak": [0.4] * 12, "useless": [0.8] * 6 + [0] * 6, "reversed": [0.8] * 10 + [-0.8] * 2}


def number_right_truth(a):
    theta, weight = np.polynomial.hermite_e.hermegauss(61)
    p, weight = tutor.probability(theta[:, None], a), weight / weight.sum()
    true = np.cov(p.sum(axis=1), aweights=weight, ddof=0)
    return true / (true + weight @ (p * (1 - p)).sum(axis=1))


@pytest.mark.parametrize("priors", ["default", "paper"])
@pytest.mark.parametrize("a", WEAK.values(), ids=WEAK)
def test_both_routes_agree_on_a_weak_test(a, priors):
    data = tutor.simulate("2pl", 100, a=a, d=np.resize([-1, 0, 1], 12), seed=1)
    fit = tutor.fit_irt(data, priors=priors, draws=100, seed=2)
    through = tutor.fit_reliability(fit)
    assert through.rho == pytest.approx(tutor.fit_reliability(data, seed=1).rho, abs=0.01)
    assert "slopes of either sign" in " ".join(repr(through).split())


@pytest.mark.full
@pytest.mark.parametrize("a", WEAK.values(), ids=WEAK)
def test_reliability_from_a_fit_is_about_unbiased_at_100_people(a):
    fits = (
        tutor.fit_irt(tutor.simulate("2pl", 100, a=a, d=0, seed=seed), draws=20, seed=seed)
        for seed in range(40)
    )
    found = [tutor.fit_reliability(fit).rho for fit in fits]
    # A bias under half the sampling SD adds little to the error.
    assert abs(np.mean(found) - number_right_truth(a)) < np.std(found) * (0.5 + 2 / np.sqrt(40))


@pytest.mark.parametrize("model", ["3pl", pytest.param("m2pl", marks=pytest.mark.slow)])
def test_a_reversed_item_lowers_the_reliability_from_any_model(model):
    data = tutor.simulate(model, 200, 8, a=1.2, b=0, seed=1)
    table = data.table.assign(item1=1 - data.table["item1"])
    fit = tutor.fit_irt(table, model, q=data.q, draws=100, seed=1)
    result, truth, rng = tutor.fit_reliability(fit), data.truth, np.random.default_rng(1)
    root = np.linalg.cholesky(np.asarray(truth.get("correlation", np.eye(1))))
    logit = (
        1.7 * rng.normal(size=(200_000, len(root))) @ (truth["a"].values.reshape(8, -1) @ root).T
    )
    right = rng.random((2, *logit.shape)) < truth["c"].values + (1 - truth["c"].values) * expit(
        logit
    )
    retest = np.corrcoef(right[..., 1:].sum(axis=2) - right[..., 0])[0, 1]
    assert result.rho == pytest.approx(retest, abs=3 * float(result.idata.posterior["rho"].std()))
    assert np.quantile(result.idata.posterior["a"].to_numpy().reshape(4000, -1)[:, 0], 0.975) < 0


@pytest.mark.parametrize(
    "option", [{"engine": "embedded"}, {"draws": 10}, {"chains": 4}, {"thin": 2}], ids=str
)
def test_a_sampler_option_does_not_apply_to_a_finished_fit(lsat_fit, option):
    with pytest.raises(tutor.InputError, match=f"{[*option][0]}= does not apply"):
        tutor.fit_reliability(lsat_fit, **option)


@pytest.mark.parametrize(
    "option", [{"engine": "cmdstan"}, {"adapt_delta": 0.9}, {"program": "textbook"}], ids=str
)
def test_stans_options_do_not_apply_to_metropolis(option):
    with pytest.raises(tutor.InputError, match=f"{[*option][0]}= does not apply"):
        tutor.fit_reliability(X, method="metropolis", **option)
