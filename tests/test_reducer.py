import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import graphlace as gl
from bench import reduction as benchmark
from bench.reduction import poster_measure, reduce

DIGITS, LABELS = load_digits(return_X_y=True)
graphs = pytest.mark.parametrize("graph", ["neighbors", "cheapest", "spanning"])
layouts = pytest.mark.parametrize("layout", ["neighbor", "stress", "spring"])


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([gl.GraphReducer(random_state=0), gl.GraphReducer(metric="precomputed")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("dims", "targets"), [(2, (0.995, 0.9927)), (10, (0.999, 0.999))])
def test_defaults_on_digits(dims, targets):
    assert np.all(np.array(poster_measure(DIGITS, reduce(DIGITS, dims))) >= targets)


@pytest.mark.parametrize(("graph", "layout", "dims"), benchmark.POSTER)
def test_the_posters_rows(graph, layout, dims):
    found = poster_measure(DIGITS, reduce(DIGITS, dims, graph=graph, layout=layout))
    assert np.all(np.array(found) >= np.array(benchmark.POSTER[graph, layout, dims]) - 0.005)


@pytest.mark.parametrize("n", [1500, 6000])
def test_stress_unrolls_the_swiss_roll(n):
    assert benchmark.swiss_roll_correlation(n) > 0.99


@graphs
@layouts
def test_copies_of_a_row_land_on_one_point(graph, layout):
    rows = np.random.default_rng(0).integers(40, size=300)
    X = DIGITS[rows]
    X[::2] = np.where(X[::2] == 0, -0.0, X[::2])
    model = gl.GraphReducer(graph=graph, layout=layout).fit(X)
    assert_array_equal(cdist(model.embedding_, model.embedding_) == 0, rows[:, None] == rows)
    assert model.graph_.n_nodes == 300
    assert csgraph.connected_components(model.graph_.adjacency)[0] == 1
    assert_array_equal(model.transform(X), model.embedding_)


@graphs
def test_a_few_points_repeated_many_times(graph):
    model = gl.GraphReducer(graph=graph).fit(np.tile(DIGITS[:5, 2:12], (40_000, 1)))
    assert len(np.unique(model.embedding_, axis=0)) == 5
    assert model.graph_.n_edges < 200_010


@layouts
@pytest.mark.parametrize(("n", "dims"), [(1, 2), (2, 1), (10, 2), (10, 50), (300, 50)])
def test_few_samples_and_many_dimensions(layout, n, dims):
    model = gl.GraphReducer(dims, layout=layout).fit(DIGITS[:n])
    assert len(np.unique(model.embedding_, axis=0)) == n
    assert np.isfinite(model.transform(DIGITS[-5:])).all()


def test_far_apart_clusters():
    X = np.vstack([DIGITS[:200], DIGITS[200:400] + 1e12])
    for dims in (2, 10):
        assert gl.metrics.trustworthiness(X, reduce(X, dims)) > 0.98


@pytest.mark.parametrize("dims", [2, 10])
def test_threads_change_no_bit(dims):
    assert_array_equal(reduce(DIGITS, dims, n_jobs=1), reduce(DIGITS, dims, n_jobs=16))


@pytest.mark.parametrize("dims", [2, 10])
def test_new_rows_are_placed_well_and_whatever_their_batch(dims):
    model = gl.GraphReducer(dims, random_state=0).fit(DIGITS[::2])
    placed = model.transform(DIGITS[1::2])
    classifier = KNeighborsClassifier().fit(model.embedding_, LABELS[::2])
    assert classifier.score(placed, LABELS[1::2]) > 0.96
    for rows in ([7], [500, 3]):
        assert_array_equal(model.transform(DIGITS[1::2][rows]), placed[rows])


def test_forms_of_input_agree():
    X, new = DIGITS[np.r_[:200, :5]], DIGITS[200:220]
    model = gl.GraphReducer(random_state=0).fit(X)

    def wide(rows):
        return sp.hstack([sp.csr_array(rows), sp.csr_array((len(rows), 2000))])

    for form, metric in [
        (wide, "euclidean"),
        (pd.DataFrame, "euclidean"),
        (lambda rows: cdist(rows, X), "precomputed"),
    ]:
        other = gl.GraphReducer(metric=metric, random_state=0).fit(form(X))
        assert_allclose(other.graph_.lengths.sum(), model.graph_.lengths.sum(), rtol=2e-3)
        assert gl.metrics.trustworthiness(X, other.embedding_) > 0.99
        nearest = cdist(other.transform(form(new)), other.embedding_).argmin(axis=1)
        assert np.mean(LABELS[nearest % 200] == LABELS[200:220]) >= 0.9


def test_cosine_ignores_the_rows_lengths():
    scaled = DIGITS[:300] * 2.0 ** np.arange(-150, 150)[:, None]
    assert_array_equal(reduce(scaled, metric="cosine"), reduce(DIGITS[:300], metric="cosine"))


def test_the_model_does_not_share_the_users_array():
    X = DIGITS[:100].copy()
    model = gl.GraphReducer().fit(X)
    X[:] = 0
    assert_array_equal(model.transform(DIGITS[:100]), model.embedding_)


def test_progress_bars(capsys):
    reduce(DIGITS[:100], verbose=True)
    shown = capsys.readouterr().err
    assert "Neighbours: 100%" in shown
    assert "Layout: 100%" in shown


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_bad_value_is_named_by_its_row(value, name):
    X = DIGITS[:50].copy()
    model = gl.GraphReducer().fit(X)
    X[17, 3] = value
    for method in (model.transform, model.fit):
        with pytest.raises(ValueError, match=f"{name} at row 17, column 3"):
            method(X)
