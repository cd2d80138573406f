"""Files in the shapes that teachers' systems and spreadsheets write. All the data are simulated."""

import csv
import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor.data import sheets
from stan_irt_tutor.data.reading import column_names
from stan_irt_tutor.data.sheets import Upload
from stan_irt_tutor.data.values import MISSING_WORDS

N, ITEMS = 24, ["q1", "q2", "q3", "q4", "q5", "q6"]
_rng = np.random.default_rng(0)
LATENT = pd.DataFrame(_rng.normal(size=(N, 1)) + _rng.normal(size=(N, 6)), columns=ITEMS)
RIGHT = (LATENT > 0).astype(int)
RATINGS = (LATENT + 3).round().clip(1, 5).astype(int)
KEY = pd.Series(list("BDACBA"), ITEMS)
LETTERS = RIGHT.apply(lambda x: np.where(x, KEY[x.name], "E"))
IDS = [f"S{k:03}" for k in range(N)]
EMAILS = [f"pupil{k}@example.org" for k in range(N)]
NAMES = [a + b for a in ("Ka", "Lo", "Mi", "Nu") for b in ("ra", "ne", "si", "to", "vu", "wa")]
TIMES = [f"2026-05-04 09:{k:02}:00" for k in range(N)]
TOTAL = RIGHT.sum(axis=1)


def rows_of(table, *more):
    return [list(table.columns), *table.to_numpy(dtype=object).tolist(), *more]


def as_file(rows, name="class.csv", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows_of(rows) if hasattr(rows, "columns") else rows)
    return Upload(name, text.getvalue().encode(encoding))


def read(rows, **options):
    return tutor.read_responses(rows if isinstance(rows, Upload) else as_file(rows), **options)


def labelled(table, name="id", labels=IDS):
    return pd.concat([pd.Series(labels, name=name), table], axis=1)


def refusal(rows, **options):
    with pytest.raises(tutor.InputError) as caught:
        read(rows, **options)
    return str(caught.value)


def pasted(option, message):
    """The first `option=...` in a message, as Python would take it."""
    text = re.search(rf"\b{option}=.*?(?=\.( |$)|;| or )", message)[0]
    return eval(f"dict({text})")


def same(data, expected):
    np.testing.assert_array_equal(data.table, expected)


def said(data):
    return " ".join(data.findings())


def workbook(sheets, hidden=()):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for title, rows in sheets.items():
            page = book.add_worksheet(title)
            for r, row in enumerate(rows):
                for c, cell in enumerate(row):
                    if str(cell).startswith("#"):
                        page.write_formula(r, c, "=1/0", None, cell)
                    else:
                        page.write(r, c, cell)
            page.hide() if title in hidden else page.activate()
    return Upload("class.xlsx", file.getvalue())


# Exports


def moodle(marks=RIGHT, top=1, emails=EMAILS, heads=None, last="Overall average"):
    heads = heads or ["Last name", "First name", "Email address", "State", "Started on", "Grade"]
    grade = marks.sum(axis=1) / (6 * top) * 10
    head = [*heads[:5], f"{heads[5]}/10.00", *(f"Q. {k} /{top}.00" for k in range(1, 7))]
    rows = [
        [NAMES[k], NAMES[k % 5], emails[k], "Finished", f"4 May 2026  9:{k:02} AM"]
        + [f"{x:.2f}" if x == x else "-" for x in (grade[k], *marks.loc[k])]
        for k in range(N)
    ]
    means = [f"{x:.2f}" for x in (grade.mean(), *marks.fillna(0).mean())]
    return [head, *rows, [last, "", "", "", "", *means]]


def test_moodle_grades():
    marks = RIGHT.mask(LATENT < -2)
    data = read(moodle(marks))
    same(data, marks)
    assert list(data.table.index) == EMAILS
    assert all(word in said(data) for word in ("Overall average", "Grade/10.00", "State", "'-'"))
    same(read(moodle(marks), **pasted("recode", said(data))), RIGHT)


def test_an_export_in_another_language_is_told_by_what_it_holds():
    heads = ["Nachname", "Vorname", "E-Mail-Adresse", "Stand", "Begonnen am", "Bewertung"]
    rows = moodle(heads=heads, last="Gesamtdurchschnitt")
    rows[1:] = [[*row[:5], *(x.replace(".", ",") for x in row[5:])] for row in rows[1:]]
    data = read(rows)
    same(data, RIGHT)
    assert list(data.table.index) == EMAILS


