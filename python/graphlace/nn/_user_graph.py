"""The poster's VNN: each item's ratings are a signal on one graph of the users."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from .._glasso import sparsify
from .._recommender.estimator import Plan
from .._recommender.model import (
    ITEM,
    USER,
    Biases,
    Ratings,
    choose_members,
    correlations,
    lasso,
    root_mean_square,
)
from .._runtime import Progress, require_memory
from .._types import Array
from ..filters import Operator, Polynomial
from ._layers import PolynomialConv, Sequential
from ._tensors import seeded

_MASKED = 0.3
_FEATURES, _BATCHES, _MAX_BATCH = 32, 32, 64


class Options(NamedTuple):
    graph: str
    sparsity: float
    leak_free: bool
    n_epochs: int


@dataclass
class UserGraphModel:
    data: Ratings
    biases: Biases  # for users outside the graph, and unknown items
    positions: Array
    matrix: Any
    table: Array  # the network's scores for the graph's users and all items
    training_error: float

    def scores(self, pairs: Array) -> Array:
        rows, items = self.positions[pairs[:, USER]], pairs[:, ITEM]
        inside = (rows >= 0) & (items >= 0)
        return np.where(inside, self.table[rows, items], self.biases.predict(pairs))

    def newcomer(self, own: Ratings) -> Callable[[Array], Array]:
        return self.biases.of_newcomer(own).predict

    def graphs(self) -> dict[str, tuple[int, Array, Any]]:
        return {"user ratings": (USER, self.positions, self.matrix)}


class _Network(torch.nn.Module):
    """Two filter layers of two taps, and an MLP whose biases are each user's own."""

    def __init__(self, n_users: int) -> None:
        super().__init__()
        taps, leaky = Polynomial([0, 0]), torch.nn.LeakyReLU(0.1, inplace=True)
        first, second = (PolynomialConv(taps, width, _FEATURES) for width in (1, _FEATURES))
        self.filters = Sequential(first, leaky, second)
        self.hidden, self.last = (torch.nn.Linear(_FEATURES, width) for width in (_FEATURES, 1))
        self.own = torch.nn.Parameter(torch.zeros(n_users, _FEATURES + 1))

    def forward(self, signals: Tensor, graph: Operator, wanted: Tensor) -> Tensor:
        """The outputs where `wanted` is true. Both have a row a user and a column an item."""
        leaky = torch.nn.functional.leaky_relu
        users, items = wanted.nonzero(as_tuple=True)
        filtered = leaky(self.filters(signals[..., None], graph)[users, items], 0.1)
        own = self.own.index_select(0, users)
        return self.last(leaky(self.hidden(filtered) + own[:, 1:], 0.1))[:, 0] + own[:, 0]


def learn(
    data: Ratings, plan: Plan, options: Options, progress: Progress
) -> tuple[UserGraphModel, float]:
    train, held = data.take(plan.folds != 0), data.take(plan.folds == 0)
    half = data.values.max() / 2 or 1.0
    scaled, positions = train.values / half - 1, choose_members(train, USER, plan.max_nodes)
    shape = positions.max() + 1, data.shape[ITEM]
    require_memory(20.0 * shape[0] * shape[1], "The matrix of ratings", "Lower max_nodes.")

    def dense(values: Array) -> Tensor:
        table = np.zeros((shape[0] + 1, shape[1]), np.float32)
        table[positions[train.pairs[:, USER]], train.pairs[:, ITEM]] = values
        return torch.from_numpy(table[:-1])

    def graph_of(seen: Any) -> Any:
        matrix = correlations(train.take(seen), scaled[seen], USER, positions)
        return _graph(matrix, shape[1], plan.penalty, options)

    rng, signals, matrix = np.random.default_rng(plan.seed), dense(scaled), graph_of(slice(None))
    graph, draws = Operator(matrix), rng.random(len(scaled))
    # Without the leak each mask needs a graph of its own, so three masks take turns.
    masks = [draws // _MASKED == turn for turn in range(3)] if options.leak_free else []
    graphs = [Operator(graph_of(~mask)) for mask in masks]
    batch = min(_MAX_BATCH, -(-shape[1] // _BATCHES))
    with seeded(plan.seed, None):
        network = _Network(shape[0]).float()
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        steps = max(10, options.n_epochs * -(-shape[1] // batch))
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
        for epoch in range(options.n_epochs):
            mask = masks[epoch % 3] if masks else rng.random(len(scaled)) < _MASKED
            masked, misses = dense(mask).bool(), [torch.zeros(0)]
            for items in torch.randperm(shape[1]).split(batch):
                hidden, known = masked[:, items], signals[:, items]
                if not hidden.any():
                    continue
                inputs = known * ~hidden / (1 - _MASKED)  # as large as when nothing is masked
                miss = (
                    network(inputs, graphs[epoch % 3] if masks else graph, hidden) - known[hidden]
                )
                optimiser.zero_grad()
                miss.square().mean().backward()
                optimiser.step()
                schedule.step()
                misses.append(miss.detach())
            if progress:
                progress((epoch + 1) / options.n_epochs)
        with torch.no_grad():
            columns = [
                network(part, graph, torch.ones_like(part, dtype=torch.bool)).reshape(part.shape)
                for part in signals.split(batch, dim=1)
            ]
    table = ((torch.hstack(columns) + 1) * half).numpy()
    error = half * root_mean_square(torch.cat(misses).numpy())
    model = UserGraphModel(data, Biases.fit(data), positions, matrix, table, error)
    return model, root_mean_square(model.scores(held.pairs) - held.values)


def _graph(matrix: Array, n_samples: int, penalty: float, options: Options) -> Any:
    """The sparsified precision or correlations, over the largest eigenvalue."""
    whole = sp.csr_array(
        lasso(matrix, penalty, n_samples)[0] if options.graph == "precision" else matrix
    )
    size = whole.shape[0]
    density = (1 - options.sparsity) * (whole.nnz - size) / max(1, size * (size - 1))
    thinned = sparsify(whole, density=density)
    return thinned / max(map(abs, Operator(thinned)._tight_interval))
