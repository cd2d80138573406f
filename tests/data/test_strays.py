import re
from ast import literal_eval

import numpy as np
import pandas as pd
import pytest
from support import saying

import stan_irt_tutor as tutor


def scores(people=100):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        rng.normal(size=(people, 1)) + rng.normal(size=(people, 5)), columns=list("abcde")
    )


def ratings(low=1, high=5, people=100):
    return (scores(people) + (low + high) / 2).round().clip(low, high)


def refusal(source, **options):
    with pytest.raises(tutor.InputError) as caught:
        tutor.read_responses(source, **options)
    return str(caught.value)


def pasted(option, message):
    return {option: literal_eval(re.search(rf"{option}=(.*?)\.( If|$)", message)[1])}


STRAYS = {
    "55": (ratings(), 55),
    "55 in a small class": (ratings(people=8), 55),
    "11": (ratings(), 11),
    "7": (ratings(people=400), 7),
    "-1": (ratings(), -1),
    "-1 next to 0": (ratings(0, 4), -1),
    "-9 on a bipolar scale": (ratings(-2, 2), -9),
    "a lost decimal point": (50 + 5 * scores(), 5234.5678),
    "a slipped decimal point": (170 + 5 * scores(), 17.25),
    "a stray minus": (50 + 5 * scores(), -52.5),
}


@pytest.mark.parametrize("kind", ["auto", "continuous"])
@pytest.mark.parametrize(("sound", "value"), STRAYS.values(), ids=STRAYS)
def test_a_stray_is_refused_by_name_and_both_fixes_work(sound, value, kind):
    table, blanked = sound.copy(), sound.copy()
    table.loc[3, "b"], blanked.loc[3, "b"] = value, np.nan
    message = refusal(table, scores=kind)
    assert f"Column 'b' has the value {value} in 1 row (person 3)" in message
    assert tutor.read_responses(table, **pasted("missing", message)).table.equals(blanked)
    kept = tutor.read_responses(table, **pasted("accept", message))
    assert tutor.read_responses(kept).table.equals(table)
    assert f"value {value}" in kept.findings()[0]


@pytest.mark.parametrize("use", [tutor.fit_reliability, tutor.cronbach_alpha])
def test_every_route_refuses_and_places_the_person(use, tmp_path):
    table = ratings()
    table.loc[3, "b"] = 55
    named = table.rename(index="p{}".format)
    table.to_csv(tmp_path / "plain.csv", index=False)
    named.to_csv(tmp_path / "named.csv", index_label="id")
    routes = [
        (tmp_path / "plain.csv", "row 5"),
        (tmp_path / "named.csv", "person 'p3'"),
        (named, "person 'p3'"),
        (table.to_numpy(), "person 3"),
    ]
    for source, place in routes:
        with pytest.raises(tutor.InputError, match=saying(place, "missing=55")):
            use(source)


def test_one_fix_covers_every_stray_and_the_codes_already_given():
    table = ratings()
    table.loc[:39, "a"], table.loc[3, "b"], table.loc[4, "c"], table.loc[5, "d"] = 99, 55, -1, -9
    assert pasted("missing", refusal(table, missing=-9)) == {"missing": [-9, -1, 55, 99]}


def test_the_fix_spares_the_same_value_on_another_scale():
    table = ratings().assign(mark=np.arange(100.0) % 40 + 30)
    table.loc[3, "b"] = 55
    read = tutor.read_responses(table, **pasted("missing", refusal(table))).table
    assert read.isna().sum().to_dict() == dict.fromkeys(table, 0) | {"b": 1}


@pytest.mark.parametrize(
    "table",
    [
        ratings(-2, 2),
        ratings(-2, 2).clip(-1),
        25 * ratings(0, 4),
        ratings(1, 5).clip(4),
        np.exp(scores() / 2),
        ratings().assign(e=(55 + 12 * scores()["e"]).round()),
    ],
)
def test_sound_scales_pass_in_silence(table):
    assert tutor.read_responses(table).findings() == []


@pytest.mark.parametrize("mark", [0, 12])
def test_a_very_poor_mark_is_named_and_kept(mark):
    table = (88 + 2 * scores()).round()
    table.loc[3, "b"] = mark
    assert f"value {mark} in 1 row (person 3)" in tutor.read_responses(table).findings()[0]


def test_a_dont_know_code_at_the_end_of_the_scale_is_named():
    table = ratings(people=500)
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.05, 6)
    assert "value 6" in tutor.read_responses(table).findings()[0]


def test_minus_one_among_numbered_options_is_not_marked_wrong():
    table = ratings(1, 4)
    table.loc[3, "b"] = -1
    assert "missing=-1" in refusal(table, key=[3] * 5)
