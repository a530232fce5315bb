"""Build graphs from data, filter signals on them and embed them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import datasets, filters, metrics
    from ._glasso import (
        GraphicalLasso,
        GraphicalLassoCV,
        graphical_lasso,
        graphical_lasso_path,
        sparsify,
    )
    from ._graph import Graph
    from ._layout import layout
    from ._points import cheapest_graph, neighbor_graph, spanning_tree
    from ._recommender import PrecisionRecommender
    from ._reducer import GraphReducer
    from ._runtime import show_config
    from .hill import HILL

__all__ = [
    "HILL",
    "Graph",
    "GraphReducer",
    "GraphicalLasso",
    "GraphicalLassoCV",
    "PrecisionRecommender",
    "cheapest_graph",
    "datasets",
    "filters",
    "graphical_lasso",
    "graphical_lasso_path",
    "layout",
    "metrics",
    "neighbor_graph",
    "show_config",
    "spanning_tree",
    "sparsify",
]

# Names load on first use, since importing SciPy and scikit-learn takes a second.
_HOMES = {
    "PrecisionRecommender": "._recommender",
    "GraphicalLasso": "._glasso",
    "GraphicalLassoCV": "._glasso",
    "graphical_lasso": "._glasso",
    "graphical_lasso_path": "._glasso",
    "sparsify": "._glasso",
    "Graph": "._graph",
    "HILL": ".hill",
    "GraphReducer": "._reducer",
    "cheapest_graph": "._points",
    "layout": "._layout",
    "neighbor_graph": "._points",
    "show_config": "._runtime",
    "spanning_tree": "._points",
}
_EXTRAS = ("distributed", "nn", "plot")  # not in __all__, since their packages may be missing


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    if name in __all__ or name in _EXTRAS:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
