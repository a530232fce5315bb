import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.polynomial import polyfromroots
from numpy.testing import assert_array_equal

import graphlace as gl
from bench import graphs
from graphlace import filters
from tests.filters.dense import (
    assert_near,
    noise,
    operator,
    path,
    power_sum,
    problems,
    random_weights,
)

# In units of the spectral radius. The last two lie over the spectrum, and need it to be real.
POLES = [[-1.2], [1.3], [-1.5] * 3, [1.2, -2], [2j, -2j], [1.5 + 1j, 1.5 - 1j] * 2 + [3]]
NEAR = [[0.3 + 0.05j, 0.3 - 0.05j], [0.2j, -0.2j] * 2]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("method", ["auto", "krylov", "direct"])
@given(data=st.data(), order=st.integers(0, 6), width=st.sampled_from([1, 3, 20]))
def test_equals_the_dense_solve(directed, method, data, order, width):
    weights, options, matrix = data.draw(problems(directed))
    radius = 0.1 + max(abs(matrix).sum(0).max(), abs(matrix).sum(1).max(), 2)
    poles = data.draw(st.sampled_from(POLES if directed else POLES + NEAR))
    above = noise(order + 1) / radius ** np.arange(order + 1)
    below = polyfromroots(np.multiply(poles, radius)).real / radius ** len(poles)
    f = filters.Rational(above, below, **options, method=method)
    expected = np.linalg.solve(power_sum(matrix, below), power_sum(matrix, above))
    signal = noise(len(weights), width)
    assert_near(f.apply(weights, signal), expected @ signal, 1e-8)
    assert_near(f.T.apply(weights, signal), expected.T @ signal, 1e-8)
    single = f.apply(weights, signal.astype("f4"))
    assert single.dtype == np.float32
    assert_near(single, expected @ signal, 1e-3)


@pytest.mark.parametrize(("dtype", "tol"), [("f4", 1e-2), ("f4", 1e-5), ("f8", 1e-12)])
def test_each_column_meets_the_tolerance_and_the_report_is_true(dtype, tol):
    graph = gl.Graph(graphs.adjacency("power law", 30_000))
    signal = (noise(30_000, 5) * [1, 1e-25, 1e25, 0, 1]).astype(dtype)
    signal[1:, 4] = 0
    f = filters.tikhonov(9, tol=tol)
    report = f.report(graph, signal, n_jobs=1)
    found, signal = report.signal.astype(float), signal.astype(float)
    misfit = found + 9 * filters.graph_operator(graph).matrix @ found - signal
    residuals = np.linalg.norm(misfit, axis=0) / (np.linalg.norm(signal, axis=0) + 1e-99)
    assert tol / 10 < residuals.max() <= tol
    assert report.residual == pytest.approx(residuals.max(), rel=0.1)
    assert (report.products > 0, report.factorised_solves) == (True, 0)
    assert_array_equal(f.apply(graph, signal.astype(dtype), n_jobs=3), report.signal)


def test_float32_signals_are_solved_in_float64_where_they_must_be():
    weights, signal = random_weights(200, density=0.02), noise(200).astype("f4")
    expected = np.linalg.solve(np.eye(200) + 1e7 * operator(weights, "laplacian"), signal)
    found = filters.tikhonov(1e7, operator="laplacian", method="krylov").apply(weights, signal)
    assert_near(found, expected, 1e-5)


def test_auto_factorises_meshes_but_not_power_law_graphs():
    f, signal = filters.tikhonov(1e4), noise(10_000)
    mesh, hubs = (gl.Graph(graphs.adjacency(shape, 10_000)) for shape in ("mesh", "power law"))
    assert f.report(hubs, signal).factorised_solves == 0
    assert filters.tikhonov(1).report(mesh, signal).factorised_solves == 0
    assert f.report(mesh, signal)[1:3] == (0, 1)
    (kept,) = filters.graph_operator(mesh)._kernel.factorisations.values()
    filters.tikhonov(1e4).apply(mesh, signal)
    assert list(filters.graph_operator(mesh)._kernel.factorisations.values()) == [kept]


