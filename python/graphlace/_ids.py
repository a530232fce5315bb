"""Node ids: how they are stored, numbered and looked up."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from ._checks import check_size, is_instance
from ._runtime import require_memory
from ._types import Array

_BATCH = 2**18


def as_ids(values: Iterable[Any], name: str) -> Array:
    """A 1-D array of ids: int64 if all are whole numbers that fit, else the Python objects."""
    if isinstance(values, range):
        check_size(len(values), f"The length of {name}")
        require_memory(8.0 * len(values), name, "Check its length.")
        return np.arange(values.start, values.stop, values.step, dtype=np.int64)
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a sequence of ids, not {values!r}.")
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        if array.ndim != 1:
            raise ValueError(f"{name} must be 1-D, but its shape is {array.shape}.")
        if array.dtype.kind == "i" or (array.dtype.kind in "uf" and (abs(array) < 2**63).all()):
            integers = array.astype(np.int64)
            if array.dtype.kind != "f" or (integers == array).all():
                return integers
        values = array if array.dtype.kind in "mM" else array.tolist()
    items = list(values)
    if all(map(_is_whole, items)):
        return np.array([int(item) for item in items], dtype=np.int64)
    for item in () if set(map(type, items)) <= {str, int} else dict.fromkeys(items):
        if item is None or is_instance(item, "pandas.api.typing", "NAType") or item != item:
            raise ValueError(f"{name} has a missing id ({item!r}). Remove it or name it.")
    return np.fromiter(items, dtype=object, count=len(items))


def unique_ids(values: Iterable[Any], name: str) -> Array:
    ids = as_ids(values, name)
    distinct, numbers = number_ids(ids)
    if len(distinct) < len(ids):
        repeated = distinct.item(int(np.bincount(numbers).argmax()))
        raise ValueError(f"{name} lists {repeated!r} more than once. Each node needs its own id.")
    return ids


def pair_ids(pairs: Any, name: str) -> Array:
    """The ids of (m, 2) pairs in one array: the first pair's two, then the second's, and so on."""
    if is_instance(pairs, "pandas", "DataFrame") and pairs.dtypes.nunique() > 1:
        pairs = pairs.astype(object)  # a common type could round large integers
    if hasattr(pairs, "__array__"):
        array = np.asarray(pairs)
        if array.size and (array.ndim != 2 or array.shape[1] != 2):
            raise ValueError(
                f"{name} must have two ids a row, but its shape is {array.shape}. "
                "Pass weights separately, and transpose a (2, m) array."
            )
        return as_ids(array.reshape(-1), name)
    ends: list[Any] = []
    for row, pair in enumerate(pairs):
        if isinstance(pair, str | bytes) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise ValueError(
                f"{name} must have two ids a row, but row {row} is {pair!r}. "
                "Pass weights separately."
            )
        ends.extend(pair)
    return as_ids(ends, name)


def number_ids(ids: Array) -> tuple[Array, Array]:
    """The distinct ids (integers sorted, others as they first appear) and each id's position."""
    if ids.dtype == object:
        positions: defaultdict[Any, int] = defaultdict(itertools.count().__next__)
        numbers = np.empty(len(ids), np.int64)
        for first in range(0, len(ids), _BATCH):  # in batches, between which Ctrl-C is answered
            batch = ids[first : first + _BATCH].tolist()
            numbers[first : first + _BATCH] = np.fromiter(
                map(positions.__getitem__, batch), np.int64
            )
        return np.fromiter(positions, object, len(positions)), numbers
    if len(ids) and ids.min() >= 0 and ids.max() < 4 * len(ids):
        present = np.bincount(ids) > 0  # several times faster than sorting
        return np.flatnonzero(present), (np.cumsum(present) - 1)[ids]
    return np.unique(ids, return_inverse=True)


def counts_from(ids: Array, first: int = 0) -> bool:
    """Whether the ids are first, first + 1, and so on."""
    return ids.dtype != object and np.array_equal(ids, np.arange(first, first + len(ids)))


def preview(ids: Array) -> str:
    return ", ".join(map(repr, ids[:3].tolist())) + (", ..." if len(ids) > 3 else "")


class IdIndex:
    """Finds the positions of ids. A look-up costs the same however many it holds."""

    def __init__(self, ids: Array) -> None:
        self._counted = 0  # the ids 0, 1, 2, ... at the front need no table
        self._others: dict[Any, int] = {}
        self.extend(ids)

    def __len__(self) -> int:
        return self._counted + len(self._others)

    def extend(self, ids: Array) -> None:
        if not self._others and counts_from(ids, self._counted):
            self._counted += len(ids)
        else:
            positions = range(len(self), len(self) + len(ids))
            self._others.update(zip(ids.tolist(), positions, strict=True))

    def find(self, ids: Array) -> Array:
        """The position of each id, or -1."""
        if ids.dtype != object and not self._others:
            return np.where((ids >= 0) & (ids < self._counted), ids, -1)
        return np.array([self._find_one(item) for item in ids.tolist()], np.int64)

    def _find_one(self, item: Any) -> int:
        if self._counted and _is_whole(item) and 0 <= item < self._counted:
            return int(item)
        return self._others.get(item, -1)


def _is_whole(item: Any) -> bool:
    is_number: bool = type(item) is int or (isinstance(item, Real) and not isinstance(item, bool))
    return is_number and -(2**63) <= item < 2**63 and item == int(item)
