"""Write results into the marked places of a docs page."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def markdown(rows):
    """A table from a list of dicts with the same keys."""
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def fill(page, name, content):
    """Replace what stands between <!-- name --> and <!-- end -->, and print it."""
    text = content if isinstance(content, str) else markdown(content)
    print(f"\n{text}", flush=True)
    file, place = DOCS / page, rf"(?s)(<!-- {name} -->).*?(<!-- end -->)"
    new, count = re.subn(place, lambda m: f"{m[1]}\n\n{text}\n\n{m[2]}", file.read_text("utf-8"))
    if count != 1:
        raise LookupError(f"{page} has {count} places marked {name}")
    file.write_text(new, "utf-8")
