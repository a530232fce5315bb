"""Label a network's nodes from a tenth of them, and draw the filter that was learned."""

import graphlace as gl
from graphlace import nn, plot

graph, words, labels = gl.datasets.make_attributed_network(2000, link_signal=0.6, random_state=0)
model = nn.NodeClassifier("gprgnn", random_state=0).fit(graph, words, labels, train=range(200))
print(f"Accuracy on the other nodes: {(model.predict() == labels)[200:].mean():.2f}")
plot.response(model.filter_, graph).figure.savefig("classify_nodes.png")
