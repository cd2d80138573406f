import numpy as np
import pytest
from scipy.special import expit

import stan_irt_tutor as tutor

SHAPES = {
    "lsat6": (1000, 5),
    "verbal_aggression": (316, 24),
    "swedish_sat": (1000, 25),
    "ecpe": (2922, 28),
    "holzinger_swineford": (301, 9),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shapes(name):
    data = tutor.load_dataset(name)
    assert data.table.shape == SHAPES[name]
    assert data.is_binary == (name != "holzinger_swineford")


def test_the_lsat_has_bock_and_liebermans_proportions():
    assert tutor.load_dataset("lsat6").table.mean().tolist() == [0.924, 0.709, 0.553, 0.763, 0.87]


def test_a_misspelt_name_gets_the_list():
    with pytest.raises(tutor.InputError, match="'lsat6'"):
        tutor.load_dataset("lsat")


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl", "m2pl", "m3pl"])
def test_simulated_responses_follow_their_truth(model):
    data = tutor.simulate(model, 5000, 6, seed=1)
    theta, a = (data.truth[name].to_numpy() for name in ("theta", "a"))
    c, d = data.truth["c"].to_numpy(), data.truth["d"].to_numpy()
    chance = c + (1 - c) * expit(1.7 * (theta.reshape(5000, -1) @ a.reshape(6, -1).T + d))
    z = (data.table - chance).sum() / np.sqrt((chance * (1 - chance)).sum(axis=0))
    assert abs(z).max() < 4
    assert "simulated" in repr(data)
    assert data.table.equals(tutor.simulate(model, 5000, 6, seed=1).table)


def test_only_observed_cells_go_to_stan():
    data = tutor.read_responses([[1, None], [0, 1]]).stan_data()
    assert [list(data[name]) for name in ("person", "item", "y")] == [
        [1, 2, 2],
        [1, 1, 2],
        [1, 0, 1],
    ]
