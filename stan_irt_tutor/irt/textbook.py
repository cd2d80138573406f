"""The textbook program and data for a problem."""

import re
from functools import partial
from typing import Any

from ..engine.program import Program, library
from .integrated import Sampler
from .problem import Problem


def textbook_program(problem: Problem) -> Program:
    """The program that the lessons show, with the user's priors written into it."""
    program = library("textbook", f"{problem.model}_paper" if problem.paper else problem.model)
    if problem.paper:
        return program
    source, stated = program.source, problem.priors.statements()
    for name, prior in (stated | {"slope": stated["a"]}).items():
        source = re.sub(rf"(?m)^  {name} ~ .*;", f"  {name} ~ {prior};", source)
    if problem.model.endswith("3pl") and not problem.estimates_guessing:
        source = re.sub(r"(?m)^  (vector<.*> ?\[J\] c;|c ~ ).*\n", "", source)
        fixed = f"  vector[J] c = rep_vector({problem.fixed_guessing!r}, J); // guessing\n"
        opening = "" if "transformed data" in source else "}\ntransformed data {\n"
        source = source.replace("}\nparameters {", f"{opening}{fixed}}}\nparameters {{")
    return Program(source, program.name, trusted=True)


def textbook_data(problem: Problem) -> dict[str, Any]:
    data = problem.data.stan_data()
    if problem.q is not None:
        data |= {"D": problem.q.shape[1], "Q": problem.q.to_numpy()}
    return data


def textbook(problem: Problem, chains: int, seed: int) -> tuple[Sampler, dict[str, Any]]:
    """The sampler with a parameter for each person, and the settings that suit it."""
    program = textbook_program(problem)
    return partial(program.sample, textbook_data(problem)), {"adapt_delta": 0.9}
