"""False alarms and power of screening, on simulated data. `pytest -s` prints the rates."""

import numpy as np
import pandas as pd
import pytest

import stan_irt_tutor as tutor

pytestmark = pytest.mark.full
SIZES, REPEATS = (30, 100, 300, 3000), 50


def normal(rng, people, items=6, loading=0.7):
    noise = np.sqrt(1 - loading**2) * rng.normal(size=(people, items))
    return loading * rng.normal(size=(people, 1)) + noise


def ratings(rng, people, low=1, high=5, shift=0.0, items=6):
    cuts = np.linspace(-1.5, 1.5, high - low)
    return low + np.digitize(normal(rng, people, items) + shift, cuts).astype(float)


def right_wrong(rng, people, model="2pl", **options):
    seed = int(rng.integers(2**31))
    return tutor.simulate(model, people, 20, seed=seed, **options).table.to_numpy(copy=True)


def mixed(rng, people):
    scores = normal(rng, people, 7)
    tops = [
        np.digitize(scores[:, k], np.linspace(-1.5, 1.5, n)) + 1 for k, n in enumerate([4, 4, 6, 9])
    ]
    marks = (55 + 15 * scores[:, 4]).round().clip(0, 100)
    return np.column_stack([*tops, marks, 500 + 100 * scores[:, 5], scores[:, 6]])


SOUND = {
    "2PL": right_wrong,
    "3PL": lambda rng, n: right_wrong(rng, n, "3pl"),
    "two unrelated dimensions": lambda rng, n: right_wrong(rng, n, "m2pl", correlation=0),
    "1 to 5": ratings,
    "1 to 7, skewed": lambda rng, n: ratings(rng, n, 1, 7, shift=1.2),
    "0 to 10": lambda rng, n: ratings(rng, n, 0, 10),
    "-2 to 2": lambda rng, n: ratings(rng, n, -2, 2),
    "-3 to 3, skewed": lambda rng, n: ratings(rng, n, -3, 3, shift=1.5),
    "normal": lambda rng, n: 50 + 10 * normal(rng, n),
    "very reliable": lambda rng, n: normal(rng, n, loading=0.975),
    "skewed marks": lambda rng, n: (100 - 12 * np.exp(0.7 * normal(rng, n))).round().clip(0),
    "lognormal times": lambda rng, n: np.exp(normal(rng, n)),
    "counts": lambda rng, n: rng.poisson(3 * np.exp(0.5 * normal(rng, n, loading=0.9))),
    "mixed scales": mixed,
}


def put(make, value, share=0.0):
    """One cell of the second item, and this share of all cells, become `value`."""

    def faulty(rng, people):
        scores = make(rng, people)
        scores[rng.random(scores.shape) < share] = scores[3, 1] = value
        return scores

    return faulty


def last_item(column):
    def faulty(rng, people):
        scores = right_wrong(rng, people)
        middling = scores[:, abs(scores.mean(axis=0) - 0.5).argmin()]
        return np.column_stack([scores, column(rng, middling)])

    return faulty


def backward(rng, people):
    scores = right_wrong(rng, people)
    scores[:, 0] = 1 - scores[:, 0]
    return scores


# Each fault has the words that name it, and the class size from which 4 in 5 must be caught.
FAULTS = {
    "55 among 1 to 5": (put(ratings, 55), "refused", 30),
    "11 among 1 to 5": (put(ratings, 11), "refused", 30),
    "7 among 1 to 5": (put(ratings, 7), "refused|value 7", 100),
    "one -1 among 1 to 5": (put(ratings, -1), "refused", 30),
    "-1 among 1 to 5": (put(ratings, -1, 0.1), "refused", 30),
    "-1 among 0 to 4": (put(lambda rng, n: ratings(rng, n, 0, 4), -1, 0.05), "refused", 30),
    "-1 among 0 to 3": (put(lambda rng, n: ratings(rng, n, 0, 3), -1, 0.05), "refused", 30),
    "9 among 1 to 7": (put(lambda rng, n: ratings(rng, n, 1, 7), 9, 0.05), "refused", 100),
    "0 among 1 to 5": (put(ratings, 0, 0.05), "value 0", 300),
    "550 among 50 +- 10": (put(SOUND["normal"], 550), "refused", 30),
    "150 among 50 +- 10": (put(SOUND["normal"], 150), "refused|value 150", 30),
    "coin, 50% right": (last_item(lambda rng, x: rng.random(len(x)) < 0.5), "Unrel.*item21", 300),
    "coin, 15% right": (last_item(lambda rng, x: rng.random(len(x)) < 0.15), "Unrel.*item21", 300),
    "coin, 90% right": (last_item(lambda rng, x: rng.random(len(x)) < 0.9), "Unrel.*item21", 300),
    "copy": (last_item(lambda rng, x: x), "'item21' repeats", 30),
    "complement": (last_item(lambda rng, x: 1 - x), "'item21' mirrors", 30),
    "copy, 3% changed": (
        last_item(lambda rng, x: abs(x - (rng.random(len(x)) < 0.03))),
        "'item21' (nearly )?repeats",
        100,
    ),
    "reversed": (backward, r"reverse=\['item1'", 100),
}


def outcomes(make, people):
    rng, said = np.random.default_rng(people), []
    for _ in range(REPEATS):
        try:
            data = tutor.read_responses(make(rng, people), id_column=False)
            # An item that a small class all got right is constant, so saying so is no false alarm.
            said.append(" ".join(x for x in data.findings() if "same score" not in x))
        except tutor.InputError as error:
            said.append(f"refused: {error}")
    return pd.Series(said)


@pytest.mark.parametrize("name", SOUND)
def test_sound_data_are_seldom_refused_or_doubted(name):
    said = [outcomes(SOUND[name], people) for people in SIZES]
    refused = [float(x.str.startswith("refused").mean()) for x in said]
    doubted = [float((x != "").mean()) for x in said]
    print(f"\n{name}: refused {refused}, refused or doubted {doubted}")
    assert max(refused) <= 0.02
    items = SOUND[name](np.random.default_rng(0), 30).shape[1]
    assert max(doubted) <= 0.02 * items  # about one item in 50


@pytest.mark.parametrize("name", FAULTS)
def test_faults_are_caught(name):
    make, words, enough = FAULTS[name]
    caught = {n: float((outcomes(make, n).str.count(words) > 0).mean()) for n in SIZES}
    print(f"\n{name}: caught {caught}")
    assert min(rate for people, rate in caught.items() if people >= enough) >= 0.8
