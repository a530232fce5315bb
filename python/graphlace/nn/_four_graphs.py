"""The default VNN: a layer of filters on four precision graphs, and then dense layers.

The filter layer's outputs are needed at a few (user, item) pairs only, and are linear in its taps.
So each basis filter is applied once, at those pairs, and the first dense matrix holds the taps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._recommender.estimator import Plan
from .._recommender.model import (
    ITEM,
    USER,
    Biases,
    Kernel,
    Ratings,
    blend,
    learn_graphs,
    named_links,
    root_mean_square,
)
from .._runtime import Progress
from .._types import Array
from ._tensors import seeded

_RIDGES = (0.4, 0.05, 3.0)
_ENOUGH_SAMPLES, _MAX_FOLDS = 100_000, 10
_HIDDEN, _BATCH, _PAIRS_AT_ONCE = 64, 512, 2**16
_STRANGERS = 0.05  # the share of samples whose user is hidden from the graphs, like a new one


class _View:
    """What each id's own ratings say of any pair, through the two graphs of the other side."""

    def __init__(
        self, own: Ratings, side: int, biases: Biases, kernels: list[Kernel], fitted: Ratings
    ) -> None:
        self._side, self._biases = side, biases
        ids, others = own.pairs[:, side], own.pairs[:, 1 - side]
        residuals, met = own.values - biases.predict(own.pairs), biases.sides[1 - side][others]
        logs = np.log1p(fitted.counts(1 - side))
        fame = logs[others] - logs[fitted.pairs[:, 1 - side]].mean()
        counts = np.append(own.counts(side), 0)
        moments = (residuals**2 - 0.7, residuals * met, met, fame, residuals * fame)
        means = (np.bincount(ids, values, len(counts)) / (counts + 10) for values in moments)
        self._summaries = np.column_stack([biases.sides[side], np.log1p(counts), *means])

        signals = np.column_stack([residuals, np.ones(len(ids)), met])
        self._filters = []
        for kernel in (kernel for kernel in kernels if kernel.side != side):
            observed = kernel.observe(own, signals)
            weights = np.hstack([*map(observed.solved, _RIDGES), observed.values])
            self._filters.append((observed, weights))

    def features(self, pairs: Array, hops: list["_Hop"]) -> Array:
        """The summaries, which do not need the graphs, and then the filters."""
        summaries = self._summaries[pairs[:, self._side]]
        other = self._biases.sides[1 - self._side][pairs[:, 1 - self._side]]
        parts = [summaries, (summaries[:, 3] * (other - summaries[:, 4]))[:, None]]
        for (observed, weights), hop in zip(self._filters, hops, strict=True):
            rows = observed.kernel.positions[pairs[:, 1 - self._side]]
            one_hop = observed.spread(observed.values, pairs, hop.links)
            parts += [observed.spread(weights, pairs), one_hop, hop.surroundings[rows]]
        return np.hstack(parts, dtype=np.float32)


class _Hop:
    """A graph's partial correlations, and what they gather of the biases."""

    def __init__(self, kernel: Kernel, biases: Biases) -> None:
        links, own = kernel.links, biases.sides[kernel.side][kernel.positions >= 0]
        self.links = links.astype(np.float32).toarray()
        gathered = np.column_stack([links @ own, links.sum(axis=1), np.ones(len(own))])
        self.surroundings = np.pad(gathered, ((0, 1), (0, 0)))


