import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor.data.datasets import DATASETS
from stan_irt_tutor.data.responses import Reading


@pytest.fixture
def table():
    return tutor.simulate("2pl", 400, 8, a=1.2, b=0, seed=1).table


def findings(table):
    return " ".join(tutor.read_responses(table).screen().findings)


def test_statistics(table):
    found = tutor.read_responses(table).screen()
    rest = table.drop(columns="item1").sum(axis=1)
    assert found.table.loc["item1", "item_rest"] == pytest.approx(table["item1"].corr(rest))
    assert found.table["proportion_right"].tolist() == table.mean().tolist()
    assert not found.findings


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_a_reversed_item_is_named_in_any_column_order(table, order):
    table["item1"] = 1 - table["item1"]
    assert "reverse=['item1']" in findings(table.iloc[:, order])


@pytest.mark.parametrize("value", [0, 1])
def test_a_constant_item_is_named(table, value):
    assert "same score on 'item2'" in findings(table.assign(item2=value))


def test_an_item_is_checked_again_after_people_are_dropped(table):
    data = tutor.read_responses(table.sort_values("item3")).select(persons=50)
    assert "same score on 'item3'" in data.screen().findings[0]


def test_people_with_no_answers(table):
    table.iloc[:2] = np.nan
    assert "2 of the people answered nothing" in findings(table)


def test_booklets_that_share_no_item(table):
    table.iloc[:200, :4] = table.iloc[200:, 4:] = np.nan
    assert "2 groups that share no item" in findings(table)


@pytest.mark.parametrize("name", DATASETS)
def test_the_example_data_have_no_findings(name):
    assert tutor.load_dataset(name).findings() == []


@pytest.mark.parametrize("share", [0.15, 0.5, 0.9])
def test_a_coin_flip_is_named_at_any_difficulty(share):
    table = tutor.simulate("2pl", 2000, 8, a=1.2, seed=1).table
    table["coin"] = np.random.default_rng(0).random(2000) < share
    assert "Unrelated to the other items: 'coin'." in findings(table)


def test_a_second_dimension_is_neither_unrelated_nor_reversed():
    q = np.array([[1, 0]] * 10 + [[0, 1]] * 4)
    data = tutor.simulate("m2pl", 400, q=q, a=q * [0.8, 2.5], b=0, correlation=0, seed=1)
    assert data.findings() == []


def test_copies_are_named_and_the_fix_clears_them(table):
    near = table["item3"].where(table.index >= 10, 1 - table["item3"])
    table = table.assign(twice=table["item1"], mirror=1 - table["item2"], near=near)
    said = findings(table)
    for words in ["'twice' repeats 'item1'", "'mirror' mirrors 'item2'", "nearly repeats 'item3'"]:
        assert words in said
    assert "reverse=" not in said
    assert "drop=['twice', 'mirror', 'near']" in said
    assert not tutor.read_responses(table, drop=["twice", "mirror", "near"]).findings()


def test_findings_have_what_reading_guessed_and_not_what_was_asked(table, tmp_path):
    table.assign(spare=np.nan).to_csv(file := tmp_path / "a.csv", index_label="id")
    aside = "Set aside 'spare', which nobody answered."
    assert tutor.read_responses(file).findings() == [aside]
    assert tutor.read_responses(file, id_column="id", drop="item1").findings() == [aside]


@pytest.fixture
def options(table):
    """The options chosen, where A is always right."""
    wrong = np.random.default_rng(0).choice(list("BCD"), table.shape)
    return np.where(table == 1, "A", wrong)


def test_a_wrong_key_is_answered_with_the_option_that_able_people_chose(options):
    data = tutor.read_responses(options, key="ACAAAAAA")
    record = Reading(**json.loads(json.dumps(asdict(data.reading))))
    for kept in (
        data.select(persons=300),
        tutor.read_responses(data),
        replace(data, reading=record),
    ):
        (said,) = kept.findings()
        assert "miskeyed: 'item2'" in said and "choose 'A'" in said and "reverse" not in said
    assert not data.select(["item1", "item3", "item4"]).findings()
    assert not tutor.read_responses(options, key="AAAAAAAA").findings()


def test_a_keyed_item_cannot_be_reversed(options):
    data = tutor.read_responses(options, key="ACAAAAAA")
    for source, key in ((options, "ACAAAAAA"), (data.select(persons=300), None)):
        with pytest.raises(tutor.InputError, match=saying("every wrong option", "choose 'A'")):
            tutor.read_responses(source, key=key, reverse="item2")
