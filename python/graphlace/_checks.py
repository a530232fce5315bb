"""Checks that turn users' numbers and matrices into what the core takes."""

import math
import sys
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
import scipy.sparse as sp

from . import _core
from ._runtime import require_memory
from ._types import Array, Csr, DType

MAX_SIZE = 2**31 - 1  # rows or columns: the core's indices are 32-bit
_REMOVE = "Fill in or remove such values first."
_PLAIN: Any = ("C_CONTIGUOUS", "ALIGNED")


def is_instance(value: Any, package: str, type_name: str) -> bool:
    """`isinstance` for a type of an optional package, without importing the package."""
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], type_name))


def check_integer(value: Any, name: str, low: int = 1, high: float = math.inf) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if int(value) < low:
        raise ValueError(f"{name} must be at least {low}, not {value}.")
    if int(value) > high:
        raise ValueError(f"{name} must be at most {high:,}, not {value}.")
    return int(value)


def check_number(
    value: Any, name: str, low: float = 0, high: float = math.inf, *, exclusive: bool = False
) -> float:
    """A finite number between the bounds, which count as inside unless `exclusive`."""
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    inside = low < number < high if exclusive else low <= number <= high
    if not (inside and math.isfinite(number)):
        left = "(" if exclusive or low == -math.inf else "["
        right = ")" if exclusive or high == math.inf else "]"
        raise ValueError(f"{name} must be in {left}{low:g}, {high:g}{right}, not {value}.")
    return number


def check_choice(value: Any, name: str, choices: Any) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def check_dtype(value: Any) -> DType:
    for dtype in (np.dtype(np.float32), np.dtype(np.float64)):
        if value is not None and dtype == value:
            return dtype
    raise ValueError(f"dtype must be 'float32' or 'float64', not {value!r}.")


def check_size(size: int, name: str) -> None:
    if size > MAX_SIZE:
        raise ValueError(f"{name} is {size:,}, past the limit of {MAX_SIZE:,}.")


def draw_seed(random_state: Any) -> int:
    """A seed from None, an integer, a RandomState or a Generator."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**63, dtype=np.int64))
    if not (random_state is None or isinstance(random_state, np.random.Generator)):
        random_state = check_integer(random_state, "random_state", 0)
    return int(np.random.default_rng(random_state).integers(2**63))


def as_floats(values: Any, name: str) -> Array:
    """An aligned C-ordered array: float32 if it was, else float64. It may be the input itself."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values. Fill them in first.")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype}")
        return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, _PLAIN)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be an array of real numbers: {error}.") from None


def check_vector(values: Any, name: str) -> Array:
    """A new float64 array of one or more finite numbers."""
    array = as_floats(values, name).astype(float)
    if array.ndim != 1 or len(array) == 0:
        raise ValueError(f"{name} must be a non-empty sequence, but its shape is {array.shape}.")
    return check_finite(array, name)


def check_interval(value: Any, name: str) -> tuple[float, float]:
    ends = check_vector(value, name).tolist()
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"{name} must be (low, high), not {value!r}.")
    return ends[0], ends[1]


def check_finite(array: Array, name: str, remedy: str = _REMOVE) -> Array:
    finite = np.isfinite(array)
    if not finite.all():
        position = np.unravel_index(finite.argmin(), array.shape)
        _refuse_non_finite(name, array[position], position, remedy)
    return array


def check_dense(matrix: Any, name: str) -> Array:
    """A finite 2-D float array, which may be the input itself."""
    array = as_floats(matrix, name)
    _check_shape(array.shape, name)
    return check_finite(array, name)


def check_sparse(matrix: Any, name: str) -> Csr:
    """A sparse or dense matrix as finite rows without zeros. It may share the input's arrays."""
    if not sp.issparse(matrix):
        matrix = sp.csr_array(check_dense(matrix, name))
    _check_shape(matrix.shape, name)
    if matrix.format != "csr":
        require_memory(
            16.0 * matrix.shape[0], f"{name}, with {matrix.shape[0]:,} rows,", "Check its shape."
        )
        _check_indices(matrix, name)
        # By way of floats, since SciPy adds repeats in the matrix's own type.
        entries = matrix.tocoo()
        values = as_floats(entries.data, name)
        matrix = sp.csr_array((values, (entries.row, entries.col)), shape=matrix.shape)
    csr = _borrow(matrix, name)
    unsorted, non_finite, zeros = _inspect(csr, name)
    if unsorted or zeros:
        tidy = to_scipy(csr).copy()
        tidy.sum_duplicates()
        tidy.eliminate_zeros()
        csr = from_scipy(tidy)
        _, non_finite, _ = _inspect(csr, name)
    if non_finite:
        entry = int(np.isfinite(csr.values).argmin())
        _refuse_non_finite(name, csr.values[entry], csr.locate(entry))
    return csr


