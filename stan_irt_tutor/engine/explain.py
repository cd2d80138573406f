"""Turn Stan's error messages into ones that show the line and say what to do."""

import re

from ..errors import InputError, suggestion
from .source import NAME, Source, Span

# The first pattern to match the message, followed by the offending line, supplies the advice.
_ADVICE = {
    r"old array syntax": "Since Stan 2.33 an array's size comes before its type: write "
    "`array[N] int y;` where older programs have `int y[N];`.",
    r"(?m)^\s*(Functions|Data|Parameters|Model|Transformed|Generated)\b[\w ]*\{|"
    r"transformed (Data|Parameters)|generated Quantities": "Block names are all lower case: "
    "`data`, `parameters`, `transformed parameters`, `model`, `generated quantities`.",
    r"Ill-formed program": "Stan expected a block here. Blocks have fixed names and a fixed "
    "order, and each needs its closing brace.",
    r"\w\]?\s*<-": "Assign with `=`. The arrow `<-` was removed in Stan 2.33.",
    r"(?m)^[^/\n]*#": "Comments start with `//`. Stan no longer takes `#`.",
    r"Invalid character": "This character is not Stan. Outside comments, use plain ASCII: look "
    "for curly quotes or full-width punctuation from a pasted text.",
    r"not in scope": "Declare every variable, with its type, before the line that uses it. A "
    "variable declared inside braces, or in `model`, is unknown outside them.",
    r"Parameters cannot be integers": "Stan samples by following gradients, so a parameter must "
    "be `real`, not `int`.",
    r"destination \(int\)|must be (of type )?(array\[\] )?int\b|Index must be|non-int": "Stan "
    "keeps `int` and `real` apart. Indices, sizes and 0/1 responses must be `int`, and a `real` "
    "never turns into one by itself.",
    r"operator \*": "Between two vectors `*` means a matrix product. Use `.*` to multiply "
    "element by element.",
    r"out of (bounds|range)": "An index is out of range. Stan counts from 1, so add 1 to indices "
    "made in Python, and check that no loop runs past the size it was declared with.",
    r"Probability parameter.*interval": "A probability has left the range 0 to 1. Check the "
    "brackets in its formula, and the bounds on the parameters that go into it.",
    r"Scale parameter.*positive": "A standard deviation must be positive. Declare it with "
    "`<lower=0>`.",
    r"must be (less|greater) than or equal": "A value is outside the bounds in its declaration. "
    "Correct the value, or the bounds. Indices start at 1, and a missing response is left out, "
    "not coded as a number.",
    r"same size|mismatch|incompatible": "Two things that must be the same size are not. Compare "
    "the sizes in their declarations.",
    r"(?i)initialization failed": "Stan found no starting point with a finite log density. Give "
    "each parameter the bounds that its prior needs, and assign every variable before using it.",
}
_SEMICOLON = "Every declaration and statement ends with a semicolon. This one has none."


class StanError(InputError):
    """A fault in a Stan program or its data."""


def error_at(
    source: str, message: str, line: int | None = None, column: int | None = None
) -> StanError:
    """An error that quotes a line of the source, with a caret and plain advice."""
    lines = source.split("\n")
    text = lines[line - 1] if line and line <= len(lines) else ""
    advice = next((a for rule, a in _ADVICE.items() if re.search(rule, f"{message}\n{text}")), "")
    if text:
        column = len(text) - len(text.lstrip()) if column is None else column
        caret = " " * len(text[:column].expandtabs()) + "^"
        message = f"line {line}\n\n    {text.expandtabs()}\n    {caret}\n\n{message}"
    return StanError(f"{message}\n\n{advice}".strip())


def run_error(source: Source, message: str, where: Span | None = None) -> StanError:
    """The error for a fault that showed only when the program met its data."""
    message = re.sub(r"stanli [\w ]+: |\d+ of \d+ chains failed; first: chain \d+: ", "", message)
    return error_at(source.text, message.strip(), source.line_of(where) if where else None)


def syntax_error(text: str, report: str) -> StanError:
    """The error for a program that stanc refused, from stanc's own report."""
    place = re.search(r"line (\d+), column (\d+)", report)
    message = re.split(r"\n\s*-{20,}\n", report)[-1].split("Available signatures:")
    reasons = re.findall(r"The \w+ argument must be .*", message[-1]) if message[1:] else []
    said = "\n".join([message[0].strip(), *sorted(reasons, key=lambda r: "int" not in r)[:1]])
    if not place:
        return error_at(text, said)
    line, column = int(place[1]), int(place[2])
    code = Source(text).code
    lines = code.split("\n")
    before = "\n".join([*lines[: line - 1], "".join(lines[line - 1 : line])[:column]])
    # stanc points at the first word after a missing semicolon, usually on the next line.
    after_gap = re.search(r"[\w)\]']\s*\n\s*$", before) or code[len(before) :].startswith("}")
    ends_statement = re.search(r"[\w)\]']$", before.rstrip())
    balanced = before.count("(") == before.count(")") and before.count("[") == before.count("]")
    inside = before.count("{") > before.count("}")
    if "parsing error" in report and after_gap and ends_statement and balanced and inside:
        last = before.rstrip().split("\n")
        return error_at(text, _SEMICOLON, len(last), len(last[-1]))
    if unknown := re.search(rf'Identifier "({NAME})" not in scope', said):
        said += "" if "mean" in said else suggestion(unknown[1], re.findall(NAME, before))
    return error_at(text, said, line, column)


def integer_divisions(source: Source) -> list[str]:
    """A warning for each `/` between integers. stanc has one, which the embedded engine hides."""
    reals = {d.name for d in source.declarations if d.kind != "int"}
    counters = re.findall(r"for\s*\(\s*(\w+)", source.code)
    whole = {d.name for d in source.declarations}.union(counters) - reals
    operand = r"\w+(?:\[[^\]]*\])?|\([\w\s+*-]*\)"
    warnings = []
    for found in re.finditer(
        rf"[=(,+|\[-]\s*(({operand})\s*/\s*({operand}))(?![\w.(\[]|\s*\^)", source.code
    ):
        words = re.findall(r"\w+", f"{found[2]} {found[3]}")
        if all(word.isdigit() or word in whole for word in words):
            line = source.text.count("\n", 0, found.start(1)) + 1
            warnings.append(
                f"Line {line}: `{found[1]}` divides integers, so Stan drops the remainder. To keep "
                "it, multiply by 1.0 first. If you mean to drop it, write `%/%`."
            )
    return warnings
