"""`check_stan` looks where the posterior lies. The scores here are simulated."""

import numpy as np
import pytest

import stan_irt_tutor as tutor
from stan_irt_tutor.course.density import Density
from stan_irt_tutor.course.locating import locate

NOISE = np.random.default_rng(0).standard_normal(30)
SCORES = "data { int N; vector[N] y; real unit; }"


def scores(centre, unit):
    return {"N": 30, "y": centre + unit * NOISE, "unit": unit}


def program(parameters, model, generated="", data=""):
    return (
        f"{data} parameters {{ {parameters} }} model {{ {model} }} "
        f"generated quantities {{ {generated} }}"
    )


def status(parameters, answer, reference):
    return tutor.check_stan(program(parameters, answer), program(parameters, reference)).status


SCALES = [(110, 15), (0, 1e-4), (3e-4, 1e-4), (1, 1e-4), (1e6, 1), (-1e6, 1e5), (0, 1e6)]


@pytest.mark.parametrize("family", ["normal", "cauchy", "double_exponential"])
@pytest.mark.parametrize(("centre", "unit"), SCALES)
def test_the_posterior_is_found_at_any_scale(centre, unit, family):
    text = program("real mu; real<lower=0> s;", f"y ~ {family}(mu, s);", data=SCORES)
    mu, log_s = locate(Density(tutor.Program(text), scores(centre, unit), 10)).draws.T
    # With 30 scores, the posterior SD of the centre is about a fifth of their SD.
    assert abs(mu.mean() - centre) < 0.6 * unit
    assert 0.1 * unit < mu.std() < 0.4 * unit
    assert 0.3 * unit < np.exp(log_s.mean()) < 1.5 * unit


@pytest.mark.parametrize(("centre", "unit"), SCALES)
def test_verdicts_hold_at_any_scale(centre, unit):
    line, data = "y ~ normal(mu, unit);", scores(centre, unit)
    mean, sd = data["y"].mean(), unit / 30**0.5

    def verdict(model):
        answer, reference = (program("real mu;", text, data=SCORES) for text in (model, line))
        return tutor.check_stan(answer, reference, data).status

    assert verdict("target += log(prod(exp(-square((y - mu) / unit) / 2)));") == "right"
    assert verdict("target += -(N * mu ^ 2 - 2 * mu * sum(y)) / (2 * unit ^ 2);") == "right"
    assert verdict(f"{line} mu ~ uniform({mean - 20 * sd}, {mean + 20 * sd});") == "right"
    assert verdict(f"{line} mu ~ uniform({mean - 20 * sd}, {mean + 5 * sd});") == "wrong"
    assert verdict("y ~ normal(mu, 1.001 * unit);") == "wrong"


def test_a_prior_that_excludes_the_posterior_is_named():
    line = "y ~ normal(mu, 15);"
    answer = program("real mu;", line + "mu ~ uniform(-100, 100);", data=SCORES)
    found = tutor.check_stan(answer, program("real mu;", line, data=SCORES), scores(110, 15))
    assert found.status == "wrong"
    assert "same values of `mu`" in found.message


@pytest.mark.parametrize("element", range(1, 21))
def test_a_bound_on_any_element_is_caught(element):
    line, side = "x ~ std_normal();", "> 4" if element % 2 else "< -4"
    assert status("vector[20] x;", f'{line} if (x[{element}] {side}) reject("");', line) == "wrong"


NORMAL, PAIR = "x ~ std_normal();", "real x, z;"
RIDGE = "x ~ std_normal(); z ~ normal(x, 0.0001);"
GROUP = "s ~ cauchy(0, 1); x ~ normal(0, s);"
FUNNEL = "z ~ normal(0, 3); x ~ normal(0, exp(z / 2));"


def mixed(centre, sd):
    return f"target += log_mix(0.5, std_normal_lpdf(x), normal_lpdf(x | {centre}, {sd}));"


DIFFERENT = {
    "along a ridge": (PAIR, RIDGE, RIDGE + 'if (x > sqrt(20)) reject("");'),
    "in a funnel's mouth": (PAIR, FUNNEL, FUNNEL + 'if (x > 60) reject("");'),
    "one member of a hierarchy": (
        "real<lower=0> s; vector[3] x;",
        GROUP,
        GROUP + 'if (x[2] > 100) reject("");',
    ),
    "a heavy tail": ("real x;", "x ~ cauchy(0, 1);", "x ~ cauchy(0, 1) T[, 1000];"),
    "a bound moved a little": (
        "real x;",
        "x ~ normal(0, 1) T[, 2];",
        "x ~ normal(0, 1) T[, 2.01];",
    ),
    "a far mode": ("real x;", NORMAL, mixed("exp(6)", 1)),
    "a far mode in every element": ("vector[4] x;", NORMAL, mixed("-exp(6)", 2)),
    "a far spike": ("real x;", NORMAL, mixed(500, 0.001)),
    "flat or bounded": ("real x;", "", "x ~ uniform(-100, 100);"),
    "flat or vague": ("real x;", "", "x ~ normal(0, 1000);"),
    "two improper": ("real<lower=0> x;", "", "target += -log1p(1 / x);"),
    "unidentified": (PAIR, "3 ~ normal(x + z, 1);", "3 ~ normal(x - z, 1);"),
    "beside an improper one": (PAIR, "z ~ normal(110, 1);", "z ~ normal(110, 1) T[, 113];"),
    "two priors alone": ("real x;", NORMAL, "x ~ normal(5, 2);"),
}


