"""Forms of input, edge cases and errors."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import graphlace as gl

presets = pytest.mark.parametrize("preset", ["balanced", "paper"])
PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def embed(graph, attributes=None, d=8, **options):
    return gl.HILL(d, **{"random_state": 0} | options).fit_transform(graph, attributes=attributes)


def assert_same_geometry(first, second, tolerance=1e-6):
    assert_allclose(first @ first.T, second @ second.T, atol=tolerance)


@presets
def test_threads_do_not_change_a_bit(preset):
    graph, counts, _ = gl.datasets.make_attributed_network(5000, directed=True, random_state=0)
    attributes = [counts, np.random.default_rng(0).normal(size=(5000, 30))]
    first, *others = (embed(graph, attributes, 37, preset=preset, n_jobs=k) for k in (1, 2, 3, 7))
    for other in others:
        assert_array_equal(first, other)
    assert (first != embed(graph, attributes, 37, preset=preset, random_state=1)).any()


@presets
def test_storage_does_not_matter_and_inputs_stay_as_they_were(network, preset):
    counts = network.attributes.toarray()
    counts[:, 0] = np.arange(600) % 90 + 1  # a measurement among the counts
    expected = embed(network.graph, sp.csr_array(counts), preset=preset, dtype="float64")
    frozen = counts.copy()
    frozen.flags.writeable = False
    for form in (
        frozen,
        counts.astype("u1"),
        np.asfortranarray(counts),
        np.repeat(counts, 2, axis=0)[::2],
        counts.tolist(),
        sp.csc_matrix(counts.astype(int)),
        sp.dok_array(counts),
        pd.DataFrame(counts).sample(frac=1, random_state=0),
        [counts],
    ):
        found = embed(network.graph.adjacency, form, preset=preset, dtype="float64")
        assert_allclose(found, expected, atol=1e-9)
    assert_array_equal(counts, frozen)


@pytest.mark.parametrize("unit", [1e-200, 1e-3, 1e6, 1e200])
def test_the_default_does_not_depend_on_units(network, unit):
    links, counts = network.graph.adjacency, network.attributes
    dense = counts @ np.random.default_rng(0).normal(size=(400, 20))
    expected = embed(links, [counts, dense], dtype="float64")
    assert_same_geometry(
        embed(links * unit, [counts * unit, dense * unit], dtype="float64"), expected
    )


@presets
def test_self_loops_are_ignored(network, preset):
    links = network.graph.adjacency
    assert_array_equal(embed(links + sp.eye_array(600), preset=preset), embed(links, preset=preset))


@presets
@pytest.mark.parametrize("attributes", [None, np.eye(3), [[1.0], [2.0], [4.0]]])
def test_three_nodes(preset, attributes):
    embedding = embed(PATH, attributes, 100, preset=preset)
    assert embedding.shape == (3, 100)
    assert embedding[:, :3].any(axis=1).all()
    assert not embedding[:, 3:].any()


@presets
def test_no_edges_and_low_rank(preset):
    rng = np.random.default_rng(0)
    attributes = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 40))
    embedding = embed(sp.csr_array((50, 50)), attributes, preset=preset)
    assert np.linalg.matrix_rank(embedding) == 3
    assert not embedding[:, 3:].any()
    assert not embed(sp.csr_array((50, 50)), preset=preset).any()


def test_components_isolated_nodes_and_missing_attributes():
    links = sp.block_diag([np.ones((5, 5)), np.ones((4, 4)), np.zeros((3, 3))])
    words = np.eye(6)[[0] * 5 + [1] * 4 + [0, 1, 2]]
    words[[0, 5, 11]] = 0
    embedding = embed(links, words)
    assert_allclose(np.linalg.norm(embedding, axis=1), [1] * 11 + [0], atol=1e-6)
    # A node with only links, and one with only attributes, each join their own group.
    closer = embedding @ embedding[1] > embedding @ embedding[6]
    assert closer[[0, 9, 5, 10]].tolist() == [True, True, False, False]


@given(
    n=st.integers(1, 12),
    width=st.integers(0, 6),
    d=st.integers(1, 15),
    density=st.sampled_from([0, 0.2, 1]),
    filled=st.sampled_from([0, 0.3, 1]),
    exponent=st.sampled_from([0, 30, 300]),
    preset=st.sampled_from(["balanced", "paper"]),
    seed=st.integers(0, 999),
)
def test_small_odd_problems_stay_finite(n, width, d, density, filled, exponent, preset, seed):
    rng = np.random.default_rng(seed)
    links = (rng.random((n, n)) < density) * rng.lognormal(size=(n, n))
    attributes = (rng.random((n, width)) < filled) * rng.normal(size=(n, width))
    attributes *= 10 ** rng.uniform(-exponent, exponent, attributes.shape)
    model = gl.HILL(d, preset=preset, random_state=seed).fit(links, attributes=attributes)
    model.partial_fit(sp.csr_array(links), attributes)
    assert model.embedding_.shape == (2 * n, d)
    assert np.isfinite(model.embedding_).all()


def test_a_dataframe_is_aligned_by_id_and_adds_its_other_rows(network):
    ids = [f"user {i}" for i in range(600)]
    links = network.graph.adjacency.toarray()
    links[-2:] = links[:, -2:] = 0
    graph = gl.Graph(links[:-2, :-2], nodes=ids[:-2])
    counts = network.attributes.toarray()
    counts[7] = 0
    frame = pd.DataFrame(counts, index=ids).iloc[[598, *range(597, 7, -1), 599, *range(7)]]
    model = gl.HILL(8, preset="paper", random_state=0).fit(graph, attributes=frame)
    assert model.nodes_.tolist() == ids
    assert_array_equal(model.embedding_, embed(links, counts, preset="paper"))


def test_a_node_missing_from_a_dataframe_is_not_an_outlier():
    heights = pd.DataFrame({"height": [170, 171, 190, 191]}, index=list("abcd"))
    embedding = embed(gl.Graph.from_edges([], nodes=list("abcde")), heights)
    assert embedding[0] @ embedding[2] == pytest.approx(-1)
    assert not embedding[4].any()


def test_text_columns_are_one_hot_encoded(network):
    towns = np.array(["Oslo", "Lima", "Pune", "Kyiv"])[network.labels]
    frame = pd.DataFrame({"town": towns, "age": np.arange(600) % 50 + 18, "paid": towns > "M"})
    coded = pd.concat([frame[["age", "paid"]], pd.get_dummies(towns)[frame.town.unique()]], axis=1)
    expected = embed(network.graph, coded.to_numpy(float), dtype="float64")
    for form in (frame, frame.astype({"town": "category", "age": "Int64"})):
        assert_allclose(embed(network.graph, form, dtype="float64"), expected, atol=1e-9)


def test_networkx_graphs():
    club = nx.karate_club_graph()
    assert_array_equal(embed(club), embed(nx.to_scipy_sparse_array(club)))


def test_estimator_protocol(network, capsys):
    model = gl.HILL(8, random_state=0, verbose=True)
    with pytest.raises(NotFittedError):
        model.transform(None)
    assert not hasattr(model, "embedding_")
    model.fit(network.graph, network.labels)
    assert "HILL: 100%" in capsys.readouterr().err
    assert model.embedding_.flags.c_contiguous
    assert_array_equal(clone(model).fit_transform(network.graph), model.embedding_)
    links = network.graph.adjacency[:5]
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(links), model.transform(links))


def test_fitted_lam_and_rho_reproduce_the_default(network):
    model = gl.HILL(8, random_state=0).fit(network.graph)
    assert_array_equal(embed(network.graph, lam=model.lam_, rho=model.rho_), model.embedding_)
    assert (embed(network.graph, lam=0) != model.embedding_).any()
    assert (np.diff(model.objective_) < 0).all()


def test_a_failed_fit_leaves_the_last_one(network):
    model = gl.HILL(8).fit(network.graph)
    with pytest.raises(ValueError, match="negative"):
        model.fit(-PATH)
    assert len(model.embedding_) == 600


NAMED = gl.Graph.from_edges([("a", "b"), ("b", "c")])


@pytest.mark.parametrize(
    ("graph", "attributes", "options", "message"),
    [
        (PATH, [[1], [np.nan], [2]], {}, "attributes has NaN at row 1, column 0"),
        (PATH, [np.eye(3), sp.eye_array(3) * np.inf], {}, r"attributes\[1\] has infinity"),
        (NAMED, pd.DataFrame({"x": [1, None, 2]}, list("abc")), {}, "node 'b' in column 'x'"),
        (-PATH, None, {}, "negative weight -1 at row 0, column 1"),
        (PATH, np.eye(4), {}, "4 rows, but the graph has 3 nodes"),
        (PATH, np.ones(3), {}, "reshape"),
        (NAMED, np.eye(3), {}, "order .* was inferred"),
        (nx.path_graph("abc"), np.eye(3), {}, "order .* was inferred"),
        (gl.Graph.from_edges([(1, 2), (2, 3)]), np.eye(3), {}, "order .* was inferred"),
        (NAMED, pd.DataFrame(np.eye(3)), {}, "share 0 ids"),
        (gl.Graph.from_edges([(1, 2), (2, 3)]), pd.DataFrame(np.eye(3)), {}, "share 2 ids"),
        (NAMED, pd.DataFrame(np.eye(3), list("aab")), {}, "'a' more than once"),
        (PATH, pd.DataFrame({"x": [1, "2", 3]}), {}, "neither numbers nor text alone"),
        (np.empty((0, 0)), None, {}, "no nodes"),
        (PATH * 1e300, None, {"preset": "paper"}, "overflowed"),
        (PATH, None, {"preset": "best"}, "preset must be one of"),
        (PATH, None, {"d": 0}, "n_components must be at least 1"),
        (PATH, None, {"d": 2.5}, "n_components must be an integer"),
        (PATH, None, {"d": 10**13}, "Lower n_components"),
        (PATH, None, {"lam": -1}, "lam must be in"),
        (PATH, None, {"rho": 0}, "rho must be in"),
        (PATH, None, {"dtype": "int8"}, "dtype must be"),
        (PATH, None, {"init": np.ones((3, 2))}, r"init must have the shape \(3, 8\)"),
        (PATH, np.eye(3), {"attribute_weights": [1, 2]}, "a weight for each"),
        (PATH, np.eye(3), {"attribute_weights": [0]}, "all zero"),
    ],
)
def test_bad_input(graph, attributes, options, message):
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        embed(graph, attributes, **options)


def test_attributes_in_the_place_of_y_are_not_silently_ignored():
    for attributes in (np.eye(3), [np.eye(3)], np.eye(3).tolist(), {"a": np.eye(3)}):
        with pytest.raises(TypeError, match="attributes=X"):
            gl.HILL().fit(PATH, attributes)
