"""A matrix prepared for filtering: what is known of its spectrum, and its form for the core."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._checks import check_interval, check_sparse, to_scipy
from .._graph import Graph
from .._runtime import require_memory
from .._types import Array, Csr
from ._kernel import Kernel


class Operator:
    """A square matrix of which filters can be functions.

    A filter applied to an `Operator` takes this matrix in place of the one that it names. What is
    prepared for it, such as bounds and factorisations, is kept with it for later calls.

    Parameters
    ----------
    matrix : sparse matrix or array
        Real and symmetric, or complex and Hermitian. Any other real matrix takes only the filters
        that need no real spectrum.
    interval : (float, float), optional
        Bounds on the eigenvalues, if you know them. They are trusted.

    Examples
    --------
    >>> from graphlace import filters
    >>> swap = filters.Operator([[0, 1], [1, 0]])
    >>> filters.Polynomial([10, 1]).apply(swap, [1, 2])
    array([12., 21.])
    """

    # The matrix is shift + slope * K, so that, say, S and I - S share all that K has prepared.
    _kernel: Kernel
    _shift = 0.0
    _slope = 1.0
    _scales: Array | None = None  # s, if the matrix is really diag(s)⁻¹ (shift + slope K) diag(s)
    _is_complex = False  # K is then [[Re, -Im], [Im, Re]]
    _graph: Graph | None = None  # whose nodes the rows are

    def __init__(self, matrix: Any, interval: tuple[float, float] | None = None) -> None:
        shape = np.shape(matrix)
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"matrix must be square, but its shape is {shape}.")
        if np.iscomplexobj(matrix):
            parts = matrix if sp.issparse(matrix) else np.asarray(matrix)
            real, imag = (to_scipy(check_sparse(p, "matrix")) for p in (parts.real, parts.imag))
            matrix = sp.block_array([[real, -imag], [imag, real]], format="csr")
            self._is_complex = True
        csr = _symmetrised_if_close(check_sparse(matrix, "matrix"))
        symmetric = _core.is_symmetric(csr)
        if not symmetric and (self._is_complex or interval is not None):
            raise ValueError(
                "matrix must be symmetric, or Hermitian if complex, to have a real spectrum. "
                "Use (M + M.conj().T) / 2."
            )
        owned = Csr(csr.offsets.copy(), csr.indices.copy(), csr.values.astype(float), csr.n_cols)
        bounds = (None, None) if interval is None else check_interval(interval, "interval")
        self._kernel = Kernel(owned, symmetric=symmetric, bounds=bounds)

    @classmethod
    def _of(cls, kernel: Kernel, **fields: Any) -> "Operator":
        operator = cls.__new__(cls)
        operator.__dict__.update(fields, _kernel=kernel)
        return operator

    def _with(self, **changes: Any) -> "Operator":
        kept = ("_shift", "_slope", "_scales", "_is_complex", "_graph")
        fields = {name: getattr(self, name) for name in kept} | changes
        return self._of(fields.pop("_kernel", self._kernel), **fields)

    @property
    def size(self) -> int:
        """The number of rows."""
        return self._kernel.size // 2 if self._is_complex else self._kernel.size

    @property
    def has_real_spectrum(self) -> bool:
        return self._kernel.symmetric

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Bounds on the eigenvalues."""
        self._require_real_spectrum("An interval of eigenvalues")
        return self._from_kernel(self._kernel.bounds)

    @property
    def matrix(self) -> Any:
        """A new `csr_array` of the matrix."""
        n = self.size
        matrix = self._kernel.explicit()
        if self._is_complex:
            matrix = matrix[:n, :n] + 1j * matrix[n:, :n]
        if self._scales is not None:
            matrix = sp.diags_array(1 / self._scales) @ matrix @ sp.diags_array(self._scales)
        return sp.csr_array(self._slope * matrix + self._shift * sp.eye_array(n))

    @cached_property
    def T(self) -> "Operator":
        """The transpose; for a complex matrix the conjugate transpose, which is the matrix."""
        if not self._kernel.symmetric:
            return self._with(_kernel=self._kernel.transposed)
        return self if self._scales is None else self._with(_scales=1 / self._scales)

    def __repr__(self) -> str:
        return f"Operator({self.size:,} rows)"

    @cached_property
    def _complement(self) -> "Operator":
        """I minus the matrix."""
        return self._with(_shift=1 - self._shift, _slope=-self._slope)

    @property
    def _tight_interval(self) -> tuple[float, float]:
        """The extreme eigenvalues, a little widened. They cost an eigensolver the first time."""
        return self._from_kernel(self._kernel.tight_bounds)

    def _from_kernel(self, bounds: tuple[float, float]) -> tuple[float, float]:
        low, high = sorted(self._shift + self._slope * bound for bound in bounds)
        return low, high

    def _to_kernel(self, point: complex) -> complex:
        return (point - self._shift) / self._slope

    def _require_real_spectrum(self, what: str) -> None:
        if not self._kernel.symmetric:
            raise ValueError(
                f"{what} needs an operator with a real spectrum, and this one is directed or not "
                "symmetric. Symmetrise the graph, use filters.magnetic_laplacian(graph), or use a "
                "Polynomial, a Rational or ppr."
            )

    def _require_dense_fits(self, what: str, remedy: str) -> None:
        require_memory(32 * self._kernel.size**2, f"{what} of {self.size:,} rows", remedy)


def _symmetrised_if_close(csr: Csr) -> Csr:
    """Products such as D A D are rarely symmetric to the last bit."""
    if _core.is_symmetric(csr):
        return csr
    matrix = to_scipy(csr)
    if abs(matrix - matrix.T).max() > 32 * np.finfo(csr.dtype).eps * abs(csr.values).max():
        return csr
    return check_sparse(matrix / 2 + matrix.T / 2, "matrix")