@pytest.mark.parametrize(("parameters", "one", "other"), DIFFERENT.values(), ids=DIFFERENT)
def test_a_difference_is_caught_whichever_program_is_the_reference(parameters, one, other):
    assert [status(parameters, one, other), status(parameters, other, one)] == ["wrong"] * 2


SAME = {
    "flat": ("real x;", "", "target += 3;"),
    "flat and positive": ("real<lower=0> x;", "", "target += log(x) - log(x);"),
    "unidentified": (PAIR, "3 ~ normal(x + z, 1);", "target += -(3 - z - x) ^ 2 / 2;"),
    "separated": ("real x;", "1 ~ bernoulli_logit(x);", "1 ~ bernoulli(inv_logit(x));"),
    "funnel": (PAIR, FUNNEL, "target += -z ^ 2 / 18 - z / 2 - x ^ 2 / exp(z) / 2;"),
    "two modes": (
        "real x;",
        mixed(500, 1),
        "target += log(exp(-x^2 / 2) + exp(-(x - 500)^2 / 2));",
    ),
    "no start near zero": ("real x;", "x ~ uniform(100, 120);", "x - 100 ~ uniform(0, 20);"),
    "a large constant": ("real x;", NORMAL, NORMAL + "target += 1e9;"),
    "no elements": ("vector[0] e; real x;", NORMAL, "x ~ normal(0, 1);"),
    "simplex": ("simplex[3] x;", "x ~ dirichlet([2, 3, 1]');", "target += log(x[1] * x[2] ^ 2);"),
}


@pytest.mark.parametrize(("parameters", "one", "other"), SAME.values(), ids=SAME)
def test_a_rewrite_passes_whichever_program_is_the_reference(parameters, one, other):
    assert [status(parameters, one, other), status(parameters, other, one)] == ["right"] * 2


def test_a_matrix_may_be_an_array_of_rows():
    model = "for (i in 1 : 2) for (j in 1 : 3) x[i, j] ~ normal(i, j);"
    rows, matrix = program("array[2] row_vector[3] x;", model), program("matrix[2, 3] x;", model)
    assert tutor.check_stan(rows, matrix).passed


def test_a_bound_that_is_another_parameter_is_compared():
    one, other = (program(f"{PAIR} real<lower={name}> w;", "") for name in "xz")
    assert "bounds of `w`" in tutor.check_stan(one, other).message


@pytest.mark.parametrize(
    ("answer", "reference", "expected"),
    [
        ("int pass = 0;", "int pass = x[2] > 1;", "wrong"),
        ("int pass = 0;", "int pass = x[2] > 5;", "wrong"),
        ("int pass = x[2] < -5;", "int pass = 0;", "wrong"),
        ("int pass = x[2] > 1.001;", "int pass = x[2] > 1;", "wrong"),
        ("int pass = x[2] > 0.999;", "int pass = x[2] > 1;", "wrong"),
        ("int pass = x[2] > 1 || x[2] < -1.01;", "int pass = abs(x[2]) > 1;", "wrong"),
        ("int pass = 0;", "int pass = abs(x[2] - 1.5) < 0.001;", "wrong"),
        ("real v = x[1] > 2.01 ? 0.3 : 0.7;", "real v = x[1] > 2 ? 0.3 : 0.7;", "wrong"),
        ("real v = x[3];", "real v = fmin(x[3], 4);", "wrong"),
        ("real v = 1e-12 * x[1];", "real v = 2e-12 * x[1];", "wrong"),
        ("real v = 1e6 + x[1];", "real v = 1e6 + 1.01 * x[1];", "wrong"),
        ("int pass = 1 - (x[2] < 1);", "int pass = x[2] > 1;", "right"),
        ("int pass = inv_logit(x[2]) >= 0.5;", "int pass = x[2] > 0;", "right"),
        ("real v = 1 - Phi(x[1]);", "real v = Phi(-x[1]);", "right"),
        ("real v = 0;", "real v = sum(x - mean(x));", "right"),
        ("int r = 1 - bernoulli_rng(0.01);", "int r = bernoulli_rng(0.99);", "right"),
    ],
)
def test_generated_quantities_are_compared_in_the_tails_and_at_thresholds(
    answer, reference, expected
):
    programs = (program("vector[3] x;", NORMAL, text) for text in (answer, reference))
    assert tutor.check_stan(*programs).status == expected


