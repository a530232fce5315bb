"""HILL with one block of rows on each worker. All blocks run the local driver, in step."""

import contextlib
import operator
import uuid
from typing import Any, NamedTuple

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pyarrow
from distributed import Client, get_client, get_worker, secede, wait

from .._checks import check_choice, check_dense, check_integer, check_size
from .._edge_lists import DUPLICATES
from .._runtime import Progress, fraction_done, require_memory, using_threads
from .._types import Array
from ..hill import HILL
from ..hill._driver import fit_block, warn_if_unconverged
from ..hill._presets import Settings
from . import _exchange, _shards

_ATTEMPTS = 4


class Job(NamedTuple):
    model: HILL
    settings: Settings
    n_nodes: int
    n_attributes: int
    directed: bool
    duplicates: str


class Summary(NamedTuple):
    residuals: Array
    bytes_sent: list[int]  # by the end of each iteration
    n_fetched: int


def embed(
    model: HILL,
    edges: Any,
    attributes: Any = None,
    *,
    client: Client | None = None,
    directed: bool = False,
    n_nodes: int | None = None,
    duplicates: str = "error",
) -> Any:
    """Compute a `HILL` model's embedding of a graph that is spread over a Dask cluster.

    The result is the local one, to rounding. If a worker dies, the run starts again on the others.

    Parameters
    ----------
    model : HILL
        It gives the parameters, and stays unfitted.
    edges : Dask DataFrame
        With the integer columns "source" and "target", and optionally "weight".
    attributes : Dask DataFrame, optional
        With the integer columns "node" and "attribute", and optionally "value". Repeats add up.
    client : distributed.Client, optional
        By default the current one.
    directed : bool
    n_nodes : int, optional
        By default the highest id plus one.
    duplicates : str
        As in `Graph.from_edges`.

    Returns
    -------
    Dask array
        Row i is node i. It is already computed, and lies in the workers' memory.
    """
    return run(model, edges, attributes, client, directed, n_nodes, duplicates)[0]


def run(
    model: HILL,
    edges: Any,
    attributes: Any,
    client: Any,
    directed: bool = False,
    n_nodes: int | None = None,
    duplicates: str = "error",
) -> tuple[Any, list[Summary]]:
    if not isinstance(model, HILL):
        raise TypeError(f"model must be a HILL, not {model!r}.")
    client = get_client() if client is None else client
    settings = model._settings([] if attributes is None else [0])
    check_choice(duplicates, "duplicates", DUPLICATES)
    frames = [_columns(edges, "edges", "source", "target", "weight")]
    if attributes is not None:
        frames.append(_columns(attributes, "attributes", "node", "attribute", "value"))
    bare = HILL(dtype=settings.dtype, n_jobs=model.n_jobs)  # the rest is in the settings
    job = Job(bare, settings, 0, 0, bool(directed), duplicates)

    with fraction_done("HILL", model.verbose) as progress:
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(_exchange.Interrupted):
                blocks, summaries = _attempt(client, job, frames, n_nodes, model.init, progress)
                break
        else:
            raise RuntimeError(
                f"Workers were lost in each of {_ATTEMPTS} attempts. If they ran out of memory, "
                "add workers or lower n_components."
            )
    warn_if_unconverged(summaries[0].residuals, settings)
    return da.concatenate(blocks), summaries


def _columns(frame: Any, name: str, *columns: str) -> Any:
    if not isinstance(frame, dd.DataFrame):
        raise TypeError(f"{name} must be a Dask DataFrame, not {type(frame).__name__}.")
    if not set(columns[:2]) <= set(frame.columns):
        raise ValueError(f"{name} needs the columns {columns[:2]}, but has {list(frame.columns)}.")
    return frame[[column for column in columns if column in frame.columns]]


def _attempt(
    client: Any, job: Job, frames: list[Any], n_nodes: int | None, init: Any, progress: Progress
) -> tuple[list[Any], list[Summary]]:
    parts = [
        client.compute(
            [
                dask.delayed(_shards.compact)(part, name, job.settings.dtype)
                for part in frame.to_delayed()
            ]
        )
        for frame, name in zip(frames, ("edges", "attributes"), strict=False)
    ]
    extents = [np.array(client.gather(client.map(_shards.extent, futures))) for futures in parts]
    job = _sized(job, extents, n_nodes)
    if init is not None and np.shape(init) != (shape := (job.n_nodes, job.settings.n_components)):
        raise ValueError(f"init must have the shape {shape}, not {np.shape(init)}.")

    client.wait_for_workers(1)
    addresses, name = sorted(client.nthreads())[: job.n_nodes], f"graphlace_{uuid.uuid4().hex}"
    bounds = np.arange(len(addresses) + 1) * job.n_nodes // len(addresses)
    fits = []
    try:
        _on_workers(client, _exchange.open_mailbox, name, addresses)
        for k, address in enumerate(addresses):
            span = int(bounds[k]), int(bounds[k + 1])
            inputs = _submit_inputs(client, job, parts, extents, span, address)
            start = None if init is None else client.compute(da.asarray(init)[slice(*span)])
            arguments = job, name, addresses, bounds, k, start, *inputs
            fits.append(client.submit(_fit, *arguments, workers=[address], pure=False))
        del parts, inputs  # so that Dask frees them once they are used
        _watch(client, fits, addresses, name, progress)
        # Otherwise a block that is lost later would wait for its worker for ever, not fail.
        client.sync(client.scheduler.set_restrictions, worker={fit.key: [] for fit in fits})
        rows, tasks = (client.map(operator.itemgetter(k), fits) for k in (0, 1))
        _watch(client, [*rows, *tasks], addresses, name, None)
    except BaseException:
        client.cancel(fits)
        raise
    finally:
        client.run(_exchange.close_mailbox, name, on_error="ignore")
    width, dtype = job.settings.n_components, job.settings.dtype
    blocks = [
        da.from_delayed(r, (int(n), width), dtype)
        for r, n in zip(rows, np.diff(bounds), strict=True)
    ]
    return blocks, client.gather(tasks)


