import pandas as pd

from stan_irt_tutor.course import Choice, Function

blanks = Choice(
    answer="b",
    hints=("Does a blank here say anything about the pupil?", "The booklets were dealt at random."),
    why="These answers are missing by design, so leaving them out biases nothing. An item that a "
    "pupil "
    'saw and skipped is a harder call, and may deserve `blank="wrong"`.',
    mistakes={
        "a": "That marks pupils wrong on items that they never saw, and makes every item look "
        "hard.",
        "c": "Every pupil has blanks, so nobody would be left.",
    },
)

backward = Choice(
    answer="c",
    hints=(
        "What would make able people get an item 'wrong'?",
        "The statistics can flag the item, but cannot tell you the cause.",
    ),
    why="A wrong key or a reverse-worded question is the usual cause, and once mended the item is "
    "often a good one.",
    mistakes={
        "a": "That may come later. If only the key is wrong, you would be throwing away a good "
        "item.",
        "b": "`fit_irt` keeps slopes positive, so this item's would pile up near 0.",
    },
)


def clearly_below(people, mark):
    return (people["theta_upper"] < mark).sum()


PEOPLE = pd.DataFrame({"theta": [-2.0, -1.2, -0.5, 0.3, 1.5], "theta_sd": 0.45}).eval(
    "theta_lower = theta - 0.9\ntheta_upper = theta + 0.9"
)
below = Function(
    answer=clearly_below,
    cases=[(PEOPLE, 0), (PEOPLE, -1)],
    hints=(
        "Which end of the interval has to be below the mark?",
        'Compare `people["theta_upper"]` with `mark`, and count.',
    ),
    why="On a short test many people are too close to a mark to be called either way. Counting "
    "them is more honest than ranking them.",
    mistakes={
        lambda people, mark: (people["theta"] < mark).sum(): (
            "That uses the estimate alone. Use the interval."
        ),
        lambda people, mark: (people["theta_lower"] < mark).sum(): (
            "That counts everyone who might be below. Use the upper end."
        ),
    },
)
