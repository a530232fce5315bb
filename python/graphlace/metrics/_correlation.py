"""The test of whether a network and its attributes are correlated."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from .. import _core
from .._attributes import align_tables, read_tables
from .._checks import check_integer, check_number, draw_seed, to_scipy
from .._graph import as_graph, require_non_negative
from .._types import Array, Csr
from ._pairs import random_pairs, undirected_edges

_CHUNK_PAIRS = 2000  # bounds the memory of the gathered rows


class AttributeCorrelation(NamedTuple):
    correlation: float  # Pearson's, of link weight and attribute cosine over all pairs
    p_value: float  # two-sided, against the random networks
    shared: float  # links among the pairs with the most similar attributes
    random_correlations: Array  # the same two figures for each random network
    random_shared: Array


def attribute_correlation(
    graph: Any,
    attributes: Any,
    *,
    n_random: int = 30,
    n_pairs: int = 20_000,
    top_fraction: float = 0.01,
    random_state: Any = 0,
) -> AttributeCorrelation:
    """Test whether linked nodes have more similar attributes than in random networks.

    A pair's network affinity is the weight of its link or zero, and its attribute affinity is the
    cosine of its rows. A random network is the same one with its nodes shuffled. Pairs that share a
    node are not independent, so the p-value comes from a t distribution fitted to the random
    networks' correlations, and not from the number of pairs.

    Parameters
    ----------
    graph : Graph, sparse matrix, array or NetworkX graph
    attributes : sparse matrix, array or DataFrame
    n_random : int
        Random networks.
    n_pairs : int
        At most this many links, and this many pairs of any kind, are sampled. Smaller graphs give
        exact figures.
    top_fraction : float
        The share of all pairs that count as the most similar, for `shared`.
    random_state : int, RandomState or Generator, optional

    Examples
    --------
    >>> import graphlace as gl
    >>> data = gl.datasets.make_attributed_network(500, attribute_signal=0.5, random_state=0)
    >>> gl.metrics.attribute_correlation(data.graph, data.attributes).p_value < 0.001
    True
    """
    graph = as_graph(graph)
    require_non_negative(graph._csr, "graph", "Test the positive and negative links separately.")
    n_random = check_integer(n_random, "n_random", 3)
    n_pairs = check_integer(n_pairs, "n_pairs", 2)
    top_fraction = check_number(top_fraction, "top_fraction", 0, 1, exclusive=True)
    rng = np.random.default_rng(draw_seed(random_state))
    tables = list(read_tables(attributes).values())
    if len(tables) != 1:
        raise ValueError(f"attributes must be one matrix, not {len(tables)}.")
    _, nodes, (table,) = align_tables(graph, tables)
    unit = _unit_rows(table.matrix)
    links, weights = undirected_edges(graph)
    if len(links) == 0:
        raise ValueError("graph has no links between different nodes, so there is nothing to test.")

    n, n_links = len(nodes), len(links)
    all_pairs = n * (n - 1) // 2
    weights = weights / weights.max()
    weight_variance = (weights**2).sum() / all_pairs - (weights.sum() / all_pairs) ** 2
    mean = ((unit.sum(axis=0) ** 2).sum() - (unit * unit).sum()) / (2 * all_pairs)
    exact = all_pairs <= n_pairs
    pairs = np.column_stack(np.triu_indices(n, 1)) if exact else random_pairs(n, n_pairs, rng)
    background = _cosines(unit, pairs)
    spread = np.sqrt(max(weight_variance, 0) * np.mean((background - mean) ** 2))
    if weight_variance < 1e-12 * n_links / all_pairs or np.ptp(background) < 1e-12:
        raise ValueError(
            "There is no correlation to measure: every pair has the same link weight, or every "
            "sampled pair has the same attribute similarity. Check the inputs, or raise n_pairs."
        )
    bar = np.quantile(background, 1 - top_fraction, method="lower")
    sample = rng.choice(n_links, min(n_links, n_pairs), replace=False)

    def figures(relabelled: Array) -> tuple[float, float]:
        cosines = _cosines(unit, relabelled[links[sample]])
        covariance = np.mean(weights[sample] * (cosines - mean)) * n_links / all_pairs
        return float(covariance / spread), float(np.mean(cosines > bar) * n_links)

    correlation, shared = figures(np.arange(n))
    correlations, shares = np.array([figures(rng.permutation(n)) for _ in range(n_random)]).T
    # The mean over all shuffles is exactly zero.
    deviation = max(np.sqrt(np.mean(correlations**2)), 1e-12)
    p_value = 2 * stats.t.sf(abs(correlation) / deviation, n_random)
    return AttributeCorrelation(correlation, float(p_value), shared, correlations, shares)


def _unit_rows(matrix: Csr | Array) -> Any:
    if isinstance(matrix, Csr):
        return to_scipy(matrix._replace(values=_core.weigh_rows(matrix, np.dtype(float))[0]))
    unit = matrix.astype(float)
    _core.unit_rows(unit, unit)
    return unit


def _cosines(unit: Any, pairs: Array) -> Array:
    chunks = np.array_split(pairs, -(-len(pairs) // _CHUNK_PAIRS))
    return np.concatenate([(unit[c[:, 0]] * unit[c[:, 1]]).sum(axis=1) for c in chunks])
