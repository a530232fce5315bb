"""Polynomials as the three-term recurrences that the core runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._runtime import require_memory
from .._types import Array
from ._operator import Operator


@dataclass
class Tally:
    """The work of one application, added up over its parts."""

    products: int = 0
    factorised_solves: int = 0
    residual: float = 0.0


class Recurrence(NamedTuple):
    """With P_0 = 1 and (a, b, c) = steps[k], P_{k+1}(x) = (a x + b) P_k(x) + c P_{k-1}(x).

    Each row of `weights` is one polynomial's coefficients in that basis.
    """

    steps: Array
    weights: Array

    @classmethod
    def of_powers(cls, weights: Array) -> "Recurrence":
        weights = np.ascontiguousarray(np.atleast_2d(weights))
        return cls(np.tile([1.0, 0, 0], (weights.shape[1] - 1, 1)), weights)

    @classmethod
    def of_chebyshev(cls, weights: Array, interval: tuple[float, float]) -> "Recurrence":
        weights = np.ascontiguousarray(np.atleast_2d(weights))
        steps = np.tile([2.0, 0, -1], (weights.shape[1] - 1, 1))
        steps[:1] = 1, 0, 0
        centre, radius = centre_and_radius(interval)
        return cls(steps, weights).substitute(-centre / radius, 1 / radius)

    def substitute(self, shift: float, slope: float) -> "Recurrence":
        """The same polynomials of shift + slope x."""
        a, b, c = self.steps.T
        return self._replace(steps=np.column_stack([a * slope, b + a * shift, c]))

    def evaluate(self, points: Array) -> Array:
        """Each polynomial at the points."""
        before, term = np.zeros_like(points), np.ones_like(points)
        total = np.multiply.outer(self.weights[:, 0], term)
        for (a, b, c), weights in zip(self.steps, self.weights.T[1:], strict=True):
            before, term = term, (a * points + b) * term + c * before
            total = total + np.multiply.outer(weights, term)
        return total

    @property
    def is_powers(self) -> bool:
        return bool((self.steps == (1, 0, 0)).all())

    def powers(self) -> Array:
        """The first polynomial's coefficients by ascending power."""
        return self.weights[0] if self.is_powers else power_series(lambda x: self.evaluate(x)[0])

    def run(
        self,
        operator: Operator,
        signal: Array,
        tally: Tally,
        probe: tuple[Array, Array] | None = None,
    ) -> Array:
        """Each polynomial of the operator times the signal, stacked.

        `probe` is another signal and a matrix of zeros, whose row k then adds up to that signal's
        inner product with term k.
        """
        count = len(self.weights)
        if count > 1:
            remedy = "Use fewer filters or columns at a time."
            require_memory(2.0 * count * signal.nbytes, f"A stack of {count} signals", remedy)
        out = np.empty((count, *signal.shape), signal.dtype)
        outputs = [out[k] for k in range(count)]
        _core.run_recurrence(signal, *self._on(operator, signal), self.weights, outputs, probe)
        tally.products += len(self.steps)
        return out

    def sum_terms(self, operator: Operator, signals: list[Array]) -> Array:
        """The sum of each term of the operator times its own signal. The weights play no part."""
        out = np.empty(signals[0].shape, signals[0].dtype)
        _core.sum_recurrence(out, *self._on(operator, out), signals)
        return out

    def _on(self, operator: Operator, signal: Array) -> tuple[Any, Array]:
        """The operator's kernel as the core takes it, and the steps in terms of that."""
        steps = self.steps
        if (operator._shift, operator._slope) != (0, 1):
            steps = self.substitute(operator._shift, operator._slope).steps
        form = operator._kernel.form(signal.dtype, work=len(steps) * (1 + signal.shape[1] / 4))
        return (*form, operator._scales), steps


def power_series(polynomial: Callable[[Array], Array]) -> Array:
    """The coefficients of a function that only adds and multiplies, found by calling it on x."""
    x = np.empty(1, object)
    x[0] = np.polynomial.Polynomial([0, 1])
    return (polynomial(x)[0] + 0 * x[0]).coef


def centre_and_radius(interval: tuple[float, float]) -> tuple[float, float]:
    """A single point, as for a graph with no edges, gets a small interval around it."""
    low, high = interval
    return (low + high) / 2, (high - low) / 2 or 1e-9 * max(1, abs(low))
