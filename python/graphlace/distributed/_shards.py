"""Tasks that turn the frames' partitions into each block's rows."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._attributes import Table, read_tables
from .._checks import as_floats, check_finite, check_size
from .._edge_lists import edge_matrix
from .._ids import number_ids
from .._linalg import with_diagonal
from .._types import Array, Csr, DType
from ..hill._link_views import Links
from ..hill._new_nodes import NEGATIVE_REMEDY


class Entries(NamedTuple):
    """Rows of (source, target, weight) or of (node, attribute, value)."""

    first: Array
    second: Array
    values: Array | None

    def take(self, chosen: Array) -> "Entries":
        if chosen.all():
            return self
        return Entries(*(None if part is None else part[chosen] for part in self))  # type: ignore[arg-type]


def compact(partition: Any, name: str, dtype: DType) -> Entries:
    """A partition's columns, checked, in as few bits as lose nothing."""
    ids = []
    for column in partition.columns[:2]:
        numbers = partition[column].to_numpy()
        if len(numbers) and (numbers.dtype.kind not in "iu" or numbers.min() < 0):
            raise ValueError(f"Column {column!r} of {name} must hold integers from 0, and no gaps.")
        check_size(int(numbers.max(initial=0)) + 1, f"The largest id in {name}, plus one,")
        ids.append(numbers.astype(np.int32, copy=False))
    if partition.shape[1] == 2:
        return Entries(ids[0], ids[1], None)
    values = check_finite(
        as_floats(partition.iloc[:, 2].to_numpy(), name), f"A partition of {name}"
    )
    if name == "edges" and values.min(initial=0) < 0:
        raise ValueError(f"edges has the negative weight {values.min():g}. {NEGATIVE_REMEDY}")
    with np.errstate(over="ignore"):
        narrow = values.astype(dtype, copy=False)
    return Entries(ids[0], ids[1], narrow if np.array_equal(narrow, values) else values)


def extent(entries: Entries) -> tuple[int, int, int]:
    """The lowest first id, and one more than the highest of each."""
    first, second, _ = entries
    return (
        int(first.min(initial=2**31 - 1)),
        int(first.max(initial=-1)) + 1,
        int(second.max(initial=-1)) + 1,
    )


def touching(entries: Entries, begin: int, end: int, either_end: bool) -> Entries:
    chosen = (begin <= entries.first) & (entries.first < end)
    if either_end:
        chosen |= (begin <= entries.second) & (entries.second < end)
    return entries.take(chosen)


def build_links(
    pieces: list[Entries], begin: int, end: int, directed: bool, duplicates: str
) -> tuple[Links, Array]:
    """The rows of the nodes from `begin` to `end`, given all edges at them, and their columns."""
    sources, targets, weights = _joined(pieces)
    columns, numbers = number_ids(np.concatenate([sources, targets, np.arange(begin, end)]))
    ends, first = numbers[: 2 * len(sources)].reshape(2, -1).T, int(np.searchsorted(columns, begin))

    def own_rows(pairs: Array) -> Csr:
        whole = edge_matrix(pairs, weights, len(columns), directed, duplicates, columns.item)
        offsets = whole.offsets[first : first + end - begin + 1]
        span = slice(offsets[0], offsets[-1])
        return with_diagonal(
            Csr(offsets - offsets[0], whole.indices[span], whole.values[span], len(columns)),
            0,
            first,
        )

    outgoing = own_rows(ends)
    return Links.of(outgoing, own_rows(ends[:, ::-1]) if directed else outgoing), columns


def build_tables(pieces: list[Entries], begin: int, end: int, n_attributes: int) -> list[Table]:
    nodes, attributes, values = _joined(pieces)
    nodes -= begin
    values = np.ones(len(nodes)) if values is None else values
    matrix = sp.coo_array((values, (nodes, attributes)), shape=(end - begin, n_attributes))
    return list(read_tables(matrix).values())


def _joined(pieces: list[Entries]) -> Entries:
    first, second, values = zip(*pieces, strict=True)
    return Entries(
        np.concatenate(first),
        np.concatenate(second),
        None if values[0] is None else np.concatenate(values),
    )
