"""Parameter recovery under candidate priors: the table behind the defaults in docs/methods.md.

Each row changes one prior from the defaults. The truth is uniform, so it favours none of them.
"""

from itertools import product

import numpy as np
import pandas as pd

import stan_irt_tutor as tutor

CANDIDATES = {
    "default": {},
    "a ~ lognormal(0, 0.25)": {"a": (0, 0.25)},
    "a ~ lognormal(0, 1)": {"a": (0, 1)},
    "b ~ normal(0, 5)": {"b": (0, 5)},
    "c ~ beta(1, 9)": {"c": (1, 9)},
    "c ~ beta(2, 5)": {"c": (2, 5)},
    "c ~ beta(5, 17)": {"c": (5, 17)},
}
ITEMS, REPEATS = 20, 3


def main():
    rows = []
    for seed, (people, guessing, _) in enumerate(product((100, 500, 3000), (0, 1), range(REPEATS))):
        rng = np.random.default_rng(seed)
        a, b, c = rng.uniform([0.3, -2.5, 0.1], [1.8, 2.5, 0.3], (ITEMS, 3)).T
        data = tutor.simulate("3pl", people, a=a, b=b, c=c * guessing, seed=seed)
        for name, change in CANDIDATES.items():
            priors = tutor.Priors(**change)
            items = tutor.fit_irt(
                data, "3pl", priors=priors, chains=2, draws=200, seed=seed
            ).items()
            errors = {p: ((items[p] - data.truth[p].to_numpy()) ** 2).mean() for p in "abc"}
            rows.append({"priors": name, "people": people, "guessing": guessing} | errors)
    errors = pd.DataFrame(rows)
    print(np.sqrt(errors.groupby(["priors", "people"])[["a", "b"]].mean()).unstack().round(2))
    print(np.sqrt(errors.groupby(["priors", "guessing"])[["c"]].mean()).unstack().round(3))


if __name__ == "__main__":
    main()