def _sized(job: Job, extents: list[Array], n_nodes: int | None) -> Job:
    needed = int(max(extents[0][:, 1:].max(), extents[-1][:, 1].max()))
    size = needed if n_nodes is None else check_integer(n_nodes, "n_nodes")
    check_size(size, "n_nodes")
    if size < needed or size == 0:
        raise ValueError(f"n_nodes is {size}, but the frames name {needed} nodes.")
    return job._replace(
        n_nodes=size, n_attributes=int(extents[1][:, 2].max()) if extents[1:] else 0
    )


def _submit_inputs(
    client: Any,
    job: Job,
    parts: list[Any],
    extents: list[Array],
    span: tuple[int, int],
    address: str,
) -> list[Any]:
    def pieces(futures: list[Any], either_end: bool) -> list[Any]:
        return [client.submit(_shards.touching, part, *span, either_end) for part in futures]

    there = {"workers": [address], "allow_other_workers": True}
    client.submit(_check_memory, job, span, **there).result()
    options = *span, job.directed, job.duplicates
    inputs = [client.submit(_shards.build_links, pieces(parts[0], True), *options, **there)]
    if parts[1:]:
        overlaps = (extents[1][:, 0] < span[1]) & (extents[1][:, 1] > span[0])
        chosen = [parts[1][k] for k in np.flatnonzero(overlaps)] or parts[1][:1]
        inputs.append(
            client.submit(
                _shards.build_tables, pieces(chosen, False), *span, job.n_attributes, **there
            )
        )
    return inputs


def _check_memory(job: Job, span: tuple[int, int]) -> None:
    n_rows, settings = span[1] - span[0], job.settings
    require_memory(
        (5 * n_rows + 3 * job.n_attributes) * settings.n_components * settings.dtype.itemsize,
        f"A block of {n_rows:,} nodes and {job.n_attributes:,} attributes",
        "Add workers, number the ids from 0 without gaps, or lower n_components.",
    )


def _on_workers(client: Any, function: Any, name: str, addresses: list[str]) -> Any:
    try:
        return client.run(function, name, workers=addresses)
    except OSError as error:
        raise _exchange.Interrupted from error


def _watch(
    client: Any, futures: list[Any], addresses: list[str], name: str, progress: Progress
) -> None:
    """Wait for all. Raise the first error, or `Interrupted` if a worker is gone."""
    while True:
        pending = [future for future in futures if not future.done()]
        errors = [future.exception() for future in futures if future.status == "error"]
        if (pending or errors) and not set(addresses) <= set(client.nthreads()):
            raise _exchange.Interrupted
        if errors:
            raise errors[0]
        if not pending:
            return
        with contextlib.suppress(TimeoutError):
            wait(pending, timeout=0.2, return_when="FIRST_COMPLETED")
        if progress:
            progress(
                _on_workers(client, _exchange.read_progress, name, addresses[:1])[addresses[0]]
            )


def _fit(
    job: Job,
    name: str,
    addresses: list[str],
    bounds: Array,
    number: int,
    start: Array | None,
    linked: tuple[Any, Array],
    tables: Any = (),
) -> tuple[Array, Summary]:
    worker, (links, columns), sent = get_worker(), linked, []
    if name not in worker.extensions:
        raise RuntimeError("A worker that held part of the embedding is gone. Call embed again.")
    secede()  # frees its slot, or two runs could each wait for the other's
    block = _exchange.WorkerBlock(name, worker, addresses, bounds, number, columns)
    pyarrow.default_memory_pool().release_unused()  # what reading the frames left

    def progress(fraction: float) -> None:
        block.mailbox.progress = fraction
        sent.append(block.bytes_sent)

    # Dask starts its workers with one OpenMP thread, whatever they were given.
    with using_threads(worker.state.nthreads), job.model._running():
        if start is not None:
            start = check_dense(start, "init").astype(job.settings.dtype)
        fit = fit_block(links, list(tables), start, job.settings, block, progress)
    return fit.embedding, Summary(fit.residuals, sent, len(columns) - len(fit.embedding))
