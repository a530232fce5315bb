"""Short uses of filters: smoothness, cuts, denoising, interpolation and labels."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

from .._checks import check_finite, check_number, from_scipy
from .._graph import as_graph
from .._ids import as_ids, number_ids
from .._types import Array
from ._catalogue import ppr, tikhonov
from ._graph_operators import graph_operator
from ._kernel import Kernel
from ._operator import Operator
from ._polynomials import Polynomial
from ._recurrence import Tally
from ._signals import Signal, in_node_order, is_labelled, with_rows_of
from ._solve import iterate


def dirichlet_energy(
    graph: Any, signal: Any, operator: str = "normalized_laplacian", self_loops: bool = False
) -> float:
    """How much a signal varies across edges: the trace of ``Xᵀ L X``.

    For "laplacian" it is ``Σ w_ij |x_i - x_j|²`` over edges. Repeated smoothing drives it to zero.

    Examples
    --------
    >>> from graphlace import filters
    >>> filters.dirichlet_energy([[0, 2], [2, 0]], [1, 4], "laplacian")
    18.0
    """
    found = graph_operator(with_rows_of(signal, graph), operator, self_loops)
    found._require_real_spectrum("The Dirichlet energy")
    checked = Signal(signal, found, "The signal")
    checked.check_finite()
    values = checked.matrix.astype(float)
    image = Polynomial([0, 1]).apply(found._with(_graph=None, _is_complex=False), values)
    energy = float(np.einsum("ij,ij", values, image))
    if not np.isfinite(energy):
        raise ValueError("The Dirichlet energy overflows float64. Rescale the signal.")
    return energy


def ratio_cut(graph: Any, labels: Any) -> float:
    """The sum over groups of the weight that leaves the group, divided by its number of nodes."""
    cuts, sizes, _ = _cuts(graph, labels)
    return float((cuts / sizes).sum())


def normalized_cut(graph: Any, labels: Any) -> float:
    """The sum over groups of the weight that leaves the group, divided by its total degree."""
    cuts, _, volumes = _cuts(graph, labels)
    return float((cuts[volumes > 0] / volumes[volumes > 0]).sum())


def denoise(graph: Any, signal: Any, tau: float = 1, **options: Any) -> Any:
    """The X that minimises ``|X - signal|² + tau Σ w_ij |x_i - x_j|²``.

    It keeps the mean and leaves a constant alone. `options` go to `tikhonov`.
    """
    return tikhonov(tau, **{"operator": "laplacian"} | options).apply(graph, signal)


def pagerank(graph: Any, alpha: float = 0.15, personalization: Any = None, **options: Any) -> Any:
    """The share of time that a walk along the edges spends at each node.

    Parameters
    ----------
    graph : Graph, sparse matrix, array or NetworkX graph
    alpha : float
        The chance of a restart, which is one minus NetworkX's `alpha`.
    personalization : array, Series or DataFrame, optional
        Non-negative weights of where to restart, uniform by default; a column for each walk. A
        walk also restarts from a node with no way out.
    options
        `tol` and `method`, as for `Rational`.

    Examples
    --------
    >>> from graphlace import filters
    >>> filters.pagerank([[0, 1], [0, 0]], alpha=0.5)
    array([0.4, 0.6])
    """
    graph = as_graph(with_rows_of(personalization, graph))
    walk = graph_operator(graph, "random_walk")
    if personalization is None:
        walk, personalization = walk._with(_graph=None), np.ones(graph.n_nodes)
    restarts = Signal(personalization, walk, "personalization", partial=True)
    weights = restarts.matrix
    if is_labelled(personalization):
        weights = np.where(np.isnan(weights), 0, weights)
    if (check_finite(weights, "personalization") < 0).any() or not weights.any(axis=0).all():
        raise ValueError("personalization must be non-negative, and not all zero in any column.")
    visits = ppr(alpha, **options)._run(walk.T, weights / weights.max(axis=0), Tally())
    # The operator holds the walk at a dead end for 1 / alpha steps, where it should take one.
    visits[graph._csr.row_lengths == 0] *= alpha
    visits.clip(0, out=visits)
    return restarts.restore(visits / visits.sum(axis=0))


def interpolate(graph: Any, signal: Any, *, tol: float = 1e-10) -> Any:
    """Fill in a signal's NaNs, each with the weighted mean of its neighbours, filled or known.

    That is the smoothest completion. Nodes with no path to a known value get the mean of the known
    ones. A Series or DataFrame may leave out the unknown nodes.

    Examples
    --------
    >>> import numpy as np
    >>> from graphlace import filters
    >>> path = np.eye(4, k=1) + np.eye(4, k=-1)
    >>> filters.interpolate(path, [0, np.nan, np.nan, 6])
    array([0., 2., 4., 6.])
    """
    graph = as_graph(with_rows_of(signal, graph))
    laplacian = graph_operator(graph, "laplacian")
    laplacian._require_real_spectrum("Interpolation")
    tol = check_number(tol, "tol", 1e-14, 1)
    checked = Signal(signal, laplacian, "The signal", partial=True)
    missing = np.isnan(checked.matrix)
    filled = check_finite(np.where(missing, 0.0, checked.matrix.astype(float)), "The signal")
    matrix = laplacian.matrix
    parts = csgraph.connected_components(graph.adjacency, directed=False)[1]

    groups: dict[bytes, list[int]] = {}  # columns that lack the same nodes share a solve
    for column, flags in enumerate(missing.T):
        groups.setdefault(flags.tobytes(), []).append(column)
    for columns in groups.values():
        unknown, values = missing[:, columns[0]], filled[:, columns]
        if unknown.all():
            raise ValueError(f"Column {columns[0]} of the signal has no known value.")
        means = values[~unknown].mean(axis=0)
        values[unknown] = means
        free = np.flatnonzero(unknown & np.isin(parts, parts[~unknown]))
        rows = matrix[free]
        # Scaled to a unit diagonal, on which conjugate gradients need far fewer steps.
        scales = sp.diags_array(matrix.diagonal()[free] ** -0.5)
        system = from_scipy(sp.csr_array(scales @ rows[:, free] @ scales).sorted_indices())
        right = np.ascontiguousarray(-(scales @ (rows @ (values - means))))
        reduced = Operator._of(Kernel(system, symmetric=True))
        values[free] += scales @ iterate(reduced, 0, right, 1, tol, 1000 + 20 * len(free), Tally())
        filled[:, columns] = np.where(unknown[:, None], values, filled[:, columns])
    return checked.restore(filled.astype(checked.matrix.dtype))


def propagate_labels(graph: Any, labels: Any, alpha: float = 0.1, unknown: Any = -1) -> Any:
    """Give each unlabelled node the class that reaches it most strongly.

    The strengths are ``ppr(alpha)`` of the classes' indicators, without self loops (Zhou et al.).
    A node too far from any label for that to tell takes the nearest one, and a node with no path
    to any stays unknown.

    Parameters
    ----------
    graph : Graph, sparse matrix, array or NetworkX graph
    labels : sequence or Series
        Of any kind. `unknown`, None and NaN mark unlabelled nodes, which a Series may leave out.
    alpha : float
        Lower reaches farther.
    unknown : optional

    Examples
    --------
    >>> import numpy as np
    >>> from graphlace import filters
    >>> path = np.eye(4, k=1) + np.eye(4, k=-1)
    >>> filters.propagate_labels(path, [5, -1, -1, 7])
    array([5, 5, 7, 7])
    """
    graph = as_graph(with_rows_of(labels, graph))
    operator = graph_operator(graph, "normalized_adjacency")
    labelled = is_labelled(labels)
    ordered = in_node_order(labels.astype(object) if labelled else labels, operator, "labels", True)
    items = np.asarray(ordered, object)
    absent = (
        np.asarray(ordered.isna()) if labelled else np.array([x is None or x != x for x in items])
    )
    seeds = np.flatnonzero(~absent)
    seeds = seeds[items[seeds] != unknown]
    if len(seeds) == 0:
        raise ValueError("labels has no known label to propagate.")
    classes = number_ids(as_ids(items[seeds], "labels"))[1]
    indicators = np.zeros((graph.n_nodes, classes.max() + 1))
    indicators[seeds, classes] = 1
    strengths = ppr(alpha, tol=1e-12)._run(operator, indicators, Tally())

    # Each node copies the label of some seed, which keeps the labels' type.
    source = seeds[np.unique(classes, return_index=True)[1]][strengths.argmax(axis=1)]
    faint = strengths.max(axis=1) < 1e-10 * np.sqrt(len(seeds))
    if faint.any():
        nearest = csgraph.dijkstra(
            graph.adjacency.T,
            indices=seeds,
            unweighted=True,
            min_only=True,
            return_predecessors=True,
        )[2]
        source[faint] = np.where(nearest >= 0, nearest, np.arange(graph.n_nodes))[faint]
    source[seeds] = seeds
    if labelled:
        return ordered.iloc[source].set_axis(ordered.index).infer_objects()
    return (np.asarray(labels) if len({type(item) for item in items}) == 1 else items)[source]


def _cuts(graph: Any, labels: Any) -> tuple[Array, Array, Array]:
    """The weight leaving each group, its size and its total degree."""
    graph = as_graph(with_rows_of(labels, graph))
    labels = in_node_order(labels, graph_operator(graph, "adjacency"), "labels")
    groups = number_ids(as_ids(labels, "labels"))[1]
    entries, sizes = graph.adjacency.tocoo(), np.bincount(groups)
    sources = groups[entries.row]
    leaving = entries.data * (sources != groups[entries.col])
    cuts, volumes = (np.bincount(sources, w, len(sizes)) for w in (leaving, entries.data))
    return cuts, sizes, volumes
