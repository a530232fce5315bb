"""Bounds on a kernel's eigenvalues, and on how far a factorisation of it fills in."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal
from scipy.sparse import csgraph

from .._checks import to_scipy
from .._linalg import product, random_matrix, with_diagonal
from .._types import Array, Csr

if TYPE_CHECKING:
    from ._kernel import Kernel

_POWER_STEPS = 30
_DENSE_ROWS = 500
_LANCZOS_STEPS = 5000


def guaranteed(kernel: "Kernel") -> tuple[float, float]:
    """Bounds that certainly hold. Too small a bound would make high orders explode."""
    low, high = kernel.known_bounds
    if low is not None and high is not None:
        return low, high
    magnitudes = _magnitudes(kernel.matrix)
    if kernel.inner is not None:
        parts = magnitudes, _magnitudes(kernel.inner)
        return 0.0, _perron_bound(lambda v: _times(parts[0], _times(parts[1], v)), kernel.size)

    diagonal = kernel.diagonal
    outside = with_diagonal(magnitudes, 0)

    def reach(centres: Array) -> float:
        """A bound on the largest eigenvalue of diag(centres) + |off-diagonal|."""
        floor = centres.min(initial=0)
        lifted = centres - floor
        return floor + _perron_bound(lambda v: lifted * v + _times(outside, v), kernel.size)

    if kernel.symmetric:
        return -reach(-diagonal) if low is None else low, reach(diagonal)
    # The eigenvalues of a directed Laplacian lie in a disc that touches zero.
    radius = reach(abs(diagonal)) if low is None else diagonal.max(initial=0)
    return (-radius, radius) if low is None else (0.0, 2 * radius)


def tight(kernel: "Kernel") -> tuple[float, float]:
    """The extreme eigenvalues, widened by their uncertainty, within the guaranteed bounds."""
    low, high = kernel.bounds
    if not kernel.symmetric or low == high:
        return low, high
    width = high - low
    if kernel.size <= _DENSE_ROWS:
        ends, doubt = np.linalg.eigvalsh(kernel.explicit().toarray())[[0, -1]], 1e-12 * width
    else:
        ends, doubt = _lanczos_ends(kernel, 1e-6 * width), 1e-4 * width
    # No sign of a negative eigenvalue is taken to mean that there is none.
    floor = max(low, 0.0) if ends[0] > -1e-12 * width else low
    return float(max(floor, ends[0] - doubt)), float(min(high, ends[1] + doubt))


def separator(kernel: "Kernel") -> float:
    """About how many rows split the matrix in two. A factorisation takes about its cube."""
    links = to_scipy(with_diagonal(_magnitudes(kernel.matrix), 0))
    if kernel.inner is not None:
        return kernel.size  # the product itself may be dense
    n_parts, parts = csgraph.connected_components(links, directed=False)
    roots = np.unique(parts, return_index=True)[1]
    depths = csgraph.dijkstra(links, directed=False, indices=roots, unweighted=True, min_only=True)
    levels = np.unique(depths.astype(np.int64) * n_parts + parts, return_counts=True)[1]
    # A tree has wide levels and no fill: removing one node of each cycle leaves a forest.
    cycles = (links.nnz // 2 if kernel.symmetric else links.nnz) - kernel.size + n_parts
    return float(min(levels.max(), cycles + 1))


def _perron_bound(non_negative: Callable[[Array], Array], size: int) -> float:
    """Collatz and Wielandt: for any positive v, no eigenvalue exceeds the largest (M v) / v."""
    vector, best = np.ones(size), np.inf
    for _ in range(_POWER_STEPS):
        with np.errstate(over="ignore"):
            image = non_negative(vector)
            best = min(best, (image / vector).max(initial=0))
        if not np.isfinite(image).all():
            raise ValueError("The operator's entries are too large to add up. Rescale them.")
        if best == 0:
            break
        vector = image / best + 0.2 * vector  # damped, or a bipartite graph would oscillate
    return float(best)


def _lanczos_ends(kernel: "Kernel", tolerance: float) -> Array:
    """The extreme Ritz values, once doubling the steps no longer moves them."""
    vector = random_matrix(kernel.size, 1, np.dtype(float), seed=0)[:, 0]
    vector /= _norm(vector)
    previous, beta = np.zeros(kernel.size), 0.0
    alphas: list[float] = []
    betas: list[float] = []
    ends = np.array([np.inf, -np.inf])
    for step in range(1, _LANCZOS_STEPS + 1):
        image = _times(
            kernel.matrix, vector if kernel.inner is None else _times(kernel.inner, vector)
        )
        image -= beta * previous
        alphas.append(np.einsum("i,i", image, vector))
        image -= alphas[-1] * vector
        beta = _norm(image)
        exhausted = beta <= 1e-6 * tolerance or step == _LANCZOS_STEPS
        if exhausted or (step >= 32 and step.bit_count() == 1):
            before, ends = ends, eigvalsh_tridiagonal(np.array(alphas), np.array(betas))[[0, -1]]
            if exhausted or abs(ends - before).max() <= tolerance:
                break
        betas.append(beta)
        previous, vector = vector, image / beta
    return ends


def _norm(vector: Array) -> float:
    return float(np.sqrt(np.einsum("i,i", vector, vector)))  # not BLAS, whose threads would spin


def _times(matrix: Csr, vector: Array) -> Array:
    return product(matrix, vector[:, None])[:, 0]


def _magnitudes(matrix: Csr) -> Csr:
    return matrix._replace(values=abs(matrix.values))
