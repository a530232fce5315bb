"""Filters from responses, and the catalogue."""

import math
import pickle

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import eval_jacobi

import graphlace as gl
from bench import filters as benchmark
from bench import graphs
from graphlace import filters
from tests.filters.dense import (
    assert_near,
    function,
    noise,
    operator,
    path,
    power_sum,
    problems,
    random_weights,
)

GRID = np.linspace(0, 2, 100_001)
SMOOTH = [lambda x: np.exp(-3 * x**2), lambda x: 1 / (1 + 25 * x**2), np.tanh, lambda x: 2]


@pytest.mark.parametrize("kind", ["auto", "polynomial", "rational"])
@given(problems(), st.sampled_from(SMOOTH), st.sampled_from([1e-3, 1e-7]))
def test_equals_the_dense_function(kind, problem, func, tol):
    weights, options, matrix = problem
    found = filters.from_response(func, **options, tol=tol, kind=kind).matrix(weights)
    slack = 5 if "walk" in options["operator"] else 1  # its eigenvectors are not orthogonal
    assert np.linalg.norm(found - function(matrix, func), 2) <= slack * tol


@pytest.mark.parametrize(
    ("func", "tol", "kind"),
    [
        (lambda x: np.exp(-100 * x), 1e-12, "polynomial"),
        (lambda x: abs(x - 0.7), 1e-3, "polynomial"),
        (lambda x: np.exp(-(((x - 0.777) / 0.002) ** 2)), 1e-6, "polynomial"),
        (lambda x: np.tanh(2000 * (x - 0.5)), 1e-6, "rational"),
        (lambda x: abs(x - 0.6) ** 0.5, 3e-2, "polynomial"),
        (np.sqrt, 1e-5, "auto"),
    ],
)
def test_tol_bounds_the_largest_error(func, tol, kind):
    found = filters.from_response(func, tol=tol, kind=kind).approximation(path(3))
    assert tol / 1000 < abs(found.response(GRID[::3]) - func(GRID[::3])).max() <= tol


@pytest.mark.parametrize("kink", [0.3, 0.5, 1, 1.37])
@pytest.mark.parametrize("shape", [abs, lambda x: np.maximum(0, -x), lambda x: abs(np.sin(2 * x))])
def test_a_kink_is_met_at_the_default_tol(shape, kink):
    f = filters.from_response(lambda x: shape(x - kink))
    graph = path(61)  # 0.5 and 1 are among its eigenvalues
    points = kink + np.r_[0, np.outer([-1, 1], np.geomspace(1e-12, 0.3, 500)).ravel()]
    assert abs(f.approximation(graph).response(points) - f.response(points)).max() <= 1e-6
    exact = function(operator(graph, "normalized_laplacian"), f.response)
    assert np.linalg.norm(f.matrix(graph) - exact, 2) <= 1e-6


@pytest.mark.parametrize("kind", ["auto", "polynomial", "rational"])
@pytest.mark.parametrize("func", [lambda x: x < 0.5, lambda x: np.cos(9 * x) + 1e-3 * (x > 1.2345)])
def test_a_jump_is_refused(func, kind):
    with pytest.raises(ValueError, match=r"jumps by .* at (0.5|1.2345),.*transition width"):
        filters.from_response(func, kind=kind)


@pytest.mark.parametrize(
    ("func", "message"),
    [(lambda x: 1 / x, "not finite at 0"), (lambda x: x[:3], "one real gain"), (3, "a function")],
)
def test_bad_responses(func, message):
    with pytest.raises((ValueError, TypeError), match=message):
        filters.from_response(func)


def test_the_cheaper_form_is_chosen_for_each_graph():
    sharp, signal = filters.low_pass(0.5, 0.002), noise(1500)
    report = sharp.report(path(1500), signal)
    assert report.factorised_solves > 0
    assert report.products < len(sharp.to_chebyshev().coefficients) / 10
    exact = function(operator(path(1500), "normalized_laplacian"), sharp.response) @ signal
    assert np.linalg.norm(report.signal - exact) <= 1e-6 * np.linalg.norm(signal)
    hubs = gl.Graph(graphs.adjacency("power law", 5000))
    assert isinstance(sharp.approximation(hubs), filters.Chebyshev)
    assert isinstance(filters.heat(5).approximation(path(1500)), filters.Chebyshev)


def test_pass_bands():
    low, band, high = (
        f.to_chebyshev().response(GRID[::20])
        for f in (
            filters.low_pass(0.5, 0.2),
            filters.band_pass(0.5, 1, 0.2),
            filters.high_pass(1, 0.2),
        )
    )
    x = GRID[::20]
    clear = (abs(x - 0.5) >= 0.1) & (abs(x - 1) >= 0.1)
    for found, passes in [(low, x < 0.5), (band, (x > 0.5) & (x < 1)), (high, x > 1)]:
        assert abs(found - passes)[clear].max() <= 1e-6
    assert_near(low + band + high, np.ones_like(x), 2e-6)


