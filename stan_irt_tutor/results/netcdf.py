"""Write a tree as netCDF with a checksum, and read it back only if it is whole.

The HDF5 library can crash when a write fails, and can crash or hang on a damaged file. So it
writes only to memory, and reads only bytes that have been checked.
"""

import hashlib
import io
import subprocess
import sys
from pathlib import Path

from xarray import DataTree, open_datatree

from ..errors import InputError
from ..files import PathLike, existing_file, write_bytes

SUFFIXES = (".nc", ".nc4", ".netcdf", ".h5", ".hdf5")
TRIAL_SECONDS = 20  # a whole file's labels are read in under one
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_SEAL = b"stan-irt-tutor sha256:"  # with the digest, it follows the netCDF data; readers ignore it
_SEAL_SIZE = len(_SEAL) + hashlib.sha256().digest_size
_SEALED = "stan_irt_tutor_checksum"  # an attribute, so that a file cannot lose its seal unnoticed
_TRIAL = """
import io, sys, h5py

def visit(name, node):
    dict(node.attrs)
    if isinstance(node, h5py.Dataset) and node.dtype.kind == "O":
        node[()]

with h5py.File(io.BytesIO(sys.stdin.buffer.read())) as file:
    visit("/", file)
    file.visititems(visit)
"""


def write(path: PathLike, tree: DataTree) -> Path:
    marked = tree.copy()
    marked.attrs[_SEALED] = "sha256"
    with marked.to_netcdf(engine="h5netcdf") as content:
        return write_bytes(path, content, _seal(content))


def read(path: PathLike) -> DataTree:
    file = existing_file(path)
    content = file.read_bytes()
    if not content.startswith(_SIGNATURE):
        raise InputError(f"{file.name} is not a saved fit, or it is damaged.")
    body, ending = memoryview(content)[:-_SEAL_SIZE], content[-_SEAL_SIZE:]
    sealed = ending.startswith(_SEAL)
    if not (ending == _seal(body) if sealed else _survives_a_trial(content)):
        raise damaged(path)
    try:
        with open_datatree(io.BytesIO(content), engine="h5netcdf") as opened:
            tree = opened.load()
    except OSError, RuntimeError, ValueError, LookupError, TypeError, AttributeError:
        raise damaged(path) from None
    if tree.attrs.pop(_SEALED, None) and not sealed:
        raise damaged(path)
    return tree


def damaged(path: PathLike) -> InputError:
    return InputError(
        f"{Path(path).name} is damaged, or another program has changed it. Load another copy, or "
        "fit the model again."
    )


def _seal(content: memoryview) -> bytes:
    return _SEAL + hashlib.sha256(content).digest()


def _survives_a_trial(content: bytes) -> bool:
    """Whether another process can read the structure of a file that has no checksum."""
    command = [sys.executable, "-P", "-c", _TRIAL]
    try:
        trial = subprocess.run(command, input=content, capture_output=True, timeout=TRIAL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return trial.returncode == 0
