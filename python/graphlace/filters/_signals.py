"""Users' signals as the real matrices that the core takes, and back."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._attributes import check_overlap
from .._checks import as_floats, check_finite, dense_of, is_instance
from .._graph import Graph, as_graph, require_known_order
from .._ids import IdIndex, preview, unique_ids
from .._types import Array
from ._operator import Operator


def is_labelled(signal: Any) -> bool:
    return is_instance(signal, "pandas", "DataFrame") or is_instance(signal, "pandas", "Series")


def with_rows_of(signal: Any, graph: Any) -> Any:
    """The graph, with the ids that only a labelled signal has as isolated nodes at the end."""
    if isinstance(graph, Operator):
        return graph
    graph = as_graph(graph)
    if not is_labelled(signal):
        return graph
    ids = unique_ids(signal.index, "The index of the signal")
    check_overlap(graph.nodes, ids, "the signal")
    extra = ids[IdIndex(graph.nodes).find(ids) < 0]
    if len(extra) == 0:
        return graph
    return Graph(graph, nodes=np.concatenate([graph.nodes, extra]))


def in_node_order(values: Any, operator: Operator, name: str, partial: bool = False) -> Any:
    """Something with a row for each node. If `partial`, a labelled one gets NaN for the others."""
    graph = operator._graph
    if graph is not None and is_labelled(values):
        ids = unique_ids(values.index, f"The index of {name}")
        rows = IdIndex(ids).find(graph.nodes)
        if (rows >= 0).sum() < len(ids):
            odd = ids[IdIndex(graph.nodes).find(ids) < 0]
            raise ValueError(f"{name} has rows for {preview(odd)}, which are not nodes.")
        if not partial and (rows < 0).any():
            raise ValueError(
                f"{name} has no row for the nodes {preview(graph.nodes[rows < 0])}. Add them, or "
                "estimate them with filters.interpolate."
            )
        return values.reset_index(drop=True).reindex(rows).set_axis(graph.nodes)
    if graph is not None:
        require_known_order(graph, name)
    shape = (len(values),) if isinstance(values, list | tuple) else np.shape(values)
    if shape[:1] != (operator.size,):
        hint = " Transpose it." if shape[-1:] == (operator.size,) else ""
        raise ValueError(
            f"{name} must have {operator.size} rows, one for each node, but its shape is "
            f"{tuple(shape)}.{hint}"
        )
    return values


class Signal:
    """`matrix` has the kernel's rows. Its values are unchecked: the core checks on reading."""

    def __init__(self, values: Any, operator: Operator, name: str, partial: bool = False) -> None:
        self._name = name
        values = in_node_order(values, operator, name, partial)
        self._labelled = values if type(values) is not np.ndarray and is_labelled(values) else None
        if sp.issparse(values):
            values = dense_of(values, name)
        self._stacked = operator._is_complex
        self._paired = np.iscomplexobj(values) and not self._stacked
        if self._paired or self._stacked:
            values = np.asarray(values)
            parts = as_floats(values.real, name), as_floats(values.imag, name)
            array = np.concatenate(parts) if self._stacked else np.stack(parts, axis=-1)
        else:
            values = array = as_floats(values, name)
        self.shape: tuple[int, ...] = values.shape
        self.matrix: Array = array.reshape(len(array), math.prod(array.shape[1:]))

    def check_finite(self) -> None:
        """Raise the error that names the first value that is not finite."""
        for part in np.split(self.matrix, 1 + self._stacked):
            check_finite(part, self._name, "Replace such values, as with filters.interpolate.")

    def spread(self, flags: Array) -> Array:
        """A flag for each entry of the signal as one for each entry of `matrix`."""
        flags = flags.reshape(len(flags), -1)
        return np.tile(flags, (2, 1)) if self._stacked else flags.repeat(1 + self._paired, axis=1)

    def restore(self, result: Array) -> Any:
        """A matrix like `matrix`, or a stack of them, in the form in which the signal came."""
        stack = result.shape[:-2]
        if self._stacked:
            real, imag = np.split(result, 2, axis=-2)
            result = real + 1j * imag
        elif self._paired:
            result = result[..., ::2] + 1j * result[..., 1::2]
        result = result.reshape(stack + self.shape)
        if self._labelled is None or stack:
            return result
        like = self._labelled
        names = {"columns": like.columns} if like.ndim == 2 else {"name": like.name}
        return type(like)(result, index=like.index, **names)
