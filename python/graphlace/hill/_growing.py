"""An array that takes new rows at a cost that does not depend on its length."""

from typing import Any

import numpy as np

from .._types import Array

Additions = list[tuple["Growing", Array]]


class Growing:
    def __init__(self, rows: Array) -> None:
        self._storage = rows
        self._length = len(rows)

    @property
    def rows(self) -> Array:
        return self._storage[: self._length]

    @staticmethod
    def append_all(additions: Additions) -> None:
        """Append rows to several arrays: to all of them or, if interrupted, to none."""
        lengths = [array._length for array, _ in additions]
        try:
            for array, rows in additions:
                array._append(rows)
        except BaseException:
            for (array, _), length in zip(additions, lengths, strict=True):
                array._length = length
            raise

    def _append(self, rows: Array) -> None:
        if len(rows) == 0:
            return
        needed = self._length + len(rows)
        dtype = np.result_type(self._storage, rows)
        if needed > len(self._storage) or dtype != self._storage.dtype:
            storage = np.empty((needed + needed // 2, *rows.shape[1:]), dtype)
            storage[: self._length] = self.rows
            self._storage = storage
        self._storage[self._length : needed] = rows
        self._length = needed

    def __reduce__(self) -> tuple[Any, ...]:
        return Growing, (np.ascontiguousarray(self.rows),)
