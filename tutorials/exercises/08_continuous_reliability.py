import numpy as np

import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Function, Number, Stan

rho = Number(
    answer=5 / 6,
    tolerance=0.004,
    hints=(
        "The formula uses variances, so square both SDs.",
        "The error variance of the mean is 400 / 20.",
    ),
    why="100 / (100 + 20) = 0.833. One item alone has a reliability of only 0.2.",
    mistakes={
        0.2: "That is one item. Divide the error variance by 20.",
        0.909: "Square the SDs first.",
    },
)


def step(current, log_density, noise, u):
    proposal = current + noise
    log_ratio = log_density(proposal) - log_density(current)
    return proposal if np.log(u) < log_ratio else current


def log_density(x):
    return -(x**2) / 2 - 0.5


metropolis = Function(
    answer=step,
    cases=[
        (start, log_density, noise, u)
        for start, noise in ((1.0, -0.5), (1.0, 0.5), (-0.2, -2.0), (2.0, -2.0))
        for u in (0.05, 0.45, 0.65, 0.95)
    ],
    hints=(
        "The proposal is `current + noise`. The log of the ratio is its log density minus the "
        "current one's.",
        "Accept if `np.log(u)` is less than that difference. Otherwise return `current`.",
    ),
    why="An uphill move has a ratio above 1, so it always passes. A downhill move passes just "
    "often enough for the chain to visit each place in proportion to its density.",
    mistakes={
        lambda x, f, e, u: x + e if f(x + e) > f(x) else x: (
            "That only ever climbs, so it would find the peak and stay there. Use `u` to accept "
            "some downhill moves."
        ),
        lambda x, f, e, u: x + e if u < f(x + e) - f(x) else x: (
            "You compared `u` with a log. Take the log of `u` too."
        ),
        lambda x, f, e, u: x + e if np.log(u) < f(x) - f(x + e) else x: (
            "The ratio is upside down. It is new over old."
        ),
        lambda x, f, e, u: x + e if u < f(x + e) / f(x) else x: (
            "These are logs, so subtract them. Do not divide."
        ),
    },
)

model_1 = Stan(
    answer="""
data {
  int<lower=1> P, J, N;
  array[N] int<lower=1, upper=P> person;
  vector[N] y;
}
parameters {
  real<lower=-150, upper=250> mu;
  real<lower=0, upper=200> s_T;
  real<lower=0, upper=200> s_E;
  vector[P] T;
}
model {
  T ~ normal(mu, s_T);
  y ~ normal(T[person], s_E);
}
generated quantities {
  real rho = s_T ^ 2 / (s_T ^ 2 + s_E ^ 2 / J);
}""",
    data=[
        tutor.read_responses(np.random.default_rng(0).normal(50, 20, (6, 4))).stan_data(),
        tutor.read_responses(
            [[62, 55, np.nan, 71, 48.5], [35, 41, 28, 44, 39], [50, 66, 47, 52, 58]]
        ).stan_data(),
    ],
    values=["rho"],
    hints=(
        "True scores scatter around `mu`, and each score around its own person's true score.",
        "`T[person]` lines the true scores up with `y`.",
    ),
    why="The errors need no parameters of their own: X = T + E says that X is normal around T.",
    mistakes={
        ("T[person]", "mu"): (
            "Each score should centre on its own person's true score, `T[person]`."
        ),
        ("mu, s_T)", "mu, s_T ^ 2)", "], s_E)", "], s_E ^ 2)"): (
            "`normal` takes SDs, and not variances."
        ),
        (" / J", ""): "That is the reliability of one item. Divide the error variance by `J`.",
    },
)

shifted = Choice(
    answer="c",
    hints=(
        "Does adding a constant change any variance or covariance?",
        "Which model has no way to give an item its own mean?",
    ),
    why="Everyone's total rises by 10, so the true reliability is unchanged. The parallel model "
    "sees an item far from the common mean, and calls that error.",
    mistakes={
        "a": "Alpha uses only variances, and a constant changes none of them.",
        "b": "The congeneric model absorbs the 10 points in that item's own mean.",
        "d": "Two of them depend only on variances and covariances, which do not change.",
    },
)

length = Number(
    answer=60,
    tolerance=0.1,
    hints=(
        "Solve the formula for k, with rho = 0.6 and a result of 0.9.",
        "k = 0.9 * (1 - 0.6) / (0.6 * (1 - 0.9)).",
    ),
    why="The ratio of true to error variance must go from 1.5 to 9, which takes six times the "
    "length. A result's `items_needed(0.9)` does this sum.",
    mistakes={
        6: "That is k. The test has 10 items now.",
        15: "Reliability does not grow in proportion to length.",
    },
)
