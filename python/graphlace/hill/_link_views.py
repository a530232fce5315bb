"""How links enter HILL: as factors of S, and as the weights of the penalty."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._checks import from_scipy, to_scipy
from .._linalg import product, transpose, with_diagonal
from .._types import Array, Csr, DType
from ._attribute_views import GAIN, inverse_frequency
from ._block import Block
from ._factors import LinkFactor
from ._growing import Additions, Growing


class Links(NamedTuple):
    """Some nodes' links, without self loops. For an undirected graph the three are the same."""

    either: Csr
    outgoing: Csr
    incoming: Csr

    @classmethod
    def of_graph(cls, adjacency: Csr, directed: bool) -> "Links":
        outgoing = with_diagonal(adjacency, 0)
        return cls.of(outgoing, transpose(outgoing) if directed else outgoing)

    @classmethod
    def of(cls, outgoing: Csr, incoming: Csr) -> "Links":
        if incoming is outgoing:
            return cls(outgoing, outgoing, outgoing)
        # SciPy's operations on sorted rows cost nothing for each column.
        return cls(from_scipy(to_scipy(outgoing).maximum(to_scipy(incoming))), outgoing, incoming)

    @property
    def directed(self) -> bool:
        return self.incoming is not self.outgoing

    def rows_and_columns(self, kind: str) -> tuple[Csr, Csr]:
        """These nodes' rows of one of the three matrices, and their columns of it."""
        reverse = {"either": "either", "outgoing": "incoming", "incoming": "outgoing"}[kind]
        return getattr(self, kind), getattr(self, reverse)


class LinkView:
    """Second-order proximity: nodes are similar if their rows of one link matrix are.

    The paper's rows only get unit length. Given `mean_weight`, they are scaled like counts, and
    each linked node also counts as its own neighbour.
    """

    def __init__(self, kind: str, mean_weight: float | None, block: Block, dtype: DType) -> None:
        self._kind = kind
        self._dtype = dtype
        self._n_fitted = block.n_nodes
        self._loop = mean_weight or 0.0
        self._gains = np.array([GAIN / mean_weight]) if mean_weight else None
        self._loop_entry = np.log1p(GAIN) if mean_weight else 0.0
        self._padding = 0.0

    def fit(self, links: Links, block: Block) -> LinkFactor:
        rows, columns = links.rows_and_columns(self._kind)
        own_weights = self._column_weights_of(columns)
        if self._loop:
            counts = columns.row_lengths
            squares, total = block.sum(np.array([(counts * own_weights**2).sum(), counts.sum()]))
            self._padding = self._loop_entry**2 * squares / total
            loops = np.where(links.either.row_lengths > 0, self._loop, 0)
            symmetric = columns is rows
            rows = with_diagonal(rows, loops, block.first_column)
            columns = rows if symmetric else with_diagonal(columns, loops, block.first_column)
        self._column_weights = Growing(block.fetch(own_weights))
        weighted, own_scales = self._weigh_rows(rows, np.full(rows.shape[0], self._padding))
        self._row_scales = Growing(block.fetch(own_scales))
        return LinkFactor(weighted, self._weigh_columns(columns, own_weights), block)

    def new_rows(self, links: Links) -> "NewLinkRows":
        rows, columns = links.rows_and_columns(self._kind)
        own_weights = self._column_weights_of(columns)
        loops = self._loop_entry * own_weights * (links.either.row_lengths > 0)
        weighted, own_scales = self._weigh_rows(rows, self._padding + loops**2)
        return NewLinkRows(
            weighted,
            self._weigh_columns(columns, own_weights),
            loops * own_scales,
            [(self._column_weights, own_weights), (self._row_scales, own_scales)],
        )

    def _column_weights_of(self, columns: Csr) -> Array:
        if not self._loop:
            return np.ones(columns.shape[0])
        return inverse_frequency(
            np.minimum(columns.row_lengths + 1, self._n_fitted), self._n_fitted
        )

    def _weigh_rows(self, rows: Csr, padding: Array) -> tuple[Csr, Array]:
        values, scales = _core.weigh_rows(
            rows, self._dtype, self._gains, self._column_weights.rows, padding=padding
        )
        return rows._replace(values=values), scales

    def _weigh_columns(self, columns: Csr, own_weights: Array) -> Csr:
        values, _ = _core.weigh_rows(
            columns, self._dtype, self._gains, self._row_scales.rows, own_weights
        )
        return columns._replace(values=values)


class NewLinkRows(NamedTuple):
    """New nodes' part of a link factor F."""

    rows: Csr
    columns: Csr
    diagonal: Array
    additions: Additions

    def project(self, fitted: Array, own: Array) -> Array:
        """The new nodes' rows of Fᵀ Z, given Z's rows for the fitted nodes and for them."""
        return product(self.columns, fitted) + self.diagonal.astype(own.dtype)[:, None] * own


class PenaltyWeights:
    """The w of the penalty: the links' own weights, or w_ij / sqrt(degree_i degree_j)."""

    def __init__(self, normalise: bool, dtype: DType) -> None:
        self._normalise = normalise
        self._dtype = dtype

    def fit(self, links: Csr, block: Block) -> Csr:
        degrees = self._degrees_of(links)
        self._degrees = Growing(block.fetch(degrees))
        scales = _inverse_roots(self._degrees.rows), _inverse_roots(degrees)
        return links._replace(values=_core.weigh_rows(links, self._dtype, None, *scales)[0])

    def new_rows(self, links: Csr) -> tuple[Csr, Additions]:
        degrees = self._degrees_of(links)
        values = links.values
        if self._normalise:
            # The link counts towards the fitted node's degree too, which may have been zero.
            theirs = _inverse_roots(self._degrees.rows[links.indices] + values)
            values = values * theirs * np.repeat(_inverse_roots(degrees), links.row_lengths)
        return links._replace(values=values.astype(self._dtype)), [(self._degrees, degrees)]

    def _degrees_of(self, links: Csr) -> Array:
        return _core.row_sums(links) if self._normalise else np.ones(links.shape[0])


def _inverse_roots(degrees: Array) -> Array:
    return 1 / np.sqrt(np.where(degrees > 0, degrees, 1))
