"""From numbered edge lists to sparse matrices, with one rule for repeated edges."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from ._checks import as_floats, check_choice, check_finite
from ._types import Array

_COMBINE = {"sum": np.add, "mean": np.add, "max": np.maximum, "min": np.minimum}


def edge_matrix(
    ends: Array,
    weights: Any,
    n_nodes: int,
    directed: bool,
    duplicates: str,
    id_of: Callable[[int], Any],
) -> Any:
    """The adjacency, as a COO array, of (m, 2) node numbers. `id_of` names a node in errors."""
    check_choice(duplicates, "duplicates", ("error", *_COMBINE))
    sources, targets = ends.T
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    keys = sources * n_nodes + targets

    if weights is None:
        keys.sort()
        starts, counts = _runs(keys)
        values = counts.astype(float) if duplicates == "sum" else np.ones(len(starts))
    else:
        weights = _check_weights(weights, len(keys))
        order = np.argsort(keys, kind="stable")
        keys, weights = keys[order], weights[order]
        starts, counts = _runs(keys)
        if duplicates == "error":
            _refuse_repeats(ends[order], weights, starts[counts > 1], counts[counts > 1], id_of)
            values = weights[starts]
        else:
            values = _COMBINE[duplicates].reduceat(weights, starts)
            if duplicates == "mean":
                values /= counts

    rows, cols = (part.astype(np.int32) for part in np.divmod(keys[starts], max(n_nodes, 1)))
    if not directed:
        mirrored = rows != cols
        # Mirror images first, which leaves every row sorted.
        rows, cols = np.r_[cols[mirrored], rows], np.r_[rows[mirrored], cols]
        values = np.r_[values[mirrored], values]
    return sp.coo_array((values, (rows, cols)), shape=(n_nodes, n_nodes))


def _runs(keys: Array) -> tuple[Array, Array]:
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return starts, np.diff(starts, append=len(keys))


def _check_weights(weights: Any, n_edges: int) -> Array:
    array = as_floats(weights, "weights").astype(np.float64, copy=False)
    if array.shape != (n_edges,):
        raise ValueError(
            f"weights must have one value for each of the {n_edges} edges, "
            f"but its shape is {array.shape}."
        )
    return check_finite(array, "weights")


def _refuse_repeats(
    ends: Array, weights: Array, starts: Array, counts: Array, id_of: Callable[[int], Any]
) -> None:
    once_each_way = (
        (counts == 2)
        & (ends[starts, 0] != ends[starts + 1, 0])
        & (weights[starts] == weights[starts + 1])
    )
    if not once_each_way.all():
        run = once_each_way.argmin()
        start, count = starts[run], counts[run]
        source, target = map(id_of, ends[start].tolist())
        raise ValueError(
            f"The edge ({source!r}, {target!r}) is listed {count} times, with weights "
            f"{weights[start : start + min(count, 5)].tolist()}. Say how to combine them with "
            "duplicates='sum', 'mean', 'max' or 'min'."
        )
