"""Measures of how good an embedding is, and of whether attributes are worth embedding."""

from ._classification import ClassificationScores, node_classification
from ._correlation import AttributeCorrelation, attribute_correlation
from ._links import EdgeSplit, link_auc, link_prediction, split_edges
from ._neighborhoods import continuity, trustworthiness

__all__ = [
    "AttributeCorrelation",
    "ClassificationScores",
    "EdgeSplit",
    "attribute_correlation",
    "continuity",
    "link_auc",
    "link_prediction",
    "node_classification",
    "split_edges",
    "trustworthiness",
]
