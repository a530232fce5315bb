"""A classifier's attributes and labels, as tensors."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from .._attributes import Table
from .._checks import is_instance, to_scipy
from .._graph import Graph, require_known_order
from .._ids import IdIndex, as_ids, number_ids, preview, unique_ids
from .._types import Array, Csr
from ._features import Features, SparseRows

_MIN_WORDS, _MAX_DENSITY = 100, 0.25


def scaled_attributes(tables: list[Table], n_nodes: int) -> tuple[Features, bool]:
    """The tables side by side, and whether they are like counts of words.

    Such rows are scaled to add up to 1, and other columns are standardised. The choice depends on
    the values, never on how they are stored.
    """
    if not tables:
        return SparseRows(sp.eye_array(n_nodes, dtype=np.float32)), True
    parts: list[Any] = [
        to_scipy(t.matrix) if isinstance(t.matrix, Csr) else t.matrix for t in tables
    ]
    width = sum(part.shape[1] for part in parts)
    if width == 0:
        raise ValueError("attributes has no columns. Pass None to use the links alone.")
    entries = sum(part.nnz if sp.issparse(part) else np.count_nonzero(part) for part in parts)
    if width < _MIN_WORDS or entries > _MAX_DENSITY * n_nodes * width:
        dense = np.hstack([part.toarray() if sp.issparse(part) else part for part in parts])
        dense /= np.maximum(abs(dense).max(axis=0), np.finfo(dense.dtype).tiny)
        dense -= dense.mean(axis=0, dtype=float)
        dense /= np.maximum(dense.std(axis=0, dtype=float), 10 * np.finfo(dense.dtype).eps)
        return torch.from_numpy(dense.astype(np.float32, copy=False)), False

    matrix = sp.hstack([sp.csr_array(part) for part in parts], format="csr", dtype=float)
    matrix.data /= abs(matrix.data).max(initial=0)
    sizes = abs(matrix).sum(axis=0) / np.maximum(np.bincount(matrix.indices, minlength=width), 1)
    # A column in far larger units, such as a price among words, would otherwise fill every row.
    usual = np.median(sizes[sizes > 0]) if entries else 1
    matrix.data *= np.where(sizes > 20 * usual, usual / np.maximum(sizes, usual), 1)[matrix.indices]
    matrix.data /= np.repeat(np.maximum(abs(matrix).sum(axis=1), 1e-300), np.diff(matrix.indptr))
    return SparseRows(matrix.astype(np.float32)), True


class Labels:
    """`train` and `validation` are (rows, class numbers). No other node's label is used."""

    def __init__(
        self, y: Any, graph: Graph, nodes: Array, train: Any, validation: Any, seed: int
    ) -> None:
        items, known = _in_order(y, graph, nodes)
        held = None if validation is None else _rows(validation, "validation", nodes, known)
        if train is not None:
            taught = _rows(train, "train", nodes, known)
        else:
            taught = np.setdiff1d(np.flatnonzero(known), [] if held is None else held)
        if len(taught) == 0:
            raise ValueError("There is no labelled node to train on.")
        if held is not None and len(both := np.intersect1d(taught, held)):
            raise ValueError(f"train and validation share the nodes {preview(nodes[both])}.")

        rows = taught if held is None else np.r_[taught, held]
        self.classes, numbers = _classes(items[rows])
        is_held = np.arange(len(rows)) >= len(taught)
        if held is None:
            order = np.random.default_rng(seed).permutation(len(rows))
            order = order[np.argsort(numbers[order], kind="stable")]
            firsts = np.diff(numbers[order], prepend=-1) > 0  # each class keeps one to train on
            is_held[order[~firsts][2::5]] = True
        self.train = torch.from_numpy(rows[~is_held]), torch.from_numpy(numbers[~is_held])
        self.validation: tuple[Tensor, Tensor] = self.train
        if is_held.any():
            self.validation = torch.from_numpy(rows[is_held]), torch.from_numpy(numbers[is_held])


def _in_order(y: Any, graph: Graph, nodes: Array) -> tuple[Array, Array]:
    """Each node's label, and whether it has one."""
    if is_instance(y, "pandas", "Series"):
        ids = unique_ids(y.index, "The index of y")
        if len(odd := ids[IdIndex(nodes).find(ids) < 0]):
            raise ValueError(f"y has labels for {preview(odd)}, which are not nodes.")
        rows = IdIndex(ids).find(nodes)
        items = np.where(
            (rows >= 0) & y.notna().to_numpy()[rows], y.to_numpy(object)[rows], np.array(None)
        )
    else:
        require_known_order(graph, "y")
        items = np.asarray(y) if hasattr(y, "__array__") else np.asarray(y, object)
        if items.shape != nodes.shape:
            raise ValueError(f"y must have {len(nodes)} labels, but its shape is {items.shape}.")
    present = [item is not None and item == item and item != -1 for item in items.tolist()]
    return items, np.array(present, bool)


def _rows(chosen: Any, name: str, nodes: Array, known: Array) -> Array:
    if is_instance(chosen, "pandas", "Series") and chosen.dtype == bool:
        chosen = chosen.index[chosen]
    if is_instance(chosen, "pandas", "Index"):
        rows = IdIndex(nodes).find(as_ids(chosen, name))
    else:
        rows = np.asarray(chosen)
        rows = np.flatnonzero(rows) if rows.dtype == bool and rows.shape == nodes.shape else rows
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or not len(rows):
        raise ValueError(
            f"{name} must be row numbers, a mask of {len(nodes)} or a pandas Index, and not empty."
        )
    if rows.min() < 0 or rows.max() >= len(nodes):
        raise ValueError(f"{name} names a node that is not among the {len(nodes)} of the graph.")
    if not known[rows].all():
        raise ValueError(f"y has no label for {preview(nodes[rows[~known[rows]]])} of {name}.")
    return np.unique(rows).astype(np.int64)


def _classes(items: Array) -> tuple[Array, Array]:
    """Sorted, as in scikit-learn, where they can be."""
    labels = as_ids(items, "y") if items.dtype == object else items
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError:
        return number_ids(labels)
