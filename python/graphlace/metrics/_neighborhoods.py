"""How well an embedding keeps each point's neighbours."""

from typing import Any

import numpy as np

from .._checks import check_integer, draw_seed
from .._points.builders import searching
from .._points.space import Points, Search, without_self
from .._types import Array


def trustworthiness(
    X: Any,
    Y: Any,
    n_neighbors: int = 5,
    *,
    metric: str = "euclidean",
    n_samples: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> float:
    """How far a point's neighbours in the embedding Y were its neighbours in X, from 0 to 1.

    It is scikit-learn's measure, in linear memory. Of equally distant points, the first wins.

    Parameters
    ----------
    X, Y : arrays with a row for each point
    n_neighbors : int
    metric : {"euclidean", "cosine", "precomputed"}
        For X.
    n_samples : int, optional
        Average over this many random points, each still ranked against all.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional

    Examples
    --------
    >>> import graphlace as gl
    >>> X = [[0, 0], [1, 0], [3, 0], [7, 0]]
    >>> gl.metrics.trustworthiness(X, [[0], [1], [3], [7]], n_neighbors=1)
    1.0
    """
    with searching(n_jobs):
        spaces = Points.read(Y, "euclidean", "Y"), Points.read(X, metric)
        return _score(*spaces, n_neighbors, n_samples, random_state)


def continuity(
    X: Any,
    Y: Any,
    n_neighbors: int = 5,
    *,
    metric: str = "euclidean",
    n_samples: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> float:
    """How far a point's neighbours in X stay its neighbours in Y: `trustworthiness` in reverse."""
    with searching(n_jobs):
        spaces = Points.read(X, metric), Points.read(Y, "euclidean", "Y")
        return _score(*spaces, n_neighbors, n_samples, random_state)


def neighbor_ranks(
    source: Points, target: Points, count: int, queries: Array | None = None
) -> Array:
    """The ranks in the target space, from 1, of the queries' nearest others in the source space."""
    if queries is None:
        queries, neighbors = np.arange(len(source)), Search(source).nearest(count)[0]
    else:
        found = Search(source, source.take(queries)).nearest(count + 1)[0]
        neighbors = without_self(found, queries)
    ranks = np.empty_like(neighbors)
    search = Search(target)
    search.space.ranks(queries.astype(np.int32), neighbors, ranks)
    return ranks


def _score(source: Points, target: Points, k: int, n_samples: int | None, seed: Any) -> float:
    n, k = len(source), check_integer(k, "n_neighbors")
    if len(target) != n:
        raise ValueError(f"X and Y must have the same rows, but have {n} and {len(target)}.")
    if k >= n / 2:
        raise ValueError(f"n_neighbors must be less than half of the {n} points, not {k}.")
    queries = None
    if n_samples is not None and check_integer(n_samples, "n_samples") < n:
        queries = np.sort(
            np.random.default_rng(draw_seed(seed)).choice(n, n_samples, replace=False)
        )
    excess = (neighbor_ranks(source, target, k, queries) - k).clip(0)
    return float(1 - 2 * excess.mean() / (2 * n - 3 * k - 1))
