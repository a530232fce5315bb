"""The named operators of a graph, each prepared once and kept with the graph."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._checks import check_choice, check_number, to_scipy
from .._graph import Graph, as_graph, require_non_negative
from .._linalg import transpose, with_diagonal
from .._types import Array, Csr
from ._kernel import Kernel
from ._operator import Operator

# Each name, and the interval that holds its eigenvalues on every undirected graph, if any.
INTERVALS = {
    "adjacency": None,
    "normalized_adjacency": (-1.0, 1.0),
    "random_walk": (-1.0, 1.0),
    "random_walk_columns": (-1.0, 1.0),
    "laplacian": None,
    "normalized_laplacian": (0.0, 2.0),
    "random_walk_laplacian": (0.0, 2.0),
    "signed_adjacency": None,
    "signed_normalized_adjacency": (-1.0, 1.0),
    "signed_laplacian": None,
    "signed_normalized_laplacian": (0.0, 2.0),
}
# Operators that are I minus another.
COMPLEMENTS = {
    "normalized_laplacian": "normalized_adjacency",
    "random_walk_laplacian": "random_walk",
    "signed_normalized_laplacian": "signed_normalized_adjacency",
}


class Variable(NamedTuple):
    """The matrix that a filter is a function of."""

    name: str
    self_loops: bool
    transposed: bool = False

    @classmethod
    def named(cls, name: Any, self_loops: Any) -> "Variable":
        if self_loops not in (True, False):
            raise TypeError(f"self_loops must be True or False, not {self_loops!r}.")
        return cls(check_choice(name, "operator", INTERVALS), bool(self_loops))

    @property
    def complement(self) -> "Variable | None":
        others = COMPLEMENTS | {base: name for name, base in COMPLEMENTS.items()}
        return self._replace(name=others[self.name]) if self.name in others else None

    def on(self, graph: Any) -> Operator:
        found = graph if isinstance(graph, Operator) else _cached(as_graph(graph), *self[:2])
        return found.T if self.transposed else found


def graph_operator(
    graph: Any, name: str = "normalized_laplacian", self_loops: bool = False
) -> Operator:
    """One of a graph's operators, by the name that filters take.

    Examples
    --------
    >>> from graphlace import filters
    >>> filters.graph_operator([[0, 3], [3, 0]], "laplacian").matrix.toarray()
    array([[ 3., -3.],
           [-3.,  3.]])
    """
    return Variable.named(name, self_loops).on(graph)


def magnetic_laplacian(graph: Any, q: float = 0.25, normalized: bool = True) -> Operator:
    """A Hermitian Laplacian of a directed graph, which keeps direction as a phase.

    The adjacency is ``(A + Aᵀ) / 2``, with entry (i, j) turned by ``2π q`` for an edge i→j alone
    and by ``-2π q`` for j→i alone. Filters on it give complex signals.
    """
    graph = as_graph(graph)
    _require_unsigned(graph)
    angle = 2 * np.pi * check_number(q, "q", -0.5, 0.5)
    adjacency = graph.adjacency
    halves = adjacency / 2
    weights, flow = halves + halves.T, adjacency.sign() - adjacency.sign().T
    turned = weights + weights * (abs(flow) * (np.cos(angle) - 1) + flow * (1j * np.sin(angle)))
    degrees = weights.sum(axis=1)
    laplacian = sp.diags_array(degrees) - turned
    if normalized:
        scales = sp.diags_array(np.where(degrees > 0, degrees, 1) ** -0.5)
        operator = Operator(scales @ laplacian @ scales, (0, 2))
    else:
        operator = Operator(laplacian)
        operator._kernel.known_bounds = 0.0, None
    operator._graph = graph._nodes_only()
    return operator


def _cached(graph: Graph, name: str, self_loops: bool) -> Operator:
    operator = graph._cache.get((name, self_loops))
    if operator is None:
        operator = graph._cache[name, self_loops] = _build(graph, name, self_loops)
        operator._graph = graph._nodes_only()  # not the graph itself, which would make a cycle
    return operator


def _build(graph: Graph, name: str, self_loops: bool) -> Operator:
    if name in COMPLEMENTS:
        return _cached(graph, COMPLEMENTS[name], self_loops)._complement
    if not name.startswith("signed_"):
        _require_unsigned(graph)
    kind, symmetric = name.removeprefix("signed_"), not graph.directed
    matrix = graph._csr
    if self_loops:
        matrix = with_diagonal(matrix, graph.adjacency.diagonal() + 1)
    if kind == "adjacency":
        return Operator._of(Kernel(matrix, symmetric=symmetric))

    by_columns = kind == "random_walk_columns" and not symmetric
    matrix = transpose(matrix) if by_columns else matrix
    degrees = _core.row_sums(matrix._replace(values=abs(matrix.values)))
    if not np.isfinite(degrees).all():
        raise ValueError("graph's weights are too large to add up. Rescale them.")
    if kind == "laplacian":
        loops = to_scipy(matrix).diagonal()
        laplacian = with_diagonal(matrix._replace(values=-matrix.values), degrees - loops)
        return Operator._of(Kernel(laplacian, symmetric=symmetric, bounds=(0.0, None)))

    if not degrees.all():
        # A node that leads nowhere keeps its value, so that L = I - S and walks lose no mass.
        matrix = with_diagonal(matrix, to_scipy(matrix).diagonal() + (degrees == 0))
        degrees[degrees == 0] = 1
    roots = np.sqrt(degrees)
    if kind == "normalized_adjacency":
        return _normalised(matrix, 1 / roots, 1 / roots, symmetric)
    if symmetric:
        walk = _cached(graph, "normalized_adjacency", self_loops)._with(
            _scales=roots / roots.max(initial=1e-300)
        )
    else:
        walk = _normalised(matrix, 1 / degrees, None, symmetric)
    return walk.T if kind == "random_walk_columns" else walk


def _normalised(matrix: Csr, left: Array, right: Array | None, symmetric: bool) -> Operator:
    values, _ = _core.weigh_rows(matrix, matrix.dtype, None, right, left)
    kernel = Kernel(matrix._replace(values=values), symmetric=symmetric, bounds=(-1.0, 1.0))
    return Operator._of(kernel)


def _require_unsigned(graph: Graph) -> None:
    signed = ", ".join(repr(name) for name in INTERVALS if name.startswith("signed_"))
    require_non_negative(graph._csr, "graph", f"Use one of the operators {signed}.")
