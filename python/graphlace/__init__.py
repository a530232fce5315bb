"""Build graphs from data, filter signals on them and embed them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import datasets, filters, metrics
    from . import distributed as distributed
    from . import nn as nn
    from . import plot as plot
    from ._attributes import SparseFrame
    from ._files import (
        read_attributes,
        read_edges,
        read_ratings,
        read_table,
        write_edges,
        write_embedding,
    )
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
    from ._saving import load, save
    from .hill import HILL

__all__ = [
    "HILL",
    "Graph",
    "GraphReducer",
    "GraphicalLasso",
    "GraphicalLassoCV",
    "PrecisionRecommender",
    "SparseFrame",
    "cheapest_graph",
    "datasets",
    "filters",
    "graphical_lasso",
    "graphical_lasso_path",
    "layout",
    "load",
    "metrics",
    "neighbor_graph",
    "read_attributes",
    "read_edges",
    "read_ratings",
    "read_table",
    "save",
    "show_config",
    "spanning_tree",
    "sparsify",
    "write_edges",
    "write_embedding",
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
    "SparseFrame": "._attributes",
    "read_edges": "._files",
    "read_attributes": "._files",
    "read_table": "._files",
    "read_ratings": "._files",
    "write_edges": "._files",
    "write_embedding": "._files",
    "save": "._saving",
    "load": "._saving",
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
