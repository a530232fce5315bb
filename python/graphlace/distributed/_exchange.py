"""Blocks of one run send each other arrays over Dask's own connections."""

import threading
from asyncio import run_coroutine_threadsafe
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from functools import partial
from typing import Any

import numpy as np
from distributed.protocol import to_serialize

from .. import _core
from .._types import Array
from ..hill._block import Block

_SPLIT_SUM_BYTES = (
    2**18
)  # a larger sum is shared out, so that traffic does not grow with the blocks
_ROUND_BYTES = 2**24


class Interrupted(Exception):
    """The run was stopped, or another of its workers is gone."""


class Mailbox:
    """One run's messages on one worker."""

    def __init__(self) -> None:
        self.progress = 0.0
        self._messages: dict[tuple[int, int], Array] = {}
        self._is_open, self._changed = True, threading.Condition()

    def put(self, step: int, sender: int, array: Array) -> None:
        with self._changed:
            self._messages[step, sender] = array
            self._changed.notify_all()

    def take(self, step: int, sender: int) -> Array:
        with self._changed:
            self._changed.wait_for(lambda: not self._is_open or (step, sender) in self._messages)
            if not self._is_open:
                raise Interrupted
            return self._messages.pop((step, sender))

    def close(self) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify_all()


def open_mailbox(run: str, dask_worker: Any) -> None:
    mailbox = dask_worker.extensions[run] = Mailbox()
    dask_worker.handlers[run] = mailbox.put


def close_mailbox(run: str, dask_worker: Any) -> None:
    dask_worker.handlers.pop(run, None)
    if mailbox := dask_worker.extensions.pop(run, None):
        mailbox.close()


def read_progress(run: str, dask_worker: Any) -> float:
    return dask_worker.extensions[run].progress


class WorkerBlock(Block):
    """Block `number` of a run has the nodes from `bounds[number]`, and fetches `columns`."""

    def __init__(
        self,
        run: str,
        worker: Any,
        addresses: list[str],
        bounds: Array,
        number: int,
        columns: Array,
    ) -> None:
        super().__init__(int(bounds[-1]))
        self.number, self.n_blocks, self.first_node = number, len(addresses), int(bounds[number])
        self.mailbox: Mailbox = worker.extensions[run]
        self.bytes_sent = 0
        self._run, self._worker, self._addresses, self._step = run, worker, addresses, 0
        self._cuts = np.searchsorted(columns, bounds)
        self.first_column = int(self._cuts[number])
        wanted = [
            part - first
            for part, first in zip(np.split(columns, self._cuts[1:-1]), bounds, strict=False)
        ]
        wanted[number] = wanted[number][:0]
        self._asked = list(self._swap(wanted.__getitem__))
        most = np.array([max(map(len, wanted))])
        self._most_asked = int(max(part[0] for part in self._swap(lambda _: most)))

    def sum(self, small: Array) -> Array:
        if small.nbytes <= _SPLIT_SUM_BYTES or self.n_blocks <= 2:
            return sum(self._swap(lambda _: small))  # type: ignore[return-value]
        own: Any = sum(self._swap(np.array_split(small, self.n_blocks).__getitem__))
        return np.concatenate(list(self._swap(lambda _: own)))

    def fetch(self, rows: Array) -> Array:
        size = int(self._cuts[-1])
        out = (
            np.empty(size, rows.dtype)
            if rows.ndim == 1
            else _core.empty(size, rows.shape[1], rows.dtype)
        )
        out[self.first_column : self.first_column + len(rows)] = rows
        # In rounds, so that the parts in transit stay small.
        count = max(1, _ROUND_BYTES // max(1, rows[:1].nbytes * (self.n_blocks - 1)))
        for done in range(0, self._most_asked, count):
            parts = self._swap(partial(self._asked_rows, rows, slice(done, done + count)))
            for first, part in zip(self._cuts + done, parts, strict=False):
                out[first : first + len(part)] = part
        return out

    def _asked_rows(self, rows: Array, span: slice, other: int) -> Array:
        return rows[self._asked[other][span]]

    def _swap(self, part_for: Callable[[int], Array]) -> Iterator[Array]:
        """Send each block its part, and yield theirs in the order of the blocks."""
        self._step += 1
        for ahead in range(1, self.n_blocks):  # in turn, so that one copy is held at a time
            other = (self.number + ahead) % self.n_blocks
            self._send(other, np.ascontiguousarray(part_for(other)))
        for k in range(self.n_blocks):
            yield part_for(k) if k == self.number else self.mailbox.take(self._step, k)

    def _send(self, other: int, array: Array) -> None:
        deliver = getattr(self._worker.rpc(self._addresses[other]), self._run)
        message = deliver(step=self._step, sender=self.number, array=to_serialize(array))
        sending = run_coroutine_threadsafe(message, self._worker.loop.asyncio_loop)
        while not wait([sending], timeout=0.2).done:
            if self._run not in self._worker.extensions:
                sending.cancel()
                raise Interrupted
        if error := sending.exception():
            raise Interrupted from error
        self.bytes_sent += array.nbytes
