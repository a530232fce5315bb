"""Other ways to embed a network, each with its own defaults. They take (adjacency, X, d)."""

import os
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.decomposition import PCA
from sklearn.manifold import spectral_embedding
from sklearn.preprocessing import normalize

from .hill_numpy import without_loops


def prone(adjacency: Any, attributes: Any, d: int) -> Any:
    from nodevectors import ProNE

    return ProNE(n_components=d, verbose=False).fit_transform(sp.csr_matrix(adjacency))


def deepwalk(adjacency: Any, attributes: Any, d: int) -> Any:
    from pecanpy.pecanpy import FirstOrderUnweighted

    links = without_loops(adjacency)
    walker = FirstOrderUnweighted(p=1, q=1, workers=os.cpu_count(), random_state=0)
    walker.indptr, walker.indices = links.indptr.astype(np.uint32), links.indices.astype(np.uint32)
    walker.data = links.data.astype(np.float32)
    walker.set_node_ids([str(i) for i in range(links.shape[0])])
    return walker.embed(dim=d)


def pca(adjacency: Any, attributes: Any, d: int) -> Any:
    return PCA(d, svd_solver="arpack", random_state=0).fit_transform(normalize(attributes))


def spectral(adjacency: Any, attributes: Any, d: int) -> Any:
    return spectral_embedding(adjacency, n_components=d, eigen_solver="lobpcg", random_state=0)


PEERS = {
    "ProNE (nodevectors)": prone,
    "DeepWalk (pecanpy)": deepwalk,
    "PCA of the attributes": pca,
    "Spectral embedding": spectral,
}
