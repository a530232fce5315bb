"""Users' points, under any metric, as the Euclidean rows that the core searches."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._checks import as_csr, check_choice, check_dense, check_sparse, from_scipy, to_scipy
from .._linalg import transpose
from .._runtime import Progress, require_memory
from .._types import Array, Csr

METRICS = ("euclidean", "cosine", "precomputed")
_DENSE_SHARE = 0.05  # above this share of non-zeros, searching densely is faster


@dataclass(frozen=True)
class Points:
    """Rows whose Euclidean distances rank pairs as the metric does, or the distances themselves."""

    rows: Csr | Array
    metric: str
    unit: float = 1.0  # the rows are in this unit, in which their squares stay in range

    @classmethod
    def read(
        cls, values: Any, metric: str, name: str = "X", like: "Points | None" = None
    ) -> "Points":
        """With `like`, these are queries for those points."""
        check_choice(metric, "metric", METRICS)
        rows: Csr | Array
        if metric == "precomputed":
            rows = _read_distances(values, name, square=like is None)
        elif sp.issparse(values):
            rows = check_sparse(values, name)
            rows = rows._replace(values=rows.values.astype(float, copy=False))
        else:
            rows = check_dense(values, name)
        if like is None and 0 in rows.shape:
            raise ValueError(f"{name} must have rows and columns, but its shape is {rows.shape}.")
        if metric == "cosine":
            rows = _directions(rows)
        unit = _safe_unit(rows) if like is None else like.unit
        if unit != 1:
            with np.errstate(over="ignore"):
                if isinstance(rows, Csr):
                    rows = rows._replace(values=rows.values / unit)
                else:
                    rows = rows.astype(float) / unit
        return cls(_stored_like(rows, None if like is None else like.rows), metric, unit)

    def __len__(self) -> int:
        return self.rows.shape[0]

    @property
    def has_tree(self) -> bool:
        return (
            self.metric != "precomputed" and not isinstance(self.rows, Csr) and not self.is_blocked
        )

    @property
    def is_blocked(self) -> bool:
        """Whether a search looks at every pair of dense rows."""
        dense = self.metric != "precomputed" and not isinstance(self.rows, Csr)
        return dense and self.rows.shape[1] > _core.max_tree_dimensions

    def take(self, chosen: Array, among: Array | None = None) -> "Points":
        """Some rows. Precomputed distances keep only the columns `among`, if that is given."""
        if isinstance(self.rows, Csr):
            return replace(self, rows=from_scipy(to_scipy(self.rows)[chosen]))
        if self.metric == "precomputed" and among is not None:
            return replace(self, rows=self.rows[np.ix_(chosen, among)])
        return replace(self, rows=self.rows[chosen])

    def distinct(self) -> tuple[Array, Array]:
        """The first of each set of equal rows, in order, and each row's position among those."""
        hashes = _core.row_hashes(self.rows)
        _, firsts, sets = np.unique(hashes, return_index=True, return_inverse=True)
        originals = firsts[sets]
        copies = np.flatnonzero(originals != np.arange(len(self)))
        matrix = to_scipy(self.rows) if isinstance(self.rows, Csr) else self.rows
        clashes = copies[(matrix[copies] != matrix[originals[copies]]).sum(axis=1) > 0]
        originals[clashes] = clashes
        return np.unique(originals, return_inverse=True)

    def lengths(self, squares: Array) -> Array:
        """The core's squared distances in the metric's terms."""
        with np.errstate(over="raise"):
            if self.metric == "cosine":
                return squares / 2
            return np.sqrt(squares) if self.unit == 1 else np.sqrt(squares) * self.unit


