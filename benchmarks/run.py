"""`make bench`: race the peers, time every wait, and write both into docs/performance.md."""

import argparse

import pandas as pd
import waits
from pages import fill
from races import RACES

import stan_irt_tutor as tutor

PAGE = "performance.md"
TABLES = {"by_size": waits.by_size, "others": waits.others}


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def rows_of(race, seeds):
    columns = ["work", "against", "ours", "theirs", "figure", "unit"]
    runs = pd.DataFrame(
        [row for seed in range(1, seeds + 1) for row in race(seed)], columns=columns
    )
    runs["ratio"] = (runs["figure"] / runs["theirs"]) ** runs["unit"].map(
        lambda u: 1 if "/" in u else -1
    )
    return [
        {
            "work": work,
            "against": against,
            "ours": ours,
            "their figure": f"{_figure(group['theirs'].median())} {unit}",
            "our figure": f"{_figure(group['figure'].median())} {unit}",
            "ratio, by seed": ", ".join(f"{_figure(ratio)}x" for ratio in group["ratio"]),
        }
        for (work, against, ours, unit), group in runs.groupby([*columns[:3], "unit"], sort=False)
    ]


if __name__ == "__main__":
    races = {race.__name__: race for race in RACES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join([*races, *TABLES])}; by default all"
    )
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    tutor.use_cmdstan()
    for part in asked.parts or [*races, *TABLES]:
        fill(PAGE, part, TABLES[part]() if part in TABLES else rows_of(races[part], asked.seeds))
