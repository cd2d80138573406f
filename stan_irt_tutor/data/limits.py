"""How much data can be read. Each limit is checked before the work that it guards against."""

from ..errors import InputError

# Reading takes seconds at these sizes, and fitting takes hours.
MAX_BYTES = 50_000_000
MAX_CELLS = 10_000_000
MAX_ITEMS = 1000
# A table with this many columns has too many items, whatever names and dates are among them.
MAX_COLUMNS = MAX_ITEMS + 50


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. Analyse "
            "a random sample of the people."
        )


def check_size(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} has about {cells:,} cells, and the limit is {MAX_CELLS:,}. Analyse a random "
            "sample of the people, or delete stray cells far outside the table."
        )


def check_items(name: str, count: int, most: int = MAX_ITEMS) -> None:
    if count > most:
        raise InputError(
            f"{name} has too many items: the limit is {MAX_ITEMS:,}. If people and items are the "
            "wrong way round, pass transpose=True, or leave it out if you passed it. Otherwise "
            "choose some with items=."
        )
