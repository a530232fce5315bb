"""One file format for graphs, filters and fitted models."""

from .archive import load, save

__all__ = ["load", "save"]
