"""Reliability fits are saved, exported and reported as IRT fits are."""

import json

import arviz as az
import numpy as np
import pandas as pd
import pytest

import stan_irt_tutor as tutor

MARKS = tutor.simulate("2pl", 150, a=[1, 1.3, 0.8, 1.2, -1], missing=0.05, seed=1)
VERBAL = tutor.load_dataset("holzinger_swineford").select(
    ["paragraph", "sentence", "word_meaning"], persons=100
)
SCORES = tutor.read_responses((VERBAL.table - 12).mask(np.eye(100, 3, dtype=bool)))
WAYS = {
    "omega": lambda: tutor.fit_reliability(SCORES, cutoff=0.7, seed=1),
    "parallel": lambda: tutor.fit_reliability(SCORES, "parallel", draws=500, seed=1),
    "metropolis": lambda: tutor.fit_reliability(MARKS, method="metropolis", draws=450, seed=1),
    "2pl": lambda: tutor.fit_reliability(MARKS, seed=1),
    "of a 1pl": lambda: tutor.fit_reliability(tutor.fit_irt(MARKS, "1pl", draws=300, seed=1)),
    "of a 3pl": lambda: tutor.fit_reliability(tutor.fit_irt(MARKS, "3pl", draws=50, seed=1)),
}


@pytest.fixture(scope="module", params=WAYS)
def result(request):
    return WAYS[request.param]()


def test_a_loaded_result_is_the_same(result, tmp_path):
    loaded = tutor.load_fit(result.save(tmp_path / "rel.nc"))
    assert repr(loaded) == repr(result)
    pd.testing.assert_frame_equal(loaded.data.table, result.data.table, check_index_type=False)
    pages = [one.report(tmp_path / "rel.html").read_text("utf-8") for one in (loaded, result)]
    assert pages[0] == pages[1]
    assert all(text in pages[0] for text in (f"{result.rho:.3f}", "<img", "We ran 4 chains"))


def test_the_exported_program_has_the_same_reliability(result, tmp_path):
    folder = result.export(tmp_path / "out")
    compile((folder / "fit.py").read_text("utf-8"), "fit.py", "exec")
    data, starts = (
        json.loads(file.read_bytes()) if file.exists() else None
        for file in (folder / "data.json", folder / "inits.json")
    )
    starts = starts and [{name: np.array(x) for name, x in start.items()} for start in starts]
    program = tutor.Program.from_file(folder / "model.stan")
    name = "rho" if "rho" in program.parsed.declared("generated quantities") else "rho_latent"
    theirs = program.sample(data, inits=starts, keep=name, warmup=150, draws=250, seed=1)
    ours = result.idata.posterior[name]
    error = np.hypot(*(az.mcse(x.to_numpy()) for x in (ours, theirs.posterior[name])))
    assert float(theirs.posterior[name].mean()) == pytest.approx(float(ours.mean()), abs=4 * error)
