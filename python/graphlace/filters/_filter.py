"""What every filter can do."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from .._checks import as_floats, check_integer
from .._runtime import using_threads
from .._types import Array
from ._graph_operators import INTERVALS, Variable
from ._operator import Operator
from ._recurrence import Recurrence, Tally
from ._signals import Signal, with_rows_of

if TYPE_CHECKING:
    from ._polynomials import Chebyshev, Polynomial


class Report(NamedTuple):
    """A filtered signal, and what it took. A solve that misses its tolerance raises instead."""

    signal: Any
    products: int  # with the operator, for each column
    factorised_solves: int
    residual: float  # the largest relative residual of any solve


def filter_signal(
    variable: Variable | None,
    run: Callable[[Operator, Array, Tally], Array],
    graph: Any,
    signal: Any,
    n_jobs: int | None,
) -> Report:
    """Check the user's arguments, call `run` on them, and give its result the signal's form.

    With no variable, the graph is the operator itself.
    """
    tally = Tally()
    with using_threads(n_jobs):
        operator = variable.on(with_rows_of(signal, graph)) if variable else graph
        checked = Signal(signal, operator, "The signal")
        try:
            result = run(operator, checked.matrix, tally)
        except (OverflowError, FloatingPointError):
            checked.check_finite()
            raise ValueError(
                f"The filtered signal overflows {checked.matrix.dtype}. Use a normalised operator "
                "or float64, or rescale the signal."
            ) from None
    return Report(checked.restore(result), tally.products, tally.factorised_solves, tally.residual)


class Filter(ABC):
    """A function g of a graph matrix M: spatially the matrix g(M), spectrally the gains g(λ).

    Filters combine: ``f + g``, ``f - g``, ``f * g``, ``2 * f``, ``1 - f`` and ``f ** k`` act on the
    responses, ``f @ g`` applies g and then f, and ``f.compose(g)`` has the response f(g(λ)).
    """

    __array_ufunc__ = None  # so that a NumPy number times a filter is a filter

    def __init__(self, operator: str, self_loops: bool) -> None:
        self._variable = Variable.named(operator, self_loops)

    @property
    def operator(self) -> str:
        return self._variable.name

    @property
    def self_loops(self) -> bool:
        return self._variable.self_loops

    def apply(self, graph: Any, signal: Any, *, n_jobs: int | None = None) -> Any:
        """Filter a signal.

        Parameters
        ----------
        graph : Graph, Operator, sparse matrix, array or NetworkX graph
            A `Graph` or an `Operator` keeps what is prepared for it.
        signal : array, sparse matrix, Series or DataFrame
            A row for each node. pandas objects are matched to the nodes by their index.
        n_jobs : int, optional
            Threads; by default OpenMP's current limit.

        Returns
        -------
        The signal's shape and precision, dense, with rows in the order of the graph's nodes.
        """
        return self.report(graph, signal, n_jobs=n_jobs).signal

    def report(self, graph: Any, signal: Any, *, n_jobs: int | None = None) -> Report:
        """`apply`, together with the products, solves and residual that it took."""
        return filter_signal(self._variable, self._run, graph, signal, n_jobs)

    def response(self, eigenvalues: Any) -> Array:
        """The gain at each eigenvalue of the filter's operator."""
        points = np.asarray(eigenvalues)
        return self._response(
            points if points.dtype.kind == "c" else as_floats(points, "eigenvalues").astype(float)
        )

    def matrix(self, graph: Any) -> Array:
        """The dense matrix g(M): row i says how much node i takes from each node."""
        operator = self._variable._replace(transposed=False).on(graph)._with(_graph=None)
        operator._require_dense_fits("The matrix of a filter", "Apply it to a few unit vectors.")
        return self.apply(operator, np.eye(operator.size))

    @property
    def T(self) -> Self:
        """The filter whose matrix is this one's (conjugate) transpose."""
        return self._as_function_of(
            self._variable._replace(transposed=not self._variable.transposed)
        )

    def on(self, operator: str) -> "Filter":
        """The same filter as a function of I minus its operator, as L in place of S = I - L."""
        from ._algebra import in_terms_of

        return in_terms_of(self._variable._replace(name=Variable.named(operator, False).name), self)

    def to_polynomial(self) -> "Polynomial":
        """The filter in powers of its operator, which on an adjacency are the weights of hops.

        Powers are ill-conditioned: expect lost digits from about order 20.
        """
        from ._polynomials import Polynomial

        return Polynomial._from_filter(self)

    def to_chebyshev(self, interval: tuple[float, float] | None = None) -> "Chebyshev":
        """The filter as a Chebyshev series, by default on its operator's fixed interval.

        A polynomial converts exactly, one from `from_response` to its `tol`, and any other to 1e-6.
        """
        from ._polynomials import Chebyshev

        return Chebyshev._from_filter(self, interval or INTERVALS[self.operator])

    def compose(self, inner: "Filter") -> "Filter":
        """The filter with the response ``self.response(inner.response(λ))`` on inner's operator."""
        from ._response import ResponseFilter, composed

        return ResponseFilter(partial(composed, self, inner))._like(inner)

    def __add__(self, other: "Filter | float") -> "Filter":
        return self._combine("Sum", other)

    def __mul__(self, other: "Filter | float") -> "Filter":
        return self._combine("Product", other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Filter":
        return self * -1

    def __sub__(self, other: "Filter | float") -> "Filter":
        return self + -other

    def __rsub__(self, other: float) -> "Filter":
        return -self + other

    def __truediv__(self, number: float) -> "Filter":
        return self * (1 / number)

    def __pow__(self, power: int) -> "Filter":
        from ._algebra import Product

        count = check_integer(power, "The power of a filter", 0, 10**4)
        return Product([self] * count) if count else self._constant(1)

    def __matmul__(self, first: "Filter") -> Any:
        from ._algebra import Chain

        return Chain([self]) @ first

    def __repr__(self) -> str:
        loops = ", self_loops=True" if self.self_loops else ""
        text = f"{type(self).__name__}({self._describe()}, operator={self.operator!r}{loops})"
        return text + ".T" * self._variable.transposed

    @abstractmethod
    def _describe(self) -> str: ...

    @abstractmethod
    def _response(self, points: Array) -> Array: ...

    @abstractmethod
    def _run(self, operator: Operator, signal: Array, tally: Tally, share: float = 1) -> Array:
        """A new matrix g(operator) @ signal. Solvers may spend `share` of their tolerance."""

    def _recurrence(self, operator: Operator) -> Recurrence | None:
        """The filter as one polynomial of this operator, if that is how it runs."""
        return None

    @property
    def _order(self) -> int | None:
        """The degree, if the filter is exactly a polynomial."""
        return None

    def _approximate_series(self, interval: tuple[float, float]) -> Array:
        from ._response import ResponseFilter

        return ResponseFilter(self._response)._approximate_series(interval)

    def _as_function_of(self, variable: Variable) -> Self:
        other = copy.copy(self)
        other._variable = variable
        return other

    def _like(self, other: "Filter") -> Self:
        return self._as_function_of(other._variable)

    def _constant(self, value: float) -> "Filter":
        from ._polynomials import Polynomial

        return Polynomial([value])._like(self)

    def _combine(self, kind: str, other: Any) -> Any:
        from . import _algebra

        if isinstance(other, Real):
            other = self._constant(float(other))
        return (
            getattr(_algebra, kind)([self, other]) if isinstance(other, Filter) else NotImplemented
        )
