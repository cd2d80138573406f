from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import saying

import stan_irt_tutor as tutor


def test_the_lsats_known_values_lie_inside_our_intervals(lsat_fit):
    items = lsat_fit.items(scale=1)
    known = {
        "a": [0.825, 0.723, 0.890, 0.689, 0.657],
        "b": [-3.360, -1.370, -0.280, -1.866, -3.124],
    }
    for name, values in known.items():
        assert ((items[f"{name}_lower"] < values) & (values < items[f"{name}_upper"])).all()
    assert lsat_fit.diagnose().ok


def test_the_scale_changes_a_and_d_and_is_labelled(lsat_fit):
    usual, plain = lsat_fit.items(), lsat_fit.items(scale=1)
    np.testing.assert_allclose(plain[["a", "d", "b"]], usual[["a", "d", "b"]] * [1.7, 1.7, 1])
    assert "1.7 scale" in repr(usual)
    assert "on the 1 scale" in repr(plain)
    draws = lsat_fit.idata.posterior
    np.testing.assert_allclose(draws["d"], -draws["a"] * draws["b"])


def test_abilities_match_direct_integration(guessing_fit):
    fit, theta = guessing_fit, np.linspace(-7, 7, 701)
    a, b, c = (fit.idata.posterior[name].to_numpy().reshape(-1, 8, 1) for name in "abc")
    chance = c + (1 - c) * expit(1.7 * a * (theta - b))
    for person in range(3):
        y = fit.data.table.to_numpy()[person][:, None]
        density = np.where(np.isnan(y), 1, np.where(y == 1, chance, 1 - chance)).prod(axis=1)
        density *= np.exp(-(theta**2) / 2)
        mass = (density / density.sum(axis=1, keepdims=True)).mean(axis=0)
        mean = mass @ theta
        sd, row = np.sqrt(mass @ theta**2 - mean**2), fit.persons().iloc[person]
        assert (row["theta"], row["theta_sd"]) == pytest.approx((mean, sd), abs=0.05 * sd)
        assert fit.theta[:, person].mean() == pytest.approx(mean, abs=4 * sd / np.sqrt(4000))
    assert len(np.unique(fit.theta[:, 0])) > 3900  # not snapped to nodes


def test_a_perfect_score_outranks_a_zero_in_every_chain(lsat_fit):
    people = lsat_fit.persons()
    theta = lsat_fit.to_arviz(theta=True).posterior["theta"].mean("draw")
    assert (
        theta.sel(person=people["score"].idxmax()) > theta.sel(person=people["score"].idxmin())
    ).all()
    assert np.isfinite(people.to_numpy()).all()


def test_information_adds_up(guessing_fit):
    table = guessing_fit.information([-1, 0, 1])
    draws = guessing_fit.idata.posterior
    direct = tutor.information(0, draws["a"], draws["b"], draws["c"]).sum(axis=-1)
    assert table.loc[0, "test"] == pytest.approx(direct.mean(), abs=4 * direct.std() / np.sqrt(400))
    np.testing.assert_allclose(table.iloc[:, 4:].sum(axis=1), table["se"] ** -2)


def test_a_fit_shows_its_scale_priors_engine_and_verdict(each_fit):
    for text in (repr(each_fit), each_fit._repr_html_()):
        assert all(word in text for word in ("1.7", "gamma", "embedded", "R-hat", "divergences"))


def test_the_same_seed_gives_the_same_fit(lsat_fit):
    again = tutor.fit_irt(tutor.dataset_file("lsat6"), "2PL", seed=1)
    assert again.items().equals(lsat_fit.items())
    assert again.persons().equals(lsat_fit.persons())


def test_with_100_people_c_is_said_to_be_mostly_prior():
    fit = tutor.fit_irt(tutor.simulate("3pl", 100, 10, seed=1), "3pl", draws=200, seed=1)
    assert "c is mostly prior" in repr(fit)


@pytest.mark.parametrize("program", ["fast", "textbook"])
def test_c_can_be_fixed(program):
    data = tutor.simulate("3pl", 40, 4, seed=1)
    fit = tutor.fit_irt(
        data, "3pl", priors=tutor.Priors(c=0.25), program=program, draws=50, warmup=100
    )
    assert (fit.items()["c"] == 0.25).all()


def test_a_reversed_item_and_a_constant_one_are_named():
    table = tutor.simulate("2pl", 500, 8, a=1.2, b=0, seed=1).table
    fit = tutor.fit_irt(table.assign(item1=1 - table["item1"], item2=1), draws=200, seed=1)
    notes = " ".join(fit.diagnose().notes)
    assert "May be useless: 'item1'" in notes
    assert "same score on 'item2'" in notes


