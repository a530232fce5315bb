"""The filters' own recurrences and solvers, with their gradients."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from .._types import Array
from ..filters import Filter, Operator, Polynomial, Rational
from ..filters._algebra import Chain
from ..filters._filter import filter_signal
from ..filters._polynomials import Series
from ..filters._recurrence import Recurrence, Tally
from ..filters._signals import in_node_order, with_rows_of
from ._tensors import as_array, as_matrix, check_tensor, from_pyg


def propagate(filter: Any, graph: Any, tensor: Tensor, coefficients: Any = None) -> Tensor:
    """`filter.apply` for a tensor, differentiable in the tensor and in the coefficients.

    Parameters
    ----------
    filter : Filter
    graph : Graph, Operator, matrix, edge_index, (edge_index, edge_weight) or sparse adj_t
        Tensors mean what they do in PyG: an edge's target gathers from its source, and repeated
        edges add up.
    tensor : float32 or float64 tensor on the CPU
        A row for each node. A contiguous one is not copied.
    coefficients : tensor or pair of tensors, optional
        In place of the filter's own. A polynomial takes a vector as long as its own, or a matrix
        with a column for each entry of the tensor's last axis. A `Rational` takes
        (numerator, denominator), those two joined in one vector, or the numerator alone.

    Examples
    --------
    >>> import torch
    >>> from graphlace import filters, nn
    >>> taps = torch.tensor([1.0, 10.0], requires_grad=True)
    >>> hop, edge_index = filters.Polynomial([0, 0], "adjacency"), torch.tensor([[0], [1]])
    >>> result = nn.propagate(hop, edge_index, torch.tensor([2.0, 3.0]), taps)
    >>> result.sum().backward()
    >>> result.tolist(), taps.grad.tolist()
    ([2.0, 23.0], [5.0, 2.0])
    """
    check_tensor(tensor, "tensor")
    if isinstance(filter, Chain) and coefficients is None:
        graph = with_rows_of(None, from_pyg(graph, len(tensor)))
        for part in reversed(filter._filters):
            tensor = propagate(part, graph, tensor)
        return tensor
    if not isinstance(filter, Filter | Chain):
        raise TypeError(f"filter must be one of graphlace.filters, not {filter!r}.")
    if coefficients is not None and not isinstance(filter, Series | Rational):
        raise TypeError(
            "coefficients needs a Polynomial, Chebyshev, Jacobi, Bernstein or Rational filter, not "
            f"{filter!r}. Convert it with to_chebyshev()."
        )
    assert isinstance(filter, Filter)
    operator = operator_of(filter, graph, tensor)
    if coefficients is None:
        return _Fixed.apply(filter, operator, tensor)
    if isinstance(filter, Rational):
        return rational(filter, operator, tensor, *_fraction(filter, coefficients))
    assert isinstance(filter, Series)
    return series(filter, operator, tensor, check_tensor(coefficients, "coefficients"))


def operator_of(filter: Filter, graph: Any, rows: Any) -> Operator:
    """The filter's operator on a graph that must have a node for each of the rows."""
    operator = filter._variable.on(from_pyg(graph, rows.shape[0]))
    if operator._is_complex:
        raise TypeError("graphlace.nn takes only real operators, and this one is complex.")
    in_node_order(rows, operator, "The tensor")
    if isinstance(filter, Series):
        filter._check(operator)
    return operator


def series(basis: Series, operator: Operator, tensor: Tensor, coefficients: Tensor) -> Tensor:
    count = basis._order + 1
    if coefficients.shape not in ((count,), (count, *tensor.shape[1:][-1:])):
        raise ValueError(
            f"coefficients must have {count} rows, as the filter has, and at most a column for "
            f"each channel, but its shape is {tuple(coefficients.shape)}."
        )
    weights = of_terms(basis, coefficients)
    if weights.ndim == 1:
        return _Weighted.apply(basis._basis.steps, operator, tensor, weights)
    scaled = (tensor * row for row in weights.to(tensor.dtype))
    return sum_terms(basis._basis, operator, *scaled)


def rational(
    like: Rational, operator: Operator, tensor: Tensor, numerator: Tensor, denominator: Tensor
) -> Tensor:
    solution = _Solve.apply(like, operator, tensor, denominator)
    if len(numerator) == 1:
        return solution * numerator[0].to(tensor.dtype)
    return series(Polynomial(np.zeros(len(numerator))), operator, solution, numerator)


def of_terms(basis: Series, coefficients: Tensor) -> Tensor:
    """Coefficients of the basis, along the first axis, as those of its recurrence's terms."""
    mix = basis._basis.weights
    if np.array_equal(mix, np.eye(len(mix))):
        return coefficients
    return torch.tensordot(torch.tensor(mix.T, dtype=coefficients.dtype), coefficients, 1)


