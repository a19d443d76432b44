"""Finds the path that led to a model, by running its search again if need be."""

from __future__ import annotations

from typing import Any

from lmwidgets.fit.fit import Fit
from lmwidgets.stats.selection.path import Path
from lmwidgets.stats.selection.scope import read_terms
from lmwidgets.stats.selection.screening import screen_vif
from lmwidgets.stats.selection.stepwise import stepwise


def end_of(fit: Fit, path: Path[Any]) -> Fit:
    """The model that a search from `fit` arrived at."""
    chosen = fit.refit(path.spec)
    chosen.once(Path, lambda: path)
    return chosen


def path_to(fit: Fit) -> Path[Any] | None:
    """None unless the terms are those at the end of a stepwise search or of VIF screening."""
    search = fit.spec.search
    if (
        not search
        or search.call not in ("step", "screen_vif")
        or search.pick is not None
        or not search.gave(fit.formula)
    ):
        return None
    return fit.once(Path, lambda: _run_again(fit))


def _run_again(fit: Fit) -> Path[Any]:
    assert fit.spec.search
    start, arguments = fit.refit(fit.spec.search.start), dict[str, Any](fit.spec.search.arguments)
    for name in ("scope", "keep"):
        if arguments.get(name) is not None:
            arguments[name] = read_terms(start, arguments[name], f"{name}=")
    return stepwise(start, **arguments) if fit.spec.search.call == "step" else screen_vif(start, **arguments)