def test_what_reading_set_aside_shows_on_the_fit(tmp_path):
    table = tutor.simulate("2pl", 200, 5, seed=1).table.assign(unused=np.nan)
    table.assign(again=table["item1"]).to_csv(tmp_path / "class.csv", index=False)
    fit = tutor.fit_irt(tmp_path / "class.csv", draws=30, seed=1)
    notes = " ".join(tutor.load_fit(fit.save(tmp_path / "fit.nc")).diagnose().notes)
    assert "'unused'" in notes
    assert "'again'" in notes


@pytest.mark.parametrize("fault", [lambda x: x + (np.arange(800) < 200), np.sort])
def test_one_badly_sampled_ability_among_many_is_found(two_dimensional_fit, fault):
    tree, theta = (
        two_dimensional_fit.idata.copy(),
        np.random.default_rng(1).normal(size=(800, 150, 2)),
    )
    theta[:, 77, 1] = fault(theta[:, 77, 1])
    tree["abilities"] = (
        tree["abilities"].to_dataset().copy(data={"theta": theta.reshape(4, 200, 150, 2)})
    )
    found = replace(two_dimensional_fit, idata=tree).diagnose()
    assert found.table["r_hat"].idxmax() == "theta[77, dim2]"
    assert "theta[77, dim2]" in found.problems[0]


def test_one_chain_never_passes():
    assert not tutor.fit_irt(tutor.load_dataset("lsat6"), "1pl", chains=1, seed=1).diagnose().ok


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ({"model": "4pl"}, "'3pl'"),
        ({"priors": "flat"}, "'paper'"),
        ({"iter": 5}, "'warmup'"),
        ({"model": "m2pl"}, "needs q="),
        ({"q": np.ones((5, 1))}, "takes no q"),
        ({"data": [[1], [0]]}, "at least 2"),
        ({"data": [[1, 3], [0, 2], [4, 1]]}, "must be 0 or 1"),
    ],
)
def test_bad_arguments(arguments, phrase):
    with pytest.raises(tutor.InputError, match=saying(phrase)):
        tutor.fit_irt(**{"data": tutor.load_dataset("lsat6")} | arguments)


def booklets():
    data = tutor.simulate("2pl", 600, 30, seed=1)
    first = 3 * (np.arange(600)[:, None] % 10)
    return data.table.where((np.arange(30) - first) % 30 < 9), data.truth


@pytest.mark.slow
@pytest.mark.parametrize("case", ["30 people", "3 items", "70% missing by design"])
def test_small_and_sparse_designs_work(case):
    small = tutor.simulate("2pl", *((30, 10) if case == "30 people" else (500, 3)), seed=1)
    table, truth = booklets() if "missing" in case else (small.table, small.truth)
    fit = tutor.fit_irt(table, seed=1)
    assert fit.diagnose().ok
    draws = fit.idata.posterior["d"]
    assert (
        abs(draws.mean(("chain", "draw")) - truth["d"]) < 4 * draws.std(("chain", "draw"))
    ).all()


class TestSeveralDimensions:
    def test_slopes_are_zero_where_q_is_and_mdisc_follows(self, two_dimensional_fit):
        draws, q = two_dimensional_fit.idata.posterior, two_dimensional_fit.q
        assert ((draws["a"].to_numpy() > 0) == q.to_numpy()).all()
        np.testing.assert_allclose(
            draws["b"], -draws["d"] / np.sqrt((draws["a"] ** 2).sum("dimension"))
        )
        assert {"theta_dim1", "theta_dim2_sd"} <= set(two_dimensional_fit.persons())

    def test_shuffling_q_changes_nothing(self, two_dimensional_fit):
        fit = two_dimensional_fit
        again = tutor.fit_irt(
            fit.data.table, "m2pl", q=fit.q.sample(frac=1, random_state=1), draws=200, seed=1
        )
        assert again.items().equals(fit.items())

    @pytest.mark.parametrize(
        "rows",
        [[[1, 1]] * 6, [[1, 0]] * 3 + [[1, 1]] * 3, [[1, 0]] * 5 + [[0, 1]]],
        ids=["all ones", "nested", "lone item"],
    )
    def test_a_q_that_cannot_identify_is_refused(self, rows):
        with pytest.raises(tutor.InputError, match="cannot identify"):
            tutor.fit_irt(tutor.simulate("2pl", 20, 6, seed=1), "m2pl", q=rows)

    def test_a_thin_dimension_gets_a_note(self):
        q = pd.DataFrame([[1, 0]] * 4 + [[0, 1]] * 2, columns=["x", "y"])
        fit = tutor.fit_irt(tutor.simulate("m2pl", 30, q=q, seed=1), "m2pl", draws=30, seed=1)
        assert "Fewer than 3 items measure 'y'" in repr(fit)
