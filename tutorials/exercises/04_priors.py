import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Number, Stan

beta_shape = Number(
    answer=20,
    tolerance=0.1,
    hints=(
        "The mean is the first shape divided by the sum of the two.",
        "Solve 5 / (5 + s) = 0.2.",
    ),
    why="5 / (5 + 20) = 0.2. Think of it as having watched 25 people guess, 5 of them rightly.",
    mistakes={25: "25 is the sum of the two shapes.", 1.25: "That gives a mean of 0.8."},
)

ridge = Choice(
    answer="c",
    hints=(
        "What do all the points along the ridge have in common?",
        "They give almost the same curve where most people are.",
    ),
    why="The data pin down the curve where there are people. They leave open how it splits into b "
    "and c.",
    mistakes={
        "a": "c is the curve's height far to the left, where this item has nobody.",
        "b": "b slides along the ridge together with c, so it follows c's prior.",
    },
)

bounded_guessing = Stan(
    answer="""
data {
  int<lower=1> P;
  vector[P] theta;
  array[P] int<lower=0, upper=1> y;
}
parameters {
  real b;
  real<lower=0, upper=0.5> c;
}
model {
  b ~ normal(0, 2);
  c ~ beta(2, 5);
  y ~ bernoulli(c + (1 - c) * inv_logit(1.7 * (theta - b)));
}""",
    data=[
        {"P": 5, "theta": [-2, -1, 0, 0.5, 1.5], "y": [0, 1, 0, 1, 1]},
        {"P": 7, "theta": [1, -0.5, 2, 0.3, -1.5, 0.8, -1], "y": [1, 0, 1, 0, 1, 1, 0]},
    ],
    hints=(
        "The bounds go in the declaration, and the beta goes in the model.",
        "Declare `real<lower=0, upper=0.5> c;`.",
    ),
    why="The prior is the beta's shape, cut off at 0.5. Bounds and `~` statements make a prior "
    "together.",
    mistakes={
        ("upper=0.5", "upper=1"): "That lets c reach 1. The upper bound should be 0.5.",
        ("c ~ beta(2, 5);", ""): "With bounds alone, c is uniform. Add the beta.",
        ("beta(2, 5)", "beta(5, 2)"): "The shapes are swapped: beta(5, 2) has a mean of 0.71.",
    },
)

hierarchy = Stan(
    answer="""
data {
  int<lower=1> P, J, N;
  array[N] int<lower=1, upper=P> person;
  array[N] int<lower=1, upper=J> item;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  vector[P] theta;
  vector[J] b;
  real m_b;
  real<lower=0> s_b;
}
model {
  theta ~ normal(0, 1);
  b ~ normal(m_b, s_b);
  m_b ~ cauchy(0, 5);
  s_b ~ cauchy(0, 5);
  y ~ bernoulli_logit(1.7 * (theta[person] - b[item]));
}""",
    data=[
        tutor.simulate("1pl", persons, items, missing=0.1, seed=1).stan_data()
        for persons, items in [(7, 4), (5, 6)]
    ],
    hints=(
        "Declare two reals. One of them is an SD, so it needs a bound.",
        "You need three `~` statements: for `b`, for `m_b` and for `s_b`.",
    ),
    why="The lower bound turns the Cauchy into a half-Cauchy. The items inform `m_b` and `s_b`, "
    "which in turn inform each item.",
    mistakes={
        ("normal(m_b, s_b)", "normal(0, 2)"): (
            "`m_b` and `s_b` are not connected to anything. Use them in b's prior."
        ),
        ("normal(m_b, s_b)", "normal(m_b, s_b ^ 2)"): (
            "`normal` takes the SD, and not the variance."
        ),
        ("s_b ~ cauchy(0, 5);", ""): "`s_b` needs a prior of its own.",
    },
)
