"""Rating prediction from precision graphs of users and items."""

from .linear import PrecisionRecommender

__all__ = ["PrecisionRecommender"]
