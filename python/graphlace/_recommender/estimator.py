"""The recommender's interface: ids, the rating scale, validation and blending."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from .._checks import check_integer, check_number, check_vector, draw_seed, is_instance
from .._graph import Graph
from .._ids import IdIndex, as_ids, number_ids, pair_ids
from .._runtime import fraction_done, using_threads
from .._types import Array
from .model import BIAS_RIDGES, ITEM, USER, Biases, Kernel, Ratings

_GRAPHS = {
    "item ratings": (ITEM, True),
    "item raters": (ITEM, False),
    "user ratings": (USER, True),
    "user choices": (USER, False),
}
_RIDGES = (0.02, 0.4, 3.0)
_BLEND_RIDGE = 3.0  # keeps the blend near zero where there is little to validate on


class PrecisionRecommender(RegressorMixin, BaseEstimator):  # type: ignore[misc]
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

    def fit(self, pairs: Any, ratings: Any) -> Self:
        """Learn from (m, 2) user and item ids and their ratings. Of repeats, the last counts."""
        ids, values = _columns(pairs), check_vector(ratings, "ratings")
        if len(values) != len(ids[USER]):
            raise ValueError(f"There are {len(ids[USER])} pairs, but {len(values)} ratings.")
        share = check_number(self.validation_fraction, "validation_fraction", 0, 1, exclusive=True)
        (users, rows), (items, columns) = map(number_ids, ids)
        kept = _last_of_each(rows * len(items) + columns)
        values = values[kept]
        low, high = float(values.min()), float(values.max())
        scale = (
            low,
            high,
            (high - low) * float(((values - low) / (high - low)).std()) if high > low else 1.0,
        )
        numbered = np.column_stack([rows, columns])[kept].astype(np.int32)
        data = Ratings(numbered, (values - low) / scale[2], (len(users), len(items)))

        held = np.random.default_rng(draw_seed(self.random_state)).random(len(values)) < share
        held[0] = False
        with using_threads(self.n_jobs), fraction_done("Graphs", self.verbose) as progress:
            ridges, blends, error = self._validate(data.take(~held), data.take(held))
            if progress:
                progress(0.5)
            biases, residuals, kernels = self._learn(data)
            weights = [
                k.weights(k.observe(data, residuals), r)
                for k, r in zip(kernels, ridges, strict=True)
            ]
        self.__dict__.update(
            users_=users,
            items_=items,
            validation_rmse_=error * scale[2],
            _indices=(IdIndex(users), IdIndex(items)),
            _scale=scale,
            _data=data,
            _biases=biases,
            _kernels=kernels,
            _ridges=ridges,
            _blends=blends,
            _weights=weights,
            _folded={},
        )
        return self

    def predict(self, pairs: Any) -> Array:
        """Ratings, within the range of those seen. Unknown ids fall back on the biases."""
        check_is_fitted(self, "users_")
        ids = _columns(pairs)
        numbered = np.column_stack([self._indices[side].find(ids[side]) for side in (USER, ITEM)])
        with using_threads(self.n_jobs):
            scores = self._scores(numbered)
            for row in np.flatnonzero(numbered[:, USER] < 0) if self._folded else ():
                scores[row] = self._user_scores(ids[USER].item(row), numbered[[row], ITEM])[0]
        low, high, unit = self._scale
        return (low + unit * scores).clip(low, high)

    def recommend(self, user: Any, n: int = 10) -> Array:
        """The ids of the n items that the user has not rated and would rate highest, best first."""
        check_is_fitted(self, "users_")
        user = as_ids([user], "user").item(0)
        if user in self._folded:
            rated = self._folded[user][0]
        else:
            rows, columns = self._data.pairs.T
            rated = columns[rows == self._indices[USER].find(as_ids([user], "user"))[0]]
        others = np.setdiff1d(np.arange(len(self.items_)), rated)
        with using_threads(self.n_jobs):
            scores = self._user_scores(user, others)
        return self.items_[others[np.argsort(-scores, kind="stable")[: check_integer(n, "n")]]]

    def fold_in(self, user: Any, items: Any, ratings: Any) -> Self:
        """Take a new user's ratings into account without refitting, in place of any folded before.

        They use the item graphs, and change no other user's predictions. Unknown items are ignored.
        """
        check_is_fitted(self, "users_")
        ids, values = as_ids([user], "user"), check_vector(ratings, "ratings")
        if self._indices[USER].find(ids)[0] >= 0:
            raise ValueError(
                f"The user {user!r} was fitted. Refit to add ratings, or use a new id."
            )
        columns = self._indices[ITEM].find(as_ids(items, "items"))
        if len(columns) != len(values):
            raise ValueError(f"There are {len(columns)} items, but {len(values)} ratings.")
        kept = _last_of_each(columns)
        kept = kept[columns[kept] >= 0]
        pairs = np.column_stack([np.full(len(kept), -1), columns[kept]])
        rest = (values[kept] - self._scale[0]) / self._scale[2] - self._biases.predict(pairs)
        bias = rest.sum() / (len(rest) + BIAS_RIDGES[USER])
        own = Ratings(pairs.clip(0), rest - bias, (1, len(self.items_)))
        with using_threads(self.n_jobs):
            weights = [
                k.weights(k.observe(own, own.values), r)
                for k, r in zip(self._kernels[:2], self._ridges, strict=False)
            ]
        self._folded[ids.item(0)] = columns[kept], bias, weights
        return self

    @property
    def graphs_(self) -> dict[str, Graph]:
        ids = self.users_, self.items_
        return {
            name: Graph(kernel.fit.graph.adjacency, ids[kernel.side][kernel.positions[:-1] >= 0])
            for name, kernel in zip(_GRAPHS, self._kernels, strict=True)
        }

    def _learn(self, data: Ratings) -> tuple[Biases, Array, list[Kernel]]:
        limits = (
            check_number(self.penalty, "penalty", exclusive=True),
            check_integer(self.max_nodes, "max_nodes"),
        )
        biases = Biases.fit(data)
        residuals = data.values - biases.predict(data.pairs)
        kernels = [
            Kernel.learn(
                data, residuals if from_ratings else np.ones(len(residuals)), side, *limits
            )
            for side, from_ratings in _GRAPHS.values()
        ]
        return biases, residuals, kernels

    def _validate(self, train: Ratings, held: Ratings) -> tuple[list[float], Array, float]:
        """Each graph's ridge, the blends for each case of `_cases`, and the error."""
        biases, residuals, kernels = self._learn(train)
        targets = held.values - biases.predict(held.pairs)
        candidates = []
        for kernel in kernels:
            observed = kernel.observe(train, residuals)
            candidates.append(
                [kernel.predict(kernel.weights(observed, r), held.pairs) for r in _RIDGES]
            )

        def features(choices: list[int]) -> Array:
            return np.column_stack(
                [options[k] for options, k in zip(candidates, choices, strict=True)]
            )

        def error(choices: list[int]) -> float:
            return float(
                np.square(features(choices) @ _blend(features(choices), targets) - targets).sum()
            )

        choices = [1] * len(kernels)
        for g in range(len(kernels)):
            choices = min(([*choices[:g], k, *choices[g + 1 :]] for k in (1, 0, 2)), key=error)
        # Where one side is not in its graphs, the other side's must make up for them.
        sides = np.array([kernel.side for kernel in kernels])
        blends = np.array(
            [
                _blend(features(choices) * mask, targets)
                for mask in (0, sides == USER, sides == ITEM, 1)
            ]
        )
        misses = (features(choices) * blends[_cases(kernels, held.pairs)]).sum(axis=1) - targets
        return (
            [_RIDGES[k] for k in choices],
            blends,
            float(np.sqrt(np.square(misses).sum() / max(1, len(misses)))),
        )

    def _scores(self, pairs: Array) -> Array:
        parts = [
            k.predict(weights, pairs)
            for k, weights in zip(self._kernels, self._weights, strict=True)
        ]
        blends = self._blends[_cases(self._kernels, pairs)]
        return self._biases.predict(pairs) + (np.column_stack(parts) * blends).sum(axis=1)

    def _user_scores(self, user: Any, items: Array) -> Array:
        row = self._indices[USER].find(as_ids([user], "user"))[0]
        pairs = np.column_stack([np.full(len(items), row), items])
        if user not in self._folded:
            return self._scores(pairs)
        _, bias, weights = self._folded[user]
        own = np.column_stack([np.zeros_like(items), items])
        parts: list[Any] = [k.predict(w, own) for k, w in zip(self._kernels, weights, strict=False)]
        return (
            self._biases.predict(pairs)
            + bias
            + (np.column_stack(parts) * self._blends[2, :2]).sum(axis=1)
        )


def _columns(pairs: Any) -> tuple[Array, Array]:
    if is_instance(pairs, "pandas", "DataFrame") and pairs.shape[1] == 2:
        return as_ids(pairs.iloc[:, 0], "The users"), as_ids(pairs.iloc[:, 1], "The items")
    ends = pair_ids(pairs, "pairs")
    return as_ids(ends[::2], "The users"), as_ids(ends[1::2], "The items")


def _last_of_each(keys: Array) -> Array:
    return len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]


def _cases(kernels: list[Kernel], pairs: Array) -> Array:
    """1 if the user is in the user graphs, plus 2 if the item is in the item graphs."""
    inside = {k.side: k.positions[pairs[:, k.side]] >= 0 for k in kernels}
    return inside[USER] + 2 * inside[ITEM]


def _blend(features: Array, targets: Array) -> Array:
    gram = np.einsum("ij,ik->jk", features, features) + _BLEND_RIDGE * np.eye(features.shape[1])
    return np.linalg.solve(gram, np.einsum("ij,i->j", features, targets))
