"""The textbook program and data for a problem."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..engine.program import Program, Values, library
from ..engine.source import Source, Span
from .integrated import Sampler
from .problem import Problem

if TYPE_CHECKING:
    from .fit import IRTFit


def _prior_on(source: Source, name: str) -> Span:
    """The one statement that gives a parameter its prior."""
    (found,) = (span for span in source.statements if source[span].startswith(f"{name} ~ "))
    return found


def textbook_program(problem: Problem) -> Program:
    """The program that the lessons show, with the user's priors written into it."""
    program = library("textbook", f"{problem.model}_paper" if problem.paper else problem.model)
    if problem.paper:
        return program
    source, changes = program.parsed, {}
    for name, prior in problem.priors.statements().items():
        if name == "b":
            slopes = "J * log(a)" if problem.model == "1pl" else "sum(log(a))"
            jacobian = f"target += -{slopes}; // the log Jacobian, since d is what is sampled"
            changes[_prior_on(source, "d")] = f"b ~ {prior};\n  {jacobian}"
        else:
            name = "slope" if name == "a" and problem.q is not None else name
            changes[_prior_on(source, name)] = f"{name} ~ {prior};"
    if problem.model.endswith("3pl") and not problem.estimates_guessing:
        c = source.declared("parameters")["c"].statement
        with_comment = replace(c, end=source.text.index("\n", c.end))
        changes |= {with_comment: "", _prior_on(source, "c"): ""}
        last = [*source.declared("transformed parameters").values()][-1].statement
        fixed = f"vector[J] c = rep_vector({problem.fixed_guessing!r}, J); // guessing"
        changes[last] = f"{fixed}\n  {source[last]}"
    lines = source.edited(changes.items()).splitlines(keepends=True)
    return Program("".join(filter(str.strip, lines)), program.name, trusted=True)


def textbook_data(problem: Problem) -> dict[str, Any]:
    data = problem.data.stan_data()
    if problem.q is not None:
        data |= {"D": problem.q.shape[1], "Q": problem.q.to_numpy()}
    return data


def textbook_starts(fit: "IRTFit") -> list[Values]:
    """The last draw of each of a fit's chains, as values of the textbook program's parameters."""
    posterior, starts = fit.idata["posterior"], []
    parameters = textbook_program(fit.problem).parsed.declared("parameters")
    for chain in range(posterior.sizes["chain"]):
        last = (chain + 1) * posterior.sizes["draw"] - 1
        draw = {str(name): x[chain, -1].to_numpy() for name, x in posterior.data_vars.items()}
        theta, root = fit.theta[last].astype(float), fit.item_draws.root[last]
        if fit.q is None:
            draw["theta"] = theta[:, 0]
        else:
            draw |= {"theta": theta, "L": root, "z": np.linalg.solve(root, theta.T).T}
            draw["slope"] = draw["a"][fit.q.to_numpy(dtype=bool)]
        starts.append({name: draw[name] for name in parameters})
    return starts


def textbook(problem: Problem) -> tuple[Sampler, dict[str, Any]]:
    """The sampler with a parameter for each person, and the settings that suit it."""
    program = textbook_program(problem)
    return partial(program.sample, textbook_data(problem)), {"adapt_delta": 0.9}
