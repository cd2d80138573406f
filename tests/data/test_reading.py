import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD_NAMES, saying

import stan_irt_tutor as tutor
from stan_irt_tutor.data import sheets

CLEAN = "q1,q2,q3\n1,0,1\n0,,1\n1,1,0\n0,0,0\n1,1,1\n"
VALUES = np.array([[1, 0, 1], [0, np.nan, 1], [1, 1, 0], [0, 0, 0], [1, 1, 1]])
HEAD, *ROWS = CLEAN.splitlines()


def read(content, name="class.csv", **options):
    raw = content.encode() if isinstance(content, str) else content
    return tutor.read_responses(sheets.Upload(name, raw), **options)


def lines(head, rows):
    return "\n".join([head, *rows]) + "\n"


SAME_AS_CLEAN = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": lines("q1;q2;q3", (r.replace(",", ";").replace("1", "1,0") for r in ROWS)),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n",
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "title": "Spring exam\n" + CLEAN,
    "padded title": "Spring exam,,\n,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "dot": CLEAN.replace(",,", ",.,"),
    "TRUE": lines(HEAD, (r.replace("1", "TRUE").replace("0", "false") for r in ROWS)),
    "write.csv": lines('"","q1","q2","q3"', (f'"{k}",{r}' for k, r in enumerate(ROWS, 1))),
    "write.table": lines('"q1","q2","q3"', (f'"{k}",{r}' for k, r in enumerate(ROWS, 1))),
    "pandas index": lines("Unnamed: 0," + HEAD, (f"{k},{r}" for k, r in enumerate(ROWS))),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    table = read(content).table
    np.testing.assert_array_equal(table, VALUES)
    assert list(table.columns) == ["q1", "q2", "q3"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Frage_ä", "größe", "café"]),
        ("gbk", ["问题一", "问题二", "问题三"]),
        ("cp932", ["問題その一", "問題その二", "テスト"]),
    ],
)
def test_windows_encodings(encoding, names):
    data = read(lines(",".join(names), ROWS).encode(encoding))
    assert list(data.table.columns) == names
    assert "encoding=" in repr(data)


def test_utf8_is_never_taken_for_another_encoding():
    assert read("Lië Dônî-Taçsütâ,b\n1,0\n0,1\n").table.columns[0] == "Lië Dônî-Taçsütâ"


def test_an_item_called_self_can_be_reversed():
    assert read("self,b\n1,0\n0,0\n", reverse="self").table["self"].tolist() == [0, 1]


def test_no_header():
    data = read("\n".join(ROWS))
    np.testing.assert_array_equal(data.table, VALUES)
    assert "no header" in repr(data)


def test_an_id_column_labels_people_and_keeps_its_zeros():
    data = read(lines("id," + HEAD, (f"00{k},{r}" for k, r in zip("73915", ROWS, strict=True))))
    assert list(data.table.index) == ["007", "003", "009", "001", "005"]
    assert "5 people x 3 items" in repr(data)


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Exam"], [], ["student", "q1", "q2", "q3"]]:
        book.active.append(row)
    for k, row in enumerate(VALUES):
        book.active.append([f"00{k}", *(None if np.isnan(x) else x for x in row)])
    book.save(tmp_path / "a.xlsx")
    table = tutor.read_responses(tmp_path / "a.xlsx").table
    np.testing.assert_array_equal(table, VALUES)
    assert table.index[1] == "001"


@pytest.mark.parametrize(
    "make", [np.array, list, pd.DataFrame, lambda v: pd.DataFrame(v).astype("Int64")]
)
def test_tables_in_memory(make):
    np.testing.assert_array_equal(tutor.read_responses(make(VALUES)).table, VALUES)


ONE_TWO = lines(HEAD, (r.replace("1", "2").replace("0", "1") for r in ROWS))
LETTERS = lines(HEAD, (r.replace("1", "A").replace("0", "C") for r in ROWS))
TOTAL = lines(HEAD + ",total", (f"{r},{r.count('1')}" for r in ROWS))
QUESTIONS = {
    "-9": (CLEAN.replace(",,", ",-9,"), ["'q2'", "-9", "1 row", "missing=-9"], {"missing": -9}),
    "99": (CLEAN.replace(",,", ",99,"), ["'q2'", "missing=99"], {"missing": [99]}),
    "0.5": (CLEAN.replace(",,", ",0.5,"), ["'q2'", "recode={0.5"], {"missing": 0.5}),
    "1/2": (ONE_TWO, ["'q1'", "recode={1: 0, 2: 1}"], {"recode": {1: 0, 2: 1}}),
    "letters": (LETTERS, ["'q1'", "'A'", "key="], {"key": "AAA"}),
    "total": (TOTAL, ["'total'", "drop='total'"], {"drop": "total"}),
}


