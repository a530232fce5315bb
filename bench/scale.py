"""How time and memory grow, and how soon a call would answer Ctrl-C."""

import contextlib
import multiprocessing
import os
import re
import signal
import time
import warnings
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import graphlace as gl
from graphlace import filters

from .hill import generated
from .measure import header, peak_gigabytes, row, timed

_PATIENCE = 20  # seconds for one call


def _watched(call: Callable[[], Any], patience: float = _PATIENCE) -> tuple[float, float, float]:
    """Seconds, peak gigabytes, and the longest that a signal had to wait."""
    moments = [time.perf_counter()]

    def tick(*_: object) -> None:
        moments.append(time.perf_counter())
        if moments[-1] > moments[0] + patience:
            os._exit(0)

    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        seconds, memory = timed(partial(peak_gigabytes, call))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds, memory, np.diff([*moments, time.perf_counter()]).max()


def _measure(prepare: Any, inputs: list[Any], results: Any) -> None:
    """Sends a result for each input, after a call on the first that warms up."""
    with (
        TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        warnings.catch_warnings(action="ignore"),
    ):
        for data in (inputs[0], *inputs):
            try:
                results.send(_watched(prepare(data)))
            except (ValueError, MemoryError, SystemExit):
                results.send("refused")


def growth() -> None:
    """Each call's seconds at three sizes, on the shape that is slowest at the largest.

    BENCH_ONLY is a pattern for "call, shape", and lists each of its matches.
    """
    from .scale_cases import FAMILIES

    only, forking = os.environ.get("BENCH_ONLY"), multiprocessing.get_context("fork")
    header("Call", "Shape", "Tiny", "Usual", "Ten times", "Peak GB", "Ctrl-C waits")
    for sizes, shapes, calls in FAMILIES:
        inputs = {name: [make(size) for size in sizes] for name, make in shapes.items()}
        for name, prepare in calls.items():
            found = []
            for shape in (s for s in shapes if re.search(only or "", f"{name}, {s}")):
                receiver, sender = forking.Pipe(False)
                child = forking.Process(target=_measure, args=(prepare, inputs[shape], sender))
                child.start()
                sender.close()
                runs: list[Any] = [f"over {_PATIENCE}"] * 4
                with contextlib.suppress(EOFError):
                    for k in range(4):
                        runs[k] = receiver.recv()
                child.join()
                cells = [run if isinstance(run, str) else f"{run[0]:.3f}" for run in runs[1:]]
                last = ("", "") if isinstance(runs[3], str) else (f"{x:.2f}" for x in runs[3][1:])
                slowness = (
                    {"refused": 0, f"over {_PATIENCE}": _PATIENCE}.get(runs[3])
                    if isinstance(runs[3], str)
                    else runs[3][0]
                )
                found.append((slowness, name, shape, *cells, *last))
            for result in found if only else [max(found)]:
                row(*result[1:])


def largest() -> None:
    """HILL at ten times Yelp's size, and a filter on 100 million edges. Memory is beyond inputs."""
    header("Call", "Seconds", "Peak GB", "Ctrl-C waits")

    def report(name: str, call: Callable[[], Any]) -> None:
        row(name, *(f"{value:.2f}" for value in _watched(call, np.inf)))

    adjacency, attributes, _ = generated(2_500_000)
    for preset in ("paper", "balanced"):
        fit = partial(gl.HILL(preset=preset, random_state=0).fit, adjacency, attributes=attributes)
        report(f"HILL, {preset}: {adjacency.nnz // 2:,} edges, {attributes.nnz:,} entries", fit)
        del fit
    del adjacency, attributes
    rng, n, built = np.random.default_rng(0), 5_000_000, []
    edges = (rng.random((100_500_000, 2), np.float32) ** 2 * (n - 1)).astype(np.int64)
    report("Graph.from_edges", lambda: built.append(gl.Graph.from_edges(edges, nodes=range(n))))
    edges = None
    apply = partial(filters.appnp().apply, built[0], rng.random((n, 16), np.float32))
    report(f"Order-10 filter, 16 columns, {built[0].n_edges:,} edges: first call", apply)
    report("The same, again", apply)


BENCHMARKS = (growth, largest)
