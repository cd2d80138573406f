"""Every exercise of every lesson: its solution passes, its starter does not, and so on."""

import json
import re
import shutil

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from support import FIXTURES, ROOT

import stan_irt_tutor as tutor
from stan_irt_tutor.course import Choice, Function, Number, Stan
from stan_irt_tutor.course.lessons import originals
from stan_irt_tutor.engine.source import Source, Span

LESSONS = {file.stem: file for file in originals()}
EVERY = [(lesson, name) for lesson in LESSONS for name in tutor.exercises(lesson)]
STAN_WITH_DATA = [
    (lesson, name)
    for lesson in LESSONS
    for name, exercise in tutor.exercises(lesson).items()
    if isinstance(exercise, Stan) and exercise.data
]


def code_cells(lesson):
    return [c.source for c in nbformat.read(LESSONS[lesson], 4).cells if c.cell_type == "code"]


@pytest.mark.parametrize(("lesson", "name"), EVERY)
def test_the_solution_passes_and_each_known_mistake_gets_its_message(lesson, name):
    exercise = tutor.exercises(lesson)[name]
    assert exercise.judge(exercise.answer).passed
    assert exercise.mistakes
    for mistake, message in exercise.mistakes.items():
        found = exercise.judge(exercise.edited(mistake) if isinstance(exercise, Stan) else mistake)
        assert (found.status, found.message) == ("wrong", message)


@pytest.mark.parametrize(
    ("lesson", "name", "edit"),
    [
        ("00_start_here", "first_stan", ("0, 1", "1, 0")),
        ("02_stan_blocks", "two_pl", ("a[item[n]]", "a[n]")),
        ("02_stan_blocks", "two_pl", ("b[item[n]]", "b[item]")),
        ("02_stan_blocks", "two_pl", ("logit(", "logit(inv_logit(", "]]));", "]])));")),
        ("07_several_abilities", "m2pl", ("to_vector(slope)", "to_vector(a)")),
        ("07_several_abilities", "m2pl", (".* Q", "* Q")),
        ("09_binary_reliability", "model_2", ("T[person[n]]", "T[n]")),
        ("09_binary_reliability", "model_2", ("T[person[n]]", "T")),
        ("10_speed", "vectorise", ("b ~ normal", "for (j in 1 : J) b[j] ~ normal")),
    ],
)
def test_mistakes_that_are_known_by_their_text(lesson, name, edit):
    exercise = tutor.exercises(lesson)[name]
    found = exercise.judge(exercise.edited(edit))
    assert found.message in {*exercise.symptoms.values(), *exercise.forbidden.values()}


def with_other_sizes(exercise):
    """The answer with a size typed as a number or swapped: at each place, and then everywhere."""
    source = Source(exercise.answer)
    declared = source.declared("data").values()
    sizes = [d.name for d in declared if d.kind == "int" and not d.sizes]
    for size in sizes:
        found = re.finditer(rf"(?<!upper=)\b{size}\b", source.code)  # a bound only checks the data
        uses = [Span("", *use.span()) for use in found][1:]  # the first is its declaration
        typed = [str(data[size]) for data in exercise.data]
        products = ["(P * J)"] if size == "N" else []
        for other in [*typed, *products, *(name for name in sizes if name != size)]:
            for places in {*((use,) for use in uses), tuple(uses)} - {()}:
                yield source.edited((place, other) for place in places)


@pytest.mark.slow
@pytest.mark.parametrize(("lesson", "name"), STAN_WITH_DATA)
def test_a_size_that_is_typed_as_a_number_or_swapped_is_caught(lesson, name):
    exercise = tutor.exercises(lesson)[name]
    answers = list(with_other_sizes(exercise))
    assert answers
    for answer in answers:
        assert exercise.judge(answer).status in ("wrong", "error"), answer


def test_a_typed_size_is_named_as_the_likely_fault():
    exercise = tutor.exercises("09_binary_reliability").model_2
    message = exercise.judge(exercise.edited(("/ J", "/ 4"))).message
    assert "P = 5, J = 6" in message
    assert "typed as a number" in message


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    made = InteractiveShell.instance()
    made.run_cell("import numpy as np\nimport stan_irt_tutor as tutor\n%load_ext stan_irt_tutor")
    yield made
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("lesson", LESSONS)
def test_each_starter_is_not_attempted_and_records_nothing(lesson, shell, tmp_path):
    ex = shell.user_ns["ex"] = tutor.exercises(lesson)
    starters = {
        found[1]: cell
        for cell in code_cells(lesson)
        if (found := re.search(r"\bex\.(\w+)(\.check|\n)", cell))
    }
    assert list(starters) == list(ex)
    assert 3 <= len(ex) <= 6
    for cell in starters.values():
        assert shell.run_cell(cell).result.status == "not attempted"
    assert not (tmp_path / "progress.json").exists()
    assert any(isinstance(e, Stan) for e in ex.values()) or not "02" <= lesson[:2] <= "09"