def test_weighted_and_partial_marks():
    same(read(moodle(2 * RIGHT, top=2)), RIGHT)
    same(read(moodle(2 * RIGHT, top=2), scores="continuous"), 2 * RIGHT)
    partial = RIGHT.assign(q6=RATINGS["q6"] / 5)
    same(read(moodle(partial)), partial)


def test_a_second_attempt_keeps_a_label_of_its_own():
    rows = moodle()
    rows[2][:3] = rows[1][:3]
    data = read(rows)
    assert list(data.table.index[:2]) == [EMAILS[0], f"{EMAILS[0]} (row 3)"]
    assert "attempt" in said(data)


def test_moodle_responses_beside_the_right_answers():
    table = pd.DataFrame({"Email address": EMAILS, "Grade/6.00": TOTAL})
    for k, item in enumerate(ITEMS, 1):
        table[f"Response {k}"], table[f"Right answer {k}"] = LETTERS[item], KEY[item]
    same(read(table), RIGHT)


def qualtrics(answers):
    ids = [f"R_{name}" for name in NAMES]
    table = pd.DataFrame({"StartDate": TIMES, "Status": 0, "IPAddress": "192.0.2.7"}).assign(
        **{"Progress": 100, "Duration (in seconds)": range(60, 60 + 7 * N, 7), "Finished": 1},
        **{"ResponseId": ids, "RecipientEmail": "", "LocationLatitude": 51.5},
        **{"DistributionChannel": "anonymous", "UserLanguage": "EN", **answers},
        **{"q7": ["Too long,\nreally", "Fine", *[""] * (N - 2)], "SC0": TOTAL},
    )
    head, *rows = rows_of(table)
    texts = [f"How about {name}?" if name in ITEMS else name for name in head]
    return [head, texts, [f'{{"ImportId":"{name}"}}' for name in head], *rows]


def test_qualtrics():
    data = read(qualtrics(RATINGS))
    same(data, RATINGS)
    assert list(data.table) == ITEMS and data.table.index[0] == "R_Kara"
    same(
        tutor.read_responses(pd.read_csv(io.BytesIO(as_file(qualtrics(RATINGS)).content))), RATINGS
    )
    same(read(qualtrics(RATINGS), items=["q2", "q1"]), RATINGS[["q2", "q1"]])


def test_an_export_that_was_edited_in_a_spreadsheet():
    same(read([[*row[3:], "checked"] for row in qualtrics(RATINGS)]), RATINGS)
    rows = moodle()
    rows.insert(1, [""] * 5 + ["-"] * 7)
    same(read(rows), RIGHT)


@pytest.mark.parametrize("mark", ".,")
def test_either_decimal_mark_reads_a_file_that_mixes_them(mark):
    rows = [["a", "b"], ["1,50", "2.25"], ["3,75", "4.50"]]
    assert "decimal=" in refusal(rows)
    same(read(rows, decimal=mark), [[1.5, 2.25], [3.75, 4.5]])


def test_words_of_agreement_get_a_whole_recode():
    scale = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    rows = qualtrics(RATINGS.map(lambda x: scale[x - 1]))
    same(read(rows, **pasted("recode", refusal(rows))), RATINGS - 1)


