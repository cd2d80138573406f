"""What every writer promises, and tables as Excel reads them."""

import csv
import io
import os
import stat
import sys
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from support import saying

import stan_irt_tutor as tutor
from stan_irt_tutor import spreadsheets
from stan_irt_tutor.course import record
from stan_irt_tutor.display import Table

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
CONVERTED = ["1.10", "Mar-1", "TRUE", "=1+1", "007", "1e5", "SEPT2", "1/2", "12:30", "5%", "#N/A"]
PLAIN = ["q1", "12", "market1", "Mar", "问题1", "<r>x</r>", "_x0041_", "{=1}", "a\nb", 'a,"b']


@pytest.fixture(scope="module")
def small_fit():
    return tutor.fit_irt(tutor.simulate("2pl", 60, 4, seed=1), draws=100, seed=1)


@pytest.fixture
def writers(small_fit):
    return {
        "fit.nc": small_fit.save,
        "report.html": small_fit.report,
        "items.csv": small_fit.items().save,
        "items.xlsx": small_fit.items().save,
        "model.stan": tutor.textbook("2pl").save,
        "data.json": lambda path: small_fit.export(path.parent),
        "progress.json": lambda path: record.add(path.parent, "lesson", "exercise", True),
    }


NAMED = ["fit.nc", "report.html", "items.csv", "items.xlsx", "model.stan"]
ALL = [*NAMED, "data.json", "progress.json"]


def mode(file):
    return stat.S_IMODE(os.stat(file).st_mode)


@posix
@pytest.mark.parametrize("name", ALL)
def test_a_private_file_stays_private_throughout(writers, name, tmp_path, monkeypatch):
    file, seen = tmp_path / name, {}
    writers[name](file)
    file.chmod(0o600)
    monkeypatch.setattr(os, "fsync", lambda fd: seen.update({os.stat(fd).st_ino: mode(fd)}))
    writers[name](file)
    assert seen[file.stat().st_ino] == mode(file) == 0o600


@posix
def test_a_new_file_follows_the_umask_and_a_link_is_followed(tmp_path):
    table, file, link = Table({"x": [1]}), tmp_path / "a.csv", tmp_path / "link.csv"
    (tmp_path / "plain").touch()
    assert mode(table.save(file)) == mode(tmp_path / "plain")
    file.chmod(0o664)
    link.symlink_to(file)
    (table * 7).save(link)
    assert (link.is_symlink(), mode(file), b"7" in file.read_bytes()) == (True, 0o664, True)


@posix
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(tutor.InputError, match="pipe"):
        Table({"x": [1]}).save(tmp_path / "pipe")


@pytest.mark.parametrize("name", ALL)
def test_a_failure_names_the_users_file_and_leaves_it_whole(writers, name, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device", ".scratch.part")

    writers[name](tmp_path / name)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space") as raised:
        writers[name](tmp_path / name)
    assert raised.value.filename in [str(file) for file in before if file.name[0] != "."]
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", NAMED)
@pytest.mark.parametrize("suffix", [".docx", ".PDF", ".xls"])
def test_a_suffix_that_promises_another_format_is_refused(writers, name, suffix, tmp_path):
    fix = "items.csv" if name == "items.xlsx" else name
    with pytest.raises(tutor.InputError, match=saying(suffix, fix)):
        writers[name]((tmp_path / name).with_suffix(suffix))
    assert not list(tmp_path.iterdir())


def test_names_stay_text_in_a_workbook(tmp_path):
    names = CONVERTED + PLAIN
    table = Table({"=x": np.arange(len(names)) / 7, "1.10": names}, names).rename_axis("@id")
    file = table.captioned("=About").save(tmp_path / "t.XLSX")
    book = CalamineWorkbook.from_path(file)
    assert book.get_sheet_by_name("Table", load_merged_cells=False).to_python() == [
        ["@id", "=x", "1.10"],
        *([name, pytest.approx(k / 7, rel=1e-15), name] for k, name in enumerate(names)),
    ]
    assert book.get_sheet_by_name("Caption", load_merged_cells=False).to_python() == [["=About"]]
    assert {cell.data_type for cell in openpyxl.load_workbook(file).active["A"]} == {"s"}


def test_csv_marks_only_the_names_that_excel_would_change():
    text = Table({"x": 1}, CONVERTED + PLAIN).as_csv()
    names = [row[0] for row in csv.reader(io.StringIO(text))][1:]
    assert names == [f"'{name}" for name in CONVERTED] + PLAIN


def test_a_table_with_levels_keeps_every_label_and_value(tmp_path):
    rows = pd.MultiIndex.from_tuples([("007", "a"), ("007", "b")], names=["person", "item"])
    columns = pd.MultiIndex.from_product([["=m"], ["x", "y"]], names=["model", "part"])
    table = Table([[1.5, np.nan], [-np.inf, 2]], rows, columns)
    assert table.as_csv().splitlines() == [
        '\ufeff,"model","\'=m","\'=m"',
        '"person","item","x","y"',
        '"\'007","a",1.5,',
        '"\'007","b",-inf,2.0',
    ]
    assert list(openpyxl.load_workbook(table.save(tmp_path / "t.xlsx")).active.values) == [
        (None, "model", "=m", "=m"),
        ("person", "item", "x", "y"),
        ("007", "a", 1.5, None),
        ("007", "b", "-inf", 2),
    ]


def test_a_table_too_long_for_excel_is_not_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MOST_ROWS", 3)
    with pytest.raises(tutor.InputError, match=saying("4 rows", ".csv")):
        Table({"x": [1, 2, 3]}).save(tmp_path / "t.xlsx")


def test_every_table_of_results_can_be_saved(small_fit, tmp_path):
    fit, other = small_fit, tutor.fit_irt(small_fit.data, "1pl", draws=100, seed=1)
    reliability, check = tutor.fit_reliability(fit), fit.predictive_check(100)
    tables = [
        *(fit.items(), fit.persons(), fit.information(), fit.loo(), fit.loo("person")),
        *(check.scores, check.items, check.pairs),
        *(
            fit.diagnose().table,
            fit.data.screen().table,
            tutor.compare({"a": fit, "b": other}),
        ),
        *(reliability.along_scale(), reliability.of_abilities()),
        *(reliability.summary(), reliability.if_dropped(), tutor.progress(tmp_path)),
    ]
    for table in tables:
        numbers = table.select_dtypes("number").to_numpy(float)
        places = [
            table.index.nlevels + table.columns.get_loc(c) for c in table.select_dtypes("number")
        ]
        for suffix, read in (
            (".csv", pd.read_csv),
            (".xlsx", partial(pd.read_excel, engine="calamine")),
        ):
            back = read(table.save(tmp_path / f"table{suffix}"))
            np.testing.assert_allclose(back.iloc[:, places].to_numpy(float), numbers, rtol=1e-6)
