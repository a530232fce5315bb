"""Approximate neighbours from FAISS's inverted lists, with the recall measured on a sample.

FAISS runs on one thread for each fixed batch, so no result depends on the number of threads.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import _core
from .._runtime import Progress
from .._types import Array
from .space import Points, Search, without_self

_SAMPLE = 1000
_RECALL = 0.97  # on the sample, which leaves a margin over 0.95 on all points
_BATCH = 1024
_MAX_SCANNED_SHARE = 0.08  # past this, the exact search is faster


def approximate_nearest(
    points: Points, count: int, progress: Progress
) -> tuple[Array, Array] | None:
    """Each point's nearest others and their squared distances, or None if exact is as fast."""
    import faiss

    rows = np.asarray(points.rows)
    n, dims = rows.shape
    # Single precision keeps its digits only near the origin.
    centred = np.subtract(
        rows,
        np.median(rows[:: 1 + n // 1000], axis=0),
        np.empty(rows.shape, "f4"),
        casting="unsafe",
    )
    n_lists = int(min(2 * np.sqrt(n), n // 40)) or 1
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(dims), dims, n_lists)
    index.cp.niter, index.cp.max_points_per_centroid, index.cp.min_points_per_centroid = 8, 40, 1

    with _workers(faiss) as each:
        list(each(index.train, [centred]))
        cells = np.concatenate(
            list(each(lambda part: index.quantizer.assign(part, 1)[:, 0], _batches(centred)))
        )
        list(
            each(
                lambda _: index.add_core(n, faiss.swig_ptr(centred), None, faiss.swig_ptr(cells)),
                [0],
            )
        )

        def search(queries: Array) -> Array:
            return without_self(index.search(centred[queries], count + 1)[1], queries)

        sample = np.random.default_rng(0).choice(n, min(n, _SAMPLE), replace=False)
        own = Search(points, points.take(sample))
        farthest = own.nearest(count + 1)[1][:, -1:]
        while True:
            found = np.vstack(list(each(search, _batches(sample))))
            if (_squares(own, found) <= farthest)[
                found != sample[:, None]
            ].sum() >= _RECALL * found.size:
                break
            index.nprobe += 1 + index.nprobe // 4
            if index.nprobe > _MAX_SCANNED_SHARE * n_lists:
                return None
        del own

        neighbors = np.empty((n, count), np.int32)
        batches = _batches(np.argsort(cells, kind="stable"))  # a batch then reads the same lists
        for k, found in enumerate(each(search, batches)):
            neighbors[batches[k]] = found
            if progress:
                progress((k + 1) / len(batches))
    index.reset()
    return neighbors, _squares(Search(points), neighbors)


@contextmanager
def _workers(faiss: Any) -> Iterator[Callable[..., Iterator[Any]]]:
    pool = ThreadPoolExecutor(
        _core.thread_limit(), initializer=lambda: faiss.omp_set_num_threads(1)
    )
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(array: Array) -> list[Array]:
    return [array[first : first + _BATCH] for first in range(0, len(array), _BATCH)]


def _squares(search: Search, neighbors: Array) -> Array:
    squares = np.empty(neighbors.shape)
    search.space.distances(neighbors, squares)
    return squares
