"""Node attributes as users give them: read into numeric tables and aligned with a graph."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from ._checks import as_floats, check_dense, check_sparse, from_scipy, is_instance, to_scipy
from ._graph import Graph, require_known_order
from ._ids import IdIndex, as_ids, counts_from, preview, unique_ids
from ._types import Array, Csr


@dataclass(frozen=True, eq=False)
class SparseFrame:
    """A sparse matrix with ids for its rows and names for its columns.

    As `attributes` it is matched to nodes by `index`, like a DataFrame.
    """

    matrix: Any
    index: Any
    columns: Any

    ndim = 2


@dataclass(frozen=True)
class Schema:
    """What a table's columns were, so that a later table is read in the same way."""

    n_columns: int
    names: list[Any] | None = None  # a DataFrame's columns
    levels: dict[Any, list[Any]] | None = None  # of each column that is not numeric


@dataclass(frozen=True)
class Table:
    name: str
    matrix: Csr | Array
    schema: Schema
    ids: Array | None = None  # a DataFrame's index
    present: Array | None = None  # which rows the user gave, where not all

    def take(self, rows: Array) -> "Table":
        """The given rows; -1 gives an empty row that is marked as absent."""
        if counts_from(rows) and len(rows) == self.matrix.shape[0]:
            return self
        present = rows >= 0
        picks = sp.csr_array(
            (np.ones(present.sum(), self.matrix.dtype), rows[present], np.r_[0, present.cumsum()]),
            shape=(len(rows), self.matrix.shape[0]),
        )
        matrix: Csr | Array
        if isinstance(self.matrix, Csr):
            matrix = from_scipy((picks @ to_scipy(self.matrix)).sorted_indices())
        else:
            matrix = picks @ self.matrix
        return replace(self, matrix=matrix, ids=None, present=None if present.all() else present)


def name_matrices(attributes: Any) -> dict[Any, Any]:
    """The one or several matrices in `attributes`, by key or position; one alone is at 0."""
    if attributes is None:
        return {}
    if isinstance(attributes, Mapping) and not sp.issparse(attributes):
        return dict(attributes)
    if isinstance(attributes, list | tuple) and all(
        getattr(item, "ndim", 0) == 2 or is_instance(item, "pandas", "Series")
        for item in attributes
    ):
        return dict(enumerate(attributes))
    return {0: attributes}


def read_tables(attributes: Any, schemas: dict[Any, Schema] | None = None) -> dict[Any, Table]:
    """Read each matrix; with `schemas`, as the fitted ones were read."""
    matrices = name_matrices(attributes)
    if schemas is not None and set(matrices) != set(schemas):
        raise ValueError(
            f"attributes must hold the same {len(schemas)} matrices as in fit (keys "
            f"{list(schemas)}), but it holds {len(matrices)} (keys {list(matrices)})."
        )
    return {
        key: _read_table(
            matrices[key],
            "attributes" if list(matrices) == [0] else f"attributes[{key!r}]",
            schemas[key] if schemas else None,
        )
        for key in schemas or matrices
    }


def align_tables(graph: Graph, tables: list[Table]) -> tuple[Csr, Array, list[Table]]:
    """The adjacency, the ids and the tables on the same rows.

    Ids that only a DataFrame has become isolated nodes at the end.
    """
    nodes = graph.nodes
    for table in tables:
        if table.ids is not None:
            check_overlap(graph.nodes, table.ids, table.name)
            extra = table.ids[IdIndex(nodes).find(table.ids) < 0]
            nodes = np.concatenate([nodes, extra]) if len(extra) else nodes
            continue
        require_known_order(graph, table.name)
        if table.matrix.shape[0] != graph.n_nodes:
            raise ValueError(
                f"{table.name} has {table.matrix.shape[0]} rows, but the graph has "
                f"{graph.n_nodes} nodes. Give one row a node, or a DataFrame indexed by id."
            )
    adjacency, added = graph._csr, len(nodes) - graph.n_nodes
    by_position = np.r_[np.arange(graph.n_nodes), np.full(added, -1)]
    if added:
        offsets = np.pad(adjacency.offsets, (0, added), mode="edge")
        adjacency = adjacency._replace(offsets=offsets, n_cols=len(nodes))
    rows = [by_position if t.ids is None else IdIndex(t.ids).find(nodes) for t in tables]
    return adjacency, nodes, [table.take(picks) for table, picks in zip(tables, rows, strict=True)]


