import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import graphlace as gl
from graphlace import filters
from tests.filters.dense import assert_near, noise, operator, path, random_weights

WEIGHTS, SIGNAL = random_weights(40, density=0.15) * (1 - np.eye(40)), noise(40, 3)


def test_dirichlet_energy_sums_over_edges_and_shows_over_smoothing():
    gaps = ((SIGNAL[:, None] - SIGNAL) ** 2).sum(axis=2)
    energy = filters.dirichlet_energy(WEIGHTS, SIGNAL, "laplacian")
    assert energy == pytest.approx((WEIGHTS * gaps).sum() / 2)
    hops = filters.sgc(60).features(WEIGHTS, SIGNAL)[::10]
    energies = [filters.dirichlet_energy(WEIGHTS, hop, self_loops=True) for hop in hops]
    assert (np.diff(energies) < 0).all()
    assert energies[-1] < 1e-6 * energies[0]


def test_cuts():
    graph, side = nx.from_numpy_array(WEIGHTS), range(15)
    labels = ["left"] * 15 + ["right"] * 25
    cut = nx.cut_size(graph, side, weight="weight")
    assert filters.ratio_cut(WEIGHTS, labels) == pytest.approx(cut * (1 / 15 + 1 / 25))
    expected = nx.normalized_cut_size(graph, side, weight="weight")
    assert filters.normalized_cut(WEIGHTS, labels) == pytest.approx(expected)
    assert filters.normalized_cut(np.zeros((2, 2)), [0, 1]) == 0


def test_denoise():
    expected = np.linalg.solve(np.eye(40) + 3 * operator(WEIGHTS, "laplacian"), SIGNAL)
    assert_near(filters.denoise(WEIGHTS, SIGNAL, 3), expected, 1e-8)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("restarts", [None, {3: 1, 8: 5}])
def test_pagerank_with_dangling_nodes(directed, restarts):
    weights = random_weights(40, density=0.04, directed=directed)
    assert not weights.any(axis=1).all()
    graph = nx.from_numpy_array(weights, create_using=nx.DiGraph)
    expected = nx.pagerank(graph, 0.8, restarts, max_iter=1000, tol=1e-14)
    found = filters.pagerank(weights, 0.2, restarts and pd.Series(restarts))
    assert_near(np.asarray(found), np.array(list(expected.values())), 1e-9)


def test_interpolation_keeps_known_values_and_averages_neighbours():
    weights = sp.block_diag([WEIGHTS + path(40), path(2)]).toarray()
    signal = np.vstack([SIGNAL + 100, np.full((2, 3), np.nan)])
    signal[:40][noise(40, 3, seed=4) > 0] = np.nan
    signal[:, 2] = signal[:, 0] * 2
    filled, missing = filters.interpolate(weights, signal), np.isnan(signal)
    np.testing.assert_array_equal(filled[~missing], signal[~missing])
    assert_near((operator(weights, "random_walk") @ filled)[missing], filled[missing])
    assert_near(filled[-1], np.nanmean(signal, axis=0))
    with pytest.raises(ValueError, match="no known value"):
        filters.interpolate(path(2), [np.nan] * 2)


def test_labelled_input_may_leave_nodes_out():
    graph = gl.Graph.from_edges(zip("abc", "bcd", strict=True))
    filled = filters.interpolate(graph, pd.Series({"d": 6, "a": 0}))
    assert filled.round(9).to_dict() == {"a": 0, "b": 2, "c": 4, "d": 6}
    for first, last in [("x", "y"), (4, 5)]:
        labels = filters.propagate_labels(graph, pd.Series({"d": last, "a": first}))
        assert labels.to_dict() == {"a": first, "b": first, "c": last, "d": last}


def test_label_propagation_follows_its_formula():
    weights, labels = WEIGHTS + path(40), np.r_[np.arange(9) % 3, np.full(31, -1)]
    system = np.eye(40) - 0.7 * operator(weights, "normalized_adjacency")
    expected = np.linalg.solve(system, labels[:, None] == np.arange(3)).argmax(axis=1)
    found = filters.propagate_labels(weights, labels, 0.3)
    assert found.tolist() == labels[:9].tolist() + expected[9:].tolist()


def test_labels_reach_far_nodes_but_not_other_components():
    labels = ["left", *[None] * 998, "right", None]
    found = filters.propagate_labels(sp.block_diag([path(1000), [[0]]]), labels)
    assert found.tolist() == ["left"] * 500 + ["right"] * 500 + [None]
