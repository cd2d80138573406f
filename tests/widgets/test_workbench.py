import base64
import html
import inspect
import random
import re
import threading
from datetime import UTC, datetime

import ipywidgets as W
import pytest

import stan_irt_tutor as tutor
from stan_irt_tutor.errors import InputError
from stan_irt_tutor.widgets import workbench_results, workbench_view
from stan_irt_tutor.widgets.typed_options import typed_option

SCORED = "id,q1,q2,q3\nann,1,0,1\nbob,0,0,1\ncy,1,1,1\ndee,0,1,0\neve,0,0,0\n"
OTHER = "id,q1,q2,q3\nfay,1,1,0\ngus,0,1,1\nhal,1,0,0\nida,0,0,0\n"
LETTERS = "id,q1,q2,q3\nann,A,B,C\nbob,A,A,C\ncy,B,B,A\ndee,A,B,B\n"
KEY = "item,key\nq1,A\nq2,B\nq3,C\n"
Q = "item,x,y\nq1,1,0\nq2,0,1\nq3,1,1\n"


def long_file(heading):
    rows = [
        f"p{p},{item},{(p >> k) & 1}\n" for p in range(6) for k, item in enumerate(["a", "b", "c"])
    ]
    return f"{heading}\n{''.join(rows)}"


def upload(picker, name, text):
    content = memoryview(text if isinstance(text, bytes) else text.encode())
    picker.button.value = [
        {
            "name": name,
            "type": "",
            "size": len(content),
            "content": content,
            "last_modified": datetime.now(UTC),
        }
    ]


def enter(bench, **entries):
    for name, content in entries.items():
        bench.form.options[name].value = content


def fitted(bench):
    bench.start.click()
    bench.thread.join()
    return bench.status.value


def text_of(widget):
    return html.unescape(re.sub("<.*?>", "", widget.value))


def choices(control):
    return list(dict(control.options).values())


def report_of(bench):
    return base64.b64decode(re.search('base64,(.*?)"', bench.downloads.value)[1]).decode()


def has_no_results(bench):
    shown = (bench.results.children, bench.downloads.value, bench.bar.value)
    return not any(shown) and bench.fit is bench.reliability is None


@pytest.fixture
def bench():
    return tutor.widgets.workbench()


@pytest.fixture
def quick_fit(monkeypatch):
    """In place of a fit, a record of what it was given. It waits while `gate` is shut."""

    def results_for(job, data):
        results_for.entered.set()
        assert results_for.gate.wait(60)
        if job.model == "3pl":
            raise InputError(f"No 3PL for {data.name}.")
        record = f"{job.model} {job.q} {data.name} {data.table.to_csv()}"
        return workbench_results.Results(record, record, (W.HTML(record),), {"r.html": record})

    results_for.gate, results_for.entered = threading.Event(), threading.Event()
    results_for.gate.set()
    monkeypatch.setattr(workbench_view, "results_for", results_for)
    return results_for


def start_and_hold(bench, quick_fit):
    quick_fit.gate.clear()
    bench.start.click()
    assert quick_fit.entered.wait(60)


# Real fits


def test_a_reading_question_is_settled_and_the_python_shown_does_the_same(
    bench, tmp_path, monkeypatch
):
    text = (tutor.simulate("1pl", 80, 5, missing=0.05, seed=1).table + 1).to_csv(na_rep="-9")
    upload(bench.form.upload, "it's.csv", text)
    assert "recode=" in bench.reading_error.value
    assert bench.start.disabled
    enter(bench, recode="1: 0, 2: 1", missing="-9")
    bench.model.value = "1pl"
    assert fitted(bench) == "Done."
    assert re.findall('download="(.*?)"', bench.downloads.value)[:3] == [
        "report.html",
        "items.csv",
        "persons.csv",
    ]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.csv").write_text(text, "utf-8")
    exec(text_of(bench.code), names := {})
    assert names["fit"].items().equals(bench.fit.items())
    assert names["reliability"].summary().equals(bench.reliability.summary())


