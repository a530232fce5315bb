"""What the default embedding is good for."""

import numpy as np
import pytest
import scipy.sparse as sp

import graphlace as gl
from bench import data
from bench import hill as benchmark


def accuracy(graph, attributes, labels, d=32, **options):
    embedding = gl.HILL(d, random_state=0, **options).fit_transform(graph, attributes=attributes)
    return gl.metrics.node_classification(embedding, labels).micro_f1


def no_links(n):
    return sp.csr_array((n, n))


def test_links_and_attributes_beat_either_alone():
    graph, counts, labels = gl.datasets.make_attributed_network(2000, random_state=1)
    alone = accuracy(graph, None, labels), accuracy(no_links(2000), counts, labels)
    both = accuracy(graph, counts, labels)
    assert both > max(alone) + 0.05
    assert accuracy(graph, counts, labels, max_iter=30) > both - 0.02


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng: rng.normal(size=(600, 10)),
        lambda rng: rng.random((600, 10)),
        lambda rng: rng.normal(size=(600, 1)),
        lambda rng: rng.normal(size=(600, 300)),
        lambda rng: rng.poisson(0.05, (600, 500)),
        lambda rng: rng.normal(size=(600, 4)) @ rng.normal(size=(4, 200)),
        lambda rng: np.ones((600, 3)),
        lambda rng: np.zeros((600, 3)),
    ],
)
def test_links_count_beside_useless_attributes(network, noise):
    graph, _, labels = network
    attributes = noise(np.random.default_rng(0))
    assert accuracy(graph, attributes, labels, 100) > accuracy(graph, None, labels, 100) - 0.05


@pytest.mark.parametrize("width", [1, 3, 200])
def test_measurements_count_beside_useless_links(network, width):
    graph, _, labels = network
    rng = np.random.default_rng(0)
    labels = rng.permutation(labels)
    attributes = (labels[:, None] + rng.normal(0, 0.1, (600, width))) * rng.lognormal(0, 5, width)
    assert accuracy(graph, attributes + 1e3 * attributes.std(axis=0), labels) > 0.9


def test_principal_components_are_not_whitened():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    components = rng.normal(size=(600, 200))
    components[:, 0] += 8 * labels
    assert accuracy(no_links(600), components, labels, 4) > 0.98


def test_a_measurement_among_counts_does_not_drown_them(network):
    _, counts, labels = network
    income = np.random.default_rng(0).lognormal(11, 1, (600, 1))
    mixed = sp.hstack([counts, income])
    assert accuracy(no_links(600), mixed, labels) > accuracy(no_links(600), counts, labels) - 0.03


def test_direction_tells_senders_from_receivers():
    rng = np.random.default_rng(0)
    linked = np.triu(rng.random((300, 300)) < 0.1, 1)
    labels = rng.integers(2, size=300)
    # The symmetrised graph is random; only the directions follow the labels.
    flip = labels[:, None] > labels
    arrows = (linked & ~flip) | (linked & flip).T
    ignoring_direction = accuracy(arrows, None, labels, direction_weight=0)
    assert accuracy(arrows, None, labels) > ignoring_direction + 0.2


def test_edge_weights_count():
    labels = np.arange(200) % 2
    linked = np.triu(np.random.default_rng(0).random((200, 200)) < 0.2, 1)
    weights = (linked | linked.T) * np.where(labels[:, None] == labels, 10, 1)
    assert accuracy(weights, None, labels) > 0.95
    assert accuracy(weights > 0, None, labels) < 0.65


def test_attribute_weights_choose_between_matrices(network):
    _, counts, labels = network
    both = [counts, counts[np.random.default_rng(0).permutation(600)]]
    scores = [
        accuracy(no_links(600), both, labels, 4, attribute_weights=w) for w in ([9, 1], [1, 9])
    ]
    assert scores[0] > accuracy(no_links(600), counts, labels, 4) - 0.05
    assert scores[1] < 0.4


@pytest.mark.parametrize(
    ("name", "target"),
    [("BlogCatalog", 0.95), ("Flickr", 0.90), ("Cora", 0.87), ("Citeseer", 0.755)],
)
def test_the_default_on_real_networks(name, target):
    assert benchmark.score(data.network(name)) >= target


@pytest.mark.parametrize("mode", ["attributes", "links"])
@pytest.mark.parametrize("name", ["BlogCatalog", "Flickr"])
def test_the_paper_preset_gives_the_published_figures(name, mode):
    found = benchmark.score(data.network(name), mode, preset="paper", **benchmark.AUTHORS[name])
    assert found == pytest.approx(benchmark.PUBLISHED[name, mode][-1], abs=0.01)
