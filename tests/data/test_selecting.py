import pytest

import stan_irt_tutor as tutor

DATA = tutor.simulate("2pl", 6, 3, seed=1)
LATE = DATA.table.index.to_series() > 3


@pytest.mark.parametrize(
    ("persons", "rows"),
    [
        *((2, [0, 1]), ([5, 0], [5, 0]), ("3", [3]), (LATE.tolist(), [4, 5])),
        *((LATE, [4, 5]), (LATE[::-1], [4, 5])),
    ],
)
def test_people_are_chosen_by_count_label_or_mask(persons, rows):
    part = DATA.select(persons=persons)
    assert part.table.equals(DATA.table.iloc[rows])
    assert part.truth["theta"].values.tolist() == DATA.truth["theta"].values[rows].tolist()


@pytest.mark.parametrize(
    ("persons", "phrase"),
    [([9], "'9'"), ([True], "each of the 6"), (LATE[1:], "by its index"), (0, "whole number")],
)
def test_a_choice_of_people_that_does_not_fit_is_refused(persons, phrase):
    with pytest.raises(tutor.InputError, match=phrase):
        DATA.select(persons=persons)