def test_continuous_scores_get_reliability_only(bench):
    bench.model.value = "1pl"
    bench.form.example.value = "holzinger_swineford"
    assert choices(bench.model) == ["reliability only"]
    assert fitted(bench) == "Done."
    assert bench.reliability.alpha == pytest.approx(tutor.cronbach_alpha(bench.data))
    upload(bench.form.upload, "scored.csv", SCORED)
    assert bench.model.value == "1pl"


@pytest.mark.slow
def test_a_missing_q_matrix_is_asked_for_and_an_uploaded_one_is_used(bench):
    data = tutor.simulate("m2pl", 60, 8, seed=1)
    upload(bench.form.upload, "two.csv", data.table.to_csv())
    bench.model.value = "m2pl"
    assert fitted(bench) == "Not fitted."
    assert "needs q=" in bench.error.value
    upload(bench.q_file, "q.csv", data.q.iloc[::-1].to_csv())
    assert fitted(bench) == "Done."
    assert bench.fit.q.equals(data.q)


# One file's settings and results stay with it

NEW_DATA = {
    "upload": lambda bench: upload(bench.form.upload, "other.csv", OTHER),
    "same name": lambda bench: upload(bench.form.upload, "first.csv", OTHER),
    "example": lambda bench: setattr(bench.form.example, "value", "lsat6"),
    "remove": lambda bench: bench.form.upload.remove.click(),
}
CHANGES = NEW_DATA | {
    "option": lambda bench: enter(bench, drop=("q1",)),
    "refusal": lambda bench: enter(bench, recode="?"),
    "key": lambda bench: upload(bench.form.key_file, "key.csv", "q1,1\nq2,0\nq3,1\n"),
    "model": lambda bench: setattr(bench.model, "value", "1pl"),
    "q": lambda bench: upload(bench.q_file, "q.csv", Q),
}


@pytest.mark.parametrize("change", NEW_DATA)
def test_new_data_start_with_no_key_q_matrix_or_options(bench, quick_fit, change):
    upload(bench.form.upload, "first.csv", LETTERS)
    upload(bench.form.key_file, "key.csv", KEY)
    bench.model.value = "m2pl"
    upload(bench.q_file, "q.csv", Q)
    enter(bench, missing="0", drop=("q2",), blank="wrong")
    assert fitted(bench) == "Done."
    assert "q.csv" in report_of(bench)

    NEW_DATA[change](bench)
    assert bench.q_file.name.value == bench.form.key_file.name.value == ""
    assert not any(control.value for control in bench.form.options.values())
    if change == "remove":
        upload(bench.form.upload, "other.csv", OTHER)
    assert fitted(bench) == "Done."
    assert report_of(bench).startswith("m2pl None")
    assert re.findall(r"(\w+)=", text_of(bench.code)) == ["seed"]


@pytest.mark.parametrize("change", CHANGES)
def test_results_go_when_anything_they_came_from_changes(bench, quick_fit, change):
    upload(bench.form.upload, "first.csv", SCORED)
    bench.model.value = "m2pl"
    assert fitted(bench) == "Done."
    python = bench.code.value
    CHANGES[change](bench)
    assert has_no_results(bench)
    assert bench.status.value == ""
    assert (bench.code.value == python) == (change == "same name")


@pytest.mark.parametrize("change", CHANGES)
def test_a_fit_that_ends_after_a_change_shows_nothing(bench, quick_fit, change):
    upload(bench.form.upload, "first.csv", SCORED)
    bench.model.value = "m2pl"
    start_and_hold(bench, quick_fit)
    CHANGES[change](bench)
    quick_fit.gate.set()
    bench.thread.join()
    assert has_no_results(bench)
    assert bench.status.value == ""
    assert bench.cancel.disabled


@pytest.mark.parametrize("first_model", ["2pl", "3pl"])  # it ends with results, or with an error
def test_a_new_fit_can_start_while_the_last_is_still_ending(bench, quick_fit, first_model):
    upload(bench.form.upload, "first.csv", SCORED)
    bench.model.value = first_model
    start_and_hold(bench, quick_fit)
    upload(bench.form.upload, "other.csv", OTHER)
    bench.model.value = "1pl"
    bench.start.click()
    quick_fit.gate.set()
    bench.thread.join()
    assert report_of(bench).startswith("1pl None other.csv")
    assert (bench.status.value, bench.error.value) == ("Done.", "")


