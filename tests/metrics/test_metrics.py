import itertools

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.stats import pearsonr
from sklearn.metrics.pairwise import cosine_similarity

import graphlace as gl
from graphlace import metrics


def test_classification_reaches_the_bayes_rate_at_any_column_scale():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=3000)
    rows = rng.normal(size=(3000, 2)) + np.outer(2 * labels, [1, 0])
    scores = metrics.node_classification(rows * [1e-6, 1e6], labels)
    assert scores.micro_f1 == pytest.approx(0.841, abs=0.02)  # the normal CDF at 1


def test_macro_f1_notices_a_missed_small_class():
    labels = np.arange(1000) % 10 == 0
    scores = metrics.node_classification(np.zeros((1000, 1)), labels)
    assert scores.micro_f1 == pytest.approx(0.9)
    assert scores.macro_f1 == pytest.approx(0.9 / 1.9, abs=0.005)


def test_folds_test_every_node_once_and_never_train_on_it():
    labels, folds = np.arange(200) % 2, []

    def embed(train, test):
        folds.append((train, test))
        return labels[train, None], labels[test, None]

    metrics.node_classification(embed, labels, train_fraction=0.25)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    assert all(len(set(train) - set(test)) == len(train) == 40 for train, test in folds)


@pytest.mark.parametrize("directed", [False, True])
def test_split_edges(directed):
    weights = sp.random_array((30, 30), density=0.3, rng=0).toarray()
    weights = weights if directed else weights + weights.T
    split = metrics.split_edges(gl.Graph(weights, nodes=range(5, 35)), 0.2)
    expected = weights.copy()
    expected[tuple(split.held_out.T)] = expected[tuple(split.held_out.T[::-1])] = 0
    np.testing.assert_array_equal(split.train.adjacency.toarray(), expected)
    assert split.train.nodes.tolist() == list(range(5, 35))
    either = weights + weights.T
    assert len(split.held_out) == len(split.unlinked) == round(0.2 * np.triu(either > 0, 1).sum())
    assert either[tuple(split.held_out.T)].all()
    assert not (either + np.eye(30))[tuple(split.unlinked.T)].any()


def test_link_auc_is_the_share_of_pairs_ranked_rightly(network):
    split = metrics.split_edges(network.graph, 0.02)
    rows = np.random.default_rng(0).normal(size=(600, 4)) + np.eye(4)[network.labels]
    cosines = cosine_similarity(rows)
    pairs = itertools.product(cosines[tuple(split.held_out.T)], cosines[tuple(split.unlinked.T)])
    assert metrics.link_auc(rows, split) == pytest.approx(np.mean([a > b for a, b in pairs]))


def test_link_prediction_finds_structure_and_does_not_leak(network):
    knowing_the_classes = metrics.link_auc(
        np.eye(4)[network.labels], metrics.split_edges(network.graph)
    )
    auc = metrics.link_prediction(gl.HILL(4, random_state=0), *network[:2])
    assert auc > knowing_the_classes - 0.02 > 0.6
    linked = np.triu(np.random.default_rng(0).random((500, 500)) < 0.03, 1)
    auc = metrics.link_prediction(gl.HILL(random_state=0), linked | linked.T)
    assert auc == pytest.approx(0.5, abs=0.06)


def exact_correlation(graph, attributes):
    upper = np.triu_indices(graph.n_nodes, 1)
    weights, cosines = graph.adjacency.toarray()[upper], cosine_similarity(attributes)[upper]
    top = np.argsort(-cosines)[: int(np.ceil(0.01 * (len(cosines) - 1)))]
    return pearsonr(weights, cosines).statistic, np.count_nonzero(weights[top])


def test_correlation_is_exact_on_a_small_graph():
    rng = np.random.default_rng(0)
    attributes = rng.normal(size=(150, 5))
    weights = np.triu((cosine_similarity(attributes) > rng.random((150, 150))) * rng.random(150), 1)
    graph = gl.Graph(weights + weights.T)
    result = metrics.attribute_correlation(graph, attributes)
    assert (result.correlation, result.shared) == pytest.approx(
        exact_correlation(graph, attributes)
    )


def test_sampled_correlation_is_close(network):
    result = metrics.attribute_correlation(*network[:2], n_pairs=3000)
    assert result.correlation == pytest.approx(exact_correlation(*network[:2])[0], rel=0.15)
    assert result.p_value < 1e-6
    assert result.shared > result.random_shared.max()


def test_p_values_are_uniform_without_correlation():
    graph = gl.datasets.make_attributed_network(80, random_state=0).graph
    rng = np.random.default_rng(0)
    tests = [
        metrics.attribute_correlation(graph, rng.random((80, 4)), random_state=s)
        for s in range(100)
    ]
    assert np.mean([test.p_value < 0.2 for test in tests]) == pytest.approx(0.2, abs=0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.node_classification(np.ones((9, 2)), [0, 1] * 5), "9 rows.*10"),
        (lambda: metrics.node_classification(np.ones((9, 2)), [0] * 9), "fewer than two classes"),
        (lambda: metrics.split_edges(np.ones((4, 4))), "both linked and unlinked"),
        (lambda: metrics.link_prediction(np.eye(3), np.eye(3)), "already seen"),
        (lambda: metrics.attribute_correlation(np.eye(3), np.eye(3)), "no links"),
        (lambda: metrics.attribute_correlation(np.eye(4, k=1), np.ones((4, 2))), "no correlation"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
