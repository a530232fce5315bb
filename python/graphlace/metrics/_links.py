"""Link prediction on held-out edges."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from .. import _core
from .._checks import check_dense, check_number, draw_seed
from .._graph import Graph, as_graph
from .._types import Array
from ._pairs import random_pairs, undirected_edges


class EdgeSplit(NamedTuple):
    train: Graph
    held_out: Array  # (k, 2) row numbers of the pairs whose edges were removed
    unlinked: Array  # (k, 2) row numbers of pairs that have no edge in the whole graph


def split_edges(graph: Any, test_fraction: float = 0.1, random_state: Any = 0) -> EdgeSplit:
    """Remove random linked pairs from a graph, and draw as many unlinked pairs.

    Both directions of a pair are removed together, since either would give the other away.
    """
    graph = as_graph(graph)
    test_fraction = check_number(test_fraction, "test_fraction", 0, 1, exclusive=True)
    rng = np.random.default_rng(draw_seed(random_state))
    n = graph.n_nodes
    linked = undirected_edges(graph)[0]
    n_unlinked = n * (n - 1) // 2 - len(linked)
    if len(linked) == 0 or n_unlinked == 0:
        raise ValueError(f"graph must have both linked and unlinked pairs, but it is a {graph!r}.")
    count = max(1, round(test_fraction * len(linked)))
    held_out = linked[rng.choice(len(linked), count, replace=False)]

    unlinked = np.empty((0, 2), np.int64)
    while len(unlinked) < count:
        draws = min(2 * count * (n_unlinked + len(linked)) // n_unlinked, 10 * len(linked))
        pairs = random_pairs(n, draws, rng)
        unlinked = np.vstack([unlinked, pairs[~_among(pairs, linked, n)]])

    train = graph._keep_edges(~_among(graph.edges, held_out, n))
    return EdgeSplit(train, held_out, unlinked[:count])


def link_auc(embedding: Any, split: EdgeSplit) -> float:
    """The chance that a held-out pair's rows have a higher cosine than an unlinked pair's."""
    rows = check_dense(embedding, "embedding")
    if len(rows) < split.train.n_nodes:
        raise ValueError(
            f"embedding has {len(rows)} rows, but the graph has {split.train.n_nodes} nodes."
        )
    unit = _core.empty(len(rows), rows.shape[1], rows.dtype)
    _core.unit_rows(rows, unit)
    pairs = np.vstack([split.held_out, split.unlinked])
    cosines = np.einsum("ij,ij->i", unit[pairs[:, 0]], unit[pairs[:, 1]])
    return float(roc_auc_score(np.arange(len(pairs)) < len(split.held_out), cosines))


def link_prediction(
    model: Any,
    graph: Any,
    attributes: Any = None,
    *,
    test_fraction: float = 0.1,
    random_state: Any = 0,
) -> float:
    """Fit a clone of a model without some edges, and return its `link_auc` on them.

    Examples
    --------
    >>> import graphlace as gl
    >>> data = gl.datasets.make_attributed_network(600, link_signal=0.9, random_state=0)
    >>> gl.metrics.link_prediction(gl.HILL(8, random_state=0), data.graph, data.attributes) > 0.8
    True
    """
    if not hasattr(model, "fit_transform"):
        raise TypeError(
            "model must be an estimator, since an embedding of the whole graph has already seen "
            "the held-out edges. For another method, use split_edges and link_auc."
        )
    split = split_edges(graph, test_fraction, random_state)
    return link_auc(clone(model).fit_transform(split.train, attributes=attributes), split)


def _among(pairs: Array, others: Array, n_nodes: int) -> Array:
    """Several times faster than `np.isin`, which sorts both sides together."""
    wanted, keys = _keys(pairs, n_nodes), np.sort(_keys(others, n_nodes))
    return keys.take(np.searchsorted(keys, wanted), mode="clip") == wanted


def _keys(pairs: Array, n_nodes: int) -> Array:
    return pairs.min(axis=1) * n_nodes + pairs.max(axis=1)
