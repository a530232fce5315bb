"""Every public entry gives a right result or a clear error for malformed and extreme arrays."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import graphlace as gl
from graphlace import filters, metrics, nn

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

N = 12
RING = gl.Graph.from_edges([(k, (k + step) % N) for k in range(N) for step in (1, 2)])
X = np.random.default_rng(0).normal(size=(N, 3))
LABELS = np.arange(N) % 2
PAIRS = np.column_stack(np.divmod(np.arange(N), 3))
SCALES = (1, 1, 1e3, 1e18, 1e37, 1e150, 1e307, 1e-20, 1e-42, 1e-160, 1e-320)
DTYPES = ("f8", "f8", "f8", "f4", "f4", "f2", "g", ">f8", "i1", "i8", "u8", "?", "O", "c16", "U8")


def unaligned(array):
    if array.dtype == object:
        return array
    moved = np.zeros(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def read_only(array):
    array.flags.writeable = False
    return array


ORDERS = (
    np.asfortranarray,
    lambda array: array.repeat(2, axis=-1)[..., ::2],
    lambda array: array[::-1].copy()[::-1],
    unaligned,
    read_only,
)


@st.composite
def awkward(draw, kind):
    """An array in some type and order, and a clean one of the same values."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    rows = draw(st.sampled_from([N, N, N, N, 2, 1, 0]))
    shape = {"vector": (rows,), "table": (rows, draw(st.sampled_from([3, 3, 1, 20, 0])))}
    values = rng.normal(size=shape.get(kind, (rows, rows)))
    values *= rng.random(values.shape) < draw(st.sampled_from([1, 1, 0.3, 0]))
    if kind == "graph":
        values = abs(values if draw(st.booleans()) else values + values.T)
    elif kind == "covariance":
        values = values @ values.T / 9 + np.eye(rows)
    with np.errstate(all="ignore"):
        values *= draw(st.sampled_from(SCALES))
        if values.size and draw(st.booleans()):
            values.flat[rng.integers(values.size)] = draw(
                st.sampled_from([np.nan, np.inf, -1, 1e308, 5e-324, 1e30])
            )
        typed = values.astype(draw(st.sampled_from(DTYPES)))
        clean = (
            typed.astype("f4" if typed.dtype == "f4" else "f8")
            if typed.dtype.kind not in "cU"
            else typed
        )
    return draw(st.sampled_from(ORDERS))(typed.copy()), clean


def hill(graph, attributes=None, **options):
    return gl.HILL(3, random_state=0, **options).fit(graph, attributes=attributes)


def reducer(rows, **options):
    return gl.GraphReducer(random_state=0, **options).fit(rows)


def classified(graph, attributes):
    model = nn.NodeClassifier("appnp", max_epochs=2, random_state=0)
    return model.fit(graph, attributes, LABELS).predict_proba()


def propagated(graph):
    return nn.propagate(filters.ppr(), graph, torch.tensor(X)).numpy()


