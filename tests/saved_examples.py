"""A small value of each kind that a file can hold, and what each one computes."""

import datetime
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.model_selection import KFold

import graphlace as gl
from graphlace import filters, nn

# Written out by formula, since the stored files must outlive any random generator's stream.
X = np.sin(np.arange(1, 97).reshape(24, 4) ** 1.5)
X[:, 1] += X[:, 0]
RING = gl.Graph.from_edges([(k, (k + step) % 24) for k in range(24) for step in (1, 2 + k % 5)])
PAIRS = np.argwhere(np.cos(np.arange(96).reshape(12, 8) ** 2) > -0.5)
RATINGS = X.ravel()[: len(PAIRS)]
ATTRIBUTES = {
    "people": pd.DataFrame({"age": X[:, 0], "town": list("abc") * 8}),
    "words": sp.csr_array(X * (X > 0.5)),
}
IDS = ["=1+1", ("a", 1), 2.5, datetime.date(2020, 1, 2), b"x", 7]


def hill(**options):
    graph = gl.Graph(sp.triu(RING.adjacency)) if not options else RING
    model = gl.HILL(3, random_state=np.random.RandomState(0), **options)
    model.fit(graph, attributes=ATTRIBUTES)
    return model.partial_fit([("new", 1)], new_attributes("new"), nodes=["new"])


def new_attributes(name):
    return {"people": ATTRIBUTES["people"][:1].set_axis([name]), "words": ATTRIBUTES["words"][[2]]}


def recommender(model):
    return model.set_params(random_state=0).fit(PAIRS, RATINGS).fold_in("new", [1, 2], [0.5, -1])


EXAMPLES = {
    "graph": lambda: gl.Graph.from_edges(pairwise(IDS), range(1, 6), None, True),
    "point_graph": lambda: gl.spanning_tree(X[[0, 1, 2, 0]]),
    "polynomials": lambda: filters.Bank(
        [filters.Chebyshev([1, 2]), filters.Jacobi([1, 2, 3], b=2), filters.Bernstein([1, 0, 2])]
    ),
    "rational": lambda: filters.Rational([1, 2], [3, 1, 1], "random_walk", tol=1e-9).T,
    "algebra": lambda: (
        (filters.heat(2) * filters.tikhonov(3) - filters.gcn(False)) @ filters.sage()
    ),
    "responses": lambda: filters.Bank(
        [
            *filters.heat_wavelets([1, 2]),
            filters.wave(2),
            filters.low_pass(1, 0.5),
            filters.heat(1).compose(filters.tikhonov(1)),
            filters.from_response(np.cos),
            filters.from_response(np.tanh, kind="rational"),
        ]
    ),
    "hill": hill,
    "hill_paper": lambda: hill(preset="paper", dtype=np.float64),
    "reducer": lambda: gl.GraphReducer(random_state=np.random.default_rng(0)).fit(X),
    "reducer_sparse": lambda: gl.GraphReducer(layout="stress", random_state=0).fit(
        sp.csr_array(np.pad(X, ((0, 0), (0, 100))))
    ),
    "reducer_sage": lambda: gl.GraphReducer(layout="sage", random_state=0).fit(X),
    "lasso_fit": lambda: gl.graphical_lasso(np.cov(X.T), 0.05),
    "lasso": lambda: gl.GraphicalLasso(0.05).fit(pd.DataFrame(X, columns=list("abcd"))),
    "lasso_cv": lambda: gl.GraphicalLassoCV(cv=KFold(3)).fit(X),
    "recommender": lambda: recommender(gl.PrecisionRecommender()),
    "vnn": lambda: recommender(nn.VNNRecommender(n_epochs=1)),
    "vnn_paper": lambda: recommender(nn.VNNRecommender("paper", n_epochs=1)),
    "classifier": lambda: nn.NodeClassifier("arma", n_hidden=4, max_epochs=3, random_state=0).fit(
        RING, X, list("xy") * 12
    ),
}


def results(value):
    """One vector of all that it computes."""
    if isinstance(value, gl.Graph):
        parts = value.adjacency.toarray(), value.lengths.toarray(), value.directed
    elif isinstance(value, gl.HILL):
        links = [("next", "new"), (3, "next")]
        parts = value.embedding_, value.transform(links, new_attributes("next")), value.objective_
    elif isinstance(value, gl.GraphReducer):
        new = np.pad(X[:3] + 0.1, ((0, 0), (0, value.n_features_in_ - 4)))
        parts = value.embedding_, value.transform(new), results(value.graph_)
    elif isinstance(value, nn.NodeClassifier):
        parts = value.predict_proba(), value.filter_.response([0, 1])
    elif hasattr(value, "recommend"):
        asked = [(0, 1), (5, 7), ("new", 4), ("unknown", 2)]
        parts = value.predict(asked), *map(results, value.graphs_.values())
    elif hasattr(value, "precision_"):
        rows = pd.DataFrame(X, columns=getattr(value, "feature_names_in_", None))
        parts = value.precision_, value.score(rows), value.costs_
    elif hasattr(value, "precision"):
        parts = value.covariance, results(value.graph)
    else:
        parts = (value.apply(RING, X),)
    return np.concatenate([np.ravel(part) for part in parts], dtype=float)
