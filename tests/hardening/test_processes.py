"""Ctrl-C, forks, Python threads, joblib's workers, and leaks."""

import ctypes
import gc
import itertools
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import joblib
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import graphlace as gl
from graphlace import filters, metrics, nn

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def make_graph(n):
    return gl.Graph.from_edges(
        np.random.default_rng(0).integers(n, size=(4 * n, 2)), nodes=range(n)
    )


def rated(m):
    return np.random.default_rng(0).integers(m // 20, size=(m, 2)), noise(m)


@cache
def large():
    return make_graph(60_000)


def interrupted(call, after=0.1):
    """Sends this process Ctrl-C's exception once it has used so much processor time."""

    def interrupt(*_):
        signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("Ctrl-C was lost."))
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    gc.disable()  # Hypothesis adds a callback to collections, and Python drops a callback's errors
    signal.setitimer(signal.ITIMER_VIRTUAL, after, 60)
    try:
        call()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except KeyboardInterrupt:
        return True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
        gc.enable()
    return False


# Left alone, each would run for a minute or more.
LONG_CALLS = {
    "polynomial": lambda: filters.sgc(30_000).apply(large(), noise(60_000, 32)),
    "rational": lambda: filters.tikhonov(1e9, method="krylov").apply(ring(), noise(10**6, 2)),
    "layout": lambda: gl.layout(large(), 8, "neighbor"),
    "stress": lambda: gl.layout(large(), 200, "stress"),
    "spanning_tree": lambda: gl.spanning_tree(noise(400_000, 20)),
    "cheapest_graph": lambda: gl.cheapest_graph(noise(400_000, 20)),
    "neighbor_graph": lambda: gl.neighbor_graph(noise(400_000, 20), exact=True),
    "trustworthiness": lambda: metrics.trustworthiness(noise(400_000, 10), noise(400_000, 2)),
    "graphical_lasso": lambda: gl.graphical_lasso(np.corrcoef(noise(1500, 20)), 1e-4),
    "propagate": lambda: nn.propagate(filters.sgc(30_000), large(), torch.ones(60_000, 32)),
}
# The model, a small input, a long one, and how to use the fit.
MODELS = {
    "HILL": (
        gl.HILL(8, max_iter=100),
        lambda: [make_graph(30)],
        lambda: [large()],
        lambda m: m.transform(np.ones((1, 30))),
    ),
    "GraphReducer": (
        gl.GraphReducer(),
        lambda: [noise(30, 3)],
        lambda: [noise(200_000, 20)],
        lambda m: m.transform(noise(2, 3) + 1),
    ),
    "GraphicalLasso": (
        gl.GraphicalLasso(0.01),
        lambda: [noise(30, 3)],
        lambda: [noise(20, 1500)],
        lambda m: m.score(noise(5, 3)),
    ),
    "GraphicalLassoCV": (
        gl.GraphicalLassoCV(),
        lambda: [noise(30, 3)],
        lambda: [noise(200, 3000)],
        lambda m: m.score(noise(5, 3)),
    ),
    "PrecisionRecommender": (
        gl.PrecisionRecommender(),
        lambda: rated(100),
        lambda: rated(500_000),
        lambda m: m.predict([(0, 1)]),
    ),
    "VNNRecommender": (
        nn.VNNRecommender(),
        lambda: rated(100),
        lambda: rated(500_000),
        lambda m: m.predict([(0, 1)]),
    ),
    "NodeClassifier": (
        nn.NodeClassifier(),
        lambda: [make_graph(30), None, [0, 1] * 15],
        lambda: [large(), None, np.arange(60_000) % 2],
        lambda m: m.predict(),
    ),
}


@cache
def ring():
    return gl.Graph.from_edges(np.column_stack([np.arange(10**6), np.roll(np.arange(10**6), 1)]))


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_long_call(name):
    large(), ring()
    assert interrupted(LONG_CALLS[name], after=0.7)
    assert_array_equal(filters.sage().apply(large(), np.zeros(60_000)), 0)


@pytest.mark.parametrize("name", MODELS)
def test_ctrl_c_leaves_a_model_as_it_was(name):
    model, small, long, use = MODELS[name]
    arguments = long()
    assert interrupted(lambda: model.fit(*arguments))
    with pytest.raises(NotFittedError):
        use(model)
    expected = use(model.fit(*small()))
    assert interrupted(lambda: model.fit(*arguments))
    assert_array_equal(use(model), expected)


