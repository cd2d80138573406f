"""The Q-matrix editor."""

import re
from typing import Any

import ipywidgets as W
import numpy as np
import pandas as pd

from ..data.item_tables import q_from_lists, read_q
from ..display import as_html
from ..errors import InputError
from ..models.population import check_identified, weak_dimensions
from .explorer import Explorer


class QEditor(Explorer):
    """A tick for each free slope. `q` is the matrix as it stands, ready for `fit_irt`."""

    def __init__(self, start: pd.DataFrame) -> None:
        self.start, self.still = start, W.HTML()
        boxes = {
            f"{j},{k}": W.Checkbox(
                bool(free),
                description=re.sub(r"([$\\])", r"\\\1", str(start.columns[k])),  # not mathematics
                indent=False,
                layout={"width": "auto"},
            )
            for (j, k), free in np.ndenumerate(start.to_numpy())
        }
        width, cells = start.shape[1], list(boxes.values())
        named = [
            cell
            for j, item in enumerate(start.index)
            for cell in (W.HTML(as_html([str(item)], tag="b")), *cells[j * width : (j + 1) * width])
        ]
        layout = {
            "grid_template_columns": f"repeat({width + 1}, max-content)",
            "grid_gap": "0 24px",
        }
        grid = W.GridBox(named, layout=layout | {"max_height": "340px", "overflow": "auto"})
        self.still.layout.display = "none"  # the ticks are the live view
        super().__init__(self._judge, self.still, boxes, grid)

    @property
    def q(self) -> pd.DataFrame:
        ticks = np.reshape([int(box.value) for box in self.controls.values()], self.start.shape)
        return pd.DataFrame(ticks, self.start.index, self.start.columns)

    def _judge(self, **_: bool) -> str:
        q = self.q
        self.still.value = as_html([q], None)
        try:
            check_identified(read_q(q, list(q.index)), correlated=True)
        except InputError as fault:
            return str(fault)
        count = f"This Q-matrix identifies the model, with {q.sum().sum()} free slopes."
        return " ".join([count, *weak_dimensions(q)])


def q_editor(q: Any = None) -> QEditor:
    """Edit a Q-matrix (a DataFrame indexed by item), and see at once if it can be fitted.

    Parameters
    ----------
    q
        The matrix to start from. By default, an example.
    """
    if q is None:
        rows = [[1, 0], [1, 0], [1, 0], [1, 1], [0, 1], [0, 1], [0, 1]]
        q = pd.DataFrame(rows, [f"item{j}" for j in range(1, 8)], ["verbal", "spatial"])
    items = [str(item) for item in pd.DataFrame(q_from_lists(q)).index]
    return QEditor(read_q(q, items))
