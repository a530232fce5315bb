import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given

import graphlace as gl
from bench import graphs
from graphlace import filters
from tests.filters.dense import assert_near, function, noise, problems, random_weights


@given(problems())
def test_the_transform_diagonalises_and_inverts(problem):
    weights, options, matrix = problem
    basis, signal = filters.spectrum(weights, **options), noise(len(weights), 2)
    assert (np.diff(basis.eigenvalues) >= 0).all()
    assert_near(matrix @ basis.eigenvectors, basis.eigenvectors * basis.eigenvalues)
    assert_near(basis.inverse(basis.transform(signal)), signal)
    assert_near(basis.apply(np.sin, signal), function(matrix, np.sin) @ signal, 1e-8)
    assert_near(basis.apply(basis.eigenvalues, signal[:, 0]), matrix @ signal[:, 0])


LARGE = {
    "mesh": lambda: graphs.adjacency("mesh", 1225),
    "power law": lambda: graphs.adjacency("power law", 1200),
    "path": lambda: nx.to_scipy_sparse_array(nx.path_graph(1200)),
    "star": lambda: nx.to_scipy_sparse_array(nx.star_graph(1200)),
    "seven equal components": lambda: sp.block_diag([random_weights(160, density=0.05)] * 7),
    "more components than k": lambda: sp.block_diag([random_weights(12, density=0.6)] * 100),
    "no edges": lambda: sp.csr_array((1100, 1100)),
}


@pytest.mark.parametrize("name", ["normalized_laplacian", "laplacian", "random_walk_laplacian"])
@pytest.mark.parametrize("shape", LARGE)
def test_the_lowest_eigenpairs(shape, name):
    found = filters.graph_operator(LARGE[shape](), name)
    basis, width = filters.spectrum(found, 10), max(found.interval[1], 1)
    symmetric = found._with(_scales=None).matrix.toarray()
    assert_near(basis.eigenvalues, np.linalg.eigvalsh(symmetric)[:10], 1e-8 * width)
    assert_near(
        found.matrix @ basis.eigenvectors, basis.eigenvectors * basis.eigenvalues, 1e-6 * width
    )
    assert_near(basis.transform(basis.eigenvectors), np.eye(10))


def test_the_lowest_eigenpairs_of_a_complex_operator():
    magnetic = filters.magnetic_laplacian(random_weights(1100, density=0.005, directed=True))
    basis = filters.spectrum(magnetic, 4)
    assert_near(basis.eigenvalues, np.linalg.eigvalsh(magnetic.matrix.toarray())[:4])
    assert_near(basis.transform(basis.eigenvectors), np.eye(4))


def test_a_whole_spectrum_too_large_is_refused():
    with pytest.raises(MemoryError, match="lowest k"):
        filters.spectrum(sp.csr_array((10**6, 10**6)))


def test_a_long_path_and_many_components():
    n = 50_000
    line = gl.Graph.from_edges(np.column_stack([np.arange(n - 1), np.arange(1, n)]))
    found = filters.spectrum(line, 3, operator="laplacian", tol=1e-12).eigenvalues
    np.testing.assert_allclose(found, 2 - 2 * np.cos(np.pi * np.arange(3) / n), atol=1e-13)
    pairs = gl.Graph.from_edges(np.arange(n).reshape(-1, 2))
    assert abs(filters.spectrum(pairs, 4).eigenvalues).max() < 1e-9
