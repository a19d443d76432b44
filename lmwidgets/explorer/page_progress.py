"""Shows how far the writing of a page has come, and leaves nothing behind."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from IPython.core.getipython import get_ipython
from IPython.display import display

_WORDS = "Writing the page"
_PAUSE = 0.2  # seconds between updates, since each is a message to the browser


@contextmanager
def progress() -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share that is done. A notebook gets a bar, a terminal a line, a log nothing."""
    bar = display({"text/plain": _WORDS}, raw=True, display_id=True) if hasattr(get_ipython(), "kernel") else None
    is_terminal = bar is None and sys.stderr is not None and sys.stderr.isatty()
    due = 0.0

    def show(share: float) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due, line = time.monotonic() + _PAUSE, f"{_WORDS}: {share:.0%}"
        if bar:
            html = f'<label>{_WORDS} <progress value="{share:.2f}"></progress></label>'
            bar.update({"text/plain": line, "text/html": html}, raw=True)
        elif is_terminal:
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if bar:
            bar.update({"text/plain": ""}, raw=True)
        elif is_terminal:
            print("\r" + " " * len(f"{_WORDS}: 100%"), end="\r", file=sys.stderr, flush=True)
