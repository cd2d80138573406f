"""A learner's own program gets all that follows from what it means, and nothing else."""

import arviz as az
import numpy as np
import pytest
from support import assert_same_posterior, saying

import stan_irt_tutor as tutor
from stan_irt_tutor.inference.own_program import meaning_of
from stan_irt_tutor.models.model import Model

DATA = tutor.simulate("3pl", 60, 5, missing=0.1, seed=1)
HEAD = "data { int P, J, N; array[N] int person, item, y; }"
CHANCE = "c[item] + (1 - c[item]) .* inv_logit(1.7 * a[item] .* (theta[person] - b[item]))"
THREE_PL = f"""{HEAD}
parameters {{
  vector[P] theta; vector<lower=0>[J] a; vector[J] b; vector<lower=0, upper=1>[J] c;
}}
model {{
  theta ~ std_normal(); a ~ lognormal(0, 0.4); b ~ normal(0, 1); c ~ beta(5, 17);
  y ~ bernoulli({CHANCE});
}}
"""
CEILING = CHANCE.replace("(1 - c", "(0.9 - c")


def outputs(chance):
    return f"""generated quantities {{
      vector[N] log_lik; array[N] int y_rep;
      {{
        vector[N] p = {chance};
        for (n in 1 : N) log_lik[n] = bernoulli_lpmf(y[n] | p[n]);
        y_rep = bernoulli_rng(p);
      }}
    }}"""


