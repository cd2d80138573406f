"""What a learner does on Windows. `test_under_wine.py` runs this in a folder of its own."""

import json
import os
import sys
import threading
from pathlib import Path

import numpy as np
import psutil

import stan_irt_tutor as tutor
from stan_irt_tutor.engine import cache, process, progress

ITEMS = ["問題一", "問題二", "問題三", "問題四", "問題五"]
NORMAL = "// 正規分布\nparameters { real x; } model { x ~ normal(0, 2); }"


def error_of(kind, action):
    try:
        action()
    except kind as error:
        return str(error)
    raise AssertionError(f"{kind.__name__} was not raised")


def read_a_cp932_file():
    source = Path(tutor.dataset_file("lsat6")).read_text(encoding="utf-8").splitlines()[1:]
    rows = [f"生徒{n},{row}" for n, row in enumerate(source)]
    file = Path("期末 試験.csv").resolve()
    file.write_text("\n".join([",".join(["氏名", *ITEMS]), *rows]), encoding="cp932")
    return tutor.read_responses(file)


def fit_it(data):
    fit = tutor.fit_irt(data, "1pl", draws=300, seed=1)
    items = fit.items()
    assert (fit.engine, list(items.index)) == ("embedded", ITEMS)
    # LSAT 6's items are answered rightly by 92, 71, 55, 76 and 87 per cent.
    assert list(np.argsort(items["b"].to_numpy())) == [0, 4, 3, 1, 2]
    return fit


def check_a_program():
    assert tutor.check_stan("parameters { real x; } model { target += -x^2 / 8; }", NORMAL).passed
    assert not tutor.check_stan(NORMAL.replace("2", "4"), NORMAL).passed
    broken = NORMAL.replace(");", ")")
    assert "semicolon" in error_of(tutor.StanError, lambda: tutor.Program(broken))


def cancel_a_fit(data):
    cancel, started = threading.Event(), []

    def show(text, fraction):
        if "Sampling" in text:
            started.extend(psutil.Process().children(recursive=True))
            cancel.set()

    def endless_fit():
        with progress.watched(show, cancel):
            tutor.fit_irt(data, "2pl", program="textbook", warmup=100_000)

    error_of(progress.Cancelled, endless_fit)
    assert started and not [one for one in started if one.is_running()]


def save_and_load(fit):
    file = fit.save("私の fit.nc")
    fit.save(file)
    with file.open("rb"):
        assert "open in a program" in error_of(PermissionError, lambda: fit.save(file))
    assert tutor.load_fit(file).items().equals(fit.items())
    assert not list(Path().glob("*.part"))


def prepare_for_cmdstan():
    assert " " in os.environ["LOCALAPPDATA"] and cache.suits_make(cache.own())
    assert str(cache.temporary()).isascii()


def leave_a_worker_running():
    tutor.Program(NORMAL).sample(draws=10)
    (idle,) = process._idle
    assert idle.usage in idle.leader.children()  # the limits watch Python, and not its launcher


data = read_a_cp932_file()
fit = fit_it(data)
check_a_program()
cancel_a_fit(data)
save_and_load(fit)
prepare_for_cmdstan()
leave_a_worker_running()
Path("done.json").write_text(json.dumps({"platform": sys.platform}), encoding="utf-8")
