"""Rating prediction from precision graphs of users and items."""

from .estimator import PrecisionRecommender

__all__ = ["PrecisionRecommender"]
