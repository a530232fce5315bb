import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from graphlace import _core
from graphlace._checks import check_sparse, to_scipy
from graphlace._linalg import eigenpairs, product, random_matrix, transpose, with_diagonal
from graphlace._runtime import using_threads
from graphlace._types import Csr

DTYPES = [np.dtype(np.float32), np.dtype(np.float64)]


def sparse(rows, cols, dtype=float, seed=0):
    return sp.random_array((rows, cols), density=0.2, format="csr", dtype=dtype, rng=seed)


def assert_close(actual, expected):
    assert_allclose(actual, expected, atol=200 * np.finfo(actual.dtype).eps)


@pytest.mark.parametrize("dtype", DTYPES)
def test_sparse_product_at_every_width(dtype):
    matrix = sparse(23, 31, dtype)
    rng = np.random.default_rng(0)
    for width in [*range(131), 241, 1433]:
        dense = rng.normal(size=(31, width)).astype(dtype)
        assert_close(product(check_sparse(matrix, "m"), dense), matrix @ dense)
        # Into the middle of a wider array, whose other columns must not change.
        wide = np.ones((23, width + 2), dtype)
        product(check_sparse(matrix, "m"), dense, wide[:, 1:-1], scale=-2)
        assert_close(wide, 1 + np.pad(-2 * matrix @ dense, ((0, 0), (1, 1))))


def test_sparse_product_with_prefetching():
    matrix = sp.random_array((500, 60_000), density=1e-3, format="csr", rng=0)
    dense = np.random.default_rng(0).normal(size=(60_000, 50))
    assert_close(product(check_sparse(matrix, "m"), dense), matrix @ dense)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 50), st.sampled_from(DTYPES))
def test_banded_transpose_multiplies_as_the_transpose(rows, cols, band_rows, dtype):
    matrix = sparse(rows, cols, dtype)
    csr, dense = check_sparse(matrix, "m"), random_matrix(rows, 9, dtype, 0)
    out = np.full((cols, 9), np.nan, dtype)
    _core.multiply(Csr(*_core.transpose_in_bands(csr, band_rows), rows), dense, out)
    assert_close(out, matrix.T @ dense)
    assert_array_equal(to_scipy(transpose(csr)).toarray(), matrix.T.toarray())


@given(st.integers(1, 20), st.integers(0, 5), st.integers(0, 99))
def test_with_diagonal(rows, first, seed):
    matrix = sparse(rows, rows + 5, seed=seed)
    diagonal = np.arange(rows) % 3
    expected = matrix.toarray()
    expected[np.arange(rows), first + np.arange(rows)] = diagonal
    result = with_diagonal(check_sparse(matrix, "m"), diagonal, first)
    assert_array_equal(to_scipy(result).toarray(), expected)
    assert _core.inspect(result, len(result.values)) == (0, 0, 0, 0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (700, 13), (140_000, 5), (600, 1100)])
def test_dense_products(dtype, shape):
    left, right = random_matrix(*shape, dtype, 0), random_matrix(shape[0], 7, dtype, 1)
    tolerance = np.finfo(dtype).eps * 30 * (shape[0] + 1)
    for other in (left, right):
        expected = left.T.astype(float) @ other
        assert_allclose(_core.cross_product(left, other), expected, atol=tolerance)
    small = random_matrix(shape[1], 6, dtype, 2)
    assert_allclose(product(left, small), left @ small, atol=np.finfo(dtype).eps * 30 * shape[1])


def test_eigenpairs_solve_their_equation():
    root = random_matrix(30, 20, DTYPES[1], 0)
    matrix = root @ root.T
    values, vectors = eigenpairs(matrix, DTYPES[1])
    assert_allclose(matrix @ vectors, vectors * values, atol=1e-12)
    assert_allclose(values, np.linalg.eigvalsh(matrix)[::-1], atol=1e-12)


def test_unit_rows_at_extreme_scales():
    rows = np.array([[3, 4]], np.float32) * np.array([[0], [1e-40], [1], [1e37]], np.float32)
    _core.unit_rows(rows, rows)
    assert_allclose(rows, [[0, 0], *[[0.6, 0.8]] * 3], rtol=1e-4)


def test_random_rows_depend_only_on_seed_and_row():
    whole = random_matrix(20_000, 10, DTYPES[1], 5)
    with using_threads(1):
        assert_array_equal(random_matrix(19_000, 10, DTYPES[1], 5, 1000), whole[1000:])
    both = np.hstack([whole, random_matrix(20_000, 10, DTYPES[1], 6), np.roll(whole, 1, axis=0)])
    assert_allclose(both.T @ both / 20_000, np.eye(30) / 3, atol=0.012)


def test_mismatched_shapes_do_not_reach_the_kernel():
    with pytest.raises(ValueError, match="shapes"):
        product(check_sparse(sparse(3, 4), "m"), np.ones((3, 2)))
