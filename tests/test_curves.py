import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stan_irt_tutor import information, probability


def test_guessing_is_a_floor():
    assert probability([-1e3, 0.7, 1e3], a=1.3, b=0.7, c=0.2) == pytest.approx([0.2, 0.6, 1])


def test_3pl_information_peaks_where_birnbaum_says():
    theta = np.linspace(-5, 5, 20001)
    gives = information(theta, a=1, b=0, c=0.2, scale=1)
    assert theta[gives.argmax()] == pytest.approx(np.log((1 + np.sqrt(2.6)) / 2), abs=1e-3)


def test_the_scale_trades_against_the_slope():
    theta = np.linspace(-3, 3, 7)
    assert probability(theta, 1.702, scale=1) == pytest.approx(probability(theta, 1, scale=1.702))


@given(st.floats(-2, 2), st.floats(0.2, 2), st.floats(-2, 2), st.floats(0, 0.5))
def test_information_is_the_squared_slope_over_the_variance(theta, a, b, c):
    below, p, above = probability(theta + np.array([-1e-4, 0, 1e-4]), a, b, c)
    expected = ((above - below) / 2e-4) ** 2 / (p * (1 - p))
    assert information(theta, a, b, c) == pytest.approx(expected, rel=1e-4)
