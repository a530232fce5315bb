"""Graphs from samples: the graphical lasso."""

from .estimator import GraphicalLasso
from .selection import GraphicalLassoCV
from .solver import graphical_lasso, graphical_lasso_path
from .sparsifiers import sparsify

__all__ = [
    "GraphicalLasso",
    "GraphicalLassoCV",
    "graphical_lasso",
    "graphical_lasso_path",
    "sparsify",
]
