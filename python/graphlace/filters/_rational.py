"""Rational filters, as products or sums of sections with one pole or one pair each."""

from typing import Any

import numpy as np
from numpy.polynomial import polynomial as npp

from .._checks import check_choice, check_number, check_vector
from .._types import Array
from ._algebra import Product
from ._filter import Filter
from ._operator import Operator
from ._polynomials import Polynomial
from ._recurrence import Recurrence, Tally
from ._solve import METHODS, check_pole, solve

_DEFAULT_TOL = {4: 1e-5, 8: 1e-10}  # by the size of the signal's numbers
_SMALLEST_TOL = 1e-14


class Section(Filter):
    """numerator(x) / (x - p) for a real pole, or numerator(x) / |x - p|² for a complex one."""

    def __init__(self, numerator: Any, pole: complex, tol: float | None, method: str) -> None:
        super().__init__("normalized_laplacian", False)
        self.pole = complex(pole)
        self._numerator = npp.polytrim(np.asarray(numerator, float))
        self._tol = tol
        self._method = method

    def _response(self, points: Array) -> Array:
        shifted = points - self.pole.real
        denominator = shifted**2 + self.pole.imag**2 if self.pole.imag else shifted
        return npp.polyval(points, self._numerator) / denominator

    def _run(self, operator: Operator, signal: Array, tally: Tally, share: float = 1) -> Array:
        check_pole(operator, self.pole)
        tol = max((self._tol or _DEFAULT_TOL[signal.itemsize]) * share, _SMALLEST_TOL)
        if len(self._numerator) == 1:
            return solve(operator, self.pole, signal, self._numerator[0], tol, self._method, tally)
        # Near the pole the solution is large and the numerator may be small, which costs digits.
        solution = solve(operator, self.pole, signal.astype(float), 1, tol, self._method, tally)
        result = Recurrence.of_powers(self._numerator).run(operator, solution, tally)[0]
        with np.errstate(over="raise"):
            return result.astype(signal.dtype, copy=False)

    def _describe(self) -> str:
        return f"{self._numerator.tolist()}, pole={self.pole:.4g}"


class Rational(Filter):
    """``p(M) q(M)⁻¹``, for any real polynomials whose poles are off the spectrum.

    Parameters
    ----------
    numerator, denominator : sequence of float
        By ascending power.
    operator : str
    self_loops : bool
    tol : float, optional
        Each column's error is at most about `tol` times its norm times the largest gain; for one
        pole, `tol` is the relative residual. By default 1e-5 for float32 and 1e-10 for float64.
    method : {"auto", "krylov", "direct"}
        Conjugate gradients (BiCGSTAB if directed), or sparse factorisations that the graph keeps.
        "auto" factorises where the iteration would be long and the fill is low.

    Examples
    --------
    >>> from graphlace import filters
    >>> filters.Rational([1], [1, 1], "laplacian").apply([[0, 1], [1, 0]], [3, 0])
    array([2., 1.])
    """

    def __init__(
        self,
        numerator: Any,
        denominator: Any,
        operator: str = "normalized_laplacian",
        self_loops: bool = False,
        *,
        tol: float | None = None,
        method: str = "auto",
    ) -> None:
        super().__init__(operator, self_loops)
        self._numerator = npp.polytrim(check_vector(numerator, "numerator"))
        self._denominator = npp.polytrim(check_vector(denominator, "denominator"))
        if not self._denominator.any():
            raise ValueError("denominator must not be zero.")
        sizes = abs(np.r_[self._numerator, self._denominator])
        if sizes.max() / 1e150 > min(sizes[-1], abs(self._numerator[-1]) or np.inf):
            raise ValueError("A last coefficient is 1e150 times smaller than another. Remove it.")
        self._tol, self._method = check_solver(tol, method)
        self._parts = self._factorise(self._tol, self._method)
        # Rounding splits a repeated real pole into a complex pair, which could pass for harmless.
        places = self.poles.real
        rounding = 1e-15 * npp.polyval(abs(places), abs(self._denominator))
        self._real_within_rounding = places[abs(npp.polyval(places, self._denominator)) <= rounding]

    @property
    def numerator(self) -> Array:
        return self._numerator.copy()

    @property
    def denominator(self) -> Array:
        return self._denominator.copy()

    @property
    def poles(self) -> Array:
        return npp.polyroots(self._denominator)

    def _factorise(self, tol: float | None, method: str) -> Filter:
        """A product of sections. Unlike partial fractions, it is stable for repeated poles."""
        numerator = self._numerator / self._denominator[-1]
        poles = [pole for pole in self.poles.astype(complex) if pole.imag >= 0]
        if not poles:
            return Polynomial(numerator)
        if len(poles) == 1 and len(numerator) <= 3:
            return Section(numerator, poles[0], tol, method)
        # Each pole takes the zeros nearest to it, which keeps every section's gain moderate.
        zeros = [zero for zero in npp.polyroots(numerator).astype(complex) if zero.imag >= 0]
        parts: list[Filter] = []
        for pole in sorted(poles, key=lambda pole: abs(pole.imag)):
            zeros.sort(key=lambda zero: -abs(zero - pole))
            roots: list[complex] = []
            while zeros and len(roots) < (2 if pole.imag else 1):
                roots += _with_conjugate(zeros.pop())
            parts.append(Section(npp.polyfromroots(roots).real, pole, tol, method))
        rest = npp.polyfromroots([root for zero in zeros for root in _with_conjugate(zero)]).real
        return Product([*parts, Polynomial(numerator[-1] * rest)._like(parts[0])])

    @property
    def _order(self) -> int | None:
        return self._parts._order

    def _recurrence(self, operator: Operator) -> Recurrence | None:
        return self._parts._recurrence(operator)

    def _response(self, points: Array) -> Array:
        return npp.polyval(points, self._numerator) / npp.polyval(points, self._denominator)

    def _run(self, operator: Operator, signal: Array, tally: Tally, share: float = 1) -> Array:
        for pole in self._real_within_rounding:
            check_pole(operator, pole)
        return self._parts._run(operator, signal, tally, share)

    def _describe(self) -> str:
        return f"{self._numerator.round(6).tolist()}, {self._denominator.round(6).tolist()}"


def check_solver(tol: Any, method: Any) -> tuple[float | None, str]:
    checked = None if tol is None else check_number(tol, "tol", _SMALLEST_TOL, 1)
    return checked, check_choice(method, "method", METHODS)


def _with_conjugate(root: complex) -> list[complex]:
    return [root, root.conjugate()] if root.imag else [root]