@pytest.mark.parametrize("alpha", [0.15, 0.01])
@pytest.mark.parametrize(
    "shape", [nx.cycle_graph, nx.path_graph, lambda n, _: nx.gn_graph(n, seed=0)]
)
def test_directed_graphs_that_break_krylov_methods(shape, alpha):
    weights = nx.to_numpy_array(shape(600, nx.DiGraph))
    signal = np.column_stack([np.eye(600)[[0, 300, 599]].T, np.ones(600), noise(600)])
    f = filters.ppr(alpha, operator="random_walk", self_loops=False, method="krylov")
    system = (np.eye(600) - (1 - alpha) * operator(weights, "random_walk")) / alpha
    assert_near(f.apply(weights, signal), np.linalg.solve(system, signal), 1e-7)
    assert_near(f.T.apply(weights, signal), np.linalg.solve(system.T, signal), 1e-7)


def test_complex_poles_on_a_directed_chain():
    walk, signal = operator(np.eye(600, k=1), "random_walk"), noise(600, 2)
    denominator = polyfromroots(1.01 * np.exp([0.3j, -0.3j])).real
    f = filters.Rational([1], denominator, "random_walk", method="krylov")
    assert_near(
        f.T.apply(np.eye(600, k=1), signal),
        np.linalg.solve(power_sum(walk.T, denominator), signal),
        1e-7,
    )


def test_poles_just_outside_the_true_spectrum_are_accepted():
    weights, signal = graphs.adjacency("power law", 800).toarray(), noise(800)
    values = np.linalg.eigvalsh(weights)
    for pole in 1.01 * values[[0, -1]]:
        katz = filters.Rational([1], [1, -1 / pole], "adjacency").apply(weights, signal)
        assert_near(katz, np.linalg.solve(np.eye(800) - weights / pole, signal), 1e-7)


@pytest.mark.parametrize(
    "denominator",
    [
        [-1, 1],
        [0, 1],
        [-2, 1],
        polyfromroots([0.7] * 2),
        polyfromroots([1 / 3] * 2),
        polyfromroots([0.3, -5, -6]),
    ],
)
def test_a_pole_on_the_spectrum_is_refused(denominator):
    with pytest.raises(ValueError, match=r"pole at.*on the operator's spectrum"):
        filters.Rational([1], denominator).apply(path(10), noise(10))


def test_a_pole_in_a_directed_spectrum_is_refused():
    with pytest.raises(ValueError, match="in the disc"):
        filters.Rational([1], [1, 0, 1], "random_walk").apply(np.roll(np.eye(4), 1, 1), noise(4))


def test_a_missed_tolerance_is_an_error():
    with pytest.raises(ValueError, match=r"reached a residual of.*Raise tol"):
        filters.tikhonov(1e9, tol=1e-14).apply(path(50), noise(50))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_hub_costs_neither_products_nor_digits(dtype):
    n, rng = 200_000, np.random.default_rng(0)
    spokes = np.column_stack([np.zeros(n - 1, int), np.arange(1, n)])
    graph, x = gl.Graph.from_edges(spokes), rng.normal(size=(n, 2)).astype(dtype)
    laplacian = filters.graph_operator(graph, "laplacian").matrix
    report = filters.tikhonov(3, operator="laplacian").report(graph, x)
    found = report.signal.astype(float)
    assert_near((found + 3 * (laplacian @ found))[1:], x[1:], 1e-5 if dtype == "f4" else 1e-9)
    assert report.products < 50
    for columns in (1, 5):
        level = filters.sage().apply(graph, np.full((n, columns), 0.1, dtype))
        assert abs(level - 0.1).max() < 200 * np.finfo(dtype).eps * 0.1
