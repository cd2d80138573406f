from pathlib import Path

import numpy as np
import pytest

import stan_irt_tutor as tutor
from stan_irt_tutor.engine.program import library
from stan_irt_tutor.models.model import Model
from stan_irt_tutor.models.textbook import textbook_data

REFERENCES = Path(__file__).parent / "references"  # fixed text, for the edits below to find
BINARY = tutor.simulate("2pl", 6, 6, missing=0.1, seed=3)
Q = [[1, 0]] * 3 + [[0, 1]] * 2 + [[1, 1]]
DATA = textbook_data(Model.for_data(BINARY, "m2pl", q=Q), BINARY)
SCORES = DATA | {"y": np.random.default_rng(1).normal(50, 10, DATA["N"])}
LINE = "y ~ bernoulli_logit(1.7 * a[item] .* (theta[person] - b[item]));"
LOOP = (
    "for (n in 1 : N) y[n] ~ bernoulli_logit(1.7 * a[item[n]] * (theta[person[n]] - b[item[n]]));"
)
FLOOR = "c[item] + (1 - c[item]) .* knows"
ETA = "vector[N] eta = 1.7 * a[item] .* (theta[person] - b[item]);"

RIGHT = {
    "loop": ("2pl", LINE, LOOP),
    "target": ("2pl", "theta ~ std_normal()", "target += normal_lpdf(theta | 0, 1)"),
    "dropped constants": ("2pl", "b ~ normal(0, 2)", "target += -dot_self(b) / 8 + 17"),
    "order": ("2pl", "vector[P] theta;", "", "vector[J] b;", "vector[J] b; vector[P] theta;"),
    "arrays": (
        "2pl",
        LINE,
        LOOP,
        "vector[P] theta",
        "array[P] real theta",
        "vector<lower=0>[J]",
        "array[J] real<lower=0>",
    ),
    "inverse logit": ("2pl", "bernoulli_logit(", "bernoulli(inv_logit(", "item]));", "item])));"),
    "by hand": (
        "2pl",
        LINE,
        ETA + "target += dot_product(to_vector(y), eta) - sum(log1p_exp(eta));",
    ),
    "transformed": (
        "2pl",
        LINE,
        "y ~ bernoulli_logit(eta);",
        "model {",
        f"transformed parameters {{ {ETA} }} model {{",
    ),
    "log slope": (
        "2pl",
        "a ~ lognormal(-0.2, 0.6)",
        "target += normal_lpdf(log(a) | -0.2, 0.6) - sum(log(a))",
    ),
    "function": (
        "2pl",
        "data {",
        "functions { real D() { return 1.7; } } data {",
        "(1.7 *",
        "(D() *",
    ),
    "multiplier": ("2pl", "vector[J] b", "vector<multiplier=2>[J] b"),
    "no data bounds": ("1pl", "int<lower=0, upper=1> y", "int y"),
    "extra output": (
        "1pl",
        "item]));\n}",
        "item]));\n} generated quantities { real z = normal_rng(a, 1); }",
    ),
    "local name": ("3pl", "knows", "k"),
    "other algebra": ("3pl", FLOOR, "1 - (1 - c[item]) .* (1 - knows)"),
    "constant truncation": ("3pl_paper", "s_b ~ cauchy(0, 5)", "s_b ~ cauchy(0, 5) T[0, ]"),
    "matrix product": (
        "m2pl",
        "rows_dot_product(a[item], theta[person])",
        "(a[item] .* theta[person]) * ones_vector(D)",
    ),
    "other correlation": ("m3pl", "= L * L'", "= multiply_lower_tri_self_transpose(L)"),
    "other rho": (
        "reliability_continuous",
        "s_T ^ 2 / (s_T ^ 2 + s_E ^ 2 / J)",
        "1 / (1 + square(s_E / s_T) / J)",
    ),
    "explicit uniform": (
        "reliability_binary",
        "T ~ std_normal();",
        "T ~ std_normal(); s_E ~ uniform(0, 10);",
    ),
}
WRONG = {
    "no 1.7": ("2pl", "1.7 * ", "", "likelihood"),
    "1.702": ("2pl", "1.7 *", "1.702 *", "likelihood"),
    "sign": ("2pl", "- b[item]", "+ b[item]", "likelihood"),
    "swapped indices": ("2pl", "theta[person] - b[item]", "theta[item] - b[person]", "likelihood"),
    "bracket": ("2pl", "(theta[person] - b[item])", "theta[person] - b[item]", "likelihood"),
    "skips the first": ("2pl", LINE, LOOP.replace("1 : N", "2 : N"), "likelihood"),
    "skips the last": ("2pl", LINE, LOOP.replace("1 : N", "1 : N - 1"), "likelihood"),
    "counted twice": ("2pl", LINE, LINE + LINE, "likelihood"),
    "probit": (
        "1pl",
        "bernoulli_logit(1.7 * ",
        "bernoulli(Phi(",
        "item]));",
        "item])));",
        "likelihood",
    ),
    "no prior on theta": (
        "2pl",
        "theta ~ std_normal();",
        "",
        "in `theta`. The difference does not",
    ),
    "no prior on a": ("2pl", "a ~ lognormal(-0.2, 0.6);", "", "in `a`. The difference does not"),
    "variance": ("2pl", "normal(0, 2)", "normal(0, 4)", "in `b`. The difference does not"),
    "slightly off": ("2pl", "normal(0, 2)", "normal(0, 2.001)", "priors"),
    "other family": ("2pl", "b ~ normal(0, 2)", "b ~ student_t(200, 0, 2)", "priors"),
    "one prior skipped": ("2pl", "b ~ normal", "b[2 : J] ~ normal", "priors"),
    "no Jacobian": ("2pl", "a ~ lognormal(-0.2, 0.6)", "log(a) ~ normal(-0.2, 0.6)", "priors"),
    "hidden bound": (
        "2pl",
        "theta ~ std_normal();",
        "for (p in 1 : P) theta[p] ~ normal(0, 1) T[-3, 3];",
        "same values of `theta`",
    ),
    "no lower bound": ("2pl", "vector<lower=0>[J] a", "vector[J] a", "bounds of `a`"),
    "far bound": ("2pl", "vector[J] b", "vector<lower=-100>[J] b", "bounds of `b`"),
    "wrong size": ("2pl", "vector[J] b", "vector[J + 1] b", "`b` has size (7,)"),
    "no floor": ("3pl", FLOOR, "knows", "likelihood"),
    "ceiling": ("3pl", FLOOR, "(1 - c[item]) .* knows", "likelihood"),
    "no c at all": (
        "3pl",
        FLOOR,
        "knows",
        "vector<lower=0, upper=1>[J] c;",
        "",
        "c ~ beta(2, 10);",
        "",
        "no parameter `c`",
    ),
    "shapes swapped": ("3pl", "beta(2, 10)", "beta(10, 2)", "in `c`"),
    "other bound": ("3pl_paper", "upper=0.5", "upper=0.51", "bounds of `c`"),
    "no hyperprior": ("3pl_paper", "m_b ~ cauchy(0, 5);", "", "in `m_b`"),
    "no transpose": ("m2pl", "z * L'", "z * L", "likelihood"),
    "LKJ": ("m2pl", "lkj_corr_cholesky(2)", "lkj_corr_cholesky(1)", "in `L`"),
    "d outside": ("m3pl", "+ d[item]", "+ d[item] / 1.7", "likelihood"),
    "wrong output": ("m2pl", "= L * L'", "= L' * L", "`correlation[1, 1]`"),
    "variance of errors": (
        "reliability_continuous",
        "T[person], s_E",
        "T[person], s_E ^ 2",
        "likelihood",
    ),
    "rho of one item": ("reliability_continuous", "^ 2 / J", "^ 2", "but `rho` is not"),
    "threshold's sign": ("reliability_binary", "T - c", "T + c", "likelihood"),
}


