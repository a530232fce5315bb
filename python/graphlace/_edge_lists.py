"""From numbered edge lists to sparse matrices, with one rule for repeated edges."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._checks import as_floats, check_choice, check_finite, check_size
from ._runtime import require_memory
from ._types import Array, Csr

DUPLICATES = ("error", "sum", "mean", "max", "min")  # in the core's order


class RepeatedEdge(ValueError):
    """`row` is where the list first repeats it."""

    row = 0


def edge_matrix(
    ends: Array,
    weights: Any,
    n_nodes: int,
    directed: bool,
    duplicates: str,
    id_of: Callable[[int], Any],
) -> Csr:
    """The adjacency of (m, 2) node numbers. `id_of` names a node in errors."""
    rule = DUPLICATES.index(check_choice(duplicates, "duplicates", DUPLICATES))
    check_size(n_nodes, "The number of nodes")
    require_memory(
        20.0 * len(ends) * (2 - directed) + 24.0 * n_nodes, "This graph", "Use a part of it."
    )
    ends = np.require(ends, np.int64, ["C", "A"])
    if weights is not None:
        weights = _check_weights(weights, len(ends))
    arrays, refused = _core.gather_edges(ends, weights, n_nodes, not directed, rule)
    if refused:
        is_listed = (ends == refused).all(axis=1)
        rows = np.flatnonzero(
            is_listed if directed else is_listed | (ends == refused[::-1]).all(axis=1)
        )
        source, target = map(id_of, ends[rows[0]].tolist())
        error = RepeatedEdge(
            f"The edge ({source!r}, {target!r}) is listed {len(rows)} times, with weights "
            f"{weights[rows[:5]].tolist()}. Say how to combine them with "
            "duplicates='sum', 'mean', 'max' or 'min'."
        )
        error.row = int(rows[1])
        raise error
    matrix = Csr(*arrays, n_nodes)
    if duplicates in ("sum", "mean") and not np.isfinite(matrix.values).all():
        raise ValueError("The weights of a repeated edge add up to infinity. Rescale them.")
    return matrix


def _check_weights(weights: Any, n_edges: int) -> Array:
    array = as_floats(weights, "weights").astype(np.float64, copy=False)
    if array.shape != (n_edges,):
        raise ValueError(
            f"weights must have one value for each of the {n_edges} edges, "
            f"but its shape is {array.shape}."
        )
    return check_finite(array, "weights")
