import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.neighbors import NearestCentroid

import graphlace as gl

presets = pytest.mark.parametrize("preset", ["balanced", "paper"])
OLD, NEW = slice(0, 500), slice(500, 600)


def fitted(network, with_attributes=True, **options):
    attributes = network.attributes[OLD] if with_attributes else None
    model = gl.HILL(8, **{"random_state": 0, "dtype": "float64"} | options)
    return model.fit(network.graph.adjacency[OLD, OLD], attributes=attributes)


def new_nodes(network):
    return network.graph.adjacency[NEW, OLD], network.attributes[NEW]


@presets
@pytest.mark.parametrize("with_attributes", [True, False])
@pytest.mark.parametrize("max_iter", [None, 8])
def test_new_nodes_are_classified_about_as_well_as_fitted_ones(
    network, preset, with_attributes, max_iter
):
    model = fitted(network, with_attributes, preset=preset, max_iter=max_iter)
    links, attributes = new_nodes(network)
    classifier = NearestCentroid().fit(model.embedding_, network.labels[OLD])
    embedding = model.transform(links, attributes if with_attributes else None)
    # The bar is what the same nodes score when they take part in the fit.
    whole = clone(model).fit_transform(
        network.graph, attributes=network.attributes if with_attributes else None
    )
    reference = NearestCentroid().fit(whole[OLD], network.labels[OLD])
    bar = reference.score(whole[NEW], network.labels[NEW]) - 0.1
    assert classifier.score(embedding, network.labels[NEW]) > bar > 0.4


def test_the_paper_preset_gives_a_fitted_nodes_twin_its_row(network):
    model = fitted(network, preset="paper", max_iter=3)
    twins = model.transform(network.graph.adjacency[OLD, OLD], network.attributes[OLD])
    assert_allclose(twins, model.embedding_, atol=1e-7)


def test_the_default_puts_a_fitted_nodes_twin_beside_it(network):
    model = fitted(network)
    twins = model.transform(network.graph.adjacency[OLD, OLD], network.attributes[OLD])
    assert np.quantile((twins * model.embedding_).sum(axis=1), 0.05) > 0.98


@presets
def test_a_node_does_not_depend_on_its_batch(network, preset):
    links, counts = new_nodes(network)
    dense = np.random.default_rng(0).normal(size=(600, 5))
    model = gl.HILL(8, preset=preset, dtype="float64", random_state=0)
    model.fit(network.graph.adjacency[OLD, OLD], attributes=[network.attributes[OLD], dense[OLD]])
    together = model.transform(links, [counts, dense[NEW]])
    for rows in ([3], [99, 0], []):
        alone = model.transform(
            links[rows], [counts[rows].toarray(), sp.csr_array(dense[NEW][rows])]
        )
        assert_allclose(alone, together[rows], atol=1e-12)


@presets
def test_partial_fit_appends_what_transform_gives_and_moves_nothing(network, preset):
    model = fitted(network, preset=preset)
    links, attributes = new_nodes(network)
    before, expected = model.embedding_.copy(), model.transform(links, attributes)
    assert model.partial_fit(links, attributes) is model
    assert_array_equal(model.embedding_, np.vstack([before, expected]))
    assert model.nodes_.tolist() == list(range(600))
    widened = sp.hstack([links, sp.csr_array((100, 100))])
    for same in (model, pickle.loads(pickle.dumps(model))):
        assert_allclose(same.transform(widened, attributes), expected, atol=1e-12)


@presets
def test_later_nodes_learn_from_added_ones(network, preset):
    model = fitted(network, with_attributes=False, preset=preset)
    classifier = NearestCentroid().fit(model.embedding_, network.labels[OLD])
    model.partial_fit(new_nodes(network)[0])
    # One node for each class, linked to that class's added nodes and to no fitted one.
    pairs = [(f"class {label}", 500 + k) for k, label in enumerate(network.labels[NEW])]
    model.partial_fit(pairs, nodes=[f"class {label}" for label in range(4)])
    assert model.nodes_[-5:].tolist() == [599, "class 0", "class 1", "class 2", "class 3"]
    assert classifier.predict(model.embedding_[-4:]).tolist() == [0, 1, 2, 3]


