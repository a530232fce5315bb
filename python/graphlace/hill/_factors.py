"""The similarity S as a sum of terms F Fᵀ, applied as F (Fᵀ Z) and never formed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from .. import _core
from .._linalg import product, random_matrix, transposed_bands
from .._types import Array, Csr
from ._block import Block


class Factor(ABC):
    """A block's rows of F, and the weight of F Fᵀ in S."""

    def __init__(self, rows: Csr | Array, block: Block) -> None:
        self.rows = rows
        self.block = block
        self.weight = 1.0

    @abstractmethod
    def project(self, fixed: Array) -> Array:
        """Fᵀ Z over all blocks, with a row for each column of `rows`."""

    def random_projection(self, width: int, seed: int) -> Array:
        return random_matrix(self.rows.shape[1], width, self.rows.dtype, seed)


class DenseFactor(Factor):
    rows: Array

    def project(self, fixed: Array) -> Array:
        return self.block.cross(self.rows, fixed).astype(fixed.dtype)


class SparseFactor(Factor):
    def __init__(self, rows: Csr, block: Block) -> None:
        super().__init__(rows, block)
        self._bands = transposed_bands(rows)

    def project(self, fixed: Array) -> Array:
        out = _core.empty(self.rows.shape[1], fixed.shape[1], fixed.dtype)
        _core.multiply(self._bands, fixed, out)
        return self.block.sum(out)


class LinkFactor(Factor):
    """A factor with a column for each node, whose Fᵀ Z is too large to sum over blocks."""

    def __init__(self, rows: Csr, transposed_rows: Csr, block: Block) -> None:
        super().__init__(rows, block)
        self._transposed_rows = transposed_rows

    def project(self, fixed: Array) -> Array:
        """Unlike the others, it takes Z's fetched rows."""
        return self.block.fetch(product(self._transposed_rows, fixed))

    def random_projection(self, width: int, seed: int) -> Array:
        shape = self.rows.shape[0], width
        return self.block.fetch(random_matrix(*shape, self.rows.dtype, seed, self.block.first_node))


def expand(
    rows: Sequence[Csr | Array], projections: Sequence[Array], weights: Sequence[float]
) -> Array:
    """The sum of weight * F @ projection."""
    total = product(rows[0], projections[0], scale=weights[0])
    for part, projection, weight in zip(rows[1:], projections[1:], weights[1:], strict=True):
        product(part, projection, total, weight)
    return total


class Similarity:
    """The operator S."""

    def __init__(self, factors: Sequence[Factor]) -> None:
        self.factors = factors

    def project(self, fixed: Array, linked: Array | None = None) -> list[Array]:
        """`linked` is the fetch of `fixed`, if that is at hand."""
        if linked is None and isinstance(last := self.factors[-1], LinkFactor):  # they come last
            linked = last.block.fetch(fixed)
        return [
            f.project(linked if isinstance(f, LinkFactor) and linked is not None else fixed)
            for f in self.factors
        ]

    def expand(self, projections: Sequence[Array]) -> Array:
        return expand([f.rows for f in self.factors], projections, [f.weight for f in self.factors])

    def __call__(self, fixed: Array) -> Array:
        return self.expand(self.project(fixed))

    def sample(self, width: int, seed: int) -> Array:
        """Random columns whose covariance is S."""
        return expand(
            [f.rows for f in self.factors],
            [f.random_projection(width, seed + k) for k, f in enumerate(self.factors)],
            [np.sqrt(f.weight) for f in self.factors],
        )
