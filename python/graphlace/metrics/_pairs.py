"""Unordered pairs of different nodes."""

import numpy as np
import scipy.sparse as sp

from .._graph import Graph
from .._types import Array


def undirected_edges(graph: Graph) -> tuple[Array, Array]:
    """The (m, 2) linked pairs, and the magnitude of each one's heavier direction."""
    magnitudes = abs(graph.adjacency)
    upper = sp.triu(magnitudes.maximum(magnitudes.T) if graph.directed else magnitudes, k=1)
    return np.column_stack([upper.row, upper.col]).astype(np.int64), upper.data


def random_pairs(n_nodes: int, count: int, rng: np.random.Generator) -> Array:
    first = rng.integers(n_nodes, size=count)
    return np.column_stack([first, (first + rng.integers(1, n_nodes, size=count)) % n_nodes])
