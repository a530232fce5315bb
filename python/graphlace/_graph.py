"""The graph type that every area takes."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from . import _core
from ._checks import check_integer, check_size, check_sparse, is_instance, to_scipy
from ._edge_lists import edge_matrix
from ._ids import IdIndex, as_ids, counts_from, number_ids, pair_ids, preview, unique_ids
from ._runtime import require_memory
from ._types import Array, Csr


class Graph:
    """An immutable weighted graph.

    Parameters
    ----------
    adjacency : sparse matrix, 2-D array, DataFrame, NetworkX graph or Graph
        ``adjacency[i, j]`` is the weight of the edge from node i to node j; zero is no edge.
        A DataFrame's index and columns are the ids.
    nodes : sequence of hashable, optional
        The id of each row, by default 0 to n - 1. For an input that has ids, their order.
    directed : bool, optional
        By default the graph is directed if the matrix is not symmetric.

    Examples
    --------
    >>> import graphlace as gl
    >>> graph = gl.Graph.from_edges([("ada", "bo"), ("bo", "cy"), ("bo", "ada")])
    >>> graph
    Graph(3 nodes, 2 edges, undirected)
    >>> graph.nodes[graph.edges].tolist()
    [['ada', 'bo'], ['bo', 'cy']]
    """

    _order_inferred: bool  # the user never stated the order, and the ids are not 0 to n - 1

    _lengths: Array | None = None  # of each entry, in a graph that was built from points

    def __init__(
        self, adjacency: Any, nodes: Iterable[Any] | None = None, directed: bool | None = None
    ) -> None:
        if directed not in (None, True, False):
            raise TypeError(f"directed must be True, False or None, not {directed!r}.")
        ids = None if nodes is None else unique_ids(nodes, "nodes")
        order_inferred = False
        if isinstance(adjacency, Graph):
            order_inferred = ids is None and adjacency._order_inferred
            ids = adjacency.nodes if ids is None else ids
            directed = adjacency.directed if directed is None else directed
            if adjacency._lengths is not None:
                self._lengths = (
                    _reorder(adjacency.lengths, adjacency.nodes, adjacency.nodes, ids).tocsr().data
                )
            adjacency = _reorder(adjacency.adjacency, adjacency.nodes, adjacency.nodes, ids)
        elif is_instance(adjacency, "networkx", "Graph"):
            order_inferred = ids is None
            directed = adjacency.is_directed() if directed is None else directed
            adjacency, ids = _from_networkx(adjacency, ids)
        elif is_instance(adjacency, "pandas", "DataFrame"):
            adjacency, ids = _from_frame(adjacency, ids)

        csr = check_sparse(adjacency, "adjacency")
        n_nodes = csr.shape[0]
        if n_nodes != csr.n_cols:
            raise ValueError(
                f"adjacency must be square, but its shape is {csr.shape}. "
                "For a list of edges, use Graph.from_edges."
            )
        if ids is not None and len(ids) != n_nodes:
            raise ValueError(f"nodes has {len(ids)} ids, but adjacency has {n_nodes} rows.")
        if not directed and not _core.is_symmetric(csr):
            if directed is not None:
                _refuse_asymmetric(csr)
            directed = True

        self._csr = Csr(csr.offsets.copy(), csr.indices.copy(), csr.values.astype(float), n_nodes)
        self._nodes = np.arange(n_nodes) if ids is None else ids.copy()
        self._directed = bool(directed)
        self._with_inferred_order(order_inferred)._freeze()

    @classmethod
    def from_edges(
        cls,
        edges: Any,
        weights: Any = None,
        nodes: Iterable[Any] | None = None,
        directed: bool = False,
        duplicates: str = "error",
    ) -> Self:
        """Build a graph from pairs of ids.

        Parameters
        ----------
        edges : (m, 2) array, DataFrame or iterable of pairs
            Ids of any hashable kind, as (source, target).
        weights : (m,) array, optional
        nodes : sequence of hashable, optional
            Every node, in the order of the rows. Without it, integer ids are sorted and others
            keep their order of first appearance.
        directed : bool
        duplicates : {"error", "sum", "mean", "max", "min"}
            How to combine the weights of a repeated edge. With "error", unweighted repeats are
            one edge, as is an undirected pair listed once each way with one weight, and any
            other repeat is refused. "sum" without weights counts the repeats.
        """
        ids, ends = number_nodes(pair_ids(edges, "edges"), nodes)
        return cls._from_numbered(ends, weights, ids, directed, duplicates, nodes is None)

    @classmethod
    def from_edge_index(
        cls, edge_index: Any, n_nodes: int, weights: Any = None, duplicates: str = "error"
    ) -> Self:
        """Build a graph from PyG's (2, m) array of sources and targets.

        In PyG the target of an edge gathers from its source, and here a row gathers from its
        columns, so the edge (s, t) becomes ``adjacency[t, s]``. The graph is directed unless
        every edge is listed both ways. `weights` and `duplicates` are as in `from_edges`.
        """
        n_nodes = check_integer(n_nodes, "n_nodes", 0)
        check_size(n_nodes, "n_nodes")
        require_memory(32 * n_nodes, f"A graph of {n_nodes:,} nodes", "Check n_nodes.")
        index = np.asarray(edge_index)
        if index.ndim != 2 or len(index) != 2 or (index.size and index.dtype.kind not in "iu"):
            raise ValueError(
                f"edge_index must be a (2, m) array of integers, not {index.shape} {index.dtype}."
            )
        outside = index[(index < 0) | (index >= n_nodes)]
        if len(outside):
            raise ValueError(f"edge_index names node {outside[0]}, but n_nodes is {n_nodes}.")
        matrix = edge_matrix(index[::-1].T, weights, n_nodes, True, duplicates, int)
        return cls._of(matrix, np.arange(n_nodes), not _core.is_symmetric(matrix))

    @classmethod
    def _from_numbered(
        cls, ends: Array, weights: Any, ids: Array, directed: Any, duplicates: str, inferred: bool
    ) -> Self:
        if directed not in (True, False):
            raise TypeError(f"directed must be True or False, not {directed!r}.")
        matrix = edge_matrix(ends.reshape(-1, 2), weights, len(ids), directed, duplicates, ids.item)
        return cls._of(matrix, ids.copy(), bool(directed))._with_inferred_order(inferred)

    @classmethod
    def _from_lengths(cls, lengths: Csr, weights: Array, nodes: Any) -> Self:
        ids = np.arange(lengths.n_cols) if nodes is None else unique_ids(nodes, "The index")
        return cls._of(lengths._replace(values=weights), ids, False, lengths.values)

    @classmethod
    def _of(cls, csr: Csr, ids: Array, directed: bool, lengths: Array | None = None) -> Self:
        """Takes over arrays that need no checking."""
        graph = cls.__new__(cls)
        graph._csr, graph._nodes, graph._directed, graph._lengths = csr, ids, directed, lengths
        graph._order_inferred = False
        graph._freeze()
        return graph

    @property
    def adjacency(self) -> Any:
        """The weights, as a read-only `scipy.sparse.csr_array`."""
        return _read_only(self._csr)

    @property
    def lengths(self) -> Any:
        """The edges' lengths, in the pattern of `adjacency`.

        They are the distances if the graph was built from points, with explicit zeros between
        equal points, and otherwise the inverses of the weights.
        """
        values = 1 / self._csr.values if self._lengths is None else self._lengths.view()
        return _read_only(self._csr._replace(values=values))

    @property
    def nodes(self) -> Array:
        """The id of each row."""
        return self._nodes.view()

    @property
    def n_nodes(self) -> int:
        return len(self._nodes)

    @property
    def directed(self) -> bool:
        return self._directed

    @property
    def edges(self) -> Array:
        """The (n_edges, 2) row numbers, sorted; an undirected pair once, as (low, high)."""
        sources, listed = self._listed_entries()
        return np.column_stack([sources[listed], self._csr.indices[listed]])

    @property
    def weights(self) -> Array:
        """The weight of each row of `edges`."""
        return self._csr.values[self._listed_entries()[1]]

    @property
    def n_edges(self) -> int:
        entries = len(self._csr.values)
        if self._directed:
            return entries
        return (entries + int(np.count_nonzero(self.adjacency.diagonal()))) // 2

    def __repr__(self) -> str:
        kind = "directed" if self._directed else "undirected"
        return f"Graph({self.n_nodes:,} nodes, {self.n_edges:,} edges, {kind})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._freeze()

    def _freeze(self) -> None:
        self._cache: dict[Any, Any] = {}  # what other areas prepare for this graph
        for array in (*self._csr[:3], self._nodes, self._lengths):
            if array is not None:
                array.flags.writeable = False

    def _keep_edges(self, keep: Array) -> "Graph":
        """The same nodes, with only the chosen rows of `edges`."""
        ends, weights = self.edges[keep], self.weights[keep]
        return self._from_numbered(
            ends, weights, self._nodes, self._directed, "error", self._order_inferred
        )

    def _nodes_only(self) -> "Graph":
        """The nodes without the edges, for what must outlive the graph or be kept by it."""
        graph = Graph.__new__(Graph)
        offsets = np.zeros(self.n_nodes + 1, np.int64)
        empty = Csr(offsets, np.empty(0, np.int32), np.empty(0), self.n_nodes)
        graph.__setstate__(self.__getstate__() | {"_csr": empty, "_lengths": None})
        return graph

    def _with_inferred_order(self, inferred: bool) -> Self:
        self._order_inferred = inferred and not counts_from(self._nodes)
        return self

    def _listed_entries(self) -> tuple[Array, Array]:
        sources = np.repeat(np.arange(self.n_nodes), self._csr.row_lengths)
        return sources, (sources <= self._csr.indices) | self._directed


def as_graph(graph: Any) -> Graph:
    return graph if isinstance(graph, Graph) else Graph(graph)


def require_non_negative(weights: Csr, name: str, remedy: str) -> None:
    if len(weights.values) and weights.values.min() < 0:
        entry = int(weights.values.argmin())
        row, column = weights.locate(entry)
        raise ValueError(
            f"{name} has the negative weight {weights.values[entry]:g} at row {row}, "
            f"column {column}. {remedy}"
        )


def require_known_order(graph: Graph, name: str) -> None:
    """Refuse unlabelled rows for a graph whose node order the user never stated."""
    if graph._order_inferred:
        raise ValueError(
            f"{name} has no ids, and the graph's node order ({preview(graph.nodes)}) was inferred, "
            "so the rows could land on the wrong nodes. Pass a DataFrame indexed by id, or build "
            "the graph with nodes= in the order of the rows."
        )


def number_nodes(mentions: Array, nodes: Iterable[Any] | None) -> tuple[Array, Array]:
    """The ids in row order, and the row of each mention."""
    distinct, numbers = number_ids(mentions)
    if nodes is None:
        return distinct, numbers
    ids = unique_ids(nodes, "nodes")
    return ids, _positions(distinct, ids)[numbers]


def _read_only(csr: Csr) -> Any:
    matrix = to_scipy(csr)  # a new wrapper, so that changing it cannot reach the graph
    matrix.has_canonical_format = True
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    return matrix


def _positions(wanted: Array, ids: Array) -> Array:
    positions = IdIndex(ids).find(wanted)
    if (positions < 0).any():
        raise ValueError(f"nodes lacks {preview(wanted[positions < 0])}. List every node there.")
    return positions


def _reorder(matrix: Any, row_ids: Array, column_ids: Array, ids: Array) -> Any:
    entries = matrix.tocoo()
    where = _positions(row_ids, ids)[entries.row], _positions(column_ids, ids)[entries.col]
    return type(entries)((entries.data, where), shape=(len(ids), len(ids)))


def _from_frame(frame: Any, ids: Array | None) -> tuple[Any, Array]:
    rows = unique_ids(frame.index, "The index of adjacency")
    columns = unique_ids(frame.columns, "The header of adjacency")
    if len(rows) != len(columns) or (IdIndex(rows).find(columns) < 0).any():
        raise ValueError(
            f"adjacency must have the same ids in its index ({preview(rows)}) and its columns "
            f"({preview(columns)}). For a list of edges, use Graph.from_edges."
        )
    ids = rows if ids is None else ids
    return _reorder(to_scipy(check_sparse(frame, "adjacency")), rows, columns, ids), ids


def _from_networkx(graph: Any, ids: Array | None) -> tuple[Any, Array]:
    own = as_ids(graph, "The graph's nodes")
    ids = number_ids(own)[0] if ids is None else ids
    row = dict(zip(graph, _positions(own, ids).tolist(), strict=True))
    edges = list(graph.edges(data="weight", default=1))
    ends = np.array([(row[u], row[v]) for u, v, _ in edges], np.int64).reshape(-1, 2)
    weights = [weight for _, _, weight in edges]
    # Parallel edges add up, as in NetworkX's own matrices.
    return to_scipy(edge_matrix(ends, weights, len(ids), graph.is_directed(), "sum", ids.item)), ids


def _refuse_asymmetric(csr: Csr) -> None:
    matrix = to_scipy(csr)
    i, j = (int(axis[0]) for axis in (matrix != matrix.T).nonzero())
    raise ValueError(
        f"directed=False needs a symmetric adjacency, but [{i}, {j}] is {matrix[i, j]} and "
        f"[{j}, {i}] is {matrix[j, i]}. Symmetrise it first, as with A.maximum(A.T)."
    )
