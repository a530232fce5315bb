"""Graph filters' speed and accuracy."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import graphlace as gl
from graphlace import filters

from . import data, graphs
from . import filters_peers as peers
from .measure import header, race, row, timed

COEFFICIENTS = (1 / np.arange(1, 12)).tolist()  # order 10
SGC_PUBLISHED = {"Cora": 0.810, "Citeseer": 0.719, "Pubmed": 0.789}
# Each response on the grid, with the summed squared error that JacobiConv's authors report.
GRID_TASKS = {
    "low": (lambda x: np.exp(-10 * x**2), 0.0003),
    "high": (lambda x: 1 - np.exp(-10 * x**2), 0.0011),
    "band": (lambda x: np.exp(-10 * (x - 1) ** 2), 0.0213),
    "reject": (lambda x: 1 - np.exp(-10 * (x - 1) ** 2), 0.0156),
    "comb": (lambda x: abs(np.sin(np.pi * x)), 0.2933),
}


def noise(rows: int, columns: int, dtype: Any = np.float32) -> Any:
    return np.random.default_rng(0).standard_normal((rows, columns), dtype)


def relative_error(found: Any, expected: Any) -> float:
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def memory_bandwidth() -> float:
    """Bytes a second, read and written, of an in-place sum of two arrays of 512 MB on all cores."""
    import torch

    first, second = torch.ones(2**27), torch.ones(2**27)
    return 3 * 2**29 / race({"sum": partial(first.add_, second)}, 5)["sum"]


def _against_torch(shape: str, n: int, columns: int, dtype: Any, bandwidth: float) -> None:
    graph, signal = gl.Graph(graphs.adjacency(shape, n)), noise(n, columns, dtype)
    ours = partial(filters.Chebyshev(COEFFICIENTS).apply, graph, signal)
    first, found = timed(ours)
    matrix = peers.torch_csr(-filters.graph_operator(graph, "normalized_adjacency").matrix, dtype)
    theirs = partial(peers.torch_chebyshev, matrix, COEFFICIENTS, signal)
    assert relative_error(found, theirs()) < 1e-5
    times = race({"ours": ours, "theirs": theirs}, 3 if columns > 16 else 9)
    # The least that a product must move: the matrix once, and two signals in and one out.
    traffic = 10 * (graph.adjacency.nnz * (4 + signal.itemsize) + 3 * signal.nbytes)
    milliseconds = (f"{1e3 * t:.1f}" for t in (first, times["ours"], times["theirs"]))
    ratio, share = times["theirs"] / times["ours"], traffic / times["ours"] / bandwidth
    row(shape, f"{n:,}", columns, signal.dtype, *milliseconds, f"{ratio:.1f}×", f"{share:.0%}")


def _recurrence_table(cases: list[tuple[str, int, int, Any]]) -> None:
    bandwidth = memory_bandwidth()
    print(f"Measured memory bandwidth: {bandwidth / 1e9:.0f} GB/s.\n")
    header(
        "Graph",
        "Nodes",
        "Columns",
        "Type",
        "First call",
        "Later",
        "PyTorch",
        "Ratio",
        "Of bandwidth",
    )
    for case in cases:
        _against_torch(*case, bandwidth)


def recurrence() -> None:
    """Milliseconds for order 10, beside PyTorch's in-place CSR product."""
    _recurrence_table(
        [(s, 200_000, c, np.float32) for s in graphs.SHAPES for c in (1, 16, 100, 128)]
    )


def odd_shapes() -> None:
    """The same at other widths, precisions and sizes."""
    cases = [("power law", 200_000, c, np.float32) for c in (3, 7, 1433)]
    cases += [("power law", 200_000, c, np.float64) for c in (1, 16, 100)]
    cases += [
        ("power law", n, c, np.float32) for n, c in ((2700, 1433), (20_000, 64), (2_000_000, 16))
    ]
    _recurrence_table(cases)


