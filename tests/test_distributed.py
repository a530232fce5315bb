import os
import signal
import threading
import time

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, get_task_stream
from numpy.testing import assert_allclose, assert_array_equal

import graphlace as gl
from bench.distributed import as_frames
from graphlace import distributed, filters
from graphlace.distributed._embed import run

# Dask's own clean-up leaves sockets and folders to the garbage collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 3, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client:
        yield client


def frames(graph, attributes=None):
    return [dd.from_pandas(frame, npartitions=4) for frame in as_frames(graph, attributes)]


def model(**options):
    return gl.HILL(8, **{"dtype": "float64", "random_state": 0} | options)


@pytest.mark.parametrize("preset", ["balanced", "paper"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("with_attributes", [True, False])
def test_it_equals_the_local_result(client, preset, directed, with_attributes):
    graph, X, _ = gl.datasets.make_attributed_network(
        500, n_attributes=6000, directed=directed, random_state=1
    )
    graph = gl.Graph(graph.adjacency * np.linspace(1, 2, 500) if directed else graph.adjacency)
    X = X[:, : X.indices.max() + 1] if with_attributes else None
    found = distributed.embed(
        model(preset=preset), *frames(graph, X), client=client, directed=directed
    )
    assert found.numblocks == (3, 1)
    assert_allclose(
        found.compute(), model(preset=preset).fit_transform(graph, attributes=X), atol=1e-7
    )


def test_parquet_repeats_loops_isolated_nodes_and_a_start(client, tmp_path):
    ends = np.random.default_rng(0).integers(40, size=(300, 2))
    pd.DataFrame(ends, columns=["target", "source"]).to_parquet(tmp_path / "edges.parquet")
    hill = model(init=np.random.default_rng(1).normal(size=(70, 8)), dtype="float32")
    found = distributed.embed(hill, dd.read_parquet(tmp_path / "edges.parquet"), n_nodes=70)
    assert found.dtype == np.float32
    assert_allclose(
        found, hill.fit_transform(gl.Graph.from_edges(ends, nodes=range(70))), atol=1e-3
    )


def test_only_the_rows_at_a_cut_are_sent(client):
    path = gl.Graph.from_edges(np.column_stack([np.arange(29_999), np.arange(1, 30_000)]))
    _, summaries = run(model(), *frames(path), None, client)
    assert [summary.n_fetched for summary in summaries] == [1, 2, 1]
    assert np.diff(summaries[1].bytes_sent).max() < 5000


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"source": [0], "to": [1]}, "needs the columns"),
        ({"source": [0.5], "target": [1]}, "integers from 0"),
        ({"source": [0], "target": [10**12]}, "past the limit"),
        ({"source": [0], "target": [1], "weight": [-1]}, "negative weight"),
        ({"source": [0, 0], "target": [5, 5], "weight": [1, 2]}, r"\(0, 5\) is listed 2 times"),
    ],
)
def test_bad_input_leaves_the_cluster_usable(client, columns, message):
    with pytest.raises(ValueError, match=message):
        distributed.embed(model(), dd.from_dict(columns, 1), client=client)
    pair = dd.from_dict({"source": [0], "target": [1]}, 1)
    assert np.isfinite(distributed.embed(model(), pair, client=client).compute()).all()


@pytest.mark.parametrize("chunks", [(100, 7), (600, 3)])
def test_apply(client, network, chunks):
    X, f = network.attributes[:, :20].toarray().astype("f4"), filters.heat(2) @ filters.ppr()
    for graph in (network.graph, dask.delayed(gl.Graph)(network.graph.adjacency)):
        found = distributed.apply(f, graph, da.from_array(X, chunks))
        assert found.dtype == np.float32
        assert_allclose(found.compute(), f.apply(network.graph, X), atol=1e-4)
    with pytest.raises(ValueError, match="must have 600 rows"):
        distributed.apply(f, network.graph, da.ones((5, 2)))


def test_cross_validation_on_joblibs_backend(client):
    X = np.random.default_rng(0).normal(size=(60, 6)).cumsum(axis=1)
    with joblib.parallel_config(backend="dask"), get_task_stream(client) as stream:
        found = gl.GraphicalLassoCV(n_refinements=1).fit(X)
    assert stream.data
    assert_array_equal(found.precision_, gl.GraphicalLassoCV(n_refinements=1).fit(X).precision_)


def test_a_worker_killed_in_mid_run(client, network):
    def progress(dask_worker):
        runs = [box for name, box in dask_worker.extensions.items() if name.startswith("graphlace")]
        return os.getpid() if runs and runs[0].progress > 0 else None

    def kill():
        while not (running := list(filter(None, client.run(progress).values()))):
            time.sleep(0.005)
        os.kill(running[0], signal.SIGKILL)

    before, hill = set(client.nthreads()), model(max_iter=40)
    killer = threading.Thread(target=kill, daemon=True)
    killer.start()
    found = distributed.embed(hill, *frames(network.graph), client=client).compute()
    assert before - set(client.nthreads())
    assert_allclose(found, hill.fit_transform(network.graph), atol=1e-5)


def test_a_result_that_is_lost_later_is_an_error(client, network):
    client.wait_for_workers(3)
    found = distributed.embed(model(), *frames(network.graph), client=client)
    victim, pid = client.run(os.getpid).popitem()
    os.kill(pid, signal.SIGKILL)
    while victim in client.nthreads():
        time.sleep(0.05)
    with pytest.raises(RuntimeError, match="Call embed again"):
        client.compute(found).result(timeout=60)