_PLAIN, _PER_GRAPH = 8, 3 * (len(_RIDGES) + 2) + 3  # a view's columns
_WIDTH = 2 * (_PLAIN + 2 * _PER_GRAPH)
_USER_GRAPHS = slice(_WIDTH // 2 + _PLAIN, _WIDTH)
_ESTIMATES = [half + _PLAIN + k * _PER_GRAPH for half in (0, _WIDTH // 2) for k in (0, 1)]


class _Features:
    def __init__(self, data: Ratings, biases: Biases, kernels: list[Kernel]) -> None:
        self._views = [_View(data, side, biases, kernels, data) for side in (USER, ITEM)]
        self._hops = [_Hop(kernel, biases) for kernel in kernels]

    def at(self, pairs: Array, newcomer: _View | None = None) -> Array:
        known = pairs if newcomer is None else pairs * [0, 1] - [1, 0]
        by_user = (newcomer or self._views[USER]).features(pairs, self._hops[:2])
        return np.hstack([by_user, self._views[ITEM].features(known, self._hops[2:])])


class Readout(torch.nn.Module):
    """Its output is blended with the four linear estimates, so it can only add to them."""

    centre: Tensor
    scale: Tensor
    blend: Tensor

    def __init__(self) -> None:
        super().__init__()
        dense = partial(torch.nn.Linear, dtype=torch.float32)
        self.layers = torch.nn.Sequential(
            dense(_WIDTH, _HIDDEN),
            torch.nn.SiLU(),
            dense(_HIDDEN, _HIDDEN),
            torch.nn.SiLU(),
            dense(_HIDDEN, 1),
        )
        for name, size in (("centre", _WIDTH), ("scale", _WIDTH), ("blend", 5)):
            self.register_buffer(name, torch.zeros(size, dtype=torch.float32))

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(((features - self.centre) * self.scale).clamp(-10, 10))

    def parts(self, features: Array) -> Array:
        with torch.no_grad():
            return np.hstack([self(torch.from_numpy(features)).numpy(), features[:, _ESTIMATES]])

    def predict(self, features: Array) -> Array:
        return (self.parts(features) * self.blend.numpy()).sum(axis=1)


@dataclass
class FourGraphModel:
    data: Ratings
    biases: Biases
    kernels: list[Kernel]
    readout: Readout
    training_error: float

    def __post_init__(self) -> None:
        self._features = _Features(self.data, self.biases, self.kernels)

    def scores(self, pairs: Array) -> Array:
        return self._scores(self.biases, None, pairs)

    def newcomer(self, own: Ratings) -> Callable[[Array], Array]:
        biases = self.biases.of_newcomer(own)
        return partial(self._scores, biases, _View(own, USER, biases, self.kernels, self.data))

    def graphs(self) -> dict[str, tuple[int, Array, Any]]:
        return named_links(self.kernels)

    def _scores(self, biases: Biases, newcomer: _View | None, pairs: Array) -> Array:
        scores, known = biases.predict(pairs), np.flatnonzero((pairs >= 0).all(axis=1))
        for start in range(0, len(known), _PAIRS_AT_ONCE):
            rows = known[start : start + _PAIRS_AT_ONCE]
            scores[rows] += self.readout.predict(self._features.at(pairs[rows], newcomer))
        return scores


def learn(
    data: Ratings, plan: Plan, n_epochs: int, progress: Progress
) -> tuple[FourGraphModel, float]:
    """Each fold's samples come from graphs and signals that have not seen it."""
    sizes = np.bincount(plan.folds.clip(0, _MAX_FOLDS), minlength=2)[:_MAX_FOLDS]
    n_folds = min(len(sizes), 2 + int(np.searchsorted(sizes[1:].cumsum(), _ENOUGH_SAMPLES)))
    samples = []
    for fold in range(n_folds):
        rest, held = data.take(plan.folds != fold), data.take(plan.folds == fold)
        biases, kernels = learn_graphs(rest, plan.penalty, plan.max_nodes)
        features = _Features(rest, biases, kernels).at(held.pairs)
        samples.append((features, held.values - biases.predict(held.pairs)))
        if progress:
            progress((fold + 1) / (n_folds + 2))
    validation, training = samples[0], [np.concatenate(x) for x in zip(*samples[1:], strict=True)]

    with seeded(plan.seed, 1):  # small batches gain nothing from threads
        readout = Readout()
        if len(training[1]):
            _train(
                readout,
                torch.from_numpy(training[0]),
                torch.from_numpy(training[1]).float(),
                n_epochs,
            )
        readout.blend[:] = torch.from_numpy(blend(readout.parts(validation[0]), validation[1]))
        errors = [root_mean_square(readout.predict(x) - y) for x, y in (training, validation)]
    graphs = learn_graphs(data, plan.penalty, plan.max_nodes)
    return FourGraphModel(data, *graphs, readout, errors[0]), errors[1]


def _train(readout: Readout, features: Tensor, targets: Tensor, n_epochs: int) -> None:
    readout.centre[:] = features.mean(dim=0)
    readout.scale[:] = 1 / (features.std(dim=0, correction=0) + 0.01)
    batch = min(_BATCH, max(16, len(targets) // 50))
    optimiser = torch.optim.AdamW(readout.parameters(), weight_decay=1, fused=True)
    steps = max(10, n_epochs * -(-len(targets) // batch))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    for _ in range(n_epochs):
        for rows in torch.randperm(len(targets)).split(batch):
            inputs = features[rows]
            inputs[: round(_STRANGERS * len(rows)), _USER_GRAPHS] = 0
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(readout(inputs)[:, 0], targets[rows]).backward()
            optimiser.step()
            schedule.step()
