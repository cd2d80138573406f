"""What an exported program gains: each response's log-likelihood, and the total's reliability."""

from ..engine.guards import tilde_parts
from ..engine.source import Source, Span
from .model import Model

_LOG_LIK = """\
  vector[N] log_lik; // of each response, given its person's ability
  {{
{steps}    vector[N] {name} = {argument};
    for (n in 1 : N) {{
      log_lik[n] = {family}_lpmf(y[n] | {name}[n]);
    }}
  }}
"""
_ARGUMENT_NAMES = {"bernoulli": "chance", "bernoulli_logit": "log_odds"}
_NODES = """\
  int<lower=1> M; // abilities that stand for the population
  array[M] vector[{width}] node; // before any correlation
  vector[M] weight;
"""
_RHO = """\
  real rho; // reliability of the number right
  {{
    vector[M] total;
    vector[M] error;
    for (m in 1 : M) {{
      vector[J] p = {probability};
      total[m] = sum(p);
      error[m] = dot_product(p, 1 - p);
    }}
    real spread = dot_product(weight, square(total - dot_product(weight, total)));
    rho = spread / (spread + dot_product(weight, error));
  }}
"""


def with_log_lik(source: Source) -> str:
    """The program with `log_lik` at the end of its generated quantities."""
    family, argument = _likelihood(source)
    steps = "".join(f"    {source[span]}\n" for span in _working(source))
    name = _ARGUMENT_NAMES[family]
    added = _LOG_LIK.format(steps=steps, name=name, argument=argument, family=family)
    return _appended(source, "generated quantities", added)


def with_rho(source: Source, model: Model) -> str:
    """The program with `rho`, which it works out on the nodes and weights that its data give."""
    outputs = source.declared("parameters", "transformed parameters")
    ability = "node[m, 1]" if model.q is None else "(L * node[m])" if "L" in outputs else "node[m]"
    slope = "a" if "a" in outputs else "1"
    logit = f"{slope} * {ability} + d" if "d" in outputs else f"{slope} .* ({ability} - b)"
    rho = _RHO.format(probability=model.family.stan.format(f"inv_logit(1.7 * ({logit}))"))
    source = Source(_appended(source, "generated quantities", rho))
    return _appended(source, "data", _NODES.format(width=len(model.population.dimensions)))


def _appended(source: Source, block: str, lines: str) -> str:
    if found := source.blocks.get(block):
        brace = found.end - 1
        return source.text[:brace] + lines + source.text[brace:]
    return f"{source.text}{block} {{\n{lines}}}\n"


def _likelihood(source: Source) -> tuple[str, str]:
    """The distribution and the argument of the one statement `y ~ ...`."""
    tildes = filter(None, (tilde_parts(source[span]) for span in source.statements))
    [(family, (_, argument), _)] = [parts for parts in tildes if parts[1][0] == "y"]
    return family, argument


def _working(source: Source) -> list[Span]:
    """The model block's own variables. Each is given its value where it is declared."""
    declared = source.declared("model").values()
    if unset := [variable.name for variable in declared if not variable.value]:
        raise ValueError(f"The model block declares {unset} without a value.")
    return [variable.statement for variable in declared]
