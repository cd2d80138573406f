"""Explorers of samplers at work."""

from typing import Any

import ipywidgets as W
import numpy as np
from matplotlib.collections import LineCollection

from ..plots.style import BLUE, GREEN, GREY, INK, ORANGE, RED
from ..reliability.metropolis import Algorithm1, Density, Move
from ..reliability.toy_samplers import hamiltonian, random_walk
from .canvas import Canvas
from .explorer import Explorer, row, slider

SHOWN_SWEEPS = 200
LEAPFROG_STEPS = 15


class _Stepper:
    """Algorithm 1 on a small simulated test, paused after each update."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        scores = rng.normal(50, 10, (40, 1)) + rng.normal(0, 10, (40, 5))
        self.sampler = Algorithm1(
            scores, seed=0, widths=dict.fromkeys(("s_T", "mu", "s_E", "T"), 3)
        )
        self.rho: list[float] = []
        self.accepted: dict[str, list[float]] = {name: [] for name in self.sampler.state}
        self.order = list(self.sampler.state)
        self.name, self.updates = self.order[-1], self.sampler.steps()
        for _ in range(10 * len(self.order) + 1):  # so that the first picture has a trace
            self.step()

    def step(self) -> None:
        self.name = self.order[(self.order.index(self.name) + 1) % len(self.order)]
        self.density: Density = self.sampler.conditional(self.name)
        self.move: Move = next(self.updates)[1]
        self.accepted[self.name].append(self.move.accepted.mean())
        if self.name == self.order[-1]:
            self.rho.append(float(self.sampler.rho()[0]))
            self.updates = self.sampler.steps()


def metropolis() -> Explorer:
    """Okamoto's algorithm 1, one update at a time, on 40 simulated people and 5 items."""
    canvas, state = Canvas("One Metropolis update, and the draws of rho so far"), [_Stepper()]
    left, right = canvas.axes
    shift = np.linspace(-12, 12, 241)
    left.set(xlabel="step from the current value", ylabel="conditional density", yticks=[])
    left.set(xlim=(-12, 12), ylim=(0, 1.08))
    right.set(
        xlabel=f"sweep (the last {SHOWN_SWEEPS})",
        ylabel="rho",
        xlim=(0, SHOWN_SWEEPS),
        ylim=(0.4, 1),
    )
    styles: dict[str, dict[str, Any]] = {
        "current": {"color": INK, "marker": "o", "linestyle": ""},
        "accepted": {"color": GREEN, "marker": "^", "linestyle": "", "markersize": 9},
        "rejected": {"color": RED, "marker": "X", "linestyle": "", "markersize": 9},
    }
    canvas.key(left, styles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, columnspacing=1)

    def draw(**widths: float) -> str:
        now = state[0]
        for name, width in widths.items():
            if width != now.sampler.widths[name]:
                now.sampler.widths[name], now.accepted[name] = width, []
        old, proposal, log_ratio, accepted, _ = (part[0, 0] for part in now.move)
        with np.errstate(invalid="ignore", divide="ignore"):
            heights = np.nan_to_num(now.density(old + shift[:, None])[:, 0], nan=-np.inf)
        heights, verdict = np.exp(heights - heights.max()), "accepted" if accepted else "rejected"
        step = np.clip(proposal - old, -12, 12)
        with canvas.frame():
            left.plot(shift, heights, color=BLUE)
            left.plot(0, np.interp(0, shift, heights), **styles["current"], clip_on=False)
            left.plot(step, np.interp(step, shift, heights), **styles[verdict], clip_on=False)
            right.plot(now.rho[-SHOWN_SWEEPS:], color=BLUE, linewidth=1, marker=".", markersize=2)
        rates = ", ".join(f"{n} {np.mean(seen):.0%}" for n, seen in now.accepted.items() if seen)
        who = "T of the first person (every T is updated at once)" if now.name == "T" else now.name
        return (
            f"{who}: from {old:.2f}, proposed {proposal:.2f}. The density ratio is "
            f"{np.exp(min(log_ratio, 50)):.3g}, and the move was {verdict}. Accepted at these "
            f"widths: {rates or 'no tries yet'}."
        )

    def advance(updates: int) -> None:
        for _ in range(updates):
            state[0].step()

    def restart() -> None:
        state[0] = _Stepper()

    buttons = {
        "step": W.Button(description="One update"),
        "run": W.Button(description="50 sweeps"),
        "restart": W.Button(description="Start again"),
    }
    widths = {name: slider(f"width for {name}", 3, 0.1, 20, 0.1) for name in state[0].order}
    arranged = W.VBox([row(*widths.values()), row(*buttons.values())])
    explorer = Explorer(draw, canvas, widths | buttons, arranged)
    explorer.on("step", lambda: advance(1))
    explorer.on("run", lambda: advance(50 * len(widths)))
    explorer.on("restart", restart)
    return explorer


def samplers() -> Explorer:
    """A random walk beside Hamiltonian Monte Carlo, on one target and with equal work."""
    canvas = Canvas("The paths of two samplers", height=3.6, width=7.2)
    for axes, title in zip(canvas.axes, ("Random walk", "Hamiltonian"), strict=True):
        axes.set(
            xlabel="first parameter", ylabel="second parameter", xlim=(-3.3, 3.3), ylim=(-3.3, 3.3)
        )
        axes.set_title(title, fontsize=10)
    angle = np.linspace(0, 2 * np.pi, 100)

    def draw(correlation: float, work: int, width: float, step_size: float) -> str:
        walk = random_walk(correlation, work, width)
        draws, paths = hamiltonian(correlation, work // LEAPFROG_STEPS, LEAPFROG_STEPS, step_size)
        ring = 2.45 * np.cos([angle, angle + np.arccos(correlation)])  # holds 95% of the target
        with canvas.frame() as (left, right):
            for axes in (left, right):
                axes.plot(*ring, color=GREY, linestyle="--")
            left.plot(*walk.T, color=BLUE, linewidth=0.8, marker=".", markersize=3)
            right.add_collection(
                LineCollection(list(paths.clip(-9, 9)), color=ORANGE, linewidth=0.8)
            )
            right.plot(*draws.T, "o", color=BLUE, markersize=4)
        moved = [np.diff(x, axis=0).any(axis=1).mean() for x in (walk, draws)]
        return (
            f"The dashed ring holds 95% of the target. The walk accepted {moved[0]:.0%} of {work} "
            f"proposals. The Hamiltonian sampler took as many leapfrog steps, in {len(paths)} "
            f"trajectories, and accepted {moved[1]:.0%} of those."
        )

    controls = {
        "correlation": slider("correlation", 0.98, 0, 0.99, 0.01),
        "work": slider("steps of work", 150, 15, 300, LEAPFROG_STEPS),
        "width": slider("walk's width", 0.5, 0.05, 3, 0.05),
        "step_size": slider("leapfrog step size", 0.14, 0.02, 0.5, 0.02),
    }
    return Explorer(draw, canvas, controls)
