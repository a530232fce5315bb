"""Users' own files: edge lists, attributes, tables and ratings in, and results out."""

from .readers import read_attributes, read_edges, read_ratings, read_table
from .writers import write_edges, write_embedding

__all__ = [
    "read_attributes",
    "read_edges",
    "read_ratings",
    "read_table",
    "write_edges",
    "write_embedding",
]
