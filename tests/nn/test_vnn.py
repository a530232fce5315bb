import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import root_mean_squared_error

import graphlace as gl
from bench import data
from graphlace import nn
from tests.test_recommender import PAIRS, RATINGS, TASTES, UNSEEN, WITHOUT_TASTES

NOISE = np.random.default_rng(1).normal(size=len(PAIRS))


def fit(pairs=PAIRS, ratings=RATINGS, **options):
    return nn.VNNRecommender(random_state=0, **options).fit(pairs, ratings)


def error(model):
    return root_mean_squared_error(TASTES[tuple(UNSEEN.T)], model.predict(UNSEEN))


@pytest.fixture(scope="module")
def model():
    return fit()


def test_it_beats_the_linear_recommender(model):
    linear = gl.PrecisionRecommender(random_state=0).fit(PAIRS, RATINGS)
    assert model.validation_rmse_ < linear.validation_rmse_
    assert error(model) < error(linear)
    assert model.graphs_.keys() == linear.graphs_.keys()
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(UNSEEN), model.predict(UNSEEN))


def test_nothing_leaks():
    model = fit(ratings=NOISE)
    assert min(model.validation_rmse_, model.training_rmse_) > 0.93


def test_recommend_unknown_ids_and_folding_in(model):
    best = model.recommend(5, 3)
    assert (np.diff(model.predict([(5, item) for item in best])) <= 1e-5).all()
    assert model.predict([("new", "new")])[0] == pytest.approx(RATINGS.mean())
    rest = [("new", item) for item in range(40, 80)]
    cold = root_mean_squared_error(TASTES[-1, 40:], model.predict(rest))
    model.fold_in("new", range(40), TASTES[-1, :40])
    assert root_mean_squared_error(TASTES[-1, 40:], model.predict(rest)) < 0.7 * cold


@pytest.mark.parametrize("options", [{}, {"graph": "covariance"}, {"leak_free": True}])
def test_the_paper_preset_learns(options):
    model = fit(preset="paper", n_epochs=6, **options)
    assert error(model) < (0.8 if options else 1) * WITHOUT_TASTES  # a leaky precision overfits
    assert np.isfinite(model.fold_in("new", [1], [2]).predict([("new", 3), (3, "new")])).all()


def test_sparsity_drops_edges():
    graphs = [
        fit(preset="paper", sparsity=s, n_epochs=1).graphs_["user ratings"] for s in (0, 0.75)
    ]
    dense, thin = (graph.n_edges - graph.n_nodes for graph in graphs)
    assert_allclose(thin, dense / 4, atol=1)


def test_the_posters_training_leaks():
    leaky, sound = (fit(ratings=NOISE, preset="paper", leak_free=f, n_epochs=3) for f in (0, 1))
    assert leaky.training_rmse_ < 0.9 * sound.training_rmse_


@pytest.mark.parametrize("preset", ["balanced", "paper"])
def test_tiny_data(preset):
    assert fit([("a", "b")], [4], preset=preset).predict([("a", "b"), ("c", "d")]).tolist() == [
        4,
        4,
    ]


def test_options_of_the_paper_preset_are_not_ignored():
    with pytest.raises(ValueError, match="need preset='paper'"):
        fit(sparsity=0.5)


def test_movielens():
    pairs, ratings = data.ratings("ml-100k/u1.test")
    predicted = fit(*data.ratings("ml-100k/u1.base")).predict(pairs)
    assert root_mean_squared_error(ratings, predicted) < 0.889
