"""Dimensionality reduction: a graph from the points, and then its layout."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _core
from ._checks import check_choice, check_integer, check_number, check_sparse, draw_seed, to_scipy
from ._graph import Graph
from ._layout.components import LAYOUTS, choose_method, layout
from ._linalg import eigenpairs, product
from ._points import builders
from ._points.space import Points, Search
from ._types import Array, Csr

_PCA_COLUMNS = 800
_PLACING_STEPS = 30
_PLACING_BATCH = 4096


class GraphReducer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Reduce the dimension of points by building a graph on them and laying it out.

    Parameters
    ----------
    n_components : int
    graph : {"neighbors", "cheapest", "spanning"}
        See `neighbor_graph`, `cheapest_graph` and `spanning_tree`.
    layout : {"auto", "neighbor", "stress", "spring", "sage"}
        See `layout`. "auto" is "neighbor" in up to three dimensions, and "stress" in more. "sage"
        trains GraphSAGE on the rows' values, and needs the `torch` extra.
    n_neighbors : int
        More keeps more of the global shape, and less of the finest detail.
    metric : {"euclidean", "cosine", "precomputed"}
    power : float, optional
        Edges have the weight ``1 / distance**power``. By default it is 6 for the "neighbor" layout,
        which needs the nearest neighbours to stand out, 5 for "sage", and otherwise 1.
    max_edges : int
        The most that a cheapest graph may have.
    random_state : int, RandomState or Generator, optional
        One seed gives the same result on any number of threads.
    n_jobs : int, optional
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    embedding_ : (n_samples, n_components) array
        Copies of a row have the same position.
    graph_ : Graph
        It is built on the distinct rows; each copy hangs on its first by an edge of no length.

    Examples
    --------
    >>> import graphlace as gl
    >>> from sklearn.datasets import load_iris
    >>> gl.GraphReducer(random_state=0).fit_transform(load_iris().data).shape
    (150, 2)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        graph: str = "neighbors",
        layout: str = "auto",
        n_neighbors: int = 12,
        metric: str = "euclidean",
        power: float | None = None,
        max_edges: int = builders.MAX_EDGES,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.graph = graph
        self.layout = layout
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.power = power
        self.max_edges = max_edges
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Embed the rows of an array, a sparse matrix or a DataFrame. `y` is ignored."""
        dims = check_integer(self.n_components, "n_components")
        method = check_choice(self.layout, "layout", (*LAYOUTS, "sage"))
        if method != "sage":
            method = choose_method(method, "layout", dims)
        elif self.metric == "precomputed":
            raise ValueError("layout='sage' needs the rows' values, not precomputed distances.")
        check_choice(self.graph, "graph", ("neighbors", "cheapest", "spanning"))
        usual_power = {"neighbor": 6, "sage": 5}.get(method, 1)
        power = check_number(usual_power if self.power is None else self.power, "power")
        n_neighbors = check_integer(self.n_neighbors, "n_neighbors")
        with builders.searching(self.n_jobs):
            points = self._read(X, None)
            firsts, sets = points.distinct()
            points = points.take(firsts, among=firsts)  # a copy, which `transform` can rely on
            lengths = self._lengths(points, firsts)
            graph = builders.weighted(lengths, power, X if len(firsts) == len(sets) else None)
            positions, network = self._lay_out(graph, points, dims, method, power)
            if len(firsts) < len(sets):
                graph = builders.weighted(_with_copies(lengths, firsts, sets), power, X)

        # Only now does an earlier fit change, so that a failed one leaves it usable.
        validate_data(self, X, skip_check_array=True)
        if self.metric == "precomputed":
            points = replace(points, rows=np.empty((0, 0)))
        self._points, self._firsts, self._positions = points, firsts, positions
        self._method, self._n_placing = method, min(n_neighbors + dims, len(firsts))
        self._n_features_out, self._network = dims, network
        self.graph_: Graph = graph
        self.embedding_: Array = positions[sets]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """`fit`, and return `embedding_`."""
        return self.fit(X).embedding_

    def transform(self, X: Any) -> Array:
        """Place each new row among its nearest fitted ones, whatever the other new rows are.

        A fitted row gets its fitted position. With precomputed distances, X has a column for each
        fitted row.
        """
        check_is_fitted(self, "embedding_")
        fitted = self._points
        with builders.searching(self.n_jobs):
            queries = self._read(X, fitted)
            if fitted.metric == "precomputed":
                queries = queries.take(np.arange(len(queries)), among=self._firsts)
            neighbors, squares = Search(fitted, queries).nearest(self._n_placing)
            lengths = fitted.lengths(squares)
            if self._network is not None:
                placed = self._network.place(fitted.rows, queries.rows, neighbors, lengths)
                return np.where(lengths[:, :1] > 0, placed, self._positions[neighbors[:, 0]])
        batches = [slice(k, k + _PLACING_BATCH) for k in range(0, len(queries), _PLACING_BATCH)]
        keeps_lengths = self._method == "stress"
        return np.vstack(
            [_place(self._positions[neighbors[b]], lengths[b], keeps_lengths) for b in batches]
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "embedding_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        return tags

    def _read(self, X: Any, fitted: Points | None) -> Points:
        rows = to_scipy(check_sparse(X, "X")) if sp.issparse(X) else X
        rows = check_array(rows, accept_sparse=True, ensure_all_finite=False, estimator=self)
        # Our own check names the row of a NaN, so it comes before the check of the columns.
        points = Points.read(rows, self.metric if fitted is None else fitted.metric, like=fitted)
        if fitted is not None:
            validate_data(self, X, reset=False, skip_check_array=True)
        return points

    def _lay_out(
        self, graph: Graph, points: Points, dims: int, method: str, power: float
    ) -> tuple[Array, Any]:
        """The positions, and the network that gave them, if one did."""
        if method == "sage":
            from .nn._sage import train

            return train(
                graph, points.rows, dims, power, draw_seed(self.random_state), self.verbose
            )
        init = None if method == "stress" else _principal_axes(points, dims)
        options = {"init": init, "random_state": self.random_state, "verbose": self.verbose}
        return layout(graph, dims, method, **options), None

    def _lengths(self, points: Points, rows: Array) -> Csr:
        if self.graph == "neighbors":
            return builders.neighbor_lengths(points, self.n_neighbors, None, self.verbose)
        if self.graph == "spanning":
            return builders.tree_lengths(points)
        return builders.cheapest_lengths(points, check_integer(self.max_edges, "max_edges"), rows)


def _principal_axes(points: Points, dims: int) -> Array | None:
    """A start that keeps the global arrangement better than paths do, where it is cheap."""
    rows = points.rows
    if (
        isinstance(rows, Csr)
        or points.metric == "precomputed"
        or not dims <= rows.shape[1] <= _PCA_COLUMNS
    ):
        return None
    sample = rows[:: 1 + len(rows) // 20_000].astype(float)
    centre = sample.mean(axis=0)
    sample -= centre
    axes = eigenpairs(_core.cross_product(sample, sample), sample.dtype)[1][:, :dims]
    return np.vstack(
        [product(rows[k : k + 50_000] - centre, axes) for k in range(0, len(rows), 50_000)]
    )


def _with_copies(lengths: Csr, firsts: Array, sets: Array) -> Csr:
    entries = to_scipy(lengths).tocoo()
    copies = np.flatnonzero(firsts[sets] != np.arange(len(sets)))
    sources = np.r_[firsts[entries.row], copies]
    targets = np.r_[firsts[entries.col], firsts[sets[copies]]]
    return builders.symmetric(len(sets), sources, targets, np.pad(entries.data, (0, len(copies))))


def _place(anchors: Array, lengths: Array, keeps_lengths: bool) -> Array:
    """Positions among (m, k, dims) anchors, nearest first, that lie at (m, k) distances.

    They are at those distances if the layout keeps lengths. Otherwise they are a weighted median,
    which joins one cluster where a mean would fall between two.
    """
    unit = np.maximum(lengths[:, -1:, None], 1e-300) if keeps_lengths else 1.0
    offsets, targets = (anchors - anchors[:, :1]) / unit, lengths[..., None] / unit
    weights = (lengths[:, :1] / np.maximum(lengths, 1e-300))[..., None] ** 4 + 1e-100

    def mean(values: Array, weights: Array) -> Array:
        return (weights * values).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)

    position = mean(offsets, weights)
    for _ in range(_PLACING_STEPS):
        gaps = position - offsets
        spans = np.linalg.norm(gaps, axis=2, keepdims=True)
        if keeps_lengths:
            position = mean(offsets + targets * gaps / np.maximum(spans, 1e-12), weights)
        else:
            position = mean(offsets, weights / (1 + spans))
    return anchors[:, 0] + np.where(lengths[:, :1] > 0, (position * unit)[:, 0], 0)
