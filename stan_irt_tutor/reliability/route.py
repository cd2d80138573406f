"""What every way of fitting a reliability model provides."""

from typing import TYPE_CHECKING, Any

from ..engine.program import Values
from ..irt.precision import Components

if TYPE_CHECKING:
    from xarray import DataTree

DIGITS = 6  # standardised data are rounded, so that a change of units gives the very same draws


class Route:
    """One model and one sampler, set up for one data set."""

    draws = 1000
    settings: dict[str, Any] = {}  # that suit this sampler

    def sample(self, **settings: Any) -> "DataTree":
        raise NotImplementedError

    def quantities(self, raw: Values) -> tuple[Values, Components]:
        """From the sampler's own draws, the parameters to report and the items' variances."""
        raise NotImplementedError
