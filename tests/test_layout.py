import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist, pdist, squareform

import graphlace as gl
from graphlace import _core
from graphlace._checks import check_sparse

methods = pytest.mark.parametrize("method", ["neighbor", "stress", "spring"])


@pytest.mark.parametrize("spring", [False, True])
@pytest.mark.parametrize("dims", [1, 2, 3, 7])
def test_one_step_follows_the_exact_forces(spring, dims):
    rng = np.random.default_rng(0)
    start = (10 * rng.normal(size=(2000, dims))).astype("f4")
    weights = gl.neighbor_graph(start, 5, power=0).adjacency * 0.1
    gaps = start[:, None].astype(float) - start
    squares, dense = (gaps**2).sum(axis=2), weights.toarray()
    if spring:
        pulls, pushes = dense * np.sqrt(squares), 1 / (squares + np.eye(2000))
        stiffness = 2 * pulls.sum(axis=1)
    else:
        kernel = 1 / (1 + squares) - np.eye(2000)
        pulls, pushes, stiffness = (
            dense * kernel,
            2000 * kernel**2 / kernel.sum(),
            dense.sum(axis=1),
        )
    expected = 0.8 * np.einsum("ij,ijk->ik", pushes / 1.5 - pulls, gaps) / stiffness[:, None]
    moved = start.copy()
    edges = check_sparse(weights.astype("f4"), "weights")
    _core.run_forces(moved, edges, np.array([[1.5, 0, 1e18]]), spring, None)
    assert np.linalg.norm(moved - start - expected) < 0.05 * np.linalg.norm(expected)


def test_stress_reaches_a_minimum_of_kamada_and_kawais_energy():
    graph = gl.Graph(nx.to_scipy_sparse_array(nx.les_miserables_graph()))
    targets = squareform(csgraph.dijkstra(graph.lengths), checks=False)

    def energy(flat):
        return ((pdist(flat.reshape(-1, 2)) / targets - 1) ** 2).sum()

    found = gl.layout(graph, method="stress", random_state=0).ravel()
    assert energy(found) < 1.02 * minimize(energy, found, method="L-BFGS-B").fun


@pytest.mark.parametrize("side", [20, 70])  # exact, and with pivots
def test_stress_recovers_a_flat_sheet(side):
    sheet = np.random.default_rng(0).random((side**2, 2)) * [3, 1]
    found = gl.layout(gl.neighbor_graph(sheet, 30), method="stress", random_state=0)
    assert np.median(abs(pdist(found[:400]) / pdist(sheet[:400]) - 1)) < 0.02


def test_springs_come_to_rest():
    # Around a triangle, a pull of r² balances a push of 1 / r at r = 1.
    assert_allclose(pdist(gl.layout(1 - np.eye(3), method="spring", random_state=0)), 1, atol=0.01)


@methods
@pytest.mark.parametrize("dims", [1, 2, 3, 50])
def test_components_do_not_overlap(method, dims):
    parts = [nx.grid_2d_graph(8, 8), nx.star_graph(30), nx.path_graph(2), nx.complete_graph(6)]
    adjacency = sp.block_diag([*map(nx.to_scipy_sparse_array, parts), sp.eye_array(5)], "csr")
    shuffle = np.random.default_rng(0).permutation(adjacency.shape[0])
    adjacency = adjacency[shuffle][:, shuffle]
    positions = gl.layout(adjacency, dims, method, random_state=0)
    labels = csgraph.connected_components(adjacency)[1]
    assert np.isfinite(positions).all()
    for label in set(labels):
        own, others = positions[labels == label, :2], positions[labels != label, :2]
        assert not ((others >= own.min(axis=0)) & (others <= own.max(axis=0))).all(axis=1).any()


@methods
def test_linked_nodes_are_near_and_threads_change_no_bit(method):
    graph = gl.Graph(nx.to_scipy_sparse_array(nx.grid_2d_graph(60, 60)))
    first, second = (gl.layout(graph, method=method, random_state=0, n_jobs=k) for k in (1, 3))
    assert_array_equal(first, second)
    spans = np.linalg.norm(np.subtract(*first[graph.edges.T]), axis=1)
    assert spans.mean() < 0.06 * cdist(first[::7], first[::11]).mean()


@methods
def test_odd_graphs(method):
    assert gl.layout(np.empty((0, 0)), method=method).shape == (0, 2)
    assert pdist(gl.layout(np.zeros((9, 9)), method=method)).min() > 0
    arrows = np.eye(6, k=1)
    assert_array_equal(
        *(gl.layout(a, 2, method, random_state=0) for a in (arrows, arrows + arrows.T + np.eye(6)))
    )
    wild = np.diag([1e-300, 1, 1e300, 1, 1e-9], k=1)
    assert np.isfinite(gl.layout(wild, method=method)).all()
    copies = gl.layout(gl.neighbor_graph([[0], [1], [0], [5], [1], [0]], 2), method=method)
    assert len(np.unique(copies, axis=0)) == 3
    assert_array_equal(copies[[0, 0, 1]], copies[[2, 5, 4]])


def test_a_dense_graph_does_not_collapse():
    adjacency = nx.to_numpy_array(nx.gnp_random_graph(100, 0.5, seed=0))
    assert pdist(gl.layout(adjacency, random_state=0)).min() > 1e-3


def test_bad_input():
    with pytest.raises(ValueError, match="negative weight"):
        gl.layout(-np.ones((2, 2)))
    with pytest.raises(ValueError, match="method must be one of"):
        gl.layout(np.ones((2, 2)), method="round")


@pytest.mark.parametrize("method", ["neighbor", "spring", "stress"])
def test_small_components_do_not_dwarf_a_large_one(method):
    ring = [(k, (k + step) % 300) for k in range(300) for step in (1, 2)]
    small = [(300, 301), (302, 303), (303, 304), (304, 302)]
    xy = gl.layout(gl.Graph.from_edges(ring + small), 2, method, random_state=0)
    assert np.ptp(xy[:300], axis=0).max() > 0.5 * np.ptp(xy, axis=0).max()
