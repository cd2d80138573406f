import csv
import io
import json
import os
import re
import subprocess
import sys
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import AWKWARD_NAMES, FIXTURES

import stan_irt_tutor as tutor
from stan_irt_tutor.engine import toolchain
from stan_irt_tutor.plots import style
from stan_irt_tutor.results.irt_fit import PLOTS


@pytest.fixture(scope="module")
def awkward():
    table = tutor.simulate("3pl", 60, 5, seed=1).table.set_axis(AWKWARD_NAMES, axis=1)
    table.index = ["007", "@me", *(f"p{k}" for k in range(58))]
    return tutor.fit_irt(table, "3pl", draws=100, seed=1)


def test_a_loaded_fit_does_all_that_a_new_one_does(each_fit, tmp_path):
    loaded = tutor.load_fit(each_fit.save(tmp_path / "fit.nc"))
    assert repr(loaded) == repr(each_fit)
    for ask in (lambda f: f.persons(), lambda f: f.data.table, lambda f: f.loo("person")):
        pd.testing.assert_frame_equal(ask(loaded), ask(each_fit), check_index_type=False)
    assert tutor.fit_reliability(loaded).rho == tutor.fit_reliability(each_fit).rho
    assert tutor.load_fit(loaded.save(tmp_path / "fit.nc")).priors == each_fit.priors
    assert (
        loaded.report(tmp_path / "a.html").read_bytes()
        == each_fit.report(tmp_path / "b.html").read_bytes()
    )


@pytest.mark.parametrize("model", ["3pl", "m2pl"])
def test_format_1_opens_whole(model):
    fit = tutor.load_fit(FIXTURES / f"format1_{model}.nc")
    expected = json.loads((FIXTURES / "format1_fits.json").read_bytes())[model]
    assert fit.items()["b"].to_dict() == pytest.approx(expected["b"])
    assert fit.persons()["score"].to_dict() == expected["score"]
    assert fit.priors.describe(model) == expected["priors"]
    assert "R-hat" in repr(fit)


def test_the_report_is_self_contained_and_names_stay_text(awkward, tmp_path):
    page = awkward.report(tmp_path / "report.html").read_text("utf-8")
    assert all(word in page for word in ("Methods", "R-hat", "c ~ beta", "stanli 0.", "问题1"))
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    for html in (
        page,
        awkward._repr_html_(),
        awkward.data._repr_html_(),
        tutor.fit_reliability(awkward)._repr_html_(),
    ):
        assert "&lt;b&gt;x" in html
        assert "<b>x" not in html


def test_names_stay_text_in_csv_and_in_a_saved_fit(awkward, tmp_path):
    raw = awkward.items().save(tmp_path / "items.csv").read_bytes()
    assert raw.startswith(b"\xef\xbb\xbf")
    names = [row[0] for row in csv.reader(io.StringIO(raw.decode("utf-8-sig")))][1:]
    assert names == [f"'{name}" if name == "=1+1" else name for name in AWKWARD_NAMES]
    assert '"\'007"' in awkward.persons().as_csv()
    loaded = tutor.load_fit(awkward.save(tmp_path / "fit.nc"))
    assert (list(loaded.items().index), loaded.persons().index[0]) == (AWKWARD_NAMES, "007")


@pytest.mark.parametrize(
    "kind", ["items", "curves", "map", "guessing", "check items", "check pairs"]
)
def test_names_stay_text_in_plots(awkward, kind):
    figure = (awkward.predictive_check(100) if "check" in kind else awkward).plot(kind.split()[-1])
    with warnings.catch_warnings():
        # A missing glyph warns. It may, if the system has no font for it.
        warnings.simplefilter("error" if style._family_with("问") else "ignore")
        style.as_png(figure)
    labels = [text for text in figure.findobj(plt.Text) if text.get_text() == "$a_1$"]
    assert labels
    assert not any(text.get_parse_math() and text.get_visible() for text in labels)
    assert not plt.get_fignums()


def test_export_writes_the_users_priors_and_overwrites_nothing(tmp_path):
    data = tutor.load_dataset("lsat6")
    fit = tutor.fit_irt(data, priors=tutor.Priors(a=(0, 0.5), b=(1, 3)), draws=20, seed=1)
    program = fit.export(tmp_path) / "model.stan"
    expected = tutor.textbook("2pl").parsed.only("data") + (
        "parameters { vector[P] theta; vector<lower=0>[J] a; vector[J] d; }"
        "transformed parameters { vector[J] b = -d ./ a; }"
        "model { theta ~ std_normal(); a ~ lognormal(0, 0.5); b ~ normal(1, 3);"
        "target += -sum(log(a));"  # the Jacobian from b to d
        "y ~ bernoulli_logit(1.7 * a[item] .* (theta[person] - b[item])); }"
    )
    assert tutor.check_stan(program, expected, data.select(persons=5).stan_data()).passed
    program.write_bytes(b"// mine")
    with pytest.raises(tutor.InputError, match="model.stan"):
        fit.export(tmp_path)


