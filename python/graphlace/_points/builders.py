"""The cheapest graph, the spanning tree and the neighbour graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

from .._checks import check_integer, check_number, from_scipy, is_instance
from .._graph import Graph
from .._runtime import fraction_done, require_memory, using_threads
from .._types import Array, Csr
from .approximate import approximate_nearest
from .space import Points, Search

MAX_EDGES = 50_000_000
_EXACT_WORK = 1e12  # multiply-adds of a search over all pairs: about ten seconds on two cores
_TIE = 1e-12  # squared distances this close differ only by rounding
_ZERO = 5e-324  # stands for a length of zero where SciPy would drop it


def spanning_tree(
    X: Any, power: float = 1, *, metric: str = "euclidean", n_jobs: int | None = None
) -> Graph:
    """The exact minimum spanning tree of points.

    Parameters
    ----------
    X : (n, d) array, sparse matrix or DataFrame
        With ``metric="precomputed"``, a square matrix of distances. A DataFrame's index names the
        nodes, if it is unique.
    power : float
        Weights are ``1 / distance**power``; equal points get that of the shortest other edge. The
        distances are kept as `lengths`.
    metric : {"euclidean", "cosine", "precomputed"}
    n_jobs : int, optional

    Examples
    --------
    >>> import graphlace as gl
    >>> tree = gl.spanning_tree([[0], [5], [1]])
    >>> tree.edges.tolist(), tree.weights.tolist()
    ([[0, 2], [1, 2]], [1.0, 0.25])
    """
    with searching(n_jobs):
        return weighted(tree_lengths(Points.read(X, metric)), power, X)


def cheapest_graph(
    X: Any,
    power: float = 1,
    *,
    metric: str = "euclidean",
    max_edges: int = MAX_EDGES,
    n_jobs: int | None = None,
) -> Graph:
    """The graph made by linking the closest pairs until it is connected, ties included.

    That is every pair within the longest edge of the spanning tree, so one outlier can link nearly
    all pairs. Past `max_edges` it is refused. The other parameters are as in `spanning_tree`.

    Examples
    --------
    >>> import graphlace as gl
    >>> gl.cheapest_graph([[0], [1], [2], [4]]).edges.tolist()
    [[0, 1], [0, 2], [1, 2], [2, 3]]
    """
    with searching(n_jobs):
        max_edges = check_integer(max_edges, "max_edges", 0)
        return weighted(cheapest_lengths(Points.read(X, metric), max_edges), power, X)


def neighbor_graph(
    X: Any,
    n_neighbors: int = 15,
    power: float = 1,
    *,
    metric: str = "euclidean",
    exact: bool | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Graph:
    """Links each point to its nearest others, and adds the spanning tree so as to be connected.

    With `exact` as None, dense data too large for an exact search in seconds gets approximate
    neighbours, with a recall of at least 0.95, and short links in place of the tree. The other
    parameters are as in `spanning_tree`.

    Examples
    --------
    >>> import graphlace as gl
    >>> gl.neighbor_graph([[0], [1], [10], [11]], n_neighbors=1).edges.tolist()
    [[0, 1], [1, 2], [2, 3]]
    """
    with searching(n_jobs):
        lengths = neighbor_lengths(Points.read(X, metric), n_neighbors, exact, verbose)
        return weighted(lengths, power, X)


@contextmanager
def searching(n_jobs: int | None) -> Iterator[None]:
    try:
        with using_threads(n_jobs):
            yield
    except (OverflowError, FloatingPointError):
        raise ValueError("Some distances are too large for float64. Rescale X.") from None


def tree_lengths(points: Points) -> Csr:
    edges, squares = _tree(points, Search(points))
    return symmetric(len(points), edges[:, 0], edges[:, 1], points.lengths(squares))


def cheapest_lengths(points: Points, max_edges: int, rows: Array | None = None) -> Csr:
    """`rows` are the points' row numbers for the user, if those differ."""
    search = Search(points)

    def within(squares: Array) -> Csr:
        bound = np.nextafter(squares.max(initial=0) * (1 + _TIE), np.inf)
        arrays = search.space.within(bound, min(2 * max_edges, 2**62))
        if arrays is None:
            edges, squares = tree or _tree(points, search)
            _refuse_cheapest(edges, points.lengths(squares), max_edges, rows)
        return Csr(*arrays, len(points))

    tree = None if points.has_tree else _tree(points, search)
    if tree:
        found = within(tree[1])
    else:
        # Linking the loneliest point often connects all. A k-d tree makes that cheap to try.
        nearest = search.nearest(min(1, len(points) - 1))
        found = within(nearest[1])
        if len(bridges := search.spanning_tree(*nearest, found)[1]):
            del found
            found = within(bridges)
    return found._replace(values=points.lengths(found.values))


