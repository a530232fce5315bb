"""HILL's speed and accuracy."""

import warnings
from functools import cache, partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer

import graphlace as gl

from . import hill_numpy
from .data import Network, network
from .hill_peers import PEERS
from .measure import header, peak_gigabytes, race, row, timed

NETWORKS = ("BlogCatalog", "Flickr", "Cora", "Citeseer")
AUTHORS = {"BlogCatalog": {"lam": 10**-0.6, "rho": 5}, "Flickr": {"lam": 0.0425, "rho": 4}}
FRACTIONS = (0.1, 0.25, 0.5, 1.0)
# Micro-F1 by training fraction, from Huang, Li, Zou and Hu.
PUBLISHED = {
    ("BlogCatalog", "attributes"): (0.841, 0.878, 0.913, 0.932),
    ("BlogCatalog", "stream"): (0.770, 0.822, 0.887, 0.914),
    ("BlogCatalog", "links"): (0.556, 0.628, 0.690, 0.747),
    ("Flickr", "attributes"): (0.740, 0.811, 0.854, 0.885),
    ("Flickr", "stream"): (0.568, 0.726, 0.816, 0.859),
    ("Flickr", "links"): (0.315, 0.397, 0.496, 0.626),
}
SEEDS = (10, 11, 12)  # each is one model seed and one set of folds


@cache
def generated(n_nodes: int = 249_012) -> Network:
    """By default of Yelp's size: 1.8 million edges and 45 million attribute entries."""
    graph, attributes, labels = gl.datasets.make_attributed_network(
        n_nodes, n_classes=11, mean_degree=14.4, n_attributes=20_000, words_per_node=185,
        random_state=0,
    )  # fmt: skip
    return Network(graph.adjacency, attributes, labels)


def score(data: Network, mode: str = "attributes", fraction: float = 1.0, **options: Any) -> float:
    """Micro-F1 by the paper's protocol, which embeds only the nodes that a fold uses."""
    adjacency, attributes, labels = data
    attributes = None if mode == "links" else attributes

    def embed(model: gl.HILL, train: Any, test: Any) -> tuple[Any, Any]:
        nodes = train if mode == "stream" else np.r_[train, test]
        side = None if attributes is None else attributes[nodes]
        rows = clone(model).fit(adjacency[nodes][:, nodes], attributes=side)
        if mode == "stream":
            return rows.embedding_, rows.transform(adjacency[test][:, train], attributes[test])
        return rows.embedding_[: len(train)], rows.embedding_[len(train) :]

    scores = []
    for seed in SEEDS:
        model = gl.HILL(random_state=seed, **options)
        whole = fraction == 1 and mode != "stream"
        rows = (
            model.fit_transform(adjacency, attributes=attributes)
            if whole
            else partial(embed, model)
        )
        found = gl.metrics.node_classification(
            rows, labels, train_fraction=fraction, random_state=seed
        )
        scores.append(found.micro_f1)
    return float(np.mean(scores))


def fit(data: Network, **options: Any) -> Any:
    return gl.HILL(random_state=0, **options).fit(data.adjacency, attributes=data.attributes)


def _speed(name: str, data: Network, rounds: int) -> None:
    tuned = AUTHORS.get(name, {})
    baseline = partial(hill_numpy.embed, data.adjacency, data.attributes, **tuned)
    contenders = {
        "NumPy, float64": baseline,
        "NumPy, float32": partial(baseline, dtype=np.float32),
        "paper": partial(fit, data, preset="paper", **tuned),
        "paper, 1 thread": partial(fit, data, preset="paper", n_jobs=1, **tuned),
        "default": partial(fit, data),
        "default, 1 thread": partial(fit, data, n_jobs=1),
    }
    times = race(contenders, rounds)
    for label, seconds in times.items():
        ratios = (f"{times[f'NumPy, float{bits}'] / seconds:.1f}×" for bits in (64, 32))
        memory = f"{peak_gigabytes(contenders[label]):.2f}" if data.attributes.nnz > 1e7 else ""
        row(name, label, seconds, *ratios, memory)


_SPEED_COLUMNS = "Graph", "Method", "Seconds", "Over float64", "Over float32", "Peak GB"


def speed() -> None:
    """From SciPy matrices to the embedding, d=100, beside the paper's algorithm in NumPy."""
    header(*_SPEED_COLUMNS)
    for name in AUTHORS:
        _speed(name, network(name), rounds=7)


def speed_large() -> None:
    """The same on a generated graph of Yelp's size. Memory is beyond the inputs."""
    header(*_SPEED_COLUMNS)
    _speed("Yelp-sized", generated(), rounds=3)


