"""The workbench's models: fitting one, what to show of it, and the Python that does the same."""

from dataclasses import dataclass, replace
from typing import Any

import ipywidgets as W

from ..data.responses import Responses
from ..display import Part, as_html
from ..models.catalogue import MODELS
from ..plots.style import as_image
from ..results.fit_irt import fit_irt
from ..results.fit_reliability import fit_reliability
from ..results.irt_fit import IRTFit
from ..results.reliability import Reliability
from .chain_views import chains
from .workbench_data import as_python
from .workbench_state import State

ONLY_RELIABILITY = "reliability only"
SEED = 1  # fixed, so that a state has one set of results, which the Python shown repeats
SCROLLING = {"max_height": "460px", "overflow": "auto"}


@dataclass(frozen=True)
class Results:
    fit: IRTFit | None
    reliability: Reliability
    views: tuple[W.Widget, ...]
    files: dict[str, str]


def models_for(data: Responses | None) -> list[str]:
    return [*MODELS, ONLY_RELIABILITY] if data is None or data.is_binary else [ONLY_RELIABILITY]


def has_several_abilities(model: str) -> bool:
    return model in MODELS and MODELS[model].several


def job_for(state: State, data: Responses | None) -> State:
    """The state as it would be fitted: a model that suits the data, and no unused Q-matrix."""
    model = state.model if state.model in models_for(data) else ONLY_RELIABILITY
    return replace(state, model=model, q=state.q if has_several_abilities(model) else None)


def _fit_options(job: State) -> dict[str, Any]:
    return ({"q": job.q} if job.q else {}) | {"seed": SEED}


def python_for(job: State, reading: str) -> str:
    lines = ["import stan_irt_tutor as tutor", "", f"data = {reading}", "data.screen()"]
    if job.model == ONLY_RELIABILITY:
        lines += [f"reliability = {as_python('fit_reliability', 'data', seed=SEED)}"]
    else:
        lines += [
            f"fit = {as_python('fit_irt', 'data', repr(job.model), **_fit_options(job))}",
            f"reliability = {as_python('fit_reliability', 'fit')}",
            "fit.items().save('items.csv')",
            "fit.persons().save('persons.csv')",
            "fit.report('report.html')",
        ]
    return "\n".join(lines)


def _text(parts: list[Part]) -> W.HTML:
    return W.HTML(as_html(parts, None), layout=SCROLLING)


def results_for(job: State, data: Responses) -> Results:
    fit = None if job.model == ONLY_RELIABILITY else fit_irt(data, job.model, **_fit_options(job))
    reliability = fit_reliability(fit) if fit else fit_reliability(data, seed=SEED)
    tabs = {"Reliability": W.HTML(reliability._repr_html_()), "Chains": chains(fit or reliability)}
    files = {
        "reliability.csv": reliability.summary().as_csv(),
        "if_dropped.csv": reliability.if_dropped().as_csv(),
    }
    if fit:
        picture = as_image(fit.plot("items"), "Each item's estimates with 95% intervals")
        tabs = {"Items": W.VBox([_text(fit.items().parts()), W.HTML(picture)])} | tabs
        tables = {"items.csv": fit.items().as_csv(), "persons.csv": fit.persons().as_csv()}
        files = {"report.html": fit._page()} | tables | files
    title = f"{job.model.upper() if fit else 'Reliability'} for {data.describe()}"
    verdict = _text([title, *(fit or reliability).diagnose().parts()])
    views = (verdict, W.Tab(list(tabs.values()), titles=list(tabs)))
    return Results(fit, reliability, views, files)
