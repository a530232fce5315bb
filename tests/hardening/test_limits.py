"""Sizes past a limit, in a process whose memory is capped."""

import os

import pytest

pytestmark = pytest.mark.skipif(
    "libasan" in os.environ.get("LD_PRELOAD", ""), reason="AddressSanitizer reserves terabytes"
)

CAPPED = """
import pathlib, resource, numpy as np, scipy.sparse as sp, graphlace as gl
from graphlace import _core, filters
def cap(spare):
    used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, resource.RLIM_INFINITY))
def empty(*shape):
    return sp.coo_array(shape)
def file(name, text):
    (path := pathlib.Path(r"{folder}", name)).write_text(text)
    return path
"""
BANNER = "%%MatrixMarket matrix coordinate real general\\n"
REFUSED = {
    "gl.Graph(empty(2**31, 2**31))": "past the limit",
    "gl.Graph(empty(2**31 - 1, 2**31 - 1))": "needs",
    "gl.Graph.from_edge_index([[0], [1]], 10**12)": "past the limit",
    "gl.Graph.from_edges([(0, 1)], nodes=range(10**12))": "past the limit",
    f"gl.read_edges(file('a.mtx', '{BANNER}{10**12} {10**12} 1\\n1 2 1'))": "past the limit",
    f"gl.read_table(file('b.mtx', '{BANNER}{10**6} {10**6} 1\\n1 2 1'))": "needs",
    "gl.HILL(10**9).fit(pair)": "needs",
    "gl.HILL().fit(empty(1000, 1000), attributes=empty(1000, 2**31 - 1))": "needs",
    "gl.datasets.make_attributed_network(10**9)": "needs",
    "filters.gcn().matrix(empty(10**6, 10**6))": "needs",
    "filters.gcn().apply(pair, empty(2, 2**31 - 1))": "needs",
    "filters.spectrum(empty(10**6, 10**6))": "needs",
    "filters.sgc(10**12)": "at most",
    "filters.fit(pair, [1, 2], [2, 1], 10**9)": "at most",
    "gl.layout(pair, 10**10)": "needs",
    "gl.GraphReducer(10**10).fit(np.eye(3))": "needs",
    "gl.neighbor_graph(np.arange(10.0**6)[:, None], 10**5)": "needs",
    "gl.cheapest_graph(np.r_[np.arange(10.0**5), 1e9][:, None])": "over 50,000,000 edges",
    "gl.GraphicalLasso(0.01).fit(np.eye(2, 1) * np.ones(30_000))": "needs",
}


@pytest.fixture
def capped(run_python, tmp_path):
    def run(program):
        done = run_python("-c", CAPPED.format(folder=tmp_path) + program, OMP_NUM_THREADS="2")
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return run


def test_what_cannot_fit_is_refused_before_it_is_tried(capped):
    printed = capped(f"""
pair = gl.Graph([[0, 1], [1, 0]])
[getattr(gl, name) for name in dir(gl)]
cap(2**31)
for call in {list(REFUSED)}:
    try:
        print(eval(call))
    except (ValueError, MemoryError) as error:
        print(error)
""")
    assert not [
        (c, line)
        for (c, words), line in zip(REFUSED.items(), printed, strict=True)
        if words not in line
    ]


def test_a_huge_id_is_one_node(capped):
    printed = capped("""
gl.read_edges, gl.HILL, gl.PrecisionRecommender
cap(2**30)
graph = gl.read_edges(file("a.txt", "0 1000000000000"))
print(gl.HILL(2).fit(graph).nodes_.tolist(), gl.Graph.from_edges([(10**12, 0)]).n_nodes)
print(gl.PrecisionRecommender().fit([(10**12, 10**12)], [3]).predict([(10**12, 0)]))
""")
    assert printed == ["[0, 1000000000000] 2", "[3.]"]


def test_a_failed_allocation_in_a_parallel_region(capped):
    """Each of the two rows needs a system of 256 MB, which its thread allocates."""
    printed = capped("""
from graphlace._checks import check_sparse
rows, covariance = check_sparse(np.ones((2, 8000), "f4"), "rows"), np.eye(8000, dtype="f4")
signals = np.ones((16_000, 1), "f4")
cap(2**27)
try:
    _core.kriging_weights(rows, signals, covariance, 1)
except MemoryError:
    print(filters.sage().apply([[0, 1], [1, 0]], [2, 0]))
""")
    assert printed == ["[1. 1.]"]
