import gc
import pickle
import weakref

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import graphlace as gl
from bench import data, graphs
from graphlace import _core, filters
from tests.filters.dense import (
    assert_near,
    function,
    noise,
    operator,
    path,
    problems,
    random_weights,
)


@given(st.booleans().flatmap(problems))
def test_named_operators_equal_their_definitions(problem):
    weights, options, matrix = problem
    found = filters.graph_operator(weights, *options.values())
    assert_near(found.matrix.toarray(), matrix)
    assert_near(found.T.matrix.toarray(), matrix.T)
    if found.has_real_spectrum:
        values = np.linalg.eigvals(matrix).real
        for low, high in (found.interval, found._tight_interval):
            assert low - 1e-9 <= values.min() <= values.max() <= high + 1e-9


def test_laplacians_equal_scipys():
    weights = random_weights(40, density=0.04) * (1 - np.eye(40))
    for name, normed in {"laplacian": False, "normalized_laplacian": True}.items():
        found = filters.graph_operator(weights, name).matrix.toarray()
        assert_near(found, csgraph.laplacian(weights, normed=normed))


def test_bounds_are_tight_on_a_graph_with_hubs():
    adjacency = graphs.adjacency("power law", 1500)
    for name in ("adjacency", "laplacian"):
        found = filters.graph_operator(adjacency, name)
        low, high = np.linalg.eigvalsh(found.matrix.toarray())[[0, -1]]
        assert high <= found.interval[1] < 1.02 * high
        assert found._tight_interval[0] <= low + 1e-9
        assert found._tight_interval == pytest.approx((low, high), abs=1e-3 * high)


def test_operators_are_prepared_once_and_freed_with_the_graph():
    graph = gl.Graph(path(5))
    laplacian = filters.graph_operator(graph)
    assert filters.graph_operator(graph) is laplacian
    assert filters.graph_operator(graph, "random_walk")._kernel is laplacian._kernel
    assert len(pickle.dumps(graph)) == len(pickle.dumps(gl.Graph(path(5))))
    kernel = weakref.ref(laplacian._kernel)
    gc.disable()
    del graph, laplacian
    gc.enable()
    assert kernel() is None


def test_a_users_own_matrix():
    factor = noise(700, 30) * (noise(700, 30, seed=2) > 1)
    scales = np.linspace(0.05, 0.2, 700)
    matrix = scales[:, None] * (factor @ factor.T) * scales  # symmetric only to rounding
    own, signal = filters.Operator(sp.csr_array(matrix)), noise(700, 2)
    # Its cheap lower bound is far below zero, where all three of these would fail.
    for f in (filters.tikhonov(50), filters.heat(20, tol=1e-9), filters.wave(2, tol=1e-9)):
        assert_near(f.apply(own, signal), function(matrix, f.response) @ signal, 1e-7)
    assert_near(
        filters.heat().apply(pickle.loads(pickle.dumps(own)), signal),
        filters.heat().apply(own, signal),
    )


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("q", [0, 0.1, 0.25])
def test_magnetic_laplacian(q, normalized):
    weights = random_weights(30, density=0.06, directed=True)
    both = (weights + weights.T) / 2
    matrix = np.diag(both.sum(1)) - both * np.exp(
        2j * np.pi * q * (np.sign(weights) - np.sign(weights.T))
    )
    if normalized:
        roots = np.sqrt(np.where(both.sum(1) > 0, both.sum(1), 1))
        matrix /= np.outer(roots, roots)
    magnetic = filters.magnetic_laplacian(weights, q, normalized)
    assert_near(magnetic.matrix.toarray(), matrix)
    for f in (filters.heat(2, tol=1e-11), filters.Rational([1, 1], [2, 1, 1]), filters.sgc(3)):
        for signal in (noise(30), noise(30, 3) + 1j * noise(30, 3, seed=5)):
            assert_near(f.apply(magnetic, signal), function(matrix, f.response) @ signal, 1e-8)
    assert filters.heat().apply(magnetic, np.ones(30, "f4")).dtype == np.complex64


def test_a_balanced_signed_graph_keeps_its_two_camps():
    camps = np.sign(noise(30))
    weights = random_weights(30) * np.outer(camps, camps)
    assert_near(filters.heat(5, operator="signed_laplacian").apply(weights, camps), camps, 1e-5)


def test_signed_trust_network():
    file = data.arrays("bitcoin_alpha")
    graph = gl.Graph.from_edges(
        file["edges"], file["weight"], nodes=np.unique(file["edges"]), directed=True
    )
    signal = noise(graph.n_nodes)
    smooth = filters.tikhonov(2, operator="signed_normalized_laplacian").apply(graph, signal)
    laplacian = operator(graph.adjacency.toarray(), "signed_normalized_laplacian")
    assert_near(smooth + 2 * laplacian @ smooth, signal, 1e-8)


@pytest.mark.parametrize("shape", ["community", "mesh"])
def test_reordering_brings_neighbours_together(shape):
    graph = gl.Graph(graphs.adjacency(shape, 50_000))
    order = _core.locality_order(graph._csr)
    assert sorted(order) == list(range(50_000))
    assert np.mean(abs(np.subtract(*np.argsort(order)[graph.edges].T)) < 2000) > 0.8


def test_reordering_a_star_larger_than_the_window():
    order = _core.locality_order(gl.Graph(nx.star_graph(30_000))._csr)
    assert sorted(order) == list(range(30_001))
