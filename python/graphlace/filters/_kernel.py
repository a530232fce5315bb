"""The real sparse matrix K behind one or several operators, with all that is kept for it."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._checks import to_scipy
from .._linalg import transpose
from .._types import Array, Csr, DType
from . import _bounds

_REORDER_FROM_ROWS = 20_000  # fewer rows stay in cache in any order
_REORDER_COST = 100  # in products with one column


class Kernel:
    """K is `matrix`, or `matrix @ matrix.T` if `squared`.

    `bounds` are those known of its eigenvalues or, if it is not symmetric, the ends of a diameter
    of a disc that holds them.
    """

    def __init__(
        self,
        matrix: Csr,
        *,
        symmetric: bool,
        bounds: tuple[float | None, float | None] = (None, None),
        squared: bool = False,
    ) -> None:
        self.matrix = matrix
        self.inner = transpose(matrix) if squared else None
        self.symmetric = symmetric
        self.size = matrix.shape[0]
        self.known_bounds = bounds
        self.factorisations: dict[complex, Any] = {}
        self._forms: dict[tuple[DType, bool], tuple[Csr, Csr | None, Array | None]] = {}
        self._work = 0.0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"factorisations": {}, "_forms": {}}

    @property
    def entries(self) -> int:
        """Those read by one product."""
        return len(self.matrix.values) * (1 if self.inner is None else 2)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        return _bounds.guaranteed(self)

    @cached_property
    def tight_bounds(self) -> tuple[float, float]:
        return _bounds.tight(self)

    @cached_property
    def diagonal(self) -> Array:
        return to_scipy(self.matrix).diagonal()

    @cached_property
    def separator(self) -> float:
        return _bounds.separator(self)

    @cached_property
    def transposed(self) -> "Kernel":
        return Kernel(transpose(self.matrix), symmetric=False, bounds=self.known_bounds)

    def explicit(self) -> Any:
        matrix = to_scipy(self.matrix)
        return matrix if self.inner is None else matrix @ matrix.T

    def form(self, dtype: DType, work: float = np.inf) -> tuple[Csr, Csr | None, Array | None]:
        """(matrix, inner, order) for the core, about to do `work` products with one column.

        Rows are reordered once the work so far has paid for it. That changes no bit of a product,
        but it does of an inner product, so solvers leave `work` infinite.
        """
        self._work += work
        reorder = (
            self._work >= _REORDER_COST and self.size >= _REORDER_FROM_ROWS and self.inner is None
        )
        form = self._forms.get((dtype, reorder))
        if form is None:
            matrix, order = _cast(self.matrix, dtype), None
            if reorder:
                order = self._order
                matrix = Csr(*_core.renumber(matrix, order), self.size)
                self._forms.pop((dtype, False), None)
            inner = None if self.inner is None else _cast(self.inner, dtype)
            form = self._forms[dtype, reorder] = matrix, inner, order
        return form

    @cached_property
    def _order(self) -> Array:
        return _core.locality_order(self.matrix)


def _cast(matrix: Csr, dtype: DType) -> Csr:
    with np.errstate(over="ignore"):  # the filter's result then overflows, which is reported
        return matrix._replace(values=matrix.values.astype(dtype, copy=False))
