"""Reliability: Cronbach's alpha, and Okamoto's two algorithms as the lessons read them."""

from .classical import cronbach_alpha, length_needed
from .metropolis import Algorithm1, Algorithm2, update
from .threshold import number_right_reliability

__all__ = [
    "Algorithm1",
    "Algorithm2",
    "cronbach_alpha",
    "length_needed",
    "number_right_reliability",
    "update",
]
