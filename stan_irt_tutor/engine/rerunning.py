"""Go on sampling until the chains pass their checks, as `diagnose` would advise."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from .diagnostics import MIN_ESS, Diagnosis
from .settings import Settings

if TYPE_CHECKING:
    from xarray import DataTree

MOST_RUNS = 4
_ADAPT_DELTAS = (0.95, 0.99)


class _Checked(Protocol):
    def diagnose(self) -> Diagnosis: ...


def until_sound[Result: _Checked](
    sample: Callable[..., "DataTree"],
    finish: Callable[["DataTree"], Result],
    settings: dict[str, Any],
    fixed: Mapping[str, Any],
) -> Result:
    """`finish(sample(**settings))`, with a few more runs if the chains fail their checks.

    Divergences start afresh with smaller steps. Slow mixing doubles the chains' length, and keeps
    every other draw. Settings named in `fixed` are the user's, and stay as they are. The
    tree's `history` records what was wrong with each earlier run.
    """
    recorded = ("warmup", "adapt_delta", "max_depth", "thin")
    run = {name: getattr(Settings, name) for name in ("adapt_delta", "thin")} | settings
    enough = run["chains"] > 1 and run["chains"] * run["draws"] >= 5 * MIN_ESS
    tree, joined = sample(**run), 1
    history: list[dict[str, Any]] = []
    for attempt in range(1, MOST_RUNS + 1):
        tree.attrs |= {name: run.get(name, getattr(Settings, name)) for name in recorded}
        asked = {name: tree.attrs[name] for name in fixed}
        tree.attrs.update(runs=joined, history=_as_json(history), asked=_as_json(asked))
        diagnosis = (result := finish(tree.copy())).diagnose()
        slow = diagnosis.too_short and "thin" not in fixed
        smaller = [x for x in _ADAPT_DELTAS if x > run["adapt_delta"]]
        afresh = bool(diagnosis.divergences and smaller and "adapt_delta" not in fixed)
        if not (slow or afresh) or not enough or attempt == MOST_RUNS:
            break
        history.append(
            {
                "adapt_delta": run["adapt_delta"],
                "divergences": diagnosis.divergences or 0,
                "r_hat": diagnosis.table["r_hat"].max(),
                "ess": diagnosis.table[["ess_bulk", "ess_tail"]].min(axis=None),
                "replaced": afresh,
            }
        )
        thin = run["thin"] * (2 if slow else 1)
        if afresh:
            run |= {"adapt_delta": smaller[0], "thin": thin}
            tree, joined = sample(**run), 1
        else:
            more = sample(**run | {"seed": (run["seed"] + attempt) % 2**32})
            tree, joined = _joined(tree, more), joined + 1
            run["thin"] = thin
    return result


def _as_json(value: object) -> str:
    return json.dumps(value, default=lambda number: number.item())


def _joined(first: "DataTree", second: "DataTree") -> "DataTree":
    """Every other draw of two runs, end to end. Split R-hat then compares one with the other."""
    import xarray as xr

    tree = first.copy()
    for name, group in first.children.items():
        if "draw" in group.dims:
            both = xr.concat([group.dataset, second.children[name].dataset], "draw")
            kept = both.isel(draw=slice(None, None, 2)).assign_coords(draw=group["draw"]).copy(True)
            if "diverging" in kept:  # thinning must not hide one
                kept["diverging"].values |= both["diverging"].values[:, 1::2]
            tree[name] = kept
    if "divergences" in tree.attrs:
        tree.attrs["divergences"] += second.attrs["divergences"]
    return tree
