"""Generated data, for trying the library and for benchmarks."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ._checks import check_integer, check_number, check_size, draw_seed
from ._graph import Graph
from ._runtime import require_memory
from ._types import Array

__all__ = ["AttributedNetwork", "make_attributed_network"]


class AttributedNetwork(NamedTuple):
    graph: Graph
    attributes: Any  # a csr_array of counts, with a row for each node
    labels: Array


def make_attributed_network(
    n_nodes: int = 5000,
    *,
    n_classes: int = 6,
    mean_degree: float = 14,
    link_signal: float = 0.35,
    n_attributes: int = 2000,
    words_per_node: int = 40,
    attribute_signal: float = 0.15,
    directed: bool = False,
    random_state: Any = None,
) -> AttributedNetwork:
    """Generate a network whose links and word counts both depend on each node's class.

    Degrees and word frequencies have heavy tails, and node numbers say nothing about either.

    Parameters
    ----------
    n_nodes, n_classes, n_attributes : int
    mean_degree : float
        Links drawn for each node, counting both ends. Repeats and self loops are dropped.
    link_signal : float
        The share of links drawn within a class. The others ignore class.
    words_per_node : int
        Words drawn for each node, with repeats.
    attribute_signal : float
        The share of words drawn from the class's own part of the vocabulary.
    directed : bool
    random_state : int, RandomState or Generator, optional

    Examples
    --------
    >>> import graphlace as gl
    >>> graph, attributes, labels = gl.datasets.make_attributed_network(300, random_state=0)
    >>> graph.n_nodes, attributes.shape, labels.shape
    (300, (300, 2000), (300,))
    """
    n_classes = check_integer(n_classes, "n_classes")
    n_nodes = check_integer(n_nodes, "n_nodes", n_classes)
    n_attributes = check_integer(n_attributes, "n_attributes", n_classes)
    words_per_node = check_integer(words_per_node, "words_per_node", 0)
    link_signal = check_number(link_signal, "link_signal", 0, 1)
    attribute_signal = check_number(attribute_signal, "attribute_signal", 0, 1)
    n_links = round(check_number(mean_degree, "mean_degree") * n_nodes / 2)
    check_size(max(n_nodes, n_attributes), "n_nodes or n_attributes")
    require_memory(
        40 * (n_nodes * (1 + words_per_node) + 3 * n_links + n_attributes),
        "This network",
        "Lower n_nodes, mean_degree or words_per_node.",
    )
    rng = np.random.default_rng(draw_seed(random_state))

    nodes = _Population(n_nodes, n_classes, rng)
    sources = nodes.draw(rng.integers(n_classes, size=n_links), 0)
    targets = nodes.draw(nodes.classes[sources], link_signal)
    edges = np.column_stack([sources, targets])[sources != targets]
    graph = Graph.from_edges(edges, nodes=range(n_nodes), directed=directed)

    vocabulary = _Population(n_attributes, n_classes, rng)
    words = vocabulary.draw(np.repeat(nodes.classes, words_per_node), attribute_signal)
    offsets = np.arange(n_nodes + 1) * words_per_node
    offsets = offsets.astype(sp.get_index_dtype(maxval=len(words)))
    counts = sp.csr_array((np.ones(len(words)), words, offsets), shape=(n_nodes, n_attributes))
    counts.sum_duplicates()
    return AttributedNetwork(graph, counts, nodes.classes)


class _Population:
    """Items in equal classes; the k-th of a class is drawn in proportion to about 1 / sqrt(k)."""

    def __init__(self, size: int, n_classes: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._n_classes = n_classes
        self._items = rng.permutation(size).astype(np.int32)
        self._class_sizes = np.bincount(np.arange(size) % n_classes)
        self.classes = np.argsort(self._items) % n_classes

    def draw(self, classes: Array, signal: float) -> Array:
        """One item for each given class: from that class with probability `signal`, else any."""
        rng, count = self._rng, len(classes)
        classes = np.where(
            rng.random(count) < signal, classes, rng.integers(self._n_classes, size=count)
        )
        ranks = (rng.random(count) ** 2 * self._class_sizes[classes]).astype(np.int64)
        return self._items[ranks * self._n_classes + classes]
