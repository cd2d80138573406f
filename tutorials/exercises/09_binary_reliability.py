import numpy as np

import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Function, Number, Stan

model_2 = Stan(
    answer="""
data {
  int<lower=1> P, J, N;
  array[N] int<lower=1, upper=P> person;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real<lower=-10, upper=10> c;
  real<lower=0, upper=10> s_E;
  vector[P] T;
}
model {
  T ~ normal(0, 1);
  for (n in 1 : N) {
    y[n] ~ bernoulli(Phi((T[person[n]] - c) / s_E));
  }
}
generated quantities {
  real rho_latent = 1 / (1 + s_E ^ 2 / J);
}""",
    data=[
        tutor.simulate("1pl", persons, items, missing=0.1, seed=1).stan_data()
        for persons, items in [(7, 4), (5, 6)]
    ],
    values=["rho_latent"],
    symptoms={
        r"\bT\[n\]": "`n` counts answers. That answer's person is `person[n]`.",
        r"\(T *-": "Inside the loop, pick out one person's true score: `T[person[n]]`.",
    },
    hints=(
        "Answer n belongs to the true score `T[person[n]]`.",
        "Subtract `c`, divide the difference by `s_E`, and pass that to `Phi`.",
    ),
    why="The answer is right if the error exceeds c - T, and Phi gives the chance of that.",
    mistakes={
        ("T[person[n]] - c", "c - T[person[n]]"): (
            "That is the chance of a wrong answer. A higher T must raise the chance."
        ),
        ("(T[person[n]] - c) / s_E", "T[person[n]] - c / s_E"): (
            "Divide the whole of T - c by `s_E`."
        ),
        ("Phi", "inv_logit"): "These errors are normal, so the curve is `Phi`.",
        ("s_E ^ 2 / J", "s_E / J"): "The coefficient needs the error variance, `s_E ^ 2`.",
    },
)

which_score = Choice(
    answer="b",
    hints=(
        "Which score does the school actually see?",
        "Look at which coefficient matched the two forms' numbers right.",
    ),
    why="Decisions rest on the number right, coarse scoring and all. `rho_latent` says what the "
    "test could reach if each item were scored on a continuous scale.",
    mistakes={
        "a": "The coarse scoring is part of the school's scores. Correcting for it describes a "
        "test that was not given.",
        "c": "They are different quantities. More people pin each down, and leave the gap.",
    },
)

at_the_mark = Number(
    answer=0.75,
    tolerance=0.005,
    hints=("The true variance is 1, and the error variance is 1 / I.", "Work out I / (I + 1)."),
    why="1 / (1 + 1/3) = 0.75. To reach 0.9 there, the test would need an information of 9.",
    mistakes={
        0.333: "That is the error variance. Compare it with the true variance, which is 1.",
        0.577: "That is the standard error.",
        0.667: "That is 1 - 1/I. The observed variance is 1 + 1/I, so divide by that.",
    },
)


def number_right_rho(p):
    true = p.sum(axis=1).var()
    error = (p * (1 - p)).sum(axis=1).mean()
    return true / (true + error)


number_right = Function(
    answer=number_right_rho,
    cases=[(tutor.probability(np.linspace(-2, 2, 50)[:, None], [0.6, 1, 1.4], [-1, 0, 1]),)],
    hints=(
        "Sum over items, along `axis=1`, to get each person's true score and error variance.",
        "Take the variance of the first and the mean of the second. rho is the first's share of "
        "their sum.",
    ),
    why="This is all that `fit_reliability` does with an IRT fit, once for each draw of the items.",
    mistakes={
        lambda p: 1 / (1 + (p * (1 - p)).sum(axis=1).mean() / p.var(axis=0).sum()): (
            "Add up the chances first, and then take the variance. The items' true scores are "
            "correlated."
        ),
        lambda p: 1 / (1 + (p * (1 - p)).mean() / p.sum(axis=1).var()): (
            "Sum the error variances over the items, and average only over people."
        ),
    },
)