def test_google_forms_survey():
    table = pd.DataFrame({"Timestamp": TIMES, "Which group?": ["Red", "Blue"] * (N // 2)})
    data = read(table.assign(**RATINGS, Comments=[f"{name} was here" for name in NAMES]))
    same(data, RATINGS)
    assert data.set_aside == ("Timestamp", "Which group?", "Comments")


def test_google_forms_quiz():
    table = pd.DataFrame({"Timestamp": TIMES, "Username": EMAILS})
    table["Total score"] = TOTAL.map("{}.00 / 6".format)
    table["Team"], table["Team [Score]"], table["Team [Feedback]"] = "Red", "-- / 0", ""
    for item in ITEMS:
        table[item], table[f"{item} [Score]"] = LETTERS[item], RIGHT[item].map("{}.00 / 1".format)
        table[f"{item} [Feedback]"] = ""
    same(read(table), RIGHT)


def test_google_sheets_quiz_with_a_key():
    table = pd.DataFrame({"Timestamp": TIMES, "Score": TOTAL.map("{} / 6".format), "Name": NAMES})
    same(read(table.assign(**LETTERS), key="BDACBA"), RIGHT)


def test_canvas_student_analysis():
    head = ["name", "id", "sis_id", "section", "section_id", "submitted", "attempt"]
    head += ["70: Do you agree to take part?", "0.0"]
    head += [cell for k in range(6) for cell in (f"7{k + 1}: Pick one", "1.0")]
    rows = [
        [NAMES[k], 900 + 3 * k, "", "A", 12, f"{TIMES[k]} UTC", 1, "Yes", 0.0]
        + [cell for item in ITEMS for cell in (LETTERS[item][k], float(RIGHT[item][k]))]
        + [TOTAL[k], 6 - TOTAL[k], TOTAL[k]]
        for k in range(N)
    ]
    data = read([[*head, "n correct", "n incorrect", "score"], *rows])
    same(data, RIGHT)
    assert data.table.index[1] == "903" and data.table.columns[0] == "71: Pick one [Score]"


@pytest.mark.parametrize("full", [True, False])
def test_zipgrade(full):
    table = pd.DataFrame({"QuizName": "Unit 2", "FirstName": NAMES, "StudentID": range(N)}).assign(
        **{"CustomID": "", "Earned Points": TOTAL, "Possible Points": 6},
        **{"PercentCorrect": (TOTAL / 0.06).round(1), "QuizCreated": TIMES[0], "Key Version": "A"},
    )
    for k, item in enumerate(ITEMS, 1):
        if full:
            table[f"Stu{k}"], table[f"PriKey{k}"] = LETTERS[item], KEY[item]
            table[f"Points{k}"], table[f"Mark{k}"] = RIGHT[item], np.where(RIGHT[item], "C", "X")
        else:
            table[item] = RIGHT[item]
    same(read(table), RIGHT)


# Long tables

LONG = labelled(RATINGS).melt("id", var_name="item", value_name="resp")


def test_the_standard_long_headings_need_no_option():
    shuffled = LONG.assign(rt=1.5, cov_age=20).sample(frac=0.9, random_state=1)
    expected = LONG.loc[shuffled.index].pivot(index="id", columns="item", values="resp")
    for data in (read(shuffled), tutor.read_responses(shuffled)):
        np.testing.assert_array_equal(data.table.loc[IDS, ITEMS], expected)
        assert "'rt', 'cov_age'" in said(data)


@pytest.mark.parametrize("names", [["a", "b", "c"], ["Student", "Question", "Mark"]])
@pytest.mark.parametrize("share", [1, 0.7])
def test_any_other_long_table_is_refused_with_its_option(names, share):
    table = LONG.assign(id=list(range(N)) * 6, item=np.repeat(range(6), N)).set_axis(names, axis=1)
    table = table.sample(frac=share, random_state=1)
    option = pasted("long", refusal(table))
    assert option == {"long": tuple(names)}
    assert read(table, **option).table.count().sum() == len(table)


def test_three_items_are_not_taken_for_a_long_table():
    rng = np.random.default_rng(1)
    for people in (8, 15, 40, 200):
        for top in (2, 5, 12, 40):
            table = pd.DataFrame(rng.integers(0, top, (people, 3)), columns=list("abc"))
            assert read(table, id_column=False, scores="continuous").table.shape == (people, 3)


def test_an_answer_given_twice_is_refused_with_the_column_that_parts_them():
    table = pd.concat([LONG.assign(wave=1), LONG.assign(wave=2)])
    same(read(table, **pasted("long", refusal(table))), pd.concat([RATINGS, RATINGS]))


# Kinds of file


def test_ods():
    def cell(x):
        kind = 'string"' if isinstance(x, str) else f'float" office:value="{x}"'
        return (
            f'<table:table-cell office:value-type="{kind}><text:p>{x}</text:p></table:table-cell>'
        )

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in rows_of(RIGHT)
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    same(read(Upload("class.ods", file.getvalue())), RIGHT)


def test_spss_with_its_missing_codes(tmp_path):
    table = labelled(RATINGS.mask(LATENT < -1.5, 8).astype(float))
    codes = dict.fromkeys(ITEMS, [{"lo": 7, "hi": 9}])
    pyreadstat.write_sav(table, tmp_path / "a.sav", missing_ranges=codes)
    data = tutor.read_responses(tmp_path / "a.sav")
    same(data, RATINGS.mask(LATENT < -1.5))
    assert list(data.table.index) == IDS


def test_a_file_is_told_by_its_content():
    same(read(as_file(RIGHT, "class.xls", delimiter="\t")), RIGHT)
    same(read(Upload("class.csv", workbook({"a": rows_of(RIGHT)}).content)), RIGHT)
    assert "web page" in refusal(Upload("class.xls", b"<html><table></table></html>"))
    assert "Save it again" in refusal(Upload("class.sav", b"$FL2 and no more"))


def test_hidden_sheets_and_covers_are_passed_over():
    cover = [["Spring exam"], ["Teacher", "Room 4"], ["Pupils", 24], ["Items", 6]]
    book = workbook({"Old": rows_of(1 - RIGHT), "Cover": cover, "Marks": rows_of(RIGHT)}, ["Old"])
    same(read(book), RIGHT)
    assert "'Marks'" in said(read(book))
    same(read(book, sheet="Old"), 1 - RIGHT)


def strings(table):
    return ["".join(map(str, row)) for row in table.to_numpy()]


def test_strings_of_answers():
    same(read(as_file(zip(IDS, strings(RIGHT), strict=True), delimiter=" ")), RIGHT)
    same(read([[text] for text in strings(RATINGS)]), RATINGS)
    gappy = RIGHT.astype(object).mask(LATENT < -2, ".")
    same(read(pd.DataFrame({"id": IDS, "answers": strings(gappy)})), RIGHT.mask(LATENT < -2))
    same(read([["KEY", "BDACBA"], *zip(IDS, strings(LETTERS), strict=True)]), RIGHT)
    assert "leading zeros" in refusal([*zip(IDS, map(int, strings(RIGHT)), strict=True)])


def test_a_label_that_runs_into_its_answers():
    assert "Put a space" in refusal([[a + b] for a, b in zip(IDS, strings(RIGHT), strict=True)])


def test_items_named_by_numbers_keep_their_names():
    names = ["1", "2a", "3", "4a", "5", "6"]
    assert list(read(labelled(RIGHT.set_axis(names, axis=1))).table) == names


def test_scores_with_many_digits_are_not_strings_of_answers():
    times = (20_000 + 2000 * LATENT[["q1", "q2"]]).round().astype(int)
    same(read(times), times)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("big5", ["第一題", "第二題", "第三題"]),
        ("big5", ["閱讀", "寫作", "聽力"]),
        ("gb18030", ["阅读", "写作", "听力"]),
        ("cp932", ["問1", "問2", "問3"]),
        ("cp1252", ["élève", "Größe", "clarté"]),
    ],
)
def test_other_encodings_are_read_and_shown(encoding, names):
    table = pd.concat([RIGHT.iloc[:, :3]] * 20).set_axis(names, axis=1)
    data = read(as_file(table, encoding=encoding))
    assert list(data.table) == names
    assert names[0] in data.reading.remarks[0] and "encoding=" in data.reading.remarks[0]


def test_text_that_fits_several_encodings_shows_the_doubt():
    names = ["élève", "Größe", "año"]  # these bytes are also valid Chinese
    file = as_file(RIGHT.iloc[:, :3].set_axis(names, axis=1), encoding="cp1252")
    assert 'encoding="cp1252"' in said(read(file))
    assert list(read(file, encoding="cp1252").table) == names


def test_a_locked_file(tmp_path, monkeypatch):
    def locked(path):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "a.csv").touch()
    monkeypatch.setattr(Path, "read_bytes", locked)
    with pytest.raises(tutor.InputError, match=saying("a.csv", "Excel", "close it")):
        tutor.read_responses(tmp_path / "a.csv")


