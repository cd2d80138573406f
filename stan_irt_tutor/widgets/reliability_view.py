"""The explorer of Okamoto's model 2."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from ..plots.style import BLUE, GREY, INK, ORANGE
from ..reliability.classical import alpha_of
from ..reliability.threshold import latent_reliability, number_right_reliability
from .canvas import Canvas
from .explorer import Explorer, slider

PEOPLE, MOST_ITEMS = 1000, 60


def reliability(items: int = 20, s_E: float = 2.0, c: float = 0.0) -> Explorer:
    """Test length, error and threshold, against alpha, `rho` and `rho_latent`.

    Parameters
    ----------
    items, s_E, c
        Where the sliders start: the test's length, the errors' SD and the threshold.
    """
    canvas = Canvas("An item's curve, and reliability by test length")
    rng = np.random.default_rng(0)
    true, errors = rng.normal(size=PEOPLE), rng.normal(size=(MOST_ITEMS, PEOPLE))
    left, right = canvas.axes
    T, lengths = np.linspace(-4, 4, 161), np.arange(1, MOST_ITEMS + 1)
    left.fill_between(T, 0.3 * np.exp(-(T**2) / 2), color=GREY, alpha=0.3, linewidth=0)
    left.text(0, 0.04, "people", ha="center", fontsize=9)
    left.set(
        xlabel="true score, T", ylabel="chance of a right answer", xlim=(-4, 4), ylim=(0, 1.02)
    )
    right.set(xlabel="items", ylabel="reliability", xlim=(0, MOST_ITEMS + 1), ylim=(0, 1.02))
    styles: dict[str, dict[str, Any]] = {
        "rho_latent": {"color": ORANGE},
        "rho": {"color": BLUE},
        "alpha": {"color": INK, "marker": "o", "linestyle": ""},
    }
    canvas.key(right, styles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)

    def draw(items: int, s_E: float, c: float) -> str:
        rho = np.array([number_right_reliability(c, s_E, 1)])
        rho = lengths * rho / (1 + (lengths - 1) * rho)
        latent = latent_reliability(s_E, lengths)
        alpha = alpha_of(np.cov(true + s_E * errors[:items] > c))
        with canvas.frame():
            left.plot(T, ndtr((T - c) / s_E), color=BLUE, linewidth=2)
            right.plot(lengths, latent, **styles["rho_latent"])
            right.plot(lengths, rho, **styles["rho"])
            right.plot(items, alpha, **styles["alpha"])
        return (
            f"With {items} items, rho is {rho[items - 1]:.3f} for the number-right score, and "
            f"rho_latent is {latent[items - 1]:.3f} for the unseen total. In {PEOPLE:,} simulated "
            f"people alpha is {alpha:.3f}."
        )

    controls = {
        "items": slider("items", items, 2, MOST_ITEMS, 1),
        "s_E": slider("error SD, s_E", s_E, 0.2, 5, 0.1),
        "c": slider("threshold, c", c, -2.5, 2.5, 0.1),
    }
    return Explorer(draw, canvas, controls)
