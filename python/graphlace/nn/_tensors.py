"""Tensors as the arrays and graphs that the core takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import scipy.sparse as sp
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from .._graph import Graph
from .._runtime import using_threads
from .._types import Array

# PyG programs pass the same edge tensor at every step. Each has (n_nodes, copies, graph).
_GRAPHS: Any = WeakIdKeyDictionary()


def check_tensor(tensor: Any, name: str) -> Tensor:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a torch.Tensor, not {type(tensor).__name__}.")
    _require_cpu(tensor, name)
    if tensor.layout != torch.strided or tensor.dtype not in (torch.float32, torch.float64):
        raise TypeError(
            f"{name} must be dense float32 or float64, not {tensor.layout} {tensor.dtype}. "
            "Use .to_dense() or .float()."
        )
    if tensor.ndim == 0:
        raise ValueError(f"{name} must have at least one dimension.")
    return tensor


def as_array(tensor: Tensor) -> Array:
    """It shares a contiguous tensor's memory."""
    return tensor.contiguous().numpy(force=True)


def as_matrix(tensor: Tensor) -> Array:
    return as_array(tensor).reshape(len(tensor), tensor.shape[1:].numel())


def from_pyg(graph: Any, n_nodes: int | None = None) -> Any:
    """A `Graph` for edge_index, (edge_index, edge_weight) or adj_t; any other graph as it is."""
    tensors = graph if isinstance(graph, tuple) else (graph,)
    if not tensors or not isinstance(tensors[0], Tensor):
        return graph
    index, parts = tensors[0], []
    for tensor in tensors:
        if tensor is not None:
            _require_cpu(tensor, "The graph")
            if tensor.requires_grad:
                raise ValueError("There is no gradient for the graph's weights. Use .detach().")
            parts += _parts(tensor)
    # Values are compared, since a tensor can be changed through NumPy without a trace.
    kept = _GRAPHS.get(index)
    if kept and kept[0] == n_nodes and _are_equal(kept[1], parts):
        return kept[2]
    found = _build(index, [as_array(part) for part in parts], n_nodes)
    _GRAPHS[index] = n_nodes, [part.clone() for part in parts], found
    return found


@contextmanager
def seeded(seed: int, n_jobs: int | None) -> Iterator[None]:
    """Run PyTorch and the core on `n_jobs` threads, and leave the caller's generator as it was."""
    before = torch.get_num_threads()
    with using_threads(n_jobs) as threads, torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def _build(index: Tensor, arrays: list[Array], n_nodes: int | None) -> Graph:
    if index.layout == torch.sparse_csr:
        return Graph(sp.csr_array(tuple(arrays[::-1]), shape=index.shape))
    if index.layout == torch.sparse_coo:
        return Graph(sp.coo_array((arrays[1], tuple(arrays[0])), shape=index.shape))
    if index.is_floating_point():
        return Graph(arrays[0])
    size = int(arrays[0].max(initial=-1)) + 1 if n_nodes is None else n_nodes
    weights = arrays[1] if len(arrays) > 1 else None
    return Graph.from_edge_index(arrays[0], size, weights, "sum")  # as PyG adds repeated messages


def _parts(tensor: Tensor) -> list[Tensor]:
    if tensor.layout == torch.sparse_csr:
        return [tensor.crow_indices(), tensor.col_indices(), tensor.values()]
    if tensor.layout == torch.sparse_coo:
        return [tensor._indices(), tensor._values()]
    if tensor.layout != torch.strided:
        raise TypeError(f"The graph has the layout {tensor.layout}. Use .to_sparse_csr().")
    return [tensor]


def _are_equal(first: list[Tensor], second: list[Tensor]) -> bool:
    return len(first) == len(second) and all(map(torch.equal, first, second))


def _require_cpu(tensor: Tensor, name: str) -> None:
    if tensor.device.type != "cpu":
        raise ValueError(
            f"{name} is on {tensor.device}, but graphlace runs on the CPU. Move it with .cpu()."
        )
