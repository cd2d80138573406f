"""Sort response patterns into batches of like ability, each of which needs only a few nodes.

A longer test needs a finer grid, but each person's posterior is narrower in step. So the nodes
that matter to a batch stay about as many, and the work grows no faster than the responses.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..analysis.quadrature import Grid, Patterns
from ..models.families.family import SCALE
from ..models.items import ItemDraws

SIZE = 80  # patterns in a batch; smaller ones lose more to overhead than they skip
MOST = 100  # batches, since the embedded engine unrolls the loop over them
NEGLIGIBLE = 1e-3  # a batch drops the outer nodes at which it expects fewer people than this


@dataclass(frozen=True)
class Batches:
    patterns: Patterns
    grid: Grid
    members: np.ndarray  # batch by place; spare places repeat the last pattern
    count: np.ndarray  # people at each place, and 0 at a spare one
    used: np.ndarray  # batch by node
    level: np.ndarray  # added to each pattern's log-likelihood, to keep exp() in range

    @classmethod
    def suited_to(
        cls, patterns: Patterns, items: ItemDraws, grid: Grid, negligible: float = NEGLIGIBLE
    ) -> "Batches":
        """Arrange the patterns by where `items` put them on the grid."""
        mass, peak = np.zeros((len(patterns.count), len(grid.nodes))), 0.0
        for draw in range(len(items)):
            joint = patterns.design @ patterns.table(items, draw, grid.nodes)
            highest = joint.max(axis=1, keepdims=True)
            joint = np.exp(joint - highest) * grid.weights
            mass += joint / joint.sum(axis=1, keepdims=True) / len(items)
            peak += highest[:, 0] / len(items)
        order = np.argsort(mass @ grid.nodes[:, 0], kind="stable")
        batches = min(-(-len(order) // SIZE), MOST)
        spare = (0, -len(order) % batches)
        members = np.pad(order, spare, "edge").reshape(batches, -1)
        count = np.pad(patterns.count[order], spare).reshape(batches, -1)
        # A spare place counts as a person here, so that its likelihood is not 0.
        needed = (count.clip(1)[..., None] * mass[members]).sum(axis=1) >= negligible
        used = (needed.cumsum(axis=1) > 0) & (needed[:, ::-1].cumsum(axis=1) > 0)[:, ::-1]
        if not any(
            floor.any() for floor in items.extras.values()
        ):  # the program then adds the intercepts' part apart from the grid
            peak -= patterns.design[:, : items.d.shape[1]] @ (SCALE * items.d.mean(axis=0))
        return cls(patterns, grid, members, count, used, -np.asarray(peak))

    @property
    def windowed(self) -> Grid:
        """The grid as the program uses it, with a row of weights for each pattern."""
        weights = np.empty((len(self.level), len(self.grid.nodes)))
        weights[self.members] = (self.used * self.grid.weights)[:, None]
        return Grid(self.grid.nodes, weights)

    def stan_data(self) -> dict[str, Any]:
        (batches, size), (groups, items) = self.members.shape, self.patterns.group.shape
        design, first = self.patterns.design[self.members], self.used.argmax(axis=1)
        return {
            **{"J": items, "G": groups, "B": batches, "R": size, "Q": len(self.grid.nodes)},
            "right": design[..., :items].astype(int),
            "seen": design[..., items:].astype(int),
            "group": self.patterns.group,
            "count": self.count,
            "level": self.level[self.members].round(),
            "node": self.grid.nodes[:, 0],
            "weight": self.grid.weights,
            "first": first + 1,
            "last": first + self.used.sum(axis=1),
        }