def edited(*edit, source=THREE_PL):
    for old, new in zip(edit[::2], edit[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def meaning(source, model="3pl", data=DATA):
    return meaning_of(tutor.Program(source), Model.for_data(data, model), data, seed=1)


SAME = {
    "as it is": (),
    "hierarchical": (
        "vector[J] b;",
        "vector[J] b; real m;",
        "b ~ normal(0",
        "m ~ normal(0, 1); b ~ normal(m",
    ),
    "one c": (
        "vector<lower=0, upper=1>[J] c",
        "real<lower=0, upper=1> c",
        "c[item]",
        "c",
        ") .* inv",
        ") * inv",
    ),
    "by hand": ("theta ~ std_normal()", "target += -dot_self(theta) / 2"),
    "mirrored z": (
        *("vector[P] theta;", "vector[P] z;", "theta ~ std_normal()", "z ~ normal(0, 2)"),
        *("model {", "transformed parameters { vector[P] theta = -z / 2; } model {"),
    ),
}
OTHER = {
    "ceiling": ((CHANCE, CEILING), "likelihood"),
    "no 1.7": (("1.7 * ", ""), "likelihood"),
    "1.702": (("1.7 ", "1.702 "), "likelihood"),
    "easiness": (("- b[", "+ b["), "likelihood"),
    "counted twice": (("  y ~", f"y ~ bernoulli({CHANCE}); y ~"), "likelihood"),
    "wider": (("theta ~ std_normal()", "theta ~ normal(0, 1.1)"), "abilities"),
    "heavy tails": (("theta ~ std_normal()", "theta ~ student_t(30, 0, 1)"), "abilities"),
    "bounded": (("vector[P] theta", "vector<lower=-3, upper=3>[P] theta"), "abilities"),
    "truncated": (
        ("theta ~ std_normal()", "for (p in 1 : P) theta[p] ~ normal(0, 1) T[-4, 4]"),
        "abilities",
    ),
    "free mean": (
        (
            "vector[J] b;",
            "vector[J] b; real m;",
            "theta ~ std_normal()",
            "m ~ normal(1, 1); theta ~ normal(m, 1)",
        ),
        "abilities",
    ),
    "renamed": (("theta", "skill"), "no `theta`"),
}


@pytest.mark.parametrize("edit", SAME.values(), ids=SAME)
def test_any_item_priors_and_any_wording_are_the_named_model(edit):
    assert meaning(edited(*edit)).mismatch == ""


@pytest.mark.parametrize(("edit", "reason"), OTHER.values(), ids=OTHER)
def test_another_likelihood_or_population_is_not(edit, reason):
    assert reason in meaning(edited(*edit)).mismatch


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl", "m2pl", "m3pl"])
def test_each_textbook_program_is_its_own_model(model):
    data = tutor.simulate(model, 30, 6, seed=1)
    assert meaning(tutor.textbook(model).source, model, data).mismatch == ""


@pytest.mark.parametrize(
    ("program", "named", "reason"),
    [("3pl", "2pl", "likelihood"), ("2pl", "3pl", "no `c`"), ("2pl", "1pl", "different slopes")],
)
def test_nor_is_one_of_ours_under_another_name(program, named, reason):
    assert reason in meaning(tutor.textbook(program).source, named).mismatch


def test_a_program_that_ignores_the_q_matrix_is_another_model():
    source = edited(
        "a = rep_matrix(0,", "a = rep_matrix(0.1,", source=tutor.textbook("m2pl").source
    )
    assert "Q-matrix" in meaning(source, "m2pl", tutor.simulate("m2pl", 30, 6, seed=1)).mismatch


@pytest.fixture(scope="module")
def ours():
    priors = tutor.Priors(a=(0, 0.4), b=(0, 1), c=(5, 17))
    return tutor.fit_irt(DATA, "3pl", priors=priors, seed=2)


def test_the_named_model_with_other_priors_gets_everything(ours, tmp_path):
    file = tutor.Program(THREE_PL).save(tmp_path / "mine.stan")
    mine = tutor.load_fit(tutor.fit_irt(DATA, "3pl", program=file, seed=1).save(tmp_path / "a.nc"))
    assert mine.diagnose().ok
    trees = (fit.to_arviz(theta=True) for fit in (mine, ours))
    assert_same_posterior(*trees, ["a", "b", "c", "d", "theta"])
    assert "no clear difference" in tutor.compare({"mine": mine, "ours": ours}, "person").verdict
    assert mine.priors is None
    assert "your own program" in repr(mine)
    assert "gamma" not in mine.report(tmp_path / "a.html").read_text("utf-8").split("Methods")[1]
    assert (mine.export(tmp_path / "out") / "model.stan").read_text("utf-8") == file.read_text(
        "utf-8"
    )


def test_another_model_is_compared_and_checked_through_its_own_outputs(ours, tmp_path):
    source = edited(CHANCE, CEILING) + outputs(CEILING)
    fit = tutor.fit_irt(DATA, "3pl", program=source, draws=300, seed=1)
    fit = tutor.load_fit(fit.save(tmp_path / "a.nc"))
    theirs = az.loo(fit.idata, pointwise=True, reff=1).elpd_i
    np.testing.assert_allclose(fit.loo()["elpd_loo"], theirs, atol=0.01)
    assert set(tutor.compare([fit, ours]).index) == {"own program", "3pl"}
    totals = fit.idata.posterior_predictive["y_rep"].sum("response")
    scores = fit.predictive_check(1200).scores
    assert scores["expected"] @ scores.index == pytest.approx(float(totals.mean()), rel=0.001)
    assert list(fit.summary().columns[::3]) == ["a", "b", "c"]
    assert "0.9 - c" in fit.report(tmp_path / "a.html").read_text("utf-8")
    for ask in (lambda: fit.items(), lambda: fit.loo("person"), lambda: tutor.fit_reliability(fit)):
        with pytest.raises(tutor.InputError, match=saying("another model", "likelihood is not")):
            ask()


@pytest.mark.parametrize(
    ("extra", "fault"), [("", "no `vector[N] log_lik`"), (outputs(CHANCE), "is not the likelihood")]
)
def test_no_log_lik_or_a_wrong_one_gives_no_loo(extra, fault):
    source = edited(CHANCE, CEILING) + extra
    fit = tutor.fit_irt(DATA, "3pl", program=source, draws=50, warmup=100, seed=1)
    assert fault in " ".join(fit.diagnose().notes)
    with pytest.raises(tutor.InputError, match=saying(fault, "generated quantities")):
        fit.loo()
    if not extra:
        with pytest.raises(tutor.InputError, match="y_rep"):
            fit.predictive_check()


def test_items_that_move_with_the_abilities_are_another_model():
    source = edited(
        *("vector[J] b;", "vector[J] raw;", "b ~ normal", "raw ~ normal"),
        *("model {", "transformed parameters { vector[J] b = raw + 9 * mean(theta); } model {"),
    )
    assert "independent of its items" in meaning(source).mismatch


@pytest.mark.parametrize(
    "wrong",
    [
        "log_lik[n] = p[n]",
        "log_lik[n] = 0",
        "log_lik[n] = -bernoulli_lpmf(y[n] | p[n])",
        "log_lik[n] = bernoulli_lpmf(y[n] | p[n]) + std_normal_lpdf(theta[person[n]])",
        "log_lik[N + 1 - n] = bernoulli_lpmf(y[n] | p[n])",
    ],
)
def test_a_log_lik_must_be_each_answers_own_log_probability(wrong):
    right = edited(CHANCE, CEILING) + outputs(CEILING)
    source = edited("log_lik[n] = bernoulli_lpmf(y[n] | p[n])", wrong, source=right)
    assert "is not the" in meaning(source).log_lik_fault


def brief_fit(source, model="3pl", data=DATA):
    return tutor.fit_irt(data, model, program=source, chains=2, draws=30, warmup=40, seed=1)


@pytest.mark.parametrize(
    "y_rep",
    [
        "array[P, J] int y_rep = rep_array(1, P, J);",
        "array[P] int y_rep = rep_array(1, P);",
        f"vector[N] y_rep = {CEILING};",
    ],
)
def test_only_an_answer_for_each_response_is_a_replicate(y_rep):
    fit = brief_fit(edited(CHANCE, CEILING) + f"generated quantities {{ {y_rep} }}")
    with pytest.raises(tutor.InputError, match=saying("array[N] int y_rep")):
        fit.predictive_check()


def test_one_difficulty_can_serve_all_items():
    fit = brief_fit(edited("vector[J] b", "real b", "b[item]", "b"))
    assert np.ptp(fit.items()["b"]) < 1e-9


def test_a_name_of_ours_in_another_sense_keeps_its_draws():
    source = tutor.textbook("2pl").source + "generated quantities { real c = mean(a); }"
    posterior = brief_fit(edited("-d ./ a", "d ./ a", source=source), "2pl").idata.posterior
    np.testing.assert_allclose(posterior["own_b"], -posterior["b"], rtol=1e-5)
    np.testing.assert_allclose(posterior["own_c"], posterior["a"].mean("item"), rtol=1e-5)
    assert set(posterior.data_vars) == {"a", "b", "c", "d", "own_b", "own_c"}


def test_a_variable_named_as_an_axis_is_refused_before_sampling():
    with pytest.raises(tutor.InputError, match="`my_response`"):
        meaning(THREE_PL + "generated quantities { real response = mean(b); }")


TWO_ABILITIES = """
data { int P, J, N, D; array[N] int person, item, y; matrix[J, D] Q; }
parameters { matrix[P, D] z; matrix<lower=0>[J, D] slope; vector[J] d; }
transformed parameters { matrix[J, D] a = slope .* Q; matrix[P, D] theta = z; }
model {
  to_vector(z) ~ normal(0, 1); to_vector(slope) ~ lognormal(0, 0.5); d ~ normal(0, 2);
  y ~ bernoulli_logit(1.7 * (rows_dot_product(a[item], theta[person]) + d[item]));
}
"""


def test_correlations_that_a_program_fixes_are_not_shown_as_estimates():
    fit = brief_fit(TWO_ABILITIES, "m2pl", tutor.simulate("m2pl", 60, 6, seed=1))
    assert "not estimates" in repr(fit.correlations())
    assert "correlation_lower" not in repr(fit)


def test_two_abilities_can_have_one_number_as_their_correlation():
    mixed = "theta[:, 2] = correlation * z[:, 1] + sqrt(1 - correlation^2) * z[:, 2];"
    source = edited(
        *("vector[J] d;", "vector[J] d; real<lower=-1, upper=1> correlation;"),
        *("theta = z;", f"theta = z; {mixed}"),
        source=TWO_ABILITIES,
    )
    fit = brief_fit(source, "m2pl", tutor.simulate("m2pl", 60, 6, seed=1))
    own = float(fit.idata.posterior["own_correlation"].median())
    assert fit.correlations()["correlation"].item() == pytest.approx(own)


def test_a_minor_mode_does_not_pass():
    """This prior holds the chains in the mode that follows the ten weaker items."""
    q = np.array([[1, 0]] * 10 + [[0, 1]] * 4)
    data = tutor.simulate("m2pl", 400, q=q, a=q * [0.8, 2.5], b=0, correlation=0, seed=1)
    source = edited(
        "a ~ gamma(2, 2);",
        "a[1 : 10] ~ gamma(80, 100); a[11 : 14] ~ gamma(10, 100);",
        source=tutor.textbook("2pl").source,
    )
    fit = tutor.fit_irt(data.table, program=source, chains=2, draws=30, warmup=60, seed=1)
    assert "another solution" in fit.diagnose().problems[-1]


@pytest.mark.parametrize(
    ("options", "phrase"),
    [({"program": "textbok"}, "'textbook'"), ({"program": THREE_PL, "priors": "paper"}, "priors=")],
)
def test_bad_arguments(options, phrase):
    with pytest.raises(tutor.InputError, match=phrase):
        tutor.fit_irt(DATA, "3pl", **options)