GOOD = "%%stan m\nparameters { real x; }\nmodel { x ~ normal(0, 1); }"


def test_the_magic_binds_a_program_that_samples(shell):
    shell.run_cell(GOOD).raise_error()
    assert shell.user_ns["m"].sample(draws=10).posterior["x"].size == 40


def test_an_error_raises_with_the_cells_own_line_and_unbinds(shell):
    shell.run_cell(GOOD)
    error = shell.run_cell(GOOD.replace("x ~", "z ~")).error_in_exec
    assert isinstance(error, tutor.StanError)
    assert str(error).startswith("line 3\n\n    model { z ~ normal(0, 1); }\n            ^")
    assert "m" not in shell.user_ns


@pytest.mark.parametrize("line", ["", "two words", "class", "m --check nothing", "m --check np"])
def test_a_bad_first_line_is_explained(shell, line):
    assert isinstance(
        shell.run_cell(GOOD.replace(" m\n", f" {line}\n")).error_in_exec, tutor.InputError
    )


def test_progress_survives_a_restart_and_solved_stays_solved(tmp_path):
    ex = tutor.exercises("01_item_curves", tmp_path)
    assert [ex.at_difficulty.check(x).passed for x in (0.5, "0,625", 0.1)] == [False, True, False]
    ex.steeper.check("A")
    assert tutor.progress(tmp_path).loc["01_item_curves"].tolist() == [1, 5, "steeper"]


def test_format_1_of_the_progress_file_opens_whole(tmp_path):
    shutil.copy(FIXTURES / "format1_progress.json", tmp_path / "progress.json")
    assert tutor.progress(tmp_path).loc["00_start_here"].tolist() == [1, 3, "interval"]
    tutor.exercises("01_item_curves", tmp_path).steeper.check("c")
    before, after = (
        json.loads(f.read_bytes())
        for f in (FIXTURES / "format1_progress.json", tmp_path / "progress.json")
    )
    assert before["lessons"].items() <= after["lessons"].items()


@pytest.mark.parametrize("content", [b"{", b"[]", b'{"format": 2, "other": 1}'])
def test_a_progress_file_that_we_cannot_read_is_left_alone(tmp_path, content):
    (tmp_path / "progress.json").write_bytes(content)
    found = tutor.exercises("01_item_curves", tmp_path).steeper.check("c")
    assert found.passed
    assert "not added to your progress" in found.message
    assert (tmp_path / "progress.json").read_bytes() == content


HELP = {"hints": ("one", "two"), "why": "because"}


def test_hints_come_one_at_a_time_and_feedback_is_escaped():
    exercise = Function(answer=abs, cases=[(1,)], **HELP)
    assert ["two" in exercise.hint().message for _ in range(2)] == [False, True]
    assert "<b>x" not in exercise.judge(lambda _: "<b>x</b>")._repr_html_()
    assert "ZeroDivisionError" in exercise.judge(lambda x: x / 0).message
    assert "return" in exercise.judge(lambda _: None).message


@pytest.mark.parametrize("answer", [[1, 2], "half", len])
def test_an_answer_of_the_wrong_kind_is_explained(answer):
    assert Number(answer=1, tolerance=0.1, **HELP).check(answer).status == "error"
    assert Choice(answer="a", mistakes={"b": "no"}, **HELP).check(answer).status == "error"


def test_an_instructor_can_follow_the_manual(tmp_path, shell):
    blocks = re.findall(
        r"(?s)```(?:py|stan)\n(.*?)```", (ROOT / "docs" / "exercises.md").read_text("utf-8")
    )
    (tmp_path / "exercises").mkdir()
    (tmp_path / "exercises" / "week_1.py").write_text(blocks[0], "utf-8")
    assert [shell.run_cell(cell).result.status for cell in blocks[1:]] == ["not attempted"] * 2
    assert all(exercise.check(exercise.answer).passed for exercise in shell.user_ns["ex"].values())
    assert tutor.progress().loc["week_1", "solved"] == 4
