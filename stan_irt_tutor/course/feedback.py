"""What a learner sees after a check."""

import re
from dataclasses import dataclass
from html import escape

_LOOK = {
    "right": ("Right.", "#009E73"),
    "wrong": ("Not yet.", "#D55E00"),
    "error": ("Not yet.", "#D55E00"),
    "renamed": ("Cannot tell.", "#E69F00"),
    "not attempted": ("Not attempted.", "#999999"),
    "help": ("", "#0072B2"),
}


def _html(text: str) -> str:
    """Escaped paragraphs, with `code` in its own font and indented paragraphs kept as they are."""
    pieces = []
    for paragraph in re.split(r"\n\n(?=\S)|(?<=\S)\n\n(?= {4})(?<!\n {4})", text.strip("\n")):
        if paragraph.startswith("    "):
            lines = [line.removeprefix("    ") for line in paragraph.split("\n")]
            pieces.append(f"<pre>{escape('\n'.join(lines))}</pre>")
        else:
            pieces.append(f"<p>{re.sub('`([^`]+)`', r'<code>\1</code>', escape(paragraph))}</p>")
    return "".join(pieces).replace("</pre><pre>", "\n\n")


@dataclass(frozen=True, repr=False)
class Feedback:
    """A status ("right", "wrong", "error", "renamed" or "not attempted") and a message."""

    status: str
    message: str
    folded: tuple[tuple[str, str], ...] = ()  # titles and texts that open on a click

    @property
    def passed(self) -> bool:
        return self.status == "right"

    def __repr__(self) -> str:
        return f"{_LOOK[self.status][0]} {self.message}".strip()

    def _repr_html_(self) -> str:
        title, colour = _LOOK[self.status]
        body = _html(self.message or " ").replace("<p>", f"<p><b>{title}</b> ", 1)
        folds = "".join(
            f'<details><summary style="cursor: pointer">{name}</summary>{_html(text)}</details>'
            for name, text in self.folded
        )
        style = f"border-left: 4px solid {colour}; padding: 2px 12px; max-width: 52em"
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{body}{folds}</div>'
