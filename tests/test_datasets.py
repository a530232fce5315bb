import numpy as np
import pytest

from graphlace.datasets import make_attributed_network


@pytest.mark.parametrize("signal", [0, 0.5, 1])
def test_link_signal_sets_the_share_of_links_within_a_class(signal):
    graph, _, labels = make_attributed_network(4000, link_signal=signal, random_state=0)
    within = np.mean(np.equal(*labels[graph.edges].T))
    assert within == pytest.approx(signal + (1 - signal) / 6, abs=0.02)
    assert graph.n_edges == pytest.approx(4000 * 14 / 2, rel=0.06)


def test_pure_attribute_signal_gives_each_class_its_own_words():
    _, counts, labels = make_attributed_network(300, attribute_signal=1, random_state=0)
    assert (counts.sum(axis=1) == 40).all()
    assert ((np.eye(6)[labels].T @ counts > 0).sum(axis=0) <= 1).all()


def test_seed_and_direction():
    first, second = (make_attributed_network(100, directed=True, random_state=1) for _ in range(2))
    assert first.graph.directed
    np.testing.assert_array_equal(first.graph.edges, second.graph.edges)
    assert (first.attributes != second.attributes).nnz == 0


def test_an_impossible_size_is_refused():
    with pytest.raises(MemoryError, match="Lower n_nodes"):
        make_attributed_network(10**9, words_per_node=10**5)
