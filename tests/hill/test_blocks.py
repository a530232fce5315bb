"""The driver reaches other rows only through Block.sum and Block.fetch."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import graphlace as gl
from graphlace._attributes import read_tables
from graphlace._checks import check_sparse
from graphlace.hill._block import Block
from graphlace.hill._driver import fit_block
from graphlace.hill._link_views import Links

BOUNDS = (0, 100, 350, 600)


class ThreadBlock(Block):
    def __init__(self, number, columns, barrier, slots):
        super().__init__(BOUNDS[-1])
        self.number, self.n_blocks, self.first_node = number, len(slots), BOUNDS[number]
        self.first_column = int(np.searchsorted(columns, self.first_node))
        self.columns, self.barrier, self.slots = columns, barrier, slots

    def exchange(self, array, combine):
        self.slots[self.number] = array
        self.barrier.wait()
        result = combine(self.slots)
        self.barrier.wait()
        return result

    def sum(self, small):
        return self.exchange(small, sum)

    def fetch(self, rows):
        return self.exchange(rows, np.concatenate)[self.columns]


@pytest.mark.parametrize("preset", ["balanced", "paper"])
def test_three_blocks_give_the_result_of_one(preset):
    graph, counts, _ = gl.datasets.make_attributed_network(
        600, mean_degree=4, directed=True, random_state=0
    )
    dense = counts @ np.random.default_rng(0).normal(size=(2000, 6))
    out = graph.adjacency
    matrices = out.maximum(out.T), out, out.T.tocsr()
    link_weight = 1 if preset == "paper" else None
    model = gl.HILL(8, preset=preset, link_weight=link_weight, dtype="float64", random_state=0)
    barrier, slots = threading.Barrier(3, timeout=30), [None] * 3

    def run(number):
        own = np.arange(*BOUNDS[number : number + 2])
        columns = np.union1d(own, matrices[0][own].indices)
        links = Links(*(check_sparse(m[own][:, columns], "links") for m in matrices))
        tables = list(read_tables([counts[own], dense[own]]).values())
        block = ThreadBlock(number, columns, barrier, slots)
        return fit_block(links, tables, None, model._settings([0, 1]), block, None)

    with ThreadPoolExecutor(3) as pool:
        fits = list(pool.map(run, range(3)))
    found = np.vstack([fit.embedding for fit in fits])
    expected = model.fit_transform(graph, attributes=[counts, dense])
    np.testing.assert_allclose(found, expected, atol=1e-7)
    np.testing.assert_allclose(fits[0].objectives, model.objective_)
