"""Pictures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._checks import as_floats, check_dense
from ._glasso.solver import LassoFit
from ._graph import Graph, as_graph
from ._layout import layout
from ._linalg import random_matrix
from ._reducer import GraphReducer
from ._runtime import needing_extra
from ._types import Array
from .filters import Bank, Chebyshev, Filter, Operator, graph_operator
from .filters._algebra import Chain, Product, in_terms_of
from .filters._graph_operators import INTERVALS
from .filters._recurrence import Tally
from .filters._signals import in_node_order

with needing_extra("plot", "graphlace.plot"):
    from matplotlib import colormaps
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator

__all__ = ["convergence", "embedding", "graph", "path", "precision", "response"]

_MAX_CLASSES, _MAX_NAMES, _MAX_EDGES, _MAX_CURVES = 30, 60, 100_000, 200
_POSITIVE, _NEGATIVE, _GREY = "#b2182b", "#2166ac", "0.75"


def embedding(Y: Any, labels: Any = None, *, ax: Axes | None = None, random_state: Any = 0) -> Axes:
    """Scatter the rows, coloured by a class or a number each.

    More than two columns are first reduced by `GraphReducer`. A Series of labels is matched to a
    DataFrame by index.

    Examples
    --------
    >>> from graphlace import plot
    >>> ax = plot.embedding([[0, 0], [1, 2], [2, 1]], ["a", "b", "a"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['a', 'b']
    """
    if isinstance(Y, pd.DataFrame) and isinstance(labels, pd.Series):
        labels = labels.reindex(Y.index)
    points = check_dense(Y, "Y")
    if points.shape[1] > 2:
        points = GraphReducer(random_state=random_state).fit_transform(points)
    ax = _blank(ax)
    _scatter(ax, np.pad(points, ((0, 0), (0, 2 - points.shape[1]))), labels, "labels")
    return ax


def graph(
    graph: Any,
    signal: Any = None,
    positions: Any = None,
    *,
    ax: Axes | None = None,
    random_state: Any = 0,
) -> Axes:
    """Draw a graph with a number or a class on each node.

    `positions` are by default from `layout`. Of more than 100,000 edges, a sample is drawn.
    """
    graph = as_graph(graph)
    rows = graph_operator(graph._nodes_only(), "adjacency")
    if positions is None:
        method = "stress" if graph.n_nodes <= 3000 else "neighbor"
        linked = graph if graph._lengths is not None else Graph(abs(graph.adjacency.sign()))
        positions = layout(linked, 2, method, random_state=random_state)
    else:
        positions = check_dense(in_node_order(positions, rows, "positions"), "positions")
    if positions.shape[1] != 2:
        raise ValueError(f"positions must have two columns, not {positions.shape[1]}.")
    ax, edges = _blank(ax), graph.edges
    edges = edges[np.random.default_rng(0).permutation(len(edges))[:_MAX_EDGES]]
    width = np.clip(20 / np.sqrt(1 + len(edges)), 0.15, 1)
    _draw_edges(ax, positions[edges], colors=_GREY, linewidths=width)
    signal = None if signal is None else in_node_order(signal, rows, "signal", partial=True)
    _scatter(ax, positions, signal, "signal")
    _name_nodes(ax, graph, positions)
    return ax


def response(filters: Any, graph: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the gains of a filter, or of a list, a `Bank` or a dict of named ones.

    With a graph, the density of its eigenvalues is shaded behind them.
    """
    several = isinstance(filters, Bank | list | tuple)
    named = (
        filters
        if isinstance(filters, Mapping)
        else dict(enumerate(filters if several else [filters]))
    )
    parts = Bank(Product(f._filters) if isinstance(f, Chain) else f for f in named.values())
    variable = parts[0]._variable
    operator = None if graph is None else variable.on(graph)
    interval = _interval(parts[0], operator)
    ax, points = _axes(ax), np.linspace(*interval, 1000)
    lines = [ax.plot(points, in_terms_of(variable, part).response(points))[0] for part in parts]
    loops = " with self loops" * variable.self_loops
    ax.set(xlabel=f"Eigenvalue of the {variable.name.replace('_', ' ')}{loops}", ylabel="Gain")
    if len(named) > 1 or isinstance(filters, Mapping):
        _legend(ax, lines, list(named))
    if operator is not None and interval[0] < interval[1]:
        density = _spectral_density(operator, interval, points[1:-1])
        # Its height is in the axes' own units, so that it leaves the gains' scale alone.
        heights = 0.35 * np.minimum(1, density / np.quantile(density, 0.98))
        ax.fill_between(
            points[1:-1], heights, color="0.88", lw=0, zorder=0, transform=ax.get_xaxis_transform()
        )
    return ax


def precision(
    model: Any, labels: Any = None, *, ax: Axes | None = None, random_state: Any = 0
) -> Axes:
    """Draw the partial correlations of a fitted lasso, a `LassoFit` or a signed graph.

    Red is positive and blue negative, wider is stronger, and `labels` colour the variables.
    """
    found = as_graph(
        model.graph if isinstance(model, LassoFit) else getattr(model, "graph_", model)
    )
    strengths = Graph(abs(found.adjacency))
    is_small = found.n_nodes <= _MAX_NAMES
    method = "stress" if is_small else "spring"
    if is_small:  # even spacing leaves room for the names
        strengths = Graph(strengths.adjacency.power(0.25))
    ax, positions = _blank(ax), layout(strengths, 2, method, random_state=random_state)
    order = np.argsort(abs(found.weights))[-_MAX_EDGES:]
    weights = found.weights[order]
    sizes = abs(weights) / abs(weights).max(initial=1e-300)
    colors = np.where(weights > 0, _POSITIVE, _NEGATIVE)
    widest = 5 if is_small else 2
    if len(weights):
        lines = {
            "colors": colors,
            "linewidths": widest * (0.08 + sizes),
            "alpha": 0.15 + 0.75 * sizes,
        }
        _draw_edges(ax, positions[found.edges[order]], **lines)
    if labels is None:
        keys = [Line2D([], [], color=color) for color in (_POSITIVE, _NEGATIVE)]
        _legend(ax, keys, ["positive", "negative"], title="Partial correlation", outside=True)
    else:
        labels = in_node_order(labels, graph_operator(found._nodes_only()), "labels", True)
    _scatter(ax, positions, labels, "labels")
    _name_nodes(ax, found, positions)
    return ax


def path(fits: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each pair's partial correlation along a `graphical_lasso_path`, for up to 200 pairs.

    For a fitted `GraphicalLassoCV`, draw each penalty's score and the one chosen.
    """
    ax = _axes(ax)
    ax.set(xscale="log", xlabel="alpha")
    if hasattr(fits, "cv_results_"):
        alphas, mean, spread = (
            fits.cv_results_[k] for k in ("alphas", "mean_test_score", "std_test_score")
        )
        ax.errorbar(
            alphas, np.where(np.isfinite(mean), mean, np.nan), spread, fmt="o-", ecolor=_GREY
        )
        _legend(ax, [ax.axvline(fits.alpha_, color="0.3", ls="--")], [f"chosen: {fits.alpha_:.3g}"])
        ax.set_ylabel("Score")
        return ax
    if (
        not isinstance(fits, list | tuple)
        or not fits
        or not all(isinstance(f, LassoFit) for f in fits)
    ):
        raise TypeError("fits must be from graphical_lasso_path, or a fitted GraphicalLassoCV.")
    fits = sorted(fits, key=lambda fit: fit.alpha)
    ever = Graph(sum(abs(fit.graph.adjacency) for fit in fits))
    pairs = ever.edges[np.argsort(-ever.weights)[:_MAX_CURVES]]
    ax.axhline(0, color=_GREY, lw=0.8)
    ax.set_ylabel("Partial correlation")
    if len(pairs):
        curves = np.array([fit.graph.adjacency[tuple(pairs.T)] for fit in fits])
        alphas = [fit.alpha for fit in fits]
        for curve in curves.T[8:]:
            ax.plot(alphas, curve, color=_GREY, lw=0.7)
        names = [" – ".join(map(str, pair)) for pair in fits[0].graph.nodes[pairs[:8]]]
        _legend(ax, ax.plot(alphas, curves[:, :8]), names, outside=True)
    return ax


def convergence(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the progress of a fitted `HILL` or `NodeClassifier`."""
    if hasattr(model, "residual_"):
        gaps = model.objective_ - model.objective_.min()
        curves = {
            "residual": model.residual_,
            "objective's excess": gaps / (abs(model.objective_.min()) or 1),
        }
        step = "Iteration"
    elif hasattr(model, "loss_curve_"):
        curves = {"training loss": model.loss_curve_, "validation loss": model.validation_curve_}
        step = "Epoch"
    else:
        raise TypeError(f"model must be a fitted HILL or NodeClassifier, not {model!r}.")
    ax = _axes(ax)
    for name, values in curves.items():
        style = "o-" if len(values) < 40 else "-"
        ax.plot(np.arange(len(values)) + 1, np.where(values > 0, values, np.nan), style, label=name)
    is_log = step == "Iteration" and any((values > 0).any() for values in curves.values())
    ax.set(xlabel=step, yscale="log" if is_log else "linear")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _blank(ax: Axes | None) -> Axes:
    ax = _axes(ax)
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def _draw_edges(ax: Axes, ends: Array, **style: Any) -> None:
    ax.add_collection(LineCollection(list(ends), zorder=1, rasterized=len(ends) > 5000, **style))


def _scatter(ax: Axes, points: Array, values: Any, name: str) -> None:
    n = len(points)
    style: dict[str, Any] = {
        "s": np.clip(12_000 / max(n, 1), 1, 70),
        "lw": 0,
        "zorder": 2,
        "rasterized": n > 5000,
    }
    if values is None:
        ax.scatter(points[:, 0], points[:, 1], color="0.25", **style)
        return
    if np.shape(values) not in ((n,), (n, 1)):
        raise ValueError(f"{name} must have {n} values, but its shape is {np.shape(values)}.")
    series = pd.Series(np.ravel(values) if np.ndim(values) > 1 else values).infer_objects()
    order = np.random.default_rng(0).permutation(n)  # so that no class hides the others
    x, y = points[order].T
    counts = series.value_counts()
    is_whole = series.dtype.kind in "iuf" and (series.dropna() % 1 == 0).all()
    if series.dtype.kind in "iuf" and not (is_whole and len(counts) <= min(_MAX_CLASSES, n / 2)):
        numbers = as_floats(series.to_numpy(float, na_value=np.nan), name)
        low, high = series.min(), series.max()
        is_signed = min(-low, high) > 0.2 * max(-low, high)
        limits: Any = {"vmin": min(low, -high), "vmax": max(-low, high)} if is_signed else {}
        colors = colormaps["coolwarm" if is_signed else "viridis"].with_extremes(bad=_GREY)
        dots = ax.scatter(
            x, y, c=numbers[order], cmap=colors, plotnonfinite=True, **limits, **style
        )
        ax.figure.colorbar(dots, ax=ax, shrink=0.7)
        return
    classes = sorted(counts.index[:_MAX_CLASSES], key=lambda c: (isinstance(c, str), c))
    tab20: Any = colormaps["tab20"]
    palette = np.vstack(
        [tab20(np.r_[0:20:2, 1:20:2]), colormaps["tab20b"](np.r_[0:20:2]), [0.85, 0.85, 0.85, 1]]
    )
    codes = pd.Index(classes, dtype=object).get_indexer(series.astype(object))
    ax.scatter(x, y, c=palette[codes[order]], **style)
    shown = [*range(len(classes)), *[-1] * bool((codes < 0).any())]
    keys = [Line2D([], [], marker="o", ls="", color=tuple(palette[k])) for k in shown]
    _legend(ax, keys, [*classes, "other"][: len(keys)], outside=True, ncols=1 + (len(keys) > 16))


def _legend(ax: Axes, keys: Any, names: list[Any], outside: bool = False, **options: Any) -> None:
    """Names stay text: none is read as a formula, or hidden for a leading underscore."""
    place: Any = {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if outside else {}
    legend = ax.legend(keys, ["-"] * len(keys), frameon=False, fontsize="small", **place, **options)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=str(name), parse_math=False)


def _name_nodes(ax: Axes, graph: Graph, positions: Array) -> None:
    for name, place in (
        zip(graph.nodes, positions, strict=True) if graph.n_nodes <= _MAX_NAMES else ()
    ):
        ax.annotate(
            str(name),
            place,
            (0, 6),
            textcoords="offset points",
            ha="center",
            fontsize="small",
            parse_math=False,
        )
    ax.margins(0.08)


def _interval(filter: Filter, operator: Operator | None) -> tuple[float, float]:
    if operator is not None:
        operator._require_real_spectrum("A plot over the spectrum")
    fixed = (
        None
        if isinstance(operator, Operator) and operator._graph is None
        else INTERVALS[filter.operator]
    )
    found = fixed or (operator._tight_interval if operator else getattr(filter, "interval", None))
    if found is None:
        raise ValueError(f"The eigenvalues of {filter.operator!r} depend on the graph. Pass it.")
    return found


def _spectral_density(operator: Operator, interval: tuple[float, float], points: Array) -> Array:
    """The kernel polynomial method: Chebyshev moments of random signals, with Jackson's damping."""
    order, size = 100, operator._kernel.size
    probes = np.sign(random_matrix(size, max(4, min(128, 10**6 // size)), np.dtype(float), 0))
    moments, series = (
        np.zeros((order + 1, probes.shape[1])),
        Chebyshev(np.zeros(order + 1), interval=interval),
    )
    series._own.run(operator._with(_scales=None), probes, Tally(), (probes, moments))
    angles, step = np.arange(order + 1) * np.pi / (order + 2), np.pi / (order + 2)
    damping = (np.pi - angles) * np.cos(angles) + step * np.sin(angles) / np.tan(step)
    weights = moments.sum(axis=1) * damping * np.where(angles > 0, 2, 1)
    found = Chebyshev(weights, interval=interval).response(points)
    return found.clip(0) / np.sqrt((points - interval[0]) * (interval[1] - points))
