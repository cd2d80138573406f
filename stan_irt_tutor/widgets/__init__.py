"""The explorers and the workbench. Each is one call that returns its widget."""

from .chain_views import chains
from .curve_views import item_curves, priors, response_surface
from .program_views import blocks, wide_to_long
from .q_view import q_editor
from .reliability_view import reliability
from .sampler_views import metropolis, samplers
from .workbench_view import workbench

__all__ = [
    "blocks",
    "chains",
    "item_curves",
    "metropolis",
    "priors",
    "q_editor",
    "reliability",
    "response_surface",
    "samplers",
    "wide_to_long",
    "workbench",
]