@pytest.mark.parametrize(("row", "column"), [(3, 0), (3, 2), (3, 6), (N, 0)])
def test_an_unclosed_quote(row, column):
    rows = [list(map(str, cells)) for cells in rows_of(labelled(RIGHT))]
    rows[row][column] = '"' + rows[row][column]
    message = refusal(Upload("a.csv", "\n".join(map(",".join, rows)).encode()))
    assert f"row {row + 1}: a quote" in message


# Keys


@pytest.mark.parametrize("label", ["Key", "Correct answer", "ANSWER KEY:"])
@pytest.mark.parametrize("at", [1, N + 1])
def test_a_key_in_a_row(label, at):
    rows = rows_of(labelled(LETTERS))
    rows.insert(at, [label, *KEY])
    same(read(rows), RIGHT)
    assert read(rows).reading.keyed and f"row {at + 1}" in said(read(rows))
    same(read(rows, key="EEEEEE"), 1 - RIGHT)


@pytest.mark.parametrize(
    ("title", "rows"),
    [
        ("Key", [ITEMS, list(KEY)]),
        ("Sheet2", [["item", "Correct answer", "marks"], *([*pair, 1] for pair in KEY.items())]),
    ],
)
def test_a_key_on_another_sheet(title, rows):
    same(read(workbook({"Answers": rows_of(LETTERS), title: rows})), RIGHT)
    same(read(workbook({title: rows, "Answers": rows_of(LETTERS)})), RIGHT)
    same(read(workbook({"Scored": rows_of(RIGHT), title: rows})), RIGHT)


