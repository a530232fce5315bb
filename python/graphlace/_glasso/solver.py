"""The graphical lasso for one penalty, and along a path."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse import csgraph
from sklearn.exceptions import ConvergenceWarning

from .. import _core
from .._checks import check_integer, check_number, check_sparse, check_vector, to_scipy
from .._graph import Graph
from .._runtime import require_memory, using_threads
from .._types import Array, Csr
from .problem import Problem, inverse_from

MAX_ITER = 1000


class NoSolution(ValueError):
    """The objective has no minimum."""


@dataclass(frozen=True)
class LassoFit:
    """The result of `graphical_lasso`."""

    precision: Any  # a symmetric, positive definite csr_array
    alpha: Any
    kkt_violation: float  # in units of sqrt(S_ii S_jj)
    n_iter: int  # sweeps over the slowest component
    converged: bool
    names: Any = None
    log_determinant: float | None = None  # of the precision, if it was needed

    @cached_property
    def covariance(self) -> Array:
        """The inverse of the precision, dense, computed when first asked for."""
        inverse = np.zeros(dense_shape(self.precision))
        np.fill_diagonal(inverse, 1 / self.precision.diagonal())
        for members in self._blocks():
            inverse[np.ix_(members, members)] = inverse_from(self._factor(members))
        return inverse

    @cached_property
    def graph(self) -> Graph:
        """The partial correlations, as a signed graph."""
        return Graph(partial_correlations(self.precision), self.names, directed=False)

    @property
    def density(self) -> float:
        """The share of pairs that are linked."""
        p = self.precision.shape[0]
        return (self.precision.nnz - p) / max(1, p * (p - 1))

    def _blocks(self) -> list[Array]:
        labels = csgraph.connected_components(self.precision, connection="strong")[1]
        groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        return [members for members in groups if len(members) > 1]

    def _factor(self, members: Array) -> Array:
        return scipy.linalg.cholesky(self.precision[members][:, members].toarray(), lower=True)

    def _log_determinant(self) -> float:
        logs = np.log(self.precision.diagonal())
        for members in self._blocks():
            logs[members] = 2 * np.log(self._factor(members).diagonal())
        return float(logs.sum())


def partial_correlations(precision: Any) -> Any:
    entries, scales = precision.tocoo(), precision.diagonal() ** -0.5
    rows, columns = entries.coords
    values = -entries.data * (scales[rows] * scales[columns]) * (rows != columns)
    return sp.csr_array((values, entries.coords), entries.shape)


def dense_shape(matrix: Any) -> tuple[int, int]:
    p = matrix.shape[0]
    require_memory(8.0 * p * p, f"A dense {p:,}×{p:,} matrix", "Use the sparse precision or graph.")
    return p, p


def graphical_lasso(
    S: Any,
    alpha: Any,
    *,
    tol: float = 1e-4,
    max_iter: int = MAX_ITER,
    penalize_diagonal: bool = False,
    init: Any = None,
    n_jobs: int | None = None,
) -> LassoFit:
    """Estimate a sparse precision matrix: minimise ``-log det Θ + tr(S Θ) + Σ α_ij |Θ_ij|``.

    Parameters
    ----------
    S : (p, p) array or DataFrame
        A covariance or correlation matrix. It may be singular, and even indefinite.
    alpha : float or (p, p) array
        The penalty; more gives fewer edges.
    tol : float
        The largest violation of the optimality (KKT) conditions, in units of ``sqrt(S_ii S_jj)``.
    max_iter : int
        The most sweeps. If they end first, there is a warning and `converged` is false.
    penalize_diagonal : bool
    init : LassoFit or precision matrix, optional
        A warm start.
    n_jobs : int, optional

    Returns
    -------
    LassoFit
        With `precision`, `covariance`, `graph`, `kkt_violation`, `n_iter` and `converged`.

    Examples
    --------
    >>> import graphlace as gl
    >>> fit = gl.graphical_lasso([[1, 0.6, 0.1], [0.6, 1, 0], [0.1, 0, 1]], alpha=0.2)
    >>> fit.covariance.round(3)
    array([[1. , 0.4, 0. ],
           [0.4, 1. , 0. ],
           [0. , 0. , 1. ]])
    """
    with using_threads(n_jobs):
        problem = Problem.of_covariance(S, penalize_diagonal=bool(penalize_diagonal))
        return warn_if_unfinished(solve(problem, alpha, tol, max_iter, init), tol)


def graphical_lasso_path(
    S: Any,
    alphas: int | Iterable[float] = 10,
    *,
    tol: float = 1e-4,
    max_iter: int = MAX_ITER,
    penalize_diagonal: bool = False,
    n_jobs: int | None = None,
) -> list[LassoFit]:
    """`graphical_lasso` for each penalty, in the order given; each fit has its `alpha`.

    A number of penalties falls geometrically from the one that empties the graph to 1% of that.
    """
    with using_threads(n_jobs):
        problem = Problem.of_covariance(S, penalize_diagonal=bool(penalize_diagonal))
        grid = alpha_grid(problem, alphas)
        fits: dict[float, LassoFit] = {}
        last = None
        for alpha in sorted(grid.tolist(), reverse=True):
            last = fits[alpha] = warn_if_unfinished(solve(problem, alpha, tol, max_iter, last), tol)
    return [fits[alpha] for alpha in grid.tolist()]


def alpha_grid(problem: Problem, alphas: Any) -> Array:
    if np.ndim(alphas) == 0 and not isinstance(alphas, Iterable):
        return (problem.largest_alpha() or 1) * np.geomspace(
            1, 0.01, check_integer(alphas, "alphas")
        )
    return check_vector(list(alphas), "alphas")


def solve(
    problem: Problem,
    alpha: Any,
    tol: float,
    max_iter: int,
    init: Any = None,
    scored: bool = False,
    rough_covariance: Array | None = None,
) -> LassoFit:
    """With `scored`, the fit has its log determinant.

    `rough_covariance`, a float32 identity, gets an estimate of the correlations after all the
    sweeps. The fit is then not certified, which saves most of the time of a rough solve.
    """
    tol, max_iter = check_number(tol, "tol", exclusive=True), check_integer(max_iter, "max_iter")
    start = None
    if init is None and np.ndim(alpha) == 0 and alpha == 0:
        init = problem.plain_inverse()  # the solution, which descent would take long to reach
    if init is not None:
        start = check_sparse(init.precision if isinstance(init, LassoFit) else init, "init")
        start = start._replace(values=start.values.astype(float, copy=False))
        if start.shape != (problem.size,) * 2:
            raise ValueError(f"init must have the shape {(problem.size,) * 2}, not {start.shape}.")
    arrays = problem.arrays(alpha)
    labels = problem.screen(arrays)[0]
    largest = int(np.bincount(labels).max())
    require_memory(32.0 * largest**2, f"A component of {largest:,} variables", "Raise alpha.")
    parts, violation, sweeps, log_determinant, infeasible = _core.solve_glasso(
        arrays, labels, start, tol, max_iter, scored, rough_covariance
    )
    if infeasible >= 0:
        raise NoSolution(
            "There is no solution: no positive definite matrix is within alpha of the covariances "
            f"around column {problem.name(infeasible)}. They are indefinite, as pairwise estimates "
            "can be, or singular with no penalty. Raise alpha, or use penalize_diagonal=True."
        )
    precision = to_scipy(Csr(*parts, problem.size))
    found = log_determinant if scored else None
    return LassoFit(precision, alpha, violation, sweeps, violation <= tol, problem.names, found)


def warn_if_unfinished(fit: LassoFit, tol: float) -> LassoFit:
    if not fit.converged:
        warnings.warn(
            f"The graphical lasso's KKT violation is {fit.kkt_violation:.3g} after {fit.n_iter} "
            f"sweeps, above tol={tol:g}. Raise max_iter, tol or alpha.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return fit
