"""What the browser can ask for. An action takes a Context and returns the next State; it changes nothing itself."""

from lmwidgets.explorer.actions import dragging, factors, history, profiler, rows, sampling, searches, terms
from lmwidgets.explorer.actions.registry import perform
from lmwidgets.explorer.generalized import actions as families

__all__ = ["dragging", "factors", "families", "history", "perform", "profiler", "rows", "sampling", "searches", "terms"]
