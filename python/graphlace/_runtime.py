"""Threads, progress bars and memory limits."""

import os
import platform
import resource
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral
from typing import TypeVar

import graphlace

from . import _core

Progress = Callable[[float], object] | None
Result = TypeVar("Result")


def show_config() -> None:
    """Print which build of the core runs, and on how many threads.

    The environment variable ``GRAPHLACE_SIMD`` (``baseline`` or ``avx2``) forces a build.
    """
    print(f"graphlace: {graphlace.__version__}")
    print(f"build:     {_core.build}")
    print(f"threads:   {_core.thread_limit()}")
    print(f"compiler:  {_core.compiler}")
    print(f"platform:  {platform.system()} {platform.machine()}")


@contextmanager
def needing_extra(extra: str, what: str) -> Iterator[None]:
    """Around the import of an optional package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{what} needs {error.name}. Install graphlace's {extra!r} extra: "
            f'pip install ".[{extra}]" in its folder.'
        ) from error


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[int]:
    """Run the calling thread's native calls on `n_jobs` threads, counted as scikit-learn does."""
    if n_jobs is None:
        yield _core.thread_limit()
        return
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}.")
    limit = _core.thread_limit()
    # More threads than this only slow a call down, and thousands would abort the process.
    most = max(limit, 4 * (os.cpu_count() or 1))
    _core.set_thread_limit(int(min(n_jobs, most) if n_jobs > 0 else max(1, limit + 1 + n_jobs)))
    try:
        yield _core.thread_limit()
    finally:
        _core.set_thread_limit(limit)


@contextmanager
def fraction_done(label: str, verbose: bool) -> Iterator[Progress]:
    """Yield a function that sets a progress bar to a fraction, or None unless `verbose`."""
    if not verbose:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(desc=label, total=100, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda fraction: bar.update(int(100 * fraction) - bar.n)
        bar.update(100 - bar.n)


@contextmanager
def recycling() -> Iterator[None]:
    """Within it, the core reuses the memory of large matrices once they are freed."""
    _core.recycle(True)
    try:
        yield
    finally:
        _core.recycle(False)


def interruptibly(call: Callable[[], Result], is_long: bool) -> Result:
    """Run another library's call on a thread, so that Ctrl-C ends the wait, if not the call."""
    if not is_long:
        return call()
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(call).result()
    finally:
        pool.shutdown(wait=False)


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse a request that cannot fit, before the system kills the process for it."""
    limit = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        limit = min(limit, address_space)
    if n_bytes > limit:
        raise MemoryError(
            f"{what} needs {n_bytes / 1e9:,.1f} GB, but there are only {limit / 1e9:,.1f} GB. "
            f"{remedy}"
        )
