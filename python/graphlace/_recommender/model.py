"""Biases, and four graphs that predict what the biases leave. Users and items are row numbers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._checks import from_scipy
from .._glasso.problem import Problem
from .._glasso.solver import LassoFit, solve
from .._types import Array, Csr

USER, ITEM = 0, 1
BIAS_RIDGES = (5.0, 3.0)
_MIN_RATINGS = 3  # with fewer, a user or an item is left out of the graphs
_SWEEPS = 2  # predictions do not improve past this


class Ratings(NamedTuple):
    pairs: Array  # (m, 2) int32
    values: Array  # standardised
    shape: tuple[int, int]

    def take(self, chosen: Array) -> "Ratings":
        return self._replace(pairs=self.pairs[chosen], values=self.values[chosen])


class Biases(NamedTuple):
    mean: float
    sides: list[Array]  # each ends with a zero, which -1 finds for an unknown id

    @classmethod
    def fit(cls, ratings: Ratings) -> "Biases":
        mean, sides = float(ratings.values.mean()), [np.zeros(n + 1) for n in ratings.shape]
        ids = ratings.pairs.T.astype(np.intp, order="C")
        divisors = [
            np.bincount(ids[k], minlength=len(sides[k])) + BIAS_RIDGES[k] for k in (USER, ITEM)
        ]
        for side in (ITEM, USER) * 12:
            rest = ratings.values - mean - sides[1 - side][ids[1 - side]]
            sides[side] = np.bincount(ids[side], rest, len(sides[side])) / divisors[side]
        return cls(mean, sides)

    def predict(self, pairs: Array) -> Array:
        return self.mean + self.sides[USER][pairs[:, USER]] + self.sides[ITEM][pairs[:, ITEM]]


@dataclass
class Kernel:
    """A precision graph of one side, whose inverse predicts each rating from the others."""

    side: int
    positions: Array  # each id's row in the graph or -1; it too ends with a -1
    fit: LassoFit
    covariance: Array

    @classmethod
    def learn(
        cls, ratings: Ratings, values: Array, side: int, penalty: float, max_nodes: int
    ) -> "Kernel":
        """From the correlations of the values, with zeros for the unrated."""
        counts = np.bincount(ratings.pairs[:, side], minlength=ratings.shape[side])
        members = np.sort(
            np.argsort(-counts, kind="stable")[
                : min(max_nodes, max(1, (counts >= _MIN_RATINGS).sum()))
            ]
        )
        positions = np.full(len(counts) + 1, -1, np.int32)
        positions[members] = np.arange(len(members))
        rows = _by_other_side(ratings, values, side, positions)
        n = rows.shape[0]
        means = rows.sum(axis=0) / n
        products = (rows.T @ rows).toarray(order="C") / n - np.outer(means, means)
        scales = np.where(products.diagonal() > 1e-9, products.diagonal(), np.inf) ** -0.5
        products *= scales * scales[:, None]
        np.fill_diagonal(products, 1)
        # Chance correlations shrink with the root of the number of samples.
        covariance, problem = (
            np.eye(len(members), dtype=np.float32),
            Problem.of_covariance(products),
        )
        fit = solve(problem, penalty / np.sqrt(n), 1e-2, _SWEEPS, rough_covariance=covariance)
        return cls(side, positions, fit, covariance)

    def observe(self, ratings: Ratings, residuals: Array) -> Csr:
        return from_scipy(
            _by_other_side(ratings, residuals.astype(np.float32), self.side, self.positions)
        )

    def weights(self, observed: Csr, ridge: float) -> Csr:
        return observed._replace(values=_core.kriging_weights(observed, self.covariance, ridge))

    def predict(self, weights: Csr, pairs: Array) -> Array:
        rows = np.ascontiguousarray(pairs[:, 1 - self.side], np.int32)
        return _core.kriging_predictions(
            weights, self.covariance, rows, self.positions[pairs[:, self.side]]
        )


def _by_other_side(ratings: Ratings, values: Array, side: int, positions: Array) -> Any:
    columns = positions[ratings.pairs[:, side]]
    kept = columns >= 0
    where = ratings.pairs[kept, 1 - side], columns[kept]
    return sp.csr_array((values[kept], where), (ratings.shape[1 - side], positions.max() + 1))
