"""The graphical lasso and the recommender."""

import shutil
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from sklearn import covariance
from sklearn.metrics import root_mean_squared_error

import graphlace as gl

from . import data
from .glasso_peers import RECOMMENDERS
from .measure import header, peak_gigabytes, race, row, timed


def chain_samples(p: int, n: int = 500) -> Any:
    precision = 1.25 * np.eye(p) - 0.5 * (np.eye(p, k=1) + np.eye(p, k=-1))
    noise = np.random.default_rng(0).standard_normal((p, n))
    return scipy.linalg.solve_triangular(np.linalg.cholesky(precision).T, noise).T


def movielens_users() -> Any:
    pairs, ratings = data.ratings("ml-100k/u.data")
    users, items = pairs.T - 1
    centred = ratings - (np.bincount(users, ratings) / np.bincount(users))[users]
    return sp.coo_array((centred, (items, users))).toarray()


# The samples, the penalty on their correlations, and the optimal objective where it is known.
CASES = {
    "Chain, p=1,000": (partial(chain_samples, 1000), 0.12, 841.96077),
    "Stock returns": (data.stock_returns, 0.1, 319.72178),
    "MovieLens users, α=0.2": (movielens_users, 0.2, 930.70071),
    "MovieLens users, α=0.065": (movielens_users, 0.065, 786.32091),
    "Chain, p=5,000": (partial(chain_samples, 5000), 0.12, None),
}


def kkt_violation(S: Any, precision: Any, alpha: Any, penalize_diagonal: bool = False) -> float:
    """From the definition, with no help from any solver."""
    penalties = alpha * (1 - (not penalize_diagonal) * np.eye(len(S)))
    units = np.outer(*[np.sqrt(S.diagonal())] * 2)
    gradient = S - np.linalg.inv(precision * units) * units
    misses = np.where(
        precision != 0, abs(gradient + penalties * np.sign(precision)), abs(gradient) - penalties
    )
    return float((misses / units).max())


def objective(S: Any, precision: Any, alpha: float) -> float:
    penalty = alpha * (abs(precision).sum() - precision.trace())
    return float((S * precision).sum() - np.linalg.slogdet(precision)[1] + penalty)


def _glasso_fast(S: Any, alpha: float) -> tuple[float, Any]:
    if not shutil.which("Rscript"):
        raise data.MissingData("needs Rscript on the PATH, with the package glassoFast")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "matrix")
        S.tofile(file)
        command = ["Rscript", Path(__file__).with_suffix(".R"), file, str(len(S)), str(alpha)]
        return float(subprocess.check_output(command)), np.fromfile(file).reshape(S.shape)


def solver() -> None:
    """Seconds, with our tolerance set to the violation that glassoFast reached."""
    header(
        "Case",
        "graphlace",
        "glassoFast",
        "Ratio",
        "Violations",
        "At tol=1e-4",
        "scikit-learn",
        "Ratio",
    )
    ratios = []
    for name, (samples, alpha, known) in CASES.items():
        S = np.corrcoef(samples().T)
        theirs, precision = _glasso_fast(S, alpha)
        bar = kkt_violation(S, precision, alpha)
        calls = {str(tol): partial(gl.graphical_lasso, S, alpha, tol=tol) for tol in (bar, 1e-4)}
        ours, usual = race(calls, 5 if known else 2).values()
        reached = kkt_violation(S, calls[str(bar)]().precision.toarray(), alpha)
        ratios.append(theirs / ours)
        fair = ["", ""]
        if known:
            with warnings.catch_warnings(action="ignore"):
                seconds = timed(partial(covariance.graphical_lasso, S, alpha, enet_tol=1e-7))[0]
            fair = [f"{seconds:.2f}", f"{seconds / usual:.0f}×"]
        row(name, ours, theirs, f"{ratios[-1]:.1f}×", f"{reached:.0e} / {bar:.0e}", usual, *fair)
    print(f"\nGeometric mean of the ratios to glassoFast: {np.exp(np.log(ratios).mean()):.1f}×.")


