import numpy as np
import pytest

from graphlace import filters
from graphlace.filters._recurrence import Tally
from tests.filters.dense import assert_near, function, noise, operator, random_weights

WEIGHTS, EYE = random_weights(20), np.eye(20)
PARTS = {
    "powers of S": filters.Polynomial([1, -2, 0.5, 1]),
    "powers of L": filters.Polynomial([0.3, 1], "normalized_laplacian"),
    "rational": filters.Rational([1, 1], [2, 0.5]),
    "chebyshev": filters.Chebyshev([1, 2, 3]),
    "jacobi": filters.Jacobi([1, 0.5, -1, 0.2]),
    "response": filters.heat(2, tol=1e-11),
}
NAMES = list(PARTS)


@pytest.mark.parametrize(
    ("first", "second", "directed"),
    [(a, b, False) for a in NAMES for b in NAMES]
    + [(a, b, True) for a in NAMES[:3] for b in NAMES[:3]],
)
def test_sums_and_products(first, second, directed):
    weights, f, g = random_weights(20, directed=directed), PARTS[first], PARTS[second]
    a, b = f.matrix(weights), g.matrix(weights)
    for combined, expected in [
        (f + g, a + b),
        (f * g, a @ b),
        (np.float64(2) * f - g / 4 + 1, 2 * a - b / 4 + EYE),
        ((1 - f) ** 2 * g + g**0, (EYE - a) @ (EYE - a) @ b + EYE),
    ]:
        assert_near(combined.matrix(weights), expected, 1e-8)
        assert_near(combined.T.matrix(weights), expected.T, 1e-8)
        if not directed:
            assert_near(function(operator(weights, f.operator), combined.response), expected, 1e-8)


def test_polynomial_parts_share_one_pass():
    f = PARTS["powers of S"] + PARTS["chebyshev"] + PARTS["jacobi"]
    assert f.report(WEIGHTS, noise(20)).products == 3
    assert (f * PARTS["chebyshev"]).report(WEIGHTS, noise(20)).products == 5


def test_banks():
    signal, bank = noise(20, 3), filters.Bank([*PARTS.values(), filters.Polynomial([0])])
    assert_near(
        bank.apply(WEIGHTS, signal), np.array([f.apply(WEIGHTS, signal) for f in bank]), 1e-9
    )
    assert bank.response([0, 0.5]).shape == (7, 2)
    heats, tally = filters.Bank(filters.heat(t) for t in (1, 2, 30)), Tally()
    heats._run(filters.graph_operator(WEIGHTS), signal, tally)
    assert tally.products == heats[-1].report(WEIGHTS, signal).products


def test_one_after_the_other_on_different_operators():
    chain = filters.gcn() @ filters.sage() @ filters.gin()
    expected = filters.gcn().matrix(WEIGHTS) @ filters.sage().matrix(WEIGHTS) @ (EYE + WEIGHTS)
    assert_near(chain.apply(WEIGHTS, EYE), expected)
    assert_near(chain.T.apply(WEIGHTS, EYE), expected.T)
    with pytest.raises(ValueError, match="f @ g"):
        filters.gcn() + filters.sage()


@pytest.mark.parametrize("outer", NAMES)
def test_composition(outer):
    f, inner = PARTS[outer], filters.tikhonov(3)
    assert_near(f.compose(inner).matrix(WEIGHTS), function(inner.matrix(WEIGHTS), f.response), 1e-6)


def test_the_spatial_and_spectral_views_convert():
    spectral = filters.gcn(renormalized=False).on("normalized_laplacian")
    assert_near(spectral.to_polynomial().coefficients, np.array([2, -1]))
    assert_near(spectral.to_chebyshev().coefficients, np.array([1, -1]))
    # exp(-t L) = exp(-t) Σ (t S)^k / k!
    hops = filters.heat(1, tol=1e-12).on("normalized_adjacency").to_polynomial()
    assert hops.operator == "normalized_adjacency"
    assert_near(hops.coefficients[:4], np.exp(-1) / np.array([1, 1, 2, 6]), 1e-8)
    mixed = filters.heat(1) + 2 * filters.tikhonov(2)
    assert_near(mixed.to_chebyshev().matrix(WEIGHTS), mixed.matrix(WEIGHTS), 1e-5)
