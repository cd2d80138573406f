import ast
import inspect
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from support import ROOT

import stan_irt_tutor as tutor
from stan_irt_tutor.display import Table
from stan_irt_tutor.models.catalogue import MODELS
from stan_irt_tutor.results.comparison import Comparison
from stan_irt_tutor.results.predictive_check import PredictiveCheck

LAYERS = [
    *("errors", "blas", "files", "spreadsheets", "display", "data", "engine", "models", "analysis"),
    *("reliability", "inference", "plots", "results", "widgets", "course"),
]
PACKAGE = ROOT / "stan_irt_tutor"
TREES = {file: ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py")}


def imported(file):
    """Every file of ours that this one imports, inside functions and for types too."""
    for node in ast.walk(TREES[file]):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            candidates = [base, *(base / alias.name for alias in node.names)]
            yield from {path.with_suffix(".py") for path in candidates} & TREES.keys()


def layer(file):
    return LAYERS.index(file.relative_to(PACKAGE).parts[0].removesuffix(".py"))


def test_a_module_imports_only_from_its_own_layer_and_those_above():
    inner = [file for file in TREES if file.parent != PACKAGE or file.name[0] != "_"]
    assert [(f, other) for f in inner for other in imported(f) if layer(other) > layer(f)] == []


def test_no_files_import_each_other_in_a_circle():
    order = TopologicalSorter({file: set(imported(file)) for file in TREES}).static_order()
    assert set(order) == set(TREES)  # a circle raises


def test_nothing_outside_models_branches_on_a_models_name():
    names, found = {*MODELS, "m", "congeneric", "parallel"}, []
    for file, tree in TREES.items():
        for node in ast.walk(tree) if "models" not in file.relative_to(PACKAGE).parts else ():
            asks = getattr(getattr(node, "func", None), "attr", "") in ("startswith", "endswith")
            if asks or isinstance(node, ast.Compare | ast.MatchValue):
                texts = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
                found += [(file.name, node.lineno)] * bool(texts & names)
    assert found == []


def public_callables():
    found = [getattr(tutor, name) for name in tutor.__all__] + [Table, Comparison, PredictiveCheck]
    found += [getattr(part, n) for part in (tutor.widgets, tutor.reliability) for n in part.__all__]
    for one in found:
        if inspect.isfunction(one):
            yield one
        for name, method in inspect.getmembers(one, callable) if inspect.isclass(one) else ():
            ours = (getattr(method, "__module__", None) or "").startswith("stan_irt_tutor")
            if ours and not name.startswith("_"):
                yield method


def test_every_parameter_of_a_public_function_or_method_is_documented():
    lacking = set()
    for function in public_callables():
        section = (inspect.getdoc(function) or "").partition("Parameters\n---")[2]
        named = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\S.*", section))))
        missing = set(inspect.signature(function).parameters) - named - {"self"}
        lacking |= {f"{function.__qualname__}({name})" for name in missing}
    assert sorted(lacking) == []


@pytest.mark.slow
def test_a_type_checker_sees_the_public_names(tmp_path):
    from mypy import api

    (tmp_path / "mine.py").write_bytes(
        b"import stan_irt_tutor as tutor\n"
        b"reveal_type(tutor.fit_irt(tutor.load_dataset('lsat6')).items())\ntutor.fit_irtt\n"
    )
    said = api.run([str(tmp_path / "mine.py"), "--config-file", str(ROOT / "pyproject.toml")])[0]
    assert 'Revealed type is "stan_irt_tutor.display.Table"' in said
    assert 'no attribute "fit_irtt"' in said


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
