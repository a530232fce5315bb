"""Embed an attributed network with HILL, score it, and save the model and the vectors."""

import graphlace as gl

graph, words, labels = gl.datasets.make_attributed_network(3000, random_state=0)
model = gl.HILL(64, random_state=0).fit(graph, attributes=words)
print(gl.metrics.node_classification(model.embedding_, labels))

gl.write_embedding("embedding.csv", model.embedding_, model.nodes_)
gl.save(model, "hill.graphlace")
newcomer = gl.load("hill.graphlace").transform([("new", 0), ("new", 1)], words[[0]], nodes=["new"])
print("The new node is nearest to", model.nodes_[(model.embedding_ @ newcomer[0]).argmax()])
