"""Explorers of item curves: one item, a prior's worth of items, and an item with two abilities."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from ..models.curves import information, probability
from ..models.prior_predictive import PriorPredictive
from ..models.priors import DEFAULTS, Priors
from ..plots.style import ABILITY, BLUE, GREY, INK, ORANGE
from .canvas import Canvas
from .explorer import Explorer, slider

THETA = np.linspace(-4, 4, 161)
CHANCE = {
    "xlabel": ABILITY,
    "ylabel": "chance of a right answer",
    "xlim": (-4, 4),
    "ylim": (0, 1.02),
}


def item_curves(a: float = 1.0, b: float = 0.0, c: float = 0.0) -> Explorer:
    """Sliders for one item's a, b and c, with its curve and its information.

    Parameters
    ----------
    a, b, c
        Where the sliders start: discrimination, difficulty and guessing.
    """
    canvas = Canvas("An item's curve, and its information")
    left, right = canvas.axes
    left.set(**CHANCE)
    right.set(xlabel=ABILITY, ylabel="information", xlim=(-4, 4), ylim=(0, 4.7))
    left.plot(THETA, probability(THETA), color=GREY, linestyle="--")
    right.plot(THETA, information(THETA), color=GREY, linestyle="--")
    styles = {"your item": {"color": BLUE}, "a = 1, b = 0, c = 0": {"color": GREY, "ls": "--"}}
    canvas.key(right, styles, loc="upper left")

    def draw(a: float, b: float, c: float) -> str:
        gives = information(THETA, a, b, c)
        with canvas.frame():
            left.plot(THETA, probability(THETA, a, b, c), color=BLUE, linewidth=2)
            left.plot([b, b], [0, (1 + c) / 2], color=ORANGE, marker="o", markevery=[1])
            right.plot(THETA, gives, color=BLUE, linewidth=2)
        return (
            f"At ability {b:g} the chance is {(1 + c) / 2:.2f}. Information peaks at "
            f"{gives.max():.2f}, near ability {THETA[gives.argmax()]:.2f}. a is on the 1.7 scale."
        )

    controls = {
        "a": slider("discrimination, a", a, 0.1, 2.5, 0.05),
        "b": slider("difficulty, b", b, -3, 3, 0.1),
        "c": slider("guessing, c", c, 0, 0.5, 0.01),
    }
    return Explorer(draw, canvas, controls)


def priors() -> Explorer:
    """The 3PL's priors, drawn as the item curves and the score distributions that they imply."""
    canvas, tests = Canvas("Item curves and score distributions from the prior"), PriorPredictive()
    left, right = canvas.axes
    left.set(**CHANCE)
    left.set_title(f"{tests.items} items from the prior", fontsize=10)
    right.set(xlabel="number right", ylabel="share of people", xlim=(0, tests.items), ylim=(0, 0.4))
    right.set_xticks(range(0, tests.items + 1, 5))
    right.set_title(f"{tests.tests} tests from the prior", fontsize=10)
    theta, scores = THETA[::2], np.arange(tests.items + 1)
    shape, rate = DEFAULTS["a_gamma"]

    def draw(a_mean: float, d_sd: float, c_right: float, c_wrong: float) -> str:
        chosen = Priors(
            a_gamma=(shape, round(shape / a_mean, 2)), d=(0, d_sd), c=(c_right, c_wrong)
        )
        a, b, c = tests.parameters(chosen)
        curves = probability(theta, a[0, :, None], b[0, :, None], c[0, :, None])
        with canvas.frame():
            for axes, x, lines in ((left, theta, curves), (right, scores, tests.scores(a, b, c))):
                paths = np.stack(np.broadcast_arrays(x, lines), axis=-1)
                axes.add_collection(LineCollection(list(paths), color=BLUE, alpha=0.6, linewidth=1))
        return (
            f"{chosen.describe('3pl')}. Of the items from these priors, {(abs(b) > 4).mean():.0%} "
            f"have a difficulty off the plot, and {(a > 3).mean():.0%} are nearly steps (a above "
            "3)."
        )

    controls = {
        "a_mean": slider("mean of a", shape / rate, 0.25, 8, 0.25),
        "d_sd": slider("SD of d", DEFAULTS["d"][1], 0.5, 10, 0.5),
        "c_right": slider("c: first shape", 2, 1, 10, 1),
        "c_wrong": slider("c: second shape", 10, 1, 40, 1),
    }
    return Explorer(draw, canvas, controls)


def response_surface(a1: float = 1.2, a2: float = 0.6, d: float = 0.0, c: float = 0.0) -> Explorer:
    """The chance of a right answer to one item, over two abilities.

    Parameters
    ----------
    a1, a2, d, c
        Where the sliders start: the two slopes, the intercept and guessing.
    """
    canvas = Canvas("An item's response surface, from above and in slices", height=3.5)
    left, right = canvas.axes
    theta = np.linspace(-3, 3, 101)
    look: dict[str, Any] = {
        "origin": "lower",
        "extent": (-3, 3, -3, 3),
        "vmin": 0,
        "vmax": 1,
        "cmap": "cividis",
    }
    canvas.figure.colorbar(left.imshow([[0]], **look))
    left.set_title("chance of a right answer", fontsize=10)
    left.set(xlabel="first ability, \u03b8\u2081", ylabel="second ability, \u03b8\u2082")
    right.set(**CHANCE | {"xlabel": "first ability, \u03b8\u2081", "xlim": (-3, 3)})
    slices = {2: ORANGE, 0: BLUE, -2: INK}
    styles = {f"\u03b8\u2082 = {at}": {"color": colour} for at, colour in slices.items()}
    canvas.key(right, styles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, columnspacing=1)

    def draw(a1: float, a2: float, d: float, c: float) -> str:
        def chance(second: np.ndarray | float) -> np.ndarray:
            return probability(a1 * theta + a2 * second + d, c=c)

        mdisc = float(np.hypot(a1, a2))
        with canvas.frame():
            left.imshow(chance(theta[:, None]), interpolation="nearest", **look)
            if mdisc:
                nearest, along = -d * np.array([a1, a2]) / mdisc**2, np.array([-a2, a1]) / mdisc
                left.plot(*np.array([nearest - 9 * along, nearest + 9 * along]).T, color="white")
            for at, colour in slices.items():
                right.plot(theta, chance(at), color=colour)
        if not mdisc:
            return "With both slopes at 0 the item measures nothing, and has no difficulty."
        return (
            f"MDISC is {mdisc:.2f}, and difficulty is {-d / mdisc + 0:.2f}: the signed distance "
            "from the centre to the white line, on which a person has an even chance of knowing "
            "the answer."
        )

    controls = {
        "a1": slider("first slope, a\u2081", a1, 0, 2.5, 0.05),
        "a2": slider("second slope, a\u2082", a2, 0, 2.5, 0.05),
        "d": slider("intercept, d", d, -3, 3, 0.1),
        "c": slider("guessing, c", c, 0, 0.5, 0.01),
    }
    return Explorer(draw, canvas, controls)
