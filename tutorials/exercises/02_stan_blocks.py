import numpy as np

import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Function, Stan

DATA = [
    tutor.simulate("2pl", persons, items, missing=0.1, seed=1).stan_data()
    for persons, items in [(7, 4), (5, 6)]
]
LONG = """
data {
  int<lower=1> P, J, N;
  array[N] int<lower=1, upper=P> person;
  array[N] int<lower=1, upper=J> item;
  array[N] int<lower=0, upper=1> y;
}"""

no_prior = Choice(
    answer="c",
    hints=(
        "With no `~` statement and no bounds, the prior is flat over all numbers.",
        "For a perfect score, does the likelihood ever come down as theta rises?",
    ),
    why="The likelihood of a perfect score climbs toward 1 and stays there. With a flat prior the "
    "posterior has no finite total, and the sampler runs off until its numbers overflow.",
    mistakes={
        "a": "Stan accepts it. That is what makes a forgotten prior dangerous.",
        "b": "Stan has no such default. It uses only the densities that you write.",
    },
)


def indices(P, J):
    people, items = np.arange(1, P + 1), np.arange(1, J + 1)
    return np.tile(people, J), np.repeat(items, P)


stack = Function(
    answer=indices,
    cases=[(3, 2), (2, 4)],
    hints=(
        "Write it out for 3 people and 2 items. Each array has 6 entries.",
        "`person` is 1, 2, 3, 1, 2, 3, and `item` is 1, 1, 1, 2, 2, 2.",
    ),
    why="Down a column the person changes and the item does not. So the people cycle, and each "
    "item repeats.",
    mistakes={
        lambda P, J: indices(J, P)[::-1]: (
            "That is row by row. Down a column, it is the person that changes."
        ),
        lambda P, J: (
            indices(P, J)[0],
            indices(J, P)[0],
        ): (
            "Both of your indices cycle, as in a published misprint. The item must stay the same "
            "down a whole column."
        ),
        lambda P, J: np.array(indices(P, J)) - 1: "Stan counts from 1.",
    },
)

two_pl = Stan(
    answer=LONG
    + """
parameters {
  vector[P] theta;
  vector<lower=0>[J] a;
  vector[J] b;
}
model {
  theta ~ normal(0, 1);
  a ~ lognormal(-0.2, 0.6);
  b ~ normal(0, 2);
  for (n in 1 : N) {
    y[n] ~ bernoulli_logit(1.7 * a[item[n]] * (theta[person[n]] - b[item[n]]));
  }
}""",
    data=DATA,
    hints=(
        "There is one theta for each person, and one a and one b for each item.",
        "Inside the loop the item's parameters are `a[item[n]]` and `b[item[n]]`. Put them and the "
        "person's ability into 1.7 * a * (theta - b).",
    ),
    symptoms={
        r"\b(a|b|theta)\[n\]": (
            "`n` counts answers. That answer's item is `item[n]`, and its person is `person[n]`."
        ),
        r"\[(item|person)\]": (
            "Inside the loop, pick out one person and one item, as in `a[item[n]]`."
        ),
        r"bernoulli_logit\( *inv_logit": "`bernoulli_logit` applies `inv_logit` itself.",
    },
    why="The two index arrays pick out the right ability and the right item for each answer.",
    mistakes={
        ("1.7 * ", ""): "The 1.7 is missing, so your slopes would come out 1.7 times too large.",
        ("- b[item", "+ b[item"): "Subtract the difficulty. A harder item must lower the chance.",
        ("(theta[person[n]] - b[item[n]])", "theta[person[n]] - b[item[n]]"): (
            "The slope multiplies the whole of theta - b, so that needs brackets."
        ),
        ("normal(0, 2)", "normal(0, 4)"): "Stan's `normal` takes the SD, and not the variance.",
    },
)

old_syntax = Stan(
    answer=LONG
    + """
parameters {
  vector[P] theta;
  vector[J] b;
}
model {
  theta ~ normal(0, 1);
  b ~ normal(0, 2);
  y ~ bernoulli_logit(1.7 * (theta[person] - b[item]));
}""",
    data=DATA,
    starter=(
        *("array[N] int<lower=0, upper=1> y;", "int<lower=0, upper=1> y[N];"),
        *("parameters", "Parameters"),
        *("normal(0, 1);", "normal(0, 1)"),
    ),
    hints=(
        "There is one fault in each block.",
        "Declare `y` the way that `item` is declared. Then look at a capital letter, and at the "
        "end of a line.",
    ),
    why="An array's size comes before its type, block names are lower case, and every statement "
    "ends with a semicolon.",
    mistakes={
        ("theta ~ normal(0, 1);", ""): (
            "It runs, but theta has lost its prior. That line needed only a semicolon."
        )
    },
)

anchor = Stan(
    answer=LONG
    + """
parameters {
  real mu;
  vector[P] theta;
  vector[J - 1] b_free;
}
transformed parameters {
  vector[J] b = append_row(0, b_free);
}
model {
  mu ~ normal(0, 2);
  theta ~ normal(mu, 1);
  b_free ~ normal(0, 2);
  y ~ bernoulli_logit(1.7 * (theta[person] - b[item]));
}""",
    data=DATA,
    values=["b"],
    hints=(
        "The first element of `b` is 0, and the rest are `b_free`.",
        "Use `append_row(0, b_free)`, and put `mu` in theta's prior.",
    ),
    why="Item 1 now marks the zero of the scale, and `mu` says how far above it the average person "
    "is.",
    mistakes={
        (
            "normal(mu, 1)",
            "normal(0, 1)",
        ): (
            "That fixes the zero twice, by the item and by the people. Let the abilities have mean "
            "`mu`."
        ),
        ("append_row(0, b_free)", "append_row(b_free, 0)"): (
            "That anchors the last item. Put the 0 first."
        ),
    },
)
