"""Lays out each component of a graph, and sets them side by side."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

from .. import _core
from .._checks import check_choice, check_dense, check_integer, draw_seed, from_scipy, to_scipy
from .._graph import Graph, as_graph, require_non_negative
from .._linalg import with_diagonal
from .._runtime import fraction_done, require_memory, using_threads
from .._types import Array, Csr
from .methods import METHODS, Component

LAYOUTS = ("auto", *METHODS)
_REORDER_FROM_NODES = 20_000
_TINY = 16


def choose_method(method: Any, name: str, n_components: int) -> str:
    if check_choice(method, name, LAYOUTS) != "auto":
        return str(method)
    return "neighbor" if n_components <= 3 else "stress"


def layout(
    graph: Any,
    n_components: int = 2,
    method: str = "auto",
    *,
    init: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Array:
    """Give each node of a graph a position.

    Parameters
    ----------
    graph : Graph, sparse matrix, array or NetworkX graph
        Weights are strengths, and `lengths` are lengths. Directions and self loops are ignored,
        nodes joined by edges of no length land on one point, and components are set side by side.
    n_components : int
    method : {"auto", "neighbor", "stress", "spring"}
        "neighbor" keeps linked nodes together, with t-SNE's forces. "stress" keeps the lengths of
        shortest paths, with Kamada and Kawai's energy. "spring" is Fruchterman and Reingold's.
        "auto" is "neighbor" in up to three dimensions, and "stress" in more.
    init : (n_nodes, n_components) array, optional
        The shape that the two force layouts start from; by default pivot MDS of shortest paths.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
    verbose : bool

    Returns
    -------
    (n_nodes, n_components) float64 array

    Examples
    --------
    >>> import numpy as np
    >>> import graphlace as gl
    >>> xy = gl.layout(gl.Graph.from_edges([(0, 1), (1, 2), (0, 2)]), method="stress")
    >>> np.linalg.norm(xy - xy[[1, 2, 0]], axis=1).round(2)
    array([1., 1., 1.])
    """
    dims = check_integer(n_components, "n_components")
    method, seed = choose_method(method, "method", dims), draw_seed(random_state)
    with using_threads(n_jobs), fraction_done("Layout", verbose) as progress:
        graph = as_graph(graph)
        require_non_negative(graph._csr, "graph", "A layout needs non-negative weights.")
        require_memory(40.0 * graph.n_nodes * dims, "The layout", "Lower n_components.")
        if graph.n_nodes == 0:
            return np.empty((0, dims))
        weights, lengths, merged = _simplified(graph)
        # For a symmetric matrix the strong components are the same, and need no transpose.
        parts = csgraph.connected_components(to_scipy(weights), connection="strong")[1]
        sizes = np.bincount(parts)
        order = np.arange(len(parts))
        if len(parts) >= _REORDER_FROM_NODES:
            order = _core.locality_order(weights)
        order = order[np.argsort(parts[order], kind="stable")].astype(np.int32)
        lengths = _core.renumber(weights._replace(values=lengths), order)[2]
        weights = Csr(*_core.renumber(weights, order), len(order))

        positions, rows = np.zeros((len(order), dims)), np.argsort(order)[merged]
        if init is not None:
            shape = check_dense(init, "init")
            if shape.shape != (len(rows), dims):
                raise ValueError(
                    f"init must have the shape {(len(rows), dims)}, not {shape.shape}."
                )
            positions[rows] = shape
        starts = np.cumsum(sizes) - sizes
        # Real graphs have thousands of tiny components, in few shapes.
        pairs, seen = starts[sizes == 2], {}
        positions[pairs + 1] = positions[pairs] = 0
        positions[pairs + 1, 0] = lengths[weights.offsets[pairs]] if method == "stress" else 1
        for start, size in zip(starts[sizes > 2], sizes[sizes > 2], strict=True):
            offsets = weights.offsets[start : start + size + 1]
            span = slice(offsets[0], offsets[-1])
            part = Csr(
                offsets - offsets[0],
                weights.indices[span] - np.int32(start),
                weights.values[span],
                size,
            )
            component = Component(part, lengths[span], positions[start : start + size])
            report = progress if size == sizes.max() else None
            key = size < _TINY and tuple(array.tobytes() for array in (*part[:3], *component[1:]))
            if not key or key not in seen:
                seen[key] = METHODS[method](component, dims, seed, report)
            positions[start : start + size] = seen[key]
        gap = np.median(lengths) if method == "stress" and len(lengths) else 1.0
        return _packed(positions, starts, sizes, gap)[rows]


def _simplified(graph: Graph) -> tuple[Csr, Array, Array]:
    """Symmetric weights with no loops, their lengths, and each node's row of them."""
    merged, weights, lengths = np.arange(graph.n_nodes), graph._csr, graph._lengths
    if lengths is None:
        if graph.directed:
            weights = from_scipy(graph.adjacency.maximum(graph.adjacency.T))
        weights = with_diagonal(weights, 0)
        lengths = 1 / np.maximum(weights.values, 1e-300)
    elif not lengths.all():
        entries, n = graph.adjacency.tocoo(), graph.n_nodes
        zero = lengths == 0
        copies = sp.csr_array((entries.data[zero], (entries.row[zero], entries.col[zero])), (n, n))
        n, merged = csgraph.connected_components(copies, directed=False)
        rows, columns = merged[entries.row].astype(np.int64), merged[entries.col]
        apart = np.flatnonzero(rows != columns)
        kept = apart[np.unique((rows * n + columns)[apart], return_index=True)[1]]
        offsets = np.searchsorted(rows[kept], np.arange(n + 1))
        weights, lengths = Csr(offsets, columns[kept], entries.data[kept], n), lengths[kept]
    return weights, lengths, merged


def _packed(positions: Array, starts: Array, sizes: Array, gap: float) -> Array:
    """Moves the components' boxes onto shelves in the first two dimensions, tallest first."""
    if len(sizes) > 1:
        lows = np.minimum.reduceat(positions, starts)[:, :2]
        extents = np.maximum.reduceat(positions, starts)[:, :2] - lows
        extents = 1.1 * extents + max(2 * gap, 0.02 * extents.max())
        unit = extents.max()
        width = unit * np.sqrt((extents / unit).prod(axis=1).sum()) if lows.shape[1] > 1 else np.inf
        corners, x, y, height = np.empty((len(sizes), 2)), 0.0, 0.0, 0.0
        for part in np.argsort(-extents[:, -1], kind="stable"):
            if x >= width:
                x, y, height = 0.0, y + height, 0.0
            corners[part] = x, y
            x, height = x + extents[part, 0], max(height, extents[part, -1])
        positions[:, :2] += np.repeat(corners[:, : lows.shape[1]] - lows, sizes, axis=0)
    return positions - positions.mean(axis=0)
