import math

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.chebyshev import chebval
from numpy.testing import assert_array_equal
from scipy.special import eval_jacobi

import graphlace as gl
from bench import graphs
from bench.filters_peers import scipy_chebyshev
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

orders = st.integers(0, 9)
widths = st.sampled_from([1, 2, 3, 7, 16, 33, 70])


@given(st.booleans().flatmap(problems), orders, widths)
def test_powers(problem, order, width):
    weights, options, matrix = problem
    coefficients, signal = noise(order + 1), noise(len(weights), width)
    f, expected = filters.Polynomial(coefficients, **options), power_sum(matrix, coefficients)
    assert_near(f.apply(weights, signal), expected @ signal)
    assert_near(f.T.apply(weights, signal), expected.T @ signal)
    assert_near(f.matrix(weights), expected)
    hops = np.array([np.linalg.matrix_power(matrix, k) @ signal for k in range(order + 1)])
    assert_near(f.features(weights, signal), hops)


def bernstein(t, c):
    order = len(c) - 1
    return sum(c[k] * math.comb(order, k) * (1 - t) ** (order - k) * t**k for k in range(order + 1))


BASES = [
    (filters.Chebyshev, {}, lambda t, c: chebval(2 * t - 1, c)),
    (filters.Bernstein, {}, bernstein),
    *(
        (
            filters.Jacobi,
            {"a": a, "b": b},
            lambda t, c, a=a, b=b: sum(
                c[k] * eval_jacobi(k, a, b, 1 - 2 * t) for k in range(len(c))
            ),
        )
        for a, b in [(1.5, -0.3), (-0.5, -0.5), (0, 0)]
    ),
]


@pytest.mark.parametrize(("kind", "extra", "series"), BASES)
@given(problems(), orders, widths, st.sampled_from([("f8", 1e-9), ("f4", 1e-4)]))
def test_bases_on_an_interval(kind, extra, series, problem, order, width, precision):
    weights, options, matrix = problem
    low, high = np.add(filters.graph_operator(weights, *options.values()).interval, (-0.1, 0.2))
    coefficients, signal = noise(order + 1), noise(len(weights), width).astype(precision[0])
    f = kind(coefficients, **options, **extra, interval=(low, high))
    expected = function(matrix, lambda x: series((x - low) / (high - low), coefficients)) @ signal
    found = f.apply(weights, signal)
    assert found.dtype == signal.dtype
    assert_near(found, expected, precision[1])
    assert_near(np.tensordot(coefficients, f.features(weights, signal), 1), expected, precision[1])
    t = np.linspace(0, 1, 9)
    for form in (f, f.to_chebyshev((low, high))):
        assert_near(form.response(low + t * (high - low)), series(t, coefficients))
    powers = kind(coefficients, **extra).to_polynomial()
    assert_near(powers.response(2 * t), series(t, coefficients), 1e-8)


@pytest.mark.parametrize(("dtype", "tol"), [("f8", 1e-10), ("f4", 2e-3)])
@pytest.mark.parametrize("name", ["normalized_laplacian", "laplacian", "adjacency"])
def test_chebyshev_is_stable_at_order_1000(name, dtype, tol):
    weights, signal = random_weights(80, density=0.05), noise(80, 2)
    interval = filters.graph_operator(weights, name).interval
    series = np.polynomial.Chebyshev(noise(1001) / 30, interval)
    found = filters.Chebyshev(series.coef, name, interval=interval).apply(
        weights, signal.astype(dtype)
    )
    assert_near(found, function(operator(weights, name), series) @ signal, tol)


def test_powers_that_cancel_keep_their_digits_in_float32():
    weights, signal = random_weights(50), noise(50)
    f = filters.Polynomial((np.polynomial.Polynomial([1, -1]) ** 16).coef, "normalized_laplacian")
    expected = np.linalg.matrix_power(operator(weights, "normalized_adjacency"), 16) @ signal
    assert_near(f.apply(weights, signal.astype("f4")), expected, 1e-5)


def test_walk_counts_are_exact():
    counts = filters.Polynomial([0] * 8 + [1], "adjacency").apply(path(30), np.eye(30)[15])
    assert counts[7:24:2].tolist() == [math.comb(8, k) for k in range(9)]


