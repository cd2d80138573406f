"""Mutate each textbook program, and compare `check_stan` with a verdict reached without it.

The other verdict comes from stanli alone: both programs' densities and variables at draws from
Stan's own sampler. The data are simulated.
"""

import re
import warnings

import numpy as np
import pytest
import stanli
from support import ROOT

import stan_irt_tutor as tutor
from stan_irt_tutor.course.checking import Reference
from stan_irt_tutor.engine.program import OUTPUT_BLOCKS
from stan_irt_tutor.engine.source import Source, Span

PROGRAMS = {file.stem: file for file in sorted((ROOT / "stan" / "textbook").glob("*.stan"))}
BINARY = tutor.simulate("2pl", 7, 4, missing=0.1, seed=1).stan_data()
BINARY |= {"D": 3, "Q": [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]]}
SCORES = BINARY | {"y": np.random.default_rng(1).normal(110, 15, BINARY["N"])}
SWAPS = {
    r"\+(?!=)": ["-"],
    r"-": ["+"],
    r"\*": ["/"],
    r"/": ["*"],
    r"'": [""],
    r"==": ["!="],
    r"\b[PJND]\b": ["P", "J", "N", "D"],
    r"\b(?:person|item)\b": ["person", "item"],
    r"\bnormal\b": ["cauchy", "logistic"],
    r"\b(?:lognormal|gamma|cauchy)\b": ["normal"],
    r"\bstd_normal\(": ["normal(0, 1.05", "normal(0.05, 1"],
    r"\b(?:inv_logit|Phi)\b": ["inv_logit", "Phi", "Phi_approx"],
    r"<lower=0>|, upper=[\w.]+": [""],
}


def mutants(source, draws):
    """Every program that is one small slip away."""
    start = source.blocks["data"].end
    names = list(source.declared("parameters", "transformed parameters"))
    for pattern, others in (SWAPS | {rf"\b(?:{'|'.join(names)})\b(?!;)": names}).items():
        for found in re.compile(pattern).finditer(source.code, start):
            for other in (other for other in others if other != found[0]):
                yield source.edited([(Span("", *found.span()), other)])
    for found in re.compile(r"(?<![\w.])\d+(\.\d+)?").finditer(source.code, start):
        for other in (float(found[0]) * 1.01, int(float(found[0])) + 1):
            yield source.edited([(Span("", *found.span()), str(other))])
    for span in source.statements:
        if "~" in source[span]:
            yield from (source.edited([(span, source[span] * times)]) for times in (0, 2))
    end = source.blocks["model"].end - 1
    for name in source.declared("parameters"):  # cut the top 1% off each element
        for index in np.ndindex(draws[name].shape[1:]):
            element = name + (str([k + 1 for k in index]) if index else "")
            top = np.quantile(draws[name][:, *index], 0.99) + 1e-9
            yield source.edited([(Span("", end, end), f'if ({element} > {top}) reject("");')])


def rewrites(source):
    """Programs that are the same by construction."""
    for span in source.statements:
        if found := re.fullmatch(r"(.*?) ~ (\w+)\((.*)\);", source[span], re.DOTALL):
            variate, family, arguments = found.groups()
            kind = "lpmf" if family.startswith("bernoulli") else "lpdf"
            term = f"{family}_{kind}({variate}{' | ' if arguments else ''}{arguments})"
            yield source.edited([(span, f"target += {term};")])
            if family == "bernoulli_logit":
                yield source.edited([(span, f"{variate} ~ bernoulli(inv_logit({arguments}));")])
            if family == "bernoulli":
                chance = (
                    f"to_vector(y) .* ({arguments}) + (1 - to_vector(y)) .* (1 - ({arguments}))"
                )
                yield source.edited([(span, f"target += log(prod({chance}));")])
    first, *_, last = (d.statement for d in source.declared("parameters").values())
    yield source.edited([(first, source[last]), (last, source[first])])


class Oracle:
    def __init__(self, source, data):
        self.source, self.data = source, data
        self.model = stanli.Model(stan_code=source.text, data=data)
        fit = self.model.sample(chains=1, warmup=300, samples=300, seed=1, refresh=0)
        self.draws = {name: fit.draws(name)[0] for name in fit.variables}
        names = source.declared("parameters")
        self.points = [
            self.model.unconstrain({name: self.draws[name][k].ravel("F") for name in names})
            for k in range(300)
        ]
        self.heights, self.values = self.measure(self.model)

    def measure(self, model):
        still = {"warmup": 0, "adapt_engaged": False, "step_size": 1e-300, "max_depth": 1}
        fit = model.sample(chains=1, samples=1, inits=self.points[0], refresh=0, **still)
        names = self.source.declared(*OUTPUT_BLOCKS)
        values = np.concatenate([fit.draws(name).ravel() for name in names])
        return np.array([model.log_prob_grad(point)[0] for point in self.points]), values

    def is_the_same(self, text):
        try:
            heights, values = self.measure(stanli.Model(stan_code=text, data=self.data))
        except RuntimeError, ValueError, KeyError:
            return False
        same_values = values.shape == self.values.shape and np.allclose(values, self.values, 1e-9)
        return same_values and bool(np.ptp(heights - self.heights) < 1e-8)


def loads(text, data):
    """False for a mutant that is no Stan program, or whose sizes do not fit together."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            stanli.Model(stan_code=text, data=data)
        except RuntimeError:
            return False
    return not any("generated quantities" in str(one.message) for one in caught)


def prepared(name):
    source = Source(PROGRAMS[name].read_text())
    data = SCORES if "continuous" in name else BINARY
    if "congeneric" in name:
        data = SCORES | {"y": (SCORES["y"] - 110) / 15, "unit": np.linspace(1, 3, SCORES["J"])}
    return source, data, Reference(source.text, data)


@pytest.mark.parametrize("count", [10, pytest.param(None, marks=pytest.mark.full, id="all")])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_mutant_passes_only_if_it_is_the_same(name, count):
    source, data, reference = prepared(name)
    oracle = Oracle(source, data)
    every = list(mutants(source, oracle.draws))
    np.random.default_rng(list(name.encode())).shuffle(every)
    judged, caught = 0, 0
    for text in (text for text in every if loads(text, data)):
        found = reference.judge(text)
        if oracle.is_the_same(text):
            assert found.passed, f"{found.message}\n{text}"
        else:
            assert found.status in ("wrong", "error"), f"{found.message}\n{text}"
        judged, caught = judged + 1, caught + (found.status == "wrong")
        if judged == count:
            break
    print(name, judged, "mutants,", caught, "wrong")
    assert caught


@pytest.mark.parametrize("name", PROGRAMS)
def test_right_rewrites_pass(name):
    source, _, reference = prepared(name)
    for text in rewrites(source):
        found = reference.judge(text)
        assert found.passed, f"{found.message}\n{text}"


def test_a_cut_far_out_in_a_hierarchys_heavy_tail_is_caught():
    source, _, reference = prepared("2pl_paper")
    end = source.blocks["model"].end - 1
    for cut in (f"b[{j}] {side}" for j in (1, 3, 4) for side in ("> 60", "< -50")):
        text = source.edited([(Span("", end, end), f'if ({cut}) reject("");')])
        assert reference.judge(text).status == "wrong", cut
