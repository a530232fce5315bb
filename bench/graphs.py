"""Generated graphs of three shapes. Their ids are shuffled, so that the order gives no help."""

from functools import cache
from typing import Any

import numpy as np

import graphlace as gl


def power_law(n: int, rng: np.random.Generator) -> Any:
    """Chung and Lu's model with exponent 2.5."""
    return (rng.random((7 * n, 2)) ** 3 * n).astype(np.int64)


def community(n: int, rng: np.random.Generator) -> Any:
    """Groups of 1,000 nodes, with a tenth of the links placed at random."""
    sources = rng.integers(n, size=7 * n)
    within = (sources // 1000 * 1000 + rng.integers(1000, size=7 * n)) % n
    return np.column_stack(
        [sources, np.where(rng.random(7 * n) < 0.9, within, rng.permutation(sources))]
    )


def mesh(n: int, rng: np.random.Generator) -> Any:
    """A square grid of triangles."""
    side = int(n**0.5)
    grid = np.arange(side * side).reshape(side, side)
    pairs = (grid[:, :-1], grid[:, 1:]), (grid[:-1], grid[1:]), (grid[:-1, :-1], grid[1:, 1:])
    return np.vstack([np.column_stack([a.ravel(), b.ravel()]) for a, b in pairs])


SHAPES = {"power law": power_law, "community": community, "mesh": mesh}


@cache
def adjacency(shape: str, n: int = 200_000) -> Any:
    rng = np.random.default_rng(0)
    edges = rng.permutation(n)[SHAPES[shape](n, rng)]
    return gl.Graph.from_edges(edges[np.not_equal(*edges.T)], nodes=range(n)).adjacency
