"""Go on sampling until the chains pass their checks, as `diagnose` would advise."""

from collections.abc import Callable, Collection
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
    fixed: Collection[str],
) -> Result:
    """`finish(sample(**settings))`, with a few more runs if the chains fail their checks.

    Divergences start afresh with smaller steps. Slow mixing doubles the chains' length, and keeps
    every other draw. Settings named in `fixed` are the user's, and stay as they are.
    """
    run = {name: getattr(Settings, name) for name in ("adapt_delta", "thin")} | settings
    enough = run["chains"] > 1 and run["chains"] * run["draws"] >= 5 * MIN_ESS
    tree, joined = sample(**run), 1
    for attempt in range(1, MOST_RUNS + 1):
        tree.attrs.update(
            warmup=run.get("warmup", Settings.warmup),
            adapt_delta=run["adapt_delta"],
            thin=run["thin"],
            runs=joined,
        )
        diagnosis = (result := finish(tree.copy())).diagnose()
        if diagnosis.ok or not enough or attempt == MOST_RUNS:
            break
        slow = len(diagnosis.problems) > bool(diagnosis.divergences) and "thin" not in fixed
        smaller = [x for x in _ADAPT_DELTAS if x > run["adapt_delta"]]
        thin = run["thin"] * (2 if slow else 1)
        if diagnosis.divergences and smaller and "adapt_delta" not in fixed:
            run |= {"adapt_delta": smaller[0], "thin": thin}
            tree, joined = sample(**run), 1
        elif slow:
            more = sample(**run | {"seed": (run["seed"] + attempt) % 2**32})
            tree, joined = _joined(tree, more), joined + 1
            run["thin"] = thin
        else:
            break
    return result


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
    return tree
