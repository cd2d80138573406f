import numpy as np

import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Function, Number, Stan

difficulty = Number(
    answer=0.4,
    tolerance=0.005,
    hints=("Find MDISC first.", "MDISC is the square root of 1.44 + 0.81."),
    why="MDISC is 1.5, and 0.6 / 1.5 = 0.4. A negative intercept makes an item harder than "
    "average.",
    mistakes={
        -0.4: "Difficulty is minus d over MDISC, and d is already negative.",
        0.2857: "MDISC is the length of the vector of slopes, and not their sum.",
        0.2667: "Take the square root of the summed squares.",
    },
)

identified = Choice(
    answer="c",
    hints=(
        "The editor has seven items. Try a smaller version of each design.",
        "Which design gives each ability some items of its own?",
    ),
    why="Items that measure one ability alone tie down that ability's axis, so nothing can rotate.",
    mistakes={
        "a": "With no zeros, the axes can rotate freely.",
        "b": "No item measures the second ability alone. Mix some of the first into it, adjust the "
        "slopes and the correlation, and the fit is the same.",
    },
)

m2pl = Stan(
    answer="""
data {
  int<lower=1> P, J, N;
  int<lower=1> D;
  array[N] int<lower=1, upper=P> person;
  array[N] int<lower=1, upper=J> item;
  array[N] int<lower=0, upper=1> y;
  matrix<lower=0, upper=1>[J, D] Q;
}
parameters {
  matrix[P, D] theta;
  matrix<lower=0>[J, D] slope;
  vector[J] d;
}
transformed parameters {
  matrix[J, D] a = slope .* Q;
}
model {
  to_vector(theta) ~ normal(0, 1);
  to_vector(slope) ~ lognormal(-0.2, 0.6);
  d ~ normal(0, 2);
  for (n in 1 : N) {
    int j = item[n];
    y[n] ~ bernoulli_logit(1.7 * (dot_product(a[j], theta[person[n]]) + d[j]));
  }
}""",
    data=[
        tutor.simulate("2pl", persons=7, items=4, missing=0.1, seed=1).stan_data()
        | {"D": 3, "Q": [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]},
        tutor.simulate("2pl", persons=5, items=6, missing=0.1, seed=1).stan_data()
        | {"D": 2, "Q": [[1, 0], [0, 1], [1, 1], [0, 1], [1, 0], [1, 0]]},
    ],
    values=["a"],
    symptoms={
        r"to_vector\(a\) *~": (
            "Put the prior on `slope`. `a` holds zeros, and a lognormal cannot be 0."
        ),
        r"slope *\* *Q": "Use `.*` to multiply element by element. `*` is a matrix product.",
    },
    hints=(
        "Declare `matrix<lower=0>[J, D] slope;`, and mask it with `slope .* Q`. The prior goes on "
        "`slope`, because a lognormal cannot be 0.",
        "In a loop over n, with `int j = item[n];`, the log odds are 1.7 times "
        "`dot_product(a[j], theta[person[n]]) + d[j]`.",
    ),
    why="The dot product adds up slope times ability over the dimensions, and Q's zeros drop the "
    "ones that the item does not measure.",
    mistakes={
        ("dot_product(a[j]", "dot_product(slope[j]"): (
            "The likelihood uses the unmasked slopes, so Q has no effect. Use `a`."
        ),
        ("+ d[j]", "- d[j]"): "d is an intercept, so add it.",
        ("+ d[j]))", ") + d[j])"): "The 1.7 multiplies the intercept too.",
        ("1.7 * ", ""): "The 1.7 is missing.",
    },
)


def mdisc_interval(a):
    mdisc = np.sqrt((a**2).sum(axis=1))
    return np.quantile(mdisc, [0.025, 0.975])


mdisc = Function(
    answer=mdisc_interval,
    cases=[(np.random.default_rng(0).lognormal(0, 0.4, (200, width)),) for width in (2, 3)],
    hints=(
        "Work out MDISC for every draw, and take the quantiles last.",
        "Sum the squares along `axis=1`, which is the dimensions.",
    ),
    why="Any function of the draws has a posterior of its own. `fit.items()` gets its MDISC this "
    "way.",
    mistakes={
        lambda a: np.linalg.norm(np.quantile(a, [0.025, 0.975], axis=0), axis=1): (
            "You combined the ends of the slopes' intervals. The slopes are rarely all extreme at "
            "once, so work draw by draw."
        ),
        lambda a: np.quantile(a.sum(axis=1), [0.025, 0.975]): "Square the slopes before adding.",
        lambda a: mdisc_interval(a) ** 2: "Take the square root.",
    },
)
