import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import covariance
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import minmax_scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import graphlace as gl
from bench.glasso import CASES, chain_samples, kkt_violation, objective


def factors(n, p, k, noise, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, k)) @ rng.standard_normal((k, p)) + noise * rng.standard_normal(
        (n, p)
    )


def check(S, alpha, tol=1e-4, **options):
    fit = gl.graphical_lasso(S, alpha, tol=tol, **options)
    precision = fit.precision.toarray()
    violation = kkt_violation(S, precision, alpha, options.get("penalize_diagonal", False))
    assert fit.converged
    assert violation <= tol
    assert fit.kkt_violation == pytest.approx(violation, abs=0.1 * tol + 5e-9)
    assert_array_equal(precision, precision.T)
    assert fit.precision.data.all()
    np.linalg.cholesky(precision)
    return fit


@given(
    shape=st.tuples(st.sampled_from([5, 30, 300]), st.sampled_from([2, 7, 40, 90])),
    noise=st.sampled_from([0.05, 1, 10]),
    alpha=st.sampled_from([0.01, 0.1, 0.5]),
    kind=st.sampled_from(["plain", "duplicated", "scaled", "matrix"]),
    diagonal=st.booleans(),
    tol=st.sampled_from([1e-2, 1e-4, 1e-8]),
    seed=st.integers(0, 99),
)
def test_the_optimality_conditions_hold(shape, noise, alpha, kind, diagonal, tol, seed):
    X, rng, p = factors(*shape, 2, noise, seed), np.random.default_rng(seed), shape[1]
    if kind == "duplicated":
        X[:, 1] = X[:, 0]
    S = np.corrcoef(X.T)
    if kind == "scaled":
        scales = 10 ** rng.uniform(-4, 0.3, p)
        S *= np.outer(scales, scales)
    if kind == "matrix":
        weights = rng.random((p, p))
        alpha = alpha * (weights + weights.T)
        alpha[0, 1] = alpha[1, 0] = 0
    check(S, alpha, tol, penalize_diagonal=diagonal)


@pytest.mark.parametrize(
    ("S", "alpha"),
    [
        (np.corrcoef(factors(200, 20, 2, 0.1).T), 0.01),
        (np.corrcoef(factors(20, 40, 3, 0.3).T), 0.01),
        (np.cov(minmax_scale(factors(200, 20, 2, 0.1)).T), 0.001),
        (np.corrcoef(factors(100, 20, 3, 1).T), 0.05),
        (np.diag([1.0, 4, 9]), 0.1),
        (np.corrcoef(factors(100, 20, 3, 1).T), 0),
        (np.corrcoef(factors(20, 40, 3, 0.3).T), 1e-3),
        (np.cov(factors(200, 20, 3, 1).T) * np.outer(*[np.logspace(-6, 6, 20)] * 2), 0.1),
    ],
)
def test_inputs_that_break_other_solvers(S, alpha):
    check(S, alpha)


def test_an_indefinite_matrix_has_a_solution_only_with_enough_penalty():
    X = factors(40, 20, 3, 1)
    X[np.random.default_rng(0).random(X.shape) < 0.5] = np.nan
    S = pd.DataFrame(X).corr().to_numpy()
    assert np.linalg.eigvalsh(S)[0] < -1
    check(S, 0.3)
    with pytest.raises(ValueError, match=r"no solution.*Raise alpha"):
        gl.graphical_lasso(S, 0.05)
    # Here the smallest eigenvalue within the penalty is exactly 1 - 2 (0.9 - alpha).
    S = 1.9 * np.eye(3) - 0.9
    check(S, 0.41)
    with pytest.raises(ValueError, match="no solution"):
        gl.graphical_lasso(S, 0.39)


@pytest.mark.parametrize("name", list(CASES)[:4])
def test_known_objectives(name):
    samples, alpha, expected = CASES[name]
    S = np.corrcoef(samples().T)
    fit = check(S, alpha, n_jobs=1)
    assert objective(S, fit.precision.toarray(), alpha) == pytest.approx(expected, rel=1e-6)
    assert (gl.graphical_lasso(S, alpha, n_jobs=3).precision != fit.precision).nnz == 0


def test_paths_and_warm_starts():
    S = np.corrcoef(factors(200, 80, 5, 2).T)
    path = gl.graphical_lasso_path(S, 6)
    assert path[0].density == 0 < path[1].density < path[-1].density
    for fit in path:
        assert kkt_violation(S, fit.precision.toarray(), fit.alpha) <= 1e-4
    alpha = path[3].alpha
    assert check(S, alpha, init=path[3]).n_iter < check(S, alpha).n_iter
    check(S, alpha, init=-np.eye(80))
    assert_allclose(path[3].covariance @ path[3].precision, np.eye(80), atol=1e-10)


