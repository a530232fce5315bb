import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import root_mean_squared_error

import graphlace as gl
from bench import data
from graphlace import _core
from graphlace._checks import check_sparse

RNG = np.random.default_rng(0)
TASTES = RNG.normal(size=(200, 2)) @ RNG.normal(size=(2, 80)) + RNG.normal(size=80)
SEEN = RNG.random(TASTES.shape) < 0.4
SEEN[-1] = False  # a user to fold in
PAIRS, UNSEEN = np.argwhere(SEEN), np.argwhere(~SEEN[:-1])
RATINGS = TASTES[SEEN] + RNG.normal(0, 0.3, SEEN.sum())


# The error of knowing every item's mean, and nothing about the users.
WITHOUT_TASTES = np.sqrt(TASTES.var(axis=0).mean())


def fit(pairs=PAIRS, ratings=RATINGS, **options):
    return gl.PrecisionRecommender(random_state=0, **options).fit(pairs, ratings)


@pytest.fixture(scope="module")
def model():
    return fit()


def test_kriging_follows_its_formula():
    covariance = np.corrcoef(TASTES.T).astype("f4")
    observed = check_sparse((TASTES * SEEN).astype("f4"), "observed")
    weights = _core.kriging_weights(
        observed, observed.values[:, None] * np.float32([0, 1]), covariance, 0.5
    )
    found = _core.kriging_predictions(
        observed, weights, covariance, np.full(80, 3, "i4"), np.arange(80, dtype="i4")
    )[:, 1]
    system = covariance[SEEN[3]][:, SEEN[3]] + 0.5 * np.eye(SEEN[3].sum())
    assert_allclose(
        found, covariance[:, SEEN[3]] @ np.linalg.solve(system, TASTES[3, SEEN[3]]), atol=1e-3
    )


def test_it_learns_tastes_and_stays_in_the_scale(model):
    predicted = model.predict(UNSEEN)
    assert root_mean_squared_error(TASTES[tuple(UNSEEN.T)], predicted) < WITHOUT_TASTES / 2
    assert RATINGS.min() <= predicted.min() < predicted.max() <= RATINGS.max()
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(UNSEEN), predicted)
    assert_array_equal(fit(n_jobs=3).predict(UNSEEN), predicted)


def test_no_graph_has_seen_the_validation_ratings():
    noise = np.random.default_rng(1).normal(size=len(PAIRS))
    assert fit(ratings=noise).validation_rmse_ > 0.93


def test_any_ids_and_any_scale(model):
    def named(pairs):
        return pd.DataFrame({"user": [f"u{i}" for i in pairs[:, 0]], "item": 10**15 + pairs[:, 1]})

    other = fit(named(PAIRS), 1000 + 50 * RATINGS)
    assert_allclose(other.predict(named(UNSEEN)), 1000 + 50 * model.predict(UNSEEN), atol=2)
    assert other.graphs_["user ratings"].nodes[0] == "u0"


def test_recommend(model):
    others = np.flatnonzero(~SEEN[5])
    scores = model.predict([(5, item) for item in others])
    assert_array_equal(model.recommend(5, 7), others[np.argsort(-scores)[:7]])
    assert len(model.recommend(5, 1000)) == len(others)


def test_unknown_ids_fall_back_on_the_biases(model):
    by_item = model.predict([("new", item) for item in range(80)])
    assert np.corrcoef(by_item, TASTES.mean(axis=0))[0, 1] > 0.95
    assert model.recommend("new", 1)[0] == by_item.argmax()
    assert model.predict([("new", "new")])[0] == pytest.approx(RATINGS.mean())


def test_folding_in_a_user():
    model, rest = fit(), [("new", item) for item in range(40, 80)]
    cold, before = model.predict(rest), model.predict(UNSEEN)
    model.fold_in("new", [*range(40), "unknown"], [*TASTES[-1, :40], 3])
    errors = [root_mean_squared_error(TASTES[-1, 40:], p) for p in (model.predict(rest), cold)]
    assert errors[0] < 0.7 * errors[1]
    assert model.recommend("new", 100).min() == 40
    assert_array_equal(model.predict(UNSEEN), before)


def test_the_last_of_repeated_pairs_counts(model):
    repeated = fit(np.vstack([PAIRS[:50], PAIRS]), np.r_[np.full(50, 99), RATINGS])
    assert_array_equal(repeated.predict(UNSEEN), model.predict(UNSEEN))


def test_small_graphs_and_tiny_data():
    model = fit(max_nodes=50)
    assert {graph.n_nodes for graph in model.graphs_.values()} == {50}
    assert (
        root_mean_squared_error(TASTES[tuple(UNSEEN.T)], model.predict(UNSEEN))
        < 0.8 * WITHOUT_TASTES
    )
    assert fit([("a", "b")], [4]).predict([("a", "b"), ("c", "d")]).tolist() == [4, 4]


def test_movielens():
    pairs, ratings = data.ratings("ml-100k/u1.test")
    predicted = fit(*data.ratings("ml-100k/u1.base")).predict(pairs)
    assert root_mean_squared_error(ratings, predicted) <= 0.895


def test_bad_input(model):
    with pytest.raises(ValueError, match="ratings has NaN at row 1"):
        fit([(0, 0), (0, 1)], [1, np.nan])
    with pytest.raises(ValueError, match="2 pairs, but 1 ratings"):
        fit([(0, 0), (0, 1)], [1])
    with pytest.raises(ValueError, match="was fitted"):
        model.fold_in(3, [1], [1])
