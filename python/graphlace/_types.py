"""The array types that pass between Python and the core."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]


class Csr(NamedTuple):
    """Compressed sparse rows as the core takes them: checked, sorted, and without repeats."""

    offsets: Array  # int64
    indices: Array  # int32
    values: Array  # float32 or float64
    n_cols: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets) - 1, self.n_cols

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def row_lengths(self) -> Array:
        return np.diff(self.offsets)

    def locate(self, entry: int) -> tuple[int, int]:
        """The row and column of a stored entry."""
        return int(np.searchsorted(self.offsets, entry, side="right")) - 1, int(self.indices[entry])