def test_a_transformed_parameter_is_compared_only_if_it_is_a_result():
    def written(step, scale, result):
        derived = f"transformed parameters {{ real step = {step}; real result = {result}; }}"
        return f"parameters {{ real x; }} {derived} model {{ step ~ normal(0, {scale}); }}"

    assert tutor.check_stan(written("2 * x", 2, "-x"), written("x", 1, "-x")).passed
    assert "`result`" in tutor.check_stan(written("x", 1, "x"), written("x", 1, "-x")).message


def test_programs_with_no_parameters_are_compared_by_their_values():
    def total(expression):
        return f"{SCORES} generated quantities {{ real total = {expression}; }}"

    assert tutor.check_stan(total("N * mean(y)"), total("sum(y)"), scores(110, 15)).passed
    assert not tutor.check_stan(total("mean(y)"), total("sum(y)"), scores(110, 15)).passed


GROUPS = "real m; real<lower=0> s; vector[30] b;"
HYPER = "m ~ normal(0, 5); s ~ normal(0, 2);"
CENTRED = HYPER + "b ~ normal(m, s); y ~ normal(b, 1);"
RAW = HYPER + "b ~ std_normal(); y ~ normal(m + s * b, 1);"
LOOPED = (
    HYPER
    + "for (n in 1 : N) { target += normal_lpdf(b[n] | 0, 1); y[n] ~ normal(m + b[n] * s, 1); }"
)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (RAW, CENTRED, "renamed"),
        (LOOPED, CENTRED, "renamed"),
        (HYPER + "b ~ normal(0, s); y ~ normal(m + b, 1);", CENTRED, "renamed"),
        (RAW.replace("(0, 5)", "(0, 1)").replace("(m +", "(5 * m +"), CENTRED, "renamed"),
        (
            RAW.replace("std_normal(", "student_t(4, 0, 1"),
            CENTRED.replace("normal(m", "student_t(4, m"),
            "renamed",
        ),
        (RAW.replace("std_normal(", "student_t(4, 0, 1"), CENTRED, "wrong"),
        (RAW.replace("m + s * b", "b"), CENTRED, "wrong"),
        (RAW.replace("m + s * b", "s * b"), CENTRED, "wrong"),
        (RAW.replace("s * b", "s ^ 2 * b"), CENTRED, "wrong"),
        (RAW.replace("(0, 2)", "(0, 3)"), CENTRED, "wrong"),
        (RAW.replace("std_normal(", "normal(m, s"), CENTRED, "wrong"),
        (RAW + 'if (m + s * b[8] > 4) reject("");', CENTRED, "wrong"),
        (CENTRED + "b ~ lognormal(0, 1);", CENTRED, "wrong"),
        (CENTRED.replace("(m, s)", "(m, 2 * s)"), CENTRED, "wrong"),
    ],
)
def test_only_the_same_model_in_another_form_is_called_reparameterised(one, other, expected):
    programs = [program(GROUPS, model, data=SCORES) for model in (one, other)]
    for pair in (programs, programs[::-1]):
        found = tutor.check_stan(*pair, scores(0, 2))
        assert found.status == expected, found.message
        assert ("reparameterised" in found.message) == (expected == "renamed")


def test_other_non_centred_forms():
    def verdict(*programs):
        return tutor.check_stan(*(program(*parts) for parts in programs)).status

    positive = ("real<lower=0> a;", "a ~ lognormal(1, 2); 3 ~ poisson(a);")
    assert (
        verdict(("real a;", "a ~ std_normal(); 3 ~ poisson(exp(1 + 2 * a));"), positive)
        == "renamed"
    )
    root = "matrix[2, 2] L = [[1, 0], [0.6, 0.8]];"
    joint = root + "x ~ multi_normal_cholesky([0, 0]', L); 1 ~ bernoulli_logit(x);"
    apart = root + "x ~ std_normal(); 1 ~ bernoulli_logit(L * x);"
    assert verdict(("vector[2] x;", apart), ("vector[2] x;", joint)) == "renamed"
    funnel, raw = (PAIR, FUNNEL), "z ~ normal(0, 3); x ~ std_normal();"
    assert verdict((PAIR, raw, "real wide = exp(z / 2) * x;"), funnel) == "renamed"
    assert verdict((PAIR, raw, "real wide = exp(z) * x;"), funnel) == "wrong"


def test_a_reparameterised_program_with_a_wrong_output_is_wrong():
    reference = program(GROUPS, CENTRED, "real first = b[1];", SCORES)
    for first, expected in [("m + s * b[1]", "renamed"), ("b[1]", "wrong")]:
        answer = program(GROUPS, RAW, f"real first = {first};", SCORES)
        assert tutor.check_stan(answer, reference, scores(0, 2)).status == expected


def test_the_same_answer_gets_the_same_words():
    pair = [program("real x;", NORMAL, f"real v = x ^ {power};") for power in (2, 3)]
    assert tutor.check_stan(*pair) == tutor.check_stan(*pair)


def test_too_many_parameters_are_refused_with_the_fix():
    large = program("vector[501] x;", NORMAL)
    with pytest.raises(tutor.InputError, match=r"501 elements.*select"):
        tutor.check_stan(large, large)
