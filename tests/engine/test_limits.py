"""No program can take all the memory, or run for ever unseen."""

import threading

import numpy as np
import pytest
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor.engine import limits, loops, progress
from stan_irt_tutor.engine.source import Source

BASE = "parameters { real x; }\nmodel { x ~ std_normal(); }\n"
GROWING = "parameters { real x; }\nmodel { int k = 0;\nwhile (k < 10) { x ~ normal(0, 1); } }"
SPINNING = "transformed data {\nreal z = 1;\nwhile (z > 0) z += 1; }\n" + BASE
RARE = BASE + "generated quantities { real z = 1; while (x > 2.5 && z > 0) z += 1; }"
LARGE = "parameters { real x; } model { for (i in 1 : 3000000) x ~ normal(0, 1000 + 1e-9 * i); }"


@pytest.fixture(autouse=True)
def small_allowances(monkeypatch):
    monkeypatch.setattr(loops, "PREPARING_MEMORY", 0.2 * limits.GB)
    monkeypatch.setattr(loops, "ENDLESS_SECONDS", 2)
    monkeypatch.setattr(loops, "ITERATION_SECONDS", 2)


@pytest.mark.parametrize(
    ("source", "engine"),
    [
        *((source, "embedded") for source in (GROWING, SPINNING, RARE)),
        pytest.param(GROWING, "cmdstan", marks=pytest.mark.slow),
    ],
    ids=["growing", "spinning", "rare", "cmdstan"],
)
def test_an_endless_loop_is_stopped_and_shown(source, engine):
    with pytest.raises(tutor.StanError, match=saying("line 3", "endless loop")):
        tutor.Program(source).sample(engine=engine, seed=1)
    assert tutor.Program(BASE).sample(draws=10).posterior["x"].size == 40


def test_an_endless_size_is_stopped():
    function = "functions { int f(int n) { int k = n; while (k > 0) k = n; return k; } }"
    with pytest.raises(tutor.StanError, match=saying("f(N)", "endless loop")):
        tutor.Program(function + "data { int N; vector[f(N)] y; }" + BASE).sample(
            {"N": 1, "y": [0]}
        )


def test_a_loop_that_ends_is_left_alone():
    rejecting = "generated quantities { real z = -1; while (z < 0) z = normal_rng(0, 1); }"
    z = tutor.Program(BASE + rejecting).sample(seed=1).posterior["z"]
    assert float(z.mean()) == pytest.approx(np.sqrt(2 / np.pi), abs=4 * 0.61 / np.sqrt(z.size))


def test_a_bar_shows_while_a_program_is_prepared():
    shown = []
    with (
        progress.watched(lambda text, _: shown.append(text), threading.Event()),
        pytest.raises(tutor.StanError),
    ):
        tutor.Program(SPINNING, "mine").sample()
    assert shown[0].startswith("Preparing mine")


def test_a_program_too_large_to_unroll_is_sent_to_cmdstan():
    with pytest.raises(tutor.StanError, match=saying('engine="cmdstan"', "0.2 GB")):
        tutor.Program(LARGE).sample(engine="embedded")


@pytest.mark.slow
def test_cmdstan_then_runs_it(any_engine):
    tree = tutor.Program(LARGE).sample(chains=1, warmup=0, draws=2, max_depth=1, seed=1)
    assert tree.attrs["engine"] == "cmdstan"


def test_every_job_has_a_memory_limit(monkeypatch):
    monkeypatch.setenv(limits.MEMORY_VARIABLE, "0.2")
    with pytest.raises(tutor.StanError, match=saying("limit of 0.2 GB", limits.MEMORY_VARIABLE)):
        tutor.Program(GROWING, trusted=True).sample()
    monkeypatch.setenv(limits.MEMORY_VARIABLE, "lots")
    with pytest.raises(tutor.InputError, match="'lots'"):
        limits.memory_limit()


def test_only_while_and_recursion_are_open_ended():
    functions = "functions { real f(real x) { return x; }\nreal g(real x) { return g(f(x)); } }\n"
    model = "model { // while (1)\nfor (i in 1 : 2) if (f(1)) { print(f(2)); }\nwhile (0) {} }"
    assert loops.open_ended(Source(functions + model)) == [2, 5]