def test_numbered_options_without_a_key_are_questioned():
    right = tutor.simulate("2pl", 200, 12, seed=1).table.to_numpy()
    rng = np.random.default_rng(0)
    key = rng.integers(0, 4, 12)
    options = np.where(right, key, (key + rng.integers(1, 4, right.shape)) % 4) + 1
    assert "key=" in said(tutor.read_responses(options))
    assert "key=" not in said(tutor.read_responses(options, scores="continuous"))
    assert "key=" in repr(read(RATINGS)) and "key=" not in said(read(RATINGS))


# Words


def test_what_the_user_names_is_not_missing():
    worded = RIGHT.replace({0: "None", 1: "Some"})
    same(read(worded, recode={"None": 0, "Some": 1}), RIGHT)
    same(read(worded, key=["None"] * 6), 1 - RIGHT)
    same(read(worded, key=["Some"] * 6), RIGHT)
    same(read(RIGHT.replace({0: "-", 1: "+"}), recode={"-": 0, "+": 1}), RIGHT)
    sodium = read(
        [["a", "b"], ["Na", "NA"], ["K", "Fe"], ["K", "Fe"]], key=["Na", "Fe"], header=True
    )
    same(sodium, [[1, np.nan], [0, 1], [0, 1]])


@pytest.mark.parametrize("word", sorted(MISSING_WORDS - {""}))
def test_every_word_for_missing_is_in_the_manual(word):
    same(read(RIGHT.astype(object).mask(LATENT < -2, word)), RIGHT.mask(LATENT < -2))
    manual = (Path(__file__).parents[2] / "docs" / "reading.md").read_text(encoding="utf-8")
    assert f"`{word}`" in manual.upper()


def test_signs_among_keyed_letters_are_reported():
    dashed = read(LETTERS.mask(LATENT < -2, "-"), key=KEY)
    same(dashed, RIGHT.mask(LATENT < -2))
    assert "'-'" in said(dashed)
    assert "missing='*'" in said(read(LETTERS.mask(LATENT < -2, "*"), key=KEY))


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!"])
@pytest.mark.parametrize(("table", "key"), [(RIGHT, None), (LETTERS, KEY)])
def test_a_broken_formula(error, table, key):
    book = workbook({"a": rows_of(table.astype(object).mask(LATENT < -2, error))})
    fix = pasted("missing", refusal(book, key=key))
    same(read(book, key=key, **fix), RIGHT.mask(LATENT < -2))


