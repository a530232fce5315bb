import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import graphlace as gl
from bench.nn import SAGE_POSTER
from bench.reduction import poster_measure

X, LABELS = load_digits(return_X_y=True)


def reducer(dims=2, **options):
    return gl.GraphReducer(dims, layout="sage", random_state=0, **options)


def test_the_posters_row():
    found = poster_measure(X, reducer(graph="cheapest").fit_transform(X))
    assert (np.array(found) >= SAGE_POSTER[2]).all()


def test_new_points():
    model = pickle.loads(pickle.dumps(reducer().fit(X[:500])))
    placed = model.transform(X[500:900])
    classifier = KNeighborsClassifier().fit(model.embedding_, LABELS[:500])
    assert classifier.score(placed, LABELS[500:900]) > 0.8
    assert_allclose(model.transform(X[507:508]), placed[7:8], rtol=1e-4, atol=1e-4)
    assert_array_equal(model.transform(X[:50]), model.embedding_[:50])


def test_sparse_rows_copies_and_threads():
    rows = sp.random_array((40, 300), density=0.02, rng=0).tocsr()[[*range(40), 3]]
    model = reducer(3, n_jobs=1).fit(rows)
    assert_array_equal(model.embedding_[3], model.embedding_[40])
    assert_array_equal(reducer(3, n_jobs=3).fit_transform(rows), model.embedding_)
    assert np.isfinite(model.transform(2 * rows[:5])).all()


def test_one_point_and_no_values():
    assert np.isfinite(reducer().fit(X[:1]).transform(X[:3])).all()
    with pytest.raises(ValueError, match="needs the rows' values"):
        reducer(metric="precomputed").fit(np.zeros((3, 3)))