class Search:
    """Exact search among points, for themselves or for other queries. Distances are squared."""

    def __init__(self, points: Points, queries: Points | None = None) -> None:
        self._is_own = queries is None
        rows: Any = points.rows
        wanted: Any = (points if queries is None else queries).rows
        self._n_queries = wanted.shape[0]
        rows, wanted = _aligned(rows), _aligned(wanted)
        self._arrays: tuple[Any, ...]  # the core only views them
        if points.metric == "precomputed":
            self._arrays = (wanted,)
            self.space = _core.precomputed_space(*self._arrays)
        elif isinstance(rows, Csr):
            self._arrays = rows, transpose(rows), wanted
            self.space = _core.sparse_space(*self._arrays)
        else:
            common = np.result_type(rows, wanted)
            self._arrays = rows.astype(common, copy=False), wanted.astype(common, copy=False)
            self.space = _core.dense_space(self._arrays[0], self._arrays[1], not points.is_blocked)

    def nearest(self, count: int, progress: Progress = None) -> tuple[Array, Array]:
        shape = self._n_queries, count
        require_memory(
            12.0 * math.prod(shape), f"Listing {count:,} neighbours", "Lower n_neighbors."
        )
        neighbors, squares = np.empty(shape, np.int32), np.empty(shape)
        self.space.nearest(self._is_own, neighbors, squares, progress)
        return neighbors, squares

    def spanning_tree(
        self, neighbors: Array, squares: Array, linked: Csr | None = None
    ) -> tuple[Array, Array]:
        """Edges that connect the points, or the components of `linked`, and their squared lengths.

        It takes each point's nearest.
        """
        edges = np.empty((self._n_queries - 1, 2), np.int32)
        found = self.space.spanning_tree(neighbors, squares, edges, linked)
        return edges[: len(found)], found


def without_self(found: Array, queries: Array) -> Array:
    """Drops each query from its list. Where too few were found, it fills the gaps instead."""
    found = np.where(found < 0, queries[:, None], found)
    order = np.argsort(found == queries[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, order[:, :-1], axis=1).astype(np.int32)


def _read_distances(values: Any, name: str, square: bool) -> Array:
    if sp.issparse(values):
        raise TypeError(
            f"Precomputed distances in {name} must be dense. For a sparse graph, use gl.layout."
        )
    distances = check_dense(values, name)
    if distances.size and distances.min() < 0:
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        raise ValueError(f"Negative values in data: {name} has one at row {row}, column {column}.")
    if not square:
        return distances
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(f"Precomputed distances must be square, but {name} is {distances.shape}.")
    if not np.array_equal(distances, distances.T):
        if abs(distances - distances.T).max() > 1e-5 * distances.max():
            raise ValueError(f"Precomputed distances must be symmetric, and {name} is not.")
        distances = np.ascontiguousarray(np.maximum(distances, distances.T))
    if distances.diagonal().max(initial=0) > 1e-3 * distances.max(initial=0):
        raise ValueError(f"The diagonal of {name} is not zero. Pass distances, not similarities.")
    return distances


def _directions(rows: Csr | Array) -> Csr | Array:
    """Unit rows. A zero row points along a new axis, and so has cosine 0 with all the others."""
    if isinstance(rows, Csr):
        unit = to_scipy(rows._replace(values=_core.weigh_rows(rows, rows.dtype)[0]))
        return from_scipy(
            sp.hstack([unit, sp.csr_array(1.0 * (rows.row_lengths == 0)[:, None])], "csr")
        )
    extended = np.column_stack([rows, ~rows.any(axis=1)]).astype(float, copy=False)
    _core.unit_rows(extended, extended)
    return extended


def _safe_unit(rows: Csr | Array) -> float:
    values = rows.values if isinstance(rows, Csr) else rows
    largest = float(max(values.max(initial=0), -values.min(initial=0)))
    return 1.0 if largest == 0 or 1e-15 < largest < 1e15 else 2.0 ** (math.frexp(largest)[1] - 1)


def _stored_like(rows: Csr | Array, model: Csr | Array | None) -> Csr | Array:
    """Sparse or dense as the model is or, without one, as is faster."""
    if not isinstance(rows, Csr):
        return as_csr(np.asarray(rows, float)) if isinstance(model, Csr) else rows
    if model is None:
        is_sparse = len(rows.values) < _DENSE_SHARE * math.prod(rows.shape)
    else:
        is_sparse = isinstance(model, Csr)
    return rows if is_sparse else to_scipy(rows).toarray()


def _aligned(rows: Csr | Array) -> Csr | Array:
    """A space outlives the copy that a call would make of rows that were unpickled in place."""
    if isinstance(rows, Csr):
        offsets, indices, values = (np.require(part, requirements="A") for part in rows[:3])
        return Csr(offsets, indices, values, rows.n_cols)
    return np.require(rows, requirements="A")
