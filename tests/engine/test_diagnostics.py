import arviz as az
import numpy as np
import pytest
from scipy import signal

import stan_irt_tutor as tutor


def tree(draws, diverging=0):
    flags = np.arange(draws[..., 0].size).reshape(draws.shape[:2]) < diverging
    return az.from_dict({"posterior": {"x": draws}, "sample_stats": {"diverging": flags}})


@pytest.fixture
def draws():
    return np.random.default_rng(1).normal(size=(4, 1000, 2))


def test_independent_draws_pass_and_a_constant_is_left_out(draws):
    draws[..., 1] = 0
    found = tutor.diagnose(tree(draws))
    assert found.ok
    assert list(found.table.index) == ["x[0]"]


def test_one_chain_never_passes(draws):
    assert "One chain" in tutor.diagnose(tree(draws.reshape(1, -1, 2))).problems[0]


@pytest.mark.parametrize("stuck", [lambda x: x + 1, lambda x: 0 * x], ids=["shifted", "frozen"])
def test_a_chain_that_is_stuck_fails(draws, stuck):
    draws[0, :, 1] = stuck(draws[0, :, 1])
    assert "disagree about 'x[1]'" in tutor.diagnose(tree(draws)).problems[0]


def test_short_chains_and_divergences_fail_with_a_next_step(draws):
    assert "draws=" in tutor.diagnose(tree(draws[:, :50])).problems[-1]
    assert "adapt_delta" in tutor.diagnose(tree(draws, diverging=1)).problems[0]


def test_nan_fails(draws):
    draws[0, 0, 0] = np.nan
    assert not tutor.diagnose(tree(draws)).ok


def wandering(seed=2):
    return np.random.default_rng(seed).normal(0, 0.1, (4, 1000)).cumsum(axis=1)


@pytest.mark.parametrize("form", [lambda x: x, lambda x: np.exp(x * [1, -1])], ids=["sum", "ratio"])
def test_an_unfixed_scale_is_not_told_to_run_longer(draws, form):
    found = tutor.diagnose(tree(form(0.2 * draws + wandering()[..., None])))
    assert "does not fix its scale" in found.problems[0]
    assert "draws=" not in repr(found)


def test_mirror_images_are_not_told_to_run_longer(draws):
    found = tutor.diagnose(tree(draws + np.array([5, 5, -5, -5])[:, None, None]))
    assert "more than one solution" in found.problems[0]
    assert "draws=" not in repr(found)


@pytest.mark.parametrize("seed", range(10))
def test_quantities_that_are_just_slow_are_told_to_run_longer(seed):
    noise = np.random.default_rng(seed).normal(size=(4, 1000, 8))
    assert "draws=" in repr(tutor.diagnose(tree(signal.lfilter([1], [1, -0.99], noise, axis=1))))


def test_a_real_model_with_no_origin():
    source = """data { int P, J, N; array[N] int person, item, y; }
    parameters { real mu, m_b; vector[P] theta; vector[J] b; }
    model {
      theta ~ normal(mu, 1); b ~ normal(m_b, 1); y ~ bernoulli_logit(theta[person] - b[item]);
    }"""
    data = tutor.simulate("1pl", 30, 5, seed=1).stan_data()
    drifting = tutor.Program(source).sample(data, draws=300, warmup=200, max_depth=6, seed=1)
    assert "does not fix its scale" in tutor.diagnose(drifting).problems[0]


@pytest.mark.parametrize("engine", ["embedded", pytest.param("cmdstan", marks=pytest.mark.full)])
def test_thinning_hides_no_divergence(engine):
    """With no adaptation and no generated quantities, both runs make the same transitions."""
    data = tutor.simulate("3pl", 10, 3, seed=1).stan_data()
    run = {"engine": engine, "warmup": 0, "step_size": 1.1, "seed": 1}
    whole = tutor.textbook("3pl").sample(data, draws=500, **run)
    thinned = tutor.textbook("3pl").sample(data, draws=100, thin=5, **run)
    np.testing.assert_array_equal(thinned.posterior["a"], whole.posterior["a"][:, ::5])
    every, kept = (int(fit.sample_stats["diverging"].sum()) for fit in (whole, thinned))
    assert tutor.diagnose(thinned).divergences == every > kept
    assert f"{every:,} of 2,000 transitions" in tutor.diagnose(thinned).problems[-1]


def test_what_is_not_a_tree_or_not_in_it_is_explained(draws, lsat_fit):
    with pytest.raises(tutor.InputError, match="its own .diagnose"):
        tutor.diagnose(lsat_fit)
    with pytest.raises(tutor.InputError, match="no 'theta'"):
        tutor.diagnose(tree(draws), "theta")
