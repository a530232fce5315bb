"""Trainable networks: accuracy, the speed of an epoch, and the two posters' experiments."""

import multiprocessing
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.metrics import roc_auc_score, root_mean_squared_error

import graphlace as gl
from graphlace import nn
from graphlace.nn._classifier import make_optimiser, train_once

from . import data, graphs
from .glasso import random_split
from .measure import header, peak_gigabytes, race, row, timed
from .reduction import poster_measure, reduce

PUBLISHED = {
    "gcn": {"Cora": 81.5, "Citeseer": 70.3, "Pubmed": 79.0},
    "appnp": {"Cora": 83.7, "Citeseer": 71.5, "Pubmed": 79.3},
}
FAMILIES = {
    "No graph": ["mlp"],
    "Linear": ["gcn", "sage", "gin"],
    "Polynomial": ["sgc", "appnp", "chebnet", "gprgnn", "bernnet", "jacobiconv"],
    "Rational": ["arma", "rationalnet"],
}
SAGE_POSTER = {2: (0.8462, 0.9530), 10: (0.9611, 0.9774)}
HIDDEN, EPOCHS = 64, 5


def planetoid_accuracy(network: str, name: str, seed: int) -> float:
    (adjacency, X, y), split = data.planetoid(name)
    model = nn.NodeClassifier(network, random_state=seed)
    predicted = model.fit(adjacency, X, y, split["train"], split["val"]).predict()
    return 100 * (predicted == y)[split["test"]].mean()


def planetoid() -> None:
    """Test accuracy on the public splits, over ten seeds, and seconds a fit."""
    header("Network", "Graph", "Published", "graphlace", "Seconds")
    for network, figures in PUBLISHED.items():
        for name, published in figures.items():
            runs = [timed(partial(planetoid_accuracy, network, name, seed)) for seed in range(10)]
            seconds, scores = np.transpose(runs)
            found = f"{scores.mean():.1f} ± {scores.std():.1f}"
            row(network, name, f"{published}", found, f"{seconds.mean():.1f}")


def heterophily() -> None:
    """Test accuracy and seconds a fit over the ten published splits; for minesweeper also AUC."""
    header("Filter", "Network", "Chameleon", "Seconds", "Minesweeper", "AUC", "Seconds")
    files = [data.arrays(name) for name in ("chameleon_filtered", "minesweeper")]
    for family, names in FAMILIES.items():
        for name in names:
            first, second = (
                np.mean([_score_split(name, file, k) for k in range(10)], axis=0) for file in files
            )
            row(family, name, *(f"{value:.1f}" for value in (*first[::2], *second)))


def _score_split(name: str, file: dict[str, Any], split: int) -> tuple[float, float, float]:
    y = file["node_labels"]
    graph = gl.Graph.from_edges(file["edges"], nodes=range(len(y)))
    train, validation, test = (file[f"{part}_masks"][split] for part in ("train", "val", "test"))
    fit = nn.NodeClassifier(name, random_state=split).fit
    seconds, model = timed(partial(fit, graph, file["node_features"], y, train, validation))
    area = roc_auc_score(y[test] == 1, model.predict_proba()[test, 1])
    return 100 * (model.predict() == y)[test].mean(), 100 * area, seconds


