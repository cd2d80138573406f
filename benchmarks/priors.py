"""The studies behind the default priors. It rewrites their tables in docs/methods.md.

Give "items" or "reliability" to run just one. Every candidate gets the same simulated tests.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from pages import fill

import stan_irt_tutor as tutor
from stan_irt_tutor.analysis.cautions import useless

CANDIDATES = {
    "The defaults": {},
    "a ~ lognormal(-0.2, 0.6), b ~ normal(0, 2)": {"a": (-0.2, 0.6), "b": (0, 2)},
    "a ~ lognormal(-0.2, 0.6)": {"a": (-0.2, 0.6)},
    "a ~ gamma(1.2, 1)": {"a_gamma": (1.2, 1)},
    "a ~ gamma(3, 3)": {"a_gamma": (3, 3)},
    "d ~ normal(0, 4)": {"d": (0, 4)},
}
GUESSING = {
    "beta(2, 10)": (2, 10),
    "beta(1, 9)": (1, 9),
    "beta(2, 5)": (2, 5),
    "beta(5, 17)": (5, 17),
}
COINS = np.array([0.05, 0.15, 0.5, 0.9])  # useless items, by their proportions right
REPEATS, QUICK = 30, {"chains": 2, "draws": 200}


def simulated_test(model, people, seed, guessing=1):
    """Sixteen items with uniform parameters, which favour no prior, and then the coin flips."""
    a, b, c = np.random.default_rng([seed, 1]).uniform([0.3, -2.5, 0.1], [2, 2.5, 0.3], (16, 3)).T
    truth = {"a": np.r_[a, 0 * COINS], "d": np.r_[-a * b, np.log(COINS / (1 - COINS)) / 1.7]}
    floor = {"c": np.r_[guessing * c, 0 * COINS]} if model == "3pl" else {}
    return tutor.simulate(model, people, **truth, **floor, seed=seed)


def scores(data, model, change, seed):
    fit = tutor.fit_irt(data, model, priors=tutor.Priors(**change), seed=seed, **QUICK)
    items = fit.items()
    named = items.index.isin(list(fit.data.table.columns[useless(fit.item_draws)]))
    errors = {
        p: ((items[p] - data.truth[p].to_numpy())[:16] ** 2).mean() for p in "abc" if p in items
    }
    return errors | {
        "coin": items["a"][16:].mean(),
        "named": named[16:].mean(),
        "false": named[:16].mean(),
    }


def root(column):
    return np.sqrt(column.mean())


def items_study():
    rows = [
        {"prior": name, "people": people, "seed": seed}
        | scores(simulated_test("2pl", people, seed), "2pl", change, seed)
        for people, seed, (name, change) in product(
            (100, 600, 3000), range(REPEATS), CANDIDATES.items()
        )
    ]
    results = pd.DataFrame(rows).groupby(["prior", "people"], sort=False)
    columns = {
        "Error in `a`": results["a"].agg(root).map("{:.2f}".format),
        "Error in `b`": results["b"].agg(root).map("{:.2f}".format),
        "A coin flip's `a`": results["coin"].mean().map("{:.2f}".format),
        "Coin flips named": results["named"].mean().map("{:.0%}".format),
        "Others named": results["false"].mean().map("{:.0%}".format),
    }
    table = [
        {"Prior": name} | {c: ", ".join(x[name]) for c, x in columns.items()} for name in CANDIDATES
    ]
    fill("methods.md", "slopes", table)
    paired = pd.DataFrame(rows).set_index(["prior", "people", "seed"])["a"] ** 0.5
    gaps = (paired - paired["The defaults"]).groupby(["prior", "people"])
    print("The standard error of each row's difference in a:", gaps.sem().unstack().round(3))

    rows = [
        {"prior": name, "guessing": guessing}
        | scores(simulated_test("3pl", 600, seed, guessing), "3pl", {"c": shapes}, seed)
        for guessing, seed, (name, shapes) in product((0, 1), range(REPEATS // 3), GUESSING.items())
    ]
    results = pd.DataFrame(rows).groupby(["prior", "guessing"], sort=False)
    errors = {p: results[p].agg(root).map("{:.2f}".format) for p in "abc"}
    table = [
        {"Prior on `c`": name} | {f"Error in `{p}`": ", ".join(errors[p][name]) for p in "abc"}
        for name in GUESSING
    ]
    fill("methods.md", "guessing", table)


def true_reliability(a, d):
    theta, weight = np.polynomial.hermite_e.hermegauss(61)
    p, weight = 1 / (1 + np.exp(-1.7 * (np.outer(theta, a) + d))), weight / weight.sum()
    true = np.cov(p.sum(axis=1), aweights=weight, ddof=0)
    return true / (true + weight @ (p * (1 - p)).sum(axis=1))


def reliability_study():
    tests = {
        "Good: every `a` is 1": [1.0] * 12,
        "Weak: every `a` is 0.4": [0.4] * 12,
        "Half are useless": [0.8] * 6 + [0.0] * 6,
        "Two are reversed": [0.8] * 10 + [-0.8] * 2,
    }
    table, d = [], np.resize([-1, -0.5, 0, 0.5, 1], 12)
    for name, a in tests.items():
        found = []
        for seed in range(2 * REPEATS):
            data = tutor.simulate("2pl", 100, a=a, d=d, seed=seed)
            routes = (data, tutor.fit_irt(data, seed=seed, **QUICK))
            found.append([tutor.fit_reliability(x, seed=seed).rho for x in routes])
        means, errors = np.mean(found, axis=0), np.std(found, axis=0) / np.sqrt(len(found))
        direct, through = (f"{m:.3f} ({e:.3f})" for m, e in zip(means, errors, strict=True))
        row = {
            "Truth": f"{true_reliability(a, d):.3f}",
            "From the data": direct,
            "From a 2PL": through,
        }
        table.append({"Items": name} | row)
    fill("methods.md", "reliability", table)


if __name__ == "__main__":
    studies = {"items": items_study, "reliability": reliability_study}
    for name in sys.argv[1:] or studies:
        studies[name]()
