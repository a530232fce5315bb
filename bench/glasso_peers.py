"""Recommenders that take (pairs, ratings) and return a function that predicts."""

import contextlib
import io
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

import graphlace as gl


def ours(pairs: Any, ratings: Any) -> Any:
    return gl.PrecisionRecommender(random_state=0).fit(pairs, ratings).predict


def _surprise(model: Any, pairs: Any, ratings: Any) -> Any:
    import surprise

    frame = pd.DataFrame(pairs).assign(rating=ratings)
    reader = surprise.Reader(rating_scale=(ratings.min(), ratings.max()))
    model.fit(surprise.Dataset.load_from_df(frame, reader).build_full_trainset())
    return lambda asked: [model.predict(user, item).est for user, item in asked.tolist()]


def biases(pairs: Any, ratings: Any) -> Any:
    import surprise

    return _surprise(surprise.BaselineOnly({"reg_u": 5, "reg_i": 3}, verbose=False), pairs, ratings)


def svd(pairs: Any, ratings: Any) -> Any:
    import surprise

    return _surprise(surprise.SVD(random_state=0), pairs, ratings)


def bayesian_svdpp(pairs: Any, ratings: Any) -> Any:
    """myfm's SVD++ with both sides' implicit features, rank 10, 200 Gibbs samples."""
    import myfm

    shape = 2 * pairs.max(axis=0)  # room for ids that only the test part has
    rated = sp.csr_matrix((np.ones(len(pairs)), tuple(pairs.T)), tuple(shape))
    features = [
        sp.hstack([sp.eye(m.shape[0]), m.multiply(np.maximum(m.sum(axis=1).A, 1) ** -0.5)], "csr")
        for m in (rated, rated.T)
    ]
    used = [
        np.flatnonzero(f[np.unique(pairs[:, k])].getnnz(axis=0)) for k, f in enumerate(features)
    ]
    groups = [
        count for k, u in enumerate(used) for count in ((u < shape[k]).sum(), (u >= shape[k]).sum())
    ]

    def blocks(asked: Any) -> list[Any]:
        sides = [np.unique(ids, return_inverse=True) for ids in asked.T]
        return [
            myfm.RelationBlock(at, f[ids][:, u])
            for (ids, at), f, u in zip(sides, features, used, strict=True)
        ]

    with contextlib.redirect_stderr(io.StringIO()):
        model = myfm.MyFMRegressor(rank=10)
        model.fit(
            None, ratings, X_rel=blocks(pairs), n_iter=200, n_kept_samples=195, group_shapes=groups
        )
    return lambda asked: model.predict(None, X_rel=blocks(asked)).clip(ratings.min(), ratings.max())


RECOMMENDERS = {"graphlace": ours, "myfm": bayesian_svdpp, "Surprise SVD": svd, "Biases": biases}
