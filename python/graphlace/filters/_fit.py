"""Learns a filter from input and output signals."""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev as ChebyshevSeries
from numpy.polynomial import Polynomial as PowerSeries
from numpy.polynomial.chebyshev import chebvander
from scipy.optimize import least_squares

from .._checks import check_finite, check_integer
from .._types import Array
from ._chebyshev import Interval, chebyshev_points, from_values
from ._filter import Filter
from ._graph_operators import Variable
from ._operator import Operator
from ._polynomials import Chebyshev, Polynomial
from ._rational import Rational
from ._recurrence import Recurrence, Tally, centre_and_radius
from ._signals import Signal, in_node_order, with_rows_of

_CHUNK_VALUES = 2e7  # of the features held at once
_SERIES_ORDERS = (128, 512, 2048)


def fit(
    graph: Any,
    inputs: Any,
    outputs: Any,
    order: int = 10,
    *,
    denominator_order: int = 0,
    mask: Any = None,
    operator: str = "normalized_laplacian",
    self_loops: bool = False,
) -> Filter:
    """The filter that maps the inputs to the outputs with the least squared error.

    Parameters
    ----------
    graph : Graph, Operator, sparse matrix, array or NetworkX graph
    inputs, outputs : arrays of one shape
        A row for each node. One filter serves all columns.
    order : int
        Of the polynomial, or of the numerator.
    denominator_order : int
        Above zero, the filter is a `Rational` with its poles off the spectral interval. That
        problem is not convex, so the result is the best of a few local optima.
    mask : boolean array, optional
        The nodes, or the entries, at which the outputs are known. The others may be NaN.
    operator : str
    self_loops : bool

    Returns
    -------
    A `Chebyshev` or `Rational` filter, or on a directed graph a `Polynomial`.

    Examples
    --------
    >>> import numpy as np
    >>> from graphlace import filters
    >>> path, x = np.eye(9, k=1) + np.eye(9, k=-1), np.eye(9)[0]
    >>> y = filters.tikhonov(tau=3).apply(path, x)
    >>> filters.fit(path, x, y, order=0, denominator_order=1).poles.round(4)
    array([-0.3333])
    """
    order = check_integer(order, "order", 0, 1000)
    denominator_order = check_integer(denominator_order, "denominator_order", 0, 1000)
    found = Variable.named(operator, self_loops).on(with_rows_of(inputs, graph))
    data = _Data(found, inputs, outputs, mask)
    if denominator_order:
        found._require_real_spectrum("Fitting a rational filter")
        return Rational(*_fit_ratio(data, order, denominator_order), operator, self_loops)
    if not found.has_real_spectrum:
        basis = Recurrence.of_powers(np.eye(order + 1))
        return Polynomial(_solve(*data.compress(basis)), operator, self_loops)
    basis = Recurrence.of_chebyshev(np.eye(order + 1), found.interval)
    return Chebyshev(_solve(*data.compress(basis)), operator, self_loops, interval=found.interval)


