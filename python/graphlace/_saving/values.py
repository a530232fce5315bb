"""Python values as JSON, in which each object is {tag: content}, and arrays by their numbers."""

import datetime
import math
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import model_selection

from .._checks import check_csr, check_sparse, is_instance, to_scipy
from .._types import Array, Csr
from .records import RECORDS, record_of

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset}
# Each tag's type, and its conversions to and from text.
_TEXTS: dict[str, tuple[Any, Any, Any]] = {
    "float": (float, repr, float),
    "complex": (complex, repr, complex),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime.datetime, lambda time: time.isoformat(), datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "dtype": (np.dtype, str, np.dtype),
}
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def encode(value: Any, arrays: list[Array]) -> Any:
    """Appends the value's arrays to `arrays`."""

    def inner(part: Any) -> Any:
        return encode(part, arrays)

    if isinstance(value, np.generic):
        return (
            inner(value.item())
            if value.dtype.kind not in "mM"
            else {"scalar": inner(np.array([value]))}
        )
    if (
        value is None
        or isinstance(value, int | str)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        return value
    if name := record_of(value):
        return {name: {field: inner(part) for field, part in RECORDS[name].split(value).items()}}
    if isinstance(value, Csr):
        return {"rows": inner(list(value))}
    if sp.issparse(value):
        return {"sparse": inner(check_sparse(value, "A matrix"))}
    if isinstance(value, list | range):
        return [inner(part) for part in value]
    if isinstance(value, dict):
        return {"dict": [[inner(key), inner(part)] for key, part in value.items()]}
    for tag, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return {tag: inner(list(value))}
    if value is float or (isinstance(value, type) and issubclass(value, np.floating)):
        value = np.dtype(value)
    for tag, (kind, to_text, _) in _TEXTS.items():
        if isinstance(value, kind):
            return {tag: to_text(value)}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype == object and array.ndim == 1:
            return {"objects": inner(array.tolist())}
        arrays.append(np.ascontiguousarray(array))
        return {"array": len(arrays) - 1}
    if isinstance(value, np.random.RandomState):
        return {"random_state": inner(value.get_state(legacy=False))}
    if isinstance(value, np.random.Generator):
        return {"generator": inner(dict(value.bit_generator.state))}
    if _is_splitter(type(value).__name__) and is_instance(
        value, "sklearn.model_selection", type(value).__name__
    ):
        return {"splitter": inner([type(value).__name__, vars(value)])}
    raise TypeError(
        f"Cannot save {value!r}, of type {type(value).__name__}. Ids and parameters must be "
        "numbers, "
        "text, dates, arrays or tuples of those."
    )


def decode(node: Any, read_array: Callable[[int], Array]) -> Any:
    def inner(part: Any) -> Any:
        return decode(part, read_array)

    if isinstance(node, list):
        return [inner(part) for part in node]
    if not isinstance(node, dict):
        return node
    ((tag, content),) = node.items()
    if tag in RECORDS:
        return RECORDS[tag].join({field: inner(part) for field, part in content.items()})
    if tag in _TEXTS:
        return _TEXTS[tag][2](str(content))
    if tag == "array":
        return read_array(int(content))
    return (_COLLECTIONS | _BUILDERS)[tag](inner(content))


def _is_splitter(name: str) -> bool:
    return hasattr(getattr(model_selection, name, None), "get_n_splits")


def _splitter(parts: list[Any]) -> Any:
    if not _is_splitter(parts[0]):
        raise ValueError(f"{parts[0]!r} is not a splitter")
    splitter = object.__new__(getattr(model_selection, parts[0]))
    vars(splitter).update(parts[1])
    return splitter


def _bits(state: dict[str, Any]) -> Any:
    """NumPy trusts a stored position in a generator's buffer."""
    position = state["state"].get("pos", state.get("buffer_pos", 0))
    name = state["bit_generator"]
    if name not in _BIT_GENERATORS or not 0 <= position <= (624 if name == "MT19937" else 4):
        raise ValueError("a random generator's state is out of range")
    bits = getattr(np.random, name)()
    bits.state = state
    return bits


_BUILDERS: dict[str, Callable[[Any], Any]] = {
    "scalar": lambda array: array[0],
    "rows": lambda parts: check_csr(Csr(*parts)),
    "sparse": lambda rows: to_scipy(check_csr(rows)),
    "dict": dict,
    "objects": lambda items: np.fromiter(items, object, len(items)),
    "random_state": lambda state: np.random.RandomState(_bits(state)),
    "generator": lambda state: np.random.Generator(_bits(state)),
    "splitter": _splitter,
}
