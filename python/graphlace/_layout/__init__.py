"""Positions for the nodes of any graph."""

from .components import layout

__all__ = ["layout"]
