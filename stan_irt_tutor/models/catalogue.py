"""The models that can be asked for by name."""

from typing import NamedTuple

from ..errors import one_of
from .families import logistic
from .families.family import Family


class Entry(NamedTuple):
    family: Family
    several: bool = False  # abilities, which a Q-matrix assigns to the items


MODELS = {
    "1pl": Entry(logistic.ONE_PARAMETER),
    "2pl": Entry(logistic.TWO_PARAMETER),
    "3pl": Entry(logistic.THREE_PARAMETER),
    "m2pl": Entry(logistic.TWO_PARAMETER, several=True),
    "m3pl": Entry(logistic.THREE_PARAMETER, several=True),
}


def known(model: object) -> str:
    """A model's name as `MODELS` spells it."""
    return one_of("model", model, MODELS)
