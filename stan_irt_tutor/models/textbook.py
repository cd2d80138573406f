"""A model's textbook program, with the user's priors written into it, and its data."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.responses import Responses
from ..engine.program import Program, Values, library
from ..engine.source import Source, Span
from .model import Model
from .priors import SIGNED_SLOPES


def _prior_on(source: Source, name: str) -> Span:
    """The one statement that gives a parameter its prior."""
    (found,) = (span for span in source.statements if source[span].startswith(f"{name} ~ "))
    return found


def textbook_program(model: Model) -> Program:
    """The program that the lessons show. Each edit finds its statement, or raises."""
    if model.own_source:
        return Program(model.own_source)
    program = library("textbook", f"{model.name}_paper" if model.paper else model.name)
    source, changes = program.parsed, {}
    parameters, slopes = source.declared("parameters"), "a" if model.q is None else "slope"
    for name, prior in {} if model.paper else model.priors.statements().items():
        if name == "b":
            log_slopes = "J * log(a)" if model.family.common_slope else "sum(log(a))"
            jacobian = f"target += -{log_slopes}; // the log Jacobian, since d is what is sampled"
            changes[_prior_on(source, "d")] = f"b ~ {prior};\n  {jacobian}"
        else:
            name = slopes if name == "a" else name
            changes[_prior_on(source, name)] = f"{name} ~ {prior};"
    if model.signed:
        changes[parameters[slopes].statement] = f"vector[{parameters[slopes].sizes[0]}] {slopes};"
        changes[_prior_on(source, slopes)] = f"{slopes} ~ normal{SIGNED_SLOPES};"
    for name in model.fixed.keys() & parameters.keys():
        declared = parameters[name].statement
        with_comment = replace(declared, end=source.text.index("\n", declared.end))
        last = [*source.declared("transformed parameters").values()][-1].statement
        fixed = f"vector[J] {name} = rep_vector({model.fixed[name]!r}, J);\n  {source[last]}"
        changes |= {with_comment: "", _prior_on(source, name): "", last: fixed}
    lines = source.edited(changes.items()).splitlines(keepends=True)
    return Program("".join(filter(str.strip, lines)), program.name, trusted=True)


def textbook_data(model: Model, data: Responses) -> dict[str, Any]:
    if model.q is None:
        return data.stan_data()
    return data.stan_data() | {"D": model.q.shape[1], "Q": model.q.to_numpy()}


def textbook_point(model: Model, draw: Values, theta: np.ndarray) -> Values:
    """One draw of a fit's posterior and abilities, as the textbook program's parameters."""
    if model.q is None:
        values = draw | {"theta": theta[:, 0]}
        values |= {"a": draw["a"][0]} if model.family.common_slope else {}
    else:
        root, slope = np.linalg.cholesky(draw["correlation"]), draw["a"][model.q == 1]
        z = np.linalg.solve(root, theta.T).T
        values = draw | {"theta": theta, "z": z, "L": root, "slope": slope}
    return {name: values[name] for name in textbook_program(model).parsed.declared("parameters")}