def dense_of(matrix: Any, name: str) -> Array:
    """A sparse matrix or vector of any type as an array."""
    require_memory(16.0 * math.prod(matrix.shape), f"{name} as a dense array", "Use fewer columns.")
    if matrix.ndim == 2:
        _check_indices(matrix, name)
    return matrix.toarray()


def _check_indices(matrix: Any, name: str) -> None:
    """SciPy's conversions trust them."""
    if matrix.format in ("csr", "csc"):
        shape = matrix.shape if matrix.format == "csr" else matrix.shape[::-1]
        parts = {"indptr": matrix.indptr, "indices": matrix.indices, "data": matrix.data.real}
        _inspect(_borrow(SimpleNamespace(shape=shape, **parts), name), name)
    elif matrix.format == "bsr":
        matrix.copy().check_format()
    elif matrix.format == "coo":
        for ids, size in zip(matrix.coords, matrix.shape, strict=True):
            if len(ids) != len(matrix.data) or (
                len(ids) and not 0 <= ids.min() <= ids.max() < size
            ):
                _refuse_malformed(name)


def check_csr(csr: Csr) -> Csr:
    """Rows from a file, which must be valid as they stand."""
    offsets, indices, values, n_cols = csr
    is_plain = (
        offsets.dtype == np.int64
        and indices.dtype == np.int32
        and values.dtype in (np.float32, np.float64)
        and offsets.ndim == 1
        and indices.shape == values.shape == tuple(offsets[-1:])
        and max(len(offsets) - 1, check_integer(n_cols, "n_cols", 0)) <= MAX_SIZE
    )
    if not is_plain or any(_inspect(csr, "A matrix")[:2]):
        _refuse_malformed("A matrix")
    return csr


def from_scipy(matrix: Any) -> Csr:
    """Borrow the arrays of a CSR matrix of floats that needs no checking."""
    return Csr(
        np.require(matrix.indptr, np.int64, _PLAIN),
        np.require(matrix.indices, np.int32, _PLAIN),
        matrix.data,
        int(matrix.shape[1]),
    )


def as_csr(matrix: Csr | Array) -> Csr:
    return matrix if isinstance(matrix, Csr) else from_scipy(sp.csr_array(matrix))


def to_scipy(csr: Csr) -> Any:
    """A `csr_array` that shares the values and, while they fit 32 bits, the indices."""
    offsets = csr.offsets.astype(np.int32) if len(csr.values) <= MAX_SIZE else csr.offsets
    return sp.csr_array((csr.values, csr.indices, offsets), shape=csr.shape)


def _borrow(matrix: Any, name: str) -> Csr:
    offsets = np.require(matrix.indptr, np.int64, _PLAIN)
    stored = min(len(matrix.indices), len(matrix.data))
    if len(offsets) != matrix.shape[0] + 1 or not 0 <= offsets[-1] <= stored:
        _refuse_malformed(name)
    indices = matrix.indices[: offsets[-1]]
    if indices.dtype != np.int32:
        # Clipped, so that a wild index stays out of range instead of wrapping into it.
        indices = indices.clip(-1, MAX_SIZE, out=np.empty(len(indices), np.int32), casting="unsafe")
    values = as_floats(matrix.data[: offsets[-1]], name)
    return Csr(offsets, np.require(indices, requirements=_PLAIN), values, int(matrix.shape[1]))


def _inspect(csr: Csr, name: str) -> tuple[int, int, int]:
    malformed, unsorted, non_finite, zeros = _core.inspect(csr, len(csr.values))
    if malformed:
        _refuse_malformed(name)
    return unsorted, non_finite, zeros


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2:
        hint = " For a single column, use reshape(-1, 1)." if len(shape) == 1 else ""
        raise ValueError(f"{name} must be a 2-D matrix, but its shape is {shape}.{hint}")
    check_size(max(shape), f"The longer side of {name}")


def _refuse_malformed(name: str) -> NoReturn:
    raise ValueError(
        f"{name} is a damaged sparse matrix: its indptr or indices are out of range. Rebuild it."
    )


def _refuse_non_finite(
    name: str, value: float, position: tuple[Any, ...], remedy: str = _REMOVE
) -> NoReturn:
    where = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), position, strict=False))
    kind = "NaN" if np.isnan(value) else "infinity"
    raise ValueError(f"{name} has {kind} at {where}. {remedy}")
