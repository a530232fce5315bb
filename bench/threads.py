"""How each area scales with threads."""

import os
from functools import partial

import graphlace as gl
from graphlace import filters

from . import graphs, hill
from .filters import COEFFICIENTS, noise
from .measure import header, race, row
from .reduction import clusters, reduce


def scaling() -> None:
    """Seconds by the number of threads."""
    counts = [k for k in (1, 2, 4, 8, 16, 32) if k <= (os.cpu_count() or 1)]
    graph, signal = gl.Graph(graphs.adjacency("power law")), noise(200_000, 128)
    jobs = {
        "HILL, paper preset, Yelp-sized": partial(hill.fit, hill.generated(), preset="paper"),
        "HILL, default, Yelp-sized": partial(hill.fit, hill.generated()),
        "Order-10 filter, 200,000×128": partial(
            filters.Chebyshev(COEFFICIENTS).apply, graph, signal
        ),
        "PageRank, 200,000×128": partial(filters.ppr().apply, graph, signal),
        "Spanning tree, 50,000×50": partial(gl.spanning_tree, clusters(50_000)),
        "GraphReducer, 50,000×50": partial(reduce, clusters(50_000)),
    }
    header("Threads", *counts)
    for name, job in jobs.items():
        row(name, *race({str(k): partial(job, n_jobs=k) for k in counts}, 2).values())


BENCHMARKS = (scaling,)
