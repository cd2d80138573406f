import pytest
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor.engine.explain import integer_divisions
from stan_irt_tutor.engine.source import Source

GOOD = """data {
  int N;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  p ~ beta(2, 2);
  for (n in 1 : N) y[n] ~ bernoulli(p);
}"""
DATA = {"N": 2, "y": [0, 1]}
MISTAKES = {
    "old array": ("array[N] int<lower=0, upper=1> y", "int y[N]", 3, "array[N] int y"),
    "semicolon": ("beta(2, 2);", "beta(2, 2)", 9, "semicolon"),
    "last semicolon": ("upper=1> p;", "upper=1> p", 6, "semicolon"),
    "capital": ("model", "Model", 8, "lower case"),
    "first capital": ("data", "Data", 1, "lower case"),
    "undeclared": ("bernoulli(p)", "bernoulli(q)", 10, "Declare every variable"),
    "real response": ("int<lower=0, upper=1> y", "real y", 10, "`int` and `real`"),
    "int parameter": ("real<lower=0, upper=1> p", "int p", 6, "must be `real`"),
    "arrow": ("p ~ beta(2, 2)", "real z; z <- 2", 9, "Assign with `=`"),
    "index": ("1 : N", "0 : N", 10, "counts from 1"),
    "probability": ("bernoulli(p)", "bernoulli(1 + p)", 10, "range 0 to 1"),
}


@pytest.mark.parametrize(("old", "new", "line", "advice"), MISTAKES.values(), ids=MISTAKES)
def test_a_usual_mistake_gets_its_line_a_caret_and_advice(old, new, line, advice):
    with pytest.raises(tutor.StanError, match=saying(f"line {line}\n", "^", advice)):
        tutor.Program(GOOD.replace(old, new)).sample(DATA)


@pytest.mark.parametrize(
    ("data", "phrase"),
    [
        ({"N": 3, "y": [0, 1]}, "size (3,), but has size (2,)"),
        ({"N": 2, "y": [0, 2]}, "outside the bounds"),
        ({"N": 2, "y": [0, float("nan")]}, "Leave missing responses out"),
        ({"N": 2}, "no such entry"),
    ],
)
def test_faulty_data(data, phrase):
    with pytest.raises(tutor.StanError, match=saying("line 3\n", phrase)):
        tutor.Program(GOOD).sample(data)


@pytest.mark.parametrize(
    ("expression", "warns"),
    [
        ("J / (J - 1)", True),
        ("1 / 2", True),
        ("1.0 * J / 2", False),
        ("x / J", False),
        ("J / 2.0", False),
    ],
)
def test_integer_division_is_pointed_out(expression, warns):
    source = Source(f"data {{ int J; real x; }} transformed data {{ real z = {expression}; }}")
    assert bool(integer_divisions(source)) == warns
