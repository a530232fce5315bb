"""Operators of hypergraphs and simplicial complexes.

They are kept as F Fᵀ, since one large hyperedge or hub would make the product dense.
"""

from collections.abc import Iterable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._checks import (
    check_choice,
    check_integer,
    check_number,
    check_sparse,
    check_vector,
    to_scipy,
)
from .._graph import Graph, as_graph, number_nodes, require_non_negative
from .._ids import as_ids
from .._runtime import require_memory
from .._types import Array
from ._kernel import Kernel
from ._operator import Operator
from ._recurrence import Tally
from ._signals import Signal
from ._solve import iterate

_CHUNK_SIMPLICES = 50_000


def hypergraph_laplacian(
    hyperedges: Any, weights: Any = None, nodes: Iterable[Any] | None = None
) -> Operator:
    """Zhou, Huang and Schölkopf's ``I - Dv^-½ H W De⁻¹ Hᵀ Dv^-½``, with eigenvalues in [0, 1].

    Parameters
    ----------
    hyperedges : sparse matrix, or iterable of collections of ids
        A sparse matrix is the incidence H, of nodes by hyperedges.
    weights : sequence of float, optional
        Of the hyperedges.
    nodes : sequence of hashable, optional
        As in `Graph.from_edges`.

    Examples
    --------
    >>> from graphlace import filters
    >>> teams = filters.hypergraph_laplacian([(0, 1, 2), (3, 4)])
    >>> filters.Polynomial([1, -1]).apply(teams, [3, 0, 0, 1, 1])
    array([1., 1., 1., 1., 1.])
    """
    if sp.issparse(hyperedges):
        checked = check_sparse(hyperedges, "hyperedges")
        require_non_negative(checked, "hyperedges", "An incidence matrix must not be negative.")
        incidence = to_scipy(checked).astype(float)
        graph = Graph(sp.csr_array((checked.shape[0],) * 2), nodes)
    else:
        graph, members, sizes = _number_sets(hyperedges, nodes, "hyperedges")
        where = members, np.repeat(np.arange(len(sizes)), sizes)
        incidence = sp.csr_array((np.ones(len(members)), where), (graph.n_nodes, len(sizes)))
    count = incidence.shape[1]
    strengths = np.ones(count) if weights is None else check_vector(weights, "weights")
    if len(strengths) != count or (strengths < 0).any():
        raise ValueError(
            f"weights must hold one non-negative number for each of {count} hyperedges."
        )
    degrees, sizes = incidence @ strengths, incidence.sum(axis=0)
    factor = (
        sp.diags_array(np.where(degrees > 0, degrees, 1) ** -0.5)
        @ incidence
        @ sp.diags_array(np.sqrt(strengths / np.where(sizes > 0, sizes, 1)))
    )
    alone = sp.eye_array(graph.n_nodes, format="csc")[:, degrees == 0]  # they keep their values
    return _gram(sp.hstack([factor, alone]), 1.0)._with(_graph=graph)._complement


class HodgeParts(NamedTuple):
    """Orthogonal parts that add up to a flow."""

    gradient: Array  # differences of `potential`
    curl: Array  # circulation around triangles
    harmonic: Array  # circulation around holes
    potential: Array  # on the nodes, with mean zero in each component


class SimplicialComplex:
    """Nodes, edges, triangles and so on, together with all their faces.

    A simplex is oriented by ascending row number, so a positive flow runs from an edge's lower node
    to its higher one.

    Parameters
    ----------
    simplices : iterable of collections of ids
    nodes : sequence of hashable, optional
        As in `Graph.from_edges`.

    Examples
    --------
    >>> from graphlace import filters
    >>> ring = filters.SimplicialComplex([(0, 1), (1, 2), (0, 2)])
    >>> ring.simplices(1).tolist()
    [[0, 1], [0, 2], [1, 2]]
    >>> ring.decompose([1.0, -1.0, 1.0]).harmonic
    array([ 1., -1.,  1.])
    """

    def __init__(self, simplices: Any, nodes: Iterable[Any] | None = None) -> None:
        self._graph, members, sizes = _number_sets(simplices, nodes, "simplices")
        n_bytes = 24 * (sizes * 2.0 ** sizes.clip(max=900)).sum()
        require_memory(n_bytes, "Listing every face", "Use smaller simplices.")
        starts = np.cumsum(sizes) - sizes
        levels = [np.empty((0, size), np.int64) for size in range(1, sizes.max(initial=1) + 2)]
        for k in range(len(levels) - 2, 0, -1):
            given = np.sort(members[starts[sizes == k + 1, None] + np.arange(k + 1)], axis=1)
            levels[k] = np.unique(np.vstack([given, _faces(levels[k + 1])]), axis=0)
        levels[0] = np.arange(self._graph.n_nodes)[:, None]
        self._levels = levels

    @classmethod
    def from_graph(cls, graph: Any, dimension: int = 2) -> "SimplicialComplex":
        """The cliques of a graph up to a dimension, by default triangles. Weights are ignored."""
        graph = as_graph(graph)
        linked = graph.adjacency != 0
        linked = (linked + linked.T).tocoo()
        # Pointing each edge at its end of higher degree keeps the rows short even at hubs.
        rank = np.argsort(np.argsort(np.bincount(linked.row, minlength=graph.n_nodes)))
        keep = rank[linked.row] < rank[linked.col]
        onward = sp.csr_array(
            (linked.data[keep], (linked.row[keep], linked.col[keep])), linked.shape
        )
        result = cls.__new__(cls)
        result._graph = graph._nodes_only()
        result._levels = [np.arange(graph.n_nodes)[:, None]]
        for _ in range(check_integer(dimension, "dimension")):
            result._levels.append(_extend_cliques(result._levels[-1], onward))
        return result

    @property
    def nodes(self) -> Array:
        return self._graph.nodes

    def simplices(self, k: int) -> Array:
        """The k-simplices as sorted rows of k + 1 row numbers, in the order that signals have."""
        if check_integer(k, "k", 0) >= len(self._levels):
            return np.empty((0, k + 1), np.int64)
        return self._levels[k].copy()

    def boundary(self, k: int) -> Any:
        """B_k, with a row for each (k - 1)-simplex and a column for each k-simplex."""
        upper = self.simplices(k)
        if k == 0:
            return sp.csr_array((0, len(upper)))
        lower = self.simplices(k - 1)
        rows = np.searchsorted(_as_keys(lower), _as_keys(_faces(upper)))
        signs = np.repeat((-1.0) ** np.arange(k, -1, -1), len(upper))
        columns = np.tile(np.arange(len(upper)), k + 1)
        return sp.csr_array((signs, (rows, columns)), (len(lower), len(upper)))

    def laplacian(self, k: int = 1, part: str = "both") -> Operator:
        """The Hodge Laplacian ``B_kᵀ B_k + B_{k+1} B_{k+1}ᵀ``, or its "down" or "up" term.

        The graph Laplacian is k = 0, and k = 1 acts on edge flows.
        """
        check_choice(part, "part", ("both", "down", "up"))
        down = [] if part == "up" else [self.boundary(k).T]
        up = [] if part == "down" else [self.boundary(k + 1)]
        return _gram(sp.hstack(down + up))._with(_graph=self._graph if k == 0 else None)

    def decompose(self, flow: Any, *, tol: float = 1e-10) -> HodgeParts:
        """Split a flow, which has a row for each of `simplices(1)`."""
        tol = check_number(tol, "tol", 1e-14, 1)
        differences, circulations = self.boundary(1).T.tocsr(), self.boundary(2)
        signal = Signal(flow, _gram(differences), "flow")
        signal.check_finite()
        values = signal.matrix.astype(float)
        potential = _least_squares(differences, values, tol)
        gradient = differences @ potential
        curl = circulations @ _least_squares(circulations, values - gradient, tol, values)
        parts = (
            part.astype(signal.matrix.dtype) for part in (gradient, curl, values - gradient - curl)
        )
        potential = potential.astype(signal.matrix.dtype).reshape(len(potential), *signal.shape[1:])
        gradient, curl, harmonic = map(signal.restore, parts)
        return HodgeParts(gradient, curl, harmonic, potential)


