import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics.pairwise import cosine_distances
from sklearn.neighbors import NearestNeighbors

import graphlace as gl
from bench.reduction import clusters
from graphlace._points.approximate import approximate_nearest
from graphlace._points.space import Points

SHAPES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties and duplicates": lambda rng, shape: rng.integers(2, size=shape)[
        rng.integers(shape[0], size=shape[0])
    ],
    "far from the origin": lambda rng, shape: 1e9 + rng.normal(size=shape),
    "far apart": lambda rng, shape: (
        rng.normal(size=shape) + 1e6 * rng.integers(4, size=(shape[0], 1))
    ),
    "all scales": lambda rng, shape: (
        rng.normal(size=shape) * 10 ** rng.uniform(-25, 25, (shape[0], 1))
    ),
    "float32": lambda rng, shape: (1000 + rng.normal(size=shape)).astype("f4"),
    "all equal": lambda rng, shape: np.ones(shape),
}


@st.composite
def problems(draw):
    """Points in some form, the options that read it, and their distances by brute force."""
    shape = draw(st.sampled_from([1, 2, 3, 30, 200])), draw(st.sampled_from([1, 2, 3, 5, 9, 40]))
    X = SHAPES[draw(st.sampled_from(list(SHAPES)))](
        np.random.default_rng(draw(st.integers(0, 99))), shape
    )
    distances = cdist(X.astype(float), X.astype(float))
    form = draw(st.sampled_from(["dense", "dense", "sparse", "precomputed"]))
    if form == "precomputed":
        return distances, {"metric": form}, distances
    padding = sp.csr_array((len(X), 30 * shape[1]))
    return sp.hstack([sp.csr_array(X), padding]) if form == "sparse" else X, {}, distances


def tree_lengths(distances):
    """Prim's algorithm. Every minimum spanning tree has the same sorted lengths."""
    outside, nearest, found = np.arange(len(distances)) > 0, distances[0], []
    while outside.any():
        node = np.flatnonzero(outside)[nearest[outside].argmin()]
        found.append(nearest[node])
        outside[node], nearest = False, np.minimum(nearest, distances[node])
    return np.sort(found)


def check_graph(graph, distances):
    entries = graph.lengths.tocoo()
    assert_allclose(entries.data, distances[entries.row, entries.col], rtol=1e-13)
    assert not gl.Graph(graph.adjacency).directed
    assert not graph.adjacency.diagonal().any()
    assert csgraph.connected_components(graph.adjacency)[0] == 1
    return graph.adjacency.toarray() > 0


@given(problems())
def test_spanning_tree(problem):
    X, options, distances = problem
    graph = gl.spanning_tree(X, **options)
    check_graph(graph, distances)
    assert_allclose(np.sort(distances[tuple(graph.edges.T)]), tree_lengths(distances), rtol=1e-13)


@given(problems())
def test_cheapest_graph(problem):
    X, options, distances = problem
    expected = distances <= tree_lengths(distances).max(initial=0) * (1 + 5e-13)
    np.fill_diagonal(expected, False)
    assert_array_equal(check_graph(gl.cheapest_graph(X, **options), distances), expected)


@given(problems(), st.sampled_from([1, 4, 15]))
def test_neighbor_graph(problem, k):
    X, options, distances = problem
    graph, n = gl.neighbor_graph(X, k, **options), len(distances)
    linked = np.where(check_graph(graph, distances), distances, np.inf)
    k = min(k, n - 1)
    assert_allclose(np.sort(linked)[:, :k], np.sort(distances)[:, 1 : k + 1], rtol=1e-13)
    assert_allclose(tree_lengths(linked), tree_lengths(distances), rtol=1e-13)
    radii = np.sort(distances)[:, k] * (1 + 1e-13)
    extra = np.isfinite(linked) & (distances > radii) & (distances > radii[:, None])
    assert np.isin(distances[extra], tree_lengths(distances)).all()


