"""Trainable graph networks. PyTorch learns, and the core does every product with the graph."""

from .. import _core
from .._runtime import needing_extra

with needing_extra("torch", "graphlace.nn"):
    import torch  # noqa: F401

from ._classifier import NodeClassifier
from ._features import Dropout, Linear, SparseRows
from ._functions import propagate
from ._layers import (
    FilterConv,
    FixedFilter,
    PolynomialConv,
    PolynomialFilter,
    RationalFilter,
    Sequential,
)
from ._networks import make_network
from ._recommender import VNNRecommender

__all__ = [
    "Dropout",
    "FilterConv",
    "FixedFilter",
    "Linear",
    "NodeClassifier",
    "PolynomialConv",
    "PolynomialFilter",
    "RationalFilter",
    "Sequential",
    "SparseRows",
    "VNNRecommender",
    "make_network",
    "propagate",
]

_core.share_host_threads()
