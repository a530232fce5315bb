"""Chebyshev series of functions on an interval."""

from collections.abc import Callable

import numpy as np
from scipy.fft import dct

from .._types import Array
from ._recurrence import centre_and_radius

Response = Callable[[Array], Array]
Interval = tuple[float, float]

MAX_ORDER = 2**15
_POINTS_PER_TERM = 8  # a smooth error is then at most 2% higher between the points


def chebyshev_points(interval: Interval, order: int) -> Array:
    """The order + 1 extrema of that order's polynomial, from the top of the interval down."""
    centre, radius = centre_and_radius(interval)
    return (centre + radius * np.cos(np.linspace(0, np.pi, order + 1))).clip(*interval)


def from_values(values: Array) -> Array:
    """The series that takes these values, along the last axis, at the Chebyshev points."""
    series = dct(values, type=1) / (values.shape[-1] - 1)
    series[..., [0, -1]] /= 2
    return series


def exact_series(polynomial: Response, order: int, interval: Interval) -> Array:
    return from_values(polynomial(chebyshev_points(interval, max(order, 1))))[..., : order + 1]


def shortest_series(func: Response, interval: Interval, tol: float) -> Array | None:
    """About the shortest series within `tol` of the function, or None if all are too long."""
    n_points, target = 4096, 0.95 * tol
    while n_points <= _POINTS_PER_TERM * MAX_ORDER:
        values = func(chebyshev_points(interval, n_points))
        series = from_values(values)
        low, high = -1, n_points // _POINTS_PER_TERM
        if _errors(series[: high + 1], values).max() > target:
            n_points *= 2
            continue
        while high - low > 1:
            middle = (low + high) // 2
            is_enough = _errors(series[: middle + 1], values).max() <= target
            low, high = (low, middle) if is_enough else (middle, high)
        series = series[: high + 1]
        worst = np.pi / n_points * _errors(series, values).argmax()
        peak = _peak_error(series, func, interval, worst, np.pi / n_points)
        if peak <= tol:
            return series
        target *= 0.95 * tol / peak
    return None


def _errors(series: Array, values: Array) -> Array:
    """At the Chebyshev points of the values."""
    halves = np.zeros(len(values))
    halves[: len(series)] = series / 2
    halves[0] = series[0]
    return abs(dct(halves, type=1) - values)


def _peak_error(
    series: Array, func: Response, interval: Interval, angle: float, step: float
) -> float:
    """The largest error near cos(angle). At a kink, it lies between the points of any grid."""
    centre, radius = centre_and_radius(interval)
    for _ in range(6):
        angles = angle + step * np.linspace(-1, 1, 17)
        found = (np.cos(np.outer(angles, np.arange(len(series)))) * series).sum(axis=1)
        errors = abs(found - func((centre + radius * np.cos(angles)).clip(*interval)))
        angle, step = angles[errors.argmax()], step / 8
    return float(errors.max())


def largest_gain(func: Response, interval: Interval) -> float:
    return float(abs(func(chebyshev_points(interval, 512))).max())
