"""Biases, and graphs that predict what the biases leave. Users and items are row numbers."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._glasso.problem import Problem
from .._glasso.solver import partial_correlations, solve
from .._runtime import require_memory
from .._types import Array, Csr

USER, ITEM = 0, 1
# Each graph's side, and whether it comes from the ratings or from who rated what.
_GRAPHS = {
    "item ratings": (ITEM, True),
    "item raters": (ITEM, False),
    "user ratings": (USER, True),
    "user choices": (USER, False),
}
_BIAS_RIDGES = (5.0, 3.0)
_BLEND_RIDGE = 3.0  # keeps a blend near zero where there is little to validate on
_MIN_RATINGS = 3  # with fewer, a user or an item is left out of the graphs
_SWEEPS = 2  # predictions do not improve past this


class Ratings(NamedTuple):
    pairs: Array  # (m, 2) int32
    values: Array  # standardised
    shape: tuple[int, int]

    def take(self, chosen: Array) -> "Ratings":
        return self._replace(pairs=self.pairs[chosen], values=self.values[chosen])

    def counts(self, side: int) -> Array:
        return np.bincount(self.pairs[:, side], minlength=self.shape[side])


class Biases(NamedTuple):
    mean: float
    sides: list[Array]  # each ends with a zero, which -1 finds for an unknown id

    @classmethod
    def fit(cls, ratings: Ratings) -> "Biases":
        mean, sides = float(ratings.values.mean()), [np.zeros(n + 1) for n in ratings.shape]
        ids = ratings.pairs.T.astype(np.intp, order="C")
        divisors = [
            np.bincount(ids[k], minlength=len(sides[k])) + _BIAS_RIDGES[k] for k in (USER, ITEM)
        ]
        for side in (ITEM, USER) * 12:
            rest = ratings.values - mean - sides[1 - side][ids[1 - side]]
            sides[side] = np.bincount(ids[side], rest, len(sides[side])) / divisors[side]
        return cls(mean, sides)

    def predict(self, pairs: Array) -> Array:
        return self.mean + self.sides[USER][pairs[:, USER]] + self.sides[ITEM][pairs[:, ITEM]]

    def of_newcomer(self, own: Ratings) -> "Biases":
        """The same items, with one new user in place of all the others."""
        rest = own.values - self.mean - self.sides[ITEM][own.pairs[:, ITEM]]
        bias = rest.sum() / (len(rest) + _BIAS_RIDGES[USER])
        return self._replace(sides=[np.array([bias, 0]), self.sides[ITEM]])


class Kernel(NamedTuple):
    """A precision graph of one side, whose inverse predicts each rating from the others."""

    side: int
    positions: Array  # each id's row in the graph or -1; it too ends with a -1
    precision: Any
    covariance: Array

    @classmethod
    def learn(
        cls, ratings: Ratings, values: Array, side: int, penalty: float, max_nodes: int
    ) -> "Kernel":
        positions = choose_members(ratings, side, max_nodes)
        matrix = correlations(ratings, values, side, positions)
        return cls(side, positions, *lasso(matrix, penalty, ratings.shape[1 - side]))

    @property
    def links(self) -> Any:
        return partial_correlations(self.precision)

    def observe(self, ratings: Ratings, signals: Array) -> "Signals":
        """`signals` has a row for each rating."""
        entries = _by_other_side(ratings, np.arange(len(signals)), self.side, self.positions)
        values = np.ascontiguousarray(signals[entries.data], np.float32)
        pattern = Csr(
            entries.indptr.astype(np.int64),
            entries.indices.astype(np.int32),
            np.empty(entries.nnz, np.float32),
            entries.shape[1],
        )
        return Signals(self, pattern, values)


class Signals(NamedTuple):
    """Values on the rated members of a graph, for each id of the other side."""

    kernel: Kernel
    pattern: Csr
    values: Array  # a row for each entry

    def solved(self, ridge: float) -> Array:
        """(W[O, O] + ridge I)⁻¹ values, whose `spread` is the best linear estimate."""
        return _core.kriging_weights(self.pattern, self.values, self.kernel.covariance, ridge)

    def spread(self, values: Array, pairs: Array, matrix: Array | None = None) -> Array:
        """The covariance W, or another matrix, times values on the entries, at the pairs alone."""
        side, matrix = self.kernel.side, self.kernel.covariance if matrix is None else matrix
        rows = np.ascontiguousarray(pairs[:, 1 - side], np.int32)
        columns = self.kernel.positions[pairs[:, side]]
        return _core.kriging_predictions(self.pattern, values, matrix, rows, columns)


def learn_graphs(ratings: Ratings, penalty: float, max_nodes: int) -> tuple[Biases, list[Kernel]]:
    biases = Biases.fit(ratings)
    signals = np.ones(len(ratings.values)), ratings.values - biases.predict(ratings.pairs)
    return biases, [
        Kernel.learn(ratings, signals[from_ratings], side, penalty, max_nodes)
        for side, from_ratings in _GRAPHS.values()
    ]


def named_links(kernels: list[Kernel]) -> dict[str, tuple[int, Array, Any]]:
    return {name: (k.side, k.positions, k.links) for name, k in zip(_GRAPHS, kernels, strict=True)}


def choose_members(ratings: Ratings, side: int, max_nodes: int) -> Array:
    """`Kernel.positions` for the ids with the most ratings."""
    counts = ratings.counts(side)
    size = min(max_nodes, max(1, (counts >= _MIN_RATINGS).sum()))
    positions = np.full(len(counts) + 1, -1, np.int32)
    positions[np.sort(np.argsort(-counts, kind="stable")[:size])] = np.arange(size)
    return positions


def correlations(ratings: Ratings, values: Array, side: int, positions: Array) -> Array:
    """Of the members' values, with zeros for the unrated."""
    rows = _by_other_side(ratings, values, side, positions)
    n, p = rows.shape
    require_memory(48.0 * p * p, f"A graph of {p:,} nodes", "Lower max_nodes.")
    means = rows.sum(axis=0) / n
    products = (rows.T @ rows).toarray(order="C") / n - np.outer(means, means)
    scales = np.where(products.diagonal() > 1e-9, products.diagonal(), np.inf) ** -0.5
    products *= scales * scales[:, None]
    np.fill_diagonal(products, 1)
    return products


def lasso(matrix: Array, penalty: float, n_samples: int) -> tuple[Any, Array]:
    """A sparse precision and its rough inverse. Chance correlations shrink with √n_samples."""
    covariance, alpha = np.eye(len(matrix), dtype=np.float32), penalty / np.sqrt(n_samples)
    fit = solve(Problem.of_covariance(matrix), alpha, 1e-2, _SWEEPS, rough_covariance=covariance)
    return fit.precision, covariance


def blend(features: Array, targets: Array) -> Array:
    features = features.astype(float)
    gram = np.einsum("ij,ik->jk", features, features) + _BLEND_RIDGE * np.eye(features.shape[1])
    return np.linalg.solve(gram, np.einsum("ij,i->j", features, targets))


def root_mean_square(misses: Array) -> float:
    return float(np.sqrt(np.square(misses).sum() / max(1, len(misses))))


def _by_other_side(ratings: Ratings, values: Array, side: int, positions: Array) -> Any:
    columns = positions[ratings.pairs[:, side]]
    kept = columns >= 0
    where = ratings.pairs[kept, 1 - side], columns[kept]
    return sp.csr_array((values[kept], where), (ratings.shape[1 - side], positions.max() + 1))