@pytest.mark.parametrize(("n", "width"), [(40_000, 1), (40_000, 37), (3000, 200)])
def test_neither_threads_nor_reordering_change_a_bit(n, width):
    graph, signal = gl.Graph(graphs.adjacency("power law", n)), noise(n, width).astype("f4")
    f = filters.Chebyshev(noise(8), "random_walk")
    first = f.apply(graph, signal, n_jobs=1)
    walk = filters.graph_operator(graph, "random_walk")
    assert_near(first, scipy_chebyshev(walk.matrix, f.coefficients, signal), 1e-4)
    for n_jobs in [2, 3, 1] * 5:
        assert_array_equal(f.apply(graph, signal, n_jobs=n_jobs), first)
    assert (walk._kernel.form(signal.dtype, 0)[2] is not None) == (n > 20_000)


def test_forms_of_signal():
    weights, f = random_weights(6), filters.appnp()
    signal, matrix = np.arange(24).reshape(6, 4), f.matrix(weights)
    frozen = signal.astype(float)
    frozen.flags.writeable = False
    for form in (
        signal,
        frozen,
        signal.tolist(),
        np.asfortranarray(frozen),
        sp.csr_array(signal),
        np.repeat(frozen, 2, axis=1)[:, ::2],
        frozen.astype(">f8"),
    ):
        assert_near(f.apply(weights, form), matrix @ signal)
    for other in (
        signal[:, 0],
        signal > 9,
        signal.reshape(6, 2, 2),
        signal * (1 - 2j),
        signal[:, :0],
    ):
        assert_near(f.apply(weights, other), np.tensordot(matrix, other, 1))
    assert f.apply(np.empty((0, 0)), np.empty((0, 3))).shape == (0, 3)


def test_pandas_is_matched_by_id():
    graph = gl.Graph.from_edges([("a", "b"), ("b", "c")])
    frame = pd.DataFrame({"x": [0, 7, 4, 0], "y": 1}, index=["c", "new", "a", "b"])
    expected = pd.DataFrame({"x": [2, 1, 0, 7.0], "y": 1.0}, index=["a", "b", "c", "new"])
    pd.testing.assert_frame_equal(filters.sage().apply(graph, frame), expected)
    pd.testing.assert_series_equal(filters.sage().apply(graph, frame.x), expected.x)


ARROW, NAMED = [[0, 1], [0, 0]], gl.Graph.from_edges([("a", "b")])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: filters.gcn().apply(path(3), [1, 2]), r"3 rows.*shape is \(2,\)"),
        (lambda: filters.gcn().apply(path(3), np.ones((2, 3))), "Transpose it"),
        (lambda: filters.gcn().apply(path(3), 1.0), "3 rows"),
        (lambda: filters.gcn().apply(path(3), [1, np.nan, 2]), "NaN at row 1.*interpolate"),
        (lambda: filters.ppr().apply(path(3), [1, 2, np.inf]), "infinity at row 2"),
        (lambda: filters.ppr(method="direct").apply(path(3), [1, 2, np.nan]), "NaN at row 2"),
        (lambda: filters.gcn().apply(-path(3), [1, 2, 3]), "negative weight.*signed_laplacian"),
        (lambda: filters.gcn().apply(NAMED, [1, 2]), "was inferred"),
        (lambda: filters.gcn().apply(NAMED, pd.Series({"a": 1})), "no row for the nodes 'b'"),
        (lambda: filters.gin().apply(path(3) * 1e30, np.full(3, 1e30, "f4")), "overflows float32"),
        (lambda: filters.Chebyshev([1, 2]).apply(ARROW, [1, 2]), "real spectrum.*magnetic"),
        (lambda: filters.heat().apply(ARROW, [1, 2]), "real spectrum"),
        (lambda: filters.spectrum(ARROW), "real spectrum"),
        (lambda: filters.Chebyshev([1, 2], "laplacian"), "need their interval="),
        (lambda: filters.Chebyshev([1, 2]).apply(filters.Operator(9 * path(2)), [1, 2]), "explode"),
        (lambda: filters.Polynomial([1], "lap"), "operator must be one of"),
        (lambda: filters.Polynomial([]), "non-empty"),
        (lambda: filters.Polynomial([np.nan]), "coefficients has NaN"),
        (lambda: filters.Operator(np.ones((2, 3))), "square"),
        (lambda: filters.Operator([[0, 1j], [1j, 0]]), "Hermitian"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