ENTRIES = {
    "graph": {
        "Graph": lambda a: gl.Graph(a).adjacency,
        "Operator": lambda a: filters.Polynomial([1, 2, 3]).apply(filters.Operator(a), X),
        "HILL": lambda a: hill(a, X).embedding_,
        "HILL, paper": lambda a: hill(a, preset="paper").embedding_,
        "HILL.transform": lambda a: hill(RING).transform(a),
        "appnp": lambda a: filters.appnp().apply(a, X),
        "walk": lambda a: filters.deepwalk(3).apply(a, X.astype("f4")),
        "tikhonov": lambda a: filters.tikhonov(2, operator="laplacian").apply(a, X),
        "heat": lambda a: filters.heat(2).apply(a, X),
        "pagerank": filters.pagerank,
        "spectrum": lambda a: filters.spectrum(a, 2).eigenvalues,
        "interpolate": lambda a: filters.interpolate(a, np.where(LABELS, X[:, 0], np.nan)),
        "propagate_labels": lambda a: filters.propagate_labels(a, [0, 1, *[-1] * (N - 2)]),
        "cuts": lambda a: [filters.ratio_cut(a, LABELS), filters.normalized_cut(a, LABELS)],
        "magnetic": lambda a: filters.magnetic_laplacian(a).matrix,
        "complex": lambda a: filters.SimplicialComplex.from_graph(a).laplacian(1).matrix,
        **{
            f"layout, {m}": lambda a, m=m: gl.layout(a, 2, m, random_state=0)
            for m in ("neighbor", "stress", "spring")
        },
        "precomputed": lambda a: gl.spanning_tree(a, metric="precomputed").lengths,
        "split_edges": lambda a: metrics.link_auc(X, metrics.split_edges(a)),
        "attribute_correlation": lambda a: metrics.attribute_correlation(a, X, 3)[:3],
        "propagate": propagated,
        "NodeClassifier": lambda a: classified(a, X),
    },
    "table": {
        "HILL": lambda x: hill(RING, x).embedding_,
        "HILL, paper": lambda x: hill(RING, x, preset="paper").embedding_,
        "HILL's start": lambda x: hill(RING, init=x).embedding_,
        "HILL.transform": lambda x: hill(RING, X).transform(None, x),
        "polynomial": lambda x: filters.appnp().apply(RING, x),
        "rational": lambda x: filters.ppr().apply(RING, x),
        "factorised": lambda x: filters.ppr(method="direct").apply(RING, x),
        "fit": lambda x: filters.fit(RING, X, x, 2).coefficients,
        "dirichlet_energy": lambda x: filters.dirichlet_energy(RING, x),
        "transform": lambda x: filters.spectrum(RING).transform(x),
        "spanning_tree": lambda x: gl.spanning_tree(x).lengths,
        "cheapest_graph": lambda x: gl.cheapest_graph(x).adjacency,
        "neighbor_graph": lambda x: gl.neighbor_graph(x, 3, metric="cosine").adjacency,
        "GraphReducer": lambda x: reducer(x).embedding_,
        "GraphReducer, stress": lambda x: reducer(x, layout="stress").embedding_,
        "GraphReducer.transform": lambda x: reducer(X, layout="stress").transform(x),
        "layout's start": lambda x: gl.layout(RING, 3, init=x, random_state=0),
        "GraphicalLasso": lambda x: gl.GraphicalLasso(0.3, standardize=True).fit(x).precision_,
        "GraphicalLassoCV": lambda x: (
            gl.GraphicalLassoCV(alphas=2, n_refinements=1).fit(x).precision_
        ),
        "trustworthiness": lambda x: [
            metrics.trustworthiness(x, X, 2),
            metrics.continuity(X, x, 2),
        ],
        "link_auc": lambda x: metrics.link_auc(x, metrics.split_edges(RING)),
        "attribute_correlation": lambda x: metrics.attribute_correlation(RING, x, 3)[:3],
        "NodeClassifier": lambda x: classified(RING, x),
    },
    "covariance": {
        "graphical_lasso": lambda s: gl.graphical_lasso(s, 0.1, max_iter=20).precision,
        "path": lambda s: gl.graphical_lasso_path(s, 2, max_iter=20)[-1].covariance,
        "alpha": lambda s: gl.graphical_lasso(np.eye(N) + 0.3, abs(s)).precision,
        "sparsify": lambda s: gl.sparsify(s, "absolute", random_state=0),
    },
    "vector": {
        "weights": lambda w: gl.Graph.from_edges(PAIRS, w, duplicates="sum").adjacency,
        "coefficients": lambda c: filters.Polynomial(c).apply(RING, X),
        "Chebyshev": lambda c: filters.Chebyshev(c).apply(RING, X),
        "denominator": lambda c: filters.Rational([1], c[:3]).apply(RING, X),
        "personalization": lambda p: filters.pagerank(RING, personalization=p),
        "hyperedges": lambda w: filters.hypergraph_laplacian(PAIRS.tolist(), w).matrix,
        "ratings": lambda r: gl.PrecisionRecommender(random_state=0).fit(PAIRS, r).predict(PAIRS),
        "fold_in": lambda r: (
            gl.PrecisionRecommender(random_state=0)
            .fit(PAIRS, X[:, 0])
            .fold_in("new", range(N), r)
            .predict([("new", 0)])
        ),
    },
}