@pytest.mark.parametrize(("content", "phrases", "fix"), QUESTIONS.values(), ids=QUESTIONS)
def test_a_recode_is_never_guessed_and_the_named_fix_works(content, phrases, fix):
    with pytest.raises(tutor.InputError, match=saying(*phrases)):
        read(content)
    np.testing.assert_array_equal(read(content, **fix).table, VALUES)


def test_in_a_one_two_file_a_column_of_ones_is_all_wrong():
    assert read("a,b\n1,2\n1,1\n1,2\n", recode={1: 0, 2: 1}).table["a"].tolist() == [0, 0, 0]


def test_a_blank_is_wrong_only_when_asked():
    assert np.isnan(read(LETTERS, key="AAA").table.iloc[1, 1])
    assert read(LETTERS, key="AAA", blank="wrong").table.iloc[1, 1] == 0


@pytest.mark.parametrize(
    "key",
    [
        {"q3": "A", "q1": "a", "q2": "A"},
        ["A", "A", "A"],
        sheets.Upload("key.csv", b"key,item\nA,q2\nA,q1\nA,q3\n"),
        sheets.Upload("key.csv", b"item;answer\r\nq2;A\r\nq1;A\r\nq3;A\r\n"),
        sheets.Upload("key.csv", b"q1,q2,q3\nA,A,A\n"),
    ],
)
def test_keys(key):
    np.testing.assert_array_equal(read(LETTERS, key=key).table, VALUES)


def test_a_transposed_file():
    content = "item,ann,bo,cy,di,ed\nq1,1,0,1,0,1\nq2,0,,1,0,1\nq3,1,1,0,0,1\n"
    with pytest.raises(tutor.InputError, match="transpose=True"):
        read(content)
    np.testing.assert_array_equal(read(content, transpose=True).table, VALUES)


def test_what_values_cannot_reveal_is_echoed():
    assert "drop=['gender']" in repr(read(CLEAN.replace("q3", "gender")))


def test_an_empty_column_is_set_aside_by_name():
    data = read(lines(HEAD + ",q4", (r + "," for r in ROWS)))
    assert data.set_aside == ("q4",)
    assert "'q4'" in repr(data)


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("", "empty"),
        ("q1,q2\n", "no responses"),
        ("id,q1,q2\nKey,A,B\n", "no responses"),
        (CLEAN.replace("q2", "q1"), "More than one column is called 'q1'"),
        ("id,a,b\nx1,1,0\nx1,0,1\nx2,1,1\nx3,0,0\n", "'x1' appears 2 times"),
        (bytes(range(256)) * 4, "not text"),
    ],
)
def test_bad_files(content, phrase):
    with pytest.raises(tutor.InputError, match=saying(phrase)):
        read(content)


def test_limits_are_checked_before_reading(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(sheets.MAX_BYTES + 1)
    with pytest.raises(tutor.InputError, match="limit is 50 MB"):
        tutor.read_responses(tmp_path / "big.csv")
    with pytest.raises(tutor.InputError, match="limit is 10,000,000"):
        tutor.read_responses(np.broadcast_to(0, (10**6, 10**3)))
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["ZZ1000000"] = 1
    book.save(file)
    with pytest.raises(tutor.InputError, match="stray cells"):
        read(file.getvalue(), "far.xlsx")


def test_reversing_is_declared_and_said():
    data = read(CLEAN, reverse="q1")
    assert data.table["q1"].tolist() == [0, 1, 0, 1, 0]
    assert "Reversed 'q1'" in repr(data)


def test_reading_a_data_set_again_keeps_its_q_matrix():
    data = tutor.read_responses(tutor.load_dataset("ecpe"), drop="E3")
    assert list(data.q.index) == list(data.table.columns)
    assert data.table.shape == (2922, 27)


@given(
    st.integers(0, 10**6),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_table_survives_a_file(seed, delimiter, encoding):
    table = tutor.simulate("2pl", 12, 5, missing=0.1, seed=seed).table.set_axis(
        AWKWARD_NAMES, axis=1
    )
    table.index = [f"p{k}" for k in table.index]
    content = table.to_csv(sep=delimiter, index_label="id").encode(encoding)
    pd.testing.assert_frame_equal(read(content).table, table)
