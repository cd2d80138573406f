import ast
import re
import subprocess
import sys

import pytest
from support import ROOT

import stan_irt_tutor as tutor

LAYERS = [
    *("errors", "files", "curves", "spreadsheets", "display"),
    *("data", "engine", "plots", "irt", "reliability", "widgets", "course"),
]
PACKAGE = ROOT / "stan_irt_tutor"


def test_a_module_imports_only_from_the_layers_above_it():
    for file in PACKAGE.rglob("[!_]*.py"):
        parts = file.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                assert LAYERS.index(node.module.split(".")[0]) < LAYERS.index(parts[0]), file


def test_the_engine_knows_nothing_of_the_data_layer():
    assert not any("..data" in f.read_text("utf-8") for f in (PACKAGE / "engine").glob("*.py"))


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, stan_irt_tutor; print({'numpy', 'pandas', 'arviz'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("name", tutor.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(tutor, name).__doc__


@pytest.mark.parametrize("file", sorted(ROOT.glob("stan/*/*.stan")), ids=lambda file: file.stem)
def test_shipped_stan_is_ascii_with_no_include(file):
    assert file.read_bytes().isascii()
    assert not re.search("#include", file.read_text("ascii"))
