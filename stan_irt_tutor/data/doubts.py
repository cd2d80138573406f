"""What the values cannot settle, but the user can at a glance."""

import numpy as np
import pandas as pd

from .given import Given
from .reading_log import Notes
from .values import is_whole
from .vocabulary import COUNT, PERHAPS_ID, TOTAL, words

# Multiple-choice items have from three to this many options.
MOST_OPTIONS = 6
# Enough people and items to show how the answers go together.
SAMPLE_PEOPLE, SAMPLE_ITEMS = 2000, 100


def about_options(numbers: pd.DataFrame, notes: Notes) -> None:
    """Say that a few small whole numbers may be options chosen, and insist if they act so."""
    sample = numbers.iloc[:SAMPLE_PEOPLE, :SAMPLE_ITEMS]
    sample = sample.loc[:, sample.std() > 0]
    if sample.empty:
        return
    low, high = sample.min(axis=None), sample.max(axis=None)
    if not (low in (0, 1) and 2 <= high - low < MOST_OPTIONS and is_whole(sample).all()):
        return

    def coherence(table: pd.DataFrame) -> float:
        return np.linalg.eigvalsh(table.corr().fillna(0))[-1]

    # Ratings go together as they stand. Options go together once the favourite is scored right.
    favourite = sample.eq(sample.mode().iloc[0]).astype(float).mask(sample.isna())
    chance = 1 + 2 * np.sqrt(sample.shape[1] / len(sample))  # as unrelated columns reach
    text = f"The numbers {low:g} to {high:g} were read as ratings"
    advice = "If they are the options chosen, pass key=."
    if sample.shape[1] > 2 and coherence(sample) < max(coherence(favourite), chance):
        notes.remark(
            f"{text}, but do not go together as ratings do. {advice} If they are ratings, pass "
            'scores="continuous".'
        )
    else:
        notes.tell(f"{text}. {advice}")


def about_columns(numbers: pd.DataFrame, given: Given, notes: Notes) -> None:
    """Question the table's shape, and items whose names say that they are something else."""
    if numbers.shape[1] > len(numbers):
        notes.remark(
            "There are more items than people. If the rows are items, pass transpose=True."
        )
    for name in numbers if given.items is None else ():
        said = words(name)
        if TOTAL.fullmatch(said) and said != "grade":  # screening names that one
            fix = f"If it is a total, pass {given.also_drop(name)}"
        elif (
            COUNT.fullmatch(said)
            and len(said) > 1
            and given.counts is None
            and is_whole(numbers[name])
        ):
            fix = f"If it counts people, pass counts={name!r}"
        elif PERHAPS_ID.fullmatch(said) and numbers[name].is_unique and is_whole(numbers[name]):
            fix = f"If it labels people, pass id_column={name!r}"
        else:
            continue
        notes.remark(f"{name!r} is being treated as an item. {fix}.")
