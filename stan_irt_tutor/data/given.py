"""What the user said about the data, which always wins over a guess."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .values import literal, shown


@dataclass(frozen=True)
class Given:
    """A suggestion repeats the options so far, so that it works when it is pasted over them."""

    items: list[str] | None = None
    drop: list[str] = field(default_factory=list)
    id_column: str | bool | None = None
    counts: str | bool | None = None
    key: Any = None
    missing: Any = None
    recode: Mapping[Any, Any] = field(default_factory=dict)

    def named_columns(self) -> set[object]:
        keyed = self.key.keys() if isinstance(self.key, Mapping | pd.Series) else ()
        return {*(self.items or ()), *self.drop, self.counts, *map(str, keyed)}

    def named_values(self) -> set[float | str]:
        codes = [code for code in listed_codes(self.missing) if not isinstance(code, Mapping)]
        return {literal(value) for value in (*self.recode, *codes)}

    def also_missing(self, *codes: Any) -> str:
        return f"missing={_typed([*listed_codes(self.missing), *codes])}"

    def also_recode(self, changes: Mapping[Any, Any]) -> str:
        return f"recode={_typed({**self.recode, **changes})}"

    def also_drop(self, *columns: str) -> str:
        return f"drop={_typed([*self.drop, *columns])}"


def listed_codes(missing: Any) -> list[Any]:
    """`missing=` as a list, of codes for every column and of dicts from a column to its codes."""
    if missing is None:
        return []
    return [missing] if np.isscalar(missing) or isinstance(missing, Mapping) else list(missing)


def _typed(option: Any) -> str:
    if isinstance(option, Mapping):
        return (
            "{" + ", ".join(f"{_typed(name)}: {_typed(own)}" for name, own in option.items()) + "}"
        )
    if option is None or np.isscalar(option):
        return shown(option.item() if isinstance(option, np.generic) else option)
    texts = [_typed(code) for code in option]
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