def check_overlap(nodes: Array, ids: Array, name: str) -> None:
    shared = np.count_nonzero(IdIndex(nodes).find(ids) >= 0)
    # Row numbers against ids from 1, say, overlap nearly in full and yet match no row rightly.
    shifted = (counts_from(ids) or counts_from(nodes)) and shared < len(ids) == len(nodes)
    if shared == 0 or shifted:
        raise ValueError(
            f"The index of {name} ({preview(ids)}) does not match the graph's nodes "
            f"({preview(nodes)}): they share {shared} ids. Index the DataFrame by node id, as with "
            "set_index, or build the graph with nodes=."
        )


def _read_table(matrix: Any, name: str, schema: Schema | None) -> Table:
    if isinstance(matrix, SparseFrame):
        return _read_sparse_frame(matrix, name, schema)
    if is_instance(matrix, "pandas", "Series"):
        matrix = matrix.to_frame()
    is_frame = is_instance(matrix, "pandas", "DataFrame")
    if is_frame and (schema is None or schema.names is not None):
        return _read_frame(matrix, name, schema)
    if schema is not None and schema.levels:
        raise TypeError(f"{name} must be a DataFrame, since it had categorical columns in fit.")
    checked = check_sparse(matrix, name) if sp.issparse(matrix) else check_dense(matrix, name)
    if schema is not None and checked.shape[1] != schema.n_columns:
        raise ValueError(
            f"{name} has {checked.shape[1]} columns, but it had {schema.n_columns} in fit."
        )
    ids = unique_ids(matrix.index, f"The index of {name}") if is_frame else None
    return Table(name, checked, Schema(checked.shape[1]), ids)


def _read_sparse_frame(frame: SparseFrame, name: str, schema: Schema | None) -> Table:
    """Columns that the fit did not have are ignored, like unseen words."""
    ids, names = (
        unique_ids(part, f"The labels of {name}") for part in (frame.index, frame.columns)
    )
    matrix = check_sparse(frame.matrix, name)
    if matrix.shape != (len(ids), len(names)):
        raise ValueError(
            f"{name} has {len(ids)}×{len(names)} labels, but the shape {matrix.shape}."
        )
    if schema is None:
        return Table(name, matrix, Schema(len(names), names.tolist()), ids)
    if schema.names is None or schema.levels:
        raise TypeError(f"{name} must be of the kind that it was in fit, not a SparseFrame.")
    entries = to_scipy(matrix).tocoo()
    columns = IdIndex(as_ids(schema.names, name)).find(names)[entries.col]
    known, shape = columns >= 0, (len(ids), schema.n_columns)
    moved = sp.coo_array((entries.data[known], (entries.row[known], columns[known])), shape)
    return Table(name, check_sparse(moved, name), schema, ids)


def _read_frame(frame: Any, name: str, schema: Schema | None) -> Table:
    import pandas as pd

    ids = unique_ids(frame.index, f"The index of {name}")
    names = list(frame.columns)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"{name} has several columns named {repeated!r}. Rename them.")
    if schema is not None and schema.names is not None:
        if odd := set(names) ^ set(schema.names):
            raise ValueError(
                f"{name} must have the same columns as in fit, but differs in "
                f"{sorted(odd, key=str)[:5]}."
            )
        names = schema.names
    frame = frame[names].infer_objects()
    rows, columns = np.nonzero(frame.isna().to_numpy())
    if len(rows):
        raise ValueError(
            f"{name} has NaN for node {ids.item(rows[0])!r} in column {names[columns[0]]!r}. "
            "Fill in or remove such values first."
        )
    if schema is None:
        labelled = [
            c for c, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)
        ]
        schema = Schema(len(names), names, {c: _levels(frame[c], name) for c in labelled})

    levels = schema.levels or {}
    numbers = as_floats(frame.drop(columns=list(levels)).to_numpy(), name)
    if not levels:
        return Table(name, check_dense(numbers, name), schema, ids)
    parts = [sp.csr_array(numbers)]
    for column, known in levels.items():
        codes = pd.Index(known, dtype=object).get_indexer(frame[column].astype(object))
        seen = np.flatnonzero(codes >= 0)
        parts.append(
            sp.csr_array((np.ones(len(seen)), (seen, codes[seen])), (len(frame), len(known)))
        )
    return Table(name, check_sparse(sp.hstack(parts, format="csr"), name), schema, ids)


def _levels(column: Any, name: str) -> list[Any]:
    import pandas as pd

    if pd.api.types.infer_dtype(column) not in ("string", "categorical"):
        raise TypeError(
            f"Column {column.name!r} of {name} holds neither numbers nor text alone "
            f"({column.dtype}). Convert it to one of those or to 'category', or drop it."
        )
    return list(column.unique())
