"""The recommender that trains a network on precision graphs."""

from typing import Any

from .._checks import check_choice, check_integer, check_number
from .._recommender.estimator import Model, Plan, Recommender
from .._recommender.model import Ratings
from .._runtime import Progress
from . import _four_graphs, _user_graph


class VNNRecommender(Recommender):
    """Predict ratings with a network of filters on precision graphs.

    It has `PrecisionRecommender`'s methods and attributes, and takes longer for a lower error.

    Parameters
    ----------
    preset : {"balanced", "paper"}
        "balanced" filters on four graphs of users and items, and trains only on ratings that those
        were not estimated from. "paper" is Boon's system: one sparsified graph of users, and
        training by masking 30% of the ratings.
    graph : {"precision", "covariance"}
        For "paper" only.
    sparsity : float, optional
        For "paper" only: the share of the graph's edges to drop, weakest first; by default half.
    leak_free : bool, optional
        For "paper" only: estimate the graphs for training without the masked ratings.
    n_epochs : int
    penalty : float
        The lasso's alpha, times the root of the number of samples; more gives sparser graphs.
    max_nodes : int
        A graph has at most this many nodes: those with the most ratings.
    validation_fraction : float
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
    verbose : bool

    Attributes
    ----------
    users_, items_ : arrays of ids
    graphs_ : dict of Graph
    validation_rmse_, training_rmse_ : float

    Examples
    --------
    >>> from graphlace import nn
    >>> pairs = [("ada", "tea"), ("ada", "jam"), ("bo", "tea"), ("bo", "figs"), ("cy", "jam")]
    >>> nn.VNNRecommender(random_state=0).fit(pairs, [5, 1, 5, 3, 1]).recommend("cy").tolist()
    ['tea', 'figs']
    """

    def __init__(
        self,
        preset: str = "balanced",
        *,
        graph: str = "precision",
        sparsity: float | None = None,
        leak_free: bool | None = None,
        n_epochs: int = 15,
        penalty: float = 1.7,
        max_nodes: int = 2000,
        validation_fraction: float = 0.1,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.preset = preset
        self.graph = graph
        self.sparsity = sparsity
        self.leak_free = leak_free
        self.n_epochs = n_epochs
        self.penalty = penalty
        self.max_nodes = max_nodes
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def training_rmse_(self) -> float:
        return self._model.training_error * self._scale[2]

    def _learn(self, data: Ratings, plan: Plan, progress: Progress) -> tuple[Model, float]:
        n_epochs = check_integer(self.n_epochs, "n_epochs")
        graph = check_choice(self.graph, "graph", ("precision", "covariance"))
        if check_choice(self.preset, "preset", ("balanced", "paper")) == "paper":
            sparsity = check_number(
                0.5 if self.sparsity is None else self.sparsity, "sparsity", 0, 1
            )
            options = _user_graph.Options(graph, sparsity, bool(self.leak_free), n_epochs)
            return _user_graph.learn(data, plan, options, progress)
        if graph != "precision" or self.sparsity is not None or self.leak_free is False:
            raise ValueError("graph, sparsity and leak_free=False need preset='paper'.")
        return _four_graphs.learn(data, plan, n_epochs, progress)
