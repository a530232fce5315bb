"""The graph Fourier transform: all eigenpairs of a small operator, or the lowest of a large one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._checks import check_integer, check_number, draw_seed
from .._linalg import random_matrix
from .._runtime import interruptibly, require_memory
from .._types import Array
from ._graph_operators import Variable
from ._operator import Operator
from ._recurrence import Recurrence, Tally
from ._signals import Signal
from ._solve import direct_cost, factorise, product_cost

_DENSE_ROWS = 1000
_MAX_ORDER = 20_000  # of one round's polynomial
_MAX_ROUNDS = 200


class Spectrum:
    """Eigenvalues in ascending order, and eigenvectors as columns. See `spectrum`."""

    def __init__(self, eigenvalues: Array, orthonormal: Array, operator: Operator) -> None:
        self.eigenvalues = eigenvalues
        self._operator = operator
        scales = 1 if operator._scales is None else operator._scales[:, None]
        self.eigenvectors = orthonormal / scales
        self._duals = (
            (orthonormal * scales).conj()
            if operator._is_complex or np.ndim(scales)
            else self.eigenvectors
        )

    def transform(self, signal: Any) -> Array:
        """The signal's coefficient for each eigenvector."""
        checked = Signal(signal, self._operator, "The signal")
        checked.check_finite()
        return np.tensordot(self._duals.T, np.asarray(checked.restore(checked.matrix)), 1)

    def inverse(self, coefficients: Any) -> Array:
        """The signal that has these coefficients."""
        return np.tensordot(
            self.eigenvectors, self._per_eigenvalue(coefficients, "coefficients"), 1
        )

    def apply(self, gains: Any, signal: Any) -> Array:
        """Filter with a free gain for each eigenvalue, or with a function of the eigenvalues."""
        gains = self._per_eigenvalue(gains(self.eigenvalues) if callable(gains) else gains, "gains")
        return self.inverse((self.transform(signal).T * gains.T).T)

    def _per_eigenvalue(self, values: Any, name: str) -> Array:
        array = np.asarray(values)
        if array.shape[:1] != self.eigenvalues.shape or not np.isfinite(array).all():
            raise ValueError(
                f"{name} must be finite, with a row for each of the {len(self.eigenvalues)} "
                f"eigenvalues, but its shape is {array.shape}."
            )
        return array


def spectrum(
    graph: Any,
    k: int | None = None,
    *,
    operator: str = "normalized_laplacian",
    self_loops: bool = False,
    tol: float = 1e-8,
    random_state: Any = 0,
) -> Spectrum:
    """The Fourier basis of a graph.

    Parameters
    ----------
    graph : Graph, Operator, sparse matrix, array or NetworkX graph
    k : int, optional
        Find only the lowest k eigenpairs, repeated ones included, in memory linear in the nodes.
        All of them take cubic time, which is minutes from about 10,000 nodes.
    operator : str
    self_loops : bool
    tol : float
        With `k`, each residual's bound, relative to the width of the spectrum.
    random_state : int, RandomState or Generator, optional

    Examples
    --------
    >>> import numpy as np
    >>> from graphlace import filters
    >>> basis = filters.spectrum([[0, 1], [1, 0]])
    >>> basis.eigenvalues.round(9) + 0
    array([0., 2.])
    >>> basis.apply([1, 0], [3.0, 1.0])
    array([2., 2.])
    """
    found = Variable.named(operator, self_loops).on(graph)
    found._require_real_spectrum("The Fourier transform")
    if k is not None and check_integer(k, "k") > found.size:
        raise ValueError(f"k must be at most the number of nodes, {found.size}, not {k}.")
    symmetric = found._with(_scales=None)
    if k is None or found.size <= max(_DENSE_ROWS, 8 * k):
        found._require_dense_fits("The whole spectrum", "Ask for the lowest k eigenpairs.")
        values, vectors = interruptibly(
            lambda: np.linalg.eigh(symmetric.matrix.toarray()), found.size > _DENSE_ROWS
        )
        return Spectrum(values[:k], vectors[:, :k].copy(), found)
    tol = check_number(tol, "tol", 1e-13, 1)
    return Spectrum(*_lowest(symmetric, k, tol, draw_seed(random_state)), found)


def _lowest(operator: Operator, k: int, tol: float, seed: int) -> tuple[Array, Array]:
    """Subspace iteration with Chebyshev filters. A block, unlike Lanczos, finds repeats."""
    n, width = operator.size, -(-(k + max(k // 2, 8)) // 8) * 8
    require_memory(64.0 * operator._kernel.size * width, f"{k} eigenvectors", "Lower k.")
    low, high = operator.interval

    kernel, shift = operator._kernel, operator._to_kernel(low - 1e-11 * (high - low))

    def through(real_map: Callable[[Array], Array], block: Array) -> Array:
        signal = Signal(block, operator._with(_graph=None), "A block")
        return signal.restore(real_map(signal.matrix))

    def run(recurrence: Recurrence, block: Array) -> Array:
        return through(lambda matrix: recurrence.run(operator, matrix, Tally())[0], block)

    times = Recurrence.of_powers(np.array([0.0, 1]))
    block, order = random_matrix(n, width, np.dtype(float), seed), 8
    for _ in range(_MAX_ROUNDS):
        block = _orthonormal(block)
        image = run(times, block)
        values, rotation = np.linalg.eigh(block.conj().T @ image)
        block = block @ rotation
        misses = image @ rotation[:, :k] - block[:, :k] * values[:k]
        residual = np.linalg.norm(misses, axis=0).max()
        if residual <= tol * (high - low):
            return values[:k], block[:, :k].copy()
        # Damp all above the block. If it lies within one cluster, aim at where the rest is.
        span, edge = high - low, values[-1]
        if values[-1] - values[0] < residual:
            rest = np.vdot(misses, run(times, misses)).real / np.vdot(misses, misses).real
            edge = max(edge, values[k - 1] + 0.03 * (rest - values[k - 1]))
        edge = min(
            max(edge, values[k - 1] + 1e-3 * (values[k - 1] - low) + 1e-8 * span),
            high - 1e-3 * span,
        )
        # As high an order as leaves the block's columns independent in floating point.
        rate = np.arccosh(
            1 + 2 * (edge - min(max(low, values[0] - residual), edge)) / (high - edge)
        )
        order = int(np.clip(12 / max(rate, 1e-9), 2, min(3 * order, _MAX_ORDER)))
        # Paths and meshes have tiny gaps, but factorise cheaply. Their inverse then does better.
        is_slow = order > 200 and values[k - 1] - low < 0.8 * (values[-1] - low)
        if is_slow and direct_cost(kernel, shift, width) < order * product_cost(kernel, width):
            block = through(factorise(kernel, shift)[1].solve, block)
            block /= np.linalg.norm(block, axis=0)
        else:
            block = run(Recurrence.of_chebyshev(np.eye(1, order + 1, order), (edge, high)), block)
    raise ValueError(
        f"The lowest {k} eigenpairs reached a residual of {residual / (high - low):.2g}, not "
        f"tol={tol:g}. Raise tol, or change k so that it does not split a cluster of eigenvalues."
    )


def _orthonormal(block: Array) -> Array:
    """Twice by Cholesky, which is many times faster than Householder's QR if it succeeds."""
    try:
        for _ in range(2):
            block = block @ np.linalg.inv(np.linalg.cholesky(block.conj().T @ block)).conj().T
    except np.linalg.LinAlgError:
        return np.linalg.qr(block)[0]
    return block
