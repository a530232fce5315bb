"""Dense references, written from the definitions."""

import numpy as np
from hypothesis import strategies as st

UNSIGNED = (
    "adjacency",
    "normalized_adjacency",
    "random_walk",
    "random_walk_columns",
    "laplacian",
    "normalized_laplacian",
    "random_walk_laplacian",
)
SIGNED = tuple(f"signed_{name}" for name in UNSIGNED if "walk" not in name)


def random_weights(n, seed=0, density=0.3, directed=False, signed=False):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.2, 2, (n, n)) * (rng.random((n, n)) < density)
    weights *= rng.choice([1, -1] if signed else [1], (n, n))
    return weights if directed else np.triu(weights) + np.triu(weights, 1).T


def path(n):
    return np.eye(n, k=1) + np.eye(n, k=-1)


def noise(*shape, seed=1):
    return np.random.default_rng(seed).normal(size=shape)


def operator(weights, name, self_loops=False):
    eye, name = np.eye(len(weights)), name.removeprefix("signed_")
    a = weights + self_loops * eye
    degrees = abs(a).sum(axis=0 if name == "random_walk_columns" else 1)
    if name in ("adjacency", "laplacian"):
        return a if name == "adjacency" else np.diag(degrees) - a
    a, degrees = a + np.diag(degrees == 0), np.where(degrees == 0, 1, degrees)
    if name == "random_walk_columns":
        return a / degrees
    scaled = a / degrees[:, None] if "walk" in name else a / np.sqrt(np.outer(degrees, degrees))
    return eye - scaled if "laplacian" in name else scaled


def function(matrix, response):
    """g(M) by diagonalising M, which is Hermitian or, for a walk, a scaling of a symmetric one."""
    if np.allclose(matrix, matrix.conj().T, rtol=0, atol=1e-14):
        values, vectors = np.linalg.eigh(matrix)
        return vectors * response(values) @ vectors.conj().T
    values, vectors = np.linalg.eig(matrix)
    return (vectors * response(values.real) @ np.linalg.inv(vectors)).real


def power_sum(matrix, coefficients):
    return sum(c * np.linalg.matrix_power(matrix, k) for k, c in enumerate(coefficients))


def assert_near(found, expected, tol=1e-10):
    assert found.shape == expected.shape
    assert abs(found - expected).max(initial=0) <= tol * max(1, abs(expected).max(initial=0))


@st.composite
def problems(draw, directed=False):
    """Weights (at times with isolated nodes or no edges), an operator's options, and its matrix."""
    name, loops = draw(st.sampled_from(UNSIGNED + SIGNED)), draw(st.booleans())
    weights = random_weights(
        draw(st.integers(1, 45)),
        draw(st.integers(0, 999)),
        draw(st.sampled_from([0.3, 0.05, 0])),
        directed,
        name in SIGNED,
    )
    return weights, {"operator": name, "self_loops": loops}, operator(weights, name, loops)
