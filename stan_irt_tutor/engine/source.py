"""Find the blocks, statements and declarations in a Stan program that stanc has accepted."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

BLOCKS = (
    "functions",
    "data",
    "transformed data",
    "parameters",
    "transformed parameters",
    "model",
    "generated quantities",
)
NAME = r"[A-Za-z]\w*"

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"[^"\n]*"', re.DOTALL)
_CONTROL = re.compile(r"(?:for|if|while|profile)\s*\(")
_MATRICES = r"(?:\w+_)?matrix|cholesky_factor_\w+"
_VECTORS = r"(?:\w+_)?vector|simplex|(?:positive_)?ordered"
_TYPE = re.compile(rf"(int|real|complex|tuple|{_MATRICES}|{_VECTORS})\b\s*(?=[<\[(\w])")


@dataclass(frozen=True)
class Span:
    """A stretch of the source, and the block that it lies in."""

    block: str
    start: int
    end: int


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: str  # "real", "vector", "cholesky_factor_corr", ...
    constraints: str  # what stands between < and >
    sizes: tuple[str, ...]  # one expression for each index
    value: str
    statement: Span
    local: bool


def closing(code: str, opening: int) -> int:
    """The position of the bracket that closes the one at `opening`."""
    return next(at for at, depth in _depths(code, opening) if depth == 0)


def split(code: str, separators: str = ",") -> list[str]:
    """Split at separators that are outside all brackets."""
    cuts = [at for at, depth in _depths(code) if depth == 0 and code[at] in separators]
    starts = [0, *(cut + 1 for cut in cuts)]
    return [code[a:b].strip() for a, b in zip(starts, [*cuts, len(code)], strict=True)]


def names_in(code: str) -> set[str]:
    """The variables that an expression mentions."""
    return set(re.findall(rf"(?<![\w.])({NAME})\b(?!\s*\()", code))


def _depths(code: str, start: int = 0) -> Iterator[tuple[int, int]]:
    depth = 0
    for at in range(start, len(code)):
        depth += (code[at] in "([{") - (code[at] in ")]}")
        yield at, depth


class Source:
    """A Stan program's text, taken apart. Positions refer to the text as given."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.code = _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
        """The text with comments and strings blanked, so that their braces cannot mislead."""

    def __getitem__(self, span: Span) -> str:
        return self.code[span.start : span.end]

    def line_of(self, span: Span) -> int:
        return self.text.count("\n", 0, span.start) + 1

    @cached_property
    def blocks(self) -> dict[str, Span]:
        """Each block, from its keyword to its closing brace."""
        found, at = {}, 0
        while (brace := self.code.find("{", at)) >= 0:
            head = self.code[at:brace]
            name, end = " ".join(head.split()), closing(self.code, brace) + 1
            found[name] = Span(name, brace - len(head.lstrip()), end)
            at = end
        return found

    def code_of(self, block: str) -> str:
        return self[self.blocks[block]] if block in self.blocks else ""

    def only(self, *blocks: str) -> str:
        """The program with just these blocks, on the same lines as before."""
        others = (span for name, span in self.blocks.items() if name not in blocks)
        return self.edited((span, "") for span in others)

    def edited(self, changes: Iterable[tuple[Span, str]]) -> str:
        """The text with spans replaced. Later lines keep their numbers."""
        text = self.text
        for span, new in sorted(changes, key=lambda change: -change[0].start):
            lost = text.count("\n", span.start, span.end) - new.count("\n")
            text = text[: span.start] + new + "\n" * lost + text[span.end :]
        return text

    @cached_property
    def statements(self) -> list[Span]:
        """Every statement that ends in a semicolon, declarations included, in order."""
        return [span for span, _ in self._statements()]

    @cached_property
    def declarations(self) -> list[Declaration]:
        return [d for span, local in self._statements() for d in self._declared(span, local)]

    def declared(self, *blocks: str) -> dict[str, Declaration]:
        """The variables at the top level of these blocks."""
        return {d.name: d for d in self.declarations if d.statement.block in blocks and not d.local}

    @cached_property
    def functions(self) -> list[str]:
        """The names of the program's own functions."""
        heads = re.findall(rf"({NAME})\s*\([^{{}};]*\)\s*\{{", self.code_of("functions"))
        return [name for name in heads if not _CONTROL.match(name + "(")]

    def _statements(self) -> Iterator[tuple[Span, bool]]:
        code = self.code
        for name, block in self.blocks.items():
            at, depth = code.index("{", block.start) + 1, 0
            while at < block.end - 1:
                if code[at].isspace() or code[at] == ";":
                    at += 1
                elif code[at] == "}" or (code[at] == "{" and not self._is_literal(at)):
                    depth += 1 if code[at] == "{" else -1
                    at += 1
                elif control := _CONTROL.match(code, at):
                    at = closing(code, control.end() - 1) + 1
                elif re.match(r"else\b", code[at : at + 5]):
                    at += 4
                elif name == "functions" and depth == 0:  # skip a function's signature
                    at = next(i for i in range(at, block.end) if code[i] in "{;")
                else:
                    end = code.index(";", at) + 1
                    yield Span(name, at, end), depth > 0
                    at = end

    def _is_literal(self, brace: int) -> bool:
        inside = self.code[brace + 1 : closing(self.code, brace)]
        return ";" not in inside and bool(re.search(r"[\w.\])]\s*$", inside))

    def _declared(self, span: Span, local: bool) -> Iterator[Declaration]:
        rest, sizes, constraints = self[span][:-1], [], ""
        if re.match(r"array\s*\[", rest):
            end = closing(rest, rest.index("["))
            sizes, rest = split(rest[rest.index("[") + 1 : end]), rest[end + 1 :].lstrip()
        if not (found := _TYPE.match(rest)):
            return
        kind, rest = found[1], rest[found.end() :]
        if rest.startswith("<"):
            end = next(at for at, depth in _depths(rest) if depth == 0 and rest[at] == ">")
            constraints, rest = rest[1:end].strip(), rest[end + 1 :].lstrip()
        if rest.startswith("(") and kind != "tuple":
            return  # a call such as rep_vector(...) ~ ...
        if rest.startswith(("[", "(")):
            end = closing(rest, 0)
            own, rest = ([] if kind == "tuple" else split(rest[1:end])), rest[end + 1 :]
            sizes += own * 2 if len(own) == 1 and re.fullmatch(_MATRICES, kind) else own
        for part in split(rest):
            if named := re.fullmatch(rf"({NAME})\s*(?:=(.*))?", part, re.DOTALL):
                value = (named[2] or "").strip()
                yield Declaration(named[1], kind, constraints, tuple(sizes), value, span, local)