def test_running_out_of_sweeps_warns():
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        fit = gl.graphical_lasso(np.corrcoef(factors(50, 30, 2, 0.1).T), 0.01, max_iter=1)
    assert not fit.converged
    np.linalg.cholesky(fit.precision.toarray())


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([gl.GraphicalLasso(), gl.GraphicalLassoCV()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"assume_centered": True}, {"covariance": "precomputed"}])
def test_equals_scikit_learn(options):
    samples = chain_samples(15) * np.linspace(1, 3, 15) + 0.3
    X = np.cov(samples.T) if "covariance" in options else samples
    theirs = covariance.GraphicalLasso(0.2, tol=1e-10, enet_tol=1e-12, **options).fit(X)
    ours = gl.GraphicalLasso(**theirs.get_params()).fit(X)
    for name in ("precision_", "covariance_", "location_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6)
    for name in ("score", "mahalanobis"):
        assert_allclose(getattr(ours, name)(samples), getattr(theirs, name)(samples), rtol=1e-6)
    assert_allclose(ours.costs_[-1], theirs.costs_[-1], atol=1e-5)
    assert ours.error_norm(np.eye(15)) == pytest.approx(theirs.error_norm(np.eye(15)))
    assert_array_equal(ours.get_precision(), ours.precision_)


def test_standardize_and_the_graph():
    frame = pd.DataFrame(chain_samples(4, 5000) * [1, 1e6, 1e-6, 1], columns=list("abcd"))
    graph = gl.GraphicalLasso(0.3, standardize=True, tol=1e-9).fit(frame).graph_
    assert graph.nodes[graph.edges].tolist() == [["a", "b"], ["b", "c"], ["c", "d"]]
    precision = gl.graphical_lasso(frame.corr(), 0.3, tol=1e-9).precision.toarray()
    roots = np.sqrt(precision.diagonal())
    assert_allclose(
        graph.adjacency.toarray(), np.eye(4) - precision / np.outer(roots, roots), atol=1e-8
    )


def test_components_from_data_equal_those_from_the_covariance():
    X = np.hstack([factors(60, 30, 1, 1, seed) for seed in range(20)])
    X = (X / X.std(axis=0))[:, np.random.default_rng(0).permutation(600)]
    model = gl.GraphicalLasso(0.5).fit(X)
    assert "precision_" not in vars(model)
    assert kkt_violation(np.cov(X.T, bias=True), model.precision_, 0.5) <= 1e-4


def test_cross_validation():
    X, alphas = chain_samples(20, 100), [0.02, 0.1, 0.3]
    theirs = covariance.GraphicalLassoCV(alphas=alphas, enet_tol=1e-8, max_iter=1000).fit(X)
    ours = gl.GraphicalLassoCV(alphas=alphas).fit(X)
    assert ours.alpha_ == theirs.alpha_
    for key, values in theirs.cv_results_.items():
        assert_allclose(ours.cv_results_[key], values[:-1], atol=0.01)
    assert 0.05 < gl.GraphicalLassoCV().fit(X).alpha_ < 0.25
    assert gl.GraphicalLassoCV().fit(factors(20, 40, 3, 0.3)).kkt_violation_ <= 1e-4


def test_ebic_and_density():
    X = chain_samples(30, 2000)
    edges = gl.GraphicalLassoCV(criterion="ebic").fit(X).graph_.edges
    assert (np.diff(edges) == 1).sum() == 29 > len(edges) / 2
    found = gl.GraphicalLassoCV(criterion="density", density=0.3).fit(X).graph_.n_edges
    assert found / 435 == pytest.approx(0.3, abs=0.02)


def test_sparsifiers():
    S = np.corrcoef(factors(50, 200, 3, 2).T)
    off, bar = ~np.eye(200, dtype=bool), 0.5 * np.sqrt(np.log(200) / 50)
    methods = ("hard", "soft", "largest", "absolute", "ranked")
    options = {"tau": 0.5, "n_samples": 50, "density": 0.2, "random_state": 0}
    hard, soft, largest, absolute, ranked = results = [
        gl.sparsify(S, m, **options).toarray() for m in methods
    ]
    for result in results:
        assert_array_equal(result, result.T)
        assert_array_equal(result.diagonal(), S.diagonal())
    assert_allclose(hard[off], (S * (abs(S) >= bar))[off])
    assert_allclose(soft[off], (S - S.clip(-bar, bar))[off], atol=1e-15)
    assert_array_equal(largest[off] != 0, abs(S[off]) > np.quantile(abs(S[off]), 0.8))
    assert (absolute[off] != 0).mean() == pytest.approx(
        abs(S[off]).mean() / abs(S[off]).max(), abs=0.01
    )
    assert (ranked[off] != 0).mean() == pytest.approx(0.2, abs=0.01)
    assert abs(S[off & (ranked != 0)]).mean() > 1.1 * abs(S[off]).mean()


FRAME = pd.DataFrame({"a": [1.0, 2, 4], "b": [0.1, 0.1, 0.1]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gl.GraphicalLasso().fit(FRAME), "Column 'b' has the variance 0.*Drop it"),
        (lambda: gl.GraphicalLassoCV().fit(FRAME.assign(b=np.nan)), "'b'.*NaN at row 0"),
        (lambda: gl.graphical_lasso([[1, np.nan], [np.nan, 1]], 0.1), "NaN at row 0, column 1"),
        (lambda: gl.graphical_lasso([[1, 0.5], [0.1, 1]], 0.1), r"symmetric.*\(0, 1\)"),
        (lambda: gl.graphical_lasso(np.eye(2), -0.1), "alpha must be in"),
        (lambda: gl.graphical_lasso(np.eye(2), np.eye(3)), "symmetric 2×2"),
        (lambda: gl.graphical_lasso(np.ones((5, 2)), 0.1), "square"),
        (lambda: gl.graphical_lasso(np.corrcoef(factors(5, 30, 2, 1).T), 0), "no solution"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
