"""Reads the links, attributes and ids of the nodes given to `transform` and `partial_fit`."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._attributes import Schema, Table, read_tables
from .._checks import check_sparse, is_instance
from .._edge_lists import edge_matrix
from .._graph import require_non_negative
from .._ids import IdIndex, pair_ids, preview, unique_ids
from .._types import Array, Csr
from ._link_views import Links

NEGATIVE_REMEDY = "HILL needs non-negative weights: remove such edges, or shift the weights."


class NewNodes(NamedTuple):
    links: Links
    tables: list[Table]
    ids: Array | None


class Fitted(NamedTuple):
    ids: IdIndex
    schemas: dict[Any, Schema]
    directed: bool


def read_new_nodes(
    model: Fitted,
    links: Any,
    attributes: Any,
    nodes: Any,
    weights: Any,
    in_links: Any,
    duplicates: str,
) -> NewNodes:
    fitted, schemas, directed = model
    tables = list(read_tables(attributes, schemas).values())
    ids = next((table.ids for table in tables if table.ids is not None), None)
    if nodes is not None:
        ids = unique_ids(nodes, "nodes")
    if ids is not None:
        tables = [_rows_for(ids, table) for table in tables]

    if _is_matrix(links, len(fitted), has_ids=nodes is not None):
        if weights is not None:
            raise ValueError("weights goes with pairs of ids; a matrix of links holds its own.")
        outgoing = _read_matrix(links, "links", len(fitted))
        incoming = _empty(*outgoing.shape) if directed else outgoing
        if in_links is not None:
            if not directed:
                raise ValueError("in_links is for directed graphs; put every link in links.")
            incoming = _read_matrix(in_links, "in_links", len(fitted))
    elif in_links is not None:
        raise ValueError("in_links goes with a matrix of links; pairs give their own direction.")
    elif links is None and ids is None and tables:
        outgoing = incoming = _empty(tables[0].matrix.shape[0], len(fitted))
    elif ids is None:
        raise ValueError(
            f"links must be a matrix with a column for each of the {len(fitted)} fitted nodes, "
            "or pairs of ids together with nodes=, the ids of the new nodes."
        )
    else:
        pairs = () if links is None else links
        outgoing, incoming = _read_pairs(pairs, weights, duplicates, ids, fitted, directed)

    lengths = {table.name: table.matrix.shape[0] for table in tables}
    lengths |= {"in_links": incoming.shape[0]} | ({} if ids is None else {"nodes": len(ids)})
    for name, length in lengths.items():
        if length != outgoing.shape[0]:
            raise ValueError(
                f"{name} has {length} rows, but there are {outgoing.shape[0]} new nodes."
            )
    return NewNodes(Links.of(outgoing, incoming), tables, ids)


def _rows_for(ids: Array, table: Table) -> Table:
    if table.ids is None:
        return table
    rows = IdIndex(table.ids).find(ids)
    if len(ids) and (rows < 0).all():
        raise ValueError(
            f"The index of {table.name} ({preview(table.ids)}) has none of the new nodes "
            f"({preview(ids)}). Index the DataFrame by node id."
        )
    return table.take(rows)


def _is_matrix(links: Any, n_fitted: int, has_ids: bool) -> bool:
    if sp.issparse(links):
        return True
    if not hasattr(links, "shape"):
        if not isinstance(links, list | tuple) or not links or not hasattr(links[0], "__len__"):
            return False
        return len(links[0]) == n_fitted and (n_fitted != 2 or not has_ids)
    if len(links.shape) != 2 or links.shape[1] != 2:
        return bool(np.prod(links.shape)) or links.shape[1:] == (n_fitted,)
    return n_fitted == 2 and not has_ids


def _read_matrix(matrix: Any, name: str, n_fitted: int) -> Csr:
    if is_instance(matrix, "pandas", "DataFrame"):
        raise TypeError(
            f"{name} as a DataFrame must hold two columns of ids. For a matrix, pass an array "
            "whose columns are in the order of nodes_."
        )
    csr = check_sparse(matrix, name)
    if csr.n_cols != n_fitted:
        raise ValueError(
            f"{name} has {csr.n_cols} columns, but needs one for each of the {n_fitted} nodes "
            "in nodes_."
        )
    require_non_negative(csr, name, NEGATIVE_REMEDY)
    return csr._replace(values=csr.values.astype(float, copy=False))


def _read_pairs(
    pairs: Any, weights: Any, duplicates: str, ids: Array, fitted: IdIndex, directed: bool
) -> tuple[Csr, Csr]:
    taken = fitted.find(ids) >= 0
    if taken.any():
        raise ValueError(
            f"The new nodes {preview(ids[taken])} are already fitted. Give them new ids."
        )
    ends = pair_ids(pairs, "links")
    new, old = IdIndex(ids).find(ends), fitted.find(ends)
    unknown = (new < 0) & (old < 0)
    if unknown.any():
        raise ValueError(
            f"links names {preview(ends[unknown])}, which are neither fitted nor in nodes."
        )
    is_new = (new >= 0).reshape(-1, 2)
    if not is_new.any(axis=1).all():
        pair = ends.reshape(-1, 2)[is_new.any(axis=1).argmin()]
        raise ValueError(f"The link ({preview(pair)}) joins two fitted nodes. Refit to add it.")
    if ignored := np.count_nonzero(is_new.all(axis=1) & (new[::2] != new[1::2])):
        warnings.warn(
            f"{ignored} links join two new nodes and are ignored, since a new node sees only "
            "fitted ones. Add one end with partial_fit first.",
            stacklevel=4,
        )

    # The new nodes are numbered after the fitted ones.
    n_fitted = len(fitted)
    numbers = np.where(new >= 0, n_fitted + new, old)
    # Only the nodes that are mentioned get a row, so the cost does not grow with the graph.
    mentioned, places = np.unique(numbers, return_inverse=True)
    matrix = edge_matrix(
        places.reshape(-1, 2),
        weights,
        len(mentioned),
        directed,
        duplicates,
        lambda k: ends.item(int((places == k).argmax())),
    )
    sources, targets = np.repeat(mentioned, matrix.row_lengths), mentioned[matrix.indices]

    def new_to_fitted(rows: Array, columns: Array) -> Csr:
        keep = (rows >= n_fitted) & (columns < n_fitted)
        entries = matrix.values[keep], (rows[keep] - n_fitted, columns[keep])
        return _read_matrix(sp.csr_array(entries, (len(ids), n_fitted)), "links", n_fitted)

    outgoing = new_to_fitted(sources, targets)
    return outgoing, new_to_fitted(targets, sources) if directed else outgoing


def _empty(n_rows: int, n_cols: int) -> Csr:
    return Csr(np.zeros(n_rows + 1, np.int64), np.empty(0, np.int32), np.empty(0), n_cols)
