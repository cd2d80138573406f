"""The examples in the README, the manual and the docstrings run."""

import doctest
import importlib
import pkgutil
import re
import subprocess
import sys

import pytest
from support import ROOT

import stan_irt_tutor as tutor

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_PYTHON = [page for page in PAGES if "```python" in page.read_text("utf-8")]


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_PYTHON, ids=lambda page: page.name)
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")):
        exec(block, names)
    assert names["tutor"] is tutor


def test_docstring_examples():
    modules = pkgutil.walk_packages(tutor.__path__, "stan_irt_tutor.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|lessons/|answers.md)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.slow
def test_the_book_has_still_pictures_folded_solutions_and_an_answer_key(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--strict", "-d", tmp_path], cwd=ROOT, check=True
    )
    lesson = (tmp_path / "lessons" / "01_item_curves.html").read_text("utf-8")
    assert lesson.count("<img") >= 3
    assert lesson.count(">Solution</summary>") == len(tutor.exercises("01_item_curves"))
    assert "<math" in lesson
    assert "assert" not in lesson
    assert "0.625" in (tmp_path / "answers.html").read_text("utf-8")
    assert "fit_reliability" in (tmp_path / "api.html").read_text("utf-8")
