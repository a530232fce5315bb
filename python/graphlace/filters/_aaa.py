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
_REFINEMENTS = 8


def rational_approximation(func: Response, interval: Interval, tol: float) -> Sum | None:
    """A filter within `tol` of the function, or None if none was found.

    AAA places the poles; least squares then gives their residues, as real sections.
    """
    samples, checks = chebyshev_points(interval, 600), chebyshev_points(interval, 2**14)
    # Functions such as a square root change fastest at the very ends.
    offsets = (interval[1] - interval[0]) * np.logspace(-16, -3, 40)
    samples = np.unique(np.r_[samples, interval[0] + offsets, interval[1] - offsets])
    for _ in range(_REFINEMENTS):
        values = func(samples)
        scale = abs(values).max() or 1
        with warnings.catch_warnings(action="ignore"):  # the error is checked below
            poles = AAA(samples, values, rtol=0.1 * tol / scale, max_terms=_MAX_TERMS).poles()
        width = interval[1] - interval[0]
        poles = poles[np.isfinite(poles) & (poles.imag > -1e-15 * width)]
        poles = np.where(abs(poles.imag) <= 1e-15 * width, poles.real, poles)
        gaps = abs(poles - poles.real.clip(*interval)) / (width or 1)
        between = samples[:-1, None] + np.diff(samples)[:, None] * [0.25, 0.5, 0.75]
        points = np.unique(np.r_[checks, between.ravel(), poles.real.clip(*interval)])
        # A pole right beside the interval is hard to solve with, and is often only rounding.
        for clearance in (1e-5, 2e-13):
            found = _fit_residues(poles[gaps > clearance], samples, values, tol)
            errors = abs(found._response(points) - func(points))
            if errors.max() <= 0.5 * tol:  # the solvers get the other half
                return found
        bad = points[errors > 0.25 * tol]
        samples = np.union1d(samples, bad[:: 1 + len(bad) // 200])
    return None


def _fit_residues(poles: Array, samples: Array, values: Array, tol: float) -> Sum:
    columns = [np.ones(len(samples))]
    for pole in poles:
        fraction = 1 / (samples - pole)
        columns += [fraction.real, fraction.imag] if pole.imag else [fraction.real]
    basis = np.array(columns).T
    peaks = abs(basis).max(axis=0)
    fitted = np.linalg.lstsq(basis / peaks, values, rcond=None)[0]
    # The sections' errors add up in proportion to their gains.
    solver_tol = 0.5 * tol / max(abs(fitted).sum(), tol)
    weights = iter(fitted / peaks)
    constant, sections = next(weights), []
    for pole in poles:
        real = next(weights)
        numerator = [next(weights) * pole.imag - real * pole.real, real] if pole.imag else [real]
        sections.append(Section(numerator, pole, solver_tol, "auto"))
    return _Fractions([Polynomial([constant], "normalized_laplacian"), *sections])


class _Fractions(Sum):
    """A sum whose sections' tolerances already allow for one another."""

    def _share(self, *_: object) -> float:
        return 1.0
