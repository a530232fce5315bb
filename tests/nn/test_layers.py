import copy
import warnings

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.autograd import gradcheck
from torch.func import functional_call
from torch.testing import assert_close

import graphlace as gl
from graphlace import filters, nn
from tests.filters.dense import assert_near, noise, random_weights

with warnings.catch_warnings(action="ignore"):
    from torch_geometric import nn as pyg

N = 12


def edge_index(directed=False):
    """With no loops, and no node that gathers from none: PyG treats those differently."""
    links = random_weights(N, 1, directed=directed) + np.roll(np.eye(N), 1, axis=0)
    links = (links if directed else links + links.T) * (1 - np.eye(N))
    return torch.tensor(np.array(links.nonzero()))


def randomised(module, scale=0.5):
    torch.manual_seed(0)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=scale)
    return module


LAYERS = {
    "fixed": lambda: nn.FixedFilter(filters.appnp()),
    "widening conv": lambda: nn.FilterConv(filters.gcn(), 3, 4),
    "narrowing conv": lambda: nn.FilterConv(filters.ppr(), 3, 2),
    "widening taps": lambda: nn.PolynomialConv(filters.Jacobi([0] * 4), 3, 4),
    "narrowing taps": lambda: nn.PolynomialConv(filters.Bernstein([0] * 4), 3, 2),
    "walk taps": lambda: nn.PolynomialConv(filters.sage(), 3, 2),
    "powers": lambda: nn.PolynomialFilter(filters.appnp(steps=4)),
    "bernstein": lambda: nn.PolynomialFilter(filters.bernnet([1] * 4), non_negative=True),
    "channels": lambda: nn.PolynomialFilter(filters.jacobiconv([1] * 4), 3),
    "poles": lambda: nn.RationalFilter(2),
    "pairs": lambda: nn.RationalFilter(1, 2, "normalized_laplacian"),
}


@pytest.mark.parametrize(
    ("name", "directed"),
    [
        *((name, False) for name in LAYERS),
        *((name, True) for name in ("fixed", "narrowing conv", "walk taps", "powers", "poles")),
    ],
)
def test_gradcheck(name, directed):
    layer, graph = randomised(LAYERS[name]()).double(), edge_index(directed)
    named = dict(layer.named_parameters())

    def call(x, *values):
        return functional_call(layer, dict(zip(named, values, strict=True)), (x, graph))

    assert gradcheck(call, (torch.tensor(noise(N, 3), requires_grad=True), *named.values()))


@pytest.mark.parametrize("name", [name for name in LAYERS if "conv" not in name])
def test_a_layer_gives_back_its_filter(name):
    layer, x = copy.deepcopy(randomised(LAYERS[name]()).double()), noise(N, 3)
    graph = gl.Graph.from_edge_index(edge_index(), N)
    found = layer(torch.tensor(x), graph).detach().numpy()
    if "taps" in name:
        parts = [layer.to_filter(k, 1).apply(graph, x[:, k]) for k in range(3)]
        assert_near(found[:, 1], sum(parts) + layer.bias[1].item())
    elif name == "channels":
        assert_near(found[:, 2], layer.to_filter()[2].apply(graph, x[:, 2]))
    else:
        assert_near(found, layer.to_filter().apply(graph, x), 1e-8)


def test_poles_stay_off_the_spectrum():
    layer = randomised(nn.RationalFilter(3, 3), scale=1000)
    layer.centres.data.clamp_(-1, 1)
    assert np.isfinite(layer.to_filter().response(np.linspace(-1, 1, 2001))).all()
    assert layer(torch.tensor(noise(N, 2)), edge_index()).isfinite().all()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("width", [2, 20])
def test_the_same_as_pyg(directed, width):
    x, graph = torch.tensor(noise(N, 5), dtype=torch.float32), edge_index(directed)

    def check(ours, theirs, *links, **weights):
        ours.load_state_dict(weights)
        assert_close(ours(x, links or graph), theirs(x, *links or [graph]), atol=1e-5, rtol=1e-5)

    gcn = randomised(pyg.GCNConv(5, width))
    for links in ((), (graph, torch.rand(graph.shape[1]))):
        conv = nn.FilterConv(filters.gcn(), 5, width)
        check(conv, gcn, *links, weight=gcn.lin.weight.T, bias=gcn.bias)
    sage = randomised(pyg.SAGEConv(5, width))
    taps = torch.stack([sage.lin_r.weight.T, sage.lin_l.weight.T])
    check(nn.PolynomialConv(filters.sage(), 5, width), sage, weight=taps, bias=sage.lin_l.bias)
    gin = randomised(pyg.GINConv(torch.nn.Linear(5, width), eps=0.3))
    conv = nn.FilterConv(filters.gin(0.3), 5, width)
    check(conv, gin, weight=gin.nn.weight.T, bias=gin.nn.bias)
    check(nn.FixedFilter(filters.appnp(0.2, 7)), pyg.APPNP(7, 0.2))
    if not directed:
        cheb = randomised(pyg.ChebConv(5, width, 4))
        taps = torch.stack([linear.weight.T for linear in cheb.lins])
        check(
            nn.PolynomialConv(filters.chebnet([0] * 4), 5, width), cheb, weight=taps, bias=cheb.bias
        )


def test_sparse_rows_act_as_the_dense_matrix():
    matrix = sp.random_array((9000, 7), density=0.4, rng=0)
    layer, results = nn.Linear(7, 3).double(), []
    for x in (nn.SparseRows(matrix), torch.tensor(matrix.toarray())):
        y = layer(x)
        results.append((y, torch.autograd.grad(y.square().sum(), layer.weight)))
    assert_close(*results)
    dropped = nn.Dropout(0.5)(nn.SparseRows(matrix))
    assert gradcheck(dropped.__matmul__, layer.weight.T, fast_mode=True)
    kept = (dropped @ torch.eye(7)).numpy()
    assert np.count_nonzero(kept) / matrix.nnz == pytest.approx(0.5, abs=0.02)
    assert_near(kept[kept != 0], 2 * matrix.toarray()[kept != 0], 1e-6)


@pytest.mark.parametrize("relu", [False, True])
def test_dropout(relu):
    layer, x = nn.Dropout(0.3, relu), torch.tensor(noise(400, 500), requires_grad=True)
    plain = x.relu() if relu else x

    def call(x):
        torch.manual_seed(1)
        return layer(x)

    kept = call(x) != 0
    assert (kept.sum() / (plain != 0).sum()).item() == pytest.approx(0.7, abs=0.005)
    assert_close(call(x)[kept], plain[kept] / 0.7, rtol=1e-4, atol=0)
    assert not torch.equal(layer(x), layer(x))
    assert gradcheck(call, x[:5, :7])
    assert_close(layer.eval()(x), plain)
