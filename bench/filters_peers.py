"""Filtering as it is done without graphlace, written to be as fast as each tool allows."""

import warnings
from typing import Any

import numpy as np
from scipy.sparse.linalg import cg


def torch_csr(matrix: Any, dtype: Any) -> Any:
    """With 32-bit indices, which PyTorch multiplies fastest."""
    import torch

    parts = (
        matrix.indptr.astype(np.int32),
        matrix.indices.astype(np.int32),
        matrix.data.astype(dtype),
    )
    with warnings.catch_warnings(action="ignore"):
        return torch.sparse_csr_tensor(*map(torch.from_numpy, parts), matrix.shape)


def torch_chebyshev(matrix: Any, coefficients: Any, signal: Any) -> Any:
    """Σ c_k T_k(matrix) signal, with every product fused and in place."""
    import torch

    before = torch.from_numpy(signal).clone()
    term = torch.zeros_like(before).addmm_(matrix, before)
    total = (before * coefficients[0]).add_(term, alpha=coefficients[1])
    for coefficient in coefficients[2:]:
        before, term = term, before.addmm_(matrix, term, beta=-1, alpha=2)
        total.add_(term, alpha=coefficient)
    return total.numpy()


def scipy_chebyshev(matrix: Any, coefficients: Any, signal: Any) -> Any:
    before, term = signal, matrix @ signal
    total = coefficients[0] * before + coefficients[1] * term
    for coefficient in coefficients[2:]:
        before, term = term, 2 * (matrix @ term) - before
        total += coefficient * term
    return total


def torch_cg(matrix: Any, right: Any, tol: float) -> Any:
    """Conjugate gradients on all columns at once, with no allocation in the loop."""
    import torch

    residual = torch.from_numpy(right).clone()
    direction, solution = residual.clone(), torch.zeros_like(residual)
    image, scratch = torch.zeros_like(residual), torch.empty_like(residual)

    def dots(a: Any, b: Any) -> Any:
        return torch.mul(a, b, out=scratch).sum(0)

    squares = dots(residual, residual)
    goal = squares * tol**2
    while (squares > goal).any():
        step = squares / dots(direction, image.addmm_(matrix, direction, beta=0))
        solution.addcmul_(direction, step)
        residual.addcmul_(image, step, value=-1)
        before, squares = squares, dots(residual, residual)
        torch.addcmul(residual, direction, squares / before, out=direction)
    return solution.numpy()


def scipy_cg(matrix: Any, right: Any, tol: float) -> Any:
    return np.array([cg(matrix, column, rtol=tol)[0] for column in right.T.copy()]).T
