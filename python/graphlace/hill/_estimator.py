"""The HILL estimator."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .. import _checks
from .._attributes import Table, align_tables, name_matrices, read_tables
from .._graph import as_graph, require_non_negative
from .._ids import IdIndex, preview
from .._runtime import fraction_done, require_memory, using_threads
from .._types import Array
from ._block import Block
from ._driver import fit_block, warn_if_unconverged
from ._growing import Growing
from ._link_views import Links
from ._new_nodes import NEGATIVE_REMEDY, Fitted, read_new_nodes
from ._presets import Settings

_ITERATIONS = {"balanced": 5, "paper": 2}


class HILL(BaseEstimator):  # type: ignore[misc]
    """Embed the nodes of a network from their links and attributes.

    Minimises ``|S - H Hᵀ|² + lam Σ w_ij |h_i - h_j|`` by ADMM, where S is the similarity of the
    nodes' side information and the sum runs over linked pairs, each way. Time and memory are
    linear in nodes, edges and attribute entries.

    Parameters
    ----------
    n_components : int
        Columns of the embedding. Those past the rank of the data are zero.
    preset : {"balanced", "paper"}
        "balanced" takes every scale from the data and returns rows of unit length. "paper" is
        the algorithm of Huang, Li, Zou and Hu, whose `lam` needs tuning for each graph.
    lam : float, optional
        How strongly linked nodes attract. By default from the data, or 0.05 for "paper".
    rho : float, optional
        ADMM's penalty; more makes shorter steps. By default from the data, or 5 for "paper".
    max_iter : int, optional
        Iterations: by default 5, or 2 for "paper", whose accuracy depends on stopping early.
    tol : float, optional
        Stop once the residual is this small, and warn if `max_iter` comes first.
    init : (n_nodes, n_components) array, optional
        The start, with rows in the order of `nodes_`. By default S's leading eigenvectors, or for
        "paper" the leading singular vectors of the best-linked nodes' columns.
    attribute_weights : sequence or dict of float, optional
        The weight in S of each attribute matrix; equal by default.
    link_weight : float, optional
        The weight in S of shared neighbours, beside the attributes. By default from how far links
        and attributes agree, or 0 for "paper". Without attributes, S is the links alone.
    direction_weight : float
        For a directed graph, the share of the links' weight that goes to shared targets and
        shared sources. At 0, direction is ignored.
    dtype : {"float32", "float64"}
    random_state : int, RandomState or Generator, optional
        One seed gives the same result on any number of threads.
    n_jobs : int, optional
        Threads; by default OpenMP's current limit.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    embedding_ : (n_nodes, n_components) array
    nodes_ : (n_nodes,) array
        The id of each row: the graph's nodes, then ids that only a DataFrame had, then those added
        by `partial_fit`.
    lam_, rho_ : float
        The values used.
    n_iter_ : int
    objective_ : (iterations,) array
        ADMM's objective ``|S - H Zᵀ|² + lam Σ w_ij |h_i - z_j|`` after each iteration, where Z is
        its copy of H, less the constant ``|S|²``, which would take quadratic time.
    residual_ : (iterations,) array
        ``|H - Z| / |Z|`` after each iteration.

    Examples
    --------
    >>> import graphlace as gl
    >>> data = gl.datasets.make_attributed_network(500, random_state=0)
    >>> model = gl.HILL(16, random_state=0)
    >>> model.fit_transform(data.graph, attributes=data.attributes).shape
    (500, 16)
    >>> model.transform([("new", 3), ("new", 8)], data.attributes[[3]], nodes=["new"]).shape
    (1, 16)
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        preset: str = "balanced",
        lam: float | None = None,
        rho: float | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        init: Any = None,
        attribute_weights: Any = None,
        link_weight: float | None = None,
        direction_weight: float = 0.5,
        dtype: Any = "float32",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.preset = preset
        self.lam = lam
        self.rho = rho
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.attribute_weights = attribute_weights
        self.link_weight = link_weight
        self.direction_weight = direction_weight
        self.dtype = dtype
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, graph: Any, y: Any = None, *, attributes: Any = None) -> Self:
        """Embed the nodes of a graph.

        Parameters
        ----------
        graph : Graph, sparse matrix, array or NetworkX graph
            Weights must not be negative. Self loops are ignored.
        y : ignored
            Labels, which a pipeline passes on. HILL never uses them.
        attributes : sparse matrix, array or DataFrame, or a list or dict of them, optional
            A row for each node. A DataFrame is matched to the nodes by its index, and its text
            and categorical columns are one-hot encoded.
        """
        if any(np.ndim(matrix) > 1 for matrix in name_matrices(y).values()):
            raise TypeError("y is ignored, but got a matrix. Pass attributes as attributes=X.")
        with self._running():
            graph = as_graph(graph)
            require_non_negative(graph._csr, "graph", NEGATIVE_REMEDY)
            named = read_tables(attributes)
            settings = self._settings(list(named))
            adjacency, nodes, tables = align_tables(graph, list(named.values()))
            start = self._check_problem(len(nodes), tables, settings)
            links = Links.of_graph(adjacency, graph.directed)
            del graph, adjacency
            with fraction_done("HILL", self.verbose) as progress:
                fit = fit_block(links, tables, start, settings, Block(len(nodes)), progress)

        # One update, so that Ctrl-C cannot leave parts of two fits.
        self.__dict__.update(
            _embedding=Growing(fit.embedding),
            _nodes=Growing(nodes),
            _index=None,
            _schemas={key: table.schema for key, table in named.items()},
            _stream=fit.stream,
            lam_=float(fit.stream.penalty.lam),
            rho_=float(fit.stream.penalty.rho),
            n_iter_=len(fit.objectives),
            objective_=fit.objectives,
            residual_=fit.residuals,
        )
        warn_if_unconverged(fit.residuals, settings)
        return self

    def fit_transform(self, graph: Any, y: Any = None, *, attributes: Any = None) -> Array:
        """`fit`, and return `embedding_`."""
        return self.fit(graph, y, attributes=attributes).embedding_

    def transform(
        self,
        links: Any,
        attributes: Any = None,
        *,
        nodes: Any = None,
        weights: Any = None,
        in_links: Any = None,
        duplicates: str = "error",
    ) -> Array:
        """Embed new nodes, each from its own attributes and its links to fitted nodes.

        Parameters
        ----------
        links : (n_new, n_fitted) matrix, pairs of ids, or None
            A matrix holds the weights of the links from the new nodes. Pairs are (source, target),
            and each joins a new node to a fitted one.
        attributes : as in `fit`
            A row for each new node.
        nodes : sequence of hashable, optional
            The new nodes' ids, in the order of the result; by default a DataFrame's index.
        weights, duplicates : as in `Graph.from_edges`
            For pairs.
        in_links : (n_new, n_fitted) matrix, optional
            With a matrix and a directed graph, the weights of the links to the new nodes.
        """
        with self._running():
            new = read_new_nodes(
                self._fitted(), links, attributes, nodes, weights, in_links, duplicates
            )
            return self._stream.embed(new.links, new.tables, keep=False)[0]

    def partial_fit(
        self,
        links: Any,
        attributes: Any = None,
        *,
        nodes: Any = None,
        weights: Any = None,
        in_links: Any = None,
        duplicates: str = "error",
    ) -> Self:
        """Embed new nodes as `transform` does, and append them so that later ones can link to them.

        Fitted nodes do not move. Without ids, each new node's id is its row number.
        """
        with self._running():
            new = read_new_nodes(
                self._fitted(), links, attributes, nodes, weights, in_links, duplicates
            )
            index, ids = self._id_index(), new.ids
            if ids is None:
                ids = len(index) + np.arange(new.links.either.shape[0])
            taken = index.find(ids) >= 0
            if taken.any():
                raise ValueError(
                    f"The ids {preview(ids[taken])} are already fitted. Pass new ones as nodes=."
                )
            embedding, additions = self._stream.embed(new.links, new.tables, keep=True)
        Growing.append_all([*additions, (self._embedding, embedding), (self._nodes, ids)])
        return self

    @property
    def embedding_(self) -> Array:
        check_is_fitted(self)
        return self._embedding.rows

    @property
    def nodes_(self) -> Array:
        check_is_fitted(self)
        nodes = self._nodes.rows
        nodes.flags.writeable = False
        return nodes

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_stream")

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with using_threads(self.n_jobs), np.errstate(over="raise", invalid="raise"):
                yield
        except (OverflowError, FloatingPointError):
            raise ValueError(
                f"HILL overflowed {self.dtype}. Rescale the edge weights, lam, rho or init, "
                "or use dtype='float64'."
            ) from None

    def _id_index(self) -> IdIndex:
        """The index of `nodes_`, brought up to date on use, since many models never need it."""
        nodes = self.nodes_
        if self._index is None:
            self._index: IdIndex | None = IdIndex(nodes)
        self._index.extend(nodes[len(self._index) :])
        return self._index

    def _fitted(self) -> Fitted:
        return Fitted(self._id_index(), self._schemas, self._stream.directed)

    def _settings(self, keys: list[Any]) -> Settings:
        def number(name: str, exclusive: bool = False) -> float | None:
            value = getattr(self, name)
            return None if value is None else _checks.check_number(value, name, exclusive=exclusive)

        preset = _checks.check_choice(self.preset, "preset", _ITERATIONS)
        max_iter = _ITERATIONS[preset] if self.max_iter is None else self.max_iter
        return Settings(
            n_components=_checks.check_integer(self.n_components, "n_components"),
            preset=preset,
            lam=number("lam"),
            rho=number("rho", exclusive=True),
            max_iter=_checks.check_integer(max_iter, "max_iter"),
            tol=number("tol"),
            attribute_weights=_attribute_weights(self.attribute_weights, keys),
            link_weight=number("link_weight"),
            direction_weight=_checks.check_number(self.direction_weight, "direction_weight", 0, 1),
            dtype=_checks.check_dtype(self.dtype),
            seed=_checks.draw_seed(self.random_state),
        )

    def _check_problem(self, n_nodes: int, tables: list[Table], settings: Settings) -> Array | None:
        """Refuse an empty or oversized problem, and return the user's start, if any."""
        d = settings.n_components
        if n_nodes == 0:
            raise ValueError("graph has no nodes.")
        require_memory(
            n_nodes * (d + 4 * min(d, n_nodes)) * settings.dtype.itemsize,
            f"Embedding {n_nodes:,} nodes in {d:,} dimensions",
            "Lower n_components.",
        )
        columns = sum(table.matrix.shape[1] for table in tables)
        require_memory(
            columns * (64 + 2 * min(d, n_nodes) * settings.dtype.itemsize),
            f"Embedding {columns:,} attributes",
            "Drop the columns that are empty.",
        )
        if self.init is None:
            return None
        start = _checks.check_dense(self.init, "init")
        if start.shape != (n_nodes, d):
            raise ValueError(f"init must have the shape {(n_nodes, d)}, not {start.shape}.")
        return start.astype(settings.dtype)


def _attribute_weights(weights: Any, keys: list[Any]) -> list[float]:
    if weights is None:
        return [1.0] * len(keys)
    named = dict(weights) if isinstance(weights, Mapping) else np.ravel(weights).tolist()
    if len(named) != len(keys) or (isinstance(named, dict) and set(named) != set(keys)):
        raise ValueError(
            f"attribute_weights must have a weight for each attribute matrix ({keys}), "
            f"but it is {weights!r}."
        )
    ordered = [named[key] for key in keys] if isinstance(named, dict) else named
    checked = [_checks.check_number(weight, "attribute_weights") for weight in ordered]
    if keys and not any(checked):
        raise ValueError("attribute_weights are all zero. To use links alone, omit attributes.")
    return checked
