"""Us beside the peers. Each race yields (work, peer, ours, peer's figure, our figure, unit)."""

import io
import tracemalloc
from time import perf_counter

import arviz as az
import designs
import matplotlib.pyplot as plt
import numpy as np
import peers

import stan_irt_tutor as tutor
from stan_irt_tutor.engine.process import shut_down
from stan_irt_tutor.engine.program import library
from stan_irt_tutor.widgets.canvas import Canvas

ENGINES = ("cmdstan", "embedded")


def timed(work, *arguments, **options):
    started = perf_counter()
    return work(*arguments, **options), perf_counter() - started


def sampling(work, rivals, program, names, fit, *arguments, **options):
    """Our time is the whole call, with starting the worker, finding the mode and any second run."""
    library("fast", program).build.make()
    for engine in ENGINES:
        shut_down()
        result, seconds = timed(fit, *arguments, chains=peers.CHAINS, engine=engine, **options)
        ours = peers.smallest_ess([result.idata.posterior[name] for name in names]) / seconds
        label = engine + ("" if result.diagnose().ok else " (failed diagnose)")
        for rival, (ess, their_seconds) in rivals.items():
            yield work, rival, label, ess / their_seconds, ours, "ESS/s"


def three_pl(seed):
    data = designs.first_study(seed, "3pl")
    rivals = {"one loop": peers.on_cmdstan(peers.looped("3pl"), data.stan_data(), "abc", seed=seed)}
    options = {"priors": "paper", "draws": 2000, "seed": seed}
    yield from sampling(
        "3PL, 773 x 21", rivals, "irt", "abc", tutor.fit_irt, data, "3pl", **options
    )


def two_pl(seed):
    data = designs.first_study(seed)
    runs = {
        "edstan": peers.edstan,
        "PyMC, nutpie": peers.pymc_with_nutpie,
        "NumPyro": peers.numpyro,
    }
    rivals = {name: run(data, seed) for name, run in runs.items()}
    yield from sampling(
        "2PL, 773 x 21", rivals, "irt", "ab", tutor.fit_irt, data, draws=2000, seed=seed
    )


def m3pl(seed):
    for dimensions, thin in ((3, 4), (5, 8)):
        data = designs.second_study(seed, dimensions)
        given = data.stan_data() | {"D": dimensions, "Q": data.q.to_numpy()}
        short = {"iter_warmup": 500, "iter_sampling": 500, "seed": seed}
        rivals = {"one loop": peers.on_cmdstan(peers.looped("m3pl"), given, "acd", **short)}
        work = f"M3PL, 886 x 25 x {dimensions}"
        options = {"priors": "paper", "thin": thin, "seed": seed}
        yield from sampling(work, rivals, "mirt", "acd", tutor.fit_irt, data, "m3pl", **options)


def reliability(seed):
    scores = designs.okamoto(seed)
    for number, kind, name, table in (
        (1, "continuous", "rho", scores),
        (2, "binary", "rho_latent", scores > 50),
    ):
        data, program = tutor.read_responses(table), tutor.textbook(f"reliability_{kind}")
        rivals = {
            "a parameter per person": peers.on_cmdstan(program, data.stan_data(), [name], seed=seed)
        }
        fit = (tutor.fit_reliability, data, "parallel")
        work = f"Reliability model {number}, 2,000 x 20"
        yield from sampling(work, rivals, f"parallel_{kind}", [name], *fit, seed=seed)


def loo(seed):
    fit = tutor.fit_irt(designs.first_study(seed), seed=seed)
    whole = fit.to_arviz(log_lik=True)
    ways = (lambda: az.loo(whole), fit.loo)
    yield "LOO, 773 x 21", "az.loo", "time", *(timed(way)[1] for way in ways), "s"
    peaks = []
    for way, given in zip(ways, (whole.log_likelihood["y"], fit.theta), strict=True):
        tracemalloc.start()
        way()
        peaks.append((tracemalloc.get_traced_memory()[1] + given.nbytes) / 1e6)
        tracemalloc.stop()
    yield "LOO, 773 x 21", "az.loo", "memory", *peaks, "MB"


def verdict(seed):
    reference = tutor.textbook("3pl").source
    data = tutor.simulate("3pl", 7, 4, seed=seed).stan_data()
    edited = reference.replace("1.7", repr(1.7 + np.random.default_rng().random()))  # never built
    compiling = timed(tutor.Program(edited).build.make)[1]
    yield (
        "Edit to verdict",
        "a compile",
        "check_stan",
        compiling,
        timed(tutor.check_stan, edited, reference, data)[1],
        "s",
    )


def _as_new_figure(canvas):
    """What the usual widget does: a new pyplot figure. This one has our axes and only a line."""
    size = canvas.figure.get_size_inches()
    figure, axes = plt.subplots(1, len(canvas.axes), figsize=size, dpi=100, layout="constrained")
    for new, old in zip(axes, canvas.axes, strict=True):
        new.plot(old.get_xlim(), old.get_ylim())
        new.set(xlabel=old.get_xlabel(), ylabel=old.get_ylabel())
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def explorer_named(name, fit):
    return tutor.widgets.chains(fit) if name == "chains" else getattr(tutor.widgets, name)()


def sliders(seed):
    fit = tutor.fit_irt(designs.first_study(seed), seed=seed)
    for name in tutor.widgets.__all__:
        explorer = explorer_named(name, fit)
        if isinstance(getattr(explorer, "view", None), Canvas):
            moves = [
                timed(setattr, control, "value", type(control.value)(value))[1]
                for control in explorer.controls.values()
                if hasattr(control, "max")
                for value in np.linspace(control.min, control.max, 9)[[8, 0, 7, 1, 6, 2, 5, 3, 4]]
            ]
            usual = np.median([timed(_as_new_figure, explorer.view)[1] for _ in range(5)])
            yield (
                f"Slider: {name}",
                "a new figure",
                "redraw",
                1e3 * usual,
                1e3 * np.median(moves),
                "ms",
            )


RACES = [three_pl, two_pl, m3pl, reliability, loo, verdict, sliders]
