"""The ADMM iteration, which fitting and streaming share."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .. import _core
from .._types import Array, Csr
from ._growing import Growing


class Penalty(NamedTuple):
    lam: float
    rho: float
    min_distance: float = 0.0


class FixedCopy(NamedTuple):
    """All that a half-step needs from the copy Z that it holds fixed."""

    linked: Growing  # Z's row for each column of the links
    projections: list[Growing]  # Fᵀ Z for each factor of S
    eigenvalues: Array  # of ZᵀZ
    basis: Array


class Iterate(NamedTuple):
    rows: Array  # of H
    objective: float  # the block's share, as is the next
    squared_residual: float


def iterate(
    start: Array,
    links: Csr,
    penalty: Penalty,
    hold: Callable[[Array], tuple[FixedCopy, Array]],
) -> Iterator[Iterate]:
    """Yield H after one H step, and then after each round of a Z, a U and an H step.

    `hold(rows)` is told which rows the next half-step holds fixed. It returns that copy, and the
    block's rows of S times it.
    """

    def half_step(previous: Array, own: Array, moves_h: bool) -> Iterate:
        fixed, rows = hold(own)
        objective, residual = _core.update_rows(
            rows,
            previous,
            dual,
            links,
            own,
            fixed.linked.rows,
            fixed.basis,
            fixed.eigenvalues,
            penalty,
            moves_h,
        )
        return Iterate(rows, objective, residual)

    h = z = start
    dual = np.zeros(start.shape, start.dtype)
    del start
    while True:
        latest = half_step(h, z, moves_h=True)
        if not np.isfinite(latest.objective):
            raise OverflowError
        yield latest
        h = latest.rows
        z = half_step(z, h, moves_h=False).rows
