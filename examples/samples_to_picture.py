"""Learn a graph from samples, denoise on it, embed it and plot."""

import matplotlib.pyplot as plt
import numpy as np

import graphlace as gl
from graphlace import filters, plot

# 120 sensors in six rooms. Each reads its room's temperature, and noise.
rng = np.random.default_rng(0)
rooms = np.arange(120) // 20
clean = rng.normal(size=(400, 6))[:, rooms]
readings = clean + rng.normal(0, 1, clean.shape)

lasso = gl.GraphicalLasso(0.12, standardize=True).fit(readings)
graph = gl.Graph(lasso.graph_.adjacency.maximum(0))  # the positive dependences

denoised = filters.tikhonov(5).apply(graph, readings.T).T
print(f"Error before: {np.std(readings - clean):.2f}, after: {np.std(denoised - clean):.2f}")

vectors = gl.HILL(8, random_state=0).fit_transform(graph)

figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
plot.precision(lasso, rooms, ax=axes[0]).set_title("The learned graph")
axes[1].plot(readings[0], ".", color="0.7")
axes[1].plot(denoised[0])
axes[1].set(title="One sample, denoised", xlabel="Sensor")
plot.embedding(vectors, rooms, ax=axes[2]).set_title("The sensors, embedded")
figure.savefig("samples_to_picture.png", dpi=90)
