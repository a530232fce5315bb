"""Ways to thin a covariance or precision matrix, after Cavallo, Gao and Isufi."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from .._checks import check_choice, check_integer, check_number, check_sparse, draw_seed, to_scipy


def sparsify(
    matrix: Any,
    method: str = "largest",
    *,
    density: float = 0.1,
    tau: float = 1,
    n_samples: int | None = None,
    random_state: Any = None,
) -> Any:
    """Drop entries of a symmetric matrix, in mirrored pairs, and keep its diagonal.

    The result, a `csr_array`, need not be positive definite.

    Parameters
    ----------
    matrix : (p, p) array or sparse matrix
    method : str
        "largest" keeps the largest entries, up to `density`. "hard" drops those below
        ``tau * sqrt(log(p) / n_samples)``, and "soft" also shrinks the rest by that. "absolute"
        keeps each with the probability ``|c| / max |c|``. "ranked" draws probabilities around
        `density`, and gives the higher ones to the larger entries.
    density : float
        The share of all pairs to keep.
    tau : float
    n_samples : int
        The samples behind the matrix, for "hard" and "soft".
    random_state : int, RandomState or Generator, optional

    Examples
    --------
    >>> import graphlace as gl
    >>> gl.sparsify([[1, -5, 2], [-5, 1, 3], [2, 3, 1]], density=1 / 3).toarray()
    array([[ 1., -5.,  0.],
           [-5.,  1.,  0.],
           [ 0.,  0.,  1.]])
    """
    check_choice(method, "method", ("largest", "hard", "soft", "absolute", "ranked"))
    whole = to_scipy(check_sparse(matrix, "matrix"))
    p = whole.shape[0]
    if whole.shape[1] != p or not p or abs(whole - whole.T).max() > 1e-6 * abs(whole).max():
        raise ValueError("matrix must be square and symmetric. Use (M + M.T) / 2.")
    upper = sp.triu(whole, 1).tocoo()
    sizes, rng = abs(upper.data), np.random.default_rng(draw_seed(random_state))
    wanted = check_number(density, "density", 0, 1) * p * (p - 1) / 2
    if method in ("hard", "soft"):
        bar = check_number(tau, "tau") * np.sqrt(np.log(p) / check_integer(n_samples, "n_samples"))
        upper.data = np.sign(upper.data) * (sizes >= bar) * (sizes - (method == "soft") * bar)
    elif method == "absolute":
        upper.data = upper.data * (rng.random(len(sizes)) * sizes.max(initial=0) < sizes)
    else:
        order, chances = np.argsort(-sizes, kind="stable"), np.empty(len(sizes))
        if method == "largest":
            chances[order] = np.arange(len(sizes)) < round(wanted)
        else:
            share = min(1, wanted / max(1, len(sizes)))
            chances[order] = -np.sort(-rng.normal(share, min(share, 1 - share) / 3, len(sizes)))
        upper.data = upper.data * (rng.random(len(sizes)) < chances)
    return sp.csr_array(upper + upper.T + sp.diags_array(whole.diagonal()))
