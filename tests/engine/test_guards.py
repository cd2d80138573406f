"""Each way in which the embedded engine can go wrong silently ends rightly or in a clear error."""

import numpy as np
import pytest
from scipy import stats
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor.inference.laplace import approximate

BASE = "parameters { real x; }\nmodel { x ~ std_normal(); }\n"
TRUNCATED = """
parameters { real mu; vector<lower=0>[3] a; }
model { mu ~ std_normal(); a ~ normal(mu, 1) T[0, ]; }
"""


def run(source, data=None, **options):
    return tutor.Program(source).sample(data, chains=1, draws=50, warmup=50, seed=1, **options)


def test_a_truncated_vector_is_refused():
    with pytest.raises(tutor.StanError, match=saying("cmdstan", "truncation on line 3")):
        run(TRUNCATED, engine="embedded")


@pytest.mark.slow
def test_a_truncated_vector_goes_to_cmdstan_and_keeps_its_normaliser():
    points = [{"mu": np.array(mu), "a": np.ones(3)} for mu in (-1.0, 1.0)]
    low, high = (at.log_density for at in tutor.Program(TRUNCATED).evaluate({}, points))
    exact = [stats.truncnorm(-mu, np.inf, loc=mu).logpdf(1) * 3 for mu in (-1, 1)]
    assert high - low == pytest.approx(exact[1] - exact[0])


def test_a_truncation_with_a_constant_normaliser_stays_embedded():
    source = "parameters { vector<lower=0>[3] a; } model { a ~ normal(0, 1) T[0, ]; }"
    assert run(source).attrs["engine"] == "embedded"


@pytest.mark.parametrize(("shape", "phrase"), [((5, 30), "Transpose it"), ((150,), "(150,)")])
def test_data_of_the_wrong_shape(shape, phrase):
    source = "data { int P; array[2 * P, 5] real y; }\n" + BASE
    with pytest.raises(tutor.StanError, match=saying("(30, 5)", phrase)):
        run(source, {"P": 15, "y": np.zeros(shape)})


def test_a_matrix_at_the_mode_is_not_scrambled():
    source = (
        "parameters { matrix[2, 3] m; } model { to_vector(m') ~ normal([1, 2, 3, 4, 5, 6], 0.01); }"
    )
    found = approximate(tutor.Program(source), {}, [{"m": np.zeros((2, 3))}], 1, seed=1)
    np.testing.assert_allclose(found.draws[0]["m"], [[1, 2, 3], [4, 5, 6]], atol=0.1)


@pytest.mark.parametrize(
    "line",
    [
        "real q = quantile({x, 1.0, 2.0}, 0.5);",
        "matrix[2, 2] r = lkj_corr_rng(2, 1);",
        "int k = discrete_range_rng(1, 3);",
        "real t = trace([[x, 0], [0, 1]]);",
        "tuple(real, real) t = (x, x);",
    ],
)
def test_what_the_engine_cannot_run_is_sent_to_cmdstan(line):
    with pytest.raises(tutor.StanError, match='engine="cmdstan"'):
        run(BASE + f"generated quantities {{ {line} }}", engine="embedded")


FAULTS = {
    "bad index": (
        "vector[2] v = [x, x]';\nint k = x > -99 ? 3 : 1;\nreal z = v[k];",
        "out of range",
    ),
    "oversized value": ("real z = x;\nvector[2] v = [x, x, x]';", "same size"),
    "oversized assignment": ("vector[2] v;\nv = rep_vector(x, 3);", "same size"),
    "transposed value": ("real z = x;\nmatrix[3, 2] m = [[x, 2, 3], [4, 5, 6]];", "same size"),
    "reject": ('real z = x;\nreject("no");', "generated quantities failed"),
    "rare reject": ('real z = x;\nif (x > 1) reject("no");', "generated quantities failed"),
    "broken bound": ("real y = x;\nreal<lower=0> z = -1 - x^2;", "bound"),
}


@pytest.mark.parametrize(("block", "phrase"), FAULTS.values(), ids=FAULTS)
def test_a_fault_in_generated_quantities_raises(block, phrase):
    with pytest.raises(tutor.StanError, match=saying(phrase)):
        run(BASE + f"generated quantities {{\n{block}\n}}")


def test_an_oversized_assignment_in_transformed_data_raises():
    with pytest.raises(tutor.StanError, match=saying("line 2", "same size")):
        run("transformed data { vector[2] v;\nv = [1, 2, 3]'; }\n" + BASE)


def test_a_vector_of_length_one_is_not_broadcast():
    source = "data { vector[3] y; }\nparameters { vector[1] m; }\nmodel { y ~ normal(m, 1); }"
    with pytest.raises(tutor.StanError, match=saying("line 3", "same size")):
        run(source, {"y": [1, 2, 3]})


@pytest.mark.parametrize(
    "source",
    [
        "transformed data { real z = 1; while (z > 0) z += 1; }\n" + BASE,
        "functions { real f(real x) { return f(x + 1); } }\ntransformed data { real z = f(1); }\n"
        + BASE,
    ],
    ids=["loop", "recursion"],
)
def test_an_endless_program_costs_only_its_worker(source):
    with pytest.raises(tutor.StanError):
        tutor.Program(source).evaluate({}, [{"x": np.array(0.0)}], engine="embedded", timeout=1)
    assert run(BASE).posterior["x"].size == 50
