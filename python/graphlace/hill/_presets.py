"""What both presets take and give."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._types import Array, Csr, DType
from ._admm import Penalty
from ._attribute_views import BalancedView, CosineView
from ._block import Block
from ._factors import DenseFactor, Factor, Similarity, SparseFactor
from ._link_views import Links, LinkView, PenaltyWeights


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, checked. None leaves the choice to the preset."""

    n_components: int
    preset: str
    lam: float | None
    rho: float | None
    max_iter: int
    tol: float | None
    attribute_weights: list[float]
    link_weight: float | None
    direction_weight: float
    dtype: DType
    seed: int


@dataclass(frozen=True)
class Encoding:
    """How a node's attributes and links become its rows of the problem."""

    attribute_views: Sequence[CosineView | BalancedView]
    link_views: list[LinkView]
    penalty_weights: PenaltyWeights


@dataclass
class Problem:
    """A block's rows of what ADMM minimises, and where it starts."""

    encoding: Encoding
    similarity: Similarity  # the attributes' factors, and then one for each link view
    links: Csr
    penalty: Penalty
    start: Array
    # Where the start is a linear map of the links to a few nodes: those nodes' columns, the map.
    hub_start: tuple[Array, Array] | None = None


def attribute_factors(parts: list[Csr | Array], block: Block) -> list[Factor]:
    return [SparseFactor(p, block) if isinstance(p, Csr) else DenseFactor(p, block) for p in parts]


def fit_link_views(
    links: Links, mean_weight: float | None, settings: Settings, block: Block
) -> tuple[list[LinkView], list[Factor]]:
    """The views of the links and their factors, whose weights add up to one."""
    one_way = settings.direction_weight / 2 if links.directed else 0
    shares = {"either": 1 - 2 * one_way, "outgoing": one_way, "incoming": one_way}
    views: list[LinkView] = []
    factors: list[Factor] = []
    for kind, share in shares.items():
        if share > 0:
            views.append(LinkView(kind, mean_weight, block, settings.dtype))
            factors.append(views[-1].fit(links, block))
            factors[-1].weight = share
    return views, factors


def scale_factors(factors: list[Factor], scale: float) -> list[Factor]:
    for factor in factors:
        factor.weight *= scale
    return factors
