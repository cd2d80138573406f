import numpy as np
import pytest

import stan_irt_tutor as tutor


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
