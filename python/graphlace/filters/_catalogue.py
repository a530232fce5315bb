"""The propagation rules of graph neural networks, and classical responses, as filters.

S is the normalised adjacency, Ŝ is S of A + I, P is the random walk and λ an eigenvalue of I - S.
Keyword `options` go to the filter's class or to `from_response`: `operator`, `self_loops`, and
`tol`, `method`, `kind` or `interval` where they apply.
"""

import math
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import erfc, erfcinv

from .._checks import check_integer, check_number, check_vector
from .._types import Array
from ._algebra import Bank, Sum
from ._filter import Filter
from ._polynomials import Bernstein, Chebyshev, Jacobi, Polynomial
from ._rational import Rational
from ._response import from_response

_MAX_STEPS = 10**6
_RENORMALISED: dict[str, Any] = {"operator": "normalized_adjacency", "self_loops": True}
_WALK: dict[str, Any] = {"operator": "random_walk"}


def gcn(renormalized: bool = True, **options: Any) -> Polynomial:
    """Ŝ, or I + S before renormalisation."""
    return sgc(1, **options) if renormalized else Polynomial([1, 1], **options)


def sage(**options: Any) -> Polynomial:
    """GraphSAGE's mean aggregator with equal weights: (I + P) / 2."""
    return Polynomial([0.5, 0.5], **_WALK | options)


def gin(epsilon: float = 0, normalized: bool = False, **options: Any) -> Polynomial:
    """(1 + ε) I + A, or with S for A."""
    operator: dict[str, Any] = {"operator": "normalized_adjacency" if normalized else "adjacency"}
    return Polynomial([1 + check_number(epsilon, "epsilon", -math.inf), 1], **operator | options)


def deepwalk(window: int = 10, **options: Any) -> Polynomial:
    """The mean of I, P, ..., P to the power `window`."""
    count = check_integer(window, "window", 0, _MAX_STEPS) + 1
    return Polynomial(np.full(count, 1 / count), **_WALK | options)


def node2vec(p: float = 1, q: float = 1, **options: Any) -> Polynomial:
    """I / p + (1 - 1 / q) P + P² / q, an approximation of the second-order walk."""
    p, q = check_number(p, "p", exclusive=True), check_number(q, "q", exclusive=True)
    return Polynomial([1 / p, 1 - 1 / q, 1 / q], **_WALK | options)


def chebnet(coefficients: Any, lambda_max: float = 2, **options: Any) -> Chebyshev:
    """Σ θ_k T_k(2 L / λmax - I)."""
    interval = 0, check_number(lambda_max, "lambda_max", exclusive=True)
    return Chebyshev(coefficients, interval=interval, **options)


def sgc(steps: int = 2, **options: Any) -> Polynomial:
    """Ŝ to the power `steps`."""
    return gpr(np.r_[np.zeros(check_integer(steps, "steps", 0, _MAX_STEPS)), 1], **options)


def gpr(coefficients: Any, **options: Any) -> Polynomial:
    """GPR-GNN: Σ γ_k Ŝᵏ."""
    return Polynomial(coefficients, **_RENORMALISED | options)


def dcnn(coefficients: Any, **options: Any) -> Polynomial:
    """Σ θ_k Pᵏ."""
    return Polynomial(coefficients, **_WALK | options)


def appnp(alpha: float = 0.1, steps: int = 10, **options: Any) -> Polynomial:
    """`steps` power iterations towards `ppr`: α Σ_{k<K} (1 - α)ᵏ Ŝᵏ + (1 - α)ᴷ Ŝᴷ."""
    alpha = check_number(alpha, "alpha", 0, 1)
    weights = (1 - alpha) ** np.arange(check_integer(steps, "steps", 0, _MAX_STEPS) + 1)
    weights[:-1] *= alpha
    return gpr(weights, **options)


def bernnet(coefficients: Any, **options: Any) -> Bernstein:
    """Σ θ_k C(K, k) 2⁻ᴷ (2 - λ)ᴷ⁻ᵏ λᵏ."""
    return Bernstein(coefficients, **options)


def jacobiconv(coefficients: Any, a: float = 1, b: float = 1, **options: Any) -> Jacobi:
    """Σ θ_k P_k^(a,b)(1 - λ)."""
    return Jacobi(coefficients, a=a, b=b, **options)


def ppr(alpha: float = 0.1, **options: Any) -> Rational:
    """Personalised PageRank: α (I - (1 - α) Ŝ)⁻¹, where α is the chance of a restart."""
    alpha = check_number(alpha, "alpha", 1e-12, 1)
    return Rational([alpha], [1, alpha - 1], **_RENORMALISED | options)


def tikhonov(tau: float = 1, **options: Any) -> Rational:
    """1 / (1 + τ λ), the auto-regressive filter."""
    return Rational([1], [1, check_number(tau, "tau")], **options)


