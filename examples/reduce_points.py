"""Draw handwritten digits in two dimensions, and place new ones among them."""

from sklearn.datasets import load_digits

import graphlace as gl
from graphlace import plot

X, digits = load_digits(return_X_y=True)
model = gl.GraphReducer(random_state=0).fit(X[:1700])
print(f"Trustworthiness: {gl.metrics.trustworthiness(X[:1700], model.embedding_):.3f}")

ax = plot.embedding(model.embedding_, digits[:1700])
ax.scatter(*model.transform(X[1700:]).T, s=8, c="black", marker="x", linewidths=0.5, zorder=3)
ax.figure.savefig("reduce_points.png")