def verdict(name, *edit, **options):
    own = REFERENCES / f"{name}.stan"
    reference = answer = own.read_text() if own.exists() else library("textbook", name).source
    for old, new in zip(edit[::2], edit[1::2], strict=True):
        assert old in answer
        answer = answer.replace(old, new)
    return tutor.check_stan(answer, reference, SCORES if "continuous" in name else DATA, **options)


@pytest.mark.parametrize("case", RIGHT.values(), ids=RIGHT)
def test_a_right_answer_passes(case):
    found = verdict(*case)
    assert found.passed, found.message


@pytest.mark.parametrize("case", WRONG.values(), ids=WRONG)
def test_a_wrong_answer_is_told_where(case):
    found = verdict(*case[:-1])
    assert found.status == "wrong", found.message
    assert case[-1] in found.message


@pytest.mark.parametrize(
    "edit",
    [
        ("theta", "ability"),
        (
            "vector[J] b;",
            "vector[J] z;",
            "b ~ normal(0, 2);",
            "z ~ std_normal();",
            "model {",
            "transformed parameters { vector[J] b = 2 * z; } model {",
        ),
    ],
)
def test_other_parameters_are_not_called_wrong(edit):
    found = verdict("2pl", *edit)
    assert (found.status, found.passed) == ("renamed", False)
    assert "may be right" in found.message


@pytest.mark.parametrize(
    ("edit", "phrase"),
    [
        (("(0, 2);", "(0, 2)"), "semicolon"),
        ((LINE, LOOP.replace("1 : N", "0 : N")), "out of range"),
        (
            ("parameters {", "transformed data { real z = 1; while (z > 0) z += 1; } parameters {"),
            "endless loop",
        ),
    ],
)
def test_a_program_that_does_not_run_gets_a_verdict(edit, phrase):
    found = verdict("2pl", *edit, timeout=2)
    assert found.status == "error"
    assert phrase in found.message


def test_named_values_must_be_there_and_right():
    assert verdict("m2pl", values=["a", "theta"]).passed
    found = verdict("reliability_binary", "real rho_latent", "real rho", values=["rho_latent"])
    assert "there is no `rho_latent`" in found.message


def test_a_fault_in_the_reference_raises():
    with pytest.raises(tutor.StanError):
        tutor.check_stan("parameters { real x; }", "parameters { real x }")


@pytest.mark.slow
def test_a_program_that_the_embedded_engine_mishandles_is_judged_on_cmdstan():
    vectorised = """
parameters { real mu; vector<lower=0>[3] a; }
model { mu ~ std_normal(); a ~ normal(mu, 1) T[0, ]; }
"""
    looped = vectorised.replace("a ~", "for (j in 1 : 3) a[j] ~")
    assert tutor.check_stan(vectorised, looped).passed
    assert "in `mu`" in tutor.check_stan(vectorised, vectorised.replace(" T[0, ]", "")).message