@pytest.mark.slow
def test_an_export_runs_with_cmdstanpy_alone(tmp_path):
    fit = tutor.fit_irt(tutor.simulate("1pl", 60, 4, seed=1), "1pl", seed=1)
    folder = fit.export(tmp_path / "My Course (2)" / "日本語")
    assert "stan_irt_tutor" not in (folder / "fit.py").read_text("utf-8")
    environment = os.environ | (toolchain.find() or toolchain.install()).environment
    then_loo = (
        "import arviz as az, runpy, sys; fit = runpy.run_path(sys.argv[1])['fit']; "
        "print(az.loo(az.from_cmdstanpy(fit, log_likelihood='log_lik')).elpd)"
    )
    command = [sys.executable, "-c", then_loo, folder / "fit.py"]
    elpd = float(subprocess.check_output(command, env=environment).splitlines()[-1])
    # The two come from different draws, so they differ by Monte Carlo error.
    assert elpd == pytest.approx(fit.loo()["elpd_loo"].sum(), abs=1)
    theirs = pd.read_csv(folder / "summary.csv", index_col=0).loc["a"]
    assert float(fit.idata.posterior["a"].mean()) == pytest.approx(
        theirs["Mean"], abs=6 * theirs["MCSE"]
    )


def test_a_report_can_leave_the_people_out(tmp_path):
    table = tutor.simulate("m2pl", 30, 6, seed=1).table.rename(index=lambda k: f"pupil{k}")
    table.iloc[0] = np.nan  # screening names this person, and the short run names others
    q = {"first": list(table.columns[:3]), "second": list(table.columns[3:])}
    fit = tutor.fit_irt(table, "m2pl", q=q, draws=20, warmup=40, seed=1)
    assert "pupil0" in fit.report(tmp_path / "all.html").read_text("utf-8")
    page = fit.report(tmp_path / "items.html", people=False).read_text("utf-8")
    assert ("pupil" in page, "item6" in page) == (False, True)


def every_plot(fit):
    yield from (partial(fit.plot, kind) for kind in PLOTS)
    check, reliability = fit.predictive_check(100), tutor.fit_reliability(fit)
    yield from (partial(check.plot, kind) for kind in check.p_values.index)
    yield from (partial(reliability.plot, kind) for kind in ("posterior", "scale"))
    yield tutor.compare({"one": fit, "other": fit}).plot


def test_every_plot_draws_in_the_space_of_the_axes_that_it_is_given(guessing_fit):
    for draw in every_plot(guessing_fit):
        figure = Figure()
        other, mine = figure.subplots(1, 2)
        assert draw(ax=mine) is figure
        assert (other.has_data(), mine.has_data()) == (False, True)
        assert all(axes.get_position().x0 > 0.5 for axes in figure.axes if axes is not other)


def test_the_panels_of_every_plot_fill_its_figure(guessing_fit):
    for draw in every_plot(guessing_fit):
        figure = draw()
        figure.draw_without_rendering()
        assert sum(np.prod(axes.get_position().size) for axes in figure.axes) > 1 / 3


def test_curves_drawn_over_others_get_their_own_colours_and_names(guessing_fit):
    axes = Figure().subplots()
    for item in ("item1", "item2"):
        guessing_fit.plot("curves", items=item, ax=axes)
    assert len({line.get_color() for line in axes.lines}) == 2
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["item1", "item2"]


def test_a_plot_of_no_items_is_refused(guessing_fit):
    with pytest.raises(tutor.InputError, match="items= is empty"):
        guessing_fit.plot(items=[])


def test_curves_show_the_chosen_items_with_their_intervals(guessing_fit):
    (axes,) = guessing_fit.plot("curves", items=["item7", "item2"]).axes
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["item7", "item2"]
    draws = guessing_fit.idata.posterior.sel(item="item7")
    chances = tutor.probability(0, draws["a"], draws["b"], draws["c"])
    band = axes.collections[0].get_paths()[0].vertices
    drawn = [*np.sort(band[band[:, 0] == 0, 1]), np.interp(0, *axes.lines[0].get_data())]
    # A tail quantile of 400 draws has a standard error of about 0.13 SDs.
    expected = np.quantile(chances, (0.025, 0.975, 0.5))
    np.testing.assert_allclose(drawn, expected, atol=0.5 * chances.std())
    with pytest.raises(tutor.InputError, match="Did you mean 'item7'"):
        guessing_fit.plot("curves", items="Item7")
