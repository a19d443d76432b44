"""Shares a pass over the rows among a few cores. NumPy and LAPACK release the interpreter while they work."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")

# The Python between the library calls runs on one core at a time, which leaves little for more threads to gain.
_MOST_THREADS = min(os.cpu_count() or 1, 4)


def in_shares(work: Callable[[range], T], items: range, threads: int) -> list[T]:
    """Deal the items out to at most `threads`, this one among them. All can be paused or abandoned together."""
    count = min(threads, _MOST_THREADS)
    if count < 2 or not _has_threads():
        return [work(items)]
    with ThreadPoolExecutor(count - 1) as pool:
        others = [pool.submit(copy_context().run, work, items[at::count]) for at in range(1, count)]
        return [work(items[::count]), *(other.result() for other in others)]


def _has_threads() -> bool:
    """Python in a browser has the module, but refuses to start one."""
    try:
        threading.Thread().start()
    except RuntimeError:
        return False
    return True
