import numpy as np
import pandas as pd
import pytest
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor.data.item_tables import read_q
from stan_irt_tutor.data.sheets import Upload

ITEMS = ["q1", "q2", "q3", "q4"]
Q = pd.DataFrame([[1, 0], [1, 0], [1, 1], [0, 1]], ITEMS, ["words", "sums"])


@pytest.mark.parametrize(
    "source",
    [
        Q.iloc[[2, 0, 3, 1]],
        Q.to_numpy(),
        Q.assign(item=Q.index).reset_index(drop=True),
        Upload("q.csv", Q.assign(item=Q.index)[::-1].to_csv(index=False).encode()),
        Q.reset_index(names="item"),
        Upload("q.csv", Q.iloc[::-1].to_csv(sep=";").encode("utf-16")),
        Upload("q.csv", Q.to_csv(header=False, index=False).encode()),
        Upload("q.csv", Q.to_csv(index=False).encode()),
        Upload("q.csv", Q.to_csv(header=False).encode()),
        Upload("q.csv", Q.to_csv().replace("0", "").encode()),
    ],
)
def test_q_is_matched_by_name_or_else_by_position(source):
    found = read_q(source, ITEMS)
    np.testing.assert_array_equal(found, Q)
    assert list(found.index) == ITEMS


@pytest.mark.parametrize(
    ("source", "phrases"),
    [
        (Q.drop("q2"), ["no row for 'q2'"]),
        (Q.rename({"q3": "qq3"}), ["'qq3'", "Did you mean 'q3'"]),
        (pd.concat([Q, Q.iloc[:1].set_axis(["z"])]), ["'z'", "no such item"]),
        (Q.mul([1, 0, 1, 1], axis=0), ["row of 'q2' is all 0"]),
        (Q.assign(maps=0), ["'maps' is all 0"]),
        (Q.replace({0: 2}), ["2", "'q4'", "'words'"]),
        (Q.to_numpy()[:3], ["3 rows", "4 items"]),
    ],
)
def test_a_faulty_q_is_named(source, phrases):
    with pytest.raises(tutor.InputError, match=saying(*phrases)):
        read_q(source, ITEMS)


def test_a_dropped_item_may_keep_its_row():
    assert list(read_q(Q, ITEMS[1:], set_aside=["q1"]).index) == ITEMS[1:]


def test_a_q_matrix_can_be_a_dict_of_item_lists():
    q = read_q({"first": ["q2", "q1"], "second": ("q2", "q3")}, ["q1", "q2", "q3"])
    assert q.to_dict("list") == {"first": [1, 1, 0], "second": [0, 1, 1]}
    with pytest.raises(tutor.InputError, match="Did you mean 'item3'"):
        read_q({"first": ["item1", "item2"], "second": ["item 3"]}, ["item1", "item2", "item3"])
