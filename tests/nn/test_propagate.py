import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

import graphlace as gl
from graphlace import filters, nn
from graphlace.nn._tensors import as_array
from tests.filters.dense import assert_near, noise, operator, power_sum, random_weights

N = 9
PLAIN, DIRECTED = (gl.Graph(random_weights(N, 3, 0.4, directed=d)) for d in (False, True))
TAPS = [0.3, -1.0, 0.5, 0.2, 0.7]
SERIES = [
    (filters.Polynomial(TAPS, "normalized_adjacency", True), DIRECTED),
    (filters.Polynomial(TAPS, "random_walk"), PLAIN),
    (filters.Polynomial(TAPS, "random_walk_columns").T, DIRECTED),
    (filters.Polynomial([2.0], "laplacian"), PLAIN),
    (filters.Chebyshev(TAPS), PLAIN),
    (filters.Jacobi(TAPS, a=0.5, b=2), PLAIN),
    (filters.Bernstein(TAPS, "random_walk_laplacian"), PLAIN),
]
RATIONAL = [
    (filters.ppr(0.2), DIRECTED),
    (filters.Rational([1, 0.5], [2, 1, 0.7], "random_walk_laplacian"), PLAIN),
    (filters.Rational([1, 0, 1], [3, 1, 0.5], "random_walk"), DIRECTED),
    (filters.Rational([1], [1, 2], "laplacian", method="direct"), PLAIN),
]


def variable(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


@pytest.mark.parametrize(
    ("f", "graph"),
    [*SERIES, *RATIONAL, (filters.heat(2), PLAIN), (filters.sage() @ filters.gcn(), DIRECTED)],
)
def test_it_is_the_filter_with_its_gradient(f, graph):
    x = variable(noise(N, 2))
    assert_near(as_array(nn.propagate(f, graph, x)), f.apply(graph, noise(N, 2)))
    assert gradcheck(lambda x: nn.propagate(f, graph, x), x)
    assert gradgradcheck(lambda x: nn.propagate(f, graph, x), x)


@pytest.mark.parametrize(("f", "graph"), SERIES)
@pytest.mark.parametrize("shape", [(N,), (N, 3), (N, 2, 3)])
def test_polynomial_coefficients(f, graph, shape):
    x, taps = variable(noise(*shape)), variable(f.coefficients)
    assert_near(as_array(nn.propagate(f, graph, x, taps)), f.apply(graph, noise(*shape)))
    assert gradcheck(lambda *a: nn.propagate(f, graph, *a), (x, taps))
    if len(shape) > 1:
        each = variable(np.outer(f.coefficients, [1, 2, -3]))
        expected = f.apply(graph, noise(*shape)) * [1, 2, -3]
        assert_near(as_array(nn.propagate(f, graph, x, each)), expected)
        assert gradcheck(lambda *a: nn.propagate(f, graph, *a), (x, each))


@pytest.mark.parametrize(("f", "graph"), RATIONAL)
def test_rational_coefficients(f, graph):
    x, p, q = variable(noise(N, 2)), variable(f.numerator), variable(f.denominator)
    for form in ((p, q), torch.cat([p, q]), p):
        assert_near(as_array(nn.propagate(f, graph, x, form)), f.apply(graph, noise(N, 2)), 1e-9)
    assert gradcheck(lambda x, p, q: nn.propagate(f, graph, x, (p, q)), (x, p, q))


@pytest.mark.parametrize("width", [1, 5, 70])
def test_gradients_on_a_large_reordered_graph(width):
    rng = np.random.default_rng(0)
    graph = gl.Graph.from_edges(rng.integers(21_000, size=(60_000, 2)), nodes=range(21_000))
    f, (x, g) = filters.Chebyshev(np.ones(40), "random_walk"), noise(2, 21_000, width)
    taps, each = variable(f.coefficients), variable(np.ones((40, width)))
    for coefficients in (taps, each):
        nn.propagate(f, graph, torch.tensor(x), coefficients).backward(torch.tensor(g))
    expected = np.einsum("knc,nc->kc", f.features(graph, x), g)
    assert_near(each.grad.numpy(), expected)
    assert_near(taps.grad.numpy(), expected.sum(axis=1))


@pytest.mark.filterwarnings("ignore:Sparse CSR tensor support")
def test_every_form_of_a_pyg_graph():
    weights, x = random_weights(N, directed=True), torch.tensor(noise(N, 2))
    targets, sources = weights.nonzero()
    index, values = torch.tensor(np.array([sources, targets])), torch.tensor(weights[weights != 0])
    dense, f = torch.tensor(weights), filters.Polynomial(TAPS, "adjacency")
    repeated = index.repeat(1, 2), values.repeat(2) / 2
    csr = dense.to_sparse_csr()
    for graph in ((index, values), repeated, dense, dense.to_sparse(), csr):
        expected = power_sum(operator(weights, "adjacency"), TAPS) @ noise(N, 2)
        assert_near(as_array(nn.propagate(f, graph, x)), expected)


def test_a_changed_edge_index_is_noticed():
    ends, f = np.array([[0], [1]]), filters.Polynomial([0, 1], "adjacency")
    index, x = torch.from_numpy(ends), torch.tensor([1.0, 2, 3])
    assert nn.propagate(f, index, x).tolist() == [0, 1, 0]
    ends[0] = 2
    assert nn.propagate(f, index, x).tolist() == [0, 3, 0]
    assert nn.propagate(f, index, torch.ones(4)).tolist() == [0, 1, 0, 0]


def test_no_copy_and_any_strides():
    x = torch.tensor(noise(N, 4), dtype=torch.float32, requires_grad=True)
    assert as_array(x).ctypes.data == x.data_ptr()
    found = nn.propagate(filters.gcn(), PLAIN, x.T.contiguous().T[:, ::2])
    assert found.dtype == torch.float32
    assert_near(as_array(found), filters.gcn().apply(PLAIN, noise(N, 4)[:, ::2]), 1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((filters.gcn(), PLAIN, torch.ones(N, device="meta")), "runs on the CPU"),
        ((filters.gcn(), torch.ones(2, 1, device="meta"), torch.ones(N)), "runs on the CPU"),
        ((filters.gcn(), PLAIN, np.ones(N)), "must be a torch.Tensor"),
        ((filters.gcn(), PLAIN, torch.ones(N).half()), "float32 or float64"),
        ((filters.gcn(), PLAIN, torch.ones(N + 1)), "must have 9 rows"),
        ((filters.gcn(), PLAIN, torch.full((N,), np.nan)), "NaN"),
        ((filters.gcn(), torch.tensor([[0], [N]]), torch.ones(N)), "names node 9"),
        ((filters.gcn(), PLAIN, torch.ones(N), torch.ones(3)), "must have 2 rows"),
        ((filters.heat(), PLAIN, torch.ones(N), torch.ones(3)), "to_chebyshev"),
        ((filters.ppr(), PLAIN, torch.ones(N), torch.tensor([1.0, 1, -2])), "pole"),
        ((filters.Chebyshev(TAPS), DIRECTED, torch.ones(N)), "real spectrum"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nn.propagate(*arguments)


def test_the_error_without_torch_names_the_extra(run_python):
    done = run_python("-c", "import sys; sys.modules['torch'] = None; from graphlace import nn")
    assert "ImportError: graphlace.nn needs torch. Install graphlace's 'torch' extra" in done.stderr