def test_a_cancelled_or_failed_fit_says_so_until_the_settings_change(bench, quick_fit):
    upload(bench.form.upload, "first.csv", SCORED)
    start_and_hold(bench, quick_fit)
    bench.cancel.click()
    quick_fit.gate.set()
    bench.thread.join()
    assert bench.status.value == "Cancelled."
    assert has_no_results(bench)
    bench.model.value = "3pl"
    assert fitted(bench) == "Not fitted."
    assert text_of(bench.error) == "No 3PL for first.csv."
    upload(bench.form.upload, "other.csv", OTHER)
    assert bench.status.value == bench.error.value == ""


def test_undoing_a_change_brings_the_results_back(bench, quick_fit):
    upload(bench.form.upload, "first.csv", SCORED)
    fitted(bench)
    fit = bench.fit
    enter(bench, drop=("q1",))
    enter(bench, drop=())
    upload(bench.q_file, "q.csv", Q)
    assert text_of(bench.q_file.name) == "q.csv (this model does not use it)"
    assert (bench.fit, bench.status.value) == (fit, "Done.")


# Uploads


def test_every_upload_shows_its_name_as_text_and_can_be_removed(bench):
    bench.model.value = "m2pl"
    files = {bench.form.key_file: KEY, bench.q_file: Q, bench.form.upload: LETTERS}
    names = {picker: f"<b>{k}&$x$.csv" for k, picker in enumerate(files)}
    for picker, text in files.items():  # the responses may come last
        assert picker.remove.layout.display == "none"
        upload(picker, names[picker], text)
    assert not any("<b>" in v for part in shown(bench) if isinstance(v := part.get("value"), str))
    for picker, name in names.items():
        assert text_of(picker.name) == name
        assert picker.remove.layout.display is None
    assert all(repr(name) in text_of(bench.code) for name in names.values())

    bench.q_file.remove.click()
    assert "q=" not in text_of(bench.code)
    bench.form.key_file.remove.click()
    assert "pass key=" in bench.reading_error.value
    bench.form.upload.remove.click()
    assert (bench.data, bench.reading_error.value) == (None, "")
    assert not any(picker.name.value or picker.button.value for picker in files)


@pytest.mark.parametrize("typed_first", [True, False])
def test_two_keys_are_refused_until_one_goes(bench, typed_first):
    upload(bench.form.upload, "letters.csv", LETTERS)
    steps = [lambda: upload(bench.form.key_file, "key.csv", KEY), lambda: enter(bench, key="BAA")]
    for step in steps[::-1] if typed_first else steps:
        step()
    assert bench.data is None
    assert "two keys: the file 'key.csv', and 'BAA'" in text_of(bench.reading_error)
    enter(bench, key="")
    assert bench.data.table.sum().tolist() == [3, 3, 2]
    enter(bench, key="BAA")
    bench.form.key_file.remove.click()
    assert bench.data.table.sum().tolist() == [1, 1, 1]


# Every fix can be entered


def test_every_option_of_the_reader_has_a_control_of_its_name(bench):
    _, *options = inspect.signature(tutor.read_responses).parameters
    assert set(options) <= set(bench.form.options)


def test_every_reading_option_goes_through_its_values(bench):
    upload(bench.form.upload, "scored.csv", SCORED)
    for name, control in bench.form.options.items():
        if isinstance(control, W.SelectMultiple):
            values = [("q1",), ()]
        else:
            values = ["q1", " ", ""] if isinstance(control, W.Text) else choices(control)[::-1]
        for value in values:
            control.value = value
            assert "Error" not in bench.reading_error.value, name  # only messages of our own
    assert bench.data.table.shape == (5, 3)


