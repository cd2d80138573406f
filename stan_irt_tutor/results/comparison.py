"""Compare models by how well they predict what was left out."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..display import Part, Table
from ..errors import InputError, listed, one_of
from .irt_fit import IRTFit
from .program_fit import ProgramFit
from .tables import UNITS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SMALL = 4.0  # a difference in ELPD below this matters little, whatever its standard error
FEW_UNRELIABLE = 0.01  # of the terms; fewer hardly move the total

type Comparable = IRTFit | ProgramFit


class Comparison(Table):
    """The table from `compare`, best model first."""

    @property
    def verdict(self) -> str:
        """What the table supports, in words."""
        return str(self.attrs["verdict"])

    def parts(self) -> list[Part]:
        return [*super().parts(), *filter(None, [self.attrs.get("verdict")])]

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Each model's distance from the best, with two standard errors either way.

        Parameters
        ----------
        ax
            Where to draw.
        """
        from ..plots.estimates import differences

        return differences(self, ax)


def compare(
    fits: Mapping[str, Comparable] | Sequence[Comparable], unit: str = "response"
) -> Comparison:
    """Compare fits of the same data by PSIS-LOO and WAIC.

    Parameters
    ----------
    fits
        A dict from names to fits, or a list of fits of different models.
    unit
        "response" asks how well a model predicts another answer from the same people, as Liu and
        Cai do. "person" asks how well it predicts a new person's whole pattern.

    Returns
    -------
    Comparison
        A DataFrame with `elpd_loo` (higher is better), its `se`, `elpd_diff` from the best model
        with `se_diff`, the effective parameters `p_loo`, the count `high_k` of unreliable terms,
        `elpd_waic` and `p_waic`, and `looic` and `waic`, which are -2 times the ELPD.
    """
    unit = one_of("unit", unit, UNITS)
    given = list(
        fits.values() if isinstance(fits, Mapping) else fits if isinstance(fits, Sequence) else []
    )
    if len(given) < 2 or not all(isinstance(fit, IRTFit | ProgramFit) for fit in given):
        raise InputError(
            'compare needs two or more results of fit_irt, as in {"2pl": f2, "3pl": f3}.'
        )
    named = dict(fits) if isinstance(fits, Mapping) else {fit.model: fit for fit in given}
    if len(named) < len(given):
        raise InputError("Two of these fits are of the same model. Name them in a dict.")
    _check_same_data(named)

    pointwise = {name: fit.loo(unit) for name, fit in named.items()}
    order = sorted(pointwise, key=lambda name: -pointwise[name]["elpd_loo"].sum())
    best, rows = pointwise[order[0]]["elpd_loo"], {}
    for name in order:
        terms = pointwise[name]
        total, gap = terms.sum(), terms["elpd_loo"] - best
        rows[name] = {
            "elpd_loo": total["elpd_loo"],
            "se": np.sqrt(len(terms)) * terms["elpd_loo"].std(),
            "elpd_diff": gap.sum(),
            "se_diff": np.sqrt(len(gap)) * gap.std(),
            "p_loo": total["p_loo"],
            "high_k": int((terms["pareto_k"] > terms.attrs["good_k"]).sum()),
            "elpd_waic": total["elpd_waic"],
            "p_waic": total["p_waic"],
            "looic": -2 * total["elpd_loo"],
            "waic": -2 * total["elpd_waic"],
        }
    table = Comparison(list(rows.values()), list(rows)).rename_axis("model")
    unsound = [name for name, fit in named.items() if not fit.diagnose().ok]
    table.attrs.update(unit=unit, verdict=_verdict(table, len(best), unsound))
    return table.captioned(f"Leaving out {UNITS[unit]}: {len(best):,} in all.")


def _check_same_data(fits: dict[str, Comparable]) -> None:
    (first, reference), *others = ((name, fit.data.table) for name, fit in fits.items())
    for name, table in others:
        if set(table.columns) != set(reference.columns) or set(table.index) != set(reference.index):
            cause = "they have different people or items"
        elif not table.reindex_like(reference).equals(reference):
            cause = "some of their responses differ"
        else:
            continue
        raise InputError(
            f"{first!r} and {name!r} were fitted to different data: {cause}. Models can be "
            "compared only on exactly the same responses."
        )


def _verdict(table: Comparison, count: int, unsound: list[str]) -> str:
    best, sentences = table.index[0], []
    for name, row in table.iloc[1:].iterrows():
        gap, error = -row["elpd_diff"], row["se_diff"]
        size = f"{gap:,.1f} in ELPD, with a standard error of {error:,.1f}"
        if gap > max(SMALL, 2 * error):
            sentences.append(f"{best} predicts clearly better than {name}: by {size}.")
        else:
            sentences.append(f"There is no clear difference between {best} and {name}: {size}.")
    if (high := table["high_k"][table["high_k"] > 0]).size:
        sentences.append(
            f"A high Pareto k makes some terms unreliable for {listed(high.index)}: at most "
            f"{high.max():,} of {count:,}"
            + (
                ", so treat the comparison with caution."
                if high.max() > FEW_UNRELIABLE * count
                else ", which is under 1%."
            )
        )
    if unsound:
        sentences.append(
            f"The chains of {listed(unsound)} fail their checks, so refit before relying on this."
        )
    return " ".join(sentences)
