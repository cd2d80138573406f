"""What the values cannot settle, but the user can at a glance."""

import numpy as np
import pandas as pd

from .given import Given
from .reading_log import ReadingLog
from .values import is_whole
from .vocabulary import COUNT, PERHAPS_ID, TOTAL, words

# Multiple-choice items have from three to this many options.
MOST_OPTIONS = 6
# Enough people and items to show how the answers go together.
SAMPLE_PEOPLE, SAMPLE_ITEMS = 2000, 100
# In a smaller class, sound ratings often go together no better than chance.
FEWEST_PEOPLE = 30


def about_options(numbers: pd.DataFrame, log: ReadingLog) -> None:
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
    as_ratings, as_options = coherence(sample), coherence(favourite)
    are_unrelated = as_ratings < chance and len(sample) >= FEWEST_PEOPLE
    if sample.shape[1] > 2 and (are_unrelated or as_options > max(as_ratings, chance)):
        log.remark(
            f"{text}, but do not go together as ratings do. {advice} If they are ratings, pass "
            'scores="continuous".'
        )
    else:
        log.tell(f"{text}. {advice}")


def about_top_row(numbers: pd.DataFrame, log: ReadingLog) -> None:
    """Question a first row that may give each item's full marks, whatever it is labelled."""
    top, best = numbers.iloc[0], numbers.iloc[1:].max()
    if top.nunique() > 2 and is_whole(top) and (top >= best).all() and (top > best).any():
        log.remark(
            "The first person has the top score on every item. If that row holds the marks "
            "available, delete it."
        )


def about_columns(numbers: pd.DataFrame, given: Given, log: ReadingLog) -> None:
    """Question the table's shape, and items whose names say that they are something else."""
    if numbers.shape[1] > len(numbers):
        log.remark("There are more items than people. If the rows are items, pass transpose=True.")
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
        log.remark(f"{name!r} is being treated as an item. {fix}.")
