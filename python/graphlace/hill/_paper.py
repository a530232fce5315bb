"""The authors' set-up: cosine similarity, and a start from the best-linked nodes."""

import numpy as np

from .. import _core
from .._attributes import Table
from .._linalg import product, random_matrix
from .._types import Array, Csr
from ._admm import Penalty
from ._attribute_views import CosineView
from ._block import Block
from ._factors import Factor, Similarity, SparseFactor, expand
from ._link_views import Links, LinkView, PenaltyWeights
from ._presets import Encoding, Problem, Settings, attribute_factors, fit_link_views, scale_factors
from ._spectrum import OVERSAMPLING, nystrom_root, principal_axes

_LAM, _RHO = 0.05, 5.0
_HUBS_PER_COMPONENT = 10


def set_up(
    links: Links, tables: list[Table], start: Array | None, settings: Settings, block: Block
) -> Problem:
    views = [CosineView(table, block, settings.dtype) for table in tables]
    factors: list[Factor] = []
    for view, table, weight in zip(views, tables, settings.attribute_weights, strict=True):
        factors += scale_factors(attribute_factors(view.rows(table), block), weight)
    link_views: list[LinkView] = []
    if settings.link_weight or not tables:
        link_views, link_factors = fit_link_views(links, None, settings, block)
        factors += scale_factors(link_factors, settings.link_weight or 1)
    similarity = Similarity(factors)

    penalty_weights = PenaltyWeights(False, settings.dtype)
    weighted = penalty_weights.fit(links.either, block)
    hub_start = None
    if start is None:
        start, hub_start = _start(weighted, similarity, settings, block)
    penalty = Penalty(
        _LAM if settings.lam is None else settings.lam,
        _RHO if settings.rho is None else settings.rho,
    )
    encoding = Encoding(views, link_views, penalty_weights)
    return Problem(encoding, similarity, weighted, penalty, start, hub_start)


def _start(
    links: Csr, similarity: Similarity, settings: Settings, block: Block
) -> tuple[Array, tuple[Array, Array] | None]:
    """The top left singular vectors of the hubs' columns, and how to get them from the links."""
    d = min(settings.n_components, block.n_nodes)
    width, n_rows = d + OVERSAMPLING, links.shape[0]
    positions, n_hubs, top_degree = _choose_hubs(links, _HUBS_PER_COMPONENT * d, block)
    columns = Csr(*_core.select_columns(links, positions), n_hubs)
    unit = 1 / top_degree if top_degree else 1  # keeps the powers of large weights in range
    columns = columns._replace(values=columns.values * settings.dtype.type(unit))
    hubs, whole = SparseFactor(columns, block), Block(n_hubs)
    # The right singular vectors are short, so the iteration runs on them.
    sample = hubs.project(
        random_matrix(n_rows, width, settings.dtype, settings.seed, block.first_node)
    )
    root = nystrom_root(lambda v: hubs.project(product(columns, v)), sample, whole)
    values, (axes,) = principal_axes([root], [1], d, whole)
    to_start = product(root, axes / values)
    start = product(columns, to_start)
    if len(values) == d:
        return start, (positions, to_start * settings.dtype.type(unit))

    # Too few links to span d directions: S supplies the others, too lightly to displace any.
    root = nystrom_root(similarity, similarity.sample(width, settings.seed), block)
    roots = [start, root]
    energy = np.trace(block.cross(root, root))
    values, maps = principal_axes(roots, [1, 0.1 / energy if energy else 0], d, block)
    return expand(roots, [part / np.sqrt(values) for part in maps], [1, 1]), None


def _choose_hubs(links: Csr, count: int, block: Block) -> tuple[Array, int, float]:
    """Each column's position among the hubs or -1, their number, and the highest degree."""
    degrees = _core.row_sums(links)
    own = _largest(degrees, count)
    candidates = np.zeros((2, block.n_blocks, count))
    candidates[:, block.number, : len(own)] = degrees[own], block.first_node + own
    all_degrees, all_nodes = block.sum(candidates).reshape(2, -1)
    hubs = all_nodes[_largest(all_degrees, count)].astype(np.int64) - block.first_node
    mine = (hubs >= 0) & (hubs < len(degrees))
    positions = np.full(len(degrees), -1, np.int32)
    positions[hubs[mine]] = np.flatnonzero(mine)
    return block.fetch(positions), len(hubs), all_degrees.max()


def _largest(values: Array, count: int) -> Array:
    """The sorted positions of the largest positive values; the earlier of equal ones wins."""
    bar = np.partition(values, -count)[-count] if count < len(values) else 0
    above = np.flatnonzero((values >= bar) & (values > 0))
    return np.sort(above[np.argsort(-values[above], kind="stable")[:count]])
