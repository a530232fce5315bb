"""The only ways in which the code for a block of rows reaches the other rows."""

from .. import _core
from .._types import Array


class Block:
    """The whole graph as one block, for which both exchanges are free.

    A subclass can run the same driver on one of several blocks of consecutive nodes. That block's
    link matrices then have a column for each node that it fetches, in the order of the nodes and
    with its own among them.
    """

    def __init__(self, n_nodes: int) -> None:
        self.n_nodes = n_nodes  # in all blocks
        self.first_node = 0
        self.first_column = 0  # the column of first_node
        self.number = 0
        self.n_blocks = 1

    def sum(self, small: Array) -> Array:
        """The sum of an array over all blocks."""
        return small

    def fetch(self, rows: Array) -> Array:
        """Given this block's rows of an array, the rows for its link matrices' columns."""
        return rows

    def cross(self, left: Array, right: Array) -> Array:
        """`left.T @ right` over all blocks."""
        return self.sum(_core.cross_product(left, right))
