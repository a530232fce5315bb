"""Filters defined by their response, and approximated anew for each operator."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._checks import check_choice, check_number
from .._types import Array
from ._aaa import rational_approximation
from ._algebra import Sum
from ._chebyshev import MAX_ORDER, Interval, chebyshev_points, shortest_series
from ._filter import Filter
from ._graph_operators import INTERVALS
from ._operator import Operator
from ._polynomials import Chebyshev
from ._rational import Section
from ._recent import Recent
from ._recurrence import Recurrence, Tally
from ._solve import direct_cost, product_cost

_SHORT_ORDER = 200  # below this, no set of factorisations pays
_TYPICAL_COLUMNS = 8  # the choice of form does not depend on the signal


class ResponseFilter(Filter):
    """See `from_response`."""

    def __init__(
        self,
        func: Callable[[Array], Any],
        operator: str = "normalized_laplacian",
        self_loops: bool = False,
        tol: float = 1e-6,
        kind: str = "auto",
    ) -> None:
        super().__init__(operator, self_loops)
        if not callable(func):
            raise TypeError(f"func must be a function of an array of eigenvalues, not {func!r}.")
        self._func = func
        self._tol = check_number(tol, "tol", exclusive=True)
        self._kind = check_choice(kind, "kind", ("auto", "polynomial", "rational"))
        self._polynomials: Recent[Interval, Chebyshev | None] = Recent()
        self._rationals: Recent[Interval, Sum | None] = Recent()

    def approximation(self, graph: Any) -> Filter:
        """The Chebyshev or rational filter that stands for the function on this graph."""
        return self._choose(self._variable.on(graph))._like(self)

    def _choose(self, operator: Operator) -> Filter:
        operator._require_real_spectrum("A filter defined by its response")
        interval = operator.interval
        if operator._kernel.known_bounds[0] is None and interval[0] < 0:
            # That bound may be far too low, and below the spectrum a response may be undefined.
            interval = operator._tight_interval
        polynomial = None if self._kind == "rational" else self._polynomial(interval)
        if polynomial is None:
            return self._require(interval)
        if self._kind == "polynomial" or polynomial._order < _SHORT_ORDER:
            return polynomial
        kernel = operator._kernel
        affordable = polynomial._order * product_cost(kernel, _TYPICAL_COLUMNS)
        per_pole = direct_cost(kernel, 1j, _TYPICAL_COLUMNS)
        rational = self._rational(interval) if 4 * per_pole < affordable else None
        if rational is None:
            return polynomial
        n_poles = sum(isinstance(part, Section) for part in rational._parts)
        return rational if n_poles * per_pole < affordable else polynomial

    def _require(self, interval: Interval) -> Filter:
        """Some approximation of the allowed kind."""
        found: Filter | None = None if self._kind == "rational" else self._polynomial(interval)
        if found is None:
            self._refuse_jump(interval)
            found = None if self._kind == "polynomial" else self._rational(interval)
        if found is None:
            tried = {
                "polynomial": f"polynomial of order up to {MAX_ORDER}",
                "rational": "rational filter",
            }
            raise ValueError(
                f"No {tried.get(self._kind, 'filter')} is within tol={self._tol:g} of the response "
                f"on {list(interval)}. Raise tol, or give the response a wider transition width."
            )
        return found

    def _polynomial(self, interval: Interval) -> Chebyshev | None:
        def approximate(interval: Interval) -> Chebyshev | None:
            series = shortest_series(self._response, interval, self._tol)
            return None if series is None else Chebyshev(series, interval=interval)

        return self._polynomials.get(interval, approximate)

    def _rational(self, interval: Interval) -> Sum | None:
        return self._rationals.get(
            interval, lambda _: rational_approximation(self._response, interval, self._tol)
        )

    def _refuse_jump(self, interval: Interval) -> None:
        """Follow the steepest changes down to neighbouring numbers, where only a jump is left."""
        points = chebyshev_points(interval, 4096)
        steepest = np.argsort(-abs(np.diff(self._response(points), 2)))[:32]
        right, left = points[steepest], points[steepest + 2]
        for _ in range(60):
            middle = (left + right) / 2
            a, b, c = map(self._response, (left, middle, right))
            goes_left = abs(b - a) > abs(c - b)
            left, right = np.where(goes_left, left, middle), np.where(goes_left, middle, right)
        jumps = abs(self._response(right) - self._response(left))
        if jumps.max() > 2 * self._tol:
            raise ValueError(
                f"The response jumps by {jumps.max():.3g} at {left[jumps.argmax()]:.6g}, so no "
                f"filter is within tol={self._tol:g} of it. Give it a transition width, as "
                "filters.low_pass(cutoff, width) does, or raise tol."
            )

    def _response(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            values = np.asarray(self._func(points.copy()))
        if values.shape not in ((), points.shape) or values.dtype.kind not in "biuf":
            raise ValueError(
                "func must return one real gain for each eigenvalue in an array, but for the shape "
                f"{points.shape} it gave {values.shape} {values.dtype}."
            )
        values = np.broadcast_to(values, points.shape).astype(float)
        if not np.isfinite(values).all():
            raise ValueError(
                f"The response is not finite at {points[~np.isfinite(values)].flat[0]:.6g}, which "
                "may be an eigenvalue. Remove the pole, or define the response there."
            )
        return values

    def _approximate_series(self, interval: Interval) -> Array:
        strict = ResponseFilter(self._func, tol=self._tol, kind="polynomial")
        return strict._require(interval).to_chebyshev(interval).coefficients

    def _recurrence(self, operator: Operator) -> Recurrence | None:
        return self._choose(operator)._recurrence(operator)

    def _run(self, operator: Operator, signal: Array, tally: Tally, share: float = 1) -> Array:
        return self._choose(operator)._run(operator, signal, tally, share)

    def _describe(self) -> str:
        return f"{getattr(self._func, '__name__', self._func)}, tol={self._tol:g}"


def composed(outer: Filter, inner: Filter, points: Array) -> Array:
    return outer._response(inner._response(points))


def from_response(
    func: Callable[[Array], Any],
    operator: str = "normalized_laplacian",
    self_loops: bool = False,
    *,
    tol: float = 1e-6,
    kind: str = "auto",
) -> ResponseFilter:
    """The filter whose gain at eigenvalue λ is ``func(λ)``.

    Parameters
    ----------
    func : callable
        From an array of eigenvalues to an array of gains.
    operator : str
    self_loops : bool
    tol : float
        The largest error of the response over the spectral interval. It is an error if that cannot
        be met, as at a jump. Rounding adds to it, by about 1e-7 for float32 signals.
    kind : {"auto", "polynomial", "rational"}
        A Chebyshev series, or partial fractions by AAA. "auto" takes the cheaper on each graph.

    Examples
    --------
    >>> import numpy as np
    >>> from graphlace import filters
    >>> f = filters.from_response(lambda x: np.exp(-10 * (x - 1) ** 2), tol=1e-4)
    >>> len(f.to_chebyshev().coefficients)
    19
    """
    found = ResponseFilter(func, operator, self_loops, tol, kind)
    if interval := INTERVALS[operator]:
        found._require(interval)
    return found
