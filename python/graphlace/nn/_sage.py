"""Unsupervised GraphSAGE as a layout: a network that draws linked points together."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from .. import filters
from .._checks import to_scipy
from .._graph import Graph
from .._runtime import fraction_done
from .._types import Array, Csr
from ._features import Dropout, Linear, SparseRows
from ._layers import PolynomialConv, Sequential
from ._tensors import seeded

_HIDDEN, _STEPS, _NEGATIVES = 64, 600, 5
_EDGES_AT_ONCE = 4096


def make_encoder(n_inputs: int, n_outputs: int) -> Sequential:
    """Two mean-aggregating layers, after a dense one that keeps wide rows from being filtered."""
    return Sequential(
        Linear(n_inputs, _HIDDEN),
        PolynomialConv(filters.sage(), _HIDDEN, _HIDDEN),
        Dropout(0, relu=True),
        Linear(_HIDDEN, _HIDDEN),
        Dropout(0, relu=True),
        PolynomialConv(filters.sage(), _HIDDEN, n_outputs),
    ).float()


class Encoder(NamedTuple):
    network: Sequential
    walk: Any  # each fitted row's weights, which add up to 1
    centre: Array
    scale: float
    power: float

    def inputs(self, rows: Any) -> Any:
        if sp.issparse(rows):
            return SparseRows((rows / self.scale).astype(np.float32))
        return torch.from_numpy(((rows - self.centre) / self.scale).astype(np.float32))

    def place(
        self, fitted: Csr | Array, new: Csr | Array, neighbors: Array, lengths: Array
    ) -> Array:
        """New rows gather from their nearest fitted rows, and nothing gathers from them."""
        weights = (lengths[:, :1] / np.maximum(lengths, 1e-300)) ** self.power + 1e-30
        offsets = np.arange(len(weights) + 1) * weights.shape[1]
        shape = len(weights), self.walk.shape[0]
        links = sp.csr_array((weights.ravel(), neighbors.ravel(), offsets), shape)
        reached = np.union1d(neighbors, self.walk[np.unique(neighbors)].indices)  # in two hops
        joined = sp.vstack([self.walk[reached], links], format="csr")[:, reached]
        joined.resize(joined.shape[0], joined.shape[0])
        stack: Any = sp.vstack if isinstance(fitted, Csr) else np.vstack
        x = self.inputs(stack([_matrix(fitted)[reached], _matrix(new)]))
        with seeded(0, 1), torch.no_grad():
            return self.network(x, Graph(joined, directed=True))[len(reached) :].double().numpy()


def train(
    graph: Graph, rows: Csr | Array, dims: int, power: float, seed: int, verbose: bool
) -> tuple[Array, Encoder]:
    """The rows' positions, and the encoder that gives them."""
    matrix, n = _matrix(rows), graph.n_nodes
    centre = np.zeros(matrix.shape[1]) if isinstance(rows, Csr) else rows.mean(axis=0, dtype=float)
    values = rows.values if isinstance(rows, Csr) else rows - centre
    scale = float(np.sqrt(np.square(values).sum() / (n * min(matrix.shape[1], _HIDDEN)))) or 1.0
    # A walk does not depend on each row's scale, which may be extreme.
    walk = graph.adjacency.copy()
    walk.data /= np.repeat(walk.max(axis=1).toarray(), np.diff(walk.indptr))
    walk.data /= np.repeat(walk.sum(axis=1), np.diff(walk.indptr))
    steps, rng = Graph(walk, directed=True), np.random.default_rng(seed)
    running = walk.data.cumsum()

    # On one thread, since PyTorch's sums depend on their number.
    with seeded(seed, 1), fraction_done("GraphSAGE", verbose) as progress:
        encoder = Encoder(make_encoder(matrix.shape[1], dims), walk, centre, scale, power)
        x, optimiser = (
            encoder.inputs(matrix),
            torch.optim.Adam(encoder.network.parameters(), fused=True),
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=_STEPS)
        for step in range(_STEPS if n > 1 else 0):
            draws = np.sort(rng.random(min(_EDGES_AT_ONCE, 8 * n))) * running[-1]
            entries = np.searchsorted(running, draws)
            sources = np.searchsorted(walk.indptr, entries, side="right") - 1
            ends = [sources, walk.indices[entries], *rng.integers(n, size=(_NEGATIVES, len(draws)))]
            optimiser.zero_grad()
            _loss(encoder.network(x, steps), torch.from_numpy(np.array(ends))).backward()
            optimiser.step()
            schedule.step()
            if progress:
                progress((step + 1) / _STEPS)
        encoder.network.zero_grad()
        with torch.no_grad():
            return encoder.network(x, steps).double().numpy(), encoder


def _loss(positions: Tensor, ends: Tensor) -> Tensor:
    """Negative sampling. A link's chance falls with distance, as a layout needs, not with angle."""
    points = positions.index_select(0, ends.ravel()).reshape(*ends.shape, -1)
    squares = (points[1:] - points[0]).square().sum(dim=2)
    return squares[0].log1p().mean() + (1 / (squares[1:] + 0.01)).log1p().sum(dim=0).mean()


def _matrix(rows: Csr | Array) -> Any:
    return to_scipy(rows) if isinstance(rows, Csr) else rows