A = random_weights(25, density=0.15)
EYE, POWER, INVERSE = np.eye(25), np.linalg.matrix_power, np.linalg.inv
S, P, L = (
    operator(A, name) for name in ("normalized_adjacency", "random_walk", "normalized_laplacian")
)
HAT = operator(A, "normalized_adjacency", True)
C = [0.5, -1, 2, 0.25]
CAYLEY = (1.5 * L - 1j * EYE) @ INVERSE(1.5 * L + 1j * EYE)
ROTATION = scipy.linalg.expm(
    3 * np.block([[0 * L, EYE], [-L, 0 * L]])
)  # of (u, u') under u'' = -L u
CATALOGUE = {
    "gcn": (filters.gcn(), HAT),
    "plain gcn": (filters.gcn(renormalized=False), EYE + S),
    "sage": (filters.sage(), (EYE + P) / 2),
    "gin": (filters.gin(0.3), 1.3 * EYE + A),
    "normalised gin": (filters.gin(0.3, normalized=True), 2.3 * EYE - L),
    "deepwalk": (filters.deepwalk(3), power_sum(P, [0.25] * 4)),
    "node2vec": (filters.node2vec(2, 4), EYE / 2 + 0.75 * P + P @ P / 4),
    "chebnet": (filters.chebnet([1, 0, 1], 4), 2 * POWER(L / 2 - EYE, 2)),
    "sgc": (filters.sgc(5), POWER(HAT, 5)),
    "gpr": (filters.gpr(C), power_sum(HAT, C)),
    "dcnn": (filters.dcnn(C), power_sum(P, C)),
    "appnp": (filters.appnp(0.2, 2), 0.2 * EYE + 0.8 * HAT @ (0.2 * EYE + 0.8 * HAT)),
    "bernnet": (
        filters.bernnet(C),
        sum(C[k] * math.comb(3, k) / 8 * POWER(2 * EYE - L, 3 - k) @ POWER(L, k) for k in range(4)),
    ),
    "jacobiconv": (
        filters.jacobiconv(C, 2, 0.5),
        function(L, lambda x: sum(C[k] * eval_jacobi(k, 2, 0.5, 1 - x) for k in range(4))),
    ),
    "heat": (filters.heat(5, tol=1e-9), scipy.linalg.expm(-5 * L)),
    "wave": (filters.wave(3, tol=1e-9), ROTATION[:25, :25]),
    "wave from velocity": (filters.wave(3, velocity=True, tol=1e-9), ROTATION[:25, 25:]),
    "ppr": (filters.ppr(0.1), 0.1 * INVERSE(EYE - 0.9 * HAT)),
    "ppr that always restarts": (filters.ppr(1), EYE),
    "tikhonov": (filters.tikhonov(9), INVERSE(EYE + 9 * L)),
    "parwalk": (filters.parwalk(0.3), 0.3 * INVERSE(0.3 * EYE + L)),
    "arma": (
        filters.arma([0.5, -0.8, 0], [2, 3, 1]),
        2 * INVERSE(EYE - 0.5 * S) + 3 * INVERSE(EYE + 0.8 * S) + EYE,
    ),
    "cayley": (
        filters.cayley([0.5, 1 + 2j, -1j, 0.3], 1.5),
        0.5 * EYE + 2 * power_sum(CAYLEY, [0, 1 + 2j, -1j, 0.3]).real,
    ),
    "cayley of high order": (
        filters.cayley(np.r_[0, np.ones(12) * (1 + 1j)], 1.5),
        2 * power_sum(CAYLEY, np.r_[0, np.ones(12) * (1 + 1j)]).real,
    ),
    "rationalnet": (filters.rationalnet(C, [1, 0, 2]), power_sum(L, C) @ INVERSE(EYE + 2 * L @ L)),
}


@pytest.mark.parametrize("name", CATALOGUE)
def test_catalogue(name):
    f, expected = CATALOGUE[name]
    assert_near(pickle.loads(pickle.dumps(f)).matrix(A), expected, 1e-8)
    assert_near(function(operator(A, f.operator, f.self_loops), f.response), expected, 1e-8)


def test_heat_wavelets_add_up_to_the_signal():
    signal = noise(25, 2)
    parts = filters.heat_wavelets([1, 4]).apply(A, signal)
    assert_near(parts.sum(axis=0), signal, 1e-5)
    assert_near(parts[1], (scipy.linalg.expm(-L) - scipy.linalg.expm(-4 * L)) @ signal, 1e-5)


def test_low_pass_filters_leave_isolated_nodes_alone():
    for f in (
        filters.heat(9),
        filters.ppr(),
        filters.sage(),
        filters.heat(9, operator="laplacian"),
    ):
        assert_near(f.apply(np.zeros((3, 3)), [1, 2, 3]), np.array([1, 2, 3]), 1e-5)


@pytest.mark.parametrize("name", benchmark.SGC_PUBLISHED)
def test_sgc_gives_the_published_accuracy(name):
    assert benchmark.sgc_accuracy(name) == pytest.approx(benchmark.SGC_PUBLISHED[name], abs=0.01)
