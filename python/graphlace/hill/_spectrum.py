"""Randomised low-rank roots of an operator: tall matrices R with R Rᵀ close to it."""

from collections.abc import Callable, Sequence

import numpy as np

from .._linalg import eigenpairs, product
from .._types import Array, DType
from ._block import Block

OVERSAMPLING = 20  # more columns than wanted make the wanted ones converge faster
_PASSES = 2


def significant_eigenpairs(gram: Array, dtype: DType) -> tuple[Array, Array]:
    """The eigenpairs that stand above the rounding of a Gram matrix of columns of this type."""
    values, vectors = eigenpairs(gram, np.dtype(float))
    floor = (1e-6 if dtype == np.float32 else 1e-13) * values.max(initial=0)
    rank = np.count_nonzero(values > floor)
    return values[:rank], vectors[:, :rank]


def nystrom_root(operator: Callable[[Array], Array], sample: Array, block: Block) -> Array:
    """A root of a positive semi-definite operator, after subspace iteration from `sample`."""
    for _ in range(_PASSES):
        basis = _whiten(sample, sample, block)
        sample = operator(basis)
    return _whiten(sample, basis, block)


def principal_axes(
    roots: Sequence[Array], weights: Sequence[float], width: int, block: Block
) -> tuple[Array, list[Array]]:
    """The largest eigenvalues of the sum of weight * R Rᵀ, and a matrix to multiply each R by.

    The products add up to the eigenvectors, each times the square root of its eigenvalue.
    """
    bounds = np.cumsum([0, *(root.shape[1] for root in roots)])
    spans = [slice(*bounds[k : k + 2]) for k in range(len(roots))]
    gram = np.empty((bounds[-1], bounds[-1]))
    for i, left in enumerate(roots):
        for j, right in enumerate(roots[: i + 1]):
            part = np.sqrt(weights[i] * weights[j]) * block.cross(left, right)
            gram[spans[i], spans[j]], gram[spans[j], spans[i]] = part, part.T
    values, vectors = significant_eigenpairs(gram, roots[0].dtype)
    maps = [np.sqrt(w) * vectors[span, :width] for w, span in zip(weights, spans, strict=True)]
    return values[:width], maps


def _whiten(columns: Array, partner: Array, block: Block) -> Array:
    """`columns @ M`, where Mᵀ (partnerᵀ columns) M is the identity."""
    gram = block.cross(partner, columns)
    # The columns' lengths span the spectrum; without them, rounding hides far less of its tail.
    squares = gram.diagonal()
    scales = np.where(squares > 0, squares, np.inf) ** -0.5
    values, vectors = significant_eigenpairs(scales[:, None] * gram * scales, columns.dtype)
    return product(columns, scales[:, None] * vectors / np.sqrt(values))
