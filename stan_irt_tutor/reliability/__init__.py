"""Reliability: Cronbach's alpha, Okamoto's two algorithms, and the Stan fits."""

from .classical import cronbach_alpha, length_needed
from .metropolis import Algorithm1, Algorithm2, update
from .parallel import number_right_reliability

__all__ = [
    "Algorithm1",
    "Algorithm2",
    "cronbach_alpha",
    "length_needed",
    "number_right_reliability",
    "update",
]
