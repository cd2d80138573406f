"""A fitted IRT model: the one object through which users reach everything about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from xarray import DataTree

from ..analysis import abilities, likelihood
from ..analysis.quadrature import Patterns
from ..analysis.replicates import from_population
from ..analysis.score_variance import hpd
from ..data.responses import chosen
from ..display import Part, Table
from ..engine.tree import arrays_of, as_dataset
from ..errors import InputError, listed, one_of, whole_number
from ..inference.coefficients import irt_reliability, needs_signed_slopes, of_irt_tree
from ..inference.irt_samplers import last_draws
from ..inference.sampling import Request, until_sound
from ..models.exported_stan import with_log_lik
from ..models.families.family import SCALE
from ..models.items import ItemDraws
from ..models.model import Model
from ..models.priors import Priors
from ..models.textbook import textbook_data, textbook_program
from . import report, storage, tables
from .diagnosis import about_items
from .export import Bundle
from .fit import Fit
from .predictive_check import PredictiveCheck, against_replicates

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_LOG_LIK_BYTES = 4e9  # what a laptop can spare
PERSON_DRAWS = 1000  # with several abilities, where each draw needs thousands of nodes
PLOTS = ("items", "curves", "information", "map", "guessing")


@dataclass(frozen=True, eq=False, repr=False)
class IRTFit(Fit):
    """The result of `fit_irt`.

    Attributes
    ----------
    data
        The responses.
    idata
        An ArviZ DataTree. Its posterior has `a`, `b`, `c` and `d` over `item`, on the 1.7 scale.
        With several abilities `a` is also over `dimension`, and there are `mdisc` and
        `correlation`. Abilities that were sampled are in the group `abilities`.
    definition
        The item family, the population and the priors.
    """

    definition: Model

    @property
    def model(self) -> str:
        """The model's name."""
        return self.definition.name

    @property
    def priors(self) -> Priors | None:
        """Every prior that the fit used, or None if they are in your own program."""
        return None if self.definition.own_source else self.definition.priors

    @property
    def q(self) -> pd.DataFrame | None:
        """The Q-matrix, or None with one ability."""
        return self.definition.q

    @cached_property
    def item_draws(self) -> ItemDraws:
        """The items' draws as plain arrays, with all chains in turn."""
        return self.definition.items(arrays_of(self.idata))

    @cached_property
    def _patterns(self) -> Patterns:
        return Patterns.of(self.data.table, self.definition.family.categories)

    @property
    def _integrated(self) -> bool:
        return "abilities" not in self.idata.children

    @cached_property
    def theta(self) -> np.ndarray:
        """Draws of ability, by draw (all chains in turn), person and dimension."""
        if self._integrated:
            seed = int(self.idata.attrs["seed"])
            return abilities.draw_abilities(self._patterns, self.item_draws, seed)
        sampled = self.idata["abilities"]["theta"].to_numpy()
        return sampled.reshape(-1, *sampled.shape[2:])

    def items(self, scale: float = SCALE) -> Table:
        """Each item's parameters, with 95% intervals.

        Parameters
        ----------
        scale
            1.7, or 1 to match programs that have no such constant.
        """
        return tables.item_table(self.definition, self.item_draws, self.data.table.columns, scale)

    def persons(self) -> Table:
        """Each person's number right, and ability with its SD and 95% interval."""
        if self._integrated:
            summaries = [abilities.summarise_abilities(self._patterns, self.item_draws)]
        else:
            summaries = [abilities.summarise_sampled(x) for x in np.moveaxis(self.theta, -1, 0)]
        labels = self.definition.population.labels("theta")
        return tables.person_table(self.data.table, labels, summaries)

    def correlations(self) -> Table:
        """The correlations between dimensions, with 95% intervals."""
        if self.q is None:
            raise InputError(f"The {self.model} has one dimension, so it has no correlations.")
        return tables.correlation_table(self.item_draws, self.q.columns)

    def information(self, theta: ArrayLike | None = None) -> Table:
        """Test information, the standard error and each item's information, along ability.

        Parameters
        ----------
        theta
            The abilities. By default, from -4 to 4.
        """
        return tables.information_table(self.item_draws, self.data.table.columns, theta)

    def loo(self, unit: str = "response") -> Table:
        """PSIS-LOO and WAIC for each response, or for each person. See `compare`.

        Parameters
        ----------
        unit
            What is left out: "response" or "person".
        """
        table, items = self.data.table, self.item_draws
        if (unit := tables.checked_unit(unit, len(items))) == "response":
            found = likelihood.by_response(table.to_numpy(), items, self.theta, likelihood.criteria)
            return tables.loo_table(found, tables.response_index(table), unit, len(items))
        items = items if self.q is None else items.thinned(PERSON_DRAWS)
        found = likelihood.criteria(likelihood.by_pattern(self._patterns, items))
        answered = table.notna().any(axis=1).to_numpy()
        index = table.index[answered].rename("person")
        return tables.loo_table(found[self._patterns.of_person[answered]], index, unit, len(items))

    def predictive_check(self, replicates: int = 500, seed: int = 0) -> PredictiveCheck:
        """Compare the data with replicates from the model: scores, items and pairs of items.

        Parameters
        ----------
        replicates
            How many tables to simulate, from 100 to 10,000.
        seed
            The same seed gives the same replicates.
        """
        count, table = whole_number("replicates", replicates, 100, 10_000), self.data.table
        return against_replicates(
            table, from_population(self.item_draws, len(table), count, seed), count
        )

    def plot(
        self,
        kind: str = "items",
        *,
        items: str | Sequence[str] | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw the fit.

        Parameters
        ----------
        kind
            "items", "curves", "information", "map" (people and items) or "guessing".
        items
            The items to show. By default, all.
        ax
            Where to draw. A plot with several panels divides this space among them.
        """
        from ..plots import estimates
        from . import figures

        names, model = self.data.table.columns, self.definition
        shown = list(names) if items is None else chosen("items", items, names)
        if not shown:
            raise InputError(f"items= is empty. Leave it out, or name some of {listed(names)}.")
        table, places = self.items().loc[shown], names.get_indexer(pd.Index(shown))
        match one_of("kind", kind, PLOTS):
            case "items":
                return figures.intervals(model, table, ax)
            case "curves":
                return figures.curves(self.item_draws, pd.Series(places, shown), ax)
            case "information":
                return estimates.information(self.information(), places, ax)
            case "map":
                return figures.person_item_map(model, table, self.persons(), ax)
            case _:
                return figures.against_prior(model, table, ax)

    def to_arviz(self, theta: bool = False, log_lik: bool = False) -> DataTree:
        """`idata` with its large extras, where ArviZ looks for them.

        Parameters
        ----------
        theta
            Whether to put the abilities in the posterior.
        log_lik
            Whether to add each response's log-likelihood, which `az.loo` needs.
        """
        tree, table = self.idata.drop_nodes("abilities", errors="ignore"), self.data.table
        shape = tree["posterior"]["d"].shape[:2]
        if log_lik:
            long = self.data.long()
            if (size := 8 * len(long) * len(self.item_draws)) > MAX_LOG_LIK_BYTES:
                raise InputError(
                    f"This log-likelihood would take {size / 1e9:.1f} GB, and the limit is "
                    f"{MAX_LOG_LIK_BYTES / 1e9:.0f} GB. fit.loo() and compare() never hold it "
                    "whole."
                )
            whole = likelihood.by_response(
                table.to_numpy(), self.item_draws, self.theta, np.asarray
            )
            by_chain = {"y": whole.T.reshape(*shape, -1)}
            tree["log_likelihood"] = as_dataset(by_chain, dims={"y": ["response"]})
            tree["observed_data"] = long.rename_axis("response").to_xarray()[["y"]]
        if theta:
            axes = ["chain", "draw", "person", *["dimension"] * (self.q is not None)]
            draws = self.theta.astype(float).reshape(*shape, *self.theta.shape[1 : len(axes) - 1])
            posterior = tree["posterior"].to_dataset().assign(theta=(axes, draws))
            tree["posterior"] = posterior.assign_coords(person=list(table.index))
        return tree

    def parts(self) -> list[Part]:
        model, items = self.definition, self.items()
        estimates = items.drop(columns=["d", "d_lower", "d_upper"]).parts()
        if model.population.several:
            medians = items.filter(regex=r"(?<!_lower)(?<!_upper)$")
            estimates = [medians, f"Posterior medians, on the 1.7 scale: {model.formula()}."]
            estimates += [self.correlations()] if np.ptp(self.item_draws.root, axis=0).any() else []
        return [
            f"{self._title} fitted to {self.data.describe()}",
            *estimates,
            f"Priors: {model.describe_priors()}.",
            self._run,
            *self.diagnose().parts(),
        ]

    def _reliability(self, seed: int | None = None) -> tuple[Model, DataTree]:
        """The model from which the total's reliability follows, and draws of that."""
        model, seed = self.definition, int(self.idata.attrs["seed"]) if seed is None else seed
        if not needs_signed_slopes(model, self.data.table):
            return model, of_irt_tree(model, self.idata)
        signed, request = model.with_signed_slopes(), Request(seed)
        tree = until_sound(irt_reliability(signed, self.data, request), request).tree
        tree.attrs["program"] = "fast"
        return signed, tree

    @cached_property
    def _usual_reliability(self) -> tuple[Model, DataTree]:
        return self._reliability()

    @property
    def _title(self) -> str:
        return self.model.upper()

    def _notes(self) -> list[str]:
        return list(about_items(self.definition, self.item_draws, self.data.table.columns))

    def _stored(self) -> tuple[DataTree, dict[str, Any]]:
        return self.idata, {"kind": "irt", "model": storage.described(self.definition)}

    def _exported(self) -> Bundle:
        model, data = self.definition, self.data
        source = model.own_source or with_log_lik(textbook_program(model).parsed)
        astray = self._checks.splits and not model.own_source
        starts = last_draws(model, data, self.idata) if astray else []
        about = f"It is the {self._title}: {model.formula()}."
        dimensions = model.population.dimensions
        return Bundle(about, source, textbook_data(model, data), data, dimensions, starts)

    def _sections(self, people: bool) -> dict[str, list[str]]:
        check, one = self.predictive_check(), self.q is None
        score = arrays_of(self._usual_reliability[1])
        lower, upper = hpd(score["rho"].ravel())
        precision = (
            f"The number-right score has reliability {score['rho'].mean():.3f} (95% HPD interval "
            f"{lower:.3f} to {upper:.3f}), and a standard error of measurement of "
            f"{score['sem'].mean():.2f} points."
        )
        pictures = {"information": "Test information and standard error"} if one else {}
        pictures["map"] = "People's abilities beside the items' difficulties"
        sections = {
            "Can the results be trusted?": [report.text(check.verdict)],
            "Items": [
                report.text(*self.items().parts(), *([] if one else self.correlations().parts())),
                report.image(self.plot("items"), "Each item's estimates with 95% intervals"),
            ],
            "Precision": [
                report.text(precision),
                *(report.image(self.plot(kind), about) for kind, about in pictures.items()),
            ],
            "Predictive checks": check._section(),
            "Methods": [report.text(self._methods())],
        }
        if people:
            sections["People"] = [report.folded("Every person's ability", *self.persons().parts())]
        return sections

    def _methods(self) -> str:
        """A paragraph that describes the analysis, to adapt for a paper."""
        (people, items), model = self.data.table.shape, self.definition
        abilities = (
            "Ability was integrated out numerically during sampling, and each person's posterior "
            "was computed afterwards."
            if self._integrated
            else "Abilities were sampled together with the item parameters."
        )
        missing = " Missing responses were left out, which assumes that they are missing at random."
        missing = missing if self.data.table.isna().any(axis=None) else ""
        return (
            f"We fitted a Bayesian {self._title} model, {model.formula()}, to the responses of "
            f"{people:,} people to {items} items.{missing} "
            f"The priors were {model.describe_priors()}. {report.sampling(self.idata)} {abilities} "
            "We report posterior medians for items and means for people, with central 95% "
            "intervals."
        )
