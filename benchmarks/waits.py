"""Seconds for each public call, on each engine and on sizes that nothing was tuned to."""

import os
import subprocess
import sys
import tempfile
import threading
import tracemalloc
from pathlib import Path
from time import perf_counter

import designs
from races import ENGINES, explorer_named, timed

import stan_irt_tutor as tutor
from stan_irt_tutor.engine.progress import Cancelled, watched
from stan_irt_tutor.reliability import Algorithm1, Algorithm2

SIZES = [(100, 5), (773, 21), (7730, 21), (773, 210), (10_000, 60)]


_FIT_AND_WEIGH = """
import resource, sys, stan_irt_tutor as tutor
from stan_irt_tutor.engine.process import shut_down
tutor.fit_irt(sys.argv[1], engine="embedded", seed=1).persons()
shut_down()
own = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _peak_memory(file):
    """The peaks of a new Python and of its worker, added up. Linux only."""
    return int(subprocess.check_output([sys.executable, "-c", _FIT_AND_WEIGH, file])) // 1000


def _calls(data, folder):
    data.table.to_csv(folder / "data.csv")
    yield "read_responses", timed(tutor.read_responses, folder / "data.csv")[1]
    yield "screen", timed(data.screen)[1]
    for engine in ENGINES:
        fit, seconds = timed(tutor.fit_irt, data, engine=engine, seed=1)
        yield f"2PL, {engine}", seconds
    yield "2PL, embedded: peak MB", _peak_memory(folder / "data.csv")
    yield "3PL, cmdstan", timed(tutor.fit_irt, data, "3pl", engine="cmdstan", seed=1)[1]
    calls = {
        "display": fit._repr_html_,
        "persons": fit.persons,
        "information": fit.information,
        "predictive_check": fit.predictive_check,
        "loo, person": lambda: fit.loo("person"),
        "loo, response": fit.loo,
        "fit_reliability(fit)": lambda: tutor.fit_reliability(fit)._repr_html_(),
        "report": lambda: fit.report(folder / "report.html"),
        "save and load": lambda: tutor.load_fit(fit.save(folder / "fit.nc")),
        "export": lambda: fit.export(folder / "stan"),
    }
    for name, call in calls.items():
        yield name, timed(call)[1]


def by_size():
    columns = {}
    for number, (people, items) in enumerate([SIZES[0], *SIZES]):  # the first does the imports
        data = tutor.simulate("2pl", people, items, seed=number)
        with tempfile.TemporaryDirectory() as folder:
            label = "swedish_sat" if number == 0 else f"{people:,} x {items}"
            columns[label] = dict(
                _calls(data if number else tutor.load_dataset(label), Path(folder))
            )
    calls = next(iter(columns.values()))
    return [
        {"call": c}
        | {size: f"{column[c]:,.{0 if 'MB' in c else 2}f}" for size, column in columns.items()}
        for c in calls
    ]


def _python(code):
    return timed(subprocess.run, [sys.executable, "-c", code], check=True)[1]


def _cancelling(engine):
    stop, asked = threading.Event(), []

    def show(*_):
        asked.append(perf_counter())
        stop.set()

    try:
        with watched(show, stop):
            tutor.fit_irt(designs.first_study(1), "3pl", warmup=10**5, engine=engine)
    except Cancelled:
        return perf_counter() - asked[0]


def _others():
    yield "`import stan_irt_tutor`, with starting Python", _python("import stan_irt_tutor")
    first = (
        "import stan_irt_tutor as t; repr(t.fit_irt(t.load_dataset('lsat6'), engine='embedded'))"
    )
    yield "A new Python to a first posterior", _python(first)
    data, scores = designs.first_study(1, "3pl"), tutor.read_responses(designs.okamoto(1))
    marks = tutor.read_responses(scores.table > 50)
    aggression = tutor.load_dataset("verbal_aggression")
    for engine in ENGINES:
        options = {"engine": engine, "seed": 1}
        fit, seconds = timed(tutor.fit_irt, data, "3pl", **options)
        yield f"3PL, 773 x 21, {engine}", seconds
        yield (
            f"M2PL, verbal_aggression, {engine}",
            timed(tutor.fit_irt, aggression, "m2pl", **options)[1],
        )
        for model in ("parallel", "congeneric"):
            for kind, table in {"continuous": scores, "binary": marks}.items():
                seconds = timed(tutor.fit_reliability, table, model, **options)[1]
                yield f"Reliability, {model}, {kind}, 2,000 x 20, {engine}", seconds
        yield f"Stopping a fit, {engine}", _cancelling(engine)
    ecpe = tutor.load_dataset("ecpe")
    yield "M2PL, ecpe, cmdstan", timed(tutor.fit_irt, ecpe, "m2pl", engine="cmdstan", seed=1)[1]
    for algorithm, table in ((Algorithm1, scores), (Algorithm2, marks)):
        yield (
            f"{algorithm.__name__}, 10,000 sweeps, 2,000 x 20",
            timed(algorithm(table).run, 10_000)[1],
        )
    fits = [fit, *(tutor.fit_irt(data, model, seed=1) for model in ("1pl", "2pl"))]
    tracemalloc.start()
    seconds, peak = timed(tutor.compare, fits)[1], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield f"`compare`, three fits of 773 x 21 (peak {peak / 1e6:.0f} MB)", seconds
    shown = {name: timed(explorer_named, name, fit)[1] for name in tutor.widgets.__all__}
    yield f"The slowest explorer to appear ({max(shown, key=shown.get)})", max(shown.values())
    checks = []
    for lesson in tutor.progress(os.devnull).index:
        for exercise in tutor.exercises(lesson).values():
            if isinstance(exercise, tutor.course.Stan):
                checks += [timed(exercise.judge, exercise.edited(e))[1] for e in exercise.mistakes]
    yield "The slowest check of a Stan exercise", max(checks)


def others():
    return [{"wait": name, "seconds": f"{seconds:.2f}"} for name, seconds in _others()]
