"""HILL: embedding of networks together with their side information."""

from ._estimator import HILL

__all__ = ["HILL"]