def solvers() -> None:
    """Seconds to a relative residual of 1e-5, at 128 float32 columns and 200,000 nodes."""
    header("Graph", "Filter", "graphlace", "PyTorch CG", "SciPy CG", "Ratio", "Residuals")
    signal = noise(200_000, 128)
    for shape in graphs.SHAPES:
        graph = gl.Graph(graphs.adjacency(shape))
        for name, f in {"ppr(0.1)": filters.ppr(0.1), "tikhonov(9)": filters.tikhonov(9)}.items():
            matrix = filters.graph_operator(graph, f.operator, f.self_loops).matrix
            low, high = f.denominator / f.numerator
            system = sp.csr_array(low * sp.eye_array(200_000) + high * matrix)
            contenders = {
                "ours": partial(f.apply, graph, signal),
                "torch": partial(peers.torch_cg, peers.torch_csr(system, np.float32), signal, 1e-5),
                "scipy": partial(peers.scipy_cg, system.astype(np.float32), signal, 1e-5),
            }
            residuals = [relative_error(system @ call(), signal) for call in contenders.values()]
            ours, *others = race(contenders, 2).values()
            shown = " / ".join(f"{residual:.0e}" for residual in residuals)
            row(shape, name, ours, *others, f"{min(others) / ours:.1f}×", shown)


def heat() -> None:
    """Seconds for exp(-5 λ) on 200,000 nodes, beside PyGSP at the same order and error."""
    import pygsp

    header("Graph", "Columns", "Type", "graphlace", "PyGSP", "Ratio", "Errors")
    for shape in graphs.SHAPES:
        graph, f = gl.Graph(graphs.adjacency(shape)), filters.heat(5)
        theirs = pygsp.graphs.Graph(
            sp.csr_matrix(graph.adjacency, copy=True), lap_type="normalized"
        )
        theirs._lmax = 2.0  # the known bound, which spares it an eigensolver
        kernel = pygsp.filters.Heat(theirs, scale=10)
        order = len(f.to_chebyshev().coefficients) - 1
        for columns, dtype in ((1, np.float32), (128, np.float32), (128, np.float64)):
            signal = noise(graph.n_nodes, columns, dtype)
            contenders = {
                "ours": partial(f.apply, graph, signal),
                "theirs": partial(kernel.filter, signal[:, :, None], order=order),
            }
            exact = filters.heat(5, tol=1e-13).apply(graph, signal.astype(float))
            errors = [relative_error(c().reshape(exact.shape), exact) for c in contenders.values()]
            ours, peer = race(contenders, 2).values()
            shown = " / ".join(f"{error:.0e}" for error in errors)
            row(shape, columns, signal.dtype, ours, peer, f"{peer / ours:.1f}×", shown)


def small_graph() -> None:
    """Microseconds a call for order 10 on 100 nodes."""
    header("Columns", "graphlace", "SciPy loop")
    graph, f = gl.Graph(graphs.adjacency("power law", 100)), filters.Chebyshev(COEFFICIENTS)
    matrix = -filters.graph_operator(graph, "normalized_adjacency").matrix

    def thousand(*call: Any) -> None:
        for _ in range(1000):
            call[0](*call[1:])

    for signal in (noise(100, 1, float)[:, 0], noise(100, 16, float)):
        contenders = {
            "ours": partial(thousand, f.apply, graph, signal),
            "scipy": partial(thousand, peers.scipy_chebyshev, matrix, COEFFICIENTS, signal),
        }
        row(signal[0].size, *(f"{1e3 * t:.0f}" for t in race(contenders, 5).values()))


def sharp_response() -> None:
    """Seconds for a low-pass filter of width 0.002 on Minnesota's roads, one signal, tol=1e-6."""
    file = data.arrays("minnesota")
    header("kind", "First call", "Later", "Products", "Factorised solves", "Error")
    for kind in ("auto", "polynomial", "rational"):
        graph = gl.Graph.from_edges(file["edges"], nodes=range(len(file["xy"])))
        signal = noise(graph.n_nodes, 1, float)
        built, f = timed(partial(filters.low_pass, 0.5, 0.002, kind=kind))
        first, report = timed(partial(f.report, graph, signal))
        later = race({"": partial(f.apply, graph, signal)}, 5)[""]
        error = relative_error(report.signal, filters.spectrum(graph).apply(f.response, signal))
        row(kind, built + first, later, report.products, report.factorised_solves, f"{error:.0e}")


