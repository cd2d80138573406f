import ipywidgets as W
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support import AWKWARD_NAMES

import stan_irt_tutor as tutor
from stan_irt_tutor.reliability import toy_samplers
from stan_irt_tutor.widgets.canvas import Canvas

EXPLORERS = [name for name in tutor.widgets.__all__ if name not in ("workbench", "chains")]


def ends(control):
    if hasattr(control, "max"):
        return [control.max, control.min]
    return (
        control._options_values
        if hasattr(control, "options")
        else [not control.value, control.value]
    )


def frame(explorer):
    panels = explorer.view.axes if isinstance(explorer.view, Canvas) else []
    return [
        (a.get_xlim(), a.get_ylim(), a.get_position().bounds, len(a.get_children())) for a in panels
    ]


def drive(explorer):
    """Take every control to both ends, and return all that was shown."""
    shown = set()
    for name, control in explorer.controls.items():
        assert control.description
        still = frame(explorer)
        for value in [None] if isinstance(control, W.Button) else ends(control):
            control.click() if isinstance(control, W.Button) else setattr(control, "value", value)
            assert explorer.error.value == "", name
            assert frame(explorer) == still or name == "variable"
            view = explorer.view.value
            shown.add((view if isinstance(view, str) else bytes(view), explorer.text))
    assert not plt.get_fignums()
    return shown


@pytest.mark.parametrize("name", EXPLORERS)
def test_every_control_goes_to_both_ends(name):
    explorer, other = (getattr(tutor.widgets, name)() for _ in range(2))
    before = other._repr_mimebundle_()
    assert len(drive(explorer)) > 2
    assert other._repr_mimebundle_() == before
    assert {"image/png", "text/html"} & set(before)


def test_the_chains_of_any_fit(each_fit):
    assert len(drive(tutor.widgets.chains(each_fit))) > 2
    for other in (tutor.fit_reliability(each_fit), each_fit.idata):
        assert "R-hat" in tutor.widgets.chains(other).text


def test_an_error_shows_in_the_widget_and_clears():
    explorer = tutor.widgets.item_curves()
    sound, explorer.draw = explorer.draw, lambda **_: 1 / 0
    explorer.controls["a"].value = 2
    assert "ZeroDivisionError" in explorer.error.value
    explorer.draw = sound
    explorer.controls["c"].value = 0.2
    assert explorer.error.value == ""
    assert "the chance is 0.60" in explorer.text


def test_blocks_are_found_past_braces_in_comments_and_strings():
    explorer = tutor.widgets.blocks("""
        functions { real twice(real x) { if (x > 0) { print("} model {"); } return 2 * x; } }
        // parameters { real fake; }
        transformed data { array[2] int k = {1, 2}; /* } <b> */ }
        parameters { real<lower=0> s; }
        model { real hidden = twice(s); s ~ exponential(1); }""")
    tables = {}
    for block in ("functions", "transformed data", "parameters", "model", "data"):
        explorer.controls["block"].value = block
        tables[block] = explorer.view.value.split("<pre")[0]
    for name, table in zip(("twice", "k", "s", "hidden"), tables.values(), strict=False):
        assert f"<th>{name}</th>" in table
    assert "fake" not in tables["parameters"]
    assert "<b>" not in explorer.view.value
    assert "This program has none" in explorer.text


def test_the_q_editor_gives_its_matrix_and_keeps_names_as_text():
    q = pd.DataFrame([[1, 0]] * 3 + [[0, 1]] * 2, AWKWARD_NAMES, ["<i>p</i>", "q"])
    editor = tutor.widgets.q_editor(q)
    assert editor.q.equals(q)
    editor.controls["0,0"].value = False
    assert "'<b>x</b>' is all 0" in editor.text
    assert "<b>x" not in editor.caption.value + editor.view.value
    assert "<b>x" not in tutor.widgets.wide_to_long(tutor.simulate("m2pl", 5, q=q)).view.value


def test_both_toy_samplers_find_their_target():
    for draws in (
        toy_samplers.random_walk(0.5, 20_000, 2),
        toy_samplers.hamiltonian(0.5, 3000, 5, 0.3)[0],
    ):
        # Each has an ESS above 1,000, which gives these moments standard errors under 0.045.
        np.testing.assert_allclose(np.cov(draws.T), [[1, 0.5], [0.5, 1]], atol=4 * 0.045)