def test_headings_with_commas_are_chosen_from_lists_while_reading_is_refused(bench):
    rows = ["a,1,0,1,x", "b,0,0,1,y", "c,1,1,0,x", "d,0,1,1,y"]
    heading = '"Who, exactly","1, 2",False,q3,"Town; or city, if any"'
    upload(bench.form.upload, "commas.csv", "\n".join([heading, *rows]))
    assert bench.data is None
    enter(bench, drop=("Town; or city, if any",), reverse=("1, 2",), id_column="Who, exactly")
    assert bench.data.table["1, 2"].to_dict() == {"a": 0, "b": 1, "c": 0, "d": 1}
    enter(bench, drop=(), items=("1, 2", "False"))
    assert list(bench.data.table) == ["1, 2", "False"]


def test_a_chosen_column_that_is_gone_stays_listed_until_it_is_undone(bench):
    upload(bench.form.upload, "scored.csv", SCORED)
    enter(bench, drop=("q1",), transpose=True)
    assert "drop names 'q1'" in text_of(bench.reading_error)
    assert bench.form.options["drop"].value == ("q1",)
    enter(bench, drop=())
    assert "q1" not in choices(bench.form.options["drop"])
    assert bench.data.table.shape == (3, 5)


def test_a_long_file_has_its_three_columns_chosen_and_then_its_items(bench):
    upload(bench.form.upload, "long.csv", long_file('"who, now",task,mark'))
    assert "long=('who, now', 'task', 'mark')" in text_of(bench.reading_error)
    enter(bench, long=True, person=("who, now",), item=("task",))
    assert "choose a column in each list" in bench.reading_error.value
    enter(bench, score=("mark",))
    enter(bench, drop=("b",))
    assert bench.data.table.sum().to_dict() == {"a": 3, "c": 2}
    assert "long=('who, now', 'task', 'mark')" in text_of(bench.code)

    upload(bench.form.upload, "standard.csv", long_file("id,item,resp"))
    assert choices(bench.form.options["reverse"]) == ["a", "b", "c"]


def test_a_second_sitting_is_told_apart_by_two_person_columns(bench):
    rows = long_file("").split()
    text = "\n".join(["id,item,resp,wave", *(f"{row},{w}" for w in "xy" for row in rows)])
    upload(bench.form.upload, "waves.csv", text)
    assert "long=(['id', 'wave'], 'item', 'resp')" in text_of(bench.reading_error)
    enter(bench, long=True, person=("id", "wave"), item=("item",), score=("resp",))
    assert bench.data.table.shape == (12, 3)


def test_items_can_be_chosen_from_a_file_with_too_many(bench):
    rows = [[f"q{k}" for k in range(1100)], *(["0", "1"] * 550, ["1"] * 1100, ["0"] * 1100)]
    upload(bench.form.upload, "wide.csv", "\n".join(map(",".join, rows)))
    assert "items=" in bench.reading_error.value
    enter(bench, items=("q0", "q1099"))
    assert bench.data.table.shape == (3, 2)


def test_the_lists_say_when_they_are_cut_short(bench):
    upload(
        bench.form.upload, "wide.csv", ",".join(f"p{k}" for k in range(6000)) + "\n1" + ",0" * 5999
    )
    assert len(bench.form.options["drop"].options) == 5000
    assert "first 5,000" in bench.form.hint.value


def test_a_code_can_be_missing_in_one_item_only(bench):
    text = 'id,"a, b",c\np,55,55\nq,51,52\nr,53,58\ns,57,54\n'
    upload(bench.form.upload, "marks.csv", text)
    enter(bench, scores="continuous", missing="missing={'a, b': 55}")
    assert bench.data.table.isna().sum().to_dict() == {"a, b": 1, "c": 0}


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("missing", "-9; 99", [-9, 99]),
        ("missing", "None, ..., don't know", ["None", "...", "don't know"]),
        ("missing", "#REF!", ["#REF!"]),
        ("missing", "'no, sorry'", ["no, sorry"]),
        ("missing", "q3: 55", [{"q3": 55}]),
        ("missing", "missing=[-9, {'q3': [55, 66]}]", [-9, {"q3": [55, 66]}]),
        ("missing", "-9, {'q3': 55}", [-9, {"q3": 55}]),
        ("missing", "missing=", None),
        ("recode", "yes = 1, None: 0", {"yes": 1, "None": 0}),
        ("recode", "recode={'No, never': 0, 9: 'wrong'}", {"No, never": 0, 9: "wrong"}),
        ("key", "1, 2, 1", "1, 2, 1"),
        ("key", "1021", "1021"),
        ("key", "key=False", False),
        ("key", "['a, b', 'c']", ["a, b", "c"]),
        ("sheet", "2024", "2024"),
        ("encoding", 'encoding="big5"', "big5"),
    ],
)
def test_a_box_takes_plain_text_or_pasted_python(name, text, value):
    assert typed_option(name, text) == value


