"""The three layouts of a connected graph."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._linalg import eigenpairs, product, random_matrix
from .._runtime import Progress
from .._types import Array, Csr

_SINGLE = np.dtype(np.float32)
_START_PIVOTS = 32
EXACT_STRESS_NODES = 3000
_STRESS_PIVOTS, _STRESS_PARTNERS = 256, 48
_EPOCHS = 100
_STEPS = 750
P = dict(early=12, n_early=0.15, n_ramp=0.15, late=1.5, pw=1, hi=1, lo=0.05, mom=0.8, sw=1)


class Component(NamedTuple):
    weights: Csr
    lengths: Array

    def paths(self) -> tuple[Csr, float]:
        """The lengths in single precision, in a unit that is about their median."""
        unit = float(np.median(self.lengths[:: 1 + len(self.lengths) // 10_000]))
        with np.errstate(over="ignore"):
            scaled = (self.lengths / unit).clip(1e-6, 1e6).astype(_SINGLE)
        return self.weights._replace(values=scaled), unit


def neighbor(graph: Component, dims: int, seed: int, progress: Progress) -> Array:
    """t-SNE's forces, with each node's weights as its distribution over its neighbours."""
    edges = graph.weights
    values = np.maximum(edges.values / edges.values.max(), 1e-100) ** P["pw"]
    shares = 0.5 / _core.row_sums(edges._replace(values=values))
    values *= np.repeat(shares, edges.row_lengths) + shares[edges.indices]
    positions = _start(graph, dims, seed)
    positions *= 1e-2 / positions[:, 0].std()
    # Strong pulls first gather the clusters. A little stays, which keeps more neighbours near.
    time = np.linspace(0, 1, _STEPS)
    factors = np.exp(np.interp(time, (P["n_early"], P["n_early"] + P["n_ramp"]), np.log([P["early"], P["late"]])))
    schedule = np.column_stack([factors, np.full(_STEPS, P["mom"]), np.full(_STEPS, 5)])
    _core.run_forces(positions, edges._replace(values=values.astype(_SINGLE)), schedule, False, progress)
    return positions


def spring(graph: Component, dims: int, seed: int, progress: Progress) -> Array:
    """Fruchterman and Reingold's forces, under a limit on each move that cools to zero."""
    edges, n = graph.weights, graph.weights.n_cols
    values = edges.values / edges.values.max()
    values = np.maximum(values / values.mean(), 1e-9).astype(_SINGLE)
    positions = _start(graph, dims, seed)
    # At rest, the sum of w r³ over edges equals the number of pairs.
    picks = np.arange(0, len(values), 1 + len(values) // 5000)
    sources = np.searchsorted(edges.offsets, picks, side="right") - 1
    spans = np.linalg.norm(positions[sources] - positions[edges.indices[picks]], axis=1).astype(float)
    positions *= np.cbrt(n * (n - 1) / (len(values) * np.mean(values[picks] * spans**3)))
    steps = _STEPS // 3
    limits = 0.1 * positions[:, 0].std() * np.linspace(1, 0.01, steps) ** 2
    schedule = np.column_stack([np.ones(steps), np.full(steps, 0.5), limits])
    _core.run_forces(positions, edges._replace(values=values), schedule, True, progress)
    return positions


def stress(graph: Component, dims: int, seed: int, progress: Progress) -> Array:
    """Kamada and Kawai's energy: of all pairs, or of each node's nearest and of random pivots."""
    (paths, unit), n = graph.paths(), graph.weights.n_cols
    exact = n <= EXACT_STRESS_NODES
    pivots = _pivots(n, n if exact else max(_STRESS_PIVOTS, dims + 1), seed)
    distances = _core.path_lengths(paths, pivots)
    partners = _core.nearest_by_path(paths, 0 if exact else _STRESS_PARTNERS)
    positions = _classical_scaling(distances[: max(2 * _START_PIVOTS, 2 * dims)], dims, seed)
    # With room for it, a higher power keeps the nearest neighbours without folding the rest.
    power = 2 if dims <= 3 else 4
    mass, reach = n / len(pivots), 1 if exact else 2 * distances.min(axis=0).mean()
    rates = np.geomspace(P["hi"] * float(distances.max()) ** power / mass, P["lo"], _EPOCHS)
    _core.run_stress(
        positions, pivots, distances, mass, reach, *partners, power == 4, rates, seed, progress
    )
    return unit * positions.astype(float)


METHODS = {"neighbor": neighbor, "stress": stress, "spring": spring}


def _pivots(n: int, count: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(n)[:count].astype(np.int32)


def _start(graph: Component, dims: int, seed: int) -> Array:
    pivots = _pivots(graph.weights.n_cols, max(_START_PIVOTS, 2 * dims), seed)
    return _classical_scaling(_core.path_lengths(graph.paths()[0], pivots), dims, seed)


def _classical_scaling(distances: Array, dims: int, seed: int) -> Array:
    """Brandes and Pich's pivot MDS, with a little noise to part nodes that it cannot tell apart."""
    n_pivots, n = distances.shape
    scale = float(distances.max())
    inner = np.square(np.ascontiguousarray(distances.T) / _SINGLE.type(scale))
    inner -= inner.mean(axis=0, dtype=float).astype(_SINGLE)
    inner -= inner.mean(axis=1, keepdims=True)
    values, vectors = eigenpairs(_core.cross_product(inner, inner), _SINGLE)
    rank = min(dims, np.count_nonzero(values > 1e-10 * values[0]))
    factors = scale * (n / n_pivots / values[:rank]) ** 0.25 / np.sqrt(2)
    positions = np.zeros((n, dims), _SINGLE)
    positions[:, :rank] = product(inner, vectors[:, :rank] * factors)
    return positions + 1e-3 * positions[:, 0].std() * random_matrix(n, dims, _SINGLE, seed)
