"""The linear recommender: a blend of four graphs' estimates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._runtime import Progress
from .._types import Array
from .estimator import Plan, Recommender
from .model import (
    ITEM,
    USER,
    Biases,
    Kernel,
    Ratings,
    blend,
    learn_graphs,
    named_links,
    root_mean_square,
)

_RIDGES = (0.02, 0.4, 3.0)


@dataclass
class LinearModel:
    data: Ratings
    biases: Biases
    kernels: list[Kernel]
    ridges: list[float]
    blends: Array  # a row for each case of `_cases`

    def __post_init__(self) -> None:
        self._estimates = self._solved(self.data, self.biases, self.kernels)

    def scores(self, pairs: Array) -> Array:
        return self._scores(self.biases, self._estimates, _cases(self.kernels, pairs), pairs)

    def newcomer(self, own: Ratings) -> Callable[[Array], Array]:
        biases = self.biases.of_newcomer(own)
        return partial(self._scores, biases, self._solved(own, biases, self.kernels[:2]), 2)

    def graphs(self) -> dict[str, tuple[int, Array, Any]]:
        return named_links(self.kernels)

    def _solved(self, data: Ratings, biases: Biases, kernels: list[Kernel]) -> list[Any]:
        residuals = (data.values - biases.predict(data.pairs))[:, None]
        observed = [kernel.observe(data, residuals) for kernel in kernels]
        return [(o, o.solved(ridge)) for o, ridge in zip(observed, self.ridges, strict=False)]

    def _scores(self, biases: Biases, estimates: list[Any], cases: Any, pairs: Array) -> Array:
        parts = np.hstack([observed.spread(weights, pairs) for observed, weights in estimates])
        return biases.predict(pairs) + (parts * self.blends[cases, : len(estimates)]).sum(axis=1)


class PrecisionRecommender(Recommender):
    """Predict ratings from biases and four precision graphs.

    Users and items each get one graph from the ratings and one from who rated what. The graphs'
    smoothing and their blend are chosen on held-out ratings that they were not estimated from.

    Parameters
    ----------
    penalty : float
        The lasso's alpha, times the root of the number of samples; more gives sparser graphs.
    max_nodes : int
        A graph has at most this many nodes: those with the most ratings.
    validation_fraction : float
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
    verbose : bool

    Attributes
    ----------
    users_, items_ : arrays of ids
    graphs_ : dict of Graph
        The partial correlations.
    validation_rmse_ : float

    Examples
    --------
    >>> import graphlace as gl
    >>> pairs = [("ada", "tea"), ("ada", "jam"), ("bo", "tea"), ("bo", "figs"), ("cy", "jam")]
    >>> model = gl.PrecisionRecommender(random_state=0).fit(pairs, [5, 1, 5, 3, 1])
    >>> model.recommend("cy").tolist()
    ['tea', 'figs']
    """

    def __init__(
        self,
        *,
        penalty: float = 1.7,
        max_nodes: int = 2000,
        validation_fraction: float = 0.1,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.penalty = penalty
        self.max_nodes = max_nodes
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learn(self, data: Ratings, plan: Plan, progress: Progress) -> tuple[LinearModel, float]:
        held = plan.folds == 0
        ridges, blends, error = _validate(data.take(~held), data.take(held), plan)
        if progress:
            progress(0.5)
        graphs = learn_graphs(data, plan.penalty, plan.max_nodes)
        return LinearModel(data, *graphs, ridges, blends), error


def _validate(train: Ratings, held: Ratings, plan: Plan) -> tuple[list[float], Array, float]:
    """Each graph's ridge, the blends for each case of `_cases`, and the error."""
    biases, kernels = learn_graphs(train, plan.penalty, plan.max_nodes)
    residuals, targets = (part.values - biases.predict(part.pairs) for part in (train, held))
    observed = [kernel.observe(train, residuals[:, None]) for kernel in kernels]
    candidates = [[o.spread(o.solved(ridge), held.pairs) for ridge in _RIDGES] for o in observed]

    def features(choices: list[int]) -> Array:
        return np.hstack([options[k] for options, k in zip(candidates, choices, strict=True)])

    def error(choices: list[int]) -> float:
        parts = features(choices)
        return root_mean_square((parts * blend(parts, targets)).sum(axis=1) - targets)

    choices = [1] * len(kernels)
    for g in range(len(kernels)):
        choices = min(([*choices[:g], k, *choices[g + 1 :]] for k in (1, 0, 2)), key=error)
    # Where one side is not in its graphs, the other side's must make up for them.
    sides, parts = np.array([kernel.side for kernel in kernels]), features(choices)
    masks: Any = 0, sides == USER, sides == ITEM, 1
    blends = np.array([blend(parts * mask, targets) for mask in masks])
    misses = (parts * blends[_cases(kernels, held.pairs)]).sum(axis=1) - targets
    return [_RIDGES[k] for k in choices], blends, root_mean_square(misses)


def _cases(kernels: list[Kernel], pairs: Array) -> Array:
    """1 if the user is in the user graphs, plus 2 if the item is in the item graphs."""
    inside = {k.side: k.positions[pairs[:, k.side]] >= 0 for k in kernels}
    return inside[USER] + 2 * inside[ITEM]
