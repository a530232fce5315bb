import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from bench import filters as benchmark
from graphlace import filters
from tests.filters.dense import assert_near, function, noise, operator, random_weights

FILTERS = [
    filters.heat(2, tol=1e-10),
    filters.tikhonov(3),
    filters.Rational([1, 1], [1, 0, 1], method="direct"),
    filters.Polynomial([1, -1, 0.5, 0.1]),
]
complexes = st.builds(
    lambda n, seed, density: random_weights(n, seed, density) > 0,
    st.integers(1, 14),
    st.integers(0, 999),
    st.sampled_from([0.1, 0.35, 0.7]),
)


def assert_filters_match(found, matrix):
    assert_near(found.matrix.toarray(), matrix)
    signal = noise(len(matrix), 3)
    for f in FILTERS:
        assert_near(f.apply(found, signal), function(matrix, f.response) @ signal, 1e-8)


@given(st.integers(1, 20), st.integers(1, 12), st.integers(0, 999))
def test_hypergraphs(n, m, seed):
    incidence, weights = noise(n, m, seed=seed) > 0.7, 1 + np.arange(m)
    degrees, sizes = incidence @ weights, incidence.sum(axis=0)
    shared = incidence * (weights / np.maximum(sizes, 1)) @ incidence.T
    roots = np.sqrt(np.maximum(degrees, 1))
    expected = np.diag(degrees > 0) - shared / np.outer(roots, roots)
    lists = [np.flatnonzero(column) for column in incidence.T]
    assert_filters_match(filters.hypergraph_laplacian(sp.csr_array(incidence), weights), expected)
    assert_filters_match(filters.hypergraph_laplacian(lists, weights, range(n)), expected)


def test_a_huge_hyperedge_is_not_expanded():
    signal = noise(300_000)
    everyone = filters.hypergraph_laplacian(sp.csr_array(np.ones((300_000, 1))))
    assert_near(filters.tikhonov(1).apply(everyone, signal), (signal + signal.mean()) / 2, 1e-9)


def test_hypergraphs_keep_their_ids():
    teams = filters.hypergraph_laplacian([{"a", "b"}, ["c"]])
    means = filters.Polynomial([1, -1]).apply(teams, pd.Series({"c": 5, "a": 2, "b": 0}))
    assert means.round(9).to_dict() == {"a": 1, "b": 1, "c": 5}


@given(complexes)
def test_clique_complexes_and_hodge_laplacians(linked):
    found = filters.SimplicialComplex.from_graph(linked, 3)
    graph = nx.from_numpy_array(linked * (1 - np.eye(len(linked))))
    cliques = sorted(map(sorted, nx.enumerate_all_cliques(graph)))
    listed = filters.SimplicialComplex(nx.find_cliques(graph))
    for k in range(4):
        expected = [clique for clique in cliques if len(clique) == k + 1]
        assert found.simplices(k).tolist() == listed.simplices(k).tolist() == expected
        down, up = found.boundary(k).toarray(), found.boundary(k + 1).toarray()
        assert not (down @ up).any()
        assert_filters_match(found.laplacian(k), down.T @ down + up @ up.T)
        assert_near(found.laplacian(k, "up").matrix.toarray(), up @ up.T)
    assert_near(found.laplacian(0).matrix.toarray(), operator(1.0 * linked, "laplacian"))


def test_orientation():
    triangle = filters.SimplicialComplex([(2, 0, 1)])
    assert triangle.boundary(1).toarray().tolist() == [[-1, -1, 0], [1, 0, -1], [0, 1, 1]]
    assert triangle.boundary(2).toarray().tolist() == [[1], [-1], [1]]


@given(complexes)
def test_the_three_parts_of_a_flow(linked):
    found = filters.SimplicialComplex.from_graph(linked)
    differences, circulations = found.boundary(1).toarray().T, found.boundary(2).toarray()
    flow = noise(len(differences), 2)
    parts = found.decompose(flow)
    assert_near(parts.potential, np.linalg.pinv(differences, 1e-9) @ flow, 1e-8)
    assert_near(parts.gradient, differences @ parts.potential)
    assert_near(parts.curl, circulations @ np.linalg.pinv(circulations, 1e-9) @ flow, 1e-8)
    assert_near(sum(parts[:3]), flow)
    # A pure part leaves the other solves nothing but rounding to work on.
    for k in range(2):
        assert_near(found.decompose(parts[k])[k], parts[k], 1e-8)


def test_exchange_rates_are_a_gradient():
    assert benchmark.forex_remainder() < 1e-5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: filters.hypergraph_laplacian(np.ones((3, 2))), "repeats a node.*sparse matrix"),
        (lambda: filters.hypergraph_laplacian([(0, 1)], [-1]), "non-negative"),
        (lambda: filters.SimplicialComplex([0, 1]), "collections of ids"),
        (lambda: filters.SimplicialComplex([range(100)]), "smaller simplices"),
        (lambda: filters.SimplicialComplex([(0, 1)]).decompose([1, 2]), "1 rows"),
        (lambda: filters.SimplicialComplex([(0, 1)]).decompose([np.nan]), "flow has NaN"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        call()
