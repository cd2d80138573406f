"""Add each response's log-likelihood to a textbook program, from its own model block."""

from ..engine.guards import tilde_parts
from ..engine.source import Source, Span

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


def with_log_lik(source: Source) -> str:
    """The program with `log_lik` at the end of its generated quantities."""
    family, argument = _likelihood(source)
    steps = "".join(f"    {source[span]}\n" for span in _working(source))
    name = _ARGUMENT_NAMES[family]
    added = _LOG_LIK.format(steps=steps, name=name, argument=argument, family=family)
    if block := source.blocks.get("generated quantities"):
        brace = block.end - 1
        return source.text[:brace] + added + source.text[brace:]
    return f"{source.text}generated quantities {{\n{added}}}\n"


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
