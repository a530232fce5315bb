"""Graphs from points, and dimensionality reduction."""

import os
import warnings
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.neighbors import radius_neighbors_graph

import graphlace as gl
from graphlace._points.space import Points, Search
from graphlace.metrics._neighborhoods import neighbor_ranks

from .data import points
from .measure import header, peak_gigabytes, race, row, timed

# Trustworthiness and continuity on digits, from Dobas, Rada and Michel.
POSTER = {
    ("cheapest", "spring", 2): (0.9182, 0.9784),
    ("cheapest", "stress", 2): (0.8728, 0.9661),
    ("spanning", "stress", 2): (0.9875, 0.9859),
    ("cheapest", "stress", 10): (0.9949, 0.9937),
    ("spanning", "stress", 10): (0.9951, 0.9867),
}


def reduce(X: Any, n_components: int = 2, **options: Any) -> Any:
    return gl.GraphReducer(n_components, **{"random_state": 0} | options).fit_transform(X)


def poster_measure(X: Any, Y: Any) -> tuple[float, float]:
    """The poster's variant of the two measures, which scores higher than the standard one."""
    n, high, low = len(X), Points.read(X, "euclidean"), Points.read(Y, "euclidean")
    excess = [(neighbor_ranks(*pair, 5) - 6).clip(0).sum() for pair in ((low, high), (high, low))]
    return 1 - excess[0] / (6 * (n - 1) * (n - 7)), 1 - excess[1] / (6 * (n - 1) * (n - 7))


def standard_measure(X: Any, Y: Any) -> tuple[float, float]:
    return gl.metrics.trustworthiness(X, Y), gl.metrics.continuity(X, Y)


def distance_correlation(X: Any, Y: Any) -> float:
    """Spearman's, over all pairs of 1,000 random points."""
    sample = np.random.default_rng(0).choice(len(X), min(len(X), 1000), replace=False)
    return spearmanr(pdist(X[sample]), pdist(Y[sample])).statistic


def swiss_roll_correlation(n: int) -> float:
    """Pearson's, of the stress layout's distances with those on the unrolled sheet."""
    X, turn = make_swiss_roll(n, random_state=0)
    flat = np.column_stack([(turn * np.hypot(1, turn) + np.arcsinh(turn)) / 2, X[:, 1]])
    return np.corrcoef(pdist(flat[:1000]), pdist(reduce(X, layout="stress")[:1000]))[0, 1]


def clusters(n: int, dims: int = 50) -> Any:
    """Thirty clusters, each spread over its own twelve directions, with noise in all of them."""
    rng = np.random.default_rng(0)
    X = 0.3 * rng.standard_normal((n, dims), np.float32)
    for members in np.array_split(rng.permutation(n), 30):
        directions = rng.normal(size=(12, dims)) / np.sqrt(12)
        X[members] += rng.normal(size=(len(members), 12)) @ directions + rng.normal(size=dims)
    return X


def _pair(scores: tuple[float, float]) -> str:
    return f"{scores[0]:.4f} / {scores[1]:.4f}"


def builders() -> None:
    """Seconds, beside quitefastmst plus the faster radius search of SciPy and scikit-learn."""
    from quitefastmst import mst_euclid

    rng = np.random.default_rng(0)
    inputs = {
        "uniform 100,000×3": rng.random((100_000, 3)),
        "uniform 20,000×64": rng.random((20_000, 64)),
        "clusters 20,000×64": clusters(20_000, 64).astype(float),
        "uniform 30,000×8": rng.random((30_000, 8)),
    }
    header("Points", "Tree", "quitefastmst", "Ratio", "Cheapest", "Peers", "Ratio", "Edges")
    for name, X in inputs.items():
        lengths = gl.spanning_tree(X).lengths
        assert np.isclose(lengths.sum() / 2, mst_euclid(X)[0].sum())
        radius = lengths.max()
        contenders = {
            "tree": partial(gl.spanning_tree, X),
            "peer": partial(mst_euclid, X),
            "cheapest": partial(gl.cheapest_graph, X),
            "scikit-learn": partial(radius_neighbors_graph, X, radius, mode="distance", n_jobs=-1),
        }
        if X.shape[1] < 10:
            contenders["cKDTree"] = lambda X=X, r=radius: cKDTree(X).query_pairs(
                r, output_type="ndarray"
            )
        tree, peer, cheapest, *searches = race(contenders, 3).values()
        both, edges = peer + min(searches), gl.cheapest_graph(X).n_edges
        row(
            name,
            tree,
            peer,
            f"{peer / tree:.1f}×",
            cheapest,
            both,
            f"{both / cheapest:.1f}×",
            f"{edges:,}",
        )


