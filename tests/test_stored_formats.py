"""Files that earlier code wrote. A fixture is never written again."""

import json

import numpy as np
import pytest
from support import FIXTURES

import stan_irt_tutor as tutor


def expected(version, name):
    return json.loads((FIXTURES / f"format{version}_fits.json").read_bytes())[name]


def test_format_1_keeps_its_sampled_abilities_its_priors_and_its_key(tmp_path):
    old = tutor.load_fit(FIXTURES / "format1_2pl.nc")
    for fit in (old, tutor.load_fit(old.save(tmp_path / "again.nc"))):
        np.testing.assert_allclose(fit.persons()["theta"], expected(1, "2pl")["theta"])
        assert fit.priors == tutor.Priors(a=(-0.2, 0.6), b=(0, 2))
        assert fit.data.reading.keyed
    assert "b ~ normal(0, 2)" in (old.export(tmp_path / "out") / "model.stan").read_text("ascii")


@pytest.mark.parametrize("kind", ["irt", "program", "reliability"])
def test_format_2_opens_whole(kind):
    fit = tutor.load_fit(FIXTURES / f"format2_{kind}.nc")
    table = fit.persons() if kind == "irt" else fit.summary()
    np.testing.assert_allclose(table.select_dtypes("number"), expected(2, kind), atol=1e-7)
    assert "R-hat" in repr(fit)
