"""One self-contained HTML page about a fit."""

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..display import Part, as_html
from ..files import PathLike, checked_suffix, write_text
from .precision import number_right
from .tables import formula

if TYPE_CHECKING:
    from .fit import IRTFit

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
div { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: 2px 9px; text-align: right; border-bottom: 1px solid #ddd }
img { max-width: 100%; display: block; margin: 1rem 0 }
"""


def write(fit: "IRTFit", path: PathLike) -> Path:
    checked_suffix(path, "A report is an HTML page, which a browser can print", (".html", ".htm"))
    return write_text(path, page(fit))


def methods(fit: "IRTFit") -> str:
    """A paragraph that describes the analysis, to adapt for a paper."""
    about = fit.idata.attrs
    sizes = fit.idata["posterior"].sizes
    people, items = fit.data.table.shape
    abilities = (
        "Ability was integrated out numerically during sampling, and each person's posterior was "
        "computed afterwards."
        if fit.sampled_theta is None
        else "Abilities were sampled together with the item parameters."
    )
    missing = " Missing responses were left out, which assumes that they are missing at random."
    if fit.data.table.notna().all(axis=None):
        missing = ""
    runs = about.get("runs", 1)
    joined = f" Each chain joins {runs} runs, each with its own warm-up." if runs > 1 else ""
    thinned = f", one in every {about['thin']}," if about["thin"] > 1 else ""
    return (
        f"We fitted a Bayesian {fit.model.upper()} model, {formula(fit)}, to the responses of "
        f"{people:,} people to {items} items.{missing} The priors were "
        f"{fit.priors.describe(fit.model)}. We ran {sizes['chain']} chains of Stan's No-U-Turn "
        f"sampler on the {fit.engine} engine with seed {about['seed']}, keeping "
        f"{sizes['draw']:,} draws from each{thinned} after {about['warmup']:,} of warm-up."
        f"{joined} {abilities} We report posterior medians for items and means for people, with "
        "central 95% intervals."
    )


def page(fit: "IRTFit") -> str:
    from ..plots.style import as_image

    def text(*parts: Part) -> str:
        return as_html(parts, max_rows=None)

    check, one = fit.predictive_check(), fit.q is None
    score = number_right(fit.for_reliability.item_draws)
    lower, upper = np.quantile(score.rho, (0.025, 0.975))
    sections = {
        "Can the results be trusted?": [text(*fit.diagnose().parts(), check.verdict)],
        "Data": [text(fit.data.describe(), *fit.data.notes, *fit.data.screen().table.parts())],
        "Items": [
            text(*fit.items().parts(), *([] if one else fit.correlations().parts())),
            as_image(fit.plot("items"), "Each item's estimates with 95% intervals"),
        ],
        "Precision": [
            text(
                f"The number-right score has reliability {score.rho.mean():.3f} (95% interval "
                f"{lower:.3f} to {upper:.3f}), and a standard error of measurement of "
                f"{score.sem.mean():.2f} points."
            ),
            as_image(fit.plot("information"), "Test information and standard error") if one else "",
            as_image(fit.plot("map"), "People's abilities beside the items' difficulties"),
        ],
        "Predictive checks": [
            text(*check.parts()),
            *(
                as_image(check.plot(kind), f"Observed and replicated {kind}")
                for kind in check.p_values.index
            ),
        ],
        "Methods": [text(methods(fit), f"Software versions: {fit.idata.attrs['versions']}.")],
        "People": [
            "<details><summary>Every person's "
            f"ability</summary>{text(*fit.persons().parts())}</details>"
        ],
    }
    title = escape(f"{fit.model.upper()} analysis of {fit.data.name}")
    body = "".join(f"<h2>{heading}</h2>{''.join(parts)}" for heading, parts in sections.items())
    return (
        f'<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        f"<style>{_STYLE}</style></head><body><h1>{title}</h1>{body}</body></html>"
    )