@pytest.mark.parametrize("text", ["q3: 55, 66", "{q3: [55, 66]}", "'a, b", "[-9", ","])
def test_codes_that_would_take_a_guess_are_refused(text):
    with pytest.raises(InputError, match="Write codes"):
        typed_option("missing", text)


# Any sequence of actions


def shown(widget):
    """What the browser is told of a widget and all within it, but for which panels are open."""
    traits = ("description", "value", "options", "disabled")
    state = {name: getattr(widget, name) for name in traits if widget.has_trait(name)}
    if isinstance(widget, W.FileUpload):
        state["value"] = [(file["name"], bytes(file["content"])) for file in widget.value]
    inner = [part for child in getattr(widget, "children", ()) for part in shown(child)]
    return [state | {"display": widget.layout.display}, *inner]


def copy_of(bench):
    """A new workbench, given the files and settings that this one shows."""
    fresh = tutor.widgets.workbench()
    fresh.model.value = bench.model.value
    fresh.form.example.value = bench.form.example.value
    for old, new in zip(pickers(bench), pickers(fresh), strict=True):
        new.button.value = old.button.value
    for name, control in bench.form.options.items():  # a list may hold a column that has gone
        if control.value not in ("", ()):
            fresh._change(lambda state, n=name, v=control.value: state.with_entry(n, v))
    return fresh


def pickers(bench):
    return bench.form.upload, bench.form.key_file, bench.q_file


def act(bench, rng):
    files = [SCORED, OTHER, LETTERS, long_file("id,item,resp"), "a,b\n1.5,2\n2.5,1\n4,3\n"]
    typed = {"missing": ["", "0", "["], "key": ["", "ABC", "101"], "recode": ["", "0: 1, 1: 0"]}
    name = rng.choice([*typed, "drop", "reverse", "id_column", "blank", "transpose"])
    control = bench.form.options[name]

    def edit():
        if name in typed:
            control.value = rng.choice(typed[name])
        elif isinstance(control, W.Dropdown):
            control.value = rng.choice(choices(control))
        else:
            control.value = tuple(c for c in choices(control) if rng.random() < 0.25)

    actions = {
        lambda: upload(bench.form.upload, rng.choice(["a.csv", "b.csv"]), rng.choice(files)): 4,
        lambda: setattr(bench.form.example, "value", rng.choice(["", "lsat6"])): 1,
        lambda: upload(bench.form.key_file, "key.csv", KEY): 1,
        lambda: upload(bench.q_file, rng.choice(["q.csv", "r.csv"]), Q): 2,
        lambda: rng.choice(pickers(bench)).remove.click(): 2,
        lambda: setattr(bench.model, "value", rng.choice(choices(bench.model))): 3,
        edit: 4,
        bench.start.click: 6,
        bench.cancel.click: 1,
    }
    rng.choices(list(actions), list(actions.values()))[0]()


@pytest.mark.parametrize("seed", range(12))
def test_after_any_actions_it_shows_what_a_new_workbench_would(bench, quick_fit, seed):
    rng = random.Random(seed)
    for _ in range(3):
        for _ in range(6):
            if rng.random() < 0.5:  # fits stay under way through the next actions
                quick_fit.gate.clear()
            elif bench.thread:
                quick_fit.gate.set()
                bench.thread.join()
            act(bench, rng)
        quick_fit.gate.set()
        if bench.thread:
            bench.thread.join()
        if bench.status.value == "Cancelled.":
            fitted(bench)
        fresh = copy_of(bench)
        if bench.status.value:
            fitted(fresh)
        assert shown(bench) == shown(fresh)
        assert bench.fit == fresh.fit
