import numpy as np
import pytest

from bench import filters as benchmark
from graphlace import filters
from tests.filters.dense import assert_near, noise, operator, random_weights

WEIGHTS, SIGNAL = random_weights(150, density=0.04), noise(150, 3)
GRID = np.linspace(0.1, 1.7, 30)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["normalized_laplacian", "random_walk", "adjacency"])
@pytest.mark.parametrize("mask", [None, noise(150, seed=3) > 0, noise(150, 3, seed=3) > 0])
def test_polynomials_equal_plain_least_squares(name, directed, mask):
    weights, outputs = random_weights(150, density=0.04, directed=directed), noise(150, 3, seed=2)
    hops = np.array([np.linalg.matrix_power(operator(weights, name), k) @ SIGNAL for k in range(5)])
    known = np.ones((150, 3), bool) if mask is None else np.broadcast_to(mask.T, (3, 150)).T
    coefficients = np.linalg.lstsq(hops[:, known].T, outputs[known], rcond=None)[0]
    f = filters.fit(weights, SIGNAL, np.where(known, outputs, np.nan), 4, mask=mask, operator=name)
    assert_near(f.apply(weights, SIGNAL), np.tensordot(coefficients, hops, 1), 1e-8)


@pytest.mark.parametrize(
    ("numerator", "denominator"),
    [([1], [1, 30]), ([1, -0.5], [1, 3, 2]), ([0.02], [1.02, -2, 1]), ([1, 0, 1], [1, 4, -4, 1.5])],
)
def test_a_rational_filter_is_recovered_through_a_mask(numerator, denominator):
    true, mask = filters.Rational(numerator, denominator), noise(150, seed=3) > 0
    outputs = np.where(mask[:, None], true.apply(WEIGHTS, SIGNAL), np.nan)
    orders = {"order": len(numerator) - 1, "denominator_order": len(denominator) - 1}
    found = filters.fit(WEIGHTS, SIGNAL, outputs, **orders, mask=mask)
    assert_near(found.response(GRID), true.response(GRID), 1e-6)


def test_a_ratio_beats_a_polynomial_of_as_many_terms_on_a_sharp_response():
    outputs = filters.low_pass(0.8, 0.5).apply(WEIGHTS, SIGNAL)
    polynomial, ratio = (
        np.linalg.norm(
            filters.fit(WEIGHTS, SIGNAL, outputs, **orders).apply(WEIGHTS, SIGNAL) - outputs
        )
        for orders in ({"order": 8}, {"order": 4, "denominator_order": 4})
    )
    assert ratio < polynomial / 3


@pytest.mark.parametrize("denominator_order", [0, 2])
def test_degenerate_data(denominator_order):
    for weights, inputs in [
        (np.zeros((150, 150)), SIGNAL),
        (WEIGHTS, 0 * SIGNAL),
        (WEIGHTS, SIGNAL),
    ]:
        f = filters.fit(
            weights,
            inputs,
            2 * inputs,
            3,
            denominator_order=denominator_order,
            operator="laplacian",
        )
        assert_near(f.apply(weights, inputs), 2 * inputs, 1e-6)


def test_pure_noise_still_gives_a_usable_ratio():
    outputs = noise(150, 3, seed=9)
    f = filters.fit(WEIGHTS, SIGNAL, outputs, 2, denominator_order=3)
    assert np.linalg.norm(f.apply(WEIGHTS, SIGNAL) - outputs) < np.linalg.norm(outputs)


def test_complex_signals():
    magnetic = filters.magnetic_laplacian(random_weights(150, density=0.03, directed=True))
    outputs = filters.Chebyshev([1, 2, 3]).apply(magnetic, SIGNAL)
    assert_near(filters.fit(magnetic, SIGNAL, outputs, 2).coefficients, np.array([1, 2, 3]))


@pytest.mark.parametrize(
    ("outputs", "mask", "message"),
    [
        (SIGNAL[:, :2], None, "one shape"),
        (SIGNAL * np.nan, None, "outputs has NaN.*mask="),
        (SIGNAL, np.ones(150), "mask must be boolean"),
        (SIGNAL, np.zeros(150, bool), "no known outputs"),
    ],
)
def test_bad_input(outputs, mask, message):
    with pytest.raises(ValueError, match=message):
        filters.fit(WEIGHTS, SIGNAL, outputs, mask=mask)


@pytest.mark.parametrize("task", benchmark.GRID_TASKS)
def test_order_10_matches_jacobiconv_on_the_grid(task):
    assert round(benchmark.grid_error(task), 4) <= benchmark.GRID_TASKS[task][1]
