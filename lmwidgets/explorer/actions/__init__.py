"""What the browser can ask for. An action takes a Context and returns the next State; it changes nothing itself."""

from lmwidgets.explorer.actions import dragging, factors, history, profiler, rows, sampling, searches, terms
from lmwidgets.explorer.actions.registry import perform

__all__ = ["dragging", "factors", "history", "perform", "profiler", "rows", "sampling", "searches", "terms"]
