"""Layers that filter over a graph. Each is called as ``layer(x, graph)``, like PyG's."""

import math
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module, Parameter

from .._checks import check_integer, check_interval
from ..filters import Bank, Filter, Rational
from ..filters._algebra import Sum
from ..filters._graph_operators import INTERVALS
from ..filters._polynomials import Series
from ..filters._recurrence import centre_and_radius
from ._features import Features
from ._functions import of_terms, operator_of, propagate, rational, sum_terms, terms
from ._tensors import as_array, check_tensor

_REACH = 0.98  # of a real pole's inverse, on a spectrum mapped to [-1, 1]
_NARROWEST = 0.1  # a complex pole's distance from the real axis, in the same units


class GraphLayer(Module):
    """A layer that `Sequential` calls with the graph."""


class Sequential(torch.nn.Sequential, GraphLayer):
    """Layers in a row, called as ``network(x, graph)``. Only graph layers get the graph."""

    def forward(self, x: Features, graph: Any) -> Tensor:  # type: ignore[override]
        for layer in self:
            x = layer(x, graph) if isinstance(layer, GraphLayer) else layer(x)
        return check_tensor(x, "The network's output")


class FixedFilter(GraphLayer):
    """Any filter, with nothing to learn: the propagation of APPNP, say."""

    def __init__(self, filter: Filter) -> None:
        super().__init__()
        self.filter = filter

    def forward(self, x: Tensor, graph: Any) -> Tensor:
        return propagate(self.filter, graph, x)

    def to_filter(self) -> Filter:
        return self.filter

    def extra_repr(self) -> str:
        return repr(self.filter)


class FilterConv(FixedFilter):
    """``filter(X) W + b``: PyG's GCNConv with `filters.gcn()`, and SGConv with `filters.sgc()`."""

    def __init__(self, filter: Filter, n_inputs: int, n_outputs: int, bias: bool = True) -> None:
        super().__init__(filter)
        self.weight, self.bias = _glorot((), n_inputs, n_outputs), _zeros(n_outputs, bias)

    def forward(self, x: Features, graph: Any) -> Tensor:
        if _filters_first(x, self.weight):
            return _biased(propagate(self.filter, graph, x) @ self.weight, self.bias)  # type: ignore[arg-type]
        return _biased(propagate(self.filter, graph, x @ self.weight), self.bias)


