"""The same networks in PyG, on its fastest paths: CSR adjacencies, normalised once."""

from typing import Any

import scipy.sparse as sp
import torch
from torch_geometric import nn as pyg
from torch_geometric.utils import spmm

from graphlace import filters, nn


class CachedChebConv(pyg.ChebConv):
    """ChebConv takes no CSR matrix and has no cache. This gives it both, which is far faster."""

    def forward(self, x: Any, scaled_laplacian: Any) -> Any:
        before, term = x, spmm(scaled_laplacian, x)
        total = self.lins[0](before) + self.lins[1](term)
        for linear in self.lins[2:]:
            before, term = term, 2 * spmm(scaled_laplacian, term) - before
            total = total + linear(term)
        return total + self.bias


class Network(torch.nn.Module):
    def __init__(self, name: str, sizes: tuple[int, int, int], our_dropout: bool) -> None:
        super().__init__()
        layer = {
            "gcn": lambda *shape: pyg.GCNConv(*shape, cached=True),
            "chebnet": lambda *shape: CachedChebConv(*shape, K=3),
            "appnp": pyg.Linear,
        }[name]
        self.first, self.second = layer(*sizes[:2]), layer(*sizes[1:])
        self.after = pyg.APPNP(10, 0.1, cached=True) if name == "appnp" else None
        self.drop = nn.Dropout() if our_dropout else torch.nn.Dropout()
        plain = torch.nn.Sequential(torch.nn.ReLU(inplace=True), self.drop)
        self.activate = nn.Dropout(relu=True) if our_dropout else plain

    def forward(self, x: Any, adj_t: Any) -> Any:
        if x.is_sparse_csr:
            x = torch.sparse_csr_tensor(
                x.crow_indices(), x.col_indices(), self.drop(x.values()), x.shape
            )
            x = x.to_dense() if isinstance(self.first, CachedChebConv) else x
        else:
            x = self.drop(x)
        if self.after is None:
            return self.second(self.activate(self.first(x, adj_t)), adj_t)
        return self.after(self.second(self.activate(self.first(x))), adj_t)


def as_tensor(matrix: Any) -> Any:
    parts = matrix.indptr.astype("i4"), matrix.indices.astype("i4"), matrix.data.astype("f4")
    return torch.sparse_csr_tensor(*map(torch.from_numpy, parts), matrix.shape)


def prepare(name: str, sizes: Any, X: Any, adjacency: Any, our_dropout: bool) -> tuple[Any, ...]:
    if name == "chebnet":
        adjacency = -filters.graph_operator(adjacency, "normalized_adjacency").matrix
    if our_dropout and sp.issparse(X):
        X = X.toarray()  # faster for PyG, once dropout is cheap
    x = as_tensor(X) if sp.issparse(X) else torch.from_numpy(X)
    return Network(name, sizes, our_dropout), x, as_tensor(adjacency)