def agreement() -> None:
    """Relative difference from other libraries, in float64, on a graph with no isolated node."""
    import pygsp
    import torch
    from torch_geometric import nn

    adjacency = graphs.adjacency("community", 2000)
    signal, eye = noise(2000, 4, float), torch.eye(4, dtype=torch.float64)
    index = torch.tensor(np.array(adjacency.nonzero())).long()
    weights = torch.ones(index.shape[1], dtype=torch.float64)

    def layer(module: Any, *scales: float, weighted: bool = True) -> Any:
        module = module.double()
        for parameter, scale in zip(module.parameters(), scales, strict=True):
            parameter.data = scale * eye if parameter.ndim == 2 else 0 * parameter.data
        return module(torch.from_numpy(signal), index, *[weights] * weighted).detach().numpy()

    theirs = pygsp.graphs.Graph(sp.csr_matrix(adjacency, copy=True))
    theirs.compute_fourier_basis()
    kernel = pygsp.filters.Heat(theirs, scale=theirs.lmax / 2)
    cases = {
        "PyG GCNConv": (filters.gcn(), layer(nn.GCNConv(4, 4, bias=False), 1)),
        "PyG SGConv": (filters.sgc(3), layer(nn.SGConv(4, 4, K=3, bias=False), 1)),
        "PyG APPNP": (filters.appnp(0.1, 10), layer(nn.APPNP(10, 0.1))),
        "PyG ChebConv": (
            filters.chebnet([1, 2, 3]),
            layer(nn.ChebConv(4, 4, 3, bias=False), 1, 2, 3),
        ),
        "PyG SAGEConv": (
            filters.sage(),
            layer(nn.SAGEConv(4, 4, bias=False), 0.5, 0.5, weighted=False),
        ),
        "PyG GINConv": (
            filters.gin(0.5),
            layer(nn.GINConv(torch.nn.Identity(), 0.5), weighted=False),
        ),
        "PyGSP Heat": (
            filters.heat(0.5, operator="laplacian", tol=1e-12),
            kernel.filter(signal, method="exact"),
        ),
    }
    header("Peer", "Difference")
    for name, (f, expected) in cases.items():
        row(name, f"{relative_error(f.apply(adjacency, signal), expected):.0e}")


def sgc_accuracy(name: str) -> float:
    """Test accuracy of logistic regression on SGC features, with C chosen on validation nodes."""
    (adjacency, attributes, labels), split = data.planetoid(name)
    features = filters.sgc(2).apply(adjacency, normalize(attributes, "l1"))
    train, validation, test = (
        (features[split[k]], labels[split[k]]) for k in ("train", "val", "test")
    )
    with warnings.catch_warnings(action="ignore"):
        models = [LogisticRegression(C=c, max_iter=1000).fit(*train) for c in np.logspace(0, 5, 11)]
    return max(models, key=lambda model: model.score(*validation)).score(*test)


def grid_error(task: str, **options: Any) -> float:
    """The mean over images of the squared error inside the mask, with one filter an image."""
    file = data.arrays("grid2d")
    graph, mask = gl.Graph.from_edges(file["edges"]), file["mask"]
    targets = filters.from_response(GRID_TASKS[task][0], tol=1e-6).apply(graph, file["x"])
    errors = [
        ((filters.fit(graph, x, y, mask=mask, **options).apply(graph, x) - y)[mask] ** 2).sum()
        for x, y in zip(file["x"].T, targets.T, strict=True)
    ]
    return float(np.mean(errors))


def forex_remainder() -> float:
    """The share of the exchange rates' norm that is not a gradient."""
    file = data.arrays("forex")
    graph = gl.Graph.from_edges(file["edges"])
    assert (graph.edges == file["edges"]).all()
    parts = filters.SimplicialComplex.from_graph(graph).decompose(file["flow"])
    return relative_error(parts.gradient, file["flow"])


def published() -> None:
    """Published results, repeated."""
    header("Task", "graphlace", "Published")
    for name, accuracy in SGC_PUBLISHED.items():
        row(f"SGC accuracy, {name}", sgc_accuracy(name), accuracy)
    for task, (_, error) in GRID_TASKS.items():
        row(f"Order-10 fit, {task}; JacobiConv", f"{grid_error(task):.5f}", f"{error:.4f}")
    row("Forex flow less its gradient", f"{forex_remainder():.1e}", "")


BENCHMARKS = (
    recurrence,
    odd_shapes,
    solvers,
    heat,
    small_graph,
    sharp_response,
    agreement,
    published,
)
