"""Every public call, on inputs of awkward shapes. Each case prepares a call for a size."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from matplotlib.figure import Figure

import graphlace as gl
from graphlace import filters, metrics, nn, plot
from graphlace._cli import main

from . import graphs

Call = Callable[[], Any]


class Family(NamedTuple):
    sizes: tuple[int, int, int]  # tiny, usual, and ten times that
    shapes: dict[str, Callable[[int], Any]]
    calls: dict[str, Callable[[Any], Call]]


def noise(*shape: int) -> Any:
    return np.random.default_rng(0).standard_normal(shape)


def integers(high: int, *shape: int) -> Any:
    return np.random.default_rng(0).integers(high, size=shape)


class Network:
    def __init__(self, edges: Any, n: int, columns: int = 8) -> None:
        self.edges, self.n = np.reshape(edges, (-1, 2)).astype(int), n
        self.graph = gl.Graph.from_edges(self.edges, nodes=range(n))
        self.X, self.y = noise(n, columns), integers(3, n)
        self.known = np.where(np.arange(n) % 10 < 2, self.y, -1)

    def file(self) -> str:
        pd.DataFrame(np.vstack([self.edges, [[0, 1]]])).to_csv("e.csv", index=False, header=False)
        return "e.csv"

    def fitted(self) -> gl.HILL:
        return gl.HILL(32, random_state=0).fit(self.graph, attributes=self.X)


def drawn(function: Any, *arguments: Any) -> None:
    figure = Figure()
    function(*arguments, ax=figure.subplots())
    figure.savefig("picture.png")


def saved(value: Any) -> Call:
    return lambda: (gl.save(value, "saved"), gl.load("saved"))


def table_file(X: Any) -> str:
    gl.write_embedding("t.csv", X)
    return "t.csv"


NETWORKS = Family(
    (50, 30_000, 300_000),
    {
        "power law": lambda n: Network(graphs.power_law(n, np.random.default_rng(0)), n),
        "star": lambda n: Network(np.column_stack([np.zeros(n - 1), np.arange(1, n)]), n),
        "path": lambda n: Network(np.column_stack([np.arange(n - 1), np.arange(1, n)]), n, 1),
        "no edges": lambda n: Network([], n),
        "pairs, each 20 times": lambda n: Network(np.tile(np.arange(n), 20), n),
    },
    {
        "Graph": lambda d: partial(gl.Graph, d.graph.adjacency.tocoo()),
        "from_edges": lambda d: partial(gl.Graph.from_edges, d.edges.astype(str)),
        "from_edge_index": lambda d: partial(gl.Graph.from_edge_index, d.edges.T, d.n),
        "read_edges": lambda d: partial(gl.read_edges, d.file()),
        "write_edges": lambda d: partial(gl.write_edges, "out.csv", d.graph),
        "HILL": lambda d: d.fitted,
        "HILL, paper": lambda d: partial(gl.HILL(32, preset="paper", dtype="float64").fit, d.graph),
        "HILL.partial_fit": lambda d: partial(d.fitted().partial_fit, d.graph.adjacency, d.X),
        "save and load": lambda d: saved(d.fitted()),
        "appnp": lambda d: partial(filters.appnp().apply, d.graph, d.X),
        "ppr": lambda d: partial(filters.ppr(0.01).apply, d.graph, d.X),
        "heat": lambda d: partial(filters.heat(1, operator="laplacian").apply, d.graph, d.X),
        "low_pass": lambda d: partial(filters.low_pass(0.5).apply, d.graph, d.X),
        "fit": lambda d: partial(filters.fit, d.graph, d.X, d.X[::-1], 5),
        "spectrum": lambda d: partial(filters.spectrum, d.graph, 4),
        "denoise": lambda d: partial(filters.denoise, d.graph, d.X),
        "interpolate": lambda d: partial(
            filters.interpolate, d.graph, np.where(d.known < 0, np.nan, d.y)
        ),
        "propagate_labels": lambda d: partial(filters.propagate_labels, d.graph, d.known),
        "pagerank": lambda d: partial(filters.pagerank, d.graph),
        "dirichlet_energy": lambda d: partial(filters.dirichlet_energy, d.graph, d.X),
        "normalized_cut": lambda d: partial(filters.normalized_cut, d.graph, d.y),
        "magnetic_laplacian": lambda d: partial(filters.magnetic_laplacian, d.graph),
        "attribute_correlation": lambda d: partial(metrics.attribute_correlation, d.graph, d.X),
        "link_prediction": lambda d: partial(metrics.link_prediction, gl.HILL(32), d.graph),
        "make_attributed_network": lambda d: partial(gl.datasets.make_attributed_network, d.n),
        "propagate": lambda d: partial(nn.propagate, filters.appnp(), d.graph, torch.tensor(d.X)),
        "hypergraph_laplacian": lambda d: partial(
            filters.hypergraph_laplacian, [(0, 1), *d.edges[np.not_equal(*d.edges.T)].tolist()]
        ),
        "SimplicialComplex": lambda d: partial(filters.SimplicialComplex.from_graph, d.graph),
        "layout": lambda d: partial(gl.layout, d.graph),
        "layout, stress": lambda d: partial(gl.layout, d.graph, 2, "stress"),
        "layout, spring": lambda d: partial(gl.layout, d.graph, 2, "spring"),
        "node_classification": lambda d: partial(metrics.node_classification, d.X, d.y),
        "NodeClassifier": lambda d: partial(
            nn.NodeClassifier("appnp", max_epochs=5).fit, d.graph, d.X, d.known
        ),
        "plot.graph": lambda d: partial(drawn, plot.graph, d.graph, d.y, noise(d.n, 2)),
        "plot.response": lambda d: partial(drawn, plot.response, filters.heat(), d.graph),
        "graphlace embed": lambda d: partial(main, ["embed", d.file(), "-o", "out.csv"]),
    },
)

POINTS = Family(
    (30, 5000, 50_000),
    {
        "20 columns": lambda n: noise(n, 20),
        "one column": lambda n: noise(n, 1),
        "ten distinct rows": lambda n: noise(10, 20)[integers(10, n)],
        "a grid": lambda n: np.column_stack(np.divmod(np.arange(n), 70)).astype(float),
        "10,000 columns, a tenth of the rows": lambda n: noise(max(30, n // 10), 10_000),
    },
    {
        "spanning_tree": lambda X: partial(gl.spanning_tree, X),
        "cheapest_graph": lambda X: partial(gl.cheapest_graph, X),
        "neighbor_graph": lambda X: partial(gl.neighbor_graph, X),
        "GraphReducer": lambda X: partial(gl.GraphReducer().fit, X),
        "GraphReducer, 10-D": lambda X: partial(gl.GraphReducer(10).fit, X),
        "GraphReducer.transform": lambda X: partial(gl.GraphReducer().fit(X[:2000]).transform, X),
        "trustworthiness": lambda X: partial(metrics.trustworthiness, X, X[:, :2]),
        "HILL on attributes": lambda X: partial(
            gl.HILL().fit, sp.eye_array(len(X), k=1), attributes=X
        ),
        "write_embedding": lambda X: partial(table_file, X),
        "read_table": lambda X: partial(gl.read_table, table_file(X)),
        "read_attributes": lambda X: partial(gl.read_attributes, table_file(X)),
        "plot.embedding": lambda X: partial(drawn, plot.embedding, X[:, :2], integers(5, len(X))),
        "graphlace reduce": lambda X: partial(main, ["reduce", table_file(X), "-o", "out.csv"]),
    },
)

SAMPLES = Family(
    (4, 100, 1000),
    {
        "independent": lambda p: noise(500, p),
        "a star": lambda p: noise(500, p) + noise(500, p)[:, :1],
        "a path": lambda p: (lambda X: X[:, 1:] + 0.5 * X[:, :-1])(noise(500, p + 1)),
        "duplicates": lambda p: noise(500, p // 2).repeat(2, axis=1),
    },
    {
        "GraphicalLasso": lambda X: partial(gl.GraphicalLasso(0.1).fit, X),
        "graphical_lasso_path": lambda X: partial(
            gl.graphical_lasso_path, np.corrcoef(X.T), [0.5, 0.2, 0.1]
        ),
        "GraphicalLassoCV": lambda X: partial(gl.GraphicalLassoCV().fit, X),
        "sparsify": lambda X: partial(gl.sparsify, np.cov(X.T)),
        "plot.precision": lambda X: partial(drawn, plot.precision, gl.GraphicalLasso(0.2).fit(X)),
        "graphlace glasso": lambda X: partial(main, ["glasso", table_file(X), "-o", "out.csv"]),
    },
)


def _rated(model: Any, pairs: Any) -> Call:
    return lambda: model.fit(pairs, noise(len(pairs))).predict(pairs)


def _ratings_file(pairs: Any) -> str:
    np.savetxt("r.txt", np.column_stack([pairs, integers(5, len(pairs))]), "%d")
    return "r.txt"


RATINGS = Family(
    (20, 20_000, 200_000),
    {
        "50 a user": lambda m: integers(10**9, m, 2) % [m // 50 + 2, 1000],
        "five items": lambda m: np.column_stack(np.divmod(np.arange(m), 5)),
        "one each": lambda m: np.arange(m).repeat(2).reshape(-1, 2),
    },
    {
        "PrecisionRecommender": lambda pairs: _rated(gl.PrecisionRecommender(), pairs),
        "VNNRecommender": lambda pairs: _rated(nn.VNNRecommender(), pairs),
        "read_ratings": lambda pairs: partial(gl.read_ratings, _ratings_file(pairs)),
    },
)

FAMILIES = NETWORKS, POINTS, SAMPLES, RATINGS