def _task(name: str) -> tuple[Any, Any, Any, Any]:
    """The adjacency, the attributes, the training rows and their classes."""
    if name == "Pubmed":
        (adjacency, X, y), split = data.planetoid(name)
        return adjacency.astype("f4"), X.astype("f4"), split["train"], y[split["train"]]
    rng, n = np.random.default_rng(0), 170_000
    X = rng.standard_normal((n, 128), np.float32)
    return graphs.adjacency("power law", n), X, np.arange(n // 2), rng.integers(40, size=n // 2)


def epoch_of(task: str, name: str, library: str) -> Callable[[], None]:
    """One training epoch of the same network, in graphlace or in PyG."""
    adjacency, X, rows, targets = _task(task)
    sizes = X.shape[1], HIDDEN, int(targets.max()) + 1
    if library == "graphlace":
        network, graph = nn.make_network(name, sizes[0], sizes[2]), gl.Graph(adjacency)
        x = nn.SparseRows(X) if sp.issparse(X) else torch.from_numpy(X)
    else:
        from .nn_peers import prepare

        network, x, graph = prepare(name, sizes, X, adjacency, library == "PyG, our dropout")
    optimiser = make_optimiser(network.children(), 0.01, 5e-4)
    labels = (torch.from_numpy(part).long() for part in (rows, targets))
    return partial(train_once, network, optimiser, x, graph, *labels)


def _repeat(call: Callable[[], None]) -> None:
    for _ in range(EPOCHS):
        call()


def _peak(*case: str) -> float:
    warnings.simplefilter("ignore")
    return peak_gigabytes(partial(_repeat, epoch_of(*case)))


def epoch() -> None:
    """Milliseconds and peak megabytes of a training epoch, with 64 hidden units and dropout."""
    libraries = "graphlace", "PyG", "PyG, our dropout"
    header("Graph", "Network", "graphlace", "PyG", "Ratio", libraries[2], "Ratio", "MB", "PyG's MB")
    for task in ("Pubmed", "170,000 nodes"):
        for name in ("appnp", "chebnet", "gcn"):
            with warnings.catch_warnings(action="ignore"):
                calls = {k: partial(_repeat, epoch_of(task, name, k)) for k in libraries}
                ours, *peers = (1000 * seconds / EPOCHS for seconds in race(calls, 3).values())
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                peaks = [pool.apply(_peak, (task, name, library)) for library in libraries[:2]]
            cells = [cell for peer in peers for cell in (f"{peer:.1f}", f"{peer / ours:.1f}×")]
            row(task, name, f"{ours:.1f}", *cells, *(f"{1000 * peak:.0f}" for peak in peaks))


def recommender() -> None:
    """Validation and test RMSE, and seconds to fit."""
    splits = {
        "MovieLens u1": (data.ratings("ml-100k/u1.base"), data.ratings("ml-100k/u1.test")),
        "ml-latest-small": random_split("ml-latest-small/ratings.csv", 0),
        "Jester": random_split("jester5k/ratings.tsv", 0),
    }
    header("Data", "Model", "Validation", "Test", "Seconds")
    for name, (train, (pairs, ratings)) in splits.items():
        for label, model in {
            "Linear": gl.PrecisionRecommender(random_state=0),
            "VNN": nn.VNNRecommender(random_state=0),
        }.items():
            seconds, _ = timed(partial(model.fit, *train))
            errors = model.validation_rmse_, root_mean_squared_error(ratings, model.predict(pairs))
            row(name, label, *(f"{error:.4f}" for error in errors), f"{seconds:.1f}")


def sparsity() -> None:
    """The poster's experiment, drawn to sparsity.png. Jester is cut to its first 1,000 users."""
    from matplotlib.figure import Figure

    levels, titles = (0, 0.5, 0.8, 0.95, 0.99), ("Train RMSE", "Test RMSE", "Seconds to train")
    figure = Figure((11, 6), layout="constrained")
    header("Data", "Leak", "Edges dropped", "Edges", *titles)
    sources = {"MovieLens": "ml-100k/u.data", "Jester": "jester5k/ratings.tsv"}
    for (name, source), axes in zip(sources.items(), figure.subplots(2, 3), strict=True):
        parts = random_split(source, 0)
        last = np.unique(parts[0][0][:, 0])[:1000].max()
        train, test = ((p[p[:, 0] <= last], r[p[:, 0] <= last]) for p, r in parts)
        for leak in (True, False):
            results = []
            for level in levels:
                options = {"sparsity": level, "leak_free": not leak, "penalty": 0.8}
                model = nn.VNNRecommender("paper", **options, random_state=0)
                seconds, _ = timed(partial(model.fit, *train))
                error = root_mean_squared_error(test[1], model.predict(test[0]))
                results.append((model.training_rmse_, error, seconds))
                graph = model.graphs_["user ratings"]
                edges = f"{graph.n_edges - graph.n_nodes:,}"
                row(name, "yes" if leak else "no", f"{level:.0%}", edges, *results[-1])
            for ax, values, title in zip(axes, np.transpose(results), titles, strict=True):
                label = "graph has seen the masked ratings" if leak else "graph has not"
                ax.plot([f"{level:.0%}" for level in levels], values, "o-", label=label)
                ax.set(title=f"{name}: {title}", xlabel="Edges dropped")
        axes[2].set_ylim(bottom=0)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig("sparsity.png", dpi=90)


def sage() -> None:
    """GraphSAGE on the cheapest graph of digits, by the poster's measure."""
    X = data.points("digits")
    header("Dimensions", "Poster", "graphlace", "Seconds")
    for dims, published in SAGE_POSTER.items():
        seconds, Y = timed(partial(reduce, X, dims, graph="cheapest", layout="sage"))
        cells = ("{:.4f} / {:.4f}".format(*pair) for pair in (published, poster_measure(X, Y)))
        row(dims, *cells, f"{seconds:.1f}")


BENCHMARKS = (planetoid, heterophily, epoch, recommender, sparsity, sage)