def neighbor_lengths(points: Points, n_neighbors: int, exact: bool | None, verbose: bool) -> Csr:
    n = len(points)
    count = min(check_integer(n_neighbors, "n_neighbors"), n - 1)
    require_memory(80.0 * n * count, f"A graph of {count:,} neighbours each", "Lower n_neighbors.")
    if exact is None:
        exact = n * n * (points.rows.shape[1] + 8) <= _EXACT_WORK
    with fraction_done("Neighbours", verbose) as progress:
        found = None
        if points.is_blocked and not exact and count:
            found = approximate_nearest(points, count, progress)
        if found is None:
            search = Search(points)
            neighbors, squares = search.nearest(count, progress)
            edges, extra = search.spanning_tree(neighbors, squares)
        else:
            neighbors, squares = found
            edges, extra = _bridges(points, neighbors)
    sources = np.r_[np.repeat(np.arange(n, dtype=np.int32), count), edges[:, 0]]
    targets = np.r_[neighbors.ravel(), edges[:, 1]]
    # The tree's edges that the lists already hold would be added to them.
    keep = np.r_[
        neighbors.ravel() != sources[: n * count],
        (neighbors[edges[:, 0]] != edges[:, 1:]).all(axis=1),
    ]
    return symmetric(
        n, sources[keep], targets[keep], points.lengths(np.r_[squares.ravel(), extra][keep])
    )


def symmetric(n: int, sources: Array, targets: Array, lengths: Array) -> Csr:
    """The lengths of edges that are listed at most once each way."""
    one_way = sp.csr_array((np.maximum(lengths, _ZERO), (sources, targets)), shape=(n, n))
    both = from_scipy(one_way.maximum(one_way.T))
    both.values[both.values == _ZERO] = 0
    return both


def weighted(lengths: Csr, power: float, X: Any = None) -> Graph:
    power, values = check_number(power, "power"), lengths.values
    if len(values) and values.min() == 0:
        apart = values[values > 0]
        values = np.maximum(values, apart.min() if len(apart) else 1)
    with np.errstate(over="ignore"):
        weights = 1 / values if power == 1 else values**-power
    weights.clip(np.finfo(float).tiny, np.finfo(float).max, out=weights)
    labelled = is_instance(X, "pandas", "DataFrame") and X.index.is_unique
    return Graph._from_lengths(lengths, weights, X.index if labelled else None)


def _tree(points: Points, search: Search) -> tuple[Array, Array]:
    # Longer lists save later searches, which cost the most where all pairs are looked at.
    count = 16 if points.is_blocked else 7
    return search.spanning_tree(*search.nearest(min(count, len(points) - 1)))


def _bridges(points: Points, neighbors: Array) -> tuple[Array, Array]:
    """Edges that connect the neighbour lists' components: the tree of a sample of each."""
    n, count = neighbors.shape
    lists = sp.csr_array(
        (np.ones(neighbors.size, bool), neighbors.ravel(), np.arange(n + 1) * count), (n, n)
    )
    n_parts, parts = csgraph.connected_components(lists, directed=False)
    if n_parts == 1:
        return np.empty((0, 2), np.int32), np.empty(0)
    sample = np.union1d(np.unique(parts, return_index=True)[1], np.arange(0, n, 1 + n // 20_000))
    chosen = points.take(sample)
    edges, squares = _tree(chosen, Search(chosen))
    joins = np.not_equal(*parts[sample[edges]].T)
    return sample[edges[joins]].astype(np.int32), squares[joins]


def _refuse_cheapest(edges: Array, lengths: Array, max_edges: int, rows: Array | None) -> NoReturn:
    n, longest = len(edges) + 1, lengths.argmax()
    others = np.delete(edges, longest, axis=0)
    forest = sp.csr_array((np.ones(n - 2), tuple(others.T)), shape=(n, n))
    parts = csgraph.connected_components(forest, directed=False)[1]
    sizes = np.bincount(parts)[parts[edges[longest]]]
    near, far = edges[longest][np.argsort(-sizes)]
    if rows is not None:
        near, far = rows[near], rows[far]
    beyond = f"row {far}" if sizes.min() == 1 else f"the {sizes.min():,} points around row {far}"
    raise ValueError(
        f"The cheapest graph would have over {max_edges:,} edges. It links every pair within "
        f"{lengths[longest]:.4g}, the gap from row {near} to {beyond}, while the median gap to "
        f'the next point is {np.median(lengths):.4g}. Use graph="neighbors" (gl.neighbor_graph), '
        "remove outliers and duplicates, or raise max_edges."
    )