def _fraction(filter: Rational, coefficients: Any) -> tuple[Tensor, Tensor]:
    if isinstance(coefficients, Tensor):
        above, below = len(filter.numerator), len(filter.denominator)
        if coefficients.shape == (above,):
            coefficients = coefficients, torch.from_numpy(filter.denominator)
        elif coefficients.shape == (above + below,):
            coefficients = coefficients[:above], coefficients[above:]
    parts = [] if isinstance(coefficients, Tensor) else list(coefficients)
    if len(parts) != 2 or any(check_tensor(p, "coefficients").ndim != 1 for p in parts):
        raise ValueError(
            "coefficients must be the vectors (numerator, denominator), or one vector as long as "
            "the filter's numerator or as both of its parts."
        )
    return parts[0], parts[1]


def _run(call: Any, operator: Operator, tensor: Tensor) -> Tensor:
    """call(operator, matrix, tally), with the filters' checks, on as many threads as PyTorch."""
    report = filter_signal(None, call, operator, as_array(tensor), torch.get_num_threads())
    return torch.from_numpy(report.signal)


def _with_moments(
    polynomial: Recurrence, operator: Operator, tensor: Tensor, probe: Tensor
) -> tuple[Tensor, Tensor]:
    """The polynomial times the tensor, and each term's inner product with the probe."""
    moments = np.zeros((len(polynomial.steps) + 1, tensor.shape[1:].numel()))

    def call(operator: Operator, matrix: Array, tally: Tally) -> Array:
        return polynomial.run(operator, matrix, tally, (as_matrix(probe), moments))[0]

    return _run(call, operator, tensor), torch.from_numpy(moments.sum(axis=1))


def _finite(coefficients: Tensor) -> Array:
    values = as_array(coefficients).astype(float)
    if not np.isfinite(values).all():
        raise ValueError(f"coefficients must be finite, not {values.tolist()}.")
    return values


class _Fixed(Function):
    @staticmethod
    def forward(ctx: Any, filter: Filter, operator: Operator, tensor: Tensor) -> Tensor:
        ctx.filter, ctx.operator = filter, operator
        return _run(filter._run, operator, tensor)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, None, _Fixed.apply(ctx.filter, ctx.operator.T, gradient)


class _Weighted(Function):
    """One transposed pass gives both gradients, so no term is kept."""

    @staticmethod
    def forward(
        ctx: Any, steps: Array, operator: Operator, tensor: Tensor, weights: Tensor
    ) -> Tensor:
        polynomial = Recurrence(steps, _finite(weights)[None])
        ctx.polynomial, ctx.operator = polynomial, operator
        ctx.save_for_backward(tensor)
        return _run(lambda *arguments: polynomial.run(*arguments)[0], operator, tensor)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        found = _with_moments(ctx.polynomial, ctx.operator.T, gradient, *ctx.saved_tensors)
        return None, None, *found


class _Solve(Function):
    """u = q(M)⁻¹ x. With v = q(M)⁻ᵀ g, the gradient of x is v, and that of q_k is -vᵀ Mᵏ u."""

    @staticmethod
    def forward(
        ctx: Any, like: Rational, operator: Operator, tensor: Tensor, denominator: Tensor
    ) -> Tensor:
        # Poles that are learned move at every step, so a factorisation would never be reused.
        method = "krylov" if like._method == "auto" and ctx.needs_input_grad[3] else like._method
        ctx.inverse = Rational([1], _finite(denominator), tol=like._tol, method=method)
        ctx.operator, ctx.count = operator, len(denominator)
        solution = _run(ctx.inverse._run, operator, tensor)
        ctx.save_for_backward(solution)
        return solution

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        adjoint = _run(ctx.inverse._run, ctx.operator.T, gradient)
        if not ctx.needs_input_grad[3]:
            return None, None, adjoint, None
        powers = Recurrence.of_powers(np.zeros(ctx.count))
        moments = _with_moments(powers, ctx.operator.T, adjoint, *ctx.saved_tensors)[1]
        return None, None, adjoint, -moments


class _Terms(Function):
    """Each term of a recurrence on one tensor. It and `_SumTerms` are each other's transposes."""

    @staticmethod
    def forward(ctx: Any, basis: Recurrence, operator: Operator, tensor: Tensor) -> Any:
        ctx.basis, ctx.operator = basis, operator
        picks = basis._replace(weights=np.eye(len(basis.steps) + 1))
        return tuple(map(torch.from_numpy, _run(picks.run, operator, tensor).numpy()))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        return None, None, sum_terms(ctx.basis, ctx.operator.T, *gradients)


class _SumTerms(Function):
    @staticmethod
    def forward(ctx: Any, basis: Recurrence, operator: Operator, *tensors: Tensor) -> Tensor:
        ctx.basis, ctx.operator = basis, operator

        def call(operator: Operator, first: Array, tally: Tally) -> Array:
            return basis.sum_terms(operator, [first, *map(as_matrix, tensors[1:])])

        return _run(call, operator, tensors[0])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, None, *terms(ctx.basis, ctx.operator.T, gradient)


terms: Any = _Terms.apply
sum_terms: Any = _SumTerms.apply
