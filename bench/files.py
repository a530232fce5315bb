"""Reading and writing files."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import pandas as pd

import graphlace as gl

from .measure import header, peak_gigabytes, race, row, timed


def read_edges() -> None:
    """Seconds from a file of 10 million edges among a million nodes to a graph."""
    rng = np.random.default_rng(0)
    ends = rng.permutation(10**6)[(rng.random((10**7, 2)) ** 2 * 10**6).astype(int)]
    edges = pd.DataFrame(ends)
    weighted = edges.assign(weight=rng.uniform(1, 2, len(edges)).round(4))
    cases = {
        "Integers, spaces": (edges, " ", {"nodetype": int}),
        "Integers and weights, commas": (
            weighted,
            ",",
            {"nodetype": int, "data": [("weight", float)]},
        ),
        "Names, tabs": ("user" + edges.astype(str), "\t", {}),
    }
    header("File", "graphlace", "Peak GB", "NetworkX", "Ratio")
    with TemporaryDirectory() as folder:
        path = Path(folder, "edges.txt")
        for name, (frame, sep, options) in cases.items():
            frame.to_csv(path, sep=sep, header=False, index=False)
            read = partial(gl.read_edges, path, duplicates="max")
            ours, memory = race({"": read}, 3)[""], peak_gigabytes(read)
            theirs, graph = timed(partial(nx.read_edgelist, path, delimiter=sep, **options))
            assert graph.number_of_edges() == read().n_edges
            del graph
            row(name, f"{ours:.2f}", f"{memory:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}×")


BENCHMARKS = (read_edges,)
