"""Drop-in replacements for scikit-learn's two estimators."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted, validate_data

from .._checks import check_choice, check_finite, check_integer, check_number, is_instance
from .._graph import Graph
from .._runtime import fraction_done, using_threads
from .._types import Array
from .problem import Problem, trace_with
from .solver import (
    MAX_ITER,
    LassoFit,
    NoSolution,
    alpha_grid,
    dense_shape,
    solve,
    warn_if_unfinished,
)

_SCORING_TOL = 1e-3  # rougher fits than usual rank the penalties as well


class _Base(EmpiricalCovariance):  # type: ignore[misc]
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
        return _log_likelihood(
            self._fit.precision, self._fit._log_determinant(), X_test - self.location_
        )

    def mahalanobis(self, X: Any) -> Array:
        """The squared Mahalanobis distance of each row."""
        check_is_fitted(self, "sparse_precision_")
        centred = validate_data(self, X, reset=False, dtype=float) - self.location_
        return np.einsum("ij,ij->i", centred, centred @ self.sparse_precision_)

    def _read(self, X: Any) -> tuple[Array, Any]:
        check_choice(self.mode, "mode", ("cd", "lars"))
        named = is_instance(X, "pandas", "DataFrame") and X.columns.is_unique
        samples = validate_data(self, X, dtype=float, ensure_all_finite=False, ensure_min_samples=2)
        if named and not np.isfinite(samples).all():
            column = X.columns[np.isfinite(samples).all(axis=0).argmin()]
            check_finite(samples, f"X (column {column!r})")
        return check_finite(samples, "X"), X.columns.tolist() if named else None

    @property
    def _options(self) -> dict[str, bool]:
        return {
            "standardize": bool(self.standardize),
            "penalize_diagonal": bool(self.penalize_diagonal),
        }

    def _problem(self, samples: Array, names: Any) -> tuple[Problem, Array]:
        location = np.zeros(samples.shape[1]) if self.assume_centered else samples.mean(axis=0)
        return Problem.of_samples(samples, location, names, **self._options), location

    def _finish(self, problem: Problem, location: Array, alpha: Any, init: Any = None) -> Self:
        fit = warn_if_unfinished(solve(problem, alpha, self.tol, self.max_iter, init), self.tol)
        entries, penalties = fit.precision.tocoo(), problem.penalties(alpha)
        weights = penalties[entries.coords] if len(penalties) > 1 else penalties[0]
        if problem.standardize:
            weights = weights * np.sqrt(
                problem.variances[entries.row] * problem.variances[entries.col]
            )
        counted = (entries.row != entries.col) | problem.penalize_diagonal
        self.__dict__.pop("precision_", None)
        self._fit: LassoFit = fit
        self._fit_and_penalty = (
            problem.trace_with(fit.precision) + (weights * abs(entries.data))[counted].sum()
        )
        self.sparse_precision_, self.location_ = fit.precision, location
        self.n_iter_, self.kkt_violation_ = max(1, fit.n_iter), fit.kkt_violation
        return self


class GraphicalLasso(_Base):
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
            return self._finish(problem, location, self.alpha, last)


class GraphicalLassoCV(_Base):
    """`GraphicalLasso` with its penalty chosen from the data.

    Parameters
    ----------
    alphas : int or sequence of float
        The penalties to try, or how many in each refinement of a grid taken from the data.
    n_refinements : int
    cv : int, splitter or iterable, optional
        Five folds by default.
    criterion : {"cv", "ebic", "density"}
        The best held-out likelihood, the lowest extended BIC, or the nearest to `density`.
    gamma : float
        EBIC's parameter: 0 is BIC, and more gives fewer edges.
    density : float
        The wanted share of linked pairs.

    The other parameters and attributes are those of `GraphicalLasso`.

    Attributes
    ----------
    alpha_ : float
    cv_results_ : dict
        "alphas", in falling order, and "mean_test_score", "std_test_score" and "split0_test_score"
        and so on. For the other criteria, the one score is minus EBIC or minus the density's miss.
    """

    def __init__(
        self,
        *,
        alphas: Any = 4,
        n_refinements: int = 4,
        cv: Any = None,
        tol: float = 1e-4,
        enet_tol: float = 1e-4,
        max_iter: int = MAX_ITER,
        mode: str = "cd",
        n_jobs: int | None = None,
        verbose: bool = False,
        eps: float = float(np.finfo(float).eps),
        assume_centered: bool = False,
        standardize: bool = False,
        penalize_diagonal: bool = False,
        criterion: str = "cv",
        gamma: float = 0.5,
        density: float = 0.05,
    ) -> None:
        self.alphas = alphas
        self.n_refinements = n_refinements
        self.cv = cv
        self.tol = tol
        self.enet_tol = enet_tol
        self.max_iter = max_iter
        self.mode = mode
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.eps = eps
        self.assume_centered = assume_centered
        self.standardize = standardize
        self.penalize_diagonal = penalize_diagonal
        self.criterion = criterion
        self.gamma = gamma
        self.density = density

    def fit(self, X: Any, y: Any = None) -> Self:
        samples, names = self._read(X)
        rounds = (
            check_integer(self.n_refinements, "n_refinements") if np.ndim(self.alphas) == 0 else 1
        )
        with using_threads(self.n_jobs), fraction_done("Penalties", bool(self.verbose)) as progress:
            problem, location = self._problem(samples, names)
            scorers = self._scorers(problem, samples, y)
            grid = alpha_grid(problem, self.alphas)
            scores: dict[float, list[float]] = {}
            for done in range(rounds):
                for alpha in sorted(set(grid.tolist()) - set(scores), reverse=True):
                    scores[alpha] = [score(alpha) for score in scorers]
                    # Small penalties are the slowest to fit, so the search stops past its peak.
                    larger = [np.mean(found) for other, found in scores.items() if other > alpha]
                    if rounds > 1 and larger and np.mean(scores[alpha]) < max(larger):
                        break
                alphas = np.array(sorted(scores, reverse=True))
                table = np.array([scores[alpha] for alpha in alphas.tolist()])
                best = int(table.mean(axis=1).argmax())
                low = alphas[best + 1] if best + 1 < len(alphas) else 0.01 * alphas[best]
                if done + 1 < rounds:
                    grid = np.geomspace(alphas[max(best - 1, 0)], low, len(grid) + 2)[1:-1]
                if progress:
                    progress((done + 1) / rounds)
            self._finish(problem, location, alphas[best].item())
        self.alpha_ = alphas[best].item()
        with np.errstate(invalid="ignore"):  # a penalty with no solution scores minus infinity
            self.cv_results_ = {
                "alphas": alphas,
                **{f"split{k}_test_score": column for k, column in enumerate(table.T)},
                "mean_test_score": table.mean(axis=1),
                "std_test_score": table.std(axis=1),
            }
        return self

    def _scorers(self, problem: Problem, samples: Array, y: Any) -> list[Callable[[float], float]]:
        (n, p), criterion = (
            samples.shape,
            check_choice(self.criterion, "criterion", ("cv", "ebic", "density")),
        )
        gamma, density = (
            check_number(self.gamma, "gamma"),
            check_number(self.density, "density", 0, 1),
        )

        def scorer(
            part: Problem, score: Callable[[Any], float], tol: float
        ) -> Callable[[float], float]:
            def run(alpha: float) -> float:
                try:
                    return score(solve(part, alpha, tol, self.max_iter, scored=True))
                except NoSolution:
                    return -np.inf

            return run

        def minus_ebic(fit: Any) -> float:
            cost = (np.log(n) + 4 * gamma * np.log(p)) * (fit.precision.nnz - p) / 2
            return n * (fit.log_determinant - problem.trace_with(fit.precision)) - cost

        def held_out(train: Array, test: Array) -> Callable[[float], float]:
            # A column that is constant in one fold says nothing there about any penalty.
            varies = np.ptp(samples[train], axis=0) > 0
            part, location = self._problem(samples[train][:, varies], None)
            centred = samples[test][:, varies]
            # As in scikit-learn, a test fold is centred on its own mean, if it has one to speak of.
            centred -= location if self.assume_centered or len(test) == 1 else centred.mean(axis=0)
            return scorer(
                part,
                lambda fit: _log_likelihood(fit.precision, fit.log_determinant, centred),
                max(self.tol, _SCORING_TOL),
            )

        if criterion == "cv":
            return [held_out(*split) for split in check_cv(self.cv).split(samples, y)]
        score = minus_ebic if criterion == "ebic" else lambda fit: -abs(fit.density - density)
        return [scorer(problem, score, self.tol)]


def _log_likelihood(precision: Any, log_determinant: float, centred: Array) -> float:
    n, p = centred.shape
    fit = trace_with(precision, np.ascontiguousarray(centred.T), is_data=True) / n
    return (log_determinant - fit - p * np.log(2 * np.pi)) / 2
