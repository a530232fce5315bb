"""What the default preset measures about each view of the nodes, without labels."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._linalg import eigenpairs, product
from .._types import Array, Csr
from ._block import Block
from ._factors import Factor, Similarity, expand
from ._spectrum import OVERSAMPLING, nystrom_root, principal_axes

_MIN_WIDTH = 64  # a narrower sketch loses weak directions among those of the noise


class Sketch(NamedTuple):
    """The leading directions of one view's similarity."""

    root: Array
    scatter: Array  # of the root's columns about their means
    scale: float  # the weight that gives a node unit variance in them; 0 for an empty view
    rank: float  # how many equal directions would spread the variance as evenly


class Agreement(NamedTuple):
    correlation: float  # the mean cosine of linked nodes' centred attributes, less chance
    z_score: float  # the same in standard errors of randomly placed links


def sketch_view(factors: list[Factor], d: int, seed: int, block: Block) -> Sketch:
    similarity = Similarity(factors)
    sample = similarity.sample(max(d + OVERSAMPLING, _MIN_WIDTH), seed)
    root = nystrom_root(similarity, sample, block)
    gram = block.cross(root, root)
    if not gram.any():
        return Sketch(root, gram, 0.0, 0.0)
    sums = block.cross(np.ones((len(root), 1), root.dtype), root)
    # The mean tells no two nodes apart. A little of it stays, in case it is all there is.
    scatter = gram - 0.99 * sums.T * sums / block.n_nodes
    # Counting all nodes would let a view that covers a few of them outweigh the rest.
    covered = block.sum(np.array([np.count_nonzero(np.einsum("ij,ij->i", root, root))]))[0]
    variance = scatter.trace()
    return Sketch(root, scatter, covered / variance, variance**2 / (scatter**2).sum())


def peak_over_noise(factors: list[Factor], sketch: Sketch, block: Block) -> float:
    """A view's largest variance, over Marchenko and Pastur's bound for independent columns."""
    entries = [f.rows.values[None] if isinstance(f.rows, Csr) else f.rows for f in factors]
    trace = block.sum(np.array([sum(np.einsum("ij,ij", e, e, dtype=float) for e in entries)]))[0]
    n_columns = sum(factor.rows.shape[1] for factor in factors)
    bound = trace * (block.n_nodes**-0.5 + n_columns**-0.5) ** 2
    return eigenpairs(sketch.scatter, sketch.root.dtype)[0][0] / bound


def link_agreement(roots: list[Array], weights: list[float], links: Csr, block: Block) -> Agreement:
    root = roots[0]
    if len(roots) > 1:
        _, maps = principal_axes(roots, weights, max(r.shape[1] for r in roots), block)
        root = expand(roots, maps, [1] * len(roots))
    degrees = _core.row_sums(links)
    sums = degrees.sum(), (degrees**2).sum(), (links.values**2).sum(dtype=float)
    total, squared_degrees, squared_weights = block.sum(np.array(sums))

    def mean_over_links(rows: Array) -> Array:
        return block.cross(degrees.astype(rows.dtype)[:, None], rows)[0] / total

    unit = _core.empty(len(root), root.shape[1], root.dtype)
    _core.unit_rows(root, unit, mean_over_links(root).astype(root.dtype))
    cosines = np.einsum("ij,ij->i", unit, product(links, block.fetch(unit)))
    # Chance is the mean cosine of two different nodes, each drawn in proportion to its degree.
    chance = (mean_over_links(unit) ** 2).sum() - squared_degrees / total**2
    correlation = block.sum(np.array([cosines.sum(dtype=float)]))[0] / total - chance
    deviation = np.sqrt((block.cross(unit, unit) ** 2).sum()) / block.n_nodes
    error = deviation * np.sqrt(2 * squared_weights) / total
    return Agreement(correlation, correlation / error if error else 0.0)
