"""How an attribute table becomes rows of S's factors, for fitted and for new nodes alike."""

import numpy as np

from .. import _core
from .._attributes import Table
from .._checks import as_csr, to_scipy
from .._types import Array, Csr, DType
from ._block import Block

_DENSE_SHARE = 0.25  # above this share of non-zeros, a dense product is the faster one
_VECTOR_WIDTH, _SAME_UNIT = 32, 8.0  # this many columns, with spreads within this factor
GAIN = 8.0  # a count of typical size becomes log(1 + GAIN)


def inverse_frequency(counts: Array, n_rows: int) -> Array:
    return np.log((1 + n_rows) / (1 + counts)) + 1


class CosineView:
    """The paper's scaling: rows of unit length."""

    def __init__(self, table: Table, block: Block, dtype: DType) -> None:
        self._dtype = dtype
        matrix = table.matrix
        filled = 0 if isinstance(matrix, Csr) else np.count_nonzero(matrix)
        cells = block.n_nodes * matrix.shape[1]
        self._dense = block.sum(np.array([filled]))[0] > _DENSE_SHARE * cells

    def rows(self, table: Table) -> list[Csr | Array]:
        if not self._dense:
            sparse = as_csr(table.matrix)
            return [sparse._replace(values=_core.weigh_rows(sparse, self._dtype)[0])]
        dense = to_scipy(table.matrix).toarray() if isinstance(table.matrix, Csr) else table.matrix
        unit = _core.empty(len(dense), dense.shape[1], dense.dtype)
        _core.unit_rows(dense, unit)
        return [unit.astype(self._dtype, copy=False)]


class BalancedView:
    """A scaling that depends neither on the unit of the values nor on how the matrix is stored.

    A column that is mostly zero is a count: it gets a logarithm and an inverse document frequency.
    Any other is a measurement, and is standardised. Rows are then shrunk towards unit length, but
    only half way for measurements, whose size carries information.
    """

    def __init__(self, table: Table, block: Block, dtype: DType) -> None:
        self._dtype = dtype
        matrix = table.matrix
        n_rows = matrix.shape[0] if table.present is None else table.present.sum()
        n_rows = block.sum(np.array([n_rows]))[0]
        counts, magnitudes = block.sum(_column_statistics(matrix)).T
        self._is_measured = counts > n_rows / 2
        self._has_counts = bool(counts[~self._is_measured].any())

        sizes = np.clip(magnitudes / np.maximum(counts, 1), 1e-300, 1e300)
        if self._has_counts:
            counts = counts * ~self._is_measured
            # A median, so that one column in other units does not set the scale for all.
            order = np.argsort(sizes)
            typical = sizes[order[np.searchsorted(counts[order].cumsum(), counts.sum() / 2)]]
            self._gains = np.array([GAIN / typical])
            # Entries come out near 1, like the standardised ones. Unseen columns are ignored.
            weights = inverse_frequency(counts, n_rows) * (counts > 0)
            unit = np.log1p(GAIN) * np.sqrt(np.average(weights**2, weights=counts))
            self._column_weights = weights / unit

        self._sizes = sizes[self._is_measured]
        self._centres = np.zeros(len(self._sizes))
        self._centres = block.sum(self._deviations(table).sum(axis=0)) / max(n_rows, 1)
        deviations = self._deviations(table)
        squares = block.sum(np.einsum("ij,ij->j", deviations, deviations))
        spreads = np.sqrt(squares / max(n_rows, 1))
        varies = spreads > 1e-11  # less is rounding
        self._spreads = np.full(len(spreads), np.inf)
        self._spreads[varies] = spreads[varies] / _kept_spreads((spreads * self._sizes)[varies])

    def rows(self, table: Table) -> list[Csr | Array]:
        scores = self._deviations(table)
        scores /= self._spreads
        padding = 1 + scores.shape[1] + np.einsum("ij,ij->i", scores, scores)
        parts: list[Csr | Array] = []
        if self._has_counts:
            sparse = self._counts(table.matrix)
            values, scales = _core.weigh_rows(
                sparse, self._dtype, self._gains, self._column_weights, padding=padding
            )
            parts.append(sparse._replace(values=values))
        else:
            scales = padding**-0.5
        if scores.shape[1] or not parts:
            dense = _core.empty(len(scores), scores.shape[1], self._dtype)
            parts.append(np.multiply(scores, scales[:, None], out=dense, casting="same_kind"))
        return parts

    def _counts(self, matrix: Csr | Array) -> Csr:
        if isinstance(matrix, Csr) or not self._is_measured.any():
            return as_csr(matrix)
        return as_csr(matrix * ~self._is_measured)

    def _deviations(self, table: Table) -> Array:
        """The measurements less their means, in units of their mean sizes."""
        matrix = table.matrix
        if not self._is_measured.any():
            return np.empty((matrix.shape[0], 0))
        if isinstance(matrix, Csr):
            measured = to_scipy(matrix)[:, self._is_measured].toarray()
        else:
            measured = matrix if self._is_measured.all() else matrix[:, self._is_measured]
        with np.errstate(over="ignore"):
            deviations = measured / self._sizes
        deviations -= self._centres
        deviations.clip(-1e100, 1e100, out=deviations)  # so that a wild new value still squares
        if table.present is not None:
            deviations[~table.present] = 0
        return deviations


def _kept_spreads(spreads: Array) -> Array:
    """The spread that each measurement gets: 1, unless they seem to be one vector's coordinates.

    Standardising principal components, say, would raise their noise to the level of their signal.
    """
    if len(spreads) >= _VECTOR_WIDTH:
        low, middle, high = np.quantile(spreads, (0.1, 0.5, 0.9))
        if high < _SAME_UNIT * low:
            relative = np.minimum(spreads, _SAME_UNIT * middle) / middle
            return relative / np.sqrt(np.mean(relative**2))
    return np.ones(len(spreads))


def _column_statistics(matrix: Csr | Array) -> Array:
    if isinstance(matrix, Csr):
        return _core.column_statistics(matrix)
    with np.errstate(over="ignore"):
        return np.column_stack([np.count_nonzero(matrix, axis=0), abs(matrix).sum(0, np.float64)])
