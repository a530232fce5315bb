"""Split a noisy signal on a graph of points into a smooth part and a rough one."""

import matplotlib.pyplot as plt
import numpy as np

import graphlace as gl
from graphlace import filters, plot

rng = np.random.default_rng(0)
places = rng.random((1500, 2))
graph = gl.neighbor_graph(places, n_neighbors=8, power=0)
clean = np.sin(6 * places[:, 0]) * np.cos(4 * places[:, 1])
noisy = clean + rng.normal(0, 0.4, len(clean))

low = filters.heat(6)
smooth = low.apply(graph, noisy)
print(f"Error before: {np.std(noisy - clean):.2f}, after: {np.std(smooth - clean):.2f}")

figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
plot.graph(graph, noisy, places, ax=axes[0]).set_title("Noisy")
plot.graph(graph, smooth, places, ax=axes[1]).set_title("Filtered")
plot.response({"kept": low, "removed": 1 - low}, graph, ax=axes[2])
figure.savefig("filter_signal.png", dpi=90)
