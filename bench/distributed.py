"""HILL on Dask workers, beside the local run."""

import multiprocessing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.dataframe as dd
import pandas as pd
import scipy.sparse as sp
from distributed import Client

import graphlace as gl
from graphlace.distributed._embed import run

from .hill import generated
from .measure import header, race, resident_gigabytes, row

PRESETS = ("balanced", "paper")


def as_frames(graph: gl.Graph, attributes: Any = None) -> list[pd.DataFrame]:
    sources, targets = graph.edges.T
    frames = [pd.DataFrame({"source": sources, "target": targets, "weight": graph.weights})]
    if attributes is not None:
        entries = attributes.tocoo()
        frames.append(
            pd.DataFrame({"node": entries.row, "attribute": entries.col, "value": entries.data})
        )
    return frames


def _write(folder: str) -> None:
    adjacency, attributes = generated()[:2]
    for name, frame in zip(
        ("edges", "attributes"), as_frames(gl.Graph(adjacency), attributes), strict=True
    ):
        dd.from_pandas(frame, npartitions=16).to_parquet(Path(folder, name), write_index=False)
    sp.save_npz(Path(folder, "adjacency.npz"), adjacency, compressed=False)
    sp.save_npz(Path(folder, "attributes.npz"), attributes, compressed=False)


def _local(folder: str, preset: str) -> tuple[float, float, float]:
    """Seconds from matrices in memory and from the same files, and the first's peak memory."""
    adjacency, X = (
        sp.load_npz(Path(folder, f"{name}.npz")) for name in ("adjacency", "attributes")
    )

    def fit(graph: Any, attributes: Any) -> None:
        gl.HILL(preset=preset, random_state=0).fit(graph, attributes=attributes)

    def from_files() -> None:
        edges, rows = (pd.read_parquet(Path(folder, name)) for name in ("edges", "attributes"))
        graph = gl.Graph.from_edges(edges[["source", "target"]], edges["weight"], range(X.shape[0]))
        fit(graph, sp.coo_array((rows["value"], (rows["node"], rows["attribute"])), X.shape))

    seconds = race({"": partial(fit, adjacency, X)}, 2)[""]
    peak = resident_gigabytes("VmHWM")
    return seconds, race({"": from_files}, 2)[""], peak


def embed() -> None:
    """The Yelp-sized graph, from Parquet, on one-thread workers. Memory is a whole process's."""
    with (
        TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        pool.apply(_write, (folder,))
        frames = [dd.read_parquet(Path(folder, name)) for name in ("edges", "attributes")]
        header(
            "Preset", "Run", "Seconds", "Peak GB", "Rows fetched", "MB an iteration", "MB in all"
        )
        # Before any cluster: Dask sets OMP_NUM_THREADS=1 for all processes that start after it.
        local = {preset: pool.apply(_local, (folder, preset)) for preset in PRESETS}
        for preset, (from_memory, from_files, peak) in local.items():
            row(preset, "local, from memory", f"{from_memory:.1f}", f"{peak:.2f}", "", "", "")
            row(preset, "local, from Parquet", f"{from_files:.1f}", "", "", "", "")
            for count in (2, 4):
                options = {"n_workers": count, "threads_per_worker": 1, "dashboard_address": None}
                with Client(host="127.0.0.1", **options) as client:
                    call = partial(run, gl.HILL(preset=preset, random_state=0), *frames, client)
                    summaries = call()[1]
                    peak = max(client.run(resident_gigabytes, "VmHWM").values())
                    seconds = race({"": call}, 2)[""]
                fetched = max(summary.n_fetched for summary in summaries)
                sent = max(summary.bytes_sent for summary in summaries)
                traffic = (f"{size / 1e6:,.0f}" for size in (sent[-1] - sent[-2], sent[-1]))
                cells = f"{seconds:.1f}", f"{peak:.2f}", f"{fetched:,}", *traffic
                row(preset, f"{count} workers", *cells)


BENCHMARKS = (embed,)
