import numpy as np

from stan_irt_tutor.course import Choice, Function, Number

at_difficulty = Number(
    answer=0.625,
    tolerance=0.006,
    hints=("At theta = b, the logistic part is 0.5.", "Work out c + (1 - c) * 0.5."),
    why="Half of such people know the answer, and a quarter of the rest guess it.",
    mistakes={
        0.5: "That is the chance of knowing the answer. Add those who guess it.",
        0.75: "Only those who do not know have to guess, so multiply the logistic part by 1 - c.",
    },
)


def three_pl(theta, a, b, c):
    knows = 1 / (1 + np.exp(-1.7 * a * (theta - b)))
    return c + (1 - c) * knows


curve = Function(
    answer=three_pl,
    cases=[(0.5, 1.0, 0.0, 0.0), (-1.0, 1.5, 0.5, 0.2), (np.array([-2.0, 0, 2]), 0.7, -1.0, 0.25)],
    hints=(
        "First work out the chance of knowing the answer, and then add the floor.",
        "The chance of knowing is `1 / (1 + np.exp(-1.7 * a * (theta - b)))`.",
    ),
    why="The logistic part runs from 0 to 1, and the floor squeezes it into c to 1. The library's "
    "version is `tutor.probability`.",
    mistakes={
        lambda theta, a, b, c: three_pl(theta, a / 1.7, b, c): "The 1.7 is missing.",
        lambda theta, a, b, c: three_pl(theta, -a, b, c): (
            "Your curve falls as ability rises. Check the sign inside `np.exp`."
        ),
        lambda theta, a, b, c: three_pl(theta, a, b, 0): "That is the 2PL. Add the floor, c.",
        lambda theta, a, b, c: c + three_pl(theta, a, b, 0): (
            "That can exceed 1. Multiply the logistic part by 1 - c."
        ),
    },
)

steeper = Choice(
    answer="c",
    hints=(
        "Set c to 0, and read the peak under the sliders at a = 1 and at a = 2.",
        "The curve's slope is squared in the formula. Look also at abilities far from b.",
    ),
    why="The peak is (1.7 a)^2 / 4. A steep item says a great deal about people near its "
    "difficulty, and less than a flat one about people far from it.",
    mistakes={
        "a": "Information has the slope squared in it. And look at what happens far from b.",
        "b": "It does get narrower. But the slope is squared, so the peak more than doubles.",
        "d": "That holds at the peak. Far from b, a steep item's answer is a foregone conclusion.",
    },
)


def likelihood(y, p):
    return np.where(y == 1, p, 1 - p).prod()


pattern = Function(
    answer=likelihood,
    cases=[
        (np.array([1, 0]), np.array([0.8, 0.3])),
        (np.array([0, 1, 1, 0]), np.array([0.9, 0.6, 0.2, 0.4])),
    ],
    hints=(
        "A right answer contributes p, and a wrong one 1 - p.",
        "`np.where(y == 1, p, 1 - p)` gives the chance of each answer. Multiply them together.",
    ),
    why="Given ability the answers are independent, so their chances multiply.",
    mistakes={
        lambda y, p: p.prod(): "That is the chance of getting them all right. Use `y` too.",
        lambda y, p: p[y == 1].prod(): "Wrong answers are evidence too. Each contributes 1 - p.",
        lambda y, p: np.where(y, p, 1 - p).sum(): (
            "Multiply the chances. It is their logs that add."
        ),
        lambda y, p: np.where(y, p, 1 - p): "Those are the separate chances. Now multiply them.",
    },
)

translate = Number(
    answer=0.3915,
    tolerance=0.005,
    hints=("Difficulty is the ability at which a * theta + d is 0.", "So b = -d / a."),
    why="b = -d / a. The 1.7 would divide both a and d, so it cancels. On our scale the slope is "
    "5.742 / 1.7 = 3.38.",
    mistakes={
        -0.3915: "Check the sign. A negative intercept makes an item hard.",
        0.6656: "If you divide a by 1.7, you must divide d by it too.",
        0.2303: "The 1.7 changes the slope, but not the place where the curve crosses one half.",
        -2.248: "That is the intercept, d.",
    },
)
