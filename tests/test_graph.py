import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from graphlace import Graph

DENSE = np.array([[0, 2, 0, 1], [2, 3, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]])


def dense(graph):
    return graph.adjacency.toarray()


def untidy():
    """DENSE with unsorted and repeated indices, and a stored zero."""
    return sp.csr_array(([1, 1, 1, 3, 2, 0, 1], [3, 1, 1, 1, 0, 2, 0], [0, 3, 5, 6, 7]), (4, 4))


def wide_indices():
    matrix = sp.csr_array(DENSE)
    matrix.indices, matrix.indptr = matrix.indices.astype("i8"), matrix.indptr.astype("i8")
    return matrix


FORMS = [
    *(sp.csr_array(DENSE).asformat(f) for f in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")),
    *(DENSE.astype(t) for t in ("u1", "f2", "f4", ">f8", "g", object)),
    sp.csr_matrix(DENSE),
    untidy(),
    wide_indices(),
    DENSE.tolist(),
    np.asfortranarray(DENSE),
    np.repeat(DENSE, 2, axis=1)[:, ::2],
    pd.DataFrame(DENSE)[[3, 1, 0, 2]],
    nx.from_numpy_array(DENSE),
    Graph(DENSE),
]


@pytest.mark.parametrize("form", FORMS, ids=lambda form: type(form).__name__)
def test_every_form_gives_the_same_graph(form):
    graph = Graph(form)
    assert isinstance(graph.adjacency, sp.csr_array)
    assert_array_equal(dense(graph), DENSE)
    assert graph.edges.tolist() == [[0, 1], [0, 3], [1, 1]]
    assert graph.weights.tolist() == [2, 1, 3]
    assert (graph.n_nodes, graph.n_edges, graph.directed) == (4, 3, False)


def test_repeats_in_a_narrow_type_do_not_wrap():
    matrix = sp.coo_array((np.array([200, 200], "u1"), ([0, 0], [1, 1])), (2, 2))
    assert dense(Graph(matrix))[0, 1] == 400


def test_inputs_are_neither_changed_nor_shared():
    matrix = untidy()
    Graph(matrix)
    assert_array_equal(matrix.indices, untidy().indices)
    matrix, nodes = sp.csr_array(DENSE.astype(float)), np.arange(4)
    graph = Graph(matrix, nodes)
    matrix.data[:] = matrix.indices[:] = nodes[:] = 0
    assert_array_equal(dense(graph), DENSE)
    assert_array_equal(graph.nodes, range(4))


@pytest.mark.parametrize("graph", [Graph(DENSE), pickle.loads(pickle.dumps(Graph(DENSE)))])
def test_a_graph_cannot_be_changed(graph):
    for array in (graph.adjacency.data, graph.adjacency.indices, graph.nodes):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 9
    graph.adjacency.data = np.zeros(5)
    assert_array_equal(dense(graph), DENSE)


@given(st.integers(1, 12), st.integers(0, 10**6), st.booleans())
def test_direction_is_detected(n, seed, spoil):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(-1, 2, (n, n)).astype(float)
    matrix += matrix.T
    if spoil:
        at = tuple(rng.integers(n, size=2))
        matrix[at] = rng.choice([0, -matrix[at], np.nextafter(matrix[at], 9)])
    assert Graph(matrix).directed == (matrix != matrix.T).any()


def test_a_cycle_is_directed():
    assert Graph(np.roll(np.eye(5), 1, axis=1)).directed


@given(st.lists(st.tuples(st.integers(-3, 6), st.integers(-3, 6))), st.booleans())
def test_from_edges_agrees_with_networkx(edges, directed):
    graph = Graph.from_edges(edges, directed=directed)
    reference = (nx.DiGraph if directed else nx.Graph)(edges)
    assert graph.nodes.tolist() == sorted(reference)
    assert graph.n_edges == reference.number_of_edges() == len(graph.edges)
    assert graph.edges.tolist() == sorted(graph.edges.tolist())
    assert_array_equal(dense(graph), nx.to_numpy_array(reference, sorted(reference)))
    assert_array_equal(dense(Graph(reference)), dense(graph))


@pytest.mark.parametrize(
    ("edges", "nodes"),
    [
        ([("b", "a"), ("c", "a")], ["b", "a", "c"]),
        (np.array([["007", "7"]]), ["007", "7"]),
        ([(7, "7"), (1, 7)], [7, "7", 1]),
        ([((1, 2), (0, 1))], [(1, 2), (0, 1)]),
        (np.array([[10**12, 3]]), [3, 10**12]),
        (np.array([[5.0, 2.0]]), [2, 5]),
        (np.array([[2**63 + 1, 2]], "u8"), [2**63 + 1, 2]),
        (pd.DataFrame({"from": [2**60 + 1], "to": [2.0]}), [2, 2**60 + 1]),
        (zip("xy", "yz", strict=True), ["x", "y", "z"]),
    ],
)
def test_node_order_and_ids(edges, nodes):
    assert Graph.from_edges(edges).nodes.tolist() == nodes


def test_nodes_sets_the_order_and_adds_isolated_nodes():
    order = ["z", "b", "a"]
    expected = [[0, 0, 0], [0, 0, 0], [0, 1, 0]]
    inferred = Graph.from_edges([("a", "b")], directed=True)
    for graph in (
        Graph.from_edges([("a", "b")], nodes=order, directed=True),
        Graph(nx.DiGraph([("a", "b")]), nodes=order),
        Graph(inferred, nodes=order),
    ):
        assert graph.nodes.tolist() == order
        assert_array_equal(dense(graph), expected)


def test_nodes_names_the_rows_of_an_unlabelled_graph():
    graph = Graph(Graph(DENSE).adjacency, nodes=list("wxyz"))
    assert graph.nodes[graph.edges[0]].tolist() == ["w", "x"]


def test_repeated_edges():
    both_ways = [("a", "b"), ("b", "a")]
    assert Graph.from_edges(both_ways, [2, 2]).weights.tolist() == [2]
    assert Graph.from_edges(both_ways, [2, 3], directed=True).weights.tolist() == [2, 3]
    assert Graph.from_edges(both_ways, duplicates="sum").weights.tolist() == [2]
    for rule, weight in {"sum": 5, "mean": 2.5, "max": 3, "min": 2}.items():
        assert Graph.from_edges(both_ways, [2, 3], duplicates=rule).weights.tolist() == [weight]
    for edges, weights in [(both_ways, [2, 3]), ([("a", "b")] * 2, [2, 2])]:
        with pytest.raises(ValueError, match=r"\('a', 'b'\) is listed 2 times.*duplicates="):
            Graph.from_edges(edges, weights)
    assert Graph(nx.MultiGraph(both_ways)).weights.tolist() == [2]


def test_edge_index_has_pygs_direction():
    graph = Graph.from_edge_index([[0], [1]], 3)
    assert (graph.adjacency @ [5, 0, 0]).tolist() == [0, 5, 0]
    assert graph.directed
    assert not Graph.from_edge_index([[0, 1], [1, 0]], 2).directed


def damaged(form="csr", **arrays):
    matrix = sp.csr_array(DENSE).asformat(form)
    for name, array in arrays.items():
        setattr(matrix, name, np.array(array))
    return matrix


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph(np.ones((5, 2))), "square.*from_edges"),
        (lambda: Graph(np.ones(3)), "2-D"),
        (lambda: Graph([[0, np.nan], [1, 0]]), "NaN at row 0, column 1"),
        (lambda: Graph(sp.csr_array([[0, 0], [np.inf, 0]])), "infinity at row 1, column 0"),
        (lambda: Graph(DENSE * 1j), "real numbers"),
        (lambda: Graph([["a"]]), "real numbers"),
        (lambda: Graph(np.ma.masked_equal(DENSE, 3)), "masked"),
        (lambda: Graph(np.triu(DENSE), directed=False), r"\[0, 1\] is 2.0 and \[1, 0\] is 0"),
        (lambda: Graph(DENSE, nodes=[1, 2]), "2 ids.*4 rows"),
        (lambda: Graph(DENSE, nodes=list("abca")), "'a' more than once"),
        (lambda: Graph(damaged(indices=[1, 3, 0, 1, 4])), "damaged"),
        (lambda: Graph(damaged(indices=[1, 3, 0, 1, -1])), "damaged"),
        (lambda: Graph(damaged(indices=[1, 3, 0, 1, 2**32])), "damaged"),
        (lambda: Graph(damaged(indptr=[0, 4, 2, 4, 5])), "damaged"),
        (lambda: Graph(damaged(indptr=[0, 2, 4, 4, 50])), "damaged"),
        (lambda: Graph(damaged("csc", indptr=[0, 10**8, 4, 4, 5])), "damaged"),
        (lambda: Graph(sp.coo_array((2**40, 2**40))), "limit"),
        (lambda: Graph.from_edges([(0, 1, 0.5)]), "two ids a row"),
        (lambda: Graph.from_edges(np.ones((2, 5))), "transpose"),
        (lambda: Graph.from_edges([("a", None)]), "missing id"),
        (lambda: Graph.from_edges([("a", pd.NA)]), "missing id"),
        (lambda: Graph.from_edges(np.array([[1, np.nan]])), "missing id"),
        (lambda: Graph.from_edges([(0, 1)], [1, 2]), "one value for each"),
        (lambda: Graph.from_edges([(0, 1)], [np.nan]), "weights has NaN at row 0"),
        (lambda: Graph.from_edges([(0, 7)], nodes=range(3)), "nodes lacks 7"),
        (lambda: Graph.from_edge_index([[0], [3]], 3), "node 3"),
        (lambda: Graph.from_edge_index([[0], [1]], 10**12), "limit"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()
