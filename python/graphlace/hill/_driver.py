"""Fits one block of rows. Every block runs this same code and makes the same exchanges."""

import warnings
from itertools import islice
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._attributes import Table
from .._linalg import eigenpairs
from .._runtime import Progress, recycling
from .._types import Array
from . import _balanced, _paper
from ._admm import FixedCopy, iterate
from ._block import Block
from ._growing import Growing
from ._link_views import Links
from ._presets import Settings
from ._stream import Stream

_MAX_REPLAYED_ITERATIONS = 5  # replaying keeps a copy of the embedding for every half-step


class Fit(NamedTuple):
    embedding: Array
    objectives: Array
    residuals: Array
    stream: Stream


@recycling()
def fit_block(
    links: Links,
    tables: list[Table],
    start: Array | None,
    settings: Settings,
    block: Block,
    progress: Progress,
) -> Fit:
    preset = _paper if settings.preset == "paper" else _balanced
    problem = preset.set_up(links, tables, start, settings, block)

    replays = problem.hub_start is not None and settings.max_iter <= _MAX_REPLAYED_ITERATIONS
    replays &= block.n_blocks == 1  # several blocks take no new nodes
    history: list[FixedCopy] = []

    def hold(own: Array) -> tuple[FixedCopy, Array]:
        if not replays:
            history.clear()
        linked = block.fetch(own)
        projections = problem.similarity.project(own, linked)
        spectrum = eigenpairs(block.cross(own, own), own.dtype)
        history.append(FixedCopy(Growing(linked), [*map(Growing, projections)], *spectrum))
        return history[-1], problem.similarity.expand(projections)

    objectives, residuals = [], []
    iterates = iterate(problem.start, problem.links, problem.penalty, hold)
    del problem.start
    for latest in islice(iterates, settings.max_iter):
        objective, squares = block.sum(np.array([latest.objective, latest.squared_residual]))
        objectives.append(objective)
        residuals.append(np.sqrt(squares / history[-1].eigenvalues.sum()) if squares else 0.0)
        if progress:
            progress((1 + len(objectives)) / (1 + settings.max_iter))
        if settings.tol is not None and residuals[-1] <= settings.tol:
            break

    stream = Stream(problem, settings, history, replays, links.directed)
    return Fit(stream.finish(latest.rows), np.array(objectives), np.array(residuals), stream)


def warn_if_unconverged(residuals: Array, settings: Settings) -> None:
    if settings.tol is not None and residuals[-1] > settings.tol:
        warnings.warn(
            f"HILL's residual is {residuals[-1]:.3g} after {settings.max_iter} iterations, "
            f"above tol={settings.tol:g}. Raise max_iter or rho.",
            ConvergenceWarning,
            stacklevel=3,
        )