class PolynomialConv(GraphLayer):
    """``Σ B_k(M) X W_k + b``, with a matrix `weight[k]` for each polynomial of a filter's basis.

    `basis` gives the basis, the order and the operator; its coefficients play no part. It is PyG's
    ChebConv with a `Chebyshev` filter, and SAGEConv with `filters.sage()`.
    """

    def __init__(self, basis: Series, n_inputs: int, n_outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.basis = _check_series(basis, "basis")
        self.weight = _glorot((basis._order + 1,), n_inputs, n_outputs)
        self.bias = _zeros(n_outputs, bias)

    def forward(self, x: Features, graph: Any) -> Tensor:
        filters_first = _filters_first(x, self.weight)
        on = self.basis._basis, operator_of(self.basis, graph, x)
        weights = of_terms(self.basis, self.weight)
        if not filters_first:
            return _biased(sum_terms(*on, *(x @ weight for weight in weights)), self.bias)
        first, *others = (term.flatten(end_dim=-2) for term in terms(*on, x))
        total = first @ weights[0]
        for term, weight in zip(others, weights[1:], strict=True):
            total = total.addmm_(term, weight)
        return _biased(total, self.bias).reshape(*x.shape[:-1], -1)

    def to_filter(self, input: int = 0, output: int = 0) -> Filter:
        """The filter from one input channel to one output channel."""
        return self.basis._with_coefficients(self.weight.detach()[:, input, output])


class PolynomialFilter(GraphLayer):
    """A polynomial whose `coefficients` are learned, starting from those of a filter in any basis.

    With `n_channels`, each channel has its own, as in JacobiConv. With `non_negative`, those below
    zero count as zero, which keeps a `Bernstein` response from being negative, as in BernNet.

    Examples
    --------
    >>> from graphlace import filters, nn
    >>> nn.PolynomialFilter(filters.appnp(0.5, 2)).to_filter().coefficients
    array([0.5 , 0.25, 0.25])
    """

    def __init__(
        self, start: Series, n_channels: int | None = None, non_negative: bool = False
    ) -> None:
        super().__init__()
        self.basis, self.non_negative = _check_series(start, "start"), non_negative
        values = torch.tensor(start.coefficients, dtype=torch.get_default_dtype())
        if n_channels is not None:
            values = values[:, None].repeat(1, check_integer(n_channels, "n_channels"))
        self.coefficients = Parameter(values)

    def forward(self, x: Tensor, graph: Any) -> Tensor:
        return propagate(self.basis, graph, x, self._effective())

    def to_filter(self) -> Filter | Bank:
        """The filter as it stands; a `Bank` if each channel has its own."""
        values = self._effective().detach()
        if values.ndim == 1:
            return self.basis._with_coefficients(values)
        return Bank(map(self.basis._with_coefficients, values.T))

    def _effective(self) -> Tensor:
        return self.coefficients.relu() if self.non_negative else self.coefficients


class RationalFilter(GraphLayer):
    """A learned rational response, as a constant plus partial fractions.

    With t the eigenvalue on an `interval` mapped to [-1, 1], a real pole gives ``b / (1 - a t)``,
    as in ARMA, and a complex pair gives ``(b + c t) / (1 + (t - m)² / s²)``. For all values of the
    parameters, ``|a| ≤ 0.98`` and ``s ≥ 0.1``, so no pole reaches the spectrum. Pairs need an
    undirected graph. The interval must hold the eigenvalues; normalised operators have a default.
    """

    def __init__(
        self,
        n_poles: int = 2,
        n_pairs: int = 0,
        operator: str = "normalized_adjacency",
        self_loops: bool = False,
        *,
        interval: tuple[float, float] | None = None,
        tol: float | None = None,
    ) -> None:
        super().__init__()
        self.like = Rational([1], [1], operator, self_loops, tol=tol, method="krylov")
        if interval is None and INTERVALS[operator] is None:
            raise ValueError(f"{operator!r} has no fixed spectrum. Give interval=.")
        self.interval = check_interval(interval or INTERVALS[operator], "interval")
        n_poles, n_pairs = (
            check_integer(n_poles, "n_poles", 0),
            check_integer(n_pairs, "n_pairs", 0),
        )
        # It starts as a low pass: most of the gain is at the pole beside the smooth end.
        smooth = -1 if "laplacian" in operator else 1
        self.constant = Parameter(torch.zeros(1) if n_poles else torch.ones(1))
        self.poles = Parameter(smooth * torch.linspace(1.4, -0.5, n_poles))
        self.gains = Parameter(0.1 ** torch.arange(1.0, n_poles + 1).clamp(max=2))
        self.centres = Parameter(torch.linspace(-1, 1, n_pairs + 2)[1:-1].clone())
        self.widths = Parameter(torch.full((n_pairs,), -1.0))
        self.pair_gains = Parameter(torch.zeros(n_pairs, 2))

    def forward(self, x: Tensor, graph: Any) -> Tensor:
        operator = operator_of(self.like, graph, check_tensor(x, "x"))
        if len(self.centres):
            operator._require_real_spectrum("A RationalFilter with complex pairs")
        parts = (rational(self.like, operator, x, *section) for section in self._sections())
        return reduce(torch.add, parts, self.constant[0] * x)

    def to_filter(self) -> Filter:
        """The filter as it stands."""
        sections = [(self.constant, torch.ones(1)), *self._sections()]
        return Sum(
            Rational(as_array(p), as_array(q), tol=self.like._tol)._like(self.like)
            for p, q in sections
        )

    def _sections(self) -> list[tuple[Tensor, Tensor]]:
        """Numerators and denominators, by ascending power of the operator."""
        centre, radius = centre_and_radius(self.interval)
        slopes = _REACH * self.poles.double().tanh() / radius
        real = self.gains[:, None], torch.stack([1 + slopes * centre, -slopes], dim=1)
        m = centre + radius * self.centres.double()
        s = radius * (_NARROWEST + torch.nn.functional.softplus(self.widths.double()))
        b, c = self.pair_gains.unbind(dim=1)
        pairs = (
            torch.stack([b - c * centre / radius, c / radius], dim=1),
            torch.stack([1 + (m / s) ** 2, -2 * m / s**2, s**-2], dim=1),
        )
        return [*zip(*real, strict=True), *zip(*pairs, strict=True)]


def _check_series(filter: Any, name: str) -> Series:
    if not isinstance(filter, Series):
        raise TypeError(
            f"{name} must be a Polynomial, Chebyshev, Jacobi or Bernstein filter, not {filter!r}."
        )
    return filter


def _glorot(stack: tuple[int, ...], n_inputs: int, n_outputs: int) -> Parameter:
    shape = check_integer(n_inputs, "n_inputs"), check_integer(n_outputs, "n_outputs")
    bound = math.sqrt(6 / sum(shape))
    return Parameter(torch.empty(*stack, *shape).uniform_(-bound, bound))


def _zeros(count: int, wanted: bool) -> Parameter | None:
    return Parameter(torch.zeros(count)) if wanted else None


def _biased(result: Tensor, bias: Tensor | None) -> Tensor:
    return result if bias is None else result + bias


def _filters_first(x: Features, weight: Tensor) -> bool:
    """Whether to filter before the weights, which is cheaper if they widen the signal."""
    if not isinstance(x, Features):
        raise TypeError(f"x must be a tensor or nn.SparseRows, not {type(x).__name__}.")
    shape = check_tensor(x, "x").shape if isinstance(x, Tensor) else x.shape
    if len(shape) < 2 or shape[-1] != weight.shape[-2]:
        raise ValueError(
            f"x must have a row a node and {weight.shape[-2]} channels, not shape {tuple(shape)}."
        )
    # An input that needs no gradient is filtered once, not twice.
    allowance = 1 if isinstance(x, Tensor) and x.requires_grad else 2
    return isinstance(x, Tensor) and shape[-1] <= allowance * weight.shape[-1]
