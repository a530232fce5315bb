"""Files that hold matrices: Matrix Market, NumPy's and MATLAB's."""

import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from .._checks import check_sparse, to_scipy
from .paths import suffix_of
from .sheets import FileError

SUFFIXES = (".mtx", ".npy", ".npz", ".mat")
_LOAD_MAT = (
    "import pickle, sys, scipy.io; "
    "pickle.dump(scipy.io.loadmat(sys.argv[1], appendmat=False), sys.stdout.buffer)"
)


def read_matrix(
    file: Path, variable: str | None, usual: str, suits: Callable[[Any], bool] = lambda _: True
) -> Any:
    """The named matrix, else the first with a `usual` name, else the only one that suits."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = _matrices(file)
    except MemoryError:
        raise
    except Exception as error:  # these parsers raise all kinds on a damaged file
        raise FileError(f"{file} is damaged, or not a {suffix_of(file)} file: {error}") from None
    names = {name.lower(): name for name in found}
    chosen = [names[name] for name in usual.split() if name in names][:1]
    chosen = chosen or [
        name for name, matrix in found.items() if min(matrix.shape) > 1 and suits(matrix)
    ]
    chosen = list(found) if len(found) == 1 else chosen
    if variable is not None:
        chosen = [variable] if variable in found else []
    if len(chosen) != 1:
        raise FileError(f"{file} holds the matrices {list(found)}. Name one with variable=.")
    matrix = found[chosen[0]]
    return (
        to_scipy(check_sparse(matrix, f"{chosen[0]} in {file}")) if sp.issparse(matrix) else matrix
    )


def _matrices(file: Path) -> dict[str, Any]:
    suffix = suffix_of(file)
    if suffix == ".mtx":
        found = {"matrix": scipy.io.mmread(file)}
    elif suffix == ".mat":
        found = _load_mat(file)
    elif suffix == ".npy":
        found = {"matrix": np.load(file)}
    else:
        with file.open("rb") as opened, np.load(opened) as archive:
            found = {"matrix": sp.load_npz(file)} if "format" in archive else _members(archive)
    return {
        name: matrix
        for name, matrix in found.items()
        if getattr(matrix, "ndim", 0) == 2 and matrix.dtype.kind in "biuf"
    }


def _load_mat(file: Path) -> dict[str, Any]:
    """In a process of its own, since SciPy's parser can crash on a damaged file."""
    done = subprocess.run([sys.executable, "-P", "-c", _LOAD_MAT, file], capture_output=True)
    if done.returncode:
        raise ValueError(
            (done.stderr.decode(errors="replace").splitlines() or ["it is malformed"])[-1]
        )
    return pickle.loads(done.stdout)  # the child's own pickle of arrays


def _members(archive: Any) -> dict[str, Any]:
    """Arrays, with x_data, x_indices, x_indptr and x_shape as one sparse matrix x."""
    found = {}
    for name in archive:
        if name.endswith("_indptr"):
            stem = name.removesuffix("_indptr")
            parts = tuple(archive[f"{stem}_{part}"] for part in ("data", "indices", "indptr"))
            found[stem] = sp.csr_array(parts, shape=archive[f"{stem}_shape"])
            continue
        try:
            found[name] = archive[name]
        except ValueError as error:
            if "allow_pickle" not in str(error):  # published sets keep their names in pickles
                raise
    return found
