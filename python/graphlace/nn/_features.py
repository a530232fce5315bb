"""Sparse attributes, and the layers that act on each node alone."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from .. import _core
from .._checks import check_number, check_sparse
from .._linalg import transposed_bands
from .._runtime import using_threads
from .._types import Array
from ._tensors import as_array, check_tensor


class SparseRows:
    """A constant sparse matrix as a network's input: `Dropout`, `Linear` and the convolutions
    take it in place of a tensor.

    Examples
    --------
    >>> import torch
    >>> from graphlace import nn
    >>> nn.SparseRows([[0, 2], [0, 0]]) @ torch.ones(2, 1)
    tensor([[2.],
            [0.]])
    """

    def __init__(self, matrix: Any) -> None:
        rows = check_sparse(matrix, "matrix")
        self._rows = copy.deepcopy(rows)
        self._columns = transposed_bands(
            rows._replace(values=np.arange(len(rows.values), dtype=float))
        )
        self._entries = self._columns.values.astype(np.intp)  # where each lies in the rows
        self._columns = self._columns._replace(values=self._rows.values)

    @property
    def shape(self) -> tuple[int, int]:
        return self._rows.shape

    def __matmul__(self, weights: Tensor) -> Tensor:
        if check_tensor(weights, "The weights").ndim != 2 or len(weights) != self.shape[1]:
            raise ValueError(
                f"A matrix of the shape {self.shape} cannot multiply {tuple(weights.shape)}."
            )
        return _SparseProduct.apply(self, weights)

    def _with_values(self, values: Array) -> "SparseRows":
        other = copy.copy(self)
        other._rows = self._rows._replace(values=values)
        return other

    def _times(self, tensor: Tensor, transposed: bool) -> Tensor:
        dense = as_array(tensor)
        values = self._rows.values.astype(dense.dtype, copy=False)
        matrix = self._rows._replace(values=values)
        if transposed:
            matrix = self._columns._replace(values=values.take(self._entries, mode="clip"))
        out = np.empty((self.shape[transposed], dense.shape[1]), dense.dtype)
        with using_threads(torch.get_num_threads()):
            _core.multiply(matrix, dense, out)
        return torch.from_numpy(out)


Features = Tensor | SparseRows


class Linear(torch.nn.Linear):
    """`torch.nn.Linear` that also takes `SparseRows`."""

    def forward(self, x: Features) -> Tensor:
        if isinstance(x, Tensor):
            return super().forward(x)
        result = x @ self.weight.T
        return result if self.bias is None else result.add_(self.bias)


class Dropout(torch.nn.Module):
    """Dropout of a tensor or of `SparseRows`' entries, after a ReLU if `relu`, in one native pass.

    It keeps no mask, and follows PyTorch's seed.
    """

    def __init__(self, rate: float = 0.5, relu: bool = False) -> None:
        super().__init__()
        self.rate, self.relu = check_number(rate, "rate", 0, 0.999), relu

    def forward(self, x: Features) -> Features:
        rate = self.rate if self.training else 0
        if not rate and not self.relu:
            return x
        seed = int(torch.randint(2**62, ())) if rate else 0
        if isinstance(x, SparseRows):
            values = torch.from_numpy(x._rows.values)
            return x._with_values(_Drop.apply(values, rate, seed, self.relu).numpy())
        return _Drop.apply(check_tensor(x, "x"), rate, seed, self.relu)

    def extra_repr(self) -> str:
        return f"{self.rate}, relu={self.relu}"


def _drop(tensor: Tensor, gates: Tensor | None, rate: float, seed: int) -> Tensor:
    with using_threads(torch.get_num_threads()):
        kept = _core.drop_out(
            as_array(tensor), None if gates is None else as_array(gates), rate, seed
        )
    return torch.from_numpy(kept.reshape(tensor.shape))


class _Drop(Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, rate: float, seed: int, relu: bool) -> Tensor:
        result = _drop(tensor, tensor if relu else None, rate, seed)
        ctx.draw = rate, seed
        ctx.save_for_backward(result if relu else None)
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return _drop(gradient, ctx.saved_tensors[0], *ctx.draw), None, None, None


class _SparseProduct(Function):
    @staticmethod
    def forward(ctx: Any, rows: SparseRows, weights: Tensor) -> Tensor:
        ctx.rows = rows
        return rows._times(weights, transposed=False)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, ctx.rows._times(gradient, transposed=True)
