import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal

import graphlace as gl
from bench import nn as benchmark
from graphlace import nn
from graphlace.nn._networks import NETWORKS

TRAIN, VALIDATION = np.arange(120), np.arange(120, 200)


def fit(graph, X, y, name="gcn", train=TRAIN, validation=VALIDATION, **options):
    model = nn.NodeClassifier(name, **{"max_epochs": 60, "random_state": 0} | options)
    return model.fit(graph, attributes=X, y=y, train=train, validation=validation)


@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_learns(network, name):
    model = fit(*network, name)
    assert (model.predict() == network.labels)[200:].mean() > (0.5 if name == "mlp" else 0.7)
    assert model.validation_accuracy_ == pytest.approx(
        (model.predict() == network.labels)[VALIDATION].mean()
    )
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(), model.predict())


@pytest.mark.parametrize("name", ["gprgnn", "rationalnet", "chebnet"])
def test_learned_filters_find_that_linked_nodes_differ(name):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    graph = gl.Graph.from_edges(2 * rng.integers(300, size=(3000, 2)) + [0, 1], nodes=range(600))
    model = fit(graph, rng.normal(size=(600, 4)) + 0.4 * y[:, None], y, name, max_epochs=150)
    assert (model.predict() == y)[200:].mean() > 0.85
    if name != "chebnet":
        assert abs(model.filter_.response(-0.95)) > abs(model.filter_.response(0))


def test_only_the_given_labels_count_and_the_seed_decides(network):
    graph, X, y = network
    state, expected = torch.get_rng_state(), fit(*network).predict_proba()
    assert torch.equal(state, torch.get_rng_state())
    hidden = np.where(np.arange(600) < 200, y, 99)
    assert_array_equal(fit(graph, X.toarray(), hidden).predict_proba(), expected)
    index, mask = torch.tensor(np.array(graph.adjacency.nonzero())), torch.arange(600) < 120
    assert_array_equal(fit(index, X, torch.tensor(y), train=mask).predict_proba(), expected)
    assert (fit(*network, random_state=1).predict_proba() != expected).any()


def test_ids_text_labels_and_no_validation_nodes(network):
    names = np.array([f"n{k}" for k in range(600)], object)
    graph = gl.Graph.from_edges(names[network.graph.edges], directed=True)
    X = pd.DataFrame(network.attributes.toarray(), names).iloc[::-1]
    y = pd.Series(np.array(list("abcd"))[network.labels], names)
    model = fit(graph, X, y[:200], "bernnet", None, None)
    assert (model.predict() == y[model.nodes_]).mean() > 0.75
    assert fit(graph, X, y, "gcn", y.index[:50], y.index[50:90]).classes_.tolist() == list("abcd")
    with pytest.raises(ValueError, match="y has no ids"):
        fit(graph, X, network.labels)


def test_links_alone_and_early_stopping(network):
    model = fit(network.graph, None, network.labels, "appnp", max_epochs=5000, patience=10)
    assert model.n_iter_ < 1000
    assert (model.predict() == network.labels)[200:].mean() > 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "gat"}, "name must be one of"),
        ({"train": [0, 130]}, "share the nodes 130"),
        ({"train": [600]}, "not among the 600"),
        ({"train": [0.5]}, "row numbers"),
        ({"dropout": 1}, "rate must be in"),
    ],
)
def test_bad_input(network, options, message):
    with pytest.raises(ValueError, match=message):
        fit(*network, **options)


@pytest.mark.parametrize("name", ["gcn", "appnp"])
def test_cora(name):
    assert benchmark.planetoid_accuracy(name, "Cora", 0) > benchmark.PUBLISHED[name]["Cora"] - 1.5


def test_a_weak_signal_is_not_decayed_away():
    graph, X, y = gl.datasets.make_attributed_network(1500, random_state=0)
    assert (fit(graph, X, y, max_epochs=200).predict() == y)[200:].mean() > 0.55
