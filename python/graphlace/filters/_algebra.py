"""Filters made of other filters. Polynomial parts merge into one pass over the graph."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from .._types import Array
from ._chebyshev import Interval, exact_series, largest_gain
from ._filter import Filter, filter_signal
from ._graph_operators import Variable
from ._operator import Operator
from ._recurrence import Recurrence, Tally
from ._signals import with_rows_of


def in_terms_of(variable: Variable, part: Filter) -> Filter:
    if part._variable == variable:
        return part
    if part._variable.complement == variable:
        return part._inner if isinstance(part, Reflection) else Reflection(part, variable)
    raise ValueError(
        f"{part!r} is not a function of {variable.name!r} (self_loops={variable.self_loops}, "
        f"transposed={variable.transposed}). Use the same operator for both filters, or apply one "
        "after the other with f @ g."
    )


def _in_common(parts: Iterable[Filter]) -> list[Filter]:
    parts = list(parts)
    if not parts or not all(isinstance(part, Filter) for part in parts):
        raise TypeError(f"Expected one or more filters, not {parts!r}.")
    return [in_terms_of(parts[0]._variable, part) for part in parts]


def _padded(rows: Sequence[Array]) -> Array:
    length = max(map(len, rows))
    return np.array([np.pad(row, (0, length - len(row))) for row in rows])


def _stack(recurrences: Sequence[Recurrence], operator: Operator) -> Recurrence:
    """Polynomials in one basis: their own if they share it, else Chebyshev's or the powers."""
    longest = max(recurrences, key=lambda r: len(r.steps)).steps
    if all(np.array_equal(r.steps, longest[: len(r.steps)]) for r in recurrences):
        return Recurrence(longest, _padded([r.weights[0] for r in recurrences]))
    if operator.has_real_spectrum:
        series = [exact_series(r.evaluate, len(r.steps), operator.interval)[0] for r in recurrences]
        return Recurrence.of_chebyshev(_padded(series), operator.interval)
    return Recurrence.of_powers(_padded([r.powers() for r in recurrences]))


class Reflection(Filter):
    """g(1 - x), which makes a filter on S one on L = I - S, and the reverse."""

    def __init__(self, inner: Filter, variable: Variable) -> None:
        self._variable = variable
        self._inner = inner

    def _as_function_of(self, variable: Variable) -> Any:
        return Reflection(self._inner._as_function_of(variable.complement or variable), variable)

    @property
    def _order(self) -> int | None:
        return self._inner._order

    def _response(self, points: Array) -> Array:
        return self._inner._response(1 - points)

    def _recurrence(self, operator: Operator) -> Recurrence | None:
        found = self._inner._recurrence(operator._complement)
        return found and found.substitute(1, -1)

    def _approximate_series(self, interval: Interval) -> Array:
        series = self._inner._approximate_series((1 - interval[1], 1 - interval[0]))
        return series * (-1.0) ** np.arange(len(series))

    def _run(self, operator: Operator, signal: Array, tally: Tally, share: float = 1) -> Array:
        return self._inner._run(operator._complement, signal, tally, share)

    def _describe(self) -> str:
        return repr(self._inner)


class Combination(Filter):
    def __init__(self, parts: Iterable[Filter]) -> None:
        common = _in_common(parts)
        self._variable = common[0]._variable
        self._parts: list[Filter] = []
        for part in common:
            self._parts += part._parts if isinstance(part, type(self)) else [part]

    @abstractmethod
    def _merge(self, recurrences: list[Recurrence], operator: Operator) -> Recurrence: ...

    def _split(self, operator: Operator) -> tuple[Recurrence | None, list[Filter]]:
        """The polynomial parts as one, and the others."""
        found = [(part, part._recurrence(operator)) for part in self._parts]
        recurrences = [recurrence for _, recurrence in found if recurrence is not None]
        others = [part for part, recurrence in found if recurrence is None]
        if len(recurrences) > 1:
            return self._merge(recurrences, operator), others
        return next(iter(recurrences), None), others

    def _recurrence(self, operator: Operator) -> Recurrence | None:
        merged, others = self._split(operator)
        return None if others else merged

    def _share(self, operator: Operator, n_solved: int, combine: Any) -> float:
        """Each solver's share of the tolerance, so that their errors stay within it together."""
        if not operator.has_real_spectrum:
            return 1 / n_solved
        with np.errstate(all="ignore"):
            gains = [largest_gain(f._response, operator.interval) for f in (self, *self._parts)]
            ratio = np.divide(gains[0], combine(gains[1:]))
        return float(np.clip(np.nan_to_num(ratio, nan=1), 1e-3, 1)) / n_solved

    def _describe(self) -> str:
        return ", ".join(map(repr, self._parts))


