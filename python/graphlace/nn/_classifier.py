"""Semi-supervised node classification."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from torch import Tensor
from torch.nn.functional import cross_entropy

from .._attributes import align_tables, read_tables
from .._checks import check_choice, check_integer, check_number, draw_seed, to_scipy
from .._graph import Graph, as_graph
from .._runtime import Progress, fraction_done
from .._types import Array
from ..filters import Filter
from ._features import Features, SparseRows
from ._inputs import Labels, scaled_attributes
from ._layers import FixedFilter, PolynomialFilter, RationalFilter, Sequential
from ._networks import NETWORKS, SPECTRAL, make_network
from ._tensors import from_pyg, seeded

_LEARNED_FILTERS = PolynomialFilter, RationalFilter
_GAINS, _FITTED = (1, 4, 16), 0.25  # the second is a share of the loss of guessing


class _Run(NamedTuple):
    network: Sequential  # at its best, as are the next two
    logits: Tensor
    accuracy: float
    losses: Array  # in training and validation, after each epoch


class NodeClassifier(BaseEstimator):  # type: ignore[misc]
    """Label every node of a graph from the labels of a few.

    Parameters
    ----------
    name : str
        "gcn", "sage", "gin", "sgc", "appnp", "chebnet", "gprgnn", "bernnet", "jacobiconv", "arma",
        "rationalnet", or "mlp", which ignores the links.
    n_hidden : int
    dropout, learning_rate, weight_decay : float, optional
        By default they follow from the network and from the number of training nodes.
    max_epochs : int
    patience : int
        Training stops after this many epochs with no better validation score.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
    verbose : bool

    Attributes
    ----------
    classes_, nodes_ : arrays
    network_ : torch.nn.Module
        As it was in the epoch with the best validation score.
    filter_ : Filter or Bank
        The network's last filter.
    validation_accuracy_ : float
    n_iter_ : int
    loss_curve_, validation_curve_ : (iterations,) arrays
        The cross-entropy after each epoch.

    Examples
    --------
    >>> import graphlace as gl
    >>> from graphlace import nn
    >>> graph, X, y = gl.datasets.make_attributed_network(500, random_state=0)
    >>> model = nn.NodeClassifier("appnp", random_state=0).fit(graph, X, y, train=range(100))
    >>> model.predict().shape
    (500,)
    """

    def __init__(
        self,
        name: str = "gcn",
        *,
        n_hidden: int = 64,
        dropout: float | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        max_epochs: int = 1000,
        patience: int = 100,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.name = name
        self.n_hidden = n_hidden
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.max_epochs = max_epochs
        self.patience = patience
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        graph: Any,
        attributes: Any = None,
        y: Any = None,
        train: Any = None,
        validation: Any = None,
    ) -> Self:
        """Train on some nodes' labels, and stop by those of others.

        Parameters
        ----------
        graph : Graph, sparse matrix, array, NetworkX graph or PyG's edge_index
        attributes : array, sparse matrix or DataFrame, optional
            Without them, each node is its own attribute.
        y : sequence or Series
            A label for each node; None, NaN and -1 are no label, and a Series may leave nodes out.
        train, validation : row numbers, a mask, or a pandas Index of ids, optional
            By default `train` is every other labelled node, and `validation` a fifth of `train`.
        """
        check_choice(self.name, "name", NETWORKS)
        if y is None:
            raise TypeError("fit needs y, the labels.")
        tables = list(read_tables(attributes).values())
        graph = as_graph(from_pyg(graph, tables[0].matrix.shape[0] if tables else len(y)))
        adjacency, nodes, tables = align_tables(graph, tables)
        seed = draw_seed(self.random_state)
        labels = Labels(y, graph, nodes, train, validation, seed)
        if graph.directed and self.name in SPECTRAL:
            graph = Graph(to_scipy(adjacency).maximum(to_scipy(adjacency).T))
        elif graph._order_inferred or len(nodes) > graph.n_nodes:
            graph = Graph(to_scipy(adjacency))

        with seeded(seed, self.n_jobs), fraction_done("Training", self.verbose) as progress:
            x, are_counts = scaled_attributes(tables, len(nodes))
            dropout, rate, decay = self._settings(len(labels.train[0]), are_counts)
            layout = self.name, x.shape[1], len(labels.classes), self.n_hidden, dropout
            best = None
            # Where the decay keeps a network from fitting even its own labels, larger inputs do.
            for gain in _GAINS if are_counts and self.weight_decay is None else _GAINS[:1]:
                network = make_network(*layout).float()
                inputs = x._with_values(gain * x._rows.values) if isinstance(x, SparseRows) else x
                run = self._train(
                    network, make_optimiser(network, rate, decay), inputs, graph, labels, progress
                )
                if best and run.accuracy <= best.accuracy:
                    break
                best = run
                if run.losses[:, 0].min() < _FITTED * np.log(len(labels.classes)):
                    break
        assert best
        self.__dict__.update(
            classes_=labels.classes,
            nodes_=nodes,
            network_=best.network,
            validation_accuracy_=best.accuracy,
            n_iter_=len(best.losses),
            loss_curve_=best.losses[:, 0],
            validation_curve_=best.losses[:, 1],
            _layout=layout,
            _probabilities=best.logits.softmax(dim=1).numpy(),
        )
        return self

    def predict(self) -> Array:
        """The label of each of `nodes_`."""
        probabilities = self.predict_proba()
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_proba(self) -> Array:
        """A row for each of `nodes_`, and a column for each of `classes_`."""
        check_is_fitted(self, "network_")
        return self._probabilities.copy()

    @property
    def filter_(self) -> Filter:
        layers = [
            layer for layer in self.network_ if isinstance(layer, (FixedFilter, *_LEARNED_FILTERS))
        ]
        if not layers:
            raise AttributeError(f"{self.name!r} has no single filter. See the layers of network_.")
        return layers[-1].to_filter()  # type: ignore[return-value]

    def _settings(self, n_train: int, are_counts: bool) -> tuple[float, float, float]:
        is_linear = self.name in ("sgc", "jacobiconv")
        # The published decay suits about a hundred labels. A prior's weight falls with more.
        decay = (2e-5 if is_linear else 5e-4) * min(1, 200 / n_train)
        usual = {
            "dropout": 0.7 if are_counts else 0.1,
            "learning_rate": 0.1 if is_linear else 0.01,
            "weight_decay": decay,
        }
        given = {name: getattr(self, name) for name in usual if getattr(self, name) is not None}
        dropout, rate, decay = (check_number(v, name) for name, v in (usual | given).items())
        return dropout, rate, decay

    def _train(
        self,
        network: Sequential,
        optimiser: torch.optim.Optimizer,
        x: Features,
        graph: Graph,
        labels: Labels,
        progress: Progress,
    ) -> _Run:
        max_epochs = check_integer(self.max_epochs, "max_epochs")
        patience = check_integer(self.patience, "patience")
        rows, targets = labels.validation
        best, lowest_loss, last_gain = (-1.0, 0.0), np.inf, 0
        losses = []
        for epoch in range(1, max_epochs + 1):
            train_once(network, optimiser, x, graph, *labels.train)
            with torch.no_grad():
                logits = network.eval()(x, graph)
            if not logits.sum().isfinite():
                raise ValueError("Training diverged. Lower learning_rate.")
            loss = float(cross_entropy(logits[rows], targets))
            losses.append((float(cross_entropy(logits[labels.train[0]], labels.train[1])), loss))
            score = float((logits[rows].argmax(dim=1) == targets).float().mean()), -loss
            if score[0] > best[0] or loss < 0.999 * lowest_loss:
                last_gain, lowest_loss = epoch, min(loss, lowest_loss)
            if score > best:
                best, kept, state = score, logits, copy.deepcopy(network.state_dict())
            if progress:
                progress(epoch / max_epochs)
            if epoch - last_gain >= patience:
                break
        network.load_state_dict(state)
        network.zero_grad()
        return _Run(network, kept, best[0], np.array(losses))


def make_optimiser(
    layers: Iterable[torch.nn.Module], rate: float, decay: float
) -> torch.optim.Optimizer:
    """Adam, with no decay of the filters' coefficients."""
    groups = [
        {"params": weights, "weight_decay": 0 if isinstance(layer, _LEARNED_FILTERS) else decay}
        for layer in layers
        if (weights := list(layer.parameters()))
    ]
    return torch.optim.Adam(groups, rate, fused=True)


def train_once(
    network: torch.nn.Module,
    optimiser: torch.optim.Optimizer,
    x: Any,
    graph: Any,
    rows: Tensor,
    targets: Tensor,
) -> None:
    optimiser.zero_grad()
    cross_entropy(network.train()(x, graph)[rows], targets).backward()
    optimiser.step()
