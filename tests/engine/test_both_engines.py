"""Every shipped program has the same log density and gradient on the two engines."""

from pathlib import Path

import numpy as np
import pytest

import stan_irt_tutor as tutor
from stan_irt_tutor.course.probing import Space
from stan_irt_tutor.engine import process
from stan_irt_tutor.engine.program import library
from stan_irt_tutor.inference import congeneric, one_ability, parallel, several_abilities
from stan_irt_tutor.models import textbook
from stan_irt_tutor.models.model import Model
from stan_irt_tutor.models.reliability import SIGNED_2PL

pytestmark = pytest.mark.full
MODELS = ["1pl", "2pl", "3pl", "m2pl", "m3pl"]


def assert_engines_agree(program, data):
    space = Space(program, data, timeout=60)
    points = space.at(np.random.default_rng(1).uniform(-0.7, 0.7, (3, space.size)))
    if "none" in space.declared:
        points = [point | {"none": np.empty((data["J"], 0))} for point in points]
    ours, theirs = (program.evaluate(data, points, engine=e) for e in ("embedded", "cmdstan"))
    gaps = [one.log_density - other.log_density for one, other in zip(ours, theirs, strict=True)]
    assert np.ptp(gaps) < 1e-7
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one.gradient, other.gradient, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("kind", ["textbook", "fast"])
@pytest.mark.parametrize("priors", ["default", "paper"])
@pytest.mark.parametrize("model", MODELS)
def test_irt(model, priors, kind):
    data = tutor.simulate(model, 30, 8, missing=0.1, seed=1)
    chosen = Model.for_data(data, model, priors)
    if kind == "textbook":
        assert_engines_agree(
            textbook.textbook_program(chosen), textbook.textbook_data(chosen, data)
        )
    elif chosen.q is None:
        sampler = one_ability.IntegratedSampler(chosen, data.table, 1, 1)
        assert_engines_agree(sampler.program, sampler.stan_data())
    else:
        assert_engines_agree(
            library("fast", "mirt"), several_abilities.fast_data(chosen, data.table)
        )


@pytest.mark.parametrize("kind", ["continuous", "binary"])
def test_reliability(kind):
    binary = tutor.simulate("1pl", 30, 6, missing=0.1, seed=1)
    noise = np.random.default_rng(1).normal(size=(30, 6))
    data = binary if kind == "binary" else tutor.read_responses(binary.table + noise)
    assert_engines_agree(library("textbook", f"reliability_{kind}"), data.stan_data())
    summed = parallel.fast_data(parallel.standardised(data)[0], data.is_binary)
    assert_engines_agree(library("fast", f"parallel_{kind}"), summed)
    if kind == "binary":
        sampler = one_ability.IntegratedSampler(SIGNED_2PL, data.table, 1, 1)
        assert_engines_agree(sampler.program, sampler.stan_data())
    else:
        assert_engines_agree(
            library("fast", "congeneric"), congeneric.compressed(data.table.values)
        )
        with_units = data.stan_data() | {"unit": np.ones(6)}
        assert_engines_agree(library("textbook", "reliability_congeneric"), with_units)


def test_a_run_on_cmdstan_leaves_no_draws_on_disk():
    data = tutor.simulate("3pl", 10, 3, seed=1).stan_data()
    library("textbook", "3pl").sample(data, engine="cmdstan", draws=10)
    assert process._idle
    assert not [csv for one in process._idle for csv in Path(one.scratch.name).rglob("*.csv")]
