import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine

import graphlace as gl
from graphlace import filters, nn, plot

WINE = load_wine(as_frame=True).data


@pytest.fixture
def ax():
    """Each picture must also render."""
    figure = Figure(layout="constrained")
    yield figure.subplots()
    figure.savefig(io.BytesIO())


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_an_embedding_matches_labels_by_index_and_keeps_them_as_text(ax):
    Y = pd.DataFrame([[0, 0], [1, 1], [2, 2]], list("abc"))
    assert plot.embedding(Y, pd.Series({"c": "_x", "a": r"$\no$"}), ax=ax) is ax
    assert legend(ax) == [r"$\no$", "_x", "other"]
    dots = ax.collections[0]
    colours = dict(zip(dots.get_offsets()[:, 0], map(tuple, dots.get_facecolors()), strict=True))
    assert [colours[x] for x in (0, 2, 1)] == [
        key.get_color() for key in ax.get_legend().get_lines()
    ]


@pytest.mark.parametrize("dims", [1, 13])
def test_other_dimensions_and_numbers_as_labels(ax, dims):
    plot.embedding(WINE.iloc[:, :dims], WINE["hue"], ax=ax)
    assert_array_equal(np.sort(ax.collections[0].get_array()), np.sort(WINE["hue"]))


def test_a_graph_with_a_signal(ax):
    graph = gl.Graph.from_edges([("a", "b"), ("b", "$c")])
    plot.graph(graph, pd.Series({"$c": 0.5, "a": -1, "b": 1}), ax=ax)
    edges, dots = ax.collections
    assert len(edges.get_segments()) == 2
    places = {text.get_text(): tuple(text.xy) for text in ax.texts}
    assert (
        dict(zip(map(tuple, dots.get_offsets()), dots.get_array(), strict=True))[places["$c"]]
        == 0.5
    )


def test_responses_over_the_spectrum(ax):
    cliques = np.kron(np.eye(5), np.ones((4, 4))) - np.eye(20)  # eigenvalues 0 and 4/3
    plot.response({"heat": filters.heat(2), "GCN": filters.gcn(False)}, cliques, ax=ax)
    x, y = ax.lines[1].get_data()
    assert_allclose(y, 2 - x)
    x, height = ax.collections[0].get_paths()[0].vertices.T
    assert height[abs(x - 4 / 3) < 0.01].max() > 30 * height[abs(x - 0.7) < 0.3].max()
    with pytest.raises(ValueError, match="depend on the graph"):
        plot.response(filters.gin(), ax=ax)


@pytest.mark.parametrize("alpha", [0.3, 1])
def test_a_precision_graph(ax, alpha):
    model = gl.GraphicalLasso(alpha, standardize=True).fit(WINE)
    plot.precision(model, ax=ax)
    assert [text.get_text() for text in ax.texts] == list(WINE)
    assert sum(len(c.get_segments()) for c in ax.collections[:-1]) == model.graph_.n_edges


def test_a_path(ax):
    plot.path(gl.graphical_lasso_path(WINE.corr(), 5), ax=ax)
    assert legend(ax)[0] == "total_phenols – flavanoids"
    model = gl.GraphicalLassoCV(standardize=True).fit(WINE)
    assert legend(plot.path(model, ax=ax)) == [f"chosen: {model.alpha_:.3g}"]


def test_convergence(ax, network):
    model = gl.HILL(4).fit(network.graph)
    assert_array_equal(plot.convergence(model, ax=ax).lines[0].get_ydata()[1:], model.residual_[1:])
    model = nn.NodeClassifier(max_epochs=5).fit(*network)
    assert_array_equal(
        plot.convergence(model, ax=ax).lines[-1].get_ydata(), model.validation_curve_
    )