def cases(*kinds):
    listed = [(kind, name) for kind in kinds for name in ENTRIES[kind]]
    return pytest.mark.parametrize(("kind", "name"), listed)


def outcome(entry, argument):
    """The finite result, or None after an error that says something."""
    try:
        result = entry(argument)
    except (ValueError, TypeError, MemoryError) as error:
        assert len(str(error).split()) >= 4
        assert not isinstance(error, np.linalg.LinAlgError)
        assert not any(
            word in str(error) for word in ("incompatible function", "broadcast", "zero-size")
        )
        return None
    result = result.toarray() if sp.issparse(result) else np.asarray(result)
    assert np.isfinite(result).all()
    return result


@cases(*ENTRIES)
@settings(max_examples=40)
@given(data=st.data())
def test_extreme_values_in_every_type_and_order(kind, name, data):
    array, clean = data.draw(awkward(kind))
    before = array.copy()
    found, expected = (outcome(ENTRIES[kind][name], argument) for argument in (array, clean))
    assert before.tobytes() == array.tobytes() or array.dtype == "g"  # which has padding
    if found is not None:
        assert_array_equal(found, expected)


@cases("graph", "table")
@settings(max_examples=12)
@given(data=st.data())
def test_damaged_sparse_matrices(kind, name, data):
    dense = RING.adjacency.toarray() if kind == "graph" else X
    matrix = sp.coo_array(dense).asformat(data.draw(st.sampled_from(["csr", "csc", "coo"])))
    part = data.draw(
        st.sampled_from(["row", "col"] if matrix.format == "coo" else ["indices", "indptr"])
    )
    stored = getattr(matrix, part).astype(data.draw(st.sampled_from(["i4", "i8"])))
    stored[data.draw(st.integers(0, len(stored) - 1))] = data.draw(
        st.sampled_from([-1, 1000, 2**31 - 1])
    )
    setattr(matrix, part, stored)
    assert outcome(ENTRIES[kind][name], matrix) is None


@cases("graph")
def test_untidy_sparse_matrices(kind, name):
    tidy = RING.adjacency
    halves = (
        np.repeat(tidy.data / 2, 2),
        np.repeat(tidy.indices.reshape(N, -1)[:, ::-1], 2),
        2 * tidy.indptr,
    )
    untidy = sp.csr_array(copy.deepcopy(halves), tidy.shape)
    found, expected = (outcome(ENTRIES[kind][name], matrix) for matrix in (untidy, tidy))
    assert (found is None) == (expected is None)
    if found is not None:
        assert_allclose(found, expected)
    assert_array_equal(untidy.indices, halves[1])


def unpickled_at_odd_addresses(value):
    buffers = []
    data = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[memoryview(bytearray(b"x" + b.raw()))[1:] for b in buffers])


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_arrays_unpickled_in_place_as_dask_does(store):
    graph, X, _ = gl.datasets.make_attributed_network(200, random_state=0)
    X = store(X.toarray())
    for value, use in (
        (graph, lambda g: filters.ppr().apply(g, np.arange(200.0))),
        (gl.HILL(4).fit(graph, attributes=X), lambda m: m.transform(np.ones((1, 200)), X[[0]])),
        (gl.GraphReducer().fit(X), lambda m: m.transform(2 * X[[0, 1]])),
    ):
        assert np.array_equal(use(unpickled_at_odd_addresses(value)), use(value))