class _Data:
    def __init__(self, operator: Operator, inputs: Any, outputs: Any, mask: Any) -> None:
        self.operator = operator
        source = Signal(inputs, operator, "inputs")
        target = Signal(outputs, operator, "outputs", partial=mask is not None)
        if source.shape != target.shape or source.matrix.shape != target.matrix.shape:
            raise ValueError(
                f"inputs and outputs must have one shape and both be real or complex, but they are "
                f"{source.shape} and {target.shape}."
            )
        source.check_finite()
        known = np.ones(source.shape, bool)
        if mask is not None:
            mask = np.asarray(in_node_order(mask, operator, "mask"))
            if mask.dtype != bool or mask.shape not in (source.shape, source.shape[:1]):
                raise ValueError(
                    f"mask must be boolean, with the shape {source.shape[:1]} or {source.shape}, "
                    f"but it is {mask.shape} {mask.dtype}."
                )
            known = (known.T & mask.T).T
        if not known.any():
            raise ValueError("There are no known outputs to fit. Check mask.")
        self._known = source.spread(known)
        self._inputs = source.matrix.astype(float)
        self._outputs = check_finite(
            np.where(self._known, target.matrix, 0), "outputs", "Leave such values out with mask=."
        )

    def compress(self, basis: Recurrence) -> tuple[Array, Array]:
        """A small R and z for which |R c - z| is the error of the basis' coefficients c."""
        count = len(basis.weights)
        triangle: Any = np.empty((0, count + 1))
        step = max(1, int(_CHUNK_VALUES / count / len(self._inputs)))
        for first in range(0, self._inputs.shape[1], step):
            chunk = np.s_[:, first : first + step]
            features = basis.run(self.operator, self._inputs[chunk].copy(), Tally())
            known = self._known[chunk]
            rows = np.column_stack([features[:, known].T, self._outputs[chunk][known]])
            triangle = np.linalg.qr(np.vstack([triangle, rows]), mode="r")
        return triangle[:, :-1], triangle[:, -1]


def _solve(design: Array, target: Array) -> Array:
    lengths = np.linalg.norm(design, axis=0)
    # Features that vanish but for rounding must not be scaled up into signal.
    lengths = np.maximum(lengths, 1e-8 * lengths[0]) + 1e-300
    return np.linalg.lstsq(design / lengths, target, rcond=1e-13)[0] / lengths


def _fit_ratio(data: _Data, order: int, denominator_order: int) -> tuple[Array, Array]:
    """Stands a long Chebyshev series in for the ratio, so the search never visits the graph."""
    interval = data.operator.interval
    for length in _SERIES_ORDERS:
        design, target = data.compress(Recurrence.of_chebyshev(np.eye(length + 1), interval))
        numerator, denominator, tail = _search(design, target, order, denominator_order)
        if tail < 1e-7:
            return _as_powers(numerator, interval), _as_powers(denominator, interval)
    raise ValueError(
        "The best ratio has a pole almost on the spectrum. Lower denominator_order, or fit a "
        "polynomial."
    )


def _search(
    design: Array, target: Array, order: int, denominator_order: int
) -> tuple[Array, Array, float]:
    """Chebyshev coefficients of p and q, and the relative size of the end of p / q's series."""
    length = design.shape[1] - 1
    points = chebyshev_points((-1, 1), 2 * length)
    above, below = chebvander(points, order).T, chebvander(points, denominator_order)[:, 1:]
    target_unit = np.linalg.norm(target) or 1

    def numerator_for(free: Array) -> tuple[Array, Array, float]:
        """The best p for q = 1 + Σ free_k T_k, with the residuals and the tail."""
        q = 1 + below @ free
        if q.min() <= 0:
            return np.zeros(order + 1), np.full(len(target) + 1, 1e3), np.inf
        series = from_values(above / q).T
        features = design @ series[: length + 1]
        p = _solve(features, target)
        tail = abs(series[length:, 0]).sum() / abs(series[0, 0])
        # The last residual keeps the poles as far off as the data allow.
        return p, np.r_[(features @ p - target) / target_unit, tail], tail

    starts = [np.zeros(denominator_order)]
    for k in range(min(denominator_order, 2)):
        starts += [sign * 0.8 * np.eye(denominator_order)[k] for sign in (1, -1)]
    tight = {"xtol": 1e-14, "ftol": 1e-12, "gtol": 1e-14}
    results = [least_squares(lambda f: numerator_for(f)[1], start, **tight) for start in starts]
    best = min(results, key=lambda result: result.cost).x
    p, _, tail = numerator_for(best)
    return p, np.r_[1, best], tail


def _as_powers(series: Array, interval: Interval) -> Array:
    centre, radius = centre_and_radius(interval)
    return (
        ChebyshevSeries(series, (centre - radius, centre + radius)).convert(kind=PowerSeries).coef
    )
