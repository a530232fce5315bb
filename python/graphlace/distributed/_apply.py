"""Filters act on each column alone, so blocks of columns need no exchange."""

from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Future

from .._graph import as_graph
from ..filters import Filter, Operator
from ..filters._algebra import Chain


def apply(filter: Any, graph: Any, signals: Any) -> Any:
    """`filter.apply` for a Dask array with a row for each node. The result is lazy.

    Each worker holds the whole graph, and one block of columns at a time. A large graph is best
    given as ``dask.delayed(gl.read_edges)(path)``, so that it does not pass through the scheduler.

    Examples
    --------
    >>> import dask.array as da
    >>> from graphlace import distributed, filters
    >>> distributed.apply(filters.sage(), [[0, 1], [1, 0]], da.eye(2, chunks=1)).compute()
    array([[0.5, 0.5],
           [0.5, 0.5]])
    """
    if not isinstance(filter, Filter | Chain):
        raise TypeError(f"filter must be one of graphlace.filters, not {filter!r}.")
    if not isinstance(signals, da.Array) or signals.ndim == 0:
        raise TypeError(f"signals must be a Dask array, not {type(signals).__name__}.")
    if not (dask.is_dask_collection(graph) or isinstance(graph, Future)):
        graph = graph if isinstance(graph, Operator) else as_graph(graph)
        # With no columns, this only checks the arguments and finds the type.
        dtype = filter.apply(graph, np.empty((len(signals), 0), signals.dtype)).dtype
        graph = dask.delayed(graph, traverse=False)
    else:
        dtype = signals.dtype if signals.dtype in ("f4", "c8", "c16") else np.dtype(float)
    if signals.numblocks[0] > 1:
        signals = signals.rechunk((-1, *["auto"] * (signals.ndim - 1)))
    return da.map_blocks(
        _apply_block, signals, graph, filter, meta=np.empty((0,) * signals.ndim, dtype)
    )


def _apply_block(block: Any, graph: Any, filter: Any) -> Any:
    return filter.apply(graph, block)
