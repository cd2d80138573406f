"""Two unrelated groups of items give one ability two modes."""

import numpy as np
import pandas as pd
import pytest

import stan_irt_tutor as tutor
from stan_irt_tutor.inference import modes

Q = np.array([[1, 0]] * 10 + [[0, 1]] * 4)
TWO = tutor.simulate("m2pl", 400, q=Q, a=Q * [0.8, 2.5], b=0, correlation=0, seed=1)
NOTE = "fall into two groups that one ability cannot serve: 'item11', 'item12', 'item13', 'item14'"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "3pl", "draws": 200},
        {"priors": tutor.Priors(a=(-0.2, 0.6), b=(0, 2)), "draws": 200},
        {"program": "textbook", "draws": 30, "warmup": 60},
    ],
    ids=["2pl", "3pl", "lognormal", "textbook"],
)
def test_the_higher_mode_is_sampled_and_both_groups_are_named(options):
    fit = tutor.fit_irt(TWO.table, seed=1, **options)
    assert fit.items()["a"][10:].between(1.8, 4).all()
    assert repr(fit.diagnose().notes).count(NOTE) == 1


def test_the_groups_are_still_named_after_saving(tmp_path):
    fit = tutor.fit_irt(TWO.table, draws=50, seed=1)
    assert NOTE in tutor.load_fit(fit.save(tmp_path / "fit.nc")).diagnose().notes[0]


def test_a_few_steep_reversed_items_can_be_the_higher_mode():
    table = tutor.simulate("2pl", 400, a=[0.4] * 8 + [-2] * 4, d=0, seed=1).table
    assert (tutor.fit_irt(table, draws=100, seed=1).items()["a"][8:] > 1.3).all()


def test_reliability_finds_the_higher_mode_too():
    rng = np.random.default_rng(1)
    loadings = Q * [0.7, 0.95]
    error = rng.normal(size=(400, 14)) * np.sqrt(1 - (loadings**2).sum(axis=1))
    scores = rng.normal(size=(400, 2)) @ loadings.T + error
    for data, name in ((scores, "loading"), (TWO.table, "a")):
        result = tutor.fit_reliability(data, draws=200, seed=1)
        assert (result.idata.posterior[name].mean(("chain", "draw"))[10:] > 0.8).all()
        assert repr(result.diagnose().notes).count(NOTE) == 1


def test_a_dimension_that_holds_two_groups_does_not_pass():
    third = tutor.simulate("2pl", 400, 4, seed=2).table.add_prefix("other_")
    q = [[1, 0]] * 14 + [[0, 1]] * 4
    fit = tutor.fit_irt(TWO.table.join(third), "m2pl", q=q, draws=30, warmup=60, seed=1)
    assert (fit.items()["a_dim1"][10:14] > 1.5).all()
    assert "another solution" in fit.diagnose().problems[-1]
    assert NOTE in fit.diagnose().notes[0]


@pytest.mark.parametrize(
    ("gap", "visits", "settled"), [(1, 0, False), (1, 30, True), (10, 0, True)]
)
def test_a_rival_of_like_weight_must_be_visited(gap, visits, settled):
    first, second = np.array([0.8, 0.8, 0, 0]), np.array([0, 0, 0.8, 0.8])
    draws = np.array([first] * (100 - visits) + [second] * visits)
    found = modes.splits(pd.Index(list("wxyz")), [(0, first), (-gap, second)], draws)
    assert found == [modes.Split(["w", "x"], ["y", "z"], settled)]


@pytest.mark.parametrize("name", ["lsat6", "verbal_aggression", "swedish_sat"])
def test_real_tests_are_not_split(name):
    fit = tutor.fit_irt(tutor.load_dataset(name), chains=2, draws=20, seed=1)
    assert "two groups" not in repr(fit)
