"""Node classification by the protocol of the HILL paper."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from .._checks import check_dense, check_number, draw_seed
from .._ids import as_ids, number_ids

_FOLDS = 5


class ClassificationScores(NamedTuple):
    """Means over the folds."""

    micro_f1: float
    macro_f1: float


def node_classification(
    embedding: Any, labels: Any, *, train_fraction: float = 1.0, random_state: Any = 0
) -> ClassificationScores:
    """Score an embedding by how well a linear classifier predicts labels from it.

    Each of five random folds tests on a fifth of the nodes and trains on `train_fraction` of the
    rest. The classifier is a one-against-one linear SVM with hinge loss and C = 1, whose inputs
    are standardised for each pair of classes.

    Parameters
    ----------
    embedding : (n_nodes, d) array, or callable
        A callable gets each fold's training and test row numbers and returns their two
        embeddings. It can so embed those nodes' subgraph alone, or stream the test nodes.
    labels : (n_nodes,) array
        The class of each row.
    train_fraction : float
    random_state : int, RandomState or Generator, optional

    Examples
    --------
    >>> import graphlace as gl
    >>> gl.metrics.node_classification([[0.0], [1.0]] * 20, ["a", "b"] * 20)
    ClassificationScores(micro_f1=1.0, macro_f1=1.0)
    """
    classes = number_ids(as_ids(labels, "labels"))[1]
    if not callable(embedding):
        embedding = check_dense(embedding, "embedding")
        if len(embedding) != len(classes):
            raise ValueError(f"embedding has {len(embedding)} rows, but labels has {len(classes)}.")
    if len(classes) < _FOLDS:
        raise ValueError(f"labels must cover at least {_FOLDS} nodes, not {len(classes)}.")
    train_fraction = check_number(train_fraction, "train_fraction", 0, 1)
    order = np.random.default_rng(draw_seed(random_state)).permutation(len(classes))
    folds = np.array_split(order, _FOLDS)

    scores = []
    for k, test in enumerate(folds):
        rest = np.concatenate(folds[k + 1 :] + folds[:k])
        train = rest[: round(train_fraction * len(rest))]
        if len(np.unique(classes[train])) < 2:
            raise ValueError(
                f"The {len(train)} training nodes of a fold have fewer than two classes. "
                "Raise train_fraction, or check labels."
            )
        rows = (
            embedding(train, test) if callable(embedding) else (embedding[train], embedding[test])
        )
        # The tolerance is LIBLINEAR's own default; scikit-learn's is rarely reached on this loss.
        svm = LinearSVC(loss="hinge", tol=0.1, max_iter=100_000, random_state=0)
        classifier = OneVsOneClassifier(make_pipeline(StandardScaler(), svm))
        predicted = classifier.fit(rows[0], classes[train]).predict(rows[1])
        scores.append([f1_score(classes[test], predicted, average=a) for a in ("micro", "macro")])
    return ClassificationScores(*np.mean(scores, axis=0).tolist())