def _gram(factor: Any, bound: float | None = None) -> Operator:
    """factor @ factor.T"""
    csr = check_sparse(sp.csr_array(factor), "The operator")
    return Operator._of(Kernel(csr, symmetric=True, bounds=(0.0, bound), squared=True))


def _least_squares(matrix: Any, targets: Array, tol: float, scale: Array | None = None) -> Array:
    """The shortest x that minimises |matrix x - target|, to `tol` of the length of `scale`."""
    normal = _gram(matrix.T)
    right = matrix.T @ targets
    sizes = np.hypot.reduce(targets if scale is None else scale, axis=0, initial=0)
    solution = np.zeros_like(right)
    for j, length in enumerate(np.hypot.reduce(right, axis=0, initial=0)):
        # A right side that is only rounding need not lie in the range of the singular system.
        if length > tol * sizes[j]:
            relative, budget = tol * sizes[j] / length, 1000 + 20 * len(right)
            solution[:, [j]] = iterate(
                normal, 0, right[:, [j]], 1, max(relative, 1e-14), budget, Tally()
            )
    return solution


def _number_sets(sets: Any, nodes: Any, name: str) -> tuple[Graph, Array, Array]:
    """A graph of the nodes alone, the sets' members as row numbers, and the sets' sizes."""
    groups = []
    for row, group in enumerate(sets):
        if isinstance(group, str | bytes) or not isinstance(group, Iterable):
            raise TypeError(f"{name} must hold collections of ids, but item {row} is {group!r}.")
        groups.append(group.tolist() if isinstance(group, np.ndarray) else list(group))
        if len(set(groups[-1])) < len(groups[-1]):
            raise ValueError(
                f"Item {row} of {name} repeats a node. If it is a row of an incidence matrix, pass "
                "that as a sparse matrix."
            )
    ids, members = number_nodes(as_ids([item for group in groups for item in group], name), nodes)
    graph = Graph(sp.csr_array((len(ids), len(ids))), ids)._with_inferred_order(nodes is None)
    return graph, members, np.array([len(group) for group in groups], np.int64)


def _faces(simplices: Array) -> Array:
    """All without their last node, then all without the one before, and so on."""
    size = simplices.shape[1]
    return np.vstack([simplices[:, kept] for kept in combinations(range(size), size - 1)])


def _as_keys(rows: Array) -> Array:
    """One value for each row, which sorts as the rows do."""
    return np.ascontiguousarray(rows, ">u4").view(f"S{4 * rows.shape[1]}").ravel()


def _extend_cliques(cliques: Array, onward: Any) -> Array:
    found, total = [np.empty((0, cliques.shape[1] + 1), np.int64)], 0
    for first in range(0, len(cliques), _CHUNK_SIMPLICES):
        chunk = cliques[first : first + _CHUNK_SIMPLICES]
        common = onward[chunk[:, 0]]
        for members in chunk.T[1:]:
            common = common * onward[members]
        total += common.nnz
        require_memory(64.0 * total * cliques.shape[1], "Listing the cliques", "Lower dimension.")
        rows, added = common.nonzero()
        found.append(np.sort(np.column_stack([chunk[rows], added]), axis=1))
    larger = np.vstack(found)
    return larger[np.lexsort(larger.T[::-1])]
