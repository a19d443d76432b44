"""What the browser can ask for. An action takes a Context and returns the next State; it changes nothing itself."""

from lmwidgets.explorer.actions import dragging, factors, history, profiler, rows, sampling, searches, terms
from lmwidgets.explorer.actions.registry import perform
from lmwidgets.explorer.generalized import actions as families
from lmwidgets.explorer.mixed import actions as mixed

__all__ = [
    "dragging",
    "factors",
    "families",
    "history",
    "mixed",
    "perform",
    "profiler",
    "rows",
    "sampling",
    "searches",
    "terms",
]