class Sum(Combination):
    @property
    def _order(self) -> int | None:
        orders = [part._order for part in self._parts]
        return None if None in orders else max(order or 0 for order in orders)

    def _response(self, points: Array) -> Array:
        return reduce(np.add, (part._response(points) for part in self._parts))

    def _merge(self, recurrences: list[Recurrence], operator: Operator) -> Recurrence:
        stack = _stack(recurrences, operator)
        return stack._replace(weights=stack.weights.sum(axis=0, keepdims=True))

    def _run(self, operator: Operator, signal: Array, tally: Tally, share: float = 1) -> Array:
        merged, others = self._split(operator)
        total = None if merged is None else merged.run(operator, signal, tally)[0]
        share *= self._share(operator, 1, np.sum) if others else 1
        for part in others:
            term = part._run(operator, signal, tally, share)
            with np.errstate(over="raise"):
                total = term if total is None else np.add(total, term, out=total)
        assert total is not None
        return total


class Product(Combination):
    @property
    def _order(self) -> int | None:
        orders = [part._order for part in self._parts]
        return None if None in orders else sum(order or 0 for order in orders)

    def _response(self, points: Array) -> Array:
        return reduce(np.multiply, (part._response(points) for part in self._parts))

    def _merge(self, recurrences: list[Recurrence], operator: Operator) -> Recurrence:
        stack = _stack(recurrences, operator)
        if not operator.has_real_spectrum or stack.is_powers:
            return Recurrence.of_powers(reduce(np.convolve, (r.powers() for r in recurrences)))
        order = sum(len(r.steps) for r in recurrences)
        series = exact_series(lambda x: stack.evaluate(x).prod(axis=0), order, operator.interval)
        return Recurrence.of_chebyshev(series, operator.interval)

    def _run(self, operator: Operator, signal: Array, tally: Tally, share: float = 1) -> Array:
        merged, others = self._split(operator)
        share *= self._share(operator, len(others), np.prod) if others else 1
        for part in others:
            signal = part._run(operator, signal, tally, share)
        return signal if merged is None else merged.run(operator, signal, tally)[0]


class Bank(Sequence[Filter]):
    """Filters on one operator, applied together. The polynomial ones share a single pass.

    Examples
    --------
    >>> from graphlace import filters
    >>> bank = filters.Bank([filters.heat(t) for t in (1, 10, 100)])
    >>> bank.apply([[0, 1], [1, 0]], [1.0, 0.0]).round(3)
    array([[0.568, 0.432],
           [0.5  , 0.5  ],
           [0.5  , 0.5  ]])
    """

    def __init__(self, filters: Iterable[Filter]) -> None:
        self._filters = _in_common(filters)

    def __len__(self) -> int:
        return len(self._filters)

    def __getitem__(self, index: Any) -> Any:
        return self._filters[index]

    def apply(self, graph: Any, signal: Any, *, n_jobs: int | None = None) -> Array:
        """Each filter's result, stacked along a new first axis."""
        return filter_signal(self._filters[0]._variable, self._run, graph, signal, n_jobs).signal

    def response(self, eigenvalues: Any) -> Array:
        return np.array([part.response(eigenvalues) for part in self._filters])

    def _run(self, operator: Operator, signal: Array, tally: Tally) -> Array:
        found = [part._recurrence(operator) for part in self._filters]
        recurrences = [recurrence for recurrence in found if recurrence is not None]
        shared = _stack(recurrences, operator).run(operator, signal, tally) if recurrences else ()
        if len(shared) == len(found):
            return np.asarray(shared)
        results = iter(shared)
        pairs = zip(self._filters, found, strict=True)
        return np.array([next(results) if r else f._run(operator, signal, tally) for f, r in pairs])


class Chain:
    """``f @ g``: filters applied from right to left, each on its own operator."""

    def __init__(self, filters: Iterable[Filter]) -> None:
        self._filters = list(filters)

    def apply(self, graph: Any, signal: Any, *, n_jobs: int | None = None) -> Any:
        graph = with_rows_of(signal, graph)
        for part in reversed(self._filters):
            signal = part.apply(graph, signal, n_jobs=n_jobs)
        return signal

    def response(self, eigenvalues: Any) -> Array:
        """Defined only if the filters share an operator."""
        return Product(self._filters).response(eigenvalues)

    @property
    def T(self) -> "Chain":
        return Chain(part.T for part in reversed(self._filters))

    def __matmul__(self, first: "Filter | Chain") -> "Chain":
        if not isinstance(first, Filter | Chain):
            raise TypeError("@ joins two filters. To filter a signal, use f.apply(graph, signal).")
        return Chain(self._filters + (first._filters if isinstance(first, Chain) else [first]))

    def __repr__(self) -> str:
        return " @ ".join(map(repr, self._filters))
