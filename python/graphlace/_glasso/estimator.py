"""A drop-in replacement for scikit-learn's estimator."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._checks import check_choice, check_finite
from .._graph import Graph
from .._runtime import using_threads
from .._types import Array
from .problem import Problem, column_names, trace_with
from .solver import (
    MAX_ITER,
    LassoFit,
    dense_shape,
    solve,
    warn_if_unfinished,
)


class LassoEstimator(EmpiricalCovariance):  # type: ignore[misc]
    store_precision = True

    @cached_property
    def precision_(self) -> Array:
        return self.sparse_precision_.toarray(out=np.zeros(dense_shape(self.sparse_precision_)))

    @property
    def covariance_(self) -> Array:
        return self._fit.covariance

    @property
    def graph_(self) -> Graph:
        return self._fit.graph

    @property
    def costs_(self) -> list[tuple[float, float]]:
        """The objective, with scikit-learn's constant, and the duality gap; only the last."""
        p = len(self.location_)
        constant = 2 * p * np.log(2 * np.pi)
        return [
            (
                self._fit_and_penalty - self._fit._log_determinant() + constant,
                self._fit_and_penalty - p,
            )
        ]

    def score(self, X_test: Any, y: Any = None) -> float:
        """The mean Gaussian log-likelihood of the rows."""
        check_is_fitted(self, "sparse_precision_")
        X_test = validate_data(self, X_test, reset=False, dtype=float)
        return log_likelihood(
            self._fit.precision, self._fit._log_determinant(), X_test - self.location_
        )

    def mahalanobis(self, X: Any) -> Array:
        """The squared Mahalanobis distance of each row."""
        check_is_fitted(self, "sparse_precision_")
        centred = validate_data(self, X, reset=False, dtype=float) - self.location_
        return np.einsum("ij,ij->i", centred, centred @ self.sparse_precision_)

    def _read(self, X: Any) -> tuple[Array, Any]:
        check_choice(self.mode, "mode", ("cd", "lars"))
        names = column_names(X)
        samples = check_array(
            X, dtype=float, order="C", ensure_all_finite=False, ensure_min_samples=2, estimator=self
        )
        if names and not np.isfinite(samples).all():
            column = names[np.isfinite(samples).all(axis=0).argmin()]
            check_finite(samples, f"X (column {column!r})")
        if abs(check_finite(samples, "X")).max() > 1e140:
            raise ValueError("X has values whose squares would overflow. Rescale it.")
        return samples, names

    @property
    def _options(self) -> dict[str, bool]:
        return {
            "standardize": bool(self.standardize),
            "penalize_diagonal": bool(self.penalize_diagonal),
        }

    def _problem(self, samples: Array, names: Any) -> tuple[Problem, Array]:
        location = np.zeros(samples.shape[1]) if self.assume_centered else samples.mean(axis=0)
        return Problem.of_samples(samples, location, names, **self._options), location

    def _finish(
        self, X: Any, problem: Problem, location: Array, alpha: Any, init: Any = None
    ) -> Self:
        """Nothing of an earlier fit changes until the solver is done."""
        fit = warn_if_unfinished(solve(problem, alpha, self.tol, self.max_iter, init), self.tol)
        entries, penalties = fit.precision.tocoo(), problem.penalties(alpha)
        weights = penalties[entries.coords] if len(penalties) > 1 else penalties[0]
        if problem.standardize:
            weights = weights * np.sqrt(
                problem.variances[entries.row] * problem.variances[entries.col]
            )
        counted = (entries.row != entries.col) | problem.penalize_diagonal
        validate_data(self, X, skip_check_array=True)
        self.__dict__.pop("precision_", None)
        self._fit: LassoFit = fit
        self._fit_and_penalty = (
            problem.trace_with(fit.precision) + (weights * abs(entries.data))[counted].sum()
        )
        self.sparse_precision_, self.location_ = fit.precision, location
        self.n_iter_, self.kkt_violation_ = max(1, fit.n_iter), fit.kkt_violation
        return self


class GraphicalLasso(LassoEstimator):
    """A sparse inverse covariance, with the parameters and results of scikit-learn's.

    Parameters
    ----------
    alpha : float or (p, p) array
        The penalty; more gives fewer edges.
    covariance : {None, "precomputed"}
        Whether `fit` takes a covariance matrix in place of samples.
    tol : float
        The largest KKT violation; see `graphical_lasso`.
    max_iter : int
    assume_centered : bool
    standardize : bool
        Apply `alpha` to the correlations, so that units do not matter. Results keep the units.
    penalize_diagonal : bool
    warm_start : bool
        Start from the last fit.
    n_jobs : int, optional
    mode, enet_tol, eps, verbose
        Accepted and unused: there is one solver, which sets its own inner tolerance.

    Attributes
    ----------
    precision_, covariance_ : (p, p) arrays
        Computed when first asked for.
    sparse_precision_ : csr_array
    graph_ : Graph
        The partial correlations, labelled with a DataFrame's columns.
    location_, n_iter_, costs_, kkt_violation_

    Examples
    --------
    >>> import graphlace as gl
    >>> from sklearn.datasets import load_iris
    >>> gl.GraphicalLasso(0.5, standardize=True).fit(load_iris().data).graph_
    Graph(4 nodes, 3 edges, undirected)
    """

    def __init__(
        self,
        alpha: Any = 0.01,
        *,
        mode: str = "cd",
        covariance: str | None = None,
        tol: float = 1e-4,
        enet_tol: float = 1e-4,
        max_iter: int = MAX_ITER,
        verbose: bool = False,
        eps: float = float(np.finfo(float).eps),
        assume_centered: bool = False,
        standardize: bool = False,
        penalize_diagonal: bool = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.mode = mode
        self.covariance = covariance
        self.tol = tol
        self.enet_tol = enet_tol
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps
        self.assume_centered = assume_centered
        self.standardize = standardize
        self.penalize_diagonal = penalize_diagonal
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        samples, names = self._read(X)
        with using_threads(self.n_jobs):
            if self.covariance is None:
                problem, location = self._problem(samples, names)
            else:
                check_choice(self.covariance, "covariance", ("precomputed",))
                problem, location = (
                    Problem.of_covariance(X, "X", **self._options),
                    np.zeros(len(samples)),
                )
            last = getattr(self, "_fit", None) if self.warm_start else None
            return self._finish(X, problem, location, self.alpha, last)


def log_likelihood(precision: Any, log_determinant: float, centred: Array) -> float:
    n, p = centred.shape
    fit = trace_with(precision, np.ascontiguousarray(centred.T), is_data=True) / n
    return (log_determinant - fit - p * np.log(2 * np.pi)) / 2
