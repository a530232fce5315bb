"""The default set-up, in which every scale comes from the data and none from labels."""

import numpy as np

from .. import _core
from .._attributes import Table
from .._linalg import product
from .._types import Array, Csr
from ._admm import Penalty
from ._attribute_views import BalancedView
from ._block import Block
from ._factors import Factor, Similarity, expand
from ._link_views import Links, LinkView, PenaltyWeights
from ._presets import Encoding, Problem, Settings, attribute_factors, fit_link_views, scale_factors
from ._spectrum import OVERSAMPLING, nystrom_root, principal_axes

_PASSES = 1
# The links' weight in S and the strength of the penalty, where links and attributes ...
_UNRELATED = (2.0, 1.5)  # share nothing, so that either may be the one that matters
_RELATED = (0.4, 0.8)  # agree slightly: the links then add more noise than information
_ALIKE = (0.6, 2.0)  # agree so well that a neighbour is a good guess for a node
_LINKS_ALONE = 2.0
_FULL_AGREEMENT = 0.25
_RHO = 1.0


def set_up(
    links: Links, tables: list[Table], start: Array | None, settings: Settings, block: Block
) -> Problem:
    d = min(settings.n_components, block.n_nodes)
    penalty_weights = PenaltyWeights(True, settings.dtype)
    weighted = penalty_weights.fit(links.either, block)

    views = [BalancedView(table, block, settings.dtype) for table in tables]
    factors: list[Factor] = []
    roots: list[Array] = []
    weights: list[float] = []

    def add_view(view_factors: list[Factor], weight: float) -> None:
        root, scale = _normalised_root(view_factors, d, settings.seed + len(factors), block)
        factors.extend(scale_factors(view_factors, weight * scale))
        roots.append(root)
        weights.append(weight * scale)

    total = sum(settings.attribute_weights)
    for view, table, weight in zip(views, tables, settings.attribute_weights, strict=True):
        add_view(attribute_factors(view.rows(table), block), weight / total)

    link_weight, strength = 1.0, _LINKS_ALONE
    link_views: list[LinkView] = []
    n_links = block.sum(np.array([len(weighted.values)]))[0]
    if n_links and any(weights):
        link_weight, strength = _balance(*_agreement(roots, weights, weighted, block))
    if tables and settings.link_weight is not None:
        link_weight = settings.link_weight
    if (n_links and link_weight) or not tables:
        mean_weight = block.sum(np.array([(links.either.values / max(n_links, 1)).sum()]))[0]
        link_views, link_factors = fit_link_views(links, mean_weight or None, settings, block)
        add_view(link_factors, link_weight)

    eigenvalues, maps = principal_axes(roots, weights, d, block)
    if start is None:
        spread = _spreading_rotation(len(eigenvalues))
        start = expand(roots, [product(part, spread) for part in maps], [1] * len(roots))

    # The fit resists a change to a row with a stiffness of the order of these eigenvalues.
    stiffness = eigenvalues.mean() if len(eigenvalues) else 1.0
    row_length = np.sqrt(eigenvalues.sum() / block.n_nodes)
    penalty = Penalty(
        strength * stiffness * row_length if settings.lam is None else settings.lam,
        _RHO * stiffness if settings.rho is None else settings.rho,
        min_distance=1e-3 * row_length,
    )
    encoding = Encoding(views, link_views, penalty_weights)
    return Problem(encoding, Similarity(factors), weighted, penalty, start)


def _normalised_root(factors: list[Factor], d: int, seed: int, block: Block) -> tuple[Array, float]:
    """A root of one view's similarity, and the weight that gives its rows unit variance.

    Unlike a single eigenvalue, the variance in the leading directions survives any rank.
    """
    similarity = Similarity(factors)
    root = nystrom_root(similarity, similarity.sample(d + OVERSAMPLING, seed), _PASSES, block)
    squares = np.einsum("ij,ij->i", root, root)
    n_covered, energy = block.sum(np.array([np.count_nonzero(squares), squares.sum(dtype=float)]))
    if energy == 0:
        return root, 0.0
    sums = block.cross(np.ones((len(root), 1), root.dtype), root)
    variance = max(energy - (sums**2).sum() / block.n_nodes, 0.1 * energy)
    return root, n_covered / variance


def _agreement(
    roots: list[Array], weights: list[float], links: Csr, block: Block
) -> tuple[float, float]:
    """The correlation of linked nodes' attributes, and its standard error for random links."""
    root = roots[0]
    if len(roots) > 1:
        _, maps = principal_axes(roots, weights, max(r.shape[1] for r in roots), block)
        root = expand(roots, maps, [1] * len(roots))
    degrees = _core.row_sums(links).astype(root.dtype)[:, None]
    values = links.values
    total, squares = block.sum(np.array([values.sum(dtype=float), (values**2).sum(dtype=float)]))

    def mean_over_links(rows: Array) -> Array:
        return block.cross(degrees, rows)[0] / total

    unit = _core.empty(*root.shape, root.dtype)
    _core.unit_rows(root, unit, mean_over_links(root).astype(root.dtype))
    mean = mean_over_links(unit)
    cosines = np.einsum("ij,ij->i", unit, product(links, block.fetch(unit)))
    correlation = block.sum(np.array([cosines.sum(dtype=float)]))[0] / total - (mean**2).sum()
    deviation = np.sqrt(((block.cross(unit, unit) / block.n_nodes) ** 2).sum())
    return correlation, deviation * np.sqrt(2 * squares) / total


def _balance(agreement: float, standard_error: float) -> tuple[float, float]:
    """The links' weight and the penalty's strength, changing smoothly between the three cases."""
    alike = np.clip(agreement / _FULL_AGREEMENT, 0, 1)
    related = np.interp(abs(agreement) / max(standard_error, 1e-12), (3, 6), (0, 1))
    if_related = (1 - alike) * np.array(_RELATED) + alike * np.array(_ALIKE)
    link_weight, strength = (1 - related) * np.array(_UNRELATED) + related * if_related
    return float(link_weight), float(strength)


def _spreading_rotation(size: int) -> Array:
    """The Hartley matrix, which gives every column about the same variance.

    The objective ignores rotations, but a user who standardises principal axes would raise the
    noisiest of them to the level of the best.
    """
    angles = 2 * np.pi * np.outer(np.arange(size), np.arange(size)) / max(size, 1)
    return (np.cos(angles) + np.sin(angles)) / np.sqrt(max(size, 1))
