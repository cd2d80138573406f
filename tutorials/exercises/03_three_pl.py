import numpy as np

import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Function, Stan

DATA = [
    tutor.simulate("3pl", persons, items, missing=0.1, seed=1).stan_data()
    for persons, items in [(7, 4), (5, 6)]
]
LOOPED = """
data {
  int<lower=1> P, J, N;
  array[N] int<lower=1, upper=P> person;
  array[N] int<lower=1, upper=J> item;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  vector[P] theta;
  vector<lower=0>[J] a;
  vector[J] b;
  vector<lower=0, upper=1>[J] c;
}
model {
  theta ~ normal(0, 1);
  a ~ lognormal(-0.2, 0.6);
  b ~ normal(0, 2);
  c ~ beta(2, 10);
  for (n in 1 : N) {
    int j = item[n];
    real knows = inv_logit(1.7 * a[j] * (theta[person[n]] - b[j]));
    y[n] ~ bernoulli(c[j] + (1 - c[j]) * knows);
  }
}"""
CHANCE = "c[j] + (1 - c[j]) * knows"
rng = np.random.default_rng(0)


def chance_harder(b1, b2):
    return np.mean(b1 > b2)


from_draws = Function(
    answer=chance_harder,
    cases=[
        (np.array([0.5, 1.0, 0.2, 0.9]), np.array([0.4, 0.7, 0.6, 0.1])),
        tuple(rng.normal(size=(2, 50))),
    ],
    hints=(
        "A probability is the share of draws in which something holds.",
        "`b1 > b2` is an array of True and False. Take its mean.",
    ),
    why="Comparing draw by draw keeps any correlation between the two difficulties.",
    mistakes={
        lambda b1, b2: np.mean(b1 < b2): "The harder item is the one with the higher b.",
        lambda b1, b2: b1.mean() > b2.mean(): (
            "Comparing the means gives only yes or no. Compare each draw, and then average."
        ),
        lambda b1, b2: np.sum(b1 > b2): "That is a count. Divide it by the number of draws.",
    },
)

three_pl = Stan(
    answer=LOOPED,
    data=DATA,
    hints=(
        "Start from the 2PL of lesson 02. Add `vector<lower=0, upper=1>[J] c;` and its prior.",
        "In a loop over n, set `int j = item[n];` and `real knows = inv_logit(1.7 * a[j] * "
        "(theta[person[n]] - b[j]));`. Then give `bernoulli` the chance with its floor.",
    ),
    why="The person knows the answer, or else guesses it with chance c.",
    mistakes={
        ("1.7 * ", ""): "The 1.7 is missing.",
        (CHANCE, "knows"): "`c` is declared, but the likelihood never uses it. Add the floor.",
        ("bernoulli(", "bernoulli_logit("): (
            "You already have a chance. `bernoulli_logit` takes log odds, so use `bernoulli`."
        ),
        ("c ~ beta(2, 10);", ""): (
            "`c` has no prior, so it is uniform from 0 to 1. Give it `beta(2, 10)`."
        ),
        ("theta ~ normal(0, 1);", ""): "`theta` has no prior, so nothing fixes the scale.",
    },
)

bracket = Stan(
    answer=LOOPED,
    data=DATA,
    starter=(CHANCE, "c[j] + (1 - c[j] * knows)"),
    hints=(
        "Try c = 0.2 and knows = 0.5 in the last line. Is the result a probability?",
        "`knows` should be multiplied by the whole of `1 - c[j]`.",
    ),
    why="As printed, the chance is 1 + c (1 - knows), which is always above 1. Stan finds no valid "
    "point to start from.",
    mistakes={
        (CHANCE, "(1 - c[j]) * knows"): (
            "It runs now, but that lowers the ceiling and leaves no floor. Keep the `c[j] +`."
        ),
        (CHANCE, "1 - c[j] * knows"): (
            "It runs now, but the chance falls as ability rises. Only the bracket needed to move."
        ),
    },
)

longer = Choice(
    answer="b",
    hints=(
        "Which columns describe the posterior, and which the computation?",
        "The posterior depends only on the model and the data.",
    ),
    why="More draws give a sharper picture of the same posterior. Ten times as many cut the Monte "
    "Carlo error to about a third.",
    mistakes={
        "a": "`sd` is our uncertainty about the item. It takes more people to reduce that.",
        "c": "The interval's ends get steadier, but they settle on the same places.",
    },
)


def average_chance(a, b, c):
    return tutor.probability(0, a, b, c).mean()


derived = Function(
    answer=average_chance,
    cases=[(rng.lognormal(0, 0.5, 40), rng.normal(1, 0.6, 40), rng.beta(2, 10, 40))],
    hints=(
        "Each draw of a, b and c is one possible item, with a chance of its own.",
        "Work out the chance for every draw, and then take the mean.",
    ),
    why="Transform each draw first, and summarise last. The same draws would give you an interval.",
    mistakes={
        lambda a, b, c: tutor.probability(0, a.mean(), b.mean(), c.mean()): (
            "That is the chance at the mean parameters. The curve is not straight, so it is not "
            "the mean chance."
        ),
        lambda a, b, c: tutor.probability(0, a, b, c): (
            "Those are the draws of the chance. Now take their mean."
        ),
    },
)