def parwalk(beta: float = 1, **options: Any) -> Rational:
    """Partially absorbing walks: β / (β + λ)."""
    return tikhonov(1 / check_number(beta, "beta", exclusive=True), **options)


def arma(a: Any, b: Any, **options: Any) -> Filter:
    """Σ b_k / (1 - a_k (1 - λ))."""
    a, b = check_vector(a, "a"), check_vector(b, "b")
    if len(a) != len(b):
        raise ValueError(f"a and b must have the same length, not {len(a)} and {len(b)}.")
    return Sum(Rational([bk], [1 - ak, ak], **options) for ak, bk in zip(a, b, strict=True))


def cayley(coefficients: Any, h: float = 1, **options: Any) -> Filter:
    """c_0 + 2 Re Σ c_j ((h λ - i) / (h λ + i))ʲ, with c_0 real and the others complex."""
    numbers = np.asarray(coefficients)
    real, imag = (check_vector(part, "coefficients") for part in (numbers.real, numbers.imag))
    if imag[0]:
        raise ValueError(f"The first of the coefficients must be real, not {numbers[0]}.")
    h = check_number(h, "h", exclusive=True)
    order = len(real) - 1
    minus, plus = np.polynomial.Polynomial([-1j, h]), np.polynomial.Polynomial([1j, h])
    total: Any = sum(
        (1 if j == 0 else 2) * (real[j] + 1j * imag[j]) * minus ** (order + j) * plus ** (order - j)
        for j in range(order + 1)
    )
    return Rational(total.coef.real, ((minus * plus) ** order).coef.real, **options)


def rationalnet(numerator: Any, denominator: Any, **options: Any) -> Rational:
    """p(λ) / q(λ), by ascending powers."""
    return Rational(numerator, denominator, **options)


def heat(t: float = 1, **options: Any) -> Filter:
    """exp(-t λ): diffusion for a time t.

    Examples
    --------
    >>> from graphlace import filters
    >>> filters.heat(t=20).apply([[0, 1], [1, 0]], [1.0, 0.0]).round(4)
    array([0.5, 0.5])
    """
    return from_response(partial(_heat, check_number(t, "t")), **options)


def heat_wavelets(times: Any, **options: Any) -> Bank:
    """What diffusion removes between successive times, and then what is left after the last.

    The filters run from fine to coarse, and add up to the identity.
    """
    times = check_vector(times, "times")
    if (np.diff(times, prepend=0) <= 0).any():
        raise ValueError(f"times must be positive and increasing, not {times.tolist()}.")
    details = [from_response(partial(_detail, *span), **options) for span in pairwise([0, *times])]
    return Bank([*details, heat(times[-1], **options)])


def wave(t: float = 1, velocity: bool = False, **options: Any) -> Filter:
    """The solution of u'' = -L u at time t: cos(t √λ) of the initial displacement.

    With `velocity`, it is sin(t √λ) / √λ of the initial velocity.
    """
    return from_response(partial(_wave, check_number(t, "t", -math.inf), velocity), **options)


def low_pass(cutoff: float, width: float = 0.1, *, tol: float = 1e-6, **options: Any) -> Filter:
    """Within `tol` of 1 below ``cutoff - width / 2``, and of 0 above ``cutoff + width / 2``."""
    return _band(-math.inf, check_number(cutoff, "cutoff", -math.inf), width, tol, options)


def high_pass(cutoff: float, width: float = 0.1, *, tol: float = 1e-6, **options: Any) -> Filter:
    """One minus `low_pass`."""
    return _band(check_number(cutoff, "cutoff", -math.inf), math.inf, width, tol, options)


def band_pass(
    low: float, high: float, width: float = 0.1, *, tol: float = 1e-6, **options: Any
) -> Filter:
    """1 between `low` and `high` and 0 outside, with a transition as in `low_pass` at each."""
    low = check_number(low, "low", -math.inf)
    return _band(low, check_number(high, "high", low, exclusive=True), width, tol, options)


def _band(low: float, high: float, width: float, tol: float, options: dict[str, Any]) -> Filter:
    tol = check_number(tol, "tol", 0, 0.5, exclusive=True)
    # The error function leaves half of the tolerance at each edge, and the approximation the rest.
    steepness = 2 * erfcinv(tol) / check_number(width, "width", exclusive=True)
    return from_response(partial(_window, low, high, steepness), tol=tol / 2, **options)


# The responses are not lambdas, so that the filters can be pickled.
def _heat(t: float, x: Array) -> Array:
    return np.exp(-t * x)


def _detail(before: float, after: float, x: Array) -> Array:
    return _heat(before, x) - _heat(after, x)


def _wave(t: float, velocity: bool, x: Array) -> Array:
    phase = t * np.sqrt(x.astype(complex))
    return (t * np.sinc(phase / np.pi) if velocity else np.cos(phase)).real


def _window(low: float, high: float, steepness: float, x: Array) -> Array:
    return (erfc(steepness * (x - high)) - erfc(steepness * (x - low))) / 2
