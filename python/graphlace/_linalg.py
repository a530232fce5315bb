"""Products and small eigenproblems, on the core's threads.

NumPy's `@` is avoided in iterations: its BLAS threads spin against OpenMP's, and its rounding
depends on their number.
"""

import numpy as np

from . import _core
from ._types import Array, Csr, DType

_BAND_ROWS = 1536  # at 100 columns, this many rows of Z stay in a core's cache


def product(left: Csr | Array, right: Array, out: Array | None = None, scale: float = 1) -> Array:
    """`scale * left @ right` in the precision of `left`, added to `out` if that is given."""
    if right.dtype != left.dtype or (right.shape[1] > 1 and right.strides[1] != right.itemsize):
        right = np.ascontiguousarray(right, left.dtype)
    add = out is not None
    if out is None:
        out = _core.empty(left.shape[0], right.shape[1], left.dtype)
    _core.multiply(left, right, out, scale, add)
    return out


def eigenpairs(symmetric: Array, dtype: DType) -> tuple[Array, Array]:
    """Eigenvalues, largest first, and eigenvectors as columns of the given precision."""
    vectors = _core.empty(len(symmetric), len(symmetric), dtype)
    return _core.symmetric_eigen(np.ascontiguousarray(symmetric), vectors), vectors


def random_matrix(rows: int, cols: int, dtype: DType, seed: int, first_row: int = 0) -> Array:
    """Rows of an endless uniform random matrix that the seed determines."""
    matrix = _core.empty(rows, cols, dtype)
    _core.fill_random(matrix, seed, first_row)
    return matrix


def transpose(matrix: Csr) -> Csr:
    rows = matrix.shape[0]
    return Csr(*_core.transpose_in_bands(matrix, max(rows, 1)), rows)


def transposed_bands(matrix: Csr) -> Csr:
    """The transpose, for `_core.multiply`, in bands whose dense rows stay in cache."""
    n_rows, n_cols = matrix.shape
    # Every band has an offset for every column, so it must hold a few entries for each.
    band_rows = max(_BAND_ROWS, 4 * n_cols * n_rows // max(len(matrix.values), 1))
    return Csr(*_core.transpose_in_bands(matrix, band_rows), n_rows)


def with_diagonal(matrix: Csr, diagonal: Array | float, first_column: int = 0) -> Csr:
    """The matrix with entry (i, first_column + i) replaced; zero removes it."""
    values = np.full(matrix.shape[0], diagonal, matrix.dtype)
    return Csr(*_core.set_diagonal(matrix, first_column, values), matrix.n_cols)
