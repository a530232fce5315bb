"""Embeds new nodes against the fitted ones, which do not move."""

from itertools import islice

import numpy as np

from .. import _core
from .._attributes import Table
from .._linalg import product
from .._types import Array, Csr
from ._admm import FixedCopy, iterate
from ._factors import expand
from ._growing import Additions, Growing
from ._link_views import Links
from ._presets import Problem, Settings

_SOLVE_ITERATIONS = 3


class Stream:
    """What a fit leaves for new nodes.

    The paper's few iterations end far from a fixed point, so a new node replays them. Otherwise it
    solves its own row's problem against the last fixed copy.
    """

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        history: list[FixedCopy],
        replays: bool,
        directed: bool,
    ) -> None:
        self.penalty = problem.penalty
        self.directed = directed
        self._encoding = problem.encoding
        self._weights = [factor.weight for factor in problem.similarity.factors]
        self._settings = settings
        self._history = history
        self._hub_start = None
        if replays and problem.hub_start is not None:
            self._hub_start = Growing(problem.hub_start[0]), problem.hub_start[1]

    def finish(self, rows: Array) -> Array:
        """Rows of H as users get them: contiguous, and with zero columns past the rank."""
        rank = rows.shape[1]
        out = np.zeros((len(rows), self._settings.n_components), rows.dtype)
        if self._settings.preset == "balanced":
            _core.unit_rows(rows, out[:, :rank])
        else:
            _core.copy_rows(rows, out[:, :rank])
        return out

    def embed(self, links: Links, tables: list[Table], keep: bool) -> tuple[Array, Additions]:
        """The new nodes' embedding and, if `keep`, what lets later nodes link to them."""
        encoding = self._encoding
        views = zip(encoding.attribute_views, tables, strict=True)
        rows = [part for view, table in views for part in view.rows(table)]
        first_link = len(rows)
        link_rows = [view.new_rows(links) for view in encoding.link_views]
        rows += [part.rows for part in link_rows]
        weighted, additions = encoding.penalty_weights.new_rows(links.either)

        def similarity_times(fixed: FixedCopy) -> Array:
            return expand(rows, [part.rows for part in fixed.projections], self._weights)

        if self._hub_start is None:
            schedule = self._history * (2 * _SOLVE_ITERATIONS - 1)
            start = _least_squares(similarity_times(schedule[0]), schedule[0])
        else:
            schedule = self._history
            positions, to_start = self._hub_start
            hub_links = Csr(*_core.select_columns(weighted, positions.rows), len(to_start))
            start = product(hub_links, to_start)
            additions.append((positions, np.full(len(start), -1, np.int32)))

        held: list[Array] = []

        def hold(own: Array) -> tuple[FixedCopy, Array]:
            fixed = schedule[len(held)]
            held.append(own)
            return fixed, similarity_times(fixed)

        *_, last = islice(iterate(start, weighted, self.penalty, hold), (len(schedule) + 1) // 2)
        if not keep:
            return self.finish(last.rows), []

        for part in link_rows:
            additions += part.additions
        for fixed, own in zip(self._history, held[-len(self._history) :], strict=True):
            additions.append((fixed.linked, own))
            for part, projection in zip(link_rows, fixed.projections[first_link:], strict=True):
                additions.append((projection, part.project(fixed.linked.rows, own)))
        return self.finish(last.rows), additions


def _least_squares(similarity_times_z: Array, fixed: FixedCopy) -> Array:
    """The rows h that minimise |s - h Zᵀ|."""
    values = fixed.eigenvalues
    values = np.where(values > 1e-6 * values.max(initial=0), values, np.inf)
    return product(product(similarity_times_z, fixed.basis / values), fixed.basis.T)
