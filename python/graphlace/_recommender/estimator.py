"""What all recommenders share: ids, the rating scale, folds and new users."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from .._checks import check_integer, check_number, check_vector, draw_seed, is_instance
from .._graph import Graph
from .._ids import IdIndex, as_ids, number_ids, pair_ids
from .._runtime import Progress, fraction_done, using_threads
from .._types import Array
from .model import ITEM, USER, Ratings


class Plan(NamedTuple):
    folds: Array  # of each rating; fold 0 is for validation, and -1 is never held out
    penalty: float
    max_nodes: int
    seed: int


class Model(Protocol):
    """It works on standardised ratings, and on row numbers with -1 for an unknown id."""

    data: Ratings

    def scores(self, pairs: Array) -> Array: ...

    def newcomer(self, own: Ratings) -> Callable[[Array], Array]:
        """`scores` for one new user, who is number 0 in `own` and in the pairs."""

    def graphs(self) -> dict[str, tuple[int, Array, Any]]:
        """Each graph's side, its `Kernel.positions` and its adjacency."""


class Recommender(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    def _learn(self, data: Ratings, plan: Plan, progress: Progress) -> tuple[Model, float]:
        """The model and its error on fold 0."""
        raise NotImplementedError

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
        if high - low == np.inf:
            raise ValueError("The range of the ratings overflows. Rescale them.")
        unit = (high - low) * float(((values - low) / (high - low)).std()) if high > low else 1.0
        numbered = np.column_stack([rows, columns])[kept].astype(np.int32)
        data = Ratings(numbered, (values - low) / unit, (len(users), len(items)))

        seed = draw_seed(self.random_state)
        folds = (np.random.default_rng(seed).random(len(values)) / share).clip(0, 2**31).astype(int)
        folds[0] = -1  # so that something is always left to learn from
        penalty = check_number(self.penalty, "penalty", exclusive=True)
        plan = Plan(folds, penalty, check_integer(self.max_nodes, "max_nodes"), seed)
        with using_threads(self.n_jobs), fraction_done("Recommender", self.verbose) as progress:
            model, error = self._learn(data, plan, progress)
        return self._adopt(model, users, items, (low, high, unit), error * unit)

    def _adopt(
        self, model: Model, users: Array, items: Array, scale: tuple[float, ...], error: float
    ) -> Self:
        self.__dict__.update(
            users_=users,
            items_=items,
            validation_rmse_=error,
            _indices=(IdIndex(users), IdIndex(items)),
            _scale=scale,
            _model=model,
            _folded={},
        )
        return self

    def predict(self, pairs: Any) -> Array:
        """Ratings, within the range of those seen. Unknown ids fall back on the biases."""
        check_is_fitted(self, "users_")
        ids = _columns(pairs)
        numbered = np.column_stack([self._indices[side].find(ids[side]) for side in (USER, ITEM)])
        with using_threads(self.n_jobs):
            scores = self._model.scores(numbered)
            strangers: dict[Any, list[Any]] = {}
            for row in np.flatnonzero(numbered[:, USER] < 0) if self._folded else ():
                strangers.setdefault(ids[USER].item(row), []).append(row)
            for user in strangers.keys() & self._folded.keys():
                scores[strangers[user]] = self._user_scores(user, numbered[strangers[user], ITEM])
        low, high, unit = self._scale
        return (low + unit * scores).clip(low, high)

    def recommend(self, user: Any, n: int = 10) -> Array:
        """The ids of the n items that the user has not rated and would rate highest, best first."""
        check_is_fitted(self, "users_")
        user = as_ids([user], "user").item(0)
        if user in self._folded:
            rated = self._folded[user][0].pairs[:, ITEM]
        else:
            rows, columns = self._model.data.pairs.T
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
        pairs = np.column_stack([np.zeros(len(kept)), columns[kept]]).astype(np.int32)
        low, high, unit = self._scale
        if (far := abs(values / 2 - low / 2) > 1e6 * max(unit, (high - low) / 2)).any():
            raise ValueError(
                f"The rating {values[far][0]:g} is far off the scale of {low:g} to {high:g}."
            )
        self._fold(ids.item(0), Ratings(pairs, (values[kept] - low) / unit, (1, len(self.items_))))
        return self

    @property
    def graphs_(self) -> dict[str, Graph]:
        ids = self.users_, self.items_
        return {
            name: Graph(links, ids[side][positions[:-1] >= 0])
            for name, (side, positions, links) in self._model.graphs().items()
        }

    def _fold(self, user: Any, own: Ratings) -> None:
        with using_threads(self.n_jobs):
            self._folded[user] = own, self._model.newcomer(own)

    def _user_scores(self, user: Any, items: Array) -> Array:
        if user in self._folded:
            return self._folded[user][1](np.column_stack([np.zeros_like(items), items]))
        row = self._indices[USER].find(as_ids([user], "user"))[0]
        return self._model.scores(np.column_stack([np.full(len(items), row), items]))


def _columns(pairs: Any) -> tuple[Array, Array]:
    if is_instance(pairs, "pandas", "DataFrame") and pairs.shape[1] == 2:
        return as_ids(pairs.iloc[:, 0], "The users"), as_ids(pairs.iloc[:, 1], "The items")
    ends = pair_ids(pairs, "pairs")
    return as_ids(ends[::2], "The users"), as_ids(ends[1::2], "The items")


def _last_of_each(keys: Array) -> Array:
    return len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
