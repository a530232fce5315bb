"""Polynomial filters. Every basis runs on the same recurrence."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy import polynomial as npp
from scipy.stats import binom

from .._checks import check_interval, check_number, check_vector
from .._types import Array
from ._chebyshev import Interval, exact_series, largest_gain
from ._filter import Filter, filter_signal
from ._graph_operators import INTERVALS
from ._operator import Operator
from ._recent import Recent
from ._recurrence import Recurrence, Tally, centre_and_radius, power_series

_MAX_CANCELLATION = 10  # of a power series' terms against its value, before Chebyshev is used


class Series(Filter):
    """A sum of coefficients times the polynomials of some basis."""

    def __init__(self, coefficients: Any, operator: str, self_loops: bool) -> None:
        super().__init__(operator, self_loops)
        self._coefficients = check_vector(coefficients, "coefficients")

    @property
    def coefficients(self) -> Array:
        return self._coefficients.copy()

    def features(self, graph: Any, signal: Any, *, n_jobs: int | None = None) -> Array:
        """Each basis polynomial applied to the signal, stacked; for powers, the signal at each hop.

        The filtered signal is the sum of these, times the coefficients.
        """

        def run(operator: Operator, matrix: Array, tally: Tally) -> Array:
            self._check(operator)
            return self._basis.run(operator, matrix, tally)

        return filter_signal(self._variable, run, graph, signal, n_jobs).signal

    @abstractmethod
    def _in_basis(self, weights: Array) -> Recurrence: ...

    def _check(self, operator: Operator) -> None:
        """Refuse an operator that the basis does not suit."""

    @cached_property
    def _own(self) -> Recurrence:
        return self._in_basis(self._coefficients[None])

    @cached_property
    def _basis(self) -> Recurrence:
        return self._in_basis(np.eye(len(self._coefficients)))

    def _with_coefficients(self, coefficients: Any) -> Self:
        other = type(self)(coefficients, self.operator, **self._settings)
        return other._like(self)

    @property
    def _settings(self) -> dict[str, Any]:
        """The keyword arguments that define the basis."""
        return {}

    @property
    def _order(self) -> int:
        return len(self._coefficients) - 1

    def _recurrence(self, operator: Operator) -> Recurrence:
        self._check(operator)
        return self._own

    def _response(self, points: Array) -> Array:
        return self._own.evaluate(points)[0]

    def _run(self, operator: Operator, signal: Array, tally: Tally, share: float = 1) -> Array:
        return self._recurrence(operator).run(operator, signal, tally)[0]

    def _describe(self) -> str:
        return np.array2string(self._coefficients, separator=", ", threshold=6, precision=4)


class Polynomial(Series):
    """``Σ c_k Mᵏ``, on any operator, directed ones too.

    Parameters
    ----------
    coefficients : sequence of float
        By ascending power.
    operator : str
    self_loops : bool
        Build the operator from A + I.

    Examples
    --------
    >>> from graphlace import filters
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> filters.Polynomial([0, 1, 10], "adjacency").apply(path, [1, 0, 0])
    array([10.,  1., 10.])
    """

    def __init__(
        self, coefficients: Any, operator: str = "normalized_adjacency", self_loops: bool = False
    ) -> None:
        super().__init__(coefficients, operator, self_loops)
        self._stable: Recent[Interval, Recurrence] = Recent()

    def compose(self, inner: Filter) -> Filter:
        result = inner._constant(self._coefficients[-1])
        for coefficient in self._coefficients[-2::-1]:
            result = result * inner + coefficient
        return result

    def _in_basis(self, weights: Array) -> Recurrence:
        return Recurrence.of_powers(weights)

    def _recurrence(self, operator: Operator) -> Recurrence:
        if self._order <= 2 or not operator.has_real_spectrum:
            return self._own
        interval = operator.interval
        return self._stable.get(interval, self._without_cancellation)

    def _without_cancellation(self, interval: Interval) -> Recurrence:
        with np.errstate(over="ignore", invalid="ignore"):
            terms = npp.polynomial.polyval(max(map(abs, interval)), abs(self._coefficients))
            if not terms > _MAX_CANCELLATION * largest_gain(self._response, interval):
                return self._own
        return Recurrence.of_chebyshev(
            exact_series(self._response, self._order, interval), interval
        )

    @classmethod
    def _from_filter(cls, other: Filter) -> "Polynomial":
        if other._order is None:
            other = other.to_chebyshev()
        return cls(power_series(other._response))._like(other)


class IntervalSeries(Series):
    """A series whose basis is defined on an interval that must hold the spectrum."""

    def __init__(
        self,
        coefficients: Any,
        operator: str = "normalized_laplacian",
        self_loops: bool = False,
        *,
        interval: Interval | None = None,
    ) -> None:
        super().__init__(coefficients, operator, self_loops)
        fixed = INTERVALS[operator]
        if interval is None and fixed is None:
            raise ValueError(
                f"The eigenvalues of {operator!r} depend on the graph, so the coefficients need "
                f"their interval=, such as filters.graph_operator(graph, {operator!r}).interval."
            )
        self._interval = check_interval(interval if interval is not None else fixed, "interval")

    @property
    def interval(self) -> Interval:
        return self._interval

    @property
    def _settings(self) -> dict[str, Any]:
        return {"interval": self._interval}

    def _check(self, operator: Operator) -> None:
        operator._require_real_spectrum(f"A {type(self).__name__} filter")
        if self._covers(operator.interval) or self._covers(operator._tight_interval):
            return
        raise ValueError(
            f"The operator's eigenvalues span {np.round(operator._tight_interval, 6).tolist()}, "
            f"outside the filter's interval {list(self._interval)}, where its polynomials explode. "
            "Give the filter interval=operator.interval."
        )

    def _covers(self, spectrum: Interval) -> bool:
        (low, high), slack = self._interval, 1e-4 * (self._interval[1] - self._interval[0])
        # Just outside its interval, the polynomial of order k grows like exp(k sqrt(distance)).
        slack = min(2 * slack, 1e4 * slack / (1 + self._order) ** 2)
        return low - slack <= spectrum[0] and spectrum[1] <= high + slack


class Chebyshev(IntervalSeries):
    """``Σ c_k T_k``, with the interval mapped to [-1, 1]. Stable at any order.

    Parameters
    ----------
    coefficients : sequence of float
        As in NumPy: unlike in PyGSP, the first is not halved.
    operator : str
    self_loops : bool
    interval : (float, float), optional
        It must hold the eigenvalues. Only normalised operators have a default.

    Examples
    --------
    >>> from graphlace import filters
    >>> filters.Chebyshev([0, 0, 1]).response([0, 1, 2])
    array([ 1., -1.,  1.])
    """

    def _in_basis(self, weights: Array) -> Recurrence:
        return Recurrence.of_chebyshev(weights, self._interval)

    @classmethod
    def _from_filter(cls, other: Filter, interval: Interval | None) -> "Chebyshev":
        interval = cls([0], other.operator, interval=interval).interval
        if other._order is None:
            series = other._approximate_series(interval)
        else:
            series = exact_series(other._response, other._order, interval)
        return cls(series, interval=interval)._like(other)


class Jacobi(IntervalSeries):
    """``Σ c_k P_k^(a,b)(1 - λ)``, as in JacobiConv; another interval is mapped to [0, 2] first.

    Examples
    --------
    >>> from graphlace import filters
    >>> filters.Jacobi([0, 1], a=0, b=0).response([0, 2])
    array([ 1., -1.])
    """

    def __init__(
        self,
        coefficients: Any,
        operator: str = "normalized_laplacian",
        self_loops: bool = False,
        *,
        a: float = 1,
        b: float = 1,
        interval: Interval | None = None,
    ) -> None:
        super().__init__(coefficients, operator, self_loops, interval=interval)
        self._a = check_number(a, "a", -1, exclusive=True)
        self._b = check_number(b, "b", -1, exclusive=True)

    @property
    def _settings(self) -> dict[str, Any]:
        return super()._settings | {"a": self._a, "b": self._b}

    def _in_basis(self, weights: Array) -> Recurrence:
        a, b, k = self._a, self._b, np.arange(2, self._order + 1)
        s = 2 * k + a + b
        later = np.array(
            [(s - 1) * s * (s - 2), (s - 1) * (a * a - b * b), -2 * (k + a - 1) * (k + b - 1) * s]
        ) / (2 * k * (k + a + b) * (s - 2))
        steps = np.vstack([[(a + b + 2) / 2, (a - b) / 2, 0], later.T])[: self._order]
        centre, radius = centre_and_radius(self._interval)
        return Recurrence(steps, weights).substitute(centre / radius, -1 / radius)


class Bernstein(IntervalSeries):
    """``Σ c_k C(K, k) (1 - t)^(K-k) tᵏ``, with t from 0 to 1 over the interval, as in BernNet.

    Each coefficient is roughly the gain at its share of the interval.

    Examples
    --------
    >>> from graphlace import filters
    >>> filters.Bernstein([1, 0.5, 0]).response([0, 1, 2]).round(9) + 0
    array([1. , 0.5, 0. ])
    """

    def _in_basis(self, weights: Array) -> Recurrence:
        # The basis has no three-term recurrence, but is exactly a set of Chebyshev series.
        order, ranks = self._order, np.arange(self._order + 1)[:, None]
        series = exact_series(lambda t: weights @ binom.pmf(ranks, order, t), order, (0, 1))
        return Recurrence.of_chebyshev(series, self._interval)
