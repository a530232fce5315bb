"""Graphs from points."""

from .builders import cheapest_graph, neighbor_graph, spanning_tree

__all__ = ["cheapest_graph", "neighbor_graph", "spanning_tree"]
