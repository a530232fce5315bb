"""The public data sets, which the tests share. GRAPHLACE_DATA names their folder."""

import gzip
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import scipy.sparse as sp
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA


class MissingData(Exception):
    pass


class Network(NamedTuple):
    adjacency: Any
    attributes: Any
    labels: Any


def path(name: str) -> Path:
    folder = os.environ.get("GRAPHLACE_DATA")
    if not folder or not Path(folder, name).exists():
        raise MissingData(f"needs {name} in the folder that GRAPHLACE_DATA names")
    return Path(folder, name)


def network(name: str, directed: bool = False) -> Network:
    """BlogCatalog, Flickr, Cora, Citeseer, Pubmed or Chameleon."""
    if name in ("BlogCatalog", "Flickr"):
        file = scipy.io.loadmat(path(f"networks/{name.replace('Flickr', 'Flickr_SDM')}.mat"))
        adjacency, attributes, labels = file["Network"], file["Attributes"], file["Label"].ravel()
    elif name in ("Cora", "Citeseer"):
        with np.load(path(f"networks/{name.lower()}.npz")) as file:
            adjacency, attributes, labels = _csr(file, "adj"), _csr(file, "attr"), file["labels"]
    elif name == "Pubmed":
        adjacency, attributes, labels = planetoid(name)[0]
    else:
        file = arrays({"Chameleon": "chameleon_filtered"}[name])
        attributes, labels = file["node_features"], file["node_labels"]
        adjacency = _adjacency(file["edges"], len(labels))
    adjacency = sp.csr_array(adjacency, dtype=float)
    if not directed:
        adjacency = adjacency.maximum(adjacency.T)
    return Network(adjacency, sp.csr_array(attributes, dtype=float), labels)


def planetoid(name: str) -> tuple[Network, dict[str, Any]]:
    """Cora, Citeseer or Pubmed without self loops, and its "train", "val" and "test" nodes."""
    file = arrays(f"planetoid_{name.lower()}")
    edges = file["edges"][np.not_equal(*file["edges"].T)]
    adjacency = _adjacency(np.vstack([edges, edges[:, ::-1]]), len(file["y"]))
    return Network(adjacency, _csr(file, "x"), file["y"]), file


def arrays(name: str) -> dict[str, Any]:
    with np.load(path(f"signals/{name}.npz")) as file:
        return dict(file)


def points(name: str) -> Any:
    """digits, MNIST (the test set's 50 principal components), letter or mammoth."""
    if name == "digits":
        return load_digits().data
    if name == "letter":
        return np.loadtxt(
            path("points/letter.csv"), delimiter=",", skiprows=1, usecols=range(1, 17)
        )
    if name == "mammoth":
        return np.array(json.loads(path("points/mammoth_3d_50k.json").read_bytes()))
    pixels = gzip.decompress(path("points/t10k-images-idx3-ubyte.gz").read_bytes())
    images = np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 784)
    return PCA(50, svd_solver="covariance_eigh").fit_transform(images / 255)


def ratings(name: str) -> tuple[Any, Any]:
    """The (user, item) pairs and the ratings of a file under ratings/."""
    commas = name.endswith(".csv")
    table = np.loadtxt(
        path(f"ratings/{name}"), delimiter="," if commas else None, skiprows=int(commas)
    )
    return table[:, :2].astype(np.int64), table[:, 2]


def stock_returns() -> Any:
    return np.diff(
        np.log(np.loadtxt(path("samples/stock_prices.csv"), delimiter=",", skiprows=1)), axis=0
    )


def _csr(file: Any, prefix: str) -> Any:
    parts = tuple(file[f"{prefix}_{part}"] for part in ("data", "indices", "indptr"))
    return sp.csr_array(parts, shape=file[f"{prefix}_shape"])


def _adjacency(edges: Any, n_nodes: int) -> Any:
    return sp.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(n_nodes, n_nodes)) > 0
