import re
import subprocess

import numpy as np
import pytest
from scipy import stats
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor.engine import toolchain
from stan_irt_tutor.engine.builds import Build
from stan_irt_tutor.engine.process import JobFailed

COIN = """
data { int<lower=0> N; array[N] int<lower=0, upper=1> y; }
parameters { real<lower=0, upper=1> p; }
model { y ~ bernoulli(p); }
generated quantities {
  vector[N] log_lik;
  for (n in 1 : N) log_lik[n] = bernoulli_lpmf(y[n] | p);
  matrix[2, 3] m = [[1, 2, 3], [4, 5, 6]];
  int next = bernoulli_rng(p);
}
"""
FLIPS = {"N": 10, "y": [1] * 7 + [0] * 3}
ENGINES = ["embedded", pytest.param("cmdstan", marks=pytest.mark.slow)]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_fit_is_a_tree_with_the_known_posterior(engine):
    import arviz as az

    idata = tutor.Program(COIN).sample(FLIPS, engine=engine, seed=1, save_warmup=True, warmup=300)
    error = float(az.mcse(idata, var_names="p")["p"])
    assert float(idata.posterior["p"].mean()) == pytest.approx(
        stats.beta(8, 4).mean(), abs=4 * error
    )
    assert idata.posterior["m"][0, 0].to_numpy().tolist() == [[1, 2, 3], [4, 5, 6]]
    assert idata.posterior["next"].dtype == int
    assert idata.log_likelihood["log_lik"].shape == (4, 1000, 10)
    assert idata.warmup_posterior["p"].shape == (4, 300)
    assert {"diverging", "energy", "tree_depth"} <= set(idata.sample_stats.data_vars)
    assert idata.attrs["engine"] == engine
    if engine == "cmdstan":
        executable, _ = tutor.Program(COIN).build.find()
        info = subprocess.check_output([executable, "info"], text=True)
        assert idata.attrs["cmdstan"] == ".".join(re.findall(r"stan_version_\w+ = (\d+)", info))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_seed_fixes_the_draws(engine):
    first, again, other = (
        tutor.Program(COIN).sample(FLIPS, engine=engine, seed=seed, draws=50).posterior["p"]
        for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert not np.array_equal(first[0], first[1])


@pytest.mark.parametrize("engine", ENGINES)
def test_bad_data_get_the_line(engine):
    with pytest.raises(tutor.StanError, match=saying("line 2", "y", "bounds")):
        tutor.Program(COIN).sample({"N": 1, "y": [2]}, engine=engine)


@pytest.mark.slow
def test_the_default_engine_is_cmdstan_only_once_built(any_engine):
    tutor.Program(COIN).build.make()
    assert tutor.Program(COIN).sample(FLIPS, draws=10).attrs["engine"] == "cmdstan"
    assert tutor.Program(COIN + "// new").sample(FLIPS, draws=10).attrs["engine"] == "embedded"


def test_builds_are_keyed_by_source_and_options(tmp_path, monkeypatch):
    monkeypatch.setenv("STAN_IRT_TUTOR_CACHE", str(tmp_path))
    builds = [Build("m", "a", False), Build("m", "b", False), Build("m", "a", True)]
    files = {build.stan_file() for build in builds}
    assert len(files) == 3
    assert all(file.is_relative_to(tmp_path) for file in files)


@pytest.fixture
def offline(tmp_path, monkeypatch, any_engine):
    def no_network(*_, **__):
        raise JobFailed("cannot connect")

    monkeypatch.setenv("STAN_IRT_TUTOR_CACHE", str(tmp_path))
    monkeypatch.setattr(toolchain, "candidates", list)
    monkeypatch.setattr(toolchain, "call", no_network)


def test_offline_the_embedded_engine_works_and_cmdstan_says_what_to_do(offline, capsys):
    assert tutor.Program(COIN).sample(FLIPS, draws=10).attrs["engine"] == "embedded"
    with pytest.raises(tutor.CmdStanUnavailable, match=saying("stan-irt-tutor setup", "embedded")):
        tutor.Program(COIN).sample(FLIPS, engine="cmdstan")
    assert tutor.use_cmdstan(required=False) is False
    assert "Going on without CmdStan" in capsys.readouterr().out


def test_a_program_saves_and_loads(tmp_path):
    file = tutor.Program(COIN).save(tmp_path / "coin.stan")
    assert tutor.Program.from_file(file).source.strip() == COIN.strip()


@pytest.mark.parametrize(
    "setting", [{"chains": 0}, {"draws": 1.5}, {"adapt_delta": 1}, {"seed": -1}, {"engine": "x"}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(tutor.InputError, match=next(iter(setting))):
        tutor.Program(COIN).sample(FLIPS, **setting)


@pytest.mark.parametrize("keep", ["next", ["next"], ("next",)])
def test_keep_takes_one_name_or_several(keep):
    assert list(tutor.Program(COIN).sample(FLIPS, keep=keep, draws=5).posterior) == ["next"]


def test_labels_and_starts_are_used():
    labels = {"dims": {"m": ["row", "column"]}, "coords": {"row": ["u", "v"]}}
    still = {"warmup": 0, "step_size": 1e-9, "max_depth": 1, "draws": 1}
    posterior = tutor.Program(COIN).sample(FLIPS, inits={"p": 0.3}, **labels, **still).posterior
    assert posterior["m"].sel(row="v")[0, 0].to_numpy().tolist() == [4, 5, 6]
    np.testing.assert_allclose(posterior["p"], 0.3, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        ({"keep": "nxt"}, ["keep", "'nxt'", "mean 'next'"]),
        ({"keep": ["p", "y"]}, ["keep", "'y'"]),
        ({"keep": []}, ["keep", "empty"]),
        ({"dims": {"M": ["a", "b"]}}, ["dims", "'M'"]),
        ({"dims": {"m": ["a"]}}, ["'m'", "2 different names"]),
        ({"dims": {"m": "ab"}}, ["'m'", "list"]),
        ({"dims": {"m": ["a", "p"]}}, ["'p'", "taken"]),
        ({"dims": {"m": ["a", "b"], "log_lik": ["a"]}}, ["'a'", "10 and 2"]),
        ({"coords": {"row": [1, 2]}}, ["coords", "'row'"]),
        ({"coords": {"m_dim_1": [1, 2]}}, ["2 labels", "3 places"]),
        ({"coords": ["row"]}, ["coords", "dict"]),
        ({"inits": {"p": 0.5, "q": 1}}, ["inits", "'q'"]),
        ({"inits": [{"p": 0.5}, {"next": 1}], "chains": 2}, ["inits", "'next'"]),
        ({"inits": {"p": [0.5, 0.5]}}, ["inits", "(2,)"]),
        ({"inits": {"p": [[0.5], 0.5]}}, ["inits", "lengths"]),
        ({"inits": 0.5}, ["inits", "dict"]),
        ({"iter_sampling": 5}, ["iter_sampling", "mean 'draws'"]),
        ({"chians": 2}, ["chians", "mean 'chains'"]),
    ],
)
def test_no_argument_is_ignored(arguments, phrases):
    with pytest.raises(tutor.InputError, match=saying(*phrases)):
        tutor.Program(COIN).sample(FLIPS, **arguments)
