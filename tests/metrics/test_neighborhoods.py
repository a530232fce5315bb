import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import manifold
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

from bench.reduction import poster_measure
from graphlace import metrics


@given(st.integers(11, 200), st.sampled_from([2, 4, 30]), st.integers(1, 5))
def test_equal_scikit_learns(n, dims, k):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, dims))
    Y = X[:, :2] + rng.normal(size=(n, 2))
    expected = manifold.trustworthiness(X, Y, n_neighbors=k)
    wide = sp.hstack([sp.csr_array(X), sp.csr_array((n, 1000))])
    assert metrics.trustworthiness(X, Y, k) == pytest.approx(expected, abs=1e-12)
    assert metrics.trustworthiness(wide, Y, k) == pytest.approx(expected, abs=1e-12)
    assert metrics.trustworthiness(cdist(X, X), Y, k, metric="precomputed") == pytest.approx(
        expected
    )
    assert metrics.continuity(X, Y, k) == pytest.approx(
        manifold.trustworthiness(Y, X, n_neighbors=k)
    )
    cosine = manifold.trustworthiness(X, Y, n_neighbors=k, metric="cosine")
    assert metrics.trustworthiness(X, Y, k, metric="cosine") == pytest.approx(cosine)


def test_sampling_and_the_posters_figures_for_pca():
    X = load_digits().data
    Y = PCA(2).fit_transform(X)
    assert poster_measure(X, Y) == pytest.approx((0.8591, 0.9646), abs=1e-4)
    for measure in (metrics.trustworthiness, metrics.continuity):
        assert measure(X, Y, n_samples=500) == pytest.approx(measure(X, Y), abs=0.02)
        assert measure(cdist(X, X), Y, n_samples=99, metric="precomputed") == pytest.approx(
            measure(X, Y, n_samples=99), abs=1e-3
        )


def test_bad_input():
    with pytest.raises(ValueError, match="same rows"):
        metrics.trustworthiness(np.eye(20), np.eye(21))
    with pytest.raises(ValueError, match="less than half"):
        metrics.continuity(np.eye(10), np.eye(10))
