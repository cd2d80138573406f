import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Number, Stan

DATA = [
    tutor.simulate("2pl", persons, items, missing=0.1, seed=1).stan_data()
    for persons, items in [(7, 4), (5, 6)]
]
LONG = """
data {
  int<lower=1> P, J, N;
  array[N] int person, item, y;
}"""

error = Number(
    answer=0.01,
    tolerance=0.0003,
    hints=(
        "Use the effective number of draws, and not the actual one.",
        "Divide 0.2 by the square root of 400.",
    ),
    why="0.2 / 20 = 0.01. An ESS of 400 makes the Monte Carlo error a twentieth of the posterior "
    "SD, so a third decimal place would be noise.",
    mistakes={
        0.00316: "That would hold for 4,000 independent draws. These are worth only 400.",
        0.0005: "Divide by the square root of the ESS.",
    },
)

sign = Stan(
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
  y ~ bernoulli_logit(1.7 * a[item] .* (theta[person] - b[item]));
}""",
    data=DATA,
    starter=("vector<lower=0>[J] a", "vector[J] a", "lognormal(-0.2, 0.6)", "normal(0, 2)"),
    hints=(
        "Two lines change: a's declaration, and its prior.",
        "A vector's bounds come before its size: `vector<lower=0>[J] a;`.",
    ),
    why="The bound removes the mirror image, so high theta always means high ability.",
    mistakes={
        (
            "vector<lower=0>[J] a",
            "vector[J] a",
        ): (
            "The prior is right, but declare the bound too. Without it the sampler keeps stepping "
            "where the lognormal is undefined."
        ),
        ("lognormal(-0.2, 0.6)", "normal(0, 2)"): (
            "The bound does cure the flip. Now change the prior, so that slopes keep away from 0."
        ),
    },
)

drift = Choice(
    answer="c",
    hints=(
        "Add 100 to mu, m_b, every theta and every b. What changes?",
        "Nothing does, so no amount of data or computing can choose.",
    ),
    why="The posterior is flat along an endless line, so it is improper. Only a constraint, or a "
    "prior on one of the means, says where 0 is.",
    mistakes={
        "a": "The chains would only wander further. There is no place for them to settle.",
        "b": "More people sharpen differences, such as each b - mu. They say nothing about mu "
        "itself.",
        "d": "Smaller steps help with divergences. Here they would only slow the wandering.",
    },
)

funnel = Stan(
    answer=LONG
    + """
parameters {
  vector[P] theta;
  real<lower=0> s_b;
  vector[J] z;
}
transformed parameters {
  vector[J] b = s_b * z;
}
model {
  theta ~ normal(0, 1);
  s_b ~ normal(0, 1);
  z ~ normal(0, 1);
  y ~ bernoulli_logit(1.7 * (theta[person] - b[item]));
}""",
    data=DATA,
    values=["b"],
    hints=("`b` is `z` stretched by `s_b`.", "The prior goes on `z`, and does not mention `s_b`."),
    why="`b` still has SD `s_b`. But the sampler moves `z`, whose range stays the same as `s_b` "
    "shrinks.",
    mistakes={
        ("z ~ normal(0, 1)", "z ~ normal(0, s_b)"): (
            "That applies `s_b` twice, and brings the funnel back. `z` is standard normal."
        ),
        (
            "z ~ normal(0, 1)",
            "b ~ normal(0, s_b)",
        ): (
            "Put the prior on `z`, the parameter. A prior on `b` would need a correction for the "
            "stretching."
        ),
    },
)
