"""The paper's algorithm in vectorised NumPy: the speed baseline, and the tests' oracle.

It uses both identities: S Z is A (Aᵀ Z), and one eigendecomposition serves all rows.
"""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from sklearn.preprocessing import normalize

_CHUNK_EDGES = 1024  # the gathered rows then stay in cache, which is several times faster


def without_loops(adjacency: Any) -> Any:
    return sp.csr_array(adjacency - sp.diags_array(adjacency.diagonal()))


def start(links: Any, d: int) -> Any:
    """The top d left singular vectors of the 10 d columns of highest degree."""
    hubs = links[:, np.argsort(-links.sum(axis=0), kind="stable")[: 10 * d]]
    count = hubs.shape[1]
    values, vectors = scipy.linalg.eigh(
        (hubs.T @ hubs).toarray(), subset_by_index=(count - d, count - 1)
    )
    return hubs @ (vectors / np.sqrt(values))[:, ::-1]


def half_step(
    links: Any, factor: Any, moving: Any, fixed: Any, target: Any, lam: float, rho: float
) -> Any:
    """Each row's update, where S is factor @ factor.T."""
    sources = np.repeat(np.arange(links.shape[0]), np.diff(links.indptr))
    squares = np.empty(links.nnz, fixed.dtype)
    for first in range(0, links.nnz, _CHUNK_EDGES):
        chunk = slice(first, first + _CHUNK_EDGES)
        gaps = moving[sources[chunk]]
        gaps -= fixed[links.indices[chunk]]
        squares[chunk] = np.einsum("ij,ij->i", gaps, gaps)
    pulls = links.copy()
    pulls.data *= lam / np.sqrt(np.where(squares > 0, squares, np.inf))
    values, vectors = np.linalg.eigh(2 * (fixed.T @ fixed))
    right = factor @ (2 * (factor.T @ fixed)) + pulls @ fixed + rho * target
    return (right @ vectors / (values + (rho + pulls.sum(axis=1))[:, None])) @ vectors.T


def admm(links: Any, factor: Any, h: Any, lam: float, rho: float, max_iter: int) -> tuple[Any, Any]:
    """H and its copy Z."""
    z, u = h, np.zeros_like(h)
    h = half_step(links, factor, h, z, z, lam, rho)
    for _ in range(max_iter - 1):
        z = half_step(links, factor, z, h, h + u, lam, rho)
        u += h - z
        h = half_step(links, factor, h, z, z - u, lam, rho)
    return h, z


def embed(
    adjacency: Any,
    attributes: Any = None,
    d: int = 100,
    lam: float = 0.05,
    rho: float = 5,
    max_iter: int = 2,
    init: Any = None,
    dtype: Any = np.float64,
) -> Any:
    links = without_loops(adjacency).astype(dtype, copy=False)
    factor = normalize((links if attributes is None else attributes).astype(dtype, copy=False))
    return admm(links, factor, start(links, d) if init is None else init, lam, rho, max_iter)[0]
