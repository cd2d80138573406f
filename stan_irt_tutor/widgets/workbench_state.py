"""Everything that the user has told the workbench, as one value."""

from dataclasses import dataclass, replace
from typing import Any, Self

from ..data.sheets import Upload


@dataclass(frozen=True)
class State:
    """Equal states give equal data, results and Python.

    Attributes
    ----------
    source
        The responses: a file, or the name of an example.
    entries
        The name and content of each reading box or list that is not empty.
    key_file, q
        The uploaded key and Q-matrix.
    model
        The model chosen, which is kept while the data allow only reliability.
    """

    source: Upload | str | None = None
    entries: frozenset[tuple[str, Any]] = frozenset()
    key_file: Upload | None = None
    q: Upload | None = None
    model: str = "2pl"

    def with_source(self, source: Upload | str | None) -> Self:
        """What was said about one file does not reach the next. The first file finds it waiting."""
        if self.source in (None, source):
            return replace(self, source=source)
        return type(self)(source, model=self.model)

    def with_entry(self, name: str, content: Any) -> Self:
        entries = dict(self.entries) | {name: content}
        filled = frozenset(entry for entry in entries.items() if entry[1] not in ("", ()))
        return replace(self, entries=filled)

    def reads_like(self, other: Self) -> bool:
        return replace(self, q=other.q, model=other.model) == other
