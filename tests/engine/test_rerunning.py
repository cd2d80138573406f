from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr

from stan_irt_tutor import diagnose
from stan_irt_tutor.engine.tree import as_dataset
from stan_irt_tutor.inference.sampling import Request, Sampler, until_sound


def persist(memory=0.0, diverges=lambda run: False, apart=0, draws=1000, **fixed):
    """Run on AR(1) chains, whose ESS is (1 - memory) / (1 + memory) of their length."""
    calls = []

    def sample(**run):
        calls.append(run)
        x = np.random.default_rng(run["seed"]).normal(size=(4, run["draws"] * run["thin"]))
        for k in range(1, x.shape[1]):
            x[:, k] = memory * x[:, k - 1] + np.sqrt(1 - memory**2) * x[:, k]
        x = x[:, :: run["thin"]] + apart * np.arange(4)[:, None]
        flags = np.zeros(x.shape, bool)
        flags[0, 1] = diverges(run)
        groups = {"posterior": {"x": x}, "sample_stats": {"diverging": flags}}
        tree = xr.DataTree.from_dict({name: as_dataset(g) for name, g in groups.items()})
        tree.attrs["engine"] = "numpy"
        return tree

    tree = until_sound(Sampler(sample, lambda tree: tree), Request(1, 4, draws, asked=fixed)).tree
    return SimpleNamespace(idata=tree, diagnose=lambda: diagnose(tree)), calls


def test_sound_chains_are_run_once():
    assert len(persist()[1]) == 1


@pytest.mark.parametrize("draws", [1000, 1001])
def test_slow_chains_are_extended_and_no_iteration_is_run_twice(draws):
    result, calls = persist(memory=0.88, draws=draws)  # an ESS of 255 at first
    assert result.diagnose().ok
    assert dict(result.idata.posterior.sizes) == {"chain": 4, "draw": draws}
    assert sum(call["thin"] for call in calls) == result.idata.attrs["thin"] > 1
    assert len({call["seed"] for call in calls}) == len(calls) == result.idata.attrs["runs"]


def test_very_slow_chains_still_fail_after_the_last_run():
    result, calls = persist(memory=0.999)
    assert (result.diagnose().ok, len(calls), len(result.diagnose().history)) == (False, 4, 3)


def test_chains_that_sit_apart_are_not_run_longer():
    result, calls = persist(apart=1)
    assert (result.diagnose().ok, len(calls)) == (False, 1)


def test_divergences_start_afresh_with_smaller_steps():
    result, calls = persist(diverges=lambda run: run["adapt_delta"] < 0.99)
    assert [call["adapt_delta"] for call in calls] == [0.8, 0.95, 0.99]
    assert (result.diagnose().ok, result.idata.attrs["runs"]) == (True, 1)
    for text, adapt_delta in zip(result.diagnose().history, (0.8, 0.95), strict=True):
        assert f"adapt_delta={adapt_delta}, had 1 divergence" in text
    assert "An earlier run" in repr(result.diagnose())


def test_joining_hides_no_divergence():
    result, _ = persist(memory=0.88, diverges=lambda run: run["seed"] == 2, adapt_delta=0.8)
    assert result.diagnose().divergences == 1


def test_the_users_settings_stay():
    assert len(persist(memory=0.88, diverges=lambda run: True, thin=1, adapt_delta=0.8)[1]) == 1
