"""A covariance matrix, or the data behind one, checked for the solver."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from .. import _core
from .._checks import as_floats, check_dense, check_finite, check_number, is_instance
from .._types import Array


@dataclass(frozen=True)
class Problem:
    source: Array  # S, or if `is_data` a row for each variable whose inner products are S
    is_data: bool
    variances: Array
    names: Any  # of the variables, or None
    standardize: bool = False  # whether penalties apply to correlations
    penalize_diagonal: bool = False

    @classmethod
    def of_covariance(cls, S: Any, name: str = "S", **options: Any) -> "Problem":
        matrix = as_floats(S, name).astype(float, copy=False)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
            raise ValueError(
                f"{name} must be a square covariance matrix, but its shape is {matrix.shape}. "
                "For samples, use GraphicalLasso().fit(X)."
            )
        if not np.isfinite(matrix.diagonal()).all():
            check_finite(matrix, name)
        return cls(matrix, False, matrix.diagonal().copy(), column_names(S), **options)

    @classmethod
    def of_samples(cls, X: Array, location: Array, names: Any, **options: Any) -> "Problem":
        rows = np.subtract(X.T, location[:, None], order="C")
        rows /= np.sqrt(len(X))
        variances = np.einsum("ij,ij->i", rows, rows)
        variances[variances <= (1e-14 * location) ** 2] = (
            0  # all that is left is the mean's rounding
        )
        return cls(rows, True, variances, names, **options)

    def __post_init__(self) -> None:
        usable = (self.variances > 1e-290) & (self.variances < 1e290)
        if not usable.all():
            column = int(usable.argmin())
            raise ValueError(
                f"Column {self.name(column)} has the variance {self.variances[column]:g}, so its "
                "precision is undefined. Drop it if it is constant, or else rescale it."
            )

    @property
    def size(self) -> int:
        return len(self.variances)

    def name(self, column: int) -> str:
        return str(column) if self.names is None else repr(self.names[column])

    def arrays(self, alpha: Any) -> tuple[Any, ...]:
        """The problem as the core takes it."""
        scales = self.variances**-0.5
        units = np.ones(self.size) if self.standardize else scales
        return (
            self.source,
            self.is_data,
            scales,
            self.penalties(alpha),
            units,
            self.penalize_diagonal,
        )

    def penalties(self, alpha: Any) -> Array:
        if np.ndim(alpha) == 0:
            return np.array([[1e150 if alpha == np.inf else check_number(alpha, "alpha")]])
        matrix = check_dense(np.minimum(as_floats(alpha, "alpha"), 1e150, dtype=float), "alpha")
        if (
            matrix.shape != (self.size,) * 2
            or matrix.min() < 0
            or not np.allclose(matrix, matrix.T, atol=0)
        ):
            raise ValueError(
                f"alpha must be a non-negative number, or a symmetric {self.size}×{self.size} "
                "matrix of them."
            )
        return np.ascontiguousarray(np.maximum(matrix, matrix.T))

    def screen(self, arrays: tuple[Any, ...]) -> tuple[Array, float]:
        """Each variable's component, and the factor on the penalties that would empty the graph."""
        labels, largest, asymmetry = _core.screen(arrays)
        if not asymmetry <= 1e-6:
            gaps = abs(check_finite(self.source, "S") - self.source.T) * np.outer(
                arrays[2], arrays[2]
            )
            i, j = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
            raise ValueError(
                f"S must be symmetric, but it is {self.source[i, j]:g} at ({self.name(i)}, "
                f"{self.name(j)}) and {self.source[j, i]:g} the other way. Use (S + S.T) / 2."
            )
        return labels, largest

    def largest_alpha(self) -> float:
        """The penalty from which the graph has no edges."""
        return self.screen(self.arrays(1.0))[1]

    def plain_inverse(self) -> Array | None:
        """The inverse of S, if S is positive definite."""
        if self.source.shape[1] < self.size:
            return None
        matrix = self.source @ self.source.T if self.is_data else self.source
        factor, failed = lapack.dpotrf(matrix, lower=True)
        if failed or not np.isfinite(factor).all():
            return None
        return inverse_from(factor)

    def trace_with(self, precision: Any) -> float:
        """tr(S Θ)"""
        return trace_with(precision, self.source, self.is_data)


def inverse_from(lower_factor: Array) -> Array:
    lower = lapack.dpotri(lower_factor, lower=True)[0]
    return lower + np.tril(lower, -1).T


def trace_with(precision: Any, source: Array, is_data: bool) -> float:
    if is_data:
        return float(np.einsum("ij,ij", source, precision @ source))
    return float(precision.multiply(source).sum())


def column_names(table: Any) -> list[Any] | None:
    named = is_instance(table, "pandas", "DataFrame") and table.columns.is_unique
    return table.columns.tolist() if named else None
