"""Solves with an operator less a pole, by Krylov iteration or by a kept factorisation."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import splu

from .. import _core
from .._linalg import product, with_diagonal
from .._runtime import interruptibly
from .._types import Array
from ._kernel import Kernel
from ._operator import Operator
from ._recurrence import Recurrence, Tally, centre_and_radius

METHODS = ("auto", "krylov", "direct")
_KEPT_ENTRIES = 2e8  # of one kernel's factorisations: a few gigabytes
_REUSES = 10  # over which a factorisation's cost is spread
_MAX_SEPARATOR = 1000  # past this a factorisation takes many seconds
_MAX_TERMS = 10**7
_UNEVEN, _REFINEMENTS = 30, 5


class MissedTolerance(ValueError):
    """A solver did not converge."""


def check_pole(operator: Operator, pole: complex) -> None:
    kernel, point = operator._kernel, operator._to_kernel(pole)
    if _gap(kernel, point) > 0:
        return
    low, high = operator._tight_interval
    shown = f"{pole.real:.6g}" if pole.imag == 0 else f"{pole:.6g}"
    where = "between" if kernel.symmetric else "in the disc whose diameter joins"
    raise ValueError(
        f"The filter has a pole at {shown}, on the operator's spectrum, which lies {where} "
        f"{low:.6g} and {high:.6g}. Move the denominator's roots outside it."
    )


def krylov_products(operator: Operator, pole: complex, tol: float) -> float:
    """About the most products that an iteration needs."""
    kernel, point = operator._kernel, operator._to_kernel(pole)
    ratio = _condition(kernel, point)
    per_digit = math.sqrt(ratio) / 2 if kernel.symmetric else ratio / 2
    return (2 if point.imag else 1) * (1 + per_digit * math.log(2 / tol))


def product_cost(kernel: Kernel, n_columns: int) -> float:
    """Rough nanoseconds, like the other costs."""
    return 500 + (kernel.entries + 4 * kernel.size) * (0.3 + 0.06 * n_columns)


def direct_cost(kernel: Kernel, pole: complex, n_columns: int) -> float:
    if kernel.separator > _MAX_SEPARATOR:
        return math.inf
    fill = kernel.entries + 4 * kernel.size + 40 * kernel.separator**2
    factorisation = 2e5 + 1500 * kernel.size + 10 * kernel.separator**3
    return (3 if pole.imag else 1) * (2e4 + factorisation / _REUSES + fill * n_columns)


def solve(
    operator: Operator,
    pole: complex,
    signal: Array,
    scale: float,
    tol: float,
    method: str,
    tally: Tally,
) -> Array:
    """scale (M - p)⁻¹ signal, or for a complex pole scale ((M - p)(M - conj p))⁻¹ signal."""
    kernel, point = operator._kernel, operator._to_kernel(pole)
    scale /= operator._slope ** (2 if pole.imag else 1)
    products = krylov_products(operator, pole, tol)
    if method != "direct" and products > 100 and _is_uneven(kernel, point):
        return _solve_evened(operator, point.real, signal, scale, tol, 100 + 10 * products, tally)
    if method == "auto" and products > 100:
        cost = products * product_cost(kernel, signal.shape[1])
        method = "direct" if direct_cost(kernel, point, signal.shape[1]) < cost else method
    if method == "direct":
        return _solve_directly(operator, point, signal, scale, tol, tally)
    single = signal.dtype == np.float32 and tol > 2e-7 * math.sqrt(_condition(kernel, point))
    if kernel.symmetric:
        return iterate(operator, point, signal, scale, tol, 100 + 10 * products, tally, single)
    try:
        return iterate(operator, point, signal, scale, tol, 20 + products, tally, single)
    except MissedTolerance:
        # BiCGSTAB can wander on long chains, where no method beats the geometric series.
        return _sum_series(operator, point, signal, scale, tol, tally)


def iterate(
    operator: Operator,
    point: complex,
    signal: Array,
    scale: float,
    tol: float,
    max_products: float,
    tally: Tally,
    single: bool = False,
) -> Array:
    """The Krylov solve with the kernel itself; first in single precision, if `single`."""
    kernel = operator._kernel
    for dtype in map(np.dtype, ("f4", "f8") if single else ("f8",)):
        out = np.empty(signal.shape, dtype)
        products, residual = _core.solve(
            signal.astype(dtype, copy=False),
            (*kernel.form(dtype), operator._scales),
            out,
            point,
            scale,
            tol,
            int(min(max_products, 2**62)),
            kernel.symmetric,
        )
        tally.products += products
        if residual <= tol:
            tally.residual = max(tally.residual, residual)
            return _as_precision_of(signal, out)
    raise _missed(residual, tol, f"{products} products")


def _is_uneven(kernel: Kernel, point: complex) -> bool:
    """Whether the diagonal makes the system hard, as in the Laplacian of a graph with hubs."""
    if point.imag or not kernel.symmetric or kernel.inner is not None:
        return False
    sizes = abs(kernel.diagonal - point.real)
    return bool(sizes.max() > _UNEVEN * np.median(sizes))


def _solve_evened(
    operator: Operator,
    point: float,
    signal: Array,
    scale: float,
    tol: float,
    max_products: float,
    tally: Tally,
) -> Array:
    """Conjugate gradients on the system scaled to a unit diagonal, refined on the true residual."""
    if not np.isfinite(signal).all():
        raise FloatingPointError
    kernel, units = operator._kernel, _column_units(signal)
    shifted = with_diagonal(kernel.matrix, kernel.diagonal - point)
    roots = abs(kernel.diagonal - point) ** -0.5
    values, _ = _core.weigh_rows(shifted, shifted.dtype, None, roots, roots)
    even = Operator._of(Kernel(shifted._replace(values=values), symmetric=True))
    scales = 1.0 if operator._scales is None else operator._scales[:, None]
    right = signal / units * scales
    solution, image, residual = np.zeros(right.shape), np.zeros(right.shape), 1.0
    for _ in range(_REFINEMENTS):
        step = Tally()
        wanted = max(0.1 * tol / residual, 1e-11)
        solution += roots[:, None] * iterate(
            even, 0, roots[:, None] * (right - image), 1, wanted, max_products, step
        )
        tally.products += step.products + 1
        if (residual := _relative_residual(image := product(shifted, solution), right)) <= tol:
            tally.residual = max(tally.residual, residual)
            return _as_precision_of(signal, solution / scales, scale * units)
    raise _missed(residual, tol, f"{tally.products} products")


def _sum_series(
    operator: Operator, point: complex, signal: Array, scale: float, tol: float, tally: Tally
) -> Array:
    """Expands about the centre of the spectral disc, which converges for every pole outside it."""
    plain = Operator._of(operator._kernel)
    centre, radius = centre_and_radius(operator._kernel.bounds)
    offset, right = point - centre, signal / _column_units(signal)
    system = [abs(point) ** 2, -2 * point.real, 1] if point.imag else [-point.real, 1]
    length = 2 + math.log(tol) / math.log(radius / abs(offset))
    for margin in (1.5, 3, 6):  # for the growth that precedes the decay in a directed graph
        terms = -((radius / offset) ** np.arange(int(min(margin * length, _MAX_TERMS)))) / offset
        series = Recurrence.of_powers(terms.imag / point.imag if point.imag else terms.real)
        solution = series.substitute(-centre / radius, 1 / radius).run(plain, right, tally)[0]
        image = Recurrence.of_powers(np.array(system, float)).run(plain, solution, tally)[0]
        if (residual := _relative_residual(image, right)) <= tol:
            tally.residual = max(tally.residual, residual)
            return _as_precision_of(signal, solution, scale * _column_units(signal))
    raise _missed(residual, tol, f"{len(terms)} products")


def _solve_directly(
    operator: Operator, point: complex, signal: Array, scale: float, tol: float, tally: Tally
) -> Array:
    if not np.isfinite(signal).all():
        raise FloatingPointError
    shifted, factors = factorise(operator._kernel, point)
    scales = 1.0 if operator._scales is None else operator._scales[:, None]
    units = _column_units(signal)
    right = signal / units * scales
    solution = factors.solve(right.astype(shifted.dtype))
    residual = _relative_residual(image := shifted @ solution, right)
    if residual > tol:
        solution += factors.solve(right - image)
        residual = _relative_residual(shifted @ solution, right)
    if not residual <= tol:
        raise _missed(residual, tol, "a factorisation")
    tally.factorised_solves += 1
    tally.residual = max(tally.residual, residual)
    # 1 / |x - p|² is Im(1 / (x - p)) / Im p, so one complex solve stands for the pair.
    result = solution.imag / point.imag if point.imag else solution
    return _as_precision_of(signal, result / scales, scale * units)


def factorise(kernel: Kernel, point: complex) -> tuple[Any, Any]:
    found = kernel.factorisations.get(point)
    if found is None:
        shift = point if point.imag else point.real
        shifted = sp.csc_array(kernel.explicit() - shift * sp.eye_array(kernel.size))
        options: dict[str, Any] = {}
        if kernel.symmetric and not point.imag:
            # A definite matrix needs no pivoting, and so keeps the sparser symmetric ordering. That
            # ordering takes quadratic time in a hub's degree, where COLAMD sets hubs aside.
            has_hub = kernel.matrix.row_lengths.max() > 10 * math.sqrt(kernel.size)
            options = {
                "permc_spec": "COLAMD" if has_hub else "MMD_AT_PLUS_A",
                "diag_pivot_thresh": 0,
                "options": {"SymmetricMode": True},
            }
        factors = interruptibly(lambda: splu(shifted, **options), kernel.size > 10_000)
        kept = kernel.factorisations
        entries = sum(lu.nnz + 1e4 for _, lu in kept.values()) + factors.nnz
        found = shifted, factors
        kernel.factorisations = (kept if entries < _KEPT_ENTRIES else {}) | {point: found}
    return found


def _column_units(signal: Array) -> Array:
    """The size of each column, in whose units no square overflows."""
    return np.maximum(abs(signal).max(axis=0, initial=0), 1e-300, dtype=float)


def _relative_residual(image: Array, right: Array) -> float:
    misfit, length = (np.linalg.norm(part, axis=0) for part in (image - right, right))
    return float((misfit / np.maximum(length, 1e-300)).max(initial=0))


def _as_precision_of(signal: Array, result: Array, scales: Array | None = None) -> Array:
    with np.errstate(over="raise"):
        return np.ascontiguousarray(result if scales is None else result * scales, signal.dtype)


def _gap(kernel: Kernel, point: complex) -> float:
    """The distance from a point to the spectrum, or 0 if rounding could close it."""

    def gap(bounds: tuple[float, float]) -> float:
        low, high = bounds
        if kernel.symmetric:
            distance = abs(point - min(max(point.real, low), high))
        else:
            distance = abs(point - (low + high) / 2) - (high - low) / 2
        return distance if distance > 1e-13 * (high - low) else 0.0

    return gap(kernel.bounds) or gap(kernel.tight_bounds)


def _condition(kernel: Kernel, point: complex) -> float:
    farthest = max(abs(point - bound) for bound in kernel.bounds)
    return (farthest / _gap(kernel, point)) ** (2 if point.imag else 1)


def _missed(residual: float, tol: float, effort: str) -> MissedTolerance:
    return MissedTolerance(
        f"The solver reached a residual of {residual:.2g} with {effort}, not the {tol:.2g} that it "
        "needs. Raise tol, move the poles away from the spectrum, or try another method."
    )
