"""The three layouts of a connected graph."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._linalg import eigenpairs, product, random_matrix
from .._runtime import Progress
from .._types import Array, Csr

_SINGLE = np.dtype(np.float32)
_START_PIVOTS = 32
_EXACT_STRESS_NODES = 3000
_STRESS_PIVOTS, _STRESS_PARTNERS = 256, 48
_EPOCHS = {2: 120, 4: 60}  # by the power; few dimensions have more local minima
_NEIGHBOR_STEPS, _SPRING_STEPS = 600, 250
_EARLY_PULL, _LATE_PULL = 12, 1.65
_LONGEST_USUAL_EDGE = 2
_HEAVIEST = 8  # a weight's limit, over the geometric mean of its node's


class Component(NamedTuple):
    weights: Csr
    lengths: Array
    start: Array  # all equal if there is none

    def paths(self) -> tuple[Csr, float]:
        """The lengths in single precision, in a unit that is about their median."""
        unit = float(np.median(self.lengths[:: 1 + len(self.lengths) // 10_000]))
        with np.errstate(over="ignore"):
            scaled = (self.lengths / unit).clip(1e-6, 1e6).astype(_SINGLE)
        return self.weights._replace(values=scaled), unit


def neighbor(graph: Component, dims: int, seed: int, progress: Progress) -> Array:
    """t-SNE's forces, with each node's weights as its distribution over its neighbours."""
    edges, counts = graph.weights, graph.weights.row_lengths
    logs = np.log(edges.values)
    typical = _core.row_sums(edges._replace(values=logs)) / counts

    def shares(nodes: Array) -> Array:
        # Without a limit, two nearly equal points would hold on to each other and nothing else.
        return np.exp((logs - typical[nodes]).clip(-20, np.log(_HEAVIEST)))

    sources = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    values = shares(sources)
    totals = 2 * _core.row_sums(edges._replace(values=values))
    values /= totals[sources]
    values += shares(edges.indices) / totals[edges.indices]
    positions = _start(graph, dims, seed)
    positions *= 1e-2 / positions.std(axis=0).max()
    # Strong pulls first gather the clusters. A little stays, which keeps more neighbours near.
    time = np.linspace(0, 1, _NEIGHBOR_STEPS)
    pulls = np.exp(np.interp(time, (0.15, 0.3), np.log([_EARLY_PULL, _LATE_PULL])))
    # A pull above the inverse of the Laplacian's second eigenvalue shrinks the graph to a point.
    edges = edges._replace(values=values.astype(_SINGLE))
    smooth, degrees = positions[:, :2], _core.row_sums(edges)[:, None].astype(_SINGLE)
    for _ in range(20):
        smooth = (smooth + product(edges, smooth) / degrees) / 2
        smooth = (smooth - smooth.mean(axis=0)) / (smooth.std() + _SINGLE.type(1e-30))
    roughness = (smooth * (degrees * smooth - product(edges, smooth))).sum()
    pulls = np.minimum(pulls, max(0.9 * (smooth**2).sum() / max(roughness, 1e-20), 0.5))
    schedule = np.column_stack(np.broadcast_arrays(pulls, 0.85, 5))
    _core.run_forces(positions, edges, schedule, False, progress)
    # In a small, dense graph nothing stops the repulsion, and it would dwarf the other components.
    picks = slice(None, None, 1 + len(sources) // 5000)
    spans = np.linalg.norm(positions[sources[picks]] - positions[edges.indices[picks]], axis=1)
    return positions / max(1, np.median(spans) / _LONGEST_USUAL_EDGE)


def spring(graph: Component, dims: int, seed: int, progress: Progress) -> Array:
    """Fruchterman and Reingold's forces, under a limit on each move that cools to zero."""
    edges, n = graph.weights, graph.weights.n_cols
    values = edges.values / edges.values.max()
    values = np.maximum(values / values.mean(), 1e-9).astype(_SINGLE)
    positions = _start(graph, dims, seed)
    # At rest, the sum of w r³ over edges equals the number of pairs.
    picks = np.arange(0, len(values), 1 + len(values) // 5000)
    sources = np.searchsorted(edges.offsets, picks, side="right") - 1
    spans = np.linalg.norm(positions[sources] - positions[edges.indices[picks]], axis=1).astype(
        float
    )
    positions *= np.cbrt(n * (n - 1) / (len(values) * np.mean(values[picks] * spans**3)))
    limits = 0.1 * positions.std(axis=0).max() * np.linspace(1, 0.01, _SPRING_STEPS) ** 2
    schedule = np.column_stack(np.broadcast_arrays(1, 0.5, limits))
    _core.run_forces(positions, edges._replace(values=values), schedule, True, progress)
    return positions


def stress(graph: Component, dims: int, seed: int, progress: Progress) -> Array:
    """Kamada and Kawai's energy: of all pairs, or of each node's nearest and of random pivots."""
    (paths, unit), n = graph.paths(), graph.weights.n_cols
    exact = n <= _EXACT_STRESS_NODES
    pivots = _pivots(n, n if exact else max(_STRESS_PIVOTS, dims + 1), seed)
    distances = _core.path_lengths(paths, pivots)
    partners = _core.nearest_by_path(paths, 0 if exact else _STRESS_PARTNERS)
    positions = _classical_scaling(distances[: max(2 * _START_PIVOTS, 2 * dims)], dims, seed)
    # With room for it, a higher power keeps the nearest neighbours without folding the rest.
    power = 2 if dims <= 3 else 4
    mass, reach = n / len(pivots), 1 if exact else 2 * distances.min(axis=0).mean()
    rates = np.geomspace(float(distances.max()) ** power / mass, 0.01, _EPOCHS[power])
    _core.run_stress(
        positions, pivots, distances, mass, reach, *partners, power == 4, rates, seed, progress
    )
    return unit * positions.astype(float)


METHODS = {"neighbor": neighbor, "stress": stress, "spring": spring}


def _pivots(n: int, count: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(n)[:count].astype(np.int32)


def _start(graph: Component, dims: int, seed: int) -> Array:
    shape = graph.start - graph.start[0]
    if shape.any():
        shape /= abs(shape).max()
        return _jittered((shape - shape.mean(axis=0)).astype(_SINGLE), seed)
    pivots = _pivots(graph.weights.n_cols, max(_START_PIVOTS, 2 * dims), seed)
    return _classical_scaling(_core.path_lengths(graph.paths()[0], pivots), dims, seed)


def _classical_scaling(distances: Array, dims: int, seed: int) -> Array:
    """Brandes and Pich's pivot MDS."""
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
    return _jittered(positions, seed)


def _jittered(positions: Array, seed: int) -> Array:
    """A little noise parts the nodes that a start cannot tell apart."""
    noise = random_matrix(len(positions), positions.shape[1], _SINGLE, seed)
    return np.ascontiguousarray(positions + 1e-3 * positions.std(axis=0).max() * noise)
