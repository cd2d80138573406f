"""A saved fit is read back whole, or refused."""

import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
import xarray as xr
from support import FIXTURES, saying

import stan_irt_tutor as tutor
from stan_irt_tutor.results import netcdf

FULL_DISK = """
import resource, sys
import stan_irt_tutor as tutor

fit = tutor.load_fit(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    fit.save(sys.argv[1])
except OSError as error:
    print(error)
"""


@pytest.fixture
def saved(lsat_fit, tmp_path):
    return lsat_fit.save(tmp_path / "fit.nc")


def assert_refused(file):
    with pytest.raises(tutor.InputError, match=saying(file.name, "damaged")):
        tutor.load_fit(file)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_failed_save_is_an_error_that_leaves_the_old_file_whole(saved):
    before = saved.read_bytes()
    said = subprocess.check_output([sys.executable, "-c", FULL_DISK, saved], text=True)
    assert f"nothing was saved: '{saved}'" in said
    assert [file.read_bytes() for file in saved.parent.iterdir()] == [before]


def test_one_flipped_bit_anywhere_is_noticed(saved):
    whole = saved.read_bytes()
    for place in [*np.linspace(0, len(whole) - 1, 200, dtype=int), -40]:
        changed = bytearray(whole)
        changed[place] ^= 1
        saved.write_bytes(changed)
        assert_refused(saved)


@pytest.mark.parametrize("kept", [0, 5000, -5000, -1])
@pytest.mark.parametrize("padded", [False, True])
def test_a_file_that_was_cut_short_is_refused(saved, kept, padded):
    whole = saved.read_bytes()
    rest = bytes(byte ^ 255 for byte in whole[kept:]) if padded else b""
    saved.write_bytes(whole[:kept] + rest)
    assert_refused(saved)


@pytest.mark.parametrize(
    "part", ["posterior", "posterior/c", "sample_stats", "responses", "abilities", "description"]
)
def test_a_file_with_no_checksum_is_refused_if_a_part_is_missing(part, tmp_path):
    file = shutil.copyfile(FIXTURES / "format1_m2pl.nc", tmp_path / "old.nc")
    with h5py.File(file, "r+") as opened:
        del (opened if part in opened else opened.attrs)[part]
    assert_refused(file)


@pytest.mark.parametrize("part", ["posterior/a", "posterior/b", "posterior/c", "responses/y"])
def test_a_file_with_no_checksum_is_refused_if_its_numbers_disagree(part, tmp_path):
    file = shutil.copyfile(FIXTURES / "format1_3pl.nc", tmp_path / "old.nc")
    with h5py.File(file, "r+") as opened:
        opened[part][0, 0] = 7
    assert_refused(file)


def test_damage_that_hangs_hdf5_is_refused(tmp_path, monkeypatch):
    content = bytearray((FIXTURES / "format1_3pl.nc").read_bytes())
    first_text = content.index(b"GCOL") + 16
    content[first_text : first_text + 16] = bytes(16)  # an entry of size zero is read for ever
    (file := tmp_path / "old.nc").write_bytes(content)
    monkeypatch.setattr(netcdf, "TRIAL_SECONDS", 2)
    assert_refused(file)


def test_files_that_are_not_ours_or_are_newer(saved):
    tree = netcdf.read(saved)
    tree.attrs["stan_irt_tutor_format"] = 99
    with pytest.raises(tutor.InputError, match="Upgrade"):
        tutor.load_fit(netcdf.write(saved, tree))
    xr.Dataset({"x": 1}).to_netcdf(saved, engine="h5netcdf")
    with pytest.raises(tutor.InputError, match="not one that fit.save"):
        tutor.load_fit(saved)


def test_xarray_reads_a_saved_fit(saved, lsat_fit):
    with xr.open_datatree(saved) as tree:
        xr.testing.assert_equal(tree["posterior"]["a"], lsat_fit.idata["posterior"]["a"])