def test_appending_does_not_copy_the_model_each_time(network):
    model = fitted(network, with_attributes=False).partial_fit([(-1, 0)], nodes=[-1])
    before = model.embedding_
    for node in range(-2, -50, -1):
        model.partial_fit([(node, node + 1)], nodes=[node])
    assert np.shares_memory(before, model.embedding_)


def test_pairs_and_frames_equal_matrices(network):
    ids = np.array([f"n{i}" for i in range(600)], object)
    frame = pd.DataFrame(network.attributes.toarray(), index=ids)
    graph = gl.Graph(network.graph.adjacency[OLD, OLD], nodes=ids[OLD])
    model = gl.HILL(8, random_state=0).fit(graph, attributes=frame[OLD])
    links = new_nodes(network)[0].tocoo()
    links.data = np.arange(1.0, links.nnz + 1)
    pairs = np.column_stack([ids[NEW][links.row], ids[links.col]])
    pairs[::2] = pairs[::2, ::-1]
    expected = model.transform(links.toarray(), network.attributes[NEW])
    shuffled = frame.iloc[::-1, ::-1]
    assert_array_equal(
        model.transform(pairs, shuffled, nodes=ids[NEW], weights=links.data), expected
    )
    assert_array_equal(model.transform(pairs, frame[NEW], weights=links.data), expected)
    assert_array_equal(model.transform(None, frame[NEW]), model.transform(links * 0, frame[NEW]))


def test_direction():
    graph = gl.datasets.make_attributed_network(200, directed=True, random_state=0).graph
    model = gl.HILL(8, preset="paper", dtype="float64", random_state=0).fit(graph)
    out, into = graph.adjacency, graph.adjacency.T
    assert_allclose(model.transform(out, in_links=into), model.embedding_, atol=1e-7)
    one_hot = np.eye(200)
    from_pairs = model.transform([("x", 3), (5, "x")], nodes=["x"])
    assert_array_equal(from_pairs, model.transform(one_hot[[3]], in_links=one_hot[[5]]))
    assert (from_pairs != model.transform([(3, "x"), ("x", 5)], nodes=["x"])).any()


def test_an_unseen_category_counts_as_none():
    frame = pd.DataFrame({"town": list("aabbcc")})
    model = gl.HILL(4).fit(sp.csr_array((6, 6)), attributes=frame)
    embedding = model.transform(None, pd.DataFrame({"town": ["z", "b"]}, index=[6, 7]))
    assert_allclose(embedding, [np.zeros(4), model.embedding_[2]], atol=1e-3)


def test_links_within_a_batch_are_ignored_with_a_warning(network):
    model = fitted(network, with_attributes=False)
    expected = model.transform([("x", 1), ("y", 2)], nodes=["x", "y"])
    with pytest.warns(UserWarning, match="join two new nodes"):
        found = model.transform([("x", 1), ("y", 2), ("x", "y")], nodes=["x", "y"])
    assert_array_equal(found, expected)


ROW, WORDS = np.ones((1, 500)), np.ones((1, 400))


@pytest.mark.parametrize(
    ("links", "attributes", "options", "message"),
    [
        (ROW[:, 1:], WORDS, {}, "499 columns.*500 nodes"),
        (ROW, WORDS[:, 1:], {}, "399 columns.*400 in fit"),
        (ROW, np.ones((2, 400)), {}, "2 rows, but there are 1 new nodes"),
        (ROW, None, {}, "same 1 matrices as in fit"),
        (-ROW, WORDS, {}, "negative weight"),
        (ROW * np.nan, WORDS, {}, "links has NaN"),
        (ROW, WORDS, {"nodes": [3]}, "already fitted"),
        (ROW, WORDS, {"in_links": ROW}, "for directed graphs"),
        ([("x", 1)], WORDS, {}, "together with nodes="),
        ([("x", "q")], WORDS, {"nodes": ["x"]}, "'q', which are neither"),
        ([(1, 2)], WORDS, {"nodes": ["x"]}, "two fitted nodes"),
        ([("x", 1)] * 2, WORDS, {"nodes": ["x"], "weights": [1, 2]}, r"\('x', 1\) is listed 2"),
    ],
)
def test_bad_input_changes_nothing(network, links, attributes, options, message):
    model = fitted(network)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(links, attributes, **options)
    assert len(model.partial_fit(ROW, WORDS).nodes_) == 501
