"""Chooses the graphical lasso's penalty."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed

from .._checks import check_choice, check_integer, check_number
from .._runtime import fraction_done, using_threads
from .._types import Array
from .estimator import LassoEstimator, log_likelihood
from .problem import Problem
from .solver import (
    MAX_ITER,
    NoSolution,
    alpha_grid,
    solve,
)

_SCORING_TOL, _SCORING_SWEEPS = 1e-3, 60  # rougher fits than usual rank the penalties as well


class GraphicalLassoCV(LassoEstimator):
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
                    # In turn, each on all threads, unless joblib is given a backend such as Dask.
                    scores[alpha] = Parallel()(delayed(score)(alpha) for score in scorers)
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
            self._finish(X, problem, location, alphas[best].item())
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
            sweeps = check_integer(self.max_iter, "max_iter")
            sweeps = min(sweeps, _SCORING_SWEEPS) if criterion == "cv" else sweeps

            def run(alpha: float) -> float:
                try:
                    return score(solve(part, alpha, tol, sweeps, scored=True))
                except NoSolution:
                    return -np.inf

            return run

        def minus_ebic(fit: Any) -> float:
            cost = (np.log(n) + 4 * gamma * np.log(p)) * (fit.precision.nnz - p) / 2
            return n * (fit.log_determinant - problem.trace_with(fit.precision)) - cost

        def held_out(train: Array, test: Array) -> Callable[[float], float]:
            # A column that is constant in one fold says nothing there about any penalty.
            varies = np.ptp(samples[train], axis=0) > 0
            if not varies.any():
                raise ValueError(
                    "Every column is constant in a fold's training rows. Use more rows."
                )
            part, location = self._problem(samples[train][:, varies], None)
            centred = samples[test][:, varies]
            # As in scikit-learn, a test fold is centred on its own mean, if it has one to speak of.
            centred -= location if self.assume_centered or len(test) == 1 else centred.mean(axis=0)
            return scorer(
                part,
                lambda fit: log_likelihood(fit.precision, fit.log_determinant, centred),
                max(self.tol, _SCORING_TOL),
            )

        if criterion == "cv":
            return [held_out(*split) for split in check_cv(self.cv).split(samples, y)]
        score = minus_ebic if criterion == "ebic" else lambda fit: -abs(fit.density - density)
        return [scorer(problem, score, self.tol)]
