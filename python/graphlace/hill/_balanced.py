"""The default set-up, in which every scale comes from the data and none from labels."""

import numpy as np

from .._attributes import Table
from .._linalg import product
from .._types import Array
from ._admm import Penalty
from ._attribute_views import BalancedView
from ._block import Block
from ._evidence import Agreement, Sketch, link_agreement, peak_over_noise, sketch_view
from ._factors import Factor, Similarity, expand
from ._link_views import Links, LinkView, PenaltyWeights
from ._presets import Encoding, Problem, Settings, attribute_factors, fit_link_views, scale_factors
from ._spectrum import principal_axes

_LINK_WEIGHT = 0.5
_LINK_WEIGHT_BESIDE_NOISE = 2.5
_FEW = 0.5  # attributes are few if they span less than this share of the links' directions
# Each pair is a ramp: attributes look like noise up to its first value, and not from its second.
_PEAK_RAMP = (1.0, 1.15)
_Z_SCORE_RAMP = (2.0, 4.0)
_TELLING_RANK = 8  # fewer columns can be independent and still matter
# The penalty grows with how well a node's neighbours predict its attributes.
_AGREEMENT_RAMP, _STRENGTH_RAMP = (0.0, 0.25), (0.8, 2.0)


def set_up(
    links: Links, tables: list[Table], start: Array | None, settings: Settings, block: Block
) -> Problem:
    d = min(settings.n_components, block.n_nodes)
    penalty_weights = PenaltyWeights(True, settings.dtype)
    weighted = penalty_weights.fit(links.either, block)
    n_links = block.sum(np.array([len(weighted.values)]))[0]

    views = [BalancedView(table, block, settings.dtype) for table in tables]
    groups = [attribute_factors(v.rows(t), block) for v, t in zip(views, tables, strict=True)]
    link_views: list[LinkView] = []
    if (n_links and settings.link_weight != 0) or not tables:
        mean_weight = block.sum(np.array([(links.either.values / max(n_links, 1)).sum()]))[0]
        link_views, link_factors = fit_link_views(links, mean_weight or None, settings, block)
        groups.append(link_factors)
    # A view has up to three factors, each of which takes a seed.
    sketches = [sketch_view(g, d, settings.seed + 3 * k, block) for k, g in enumerate(groups)]
    roots = [sketch.root for sketch in sketches]

    shares = [weight / sum(settings.attribute_weights) for weight in settings.attribute_weights]
    weights = [share * sketch.scale for share, sketch in zip(shares, sketches, strict=False)]
    strength, link_weight = _STRENGTH_RAMP[1], 1.0
    if n_links and any(weights):
        agreement = link_agreement(roots[: len(tables)], weights, weighted, block)
        noisiness = _noisiness(groups, sketches, shares, agreement, block)
        strength = np.interp(agreement.correlation, _AGREEMENT_RAMP, _STRENGTH_RAMP).item()
        strength += noisiness * (_STRENGTH_RAMP[1] - strength)
        link_weight = settings.link_weight or _link_weight(sketches, shares, noisiness)
    if link_views:
        weights.append(link_weight * sketches[-1].scale)
    factors = [f for group, w in zip(groups, weights, strict=True) for f in scale_factors(group, w)]

    eigenvalues, maps = principal_axes(roots, weights, d, block)
    if start is None:
        spread = _spreading_rotation(len(eigenvalues))
        start = expand(roots, [product(part, spread) for part in maps], [1] * len(roots))

    # The fit resists a change to a row with a stiffness of the order of these eigenvalues.
    stiffness = eigenvalues.mean() if len(eigenvalues) else 1.0
    row_length = np.sqrt(eigenvalues.sum() / block.n_nodes)
    penalty = Penalty(
        strength * stiffness * row_length if settings.lam is None else settings.lam,
        stiffness if settings.rho is None else settings.rho,
        min_distance=1e-3 * row_length,
    )
    encoding = Encoding(views, link_views, penalty_weights)
    return Problem(encoding, Similarity(factors), weighted, penalty, start)


def _noisiness(
    groups: list[list[Factor]],
    sketches: list[Sketch],
    shares: list[float],
    agreement: Agreement,
    block: Block,
) -> float:
    """The share of the attributes with no structure of their own or in common with the links."""
    flat = 0.0
    for factors, sketch, share in zip(groups, sketches, shares, strict=False):
        if sketch.scale:
            flatness = np.interp(peak_over_noise(factors, sketch, block), _PEAK_RAMP, (1, 0))
            flat += share * flatness.item() * min(1, sketch.rank / _TELLING_RANK)
    return flat * np.interp(abs(agreement.z_score), _Z_SCORE_RAMP, (1, 0)).item()


def _link_weight(sketches: list[Sketch], shares: list[float], noisiness: float) -> float:
    """The weight of the last view, the links', beside attributes whose shares add up to one."""
    # Few attributes put all their variance in few directions, each of which would drown the links.
    crowding = sum(share**2 / s.rank for s, share in zip(sketches, shares, strict=False) if s.scale)
    for_few = _LINK_WEIGHT * _FEW * sketches[-1].rank * crowding
    return max(_LINK_WEIGHT, for_few, _LINK_WEIGHT_BESIDE_NOISE * noisiness)


def _spreading_rotation(size: int) -> Array:
    """The Hartley matrix, which gives every column about the same variance.

    The objective ignores rotations, but a user who standardises principal axes would raise the
    noisiest of them to the level of the best.
    """
    angles = 2 * np.pi * np.outer(np.arange(size), np.arange(size)) / max(size, 1)
    return (np.cos(angles) + np.sin(angles)) / np.sqrt(max(size, 1))
