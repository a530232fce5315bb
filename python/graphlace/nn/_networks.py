"""Published networks for node classification, each a few layers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch.nn import Module

from .. import filters
from .._checks import check_choice, check_integer
from ._features import Dropout, Linear
from ._layers import (
    FilterConv,
    FixedFilter,
    PolynomialConv,
    PolynomialFilter,
    RationalFilter,
    Sequential,
)

_ORDER = 10
_LOOSE = 1e-3  # a solver's tolerance, far below the noise of dropout


class Sizes(NamedTuple):
    inputs: int
    hidden: int
    classes: int
    dropout: float


def _two_layers(layer: Callable[[int, int], Module], n: Sizes, *after: Module) -> Sequential:
    first, second = layer(n.inputs, n.hidden), layer(n.hidden, n.classes)
    return Sequential(Dropout(n.dropout), first, Dropout(n.dropout, relu=True), second, *after)


def _convolved(conv: Callable[..., Module], filter: filters.Filter, n: Sizes) -> Sequential:
    return _two_layers(lambda inputs, outputs: conv(filter, inputs, outputs), n)


def _gin(n: Sizes) -> Sequential:
    def layer(inputs: int, outputs: int) -> Module:
        gather = FilterConv(filters.gin(), inputs, n.hidden)
        return Sequential(gather, Dropout(0, relu=True), Linear(n.hidden, outputs))

    return _two_layers(layer, n)


def _bernstein_start() -> filters.Bernstein:
    """PageRank's response. From an all-pass start, the dense layers overfit before it can move."""
    return filters.bernnet(filters.ppr(0.1).response(np.linspace(1, -1, _ORDER + 1)))


def _jacobi_start() -> filters.Jacobi:
    """Ŝ² in the Jacobi basis, which is 1/5 P_0 + 4/15 P_2."""
    return filters.jacobiconv(np.r_[1 / 5, 0, 4 / 15, np.zeros(_ORDER - 2)], self_loops=True)


NETWORKS: dict[str, Callable[[Sizes], Sequential]] = {
    "mlp": lambda n: _two_layers(Linear, n),
    "gcn": lambda n: _convolved(FilterConv, filters.gcn(), n),
    "sage": lambda n: _convolved(PolynomialConv, filters.sage(), n),
    "gin": _gin,
    "sgc": lambda n: Sequential(FilterConv(filters.sgc(2), n.inputs, n.classes)),
    "appnp": lambda n: _two_layers(Linear, n, FixedFilter(filters.appnp(0.1, _ORDER))),
    "chebnet": lambda n: _convolved(PolynomialConv, filters.chebnet([0, 0, 0]), n),
    "gprgnn": lambda n: _two_layers(Linear, n, PolynomialFilter(filters.appnp(0.1, _ORDER))),
    "bernnet": lambda n: _two_layers(
        Linear, n, PolynomialFilter(_bernstein_start(), non_negative=True)
    ),
    "jacobiconv": lambda n: Sequential(
        Dropout(n.dropout),
        Linear(n.inputs, n.classes),
        PolynomialFilter(_jacobi_start(), n.classes),
    ),
    "arma": lambda n: _two_layers(Linear, n, RationalFilter(2, self_loops=True, tol=_LOOSE)),
    "rationalnet": lambda n: _two_layers(
        Linear, n, RationalFilter(1, 1, self_loops=True, tol=_LOOSE)
    ),
}
SPECTRAL = ("chebnet", "bernnet", "jacobiconv", "rationalnet")  # these need an undirected graph


def make_network(
    name: str, n_inputs: int, n_classes: int, n_hidden: int = 64, dropout: float = 0.5
) -> Sequential:
    """An untrained network that `NodeClassifier` knows by this name, for your own training loop.

    Examples
    --------
    >>> import torch
    >>> from graphlace import nn
    >>> nn.make_network("appnp", 5, 3)(torch.ones(2, 5), torch.tensor([[0, 1], [1, 0]])).shape
    torch.Size([2, 3])
    """
    build = NETWORKS[check_choice(name, "name", NETWORKS)]
    sizes = {"n_inputs": n_inputs, "n_hidden": n_hidden, "n_classes": n_classes}
    inputs, hidden, classes = (check_integer(size, label) for label, size in sizes.items())
    return build(Sizes(inputs, hidden, classes, dropout))