def streaming() -> None:
    """Milliseconds for one new node, as the fitted graph grows: the median of 200."""
    header("Fitted nodes", "transform", "partial_fit")
    for n_nodes in (2_500, 25_000, 249_012):
        data = generated(n_nodes)
        model = fit(data)
        cells = []
        for method in (model.transform, model.partial_fit):
            calls = [
                partial(
                    method,
                    [(-1 - k, j) for j in range(k, k + 14)],
                    data.attributes[[k]],
                    nodes=[-1 - k],
                )
                for k in range(200)
            ]
            cells.append(1e3 * float(np.median([timed(call)[0] for call in calls])))
        row(f"{n_nodes:,}", *cells)


def paper_table() -> None:
    """Micro-F1 by the share of training nodes, d=100, beside the published figures."""
    header("Graph", "Input", "Method", *(f"{fraction:.0%}" for fraction in FRACTIONS))
    for (name, mode), published in PUBLISHED.items():
        data = network(name)
        row(name, mode, "published", *published)
        paper = {"preset": "paper", **AUTHORS[name]}
        row("", "", "paper", *(score(data, mode, fraction, **paper) for fraction in FRACTIONS))
        row("", "", "default", *(score(data, mode, fraction) for fraction in FRACTIONS))


def side_information() -> None:
    """The default's micro-F1 with other inputs and settings, d=100."""
    names = (*NETWORKS, "Pubmed", "Chameleon")
    graphs = [network(name) for name in names]
    rng = np.random.default_rng(0)

    def replaced(make: Any) -> list[float]:
        return [score(data._replace(attributes=make(data.attributes))) for data in graphs]

    def latent(counts: Any) -> Any:
        return TruncatedSVD(256, random_state=0).fit_transform(
            TfidfTransformer().fit_transform(counts)
        )

    header("", *names)
    row("Links and attributes", *map(score, graphs))
    row("The same, 30 iterations", *(score(data, max_iter=30) for data in graphs))
    row("The same, paper preset", *(score(data, preset="paper") for data in graphs))
    row(
        "Attributes alone",
        *(score(g._replace(adjacency=sp.csr_array(g.adjacency.shape))) for g in graphs),
    )
    row("Links alone", *(score(data, "links") for data in graphs))
    for width in (10, 300):
        row(
            f"Links and {width} columns of noise",
            *replaced(lambda x, w=width: rng.normal(size=(x.shape[0], w))),
        )
    row("Links and shuffled attributes", *replaced(lambda x: x[rng.permutation(x.shape[0])]))
    row("Links and 256 dense signed columns", *replaced(latent))
    auc = partial(gl.metrics.link_prediction, gl.HILL(random_state=0))
    row("Link prediction, AUC", *(auc(data.adjacency, data.attributes) for data in graphs))


def direction() -> None:
    """Micro-F1 on the citation graphs with their links' directions."""
    header("Graph", "Input", "Symmetrised", "Directed", "Out- and in-links only")
    for name in ("Cora", "Citeseer"):
        data = network(name, directed=True)
        for mode in ("attributes", "links"):
            settings = {"direction_weight": 0}, {}, {"direction_weight": 1}
            row(name, mode, *(score(data, mode, **options) for options in settings))


def dimensions() -> None:
    """The default's micro-F1 by the number of dimensions."""
    widths = range(20, 181, 40)
    header("Graph", *widths)
    for name in NETWORKS:
        row(name, *(score(network(name), n_components=d) for d in widths))


def peers() -> None:
    """Micro-F1 and seconds, d=100. Each method is first run once on a small graph."""
    methods = {
        "HILL": lambda a, x, d: gl.HILL(d, random_state=0).fit_transform(a, attributes=x),
        "HILL, links alone": lambda a, x, d: gl.HILL(d, random_state=0).fit_transform(a),
        **PEERS,
    }
    graphs = [network(name) for name in NETWORKS]
    header("Method", *NETWORKS)
    for label, method in methods.items():
        cells = []
        with warnings.catch_warnings(action="ignore"):
            try:
                method(*generated(500)[:2], 16)
            except ImportError as error:
                row(label, f"skipped: {error}")
                continue
            for adjacency, attributes, labels in graphs:
                seconds, rows = timed(partial(method, adjacency, attributes, 100))
                score_rows = partial(gl.metrics.node_classification, rows, labels)
                found = np.mean([score_rows(random_state=seed).micro_f1 for seed in SEEDS])
                cells.append(f"{found:.3f} in {seconds:.2f} s")
        row(label, *cells)


BENCHMARKS = (
    speed,
    speed_large,
    streaming,
    paper_table,
    side_information,
    direction,
    dimensions,
    peers,
)