@pytest.mark.parametrize("dims", [2, 20])
def test_many_batches_on_any_number_of_threads(dims):
    rng = np.random.default_rng(0)
    X = rng.integers(9, size=(3000, dims)) + 40 * rng.integers(5, size=(3000, 2)).repeat(
        dims // 2, 1
    )
    first, second = (gl.spanning_tree(X, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(first.edges, second.edges)
    assert_allclose(np.sort(sp.triu(first.lengths).data), tree_lengths(cdist(X, X)))


def test_ties_at_the_threshold_are_all_included():
    assert gl.cheapest_graph(load_iris().data).n_edges == 4480
    assert gl.cheapest_graph(load_digits().data).n_edges == 66_401


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_cosine(form):
    X = sp.random_array((80, 300), density=0.03, rng=0).toarray()
    X[5] = 0
    graph, distances = gl.spanning_tree(form(X), metric="cosine"), cosine_distances(X)
    assert_allclose(np.sort(sp.triu(graph.lengths).data), tree_lengths(distances), atol=1e-14)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_weights_and_lengths(scale):
    graph = gl.spanning_tree(scale * np.array([[0], [2], [2], [6]]), power=0.5)
    assert_allclose(np.sort(graph.lengths.data), scale * np.repeat([0, 2, 4], 2))
    assert_allclose(np.sort(graph.weights), (scale * np.array([4, 2, 2])) ** -0.5)
    assert_array_equal(graph.lengths.indices, graph.adjacency.indices)
    assert_array_equal(
        gl.Graph(graph, nodes=[3, 2, 1, 0]).lengths.toarray(), graph.lengths.toarray()[::-1, ::-1]
    )


def test_a_dataframe_names_the_nodes():
    assert gl.neighbor_graph(pd.DataFrame(np.eye(3), list("abc"))).nodes.tolist() == list("abc")


def test_the_cheapest_graph_names_its_outlier():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    X[1234] = 50
    with pytest.raises(ValueError, match=r'over 100,000 edges.* to row 1234,.*graph="neighbors"'):
        gl.cheapest_graph(X, max_edges=100_000)
    X[1234:1240] += 50
    X[1234] -= 50
    with pytest.raises(ValueError, match="the 6 points around row 123"):
        gl.cheapest_graph(X, max_edges=100_000)


def test_approximate_neighbours():
    X = clusters(30_000, 20) + np.float64(1e7)
    X[100:140] = X[100]
    assert approximate_nearest(Points.read(X, "euclidean"), 10, None) is not None
    graph, again = (gl.neighbor_graph(X, 10, exact=False, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert (graph.adjacency != again.adjacency).nnz == 0
    assert csgraph.connected_components(graph.adjacency)[0] == 1
    sample = np.arange(200, 30_000, 29)
    true = NearestNeighbors(n_neighbors=11).fit(X - 1e7).kneighbors(X[sample] - 1e7)[1][:, 1:]
    assert np.mean(graph.adjacency[sample[:, None], true].toarray() > 0) >= 0.95
    assert_allclose(
        sp.triu(graph.lengths).data, np.linalg.norm(np.subtract(*X[graph.edges.T]), axis=1)
    )


def test_the_search_is_exact_where_an_index_would_not_help():
    X = np.random.default_rng(0).normal(size=(3000, 50))
    assert_array_equal(gl.neighbor_graph(X, exact=False).edges, gl.neighbor_graph(X).edges)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [np.nan, 1]], {}, "NaN at row 1"),
        (sp.csr_array([[0, 1], [0, np.inf]]), {}, "infinity at row 1"),
        (np.empty((0, 3)), {}, "must have rows"),
        ([[-1e308], [1e308]], {}, "too large"),
        (np.eye(3), {"metric": "manhattan"}, "metric must be one of"),
        (np.eye(3), {"metric": "precomputed"}, "not similarities"),
        (np.eye(3, k=1), {"metric": "precomputed"}, "symmetric"),
        (np.ones((2, 3)), {"metric": "precomputed"}, "square"),
        (np.eye(3) - 1, {"metric": "precomputed"}, "Negative"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        gl.spanning_tree(X, **options)
