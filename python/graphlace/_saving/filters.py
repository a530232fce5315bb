"""Filters are stored as their constructors' arguments, which check them again."""

from functools import partial
from typing import Any

from ..filters import _catalogue
from ..filters._graph_operators import INTERVALS
from ..filters._response import ResponseFilter, composed

_FUNCTIONS: dict[str, Any] = {
    "heat": _catalogue._heat,
    "detail": _catalogue._detail,
    "wave": _catalogue._wave,
    "window": _catalogue._window,
    "composed": composed,
}


def rebuild(kind: Any, fields: dict[str, Any]) -> Any:
    variable = fields.pop("variable")
    return kind(**fields)._as_function_of(variable)


def function_of(filter: ResponseFilter) -> dict[str, Any]:
    func = filter._func
    for name, known in _FUNCTIONS.items():
        if isinstance(func, partial) and func.func is known:
            return {"function": name, "arguments": func.args}
    interval = INTERVALS[filter.operator]
    if interval is None:
        raise TypeError(
            f"A file cannot hold the function {func!r}, and on {filter.operator!r} its "
            "approximation "
            "depends on the graph. Save f.approximation(graph)."
        )
    return {"approximation": filter._require(interval)}


def response(kind: Any, fields: dict[str, Any]) -> Any:
    if "approximation" in fields:
        return fields["approximation"]._as_function_of(fields["variable"])
    func = partial(_FUNCTIONS[fields.pop("function")], *fields.pop("arguments"))
    return rebuild(kind, fields | {"func": func})
