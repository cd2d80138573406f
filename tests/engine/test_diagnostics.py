import arviz as az
import numpy as np
import pytest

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
