import stan_irt_tutor as tutor
from stan_irt_tutor.course import Number, Stan

per_second = Number(
    answer=2,
    tolerance=0.05,
    hints=("Find each one's ESS per second.", "A gets 800 / 10."),
    why="A gets 80 effective draws a second, and B gets 40. Each of B's draws is worth 25 of A's, "
    "and B is still the slower.",
    mistakes={
        50: "That compares raw draws per second. Use effective draws.",
        0.04: "That compares ESS per draw, and leaves out the time.",
        0.4: "That compares the two ESS, and leaves out the time.",
        0.5: "That is B's speed over A's.",
    },
)

vectorise = Stan(
    answer="""
data {
  int<lower=1> P, J, N;
  array[N] int person, item, y;
}
parameters {
  vector[P] theta;
  vector<lower=0>[J] a;
  vector[J] b;
}
model {
  theta ~ std_normal();
  a ~ lognormal(-0.2, 0.6);
  b ~ normal(0, 2);
  y ~ bernoulli_logit(1.7 * a[item] .* (theta[person] - b[item]));
}""",
    data=[
        tutor.simulate("2pl", persons, items, missing=0.1, seed=1).stan_data()
        for persons, items in [(7, 4), (5, 6)]
    ],
    hints=(
        "Drop every `[n]`: `a[item]` is a vector with an element for each answer.",
        "Multiply two vectors with `.*`.",
    ),
    forbidden={
        r"\b(for|while)\b": (
            "The posterior is right, but there is still a loop. Write one statement for all of `y`."
        )
    },
    why="Indexing by an array lines everything up with `y`, and one call then handles all the "
    "answers.",
    mistakes={("1.7 * ", ""): "The 1.7 went missing on the way."},
)

integrate = Stan(
    answer="""
data {
  int<lower=1> P, J, Q;
  array[P, J] int<lower=0, upper=1> y;
  vector[Q] node;
  vector[Q] weight;
}
parameters {
  vector[J] b;
}
model {
  b ~ normal(0, 2);
  for (p in 1 : P) {
    vector[Q] terms;
    for (q in 1 : Q) {
      terms[q] = log(weight[q]) + bernoulli_logit_lpmf(y[p] | 1.7 * (node[q] - b));
    }
    target += log_sum_exp(terms);
  }
}""",
    data=[
        {
            "P": 4,
            "J": 2,
            "Q": 3,
            "y": [[1, 0], [1, 1], [1, 0], [0, 1]],
            "node": [-1.7, 0, 1.7],
            "weight": [1 / 6, 2 / 3, 1 / 6],
        },
        {
            "P": 2,
            "J": 3,
            "Q": 5,
            "y": [[1, 0, 1], [0, 0, 1]],
            "node": [-2.9, -1.4, 0, 1.4, 2.9],
            "weight": [0.01, 0.22, 0.54, 0.22, 0.01],
        },
    ],
    hints=(
        "On the log scale, multiplying by a weight is adding `log(weight[q])`.",
        "The person's log chance is `log_sum_exp(terms)`.",
    ),
    why="Each term is the log of weight times chance, and `log_sum_exp` adds them up as chances.",
    mistakes={
        (
            "log_sum_exp(terms)",
            "sum(terms)",
        ): (
            "Adding logs multiplies the chances, as if the person had every ability at once. Use "
            "`log_sum_exp`."
        ),
        ("log(weight[q])", "weight[q]"): (
            "The other term is a log, so take the log of the weight too."
        ),
    },
)
