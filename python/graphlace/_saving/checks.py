"""What stored fields must satisfy. The core trusts indices, and checks only shapes and types."""

from typing import Any

import numpy as np

from .. import _core
from .._checks import check_choice, check_csr, check_integer
from .._ids import unique_ids
from .._points.space import METRICS
from .._types import Csr
from ..filters._graph_operators import Variable

Fields = dict[str, Any]


def require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} do not fit together")


def graph(fields: Fields) -> None:
    adjacency, lengths = check_csr(fields["adjacency"]), fields["lengths"]
    size = len(unique_ids(fields["nodes"], "nodes"))
    require(adjacency.shape == (size, size) and adjacency.dtype == float, "the nodes and the edges")
    require(
        adjacency.values.all() and (fields["directed"] or _core.is_symmetric(adjacency)),
        "the weights",
    )
    if lengths is not None:
        as_rows = check_csr(adjacency._replace(values=lengths))
        require(
            not fields["directed"] and (lengths >= 0).all() and _core.is_symmetric(as_rows),
            "the lengths",
        )


def variable(fields: Fields) -> None:
    Variable.named(fields["name"], fields["self_loops"])


def hill(fields: Fields) -> None:
    size, stream = len(unique_ids(fields["nodes"].rows, "nodes")), fields["stream"]
    rows = [fields["embedding"], *(fixed.linked for fixed in stream._history)]
    require(all(len(part.rows) == size for part in rows), "the nodes and the embedding")


def stream(fields: Fields) -> None:
    require(len(fields["history"]) % 2 == 1, "the half-steps")
    if fields["hub_start"] is not None:
        positions, to_start = fields["hub_start"]
        _members(positions.rows, len(to_start))


def points(fields: Fields) -> None:
    check_choice(fields["metric"], "metric", METRICS)
    rows = fields["rows"]
    values = rows.values if isinstance(rows, Csr) else rows
    require(
        len(rows.shape) == 2 and values.dtype in ("f4", "f8") and np.isfinite(values).all(),
        "the points",
    )


def reducer(fields: Fields) -> None:
    size, fitted = len(fields["firsts"]), fields["points"]
    require(fitted.metric == "precomputed" or len(fitted) == size, "the points and their positions")
    require(
        check_integer(fields["n_placing"], "n_placing") <= size == len(fields["positions"]),
        "the positions",
    )


def lasso(fields: Fields) -> None:
    rows, columns = fields["precision"].shape
    require(
        rows == columns and (fields["precision"].diagonal() > 0).all(), "the precision's entries"
    )


def ratings(fields: Fields) -> None:
    pairs = fields["pairs"]
    require(pairs.dtype == np.int32 and pairs.shape == (len(fields["values"]), 2), "the ratings")
    require(((pairs >= 0) & (pairs < fields["shape"])).all(), "the ratings and the ids")


def kernel(fields: Fields) -> None:
    lasso(fields)
    size = fields["precision"].shape[0]
    require(
        fields["side"] in (0, 1) and fields["covariance"].shape == (size, size), "a graph's parts"
    )
    _members(fields["positions"], size)


def model(fields: Fields) -> None:
    shape, sides = fields["data"].shape, fields["biases"].sides
    require([len(side) - 1 for side in sides] == list(shape), "the biases and the ids")
    for part in fields.get("kernels", ()):
        require(len(part.positions) == shape[part.side] + 1, "a graph and the ids")
    if "table" in fields:
        _members(fields["positions"], len(fields["table"]))


def _members(positions: Any, count: int) -> None:
    """-1, or 0 to count - 1 in order."""
    is_ordered = np.array_equal(positions[positions != -1], np.arange(count))
    require(positions.dtype == np.int32 and positions.ndim == 1 and is_ordered, "the positions")
