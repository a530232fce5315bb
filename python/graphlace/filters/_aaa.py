"""Rational approximation of a function on an interval, as a sum of sections."""

import warnings

import numpy as np
from scipy.interpolate import AAA

from .._types import Array
from ._algebra import Sum
from ._chebyshev import Interval, Response, chebyshev_points
from ._polynomials import Polynomial
from ._rational import Section

_MAX_TERMS = 80
_MAX_POLES = 200
_REFINEMENTS = 4
_NEAREST = 2e-13  # of the interval's width: a pole that is closer is only rounding


def rational_approximation(func: Response, interval: Interval, tol: float) -> Sum | None:
    """A filter within `tol` of the function, or None if none was found.

    AAA places the poles; least squares then gives their residues, as real sections.
    """
    width = interval[1] - interval[0]
    # Functions such as a square root change fastest at the very ends.
    offsets = width * np.logspace(-16, -3, 40)
    samples = np.unique(
        np.r_[chebyshev_points(interval, 600), interval[0] + offsets, interval[1] - offsets]
    )
    for _ in range(_REFINEMENTS):
        values = func(samples)
        scale = abs(values).max() or 1
        with warnings.catch_warnings(action="ignore"):  # the error is checked below
            poles = AAA(samples, values, rtol=0.1 * tol / scale, max_terms=_MAX_TERMS).poles()
        poles = poles[np.isfinite(poles) & (poles.imag > -1e-15 * width)]
        poles = np.where(abs(poles.imag) <= 1e-15 * width, poles.real, poles)
        gaps = abs(poles - poles.real.clip(*interval)) / (width or 1)
        # A pole right beside the interval is hard to solve with, and is often only rounding.
        for clearance in (1e-5, _NEAREST):
            found = _fit_residues(poles[gaps > clearance], samples, values, tol)
            points, errors = _errors(found, func, interval, samples, poles)
            if errors.max() <= 0.5 * tol:  # the solvers get the other half
                return found
        bad = points[errors > 0.25 * tol]
        samples = np.union1d(samples, bad[:: 1 + len(bad) // 200])
    return _add_poles(func, interval, tol, poles[gaps > 1e-5], samples)


def _add_poles(
    func: Response, interval: Interval, tol: float, poles: Array, samples: Array
) -> Sum | None:
    """Add poles above the worst point, one at a time, each at the height that helps most.

    At a kink, AAA puts poles on the interval itself, or not, as rounding has it. These never do.
    """
    heights = (interval[1] - interval[0]) * np.geomspace(_NEAREST, 2, 40)
    while len(poles) < _MAX_POLES:
        values = func(samples)
        span = np.linalg.qr(_fractions(poles, samples))[0]
        residual = values - span @ (values @ span)
        if abs(residual).max() <= 0.25 * tol:
            found = _fit_residues(poles, samples, values, tol)
            points, errors = _errors(found, func, interval, samples, poles)
            if errors.max() <= 0.5 * tol:
                return found
            missed = np.setdiff1d(points[errors > 0.5 * errors.max()], samples)
            if len(missed) and len(samples) < 20_000:
                samples = np.union1d(samples, missed[:: 1 + len(missed) // 50])
                continue
        choices = samples[abs(residual).argmax()] + 1j * heights
        columns = _fractions(choices, samples)[:, 1:]
        sizes = np.linalg.norm(columns, axis=0)
        columns -= span @ (span.T @ columns)
        # The floor passes over poles that add little but large, cancelling residues.
        gains = (residual @ columns / (np.linalg.norm(columns, axis=0) + 1e-6 * sizes)) ** 2
        pole = choices[(gains[::2] + gains[1::2]).argmax()]
        poles = np.r_[poles, pole]
        around = pole.real + pole.imag * np.sinh(np.linspace(-2, 2, 13))
        samples = np.union1d(samples, around.clip(*interval))
    return None


def _errors(
    found: Sum, func: Response, interval: Interval, samples: Array, poles: Array
) -> tuple[Array, Array]:
    """Points all over the interval, and the error at each."""
    between = samples[:-1, None] + np.diff(samples)[:, None] * [0.25, 0.5, 0.75]
    points = np.r_[chebyshev_points(interval, 2**14), between.ravel(), poles.real.clip(*interval)]
    points = np.unique(points)
    errors = abs(found._response(points) - func(points))
    # At a kink the error peaks between any two points, so close in on each peak.
    peaks = np.flatnonzero((errors[1:-1] > errors[:-2]) & (errors[1:-1] > errors[2:])) + 1
    peaks = peaks[np.argsort(-errors[peaks])[:300]]
    reach = np.maximum(points[peaks + 1] - points[peaks], points[peaks] - points[peaks - 1])
    for step in (1, 1 / 8, 1 / 64):
        near = (points[peaks, None] + np.outer(step * reach, np.linspace(-1, 1, 17))).ravel()
        near = near.clip(*interval)
        there = abs(found._response(near) - func(near))
        best = there.reshape(-1, 17).argmax(axis=1) + np.arange(0, len(near), 17)
        points[peaks], errors[peaks] = near[best], there[best]
    return points, errors


def _fractions(poles: Array, samples: Array) -> Array:
    """A constant column, then one for each real pole and two for each conjugate pair."""
    columns = [np.ones(len(samples))]
    for pole in poles:
        fraction = 1 / (samples - pole)
        columns += [fraction.real, fraction.imag] if pole.imag else [fraction.real]
    return np.array(columns).T


def _fit_residues(poles: Array, samples: Array, values: Array, tol: float) -> Sum:
    basis = _fractions(poles, samples)
    peaks = abs(basis).max(axis=0)
    fitted = np.linalg.lstsq(basis / peaks, values, rcond=None)[0]
    # The sections' errors add up in proportion to their gains. Half of what they may add is shared
    # equally, since a pole that nearly touches the spectrum has a tiny gain and a poor residual.
    owners = np.repeat(np.arange(len(poles)), 1 + (poles.imag != 0))
    gains = np.maximum(np.bincount(owners, abs(fitted[1:])), tol)
    solver_tols = 0.25 * tol * (1 / max(gains.sum(), tol) + 1 / (len(poles) * gains))
    weights = iter(fitted / peaks)
    constant, sections = next(weights), []
    for pole, solver_tol in zip(poles, solver_tols, strict=True):
        real = next(weights)
        numerator = [next(weights) * pole.imag - real * pole.real, real] if pole.imag else [real]
        sections.append(Section(numerator, pole, solver_tol, "auto"))
    return _Fractions([Polynomial([constant], "normalized_laplacian"), *sections])


class _Fractions(Sum):
    """A sum whose sections' tolerances already allow for one another."""

    def _share(self, *_: object) -> float:
        return 1.0
