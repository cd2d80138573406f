"""The notebooks as committed, and the learner's copies. nbval runs them."""

import json
import re

import nbformat
import pytest
from support import ROOT

from stan_irt_tutor.course import cli, lessons

ORIGINALS = lessons.originals()


@pytest.mark.parametrize("file", ORIGINALS, ids=lambda file: file.stem)
def test_a_committed_lesson_reads_well_with_no_kernel(file):
    notebook, raw = nbformat.read(file, 4), file.read_text("utf-8")
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    outputs = [output for cell in code for output in cell.outputs]
    assert all(cell.execution_count for cell in code)
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert "widgets" not in notebook.metadata
    assert "widget-view" not in raw
    assert not re.search(r"(?<![\w+/])/(home|root|tmp|Users|work)/", raw)
    assert len(raw) < 1_000_000
    for cell in code:
        if "tutor.widgets." in cell.source:
            assert {"image/png", "text/html"} & set(cell.outputs[-1].data)
    assert code[-1].metadata.tags == ["claims"]


@pytest.mark.parametrize("file", ORIGINALS, ids=lambda file: file.stem)
def test_a_lesson_has_its_parts_and_its_links_work(file):
    cells = nbformat.read(file, 4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert text.count("(stretch)") == 1
    assert "## Key points" in text
    links = set(re.findall(r"\]\((\w+\.ipynb)\)", text))
    assert links <= {other.name for other in ORIGINALS}
    assert ORIGINALS[(ORIGINALS.index(file) + 1) % 12].name in links
    minutes = re.findall(r"(?m)^## .*\((core|optional), (\d+) min\)", text)
    core, whole = (
        sum(int(n) for kind, n in minutes if kind in kinds)
        for kinds in ({"core"}, {"core", "optional"})
    )
    row = f"({file.name}) | {core} | {whole} |"
    assert row in ORIGINALS[0].read_text("utf-8") or file == ORIGINALS[0]
    magics = {
        m
        for cell in cells
        if cell.cell_type == "code"
        for m in re.findall(r"(?m)^%+\w+", cell.source)
    }
    assert magics in (set(), {"%load_ext", "%%stan"})  # nbval passes a magic that does not exist


@pytest.mark.parametrize("file", ORIGINALS[6:8], ids=lambda file: file.stem)
def test_the_studies_that_a_lesson_quotes_are_the_manuals(file):
    rows = re.findall(
        r"\| (M?\dPL) \| ([\d,.]+) \| ([\d,.]+) \|", file.read_text("utf-8").replace("**", "")
    )
    page = (ROOT / "docs" / "papers.md").read_text("utf-8")
    assert len(rows) >= 2
    for model, theirs, ours in rows:
        assert re.search(rf"\| {model} \| {theirs} \| [\d,.]+ \| {ours} \|", page)


def test_copies_have_no_outputs_and_nothing_is_ever_overwritten(tmp_path):
    first = lessons.copy_lessons(tmp_path / "My Course (2)" / "日本語")
    cells = json.loads(first.read_bytes())["cells"]
    assert not any(cell.get("outputs") or cell["metadata"].get("tags") for cell in cells)
    untouched, mine = first.read_bytes(), [first, first.parent / "exercises" / "00_start_here.py"]
    for file in mine:
        file.write_bytes(b"my work")
    (first.parent / ORIGINALS[3].name).unlink()
    assert cli.main(["copy", str(first.parent)]) == 0
    assert len(list(first.parent.glob("*.ipynb"))) == 12
    for name in ("00_start_here_fresh.ipynb", "00_start_here_fresh2.ipynb"):
        assert cli.main(["fresh", "0", str(first.parent)]) == 0
        assert (first.parent / name).read_bytes() == untouched
    assert [file.read_bytes() for file in mine] == [b"my work"] * 2


@pytest.mark.parametrize(
    ("arguments", "phrase"), [(["fresh", "12"], "'11'"), (["docter"], "Did you mean 'doctor'")]
)
def test_command_line_mistakes(arguments, phrase, capsys):
    assert cli.main(arguments) == 1
    assert phrase in capsys.readouterr().err
