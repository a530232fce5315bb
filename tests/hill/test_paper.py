"""The paper preset against its defining equations, the NumPy version and the authors' output."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

import graphlace as gl
from bench import data, hill_numpy


def paper(init, **options):
    return gl.HILL(init.shape[1], preset="paper", init=init, **{"dtype": "float64"} | options)


def problem(n=40, d=5, seed=0):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.uniform(0.5, 2, (n, n)) * (rng.random((n, n)) < 0.2))
    return weights + weights.T, rng.normal(size=(n, 7)), rng.normal(size=(n, d)) / np.sqrt(n)


def cosines(rows):
    return normalize(rows) @ normalize(rows).T


def by_the_formulas(weights, similarity, start, lam=0.05, rho=5, max_iter=2):
    """Row by row, with S formed and a linear solve for each row."""
    weights = weights - np.diag(weights.diagonal())

    def half_step(moving, fixed, target):
        distances = cdist(moving, fixed)
        pulls = lam * weights / np.where(distances > 0, distances, np.inf)
        return np.array(
            [
                np.linalg.solve(
                    2 * fixed.T @ fixed + (rho + c.sum()) * np.eye(start.shape[1]),
                    2 * s @ fixed + c @ fixed + rho * t,
                )
                for s, c, t in zip(similarity, pulls, target, strict=True)
            ]
        )

    z, u = start, 0
    h = half_step(z, z, z)
    for _ in range(max_iter - 1):
        z = half_step(z, h, h + u)
        u = u + h - z
        h = half_step(h, z, z - u)
    objective = ((similarity - h @ z.T) ** 2).sum() + lam * (weights * cdist(h, z)).sum()
    return h, objective - (similarity**2).sum(), np.linalg.norm(h - z) / np.linalg.norm(z)


@given(
    n=st.integers(2, 30),
    d=st.integers(1, 20),
    lam=st.sampled_from([0, 0.05, 2]),
    rho=st.sampled_from([0.5, 5]),
    max_iter=st.integers(1, 4),
    form=st.sampled_from([np.asarray, sp.csr_array]),
)
def test_updates_objective_and_residual(n, d, lam, rho, max_iter, form):
    weights, attributes, start = problem(n, d, seed=n)
    options = {"lam": lam, "rho": rho, "max_iter": max_iter}
    model = paper(start, **options).fit(weights, attributes=form(attributes))
    h, objective, residual = by_the_formulas(weights, cosines(attributes), start, **options)
    assert_allclose(model.embedding_, h, atol=1e-9)
    assert_allclose([model.objective_[-1], model.residual_[-1]], [objective, residual], atol=1e-9)
    assert len(model.objective_) == len(model.residual_) == model.n_iter_ == max_iter
    assert (model.lam_, model.rho_) == (lam, rho)


def test_equal_linked_rows_do_not_attract():
    weights, attributes, start = problem()
    start[::2] = start[0]
    expected = by_the_formulas(weights, cosines(attributes), start)[0]
    assert_allclose(
        paper(start).fit_transform(weights, attributes=attributes), expected, atol=1e-10
    )


def test_without_attributes_the_links_take_their_place():
    weights, _, start = problem()
    expected = by_the_formulas(weights, cosines(weights - np.diag(weights.diagonal())), start)[0]
    assert_allclose(paper(start).fit_transform(weights), expected, atol=1e-10)


def test_weighted_matrices_and_directions_add_up_in_the_similarity():
    weights, attributes, start = problem()
    out = np.triu(weights, 1) + np.tril(weights, -20) / 2
    either = np.maximum(out, out.T)
    links = 0.6 * cosines(either) + 0.2 * cosines(out) + 0.2 * cosines(out.T)
    similarity = 3 * cosines(attributes[:, :2]) + 0.5 * cosines(attributes[:, 2:]) + 2 * links
    model = paper(start, attribute_weights={"b": 0.5, "a": 3}, link_weight=2, direction_weight=0.4)
    model.fit(out, attributes={"a": attributes[:, :2], "b": sp.coo_array(attributes[:, 2:])})
    assert_allclose(model.embedding_, by_the_formulas(either, similarity, start)[0], atol=1e-10)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-4)])
def test_many_tiles_and_bands_match_numpy(dtype, tolerance):
    graph, attributes, _ = gl.datasets.make_attributed_network(4000, random_state=0)
    start = np.random.default_rng(0).normal(size=(4000, 100)) / 60
    embedding = paper(start, dtype=dtype).fit_transform(graph, attributes=attributes)
    assert embedding.dtype == dtype
    expected = hill_numpy.embed(graph.adjacency, attributes, init=start)
    assert_allclose(embedding, expected, atol=tolerance)


def test_the_start_is_the_hubs_singular_vectors(network):
    # With d = 2, the 20 hub columns are fewer than the solver samples, so it is exact.
    links, attributes = network.graph.adjacency, network.attributes
    model = gl.HILL(2, preset="paper", dtype="float64", random_state=0)
    found, expected = (
        model.fit_transform(links, attributes=attributes),
        hill_numpy.embed(links, attributes, 2),
    )
    assert_allclose(found @ found.T, expected @ expected.T, atol=1e-9)


def test_the_approximate_start_captures_nearly_as_much_as_the_exact_one(network):
    links = network.graph.adjacency
    frozen = gl.HILL(30, preset="paper", lam=0, rho=1e9, max_iter=1, random_state=0)
    basis = np.linalg.qr(frozen.fit_transform(links))[0]
    hubs = links[:, np.argsort(-links.sum(axis=0), kind="stable")[:300]]
    assert np.linalg.norm(basis.T @ hubs) > 0.98 * np.linalg.norm(
        hill_numpy.start(links, 30).T @ hubs
    )


def test_tol_stops_early_or_warns():
    weights, attributes, start = problem()
    model = paper(start, tol=1e-3, max_iter=500).fit(weights, attributes=attributes)
    assert model.residual_[-1] <= 1e-3 < model.residual_[:-1].min()
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        paper(start, tol=1e-9).fit(weights, attributes=attributes)


def test_matches_the_authors_program():
    with np.load(data.path("networks/blogcatalog_reference.npz")) as reference:
        nodes, start, expected = reference["nodes"], reference["H0"], reference["H"]
    adjacency, attributes, _ = data.network("BlogCatalog")
    adjacency, attributes = adjacency[nodes][:, nodes], attributes[nodes]
    found = paper(start, lam=0.25, max_iter=3).fit_transform(adjacency, attributes=attributes)
    oracle = hill_numpy.embed(adjacency, attributes, lam=0.25, max_iter=3, init=start)
    assert_allclose(found, expected, rtol=0, atol=1e-9)
    assert_allclose(oracle, expected, rtol=0, atol=1e-9)
