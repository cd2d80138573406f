import numpy as np

import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Function, Stan

rng = np.random.default_rng(0)
FLOOR = "y[n] | c[j] + (1 - c[j]) * knows"

log_lik = Stan(
    answer="""
data {
  int<lower=1> P, J, N;
  array[N] int person, item, y;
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
  vector[N] knows = inv_logit(1.7 * a[item] .* (theta[person] - b[item]));
  y ~ bernoulli(c[item] + (1 - c[item]) .* knows);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1 : N) {
    int j = item[n];
    real knows = inv_logit(1.7 * a[j] * (theta[person[n]] - b[j]));
    log_lik[n] = bernoulli_lpmf(y[n] | c[j] + (1 - c[j]) * knows);
  }
}""",
    data=[
        tutor.simulate("3pl", persons, items, missing=0.1, seed=1).stan_data()
        for persons, items in [(7, 4), (5, 6)]
    ],
    values=["log_lik"],
    starter=(FLOOR, "y[n] | knows"),
    hints=(
        "Compare the chance in the last line with the one in the model block.",
        "The floor is missing. This item's guessing parameter is `c[j]`.",
    ),
    why="Stan never checks that `log_lik` matches the model. A mismatch leaves the fit right, and "
    "every comparison wrong.",
    mistakes={
        (FLOOR, "1 | c[j] + (1 - c[j]) * knows"): (
            "That scores a right answer every time. Score the answer that was given, `y[n]`."
        )
    },
)


def waic(log_lik):
    lppd = np.log(np.exp(log_lik).mean(axis=0)).sum()
    p_waic = log_lik.var(axis=0, ddof=1).sum()
    return -2 * (lppd - p_waic)


def penalty(log_lik):
    return log_lik.var(axis=0, ddof=1).sum()


waic = Function(
    answer=waic,
    cases=[(np.log(rng.uniform(0.2, 0.9, shape)),) for shape in ((4, 3), (30, 5))],
    hints=(
        "Copy the lines for `lppd` and `p_waic` into your function, so that they use its "
        "`log_lik`.",
        "The ELPD is `lppd - p_waic`. Multiply it by -2.",
    ),
    why="The fit to the data, less a penalty for flexibility, turned so that lower is better.",
    mistakes={
        lambda x, right=waic: right(x) / -2: "That is the ELPD. Multiply it by -2.",
        lambda x, right=waic: right(x) - 4 * penalty(x): (
            "The penalty has the wrong sign. It must make the score worse."
        ),
        lambda x, right=waic: right(x) - 2 * penalty(x) / len(x): (
            "Nearly. Use the sample variance, with `ddof=1`."
        ),
        lambda x: -2 * (x.mean(axis=0).sum() - penalty(x)): (
            "Average the chances, and then take the log. You have averaged the logs."
        ),
    },
)

reading = Choice(
    answer="b",
    hints=("Which standard error belongs to the difference?", "Compare 30 with twice 8."),
    why="B is behind by nearly four of the difference's standard errors.",
    mistakes={
        "a": "60 is the uncertainty in one model's total, most of which the two share. Use "
        "`se_diff`.",
        "c": "Higher ELPD is better, and B's is 30 lower. It is on the deviance scale that lower "
        "wins.",
        "d": "A comparison ranks predictions. Both models could be far from the truth.",
    },
)

best_and_wrong = Choice(
    answer="b",
    hints=(
        "What does each method compare the 2PL with?",
        "LOO compares it with other models, and the check compares it with the data.",
    ),
    why="All three models assume one trait. None can make related items go together as strongly as "
    "they do.",
    mistakes={
        "a": "They answer different questions, so they need not agree.",
        "c": "These chains pass their checks. Longer ones would describe the same misfit more "
        "exactly.",
    },
)


def new_person(y, p, weights):
    at_each_ability = np.where(y == 1, p, 1 - p).prod(axis=1)
    return np.log(at_each_ability @ weights)


marginal = Function(
    answer=new_person,
    cases=[
        (
            np.array([1, 0, 1, 1]),
            np.sort(rng.uniform(0.1, 0.9, (3, 4)), axis=0),
            np.array([0.2, 0.5, 0.3]),
        )
    ],
    hints=(
        "First find the chance of the whole pattern at each ability.",
        "That is `np.where(y == 1, p, 1 - p).prod(axis=1)`. Average it with the weights, and take "
        "the log last.",
    ),
    why="Multiply within an ability, and then average across abilities. The shared ability is what "
    "makes one person's answers go together.",
    mistakes={
        lambda y, p, w: np.log(w @ np.where(y, p, 1 - p)).sum(): (
            "You averaged each item separately, as if every answer came from a different person. "
            "Multiply first."
        ),
        lambda y, p, w: w @ np.log(np.where(y, p, 1 - p)).sum(axis=1): (
            "Average the chances, and not their logs."
        ),
        lambda y, p, w: np.exp(new_person(y, p, w)): "That is the chance. Return its log.",
    },
)