def poster() -> None:
    """The poster's table on digits, by its measure. BENCH_NETWORKX=1 adds NetworkX's 2-D times."""
    X = points("digits")
    header("Graph", "Layout", "Dimensions", "Poster", "graphlace", "Seconds", "NetworkX")
    for (graph, layout, dims), published in POSTER.items():
        call = partial(reduce, X, dims, graph=graph, layout=layout)
        seconds = race({"": call}, 3)[""]
        peer = _networkx(X, graph, layout) if dims == 2 and os.environ.get("BENCH_NETWORKX") else ""
        row(graph, layout, dims, _pair(published), _pair(poster_measure(X, call())), seconds, peer)
    for dims, published in {2: (0.8591, 0.9646), 10: (0.9979, 0.9990)}.items():
        seconds, Y = timed(partial(PCA(dims).fit_transform, X))
        row("PCA", "", dims, _pair(published), _pair(poster_measure(X, Y)), seconds, "")
    for dims, published in {2: (0.9913, 0.9927), 10: (0.9961, 0.9944)}.items():
        seconds, Y = timed(partial(reduce, X, dims))
        row(
            "neighbors",
            "auto",
            dims,
            f"{_pair(published)} (UMAP)",
            _pair(poster_measure(X, Y)),
            seconds,
            "",
        )
    for n in (2000, 20_000):
        print(f"\nSwiss roll of {n:,} points, stress: correlation {swiss_roll_correlation(n):.4f}")


def _networkx(X: Any, kind: str, layout: str) -> float:
    import networkx as nx

    graph = (gl.cheapest_graph if kind == "cheapest" else gl.spanning_tree)(X)
    if layout == "spring":
        return timed(
            partial(nx.spring_layout, nx.from_scipy_sparse_array(graph.adjacency), seed=0)
        )[0]
    return timed(partial(nx.kamada_kawai_layout, nx.from_scipy_sparse_array(graph.lengths)))[0]


def peers() -> None:
    """Defaults in 2-D, on all cores and warmed up, by the standard measures with 5 neighbours."""
    with warnings.catch_warnings(action="ignore"):
        import openTSNE
        import pacmap
        import umap

        methods = {
            "graphlace": reduce,
            "UMAP": lambda X: umap.UMAP().fit_transform(X),
            "PaCMAP": lambda X: pacmap.PaCMAP().fit_transform(X),
            "openTSNE": lambda X: np.asarray(openTSNE.TSNE(n_jobs=-1, random_state=0).fit(X)),
        }
        for name, method in methods.items():
            for n in (300, 5000) if name == "UMAP" else (300,):  # it has a path for each size
                method(clusters(n, 8))
        header("Data", "Method", "Seconds", "Trustworthiness / continuity", "Distance correlation")
        for data in ("digits", "MNIST", "letter", "mammoth"):
            X = points(data)
            for name, method in methods.items():
                seconds, Y = timed(partial(method, X))
                row(data, name, seconds, _pair(standard_measure(X, Y)), distance_correlation(X, Y))


def million() -> None:
    """A million generated points in 50 dimensions. Memory is beyond their own 0.2 GB."""
    X, model = clusters(1_000_000), gl.GraphReducer(random_state=0, verbose=True)
    seconds, memory = timed(partial(peak_gigabytes, partial(model.fit, X)))
    sample, adjacency = np.arange(0, len(X), 997), model.graph_.adjacency
    truth = Search(*(Points.read(rows, "euclidean") for rows in (X, X[sample])))
    neighbors = truth.nearest(model.n_neighbors + 1)[0][:, 1:]
    recall = np.mean(adjacency[sample[:, None], neighbors].toarray() > 0)
    trust = gl.metrics.trustworthiness(X, model.embedding_, n_samples=300)
    header("Seconds", "Peak GB", "Recall", "Trustworthiness")
    row(seconds, memory, float(recall), trust)


BENCHMARKS = (builders, poster, peers, million)