def test_ctrl_c_at_any_line_of_partial_fit():
    model, links = gl.HILL(4, random_state=0).fit(make_graph(30)), np.ones((1, 30))
    expected = model.transform(links)

    def stop_after(count):
        lines = itertools.count()

        def trace(frame, event, _):
            if (
                event == "line"
                and frame.f_code.co_name in ("_append", "embed")
                and next(lines) == count
            ):
                raise KeyboardInterrupt
            return trace

        return trace

    for count in itertools.count():
        tracer = sys.gettrace()
        sys.settrace(stop_after(count))
        try:
            model.partial_fit(links)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(tracer)
        assert_array_equal(model.transform(links), expected)
    assert count > 20
    assert_array_equal(model.embedding_[30:], expected)


def test_ctrl_c_while_reading_or_writing(tmp_path):
    gl.write_edges(tmp_path / "e.csv", ring())
    assert interrupted(lambda: gl.read_edges(tmp_path / "e.csv"), 0.1)
    before = (tmp_path / "e.csv").read_bytes()
    assert interrupted(
        lambda: gl.write_embedding(tmp_path / "e.csv", np.full((10**6, 8), np.pi)), 0.2
    )
    assert (tmp_path / "e.csv").read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 1


def everything(graph):
    """One vector from all areas of the core."""
    X = noise(graph.n_nodes, 4)
    parts = (
        gl.HILL(8, random_state=0).fit_transform(graph, attributes=X),
        *(
            f.apply(graph, X)
            for f in (filters.appnp(), filters.ppr(), filters.heat(3), filters.sage().T)
        ),
        filters.gcn().apply(graph, X.astype("f4")),
        gl.GraphReducer(random_state=0).fit_transform(X[:600]),
        gl.GraphicalLasso(0.05).fit(X.reshape(-1, 40)).precision_,
    )
    return np.concatenate([part.ravel() for part in parts])


@cache
def expected():
    return everything(make_graph(21_000))


def test_python_threads_prepare_and_share_one_graph():
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(everything, [make_graph(21_000)] * 4):
            assert_array_equal(found, expected())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_use():
    graph = make_graph(21_000)
    assert_array_equal(everything(graph), expected())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(everything, [graph]).get(200), expected())


def test_joblibs_workers():
    """They get the graph's arrays as read-only memory maps."""
    run = joblib.Parallel(2, max_nbytes=1000)
    graph, X = make_graph(21_000), noise(21_000, 4)
    calls = [
        (gl.HILL(8, random_state=0).fit_transform, graph),
        (filters.ppr().apply, graph, X),
        (gl.GraphReducer(random_state=0).fit_transform, X[:600]),
    ]
    for found, (call, *arguments) in zip(
        run(joblib.delayed(c)(*a) for c, *a in calls), calls, strict=True
    ):
        assert_array_equal(found, call(*arguments))


class Mallinfo(ctypes.Structure):
    _fields_ = (("numbers", ctypes.c_size_t * 10),)


def allocations():
    """Python's live blocks, and the bytes that glibc has handed out."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "mallinfo2") or "libasan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("needs glibc's allocator")
    libc.mallinfo2.restype = Mallinfo
    gc.collect()
    numbers = libc.mallinfo2().numbers
    return np.array([sys.getallocatedblocks(), numbers[4] + numbers[7]])


def refused():
    with pytest.raises(ValueError, match="NaN"):
        filters.gcn().apply(GRAPH, SIGNAL * np.nan)


GRAPH, SIGNAL, COUNTER = make_graph(40), noise(40, 3), itertools.count(1)
REPEATED = {
    "Graph": lambda: gl.Graph.from_edges(GRAPH.edges, GRAPH.weights),
    "HILL": lambda: gl.HILL(2, max_iter=1).fit(GRAPH).transform(np.ones((1, 40))),
    "filters": lambda: (filters.tikhonov(1 + 1 / next(COUNTER)) * filters.gcn(False)).apply(
        GRAPH, SIGNAL
    ),
    "points": lambda: gl.layout(gl.cheapest_graph(SIGNAL[:8]), 2, "stress"),
    "lasso": lambda: gl.graphical_lasso(np.cov(SIGNAL.T), 0.01).graph,
    "propagate": lambda: (
        nn.propagate(
            filters.appnp(),
            torch.tensor(GRAPH.edges.T),
            torch.ones(40),
            torch.ones(11, requires_grad=True),
        )
        .sum()
        .backward()
    ),
    "an error": refused,
}


@pytest.mark.parametrize("name", REPEATED)
def test_a_thousand_calls_leave_nothing_behind(name):
    for _ in range(200):
        REPEATED[name]()
    before = allocations()
    for _ in range(1000):
        REPEATED[name]()
    assert (allocations() - before < [900, 100_000]).all()
