"""Find which measurements of wine depend on each other directly."""

from sklearn.datasets import load_wine

import graphlace as gl
from graphlace import plot

model = gl.GraphicalLasso(0.25, standardize=True).fit(load_wine(as_frame=True).data)
print(model.graph_)
gl.write_edges("wine_graph.csv", model.graph_)
plot.precision(model).figure.savefig("learn_graph.png")