def cross_validation() -> None:
    """GraphicalLassoCV with its defaults, on standardised samples."""
    header("Data", "graphlace", "alpha", "scikit-learn", "alpha", "Ratio")
    for name, X in {
        "Chain, p=100": chain_samples(100),
        "50 stocks": data.stock_returns()[:, :50],
    }.items():
        X = X / X.std(axis=0)
        models = gl.GraphicalLassoCV(), covariance.GraphicalLassoCV()
        with warnings.catch_warnings(action="ignore"):
            ours, theirs = race(
                {str(k): partial(m.fit, X) for k, m in enumerate(models)}, 2
            ).values()
        row(name, ours, models[0].alpha_, theirs, models[1].alpha_, f"{theirs / ours:.0f}×")


def wide() -> None:
    """100,000 variables in 100 chains, from 200 samples."""
    X = np.random.default_rng(0).standard_normal((100, 1000, 200))
    for k in range(1, 1000):
        X[:, k] = 0.8 * X[:, k - 1] + 0.6 * X[:, k]
    model = gl.GraphicalLasso(0.5, standardize=True)
    seconds, memory = timed(partial(peak_gigabytes, partial(model.fit, X.reshape(-1, 200).T)))
    header("Seconds", "Peak GB", "Edges", "Violation")
    row(seconds, memory, f"{model.graph_.n_edges:,}", f"{model.kkt_violation_:.0e}")


def random_split(name: str, seed: int) -> tuple[Any, Any]:
    """80% to train on and 10% to test on. The poster's validation part is unused."""
    pairs, ratings = data.ratings(name)
    order = np.random.default_rng(seed).permutation(len(ratings))
    return tuple(
        (pairs[part], ratings[part])
        for part in np.split(order, len(order) * np.array([8, 9]) // 10)[::2]
    )


def recommender() -> None:
    """Test RMSE, and seconds to fit."""
    splits = {
        "MovieLens u1": [(data.ratings("ml-100k/u1.base"), data.ratings("ml-100k/u1.test"))],
        "MovieLens, mean of five": [random_split("ml-100k/u.data", seed) for seed in range(5)],
        "ml-latest-small": [random_split("ml-latest-small/ratings.csv", 0)],
        "Jester": [random_split("jester5k/ratings.tsv", 0)],
    }
    header("Data", *RECOMMENDERS)
    for name, folds in splits.items():
        cells = []
        for label, fit in RECOMMENDERS.items():
            if label == "myfm" and not name.startswith("MovieLens"):
                cells.append("")
                continue
            results = []
            for train, (pairs, ratings) in folds:
                seconds, predict = timed(partial(fit, *train))
                results.append((root_mean_squared_error(ratings, predict(pairs)), seconds))
            cells.append("{:.4f} in {:.1f} s".format(*np.mean(results, axis=0)))
        row(name, *cells)


def large_recommender() -> None:
    """Generated ratings in the shape of MovieLens-1M, with 6,040 users and 3,706 items."""
    rng = np.random.default_rng(0)
    chances = np.outer(rng.lognormal(0, 0.9, 6040), rng.lognormal(0, 1.2, 3706))
    pairs = np.argwhere(rng.random(chances.shape) < 0.047 * chances / chances.mean())
    users, items = rng.normal(size=(6040, 8)), rng.normal(size=(3706, 8))
    ratings = (users[pairs[:, 0]] * items[pairs[:, 1]]).sum(axis=1) + rng.normal(0, 2, len(pairs))
    fit = partial(gl.PrecisionRecommender(random_state=0).fit, pairs, ratings)
    seconds, memory = timed(partial(peak_gigabytes, fit))
    header("Ratings", "Seconds", "Peak GB")
    row(f"{len(pairs):,}", seconds, memory)


BENCHMARKS = (solver, cross_validation, wide, recommender, large_recommender)
