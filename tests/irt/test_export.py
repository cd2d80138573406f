import ast

import numpy as np
import pytest
from scipy.special import expit
from support import FIXTURES, saying

import stan_irt_tutor as tutor
from stan_irt_tutor.engine.versions import versions
from stan_irt_tutor.models.exported_stan import with_log_lik
from stan_irt_tutor.models.model import Model
from stan_irt_tutor.models.textbook import textbook_data, textbook_program

MODELS = ["1pl", "2pl", "3pl", "m2pl", "m3pl"]


@pytest.mark.parametrize(
    ("model", "priors"),
    [
        *((model, priors) for model in MODELS for priors in (None, "paper")),
        ("2pl", tutor.Priors(a=(0, 0.5), b=(1, 3))),
        ("3pl", tutor.Priors(c=0.25)),
        ("m3pl", tutor.Priors(c=0.25)),
    ],
)
def test_log_lik_is_each_responses_log_probability(model, priors):
    responses = tutor.simulate(model, 20, 8, missing=0.1, seed=1)
    chosen = Model.for_data(responses, model, priors)
    data, program = textbook_data(chosen, responses), with_log_lik(textbook_program(chosen).parsed)
    tree = tutor.Program(program).sample(data, chains=1, warmup=20, draws=1, max_depth=4, seed=1)
    drawn = {name: x.to_numpy()[0, 0] for name, x in tree["posterior"].data_vars.items()}
    theta, a = drawn["theta"], drawn.get("a", 1)
    eta = theta @ a.T + drawn["d"] if chosen.q is not None else a * (theta[:, None] - drawn["b"])
    c = drawn.get("c", chosen.fixed.get("c"))
    right = (c + (1 - c) * expit(1.7 * eta))[data["person"] - 1, data["item"] - 1]
    expected = np.log(np.where(data["y"], right, 1 - right))
    np.testing.assert_allclose(tree["log_likelihood"]["log_lik"][0, 0], expected, atol=1e-8)


def exported_settings(fit, folder):
    script = ast.parse((fit.export(folder) / "fit.py").read_bytes())
    calls = [node for node in ast.walk(script) if isinstance(node, ast.Call)]
    [sample] = [call for call in calls if getattr(call.func, "attr", "") == "sample"]
    return {k.arg: ast.literal_eval(k.value) for k in sample.keywords if k.arg != "data"}


def fitted(**settings):
    return tutor.fit_irt(
        tutor.simulate("2pl", 40, 4, seed=1), chains=2, draws=30, seed=5, **settings
    )


@pytest.mark.parametrize("program", ["fast", "textbook"])
def test_an_export_repeats_the_settings_that_were_asked_for(program, tmp_path):
    fit = fitted(program=program, warmup=75, adapt_delta=0.8, max_depth=7, thin=3)
    assert exported_settings(tutor.load_fit(fit.save(tmp_path / "fit.nc")), tmp_path) == {
        **{"chains": 2, "iter_warmup": 75, "iter_sampling": 90, "thin": 3},
        **{"adapt_delta": 0.8, "max_treedepth": 7, "seed": 5},
    }


def test_an_export_does_not_inherit_the_fast_programs_tuning(tmp_path):
    old = [tutor.load_fit(FIXTURES / f"format1_{model}.nc") for model in ("3pl", "m2pl")]
    for k, fit in enumerate([fitted(), *old]):
        settings = exported_settings(fit, tmp_path / str(k))
        assert [settings[n] for n in ("iter_warmup", "adapt_delta", "max_treedepth")] == [
            1000,
            0.9,
            10,
        ]


def test_an_older_fit_passes_on_settings_that_only_its_user_can_have_chosen(tmp_path):
    fit = tutor.load_fit(FIXTURES / "format1_3pl.nc")
    fit.idata.attrs.update(warmup=2000, adapt_delta=0.97)
    settings = exported_settings(fit, tmp_path)
    assert (settings["iter_warmup"], settings["adapt_delta"]) == (2000, 0.97)


def test_an_export_is_not_named_like_a_file(tmp_path):
    with pytest.raises(tutor.InputError, match=saying(".zip", "folder")):
        fitted().export(tmp_path / "study.zip")


def test_the_versions_name_the_cmdstan_that_ran():
    assert "CmdStan 2.37.1," in versions({"engine": "cmdstan", "cmdstan": "2.37.1"})
    assert "CmdStan" not in versions({"engine": "embedded"})