def test_each_suggestion_keeps_the_options_so_far():
    table = RIGHT.assign(room="B2", seat=["x", "y"] * (N // 2)).astype(object)
    table.iloc[0, 0], table.iloc[1, 1] = -9, 99
    options = {}
    for option in ("drop", "drop", "missing", "missing"):
        options |= pasted(option, refusal(table, **options))
    assert read(table, **options).table.count().sum() == RIGHT.size - 2


# Rows and columns


@pytest.mark.parametrize("table", [RIGHT, RATINGS])
@pytest.mark.parametrize(
    "summaries",
    [
        {"": "sum"},
        {"Grand Total": "sum"},
        {"Summe": "sum", "Mittel": "mean", "Streuung": "std"},
        {"SD": "std"},
        {"Max points": "max"},
        {"Mean": "mean", "Min": "min", "Max": "max", "N": "count"},
    ],
)
def test_summaries_are_not_people(table, summaries):
    more = [[label, *table.agg(how).round(2)] for label, how in summaries.items()]
    data = read(rows_of(labelled(table, "name", NAMES), *more))
    same(data, table)
    assert "not a person" in said(data)


def test_a_row_of_sums_with_no_labels_at_all():
    same(read(rows_of(RIGHT, RIGHT.sum())), RIGHT)
    same(tutor.read_responses(np.vstack([RIGHT, RIGHT.sum()])), RIGHT)
    same(read(rows_of(LETTERS, RIGHT.sum()), key=KEY), RIGHT)


def test_people_and_answers_that_only_look_like_summaries():
    same(read(labelled(RIGHT, "name", [*NAMES[:-2], "Min", "Max"])), RIGHT)
    worded = RIGHT.replace({0: "Average", 1: "Good"})
    same(read(worded, recode={"Average": 0, "Good": 1}), RIGHT)


@pytest.mark.parametrize("table", [RIGHT, RATINGS, (50 + 10 * LATENT).round(1)])
@pytest.mark.parametrize(
    "derive",
    [
        lambda t: {"Total": t.sum(axis=1), "Mean": t.mean(axis=1).round(2)},
        lambda t: {"Percent": (100 * t.mean(axis=1) / t.max(axis=None)).round()},
        lambda t: {"Part A": t.iloc[:, :3].sum(axis=1), "Part B": t.iloc[:, 3:].sum(axis=1)},
        lambda t: {"odd": t.iloc[:, ::2].sum(axis=1), "all": t.sum(axis=1)},
    ],
)
def test_totals_are_refused_together(table, derive):
    whole = table.assign(**derive(table))
    same(read(whole, **pasted("drop", refusal(whole))), table)


@pytest.mark.parametrize("name", ["code", "number", "index", "first", "case", "id_3"])
@pytest.mark.parametrize("table", [RATINGS, 50 + 10 * LATENT, (500 + 100 * LATENT).round()])
def test_scores_under_a_name_that_an_id_might_have(name, table):
    same(read(table.rename(columns={"q1": name})), table)
    same(read(labelled(table, name, range(1, N + 1))), table)


def test_only_a_guessed_id_is_a_finding():
    assert read(labelled(RIGHT, "Schüler", NAMES)).reading.remarks == []
    assert "id_column=False" in said(read(labelled(RIGHT, "x", range(100, 100 + 7 * N, 7))))


@pytest.mark.parametrize("blank", [[""] * 6, []])
def test_a_label_leads_back_to_the_users_own_row(blank):
    rows = rows_of(RIGHT)
    rows.insert(4, blank)
    data, own = read(rows), pd.read_csv(io.BytesIO(as_file(rows).content))
    same(data, own.loc[data.table.index])
    assert len(data.table) == N


def test_pattern_counts_give_the_right_weights():
    people = tutor.load_dataset("lsat6").table.astype(int)
    patterns = people.value_counts().sort_index().reset_index(name="Freq")
    unnamed = patterns.rename(columns={"Freq": "Ob"})
    joined = pd.DataFrame({"pattern": strings(patterns.iloc[:, :5]), "n": patterns["Freq"]})
    for data in (read(patterns), read(unnamed, **pasted("counts", refusal(unnamed))), read(joined)):
        assert sorted(strings(data.table.astype(int))) == sorted(strings(people))
        assert data.table.index[0] == "row 2 #1"
    assert "limit" in refusal(patterns.assign(Freq=10**9))


def test_too_many_items_are_refused_from_the_first_rows():
    wide = [[f"q{k}" for k in range(2000)], [1] * 2000, ['"'] + [0] * 1999]
    assert "transpose=True" in refusal(wide)
    assert "transpose=True" in refusal(workbook({"a": wide}))
    assert "limit is 1,000" in refusal(pd.DataFrame(np.eye(3, 1001)).add_prefix("q"))


def test_column_names_of_a_refused_file():
    assert column_names(as_file([["Exam"], *rows_of(labelled(LETTERS))])) == ["id", *ITEMS]
    assert column_names(as_file(labelled(RIGHT, "item")), transpose=True) == ["id", *IDS]
    assert column_names(Upload("a.csv", b"")) == []


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    table=st.sampled_from([RIGHT, RATINGS, (50 + 10 * LATENT).round(2)]),
    names=st.lists(st.text('xyzé題 ,;"\n', max_size=5), min_size=6, max_size=6),
    gap=st.sampled_from(["", "NA", ".", "-"]),
    title=st.sampled_from([[], [["Spring exam"], []]]),
    summary=st.booleans(),
    delimiter=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_round_trip(table, names, gap, title, summary, delimiter, line_end, encoding):
    table = table.mask(LATENT < -2).set_axis([f"v{x}{k}" for k, x in enumerate(names)], axis=1)
    more = [["", *table.sum()]] if summary else []
    rows = title + rows_of(labelled(table.astype(object).fillna(gap)), *more)
    data = read(as_file(rows, encoding=encoding, delimiter=delimiter, lineterminator=line_end))
    pd.testing.assert_frame_equal(data.table, table.set_axis(IDS).astype(float))


# People, items and counts that look like something else

PATTERNS = pd.DataFrame(np.indices([2] * 4).reshape(4, -1).T, columns=list("abcd"))
COUNTS = np.random.default_rng(0).permutation(40)[:16] + 1
MARKS = RATINGS * [1, 2, 3, 1, 2, 3]


def named(table, at=0, name=NAMES[0]):
    return labelled(table, "name", [*NAMES[:at], name, *NAMES[at + 1 :]])


@pytest.mark.parametrize("label", ["SD", "S.D.", "Item SD", "Streuung"])
def test_a_row_of_standard_deviations_among_short_names(label):
    table = labelled(RATINGS, "name", [name[::3] + name[2] for name in NAMES])
    same(read(rows_of(table, [label, *RATINGS.std().round(2)])), RATINGS)


@pytest.mark.parametrize("label", ["Max", "Max pts", "Marks", "Maximum possible", "Average score"])
def test_labels_of_a_row_that_is_not_a_person(label):
    head, *rows = rows_of(named(RATINGS))
    same(read([head, [label, *[6] * 6], *rows]), RATINGS)


def test_full_marks_under_an_unknown_label_are_questioned():
    head, *rows = rows_of(named(MARKS))
    assert "marks available" in said(read([head, ["Höchstens", *(MARKS.max() + 1)], *rows]))
    assert "marks available" not in said(read([head, *rows]))


def test_percentages_right_and_sums_that_leave_out_a_code():
    same(read(rows_of(RIGHT, (100 * RIGHT.mean()).round())), RIGHT)
    gappy = RATINGS.mask(RATINGS == 2)
    same(read(rows_of(gappy.fillna(99), gappy.sum()), missing=99), gappy)


@pytest.mark.parametrize("name", ["Key", "Sum", "Max"])
def test_a_pupil_with_the_name_of_a_summary(name):
    same(read(named(RIGHT, 5, name)), RIGHT)
    same(read(labelled(named(RATINGS, 0, name))), RATINGS)
    same(read(named(RATINGS, 0, name), key=False), RATINGS)


def test_average_as_an_answer_in_a_small_class():
    scale = ["Poor", "Fair", "Average", "Good", "Excellent"]
    table = RATINGS[:5].assign(q1=[3, 1, 2, 4, 5])
    same(
        read(table.map(lambda x: scale[x - 1]), recode={w: k for k, w in enumerate(scale, 1)}),
        table,
    )


def test_items_with_the_names_of_records():
    names = ["Pace", "Progress", "Time", "Section", "Overall score", "Depth"]
    table = RATINGS.set_axis(names, axis=1)
    same(tutor.read_responses(table), RATINGS)
    export = read(table.assign(Timestamp=TIMES, Finished=1))
    same(export, RATINGS)
    assert "Kept 'Progress'" in said(export)


def test_marks_that_all_differ_are_not_ids():
    marks = np.random.default_rng(0).integers(50, 58, (10, 4))
    marks[:, 0] = [51, 58, 49, 55, 60, 52, 47, 54, 57, 53]
    same(tutor.read_responses(marks), marks)


def test_an_item_that_equals_a_sum_can_be_accepted():
    table = RATINGS.assign(q6=RATINGS["q1"] + RATINGS["q2"])
    same(read(table, **pasted("accept", refusal(table))), table)


def test_a_percentage_under_any_name():
    table = MARKS.assign(Prozent=(MARKS.sum(axis=1) / 0.63).round(1))
    same(read(table, **pasted("drop", refusal(table))), MARKS)


@pytest.mark.parametrize(
    "table",
    [
        labelled(PATTERNS, "number", COUNTS),
        labelled(PATTERNS, "Ob", COUNTS),
        pd.DataFrame({"pattern": strings(PATTERNS), "Ob": COUNTS}),
    ],
)
def test_counts_of_patterns_are_not_ids(table):
    same(read(table, **pasted("counts", refusal(table))), PATTERNS.to_numpy().repeat(COUNTS, 0))


def test_counts_of_only_some_patterns():
    table = PATTERNS[:6].assign(Ob=COUNTS[:6])
    assert len(read(table, **pasted("counts", refusal(table))).table) == COUNTS[:6].sum()


def test_a_persons_weight_is_not_a_count_of_people():
    table = labelled(RATINGS.assign(weight=range(40, 88, 2))[:12], labels=IDS[:12])
    assert len(read(table).table) == 12


@pytest.mark.parametrize("more", [{"weight": 1}, {"rt": 1.5, "age": 9, "site": 1, "block": 2}])
def test_a_long_table_with_other_columns(more):
    table = labelled(RIGHT, "pid").melt("pid", var_name="task", value_name="acc").assign(**more)
    same(read(table, **pasted("long", refusal(table))), RIGHT)


def test_a_key_headed_answers():
    key = [["Question", "Answer"], *KEY.items()]
    same(read(workbook({"Class": rows_of(LETTERS), "Sheet2": key})), RIGHT)
    same(read(rows_of(labelled(LETTERS), ["Correct", *KEY])), RIGHT)


def test_a_cover_with_a_small_table():
    cover = [["Class", "Year", "Pupils"], ["7B", 2026, 12], ["7C", 2026, 12]]
    same(read(workbook({"About": cover, "Marks": rows_of(RIGHT)})), RIGHT)


def test_ratings_from_ten_people_are_seldom_taken_for_options():
    rng = np.random.default_rng(0)
    latent = 3.3 + 0.7 * rng.normal(size=(40, 10, 1)) + 0.8 * rng.normal(size=(40, 10, 5))
    classes = [tutor.read_responses(ratings) for ratings in latent.round().clip(1, 5)]
    assert np.mean(["key=" in " ".join(data.reading.remarks) for data in classes]) < 0.15


def test_one_item_too_many_is_refused_from_the_first_rows(monkeypatch):
    table = labelled(pd.DataFrame(np.eye(24, 1001, dtype=int)).add_prefix("q"), "who")
    assert read(table, drop="q0").table.shape == (24, 1000)
    monkeypatch.setattr(sheets, "_grid", lambda *_: pytest.fail("The whole file was read."))
    assert "limit is 1,000" in refusal(table)
    assert "limit is 1,000" in refusal(table.T.reset_index(), transpose=True)


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_large_workbook_is_judged_by_its_first_rows(kind, monkeypatch):
    def book(width, end):
        if kind == "xlsx":
            blank = zipfile.ZipFile(io.BytesIO(workbook({"a": [[1]]}).content))
            parts = {part: blank.read(part) for part in blank.namelist()}
            rows = f"<row>{'<c><v>1</v></c>' * width}</row>" * (12_000 // width)
            parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}{end}"
        else:
            opening = "<office:document-content><office:body><office:spreadsheet>"
            cell = '<table:table-cell office:value-type="float" office:value="1"/>'
            rows = f"<table:table-row>{cell * width}</table:table-row>" * (12_000 // width)
            parts = {
                "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
                "META-INF/manifest.xml": "<manifest:manifest/>",
                "content.xml": f'{opening}<table:table table:name="a">{rows}{end}',
            }
        with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
            for part, xml in parts.items():
                packed.writestr(part, xml)
        return sheets.Upload(f"class.{kind}", file.getvalue())

    monkeypatch.setattr(sheets, "FIRST_BYTES", 150_000)
    assert "limit is 1,000" in refusal(book(1002, "</broken>"))
    end = "</sheetData></worksheet>" if kind == "xlsx" else "</table:table>"
    assert read(book(6, end)).table.shape == (2000, 6)


def test_strings_in_blocks_after_names_with_spaces():
    names = [name + " van Lo" * (k % 2) for k, name in enumerate(NAMES)]
    lines = [f"{name:<14}{s[:4]} {s[4:]}" for name, s in zip(names, strings(RIGHT), strict=True)]
    data = read(Upload("class.txt", "\r\n".join(lines).encode()))
    same(data, RIGHT)
    assert list(data.table.index) == names
    same(read(as_file(RIGHT.map("{:.2f}".format), delimiter=" ")), RIGHT)
