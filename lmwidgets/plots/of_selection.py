"""Figures of searches and comparisons. Their options are those of the Model's methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lmwidgets.errors import one_of
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.foreign import fit_of, named_fits
from lmwidgets.plots.drawing import figure
from lmwidgets.plots.scenes import selection
from lmwidgets.stats.selection import compare as comparing
from lmwidgets.stats.selection import moves
from lmwidgets.stats.selection.replay import path_to
from lmwidgets.stats.selection.scope import read_terms

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def compare(models: Mapping[str, Any] | Sequence[Any], criterion: str = "aic", *, ax: Any = None) -> Figure:
    """How far each of some models is behind the best one, with its Akaike weight."""
    found = comparing.compare(named_fits([models], {}))
    return figure(selection.comparison(found, one_of("criterion", criterion, CRITERIA)), ax)


def drop1(model: Any, *, ax: Any = None) -> Figure:
    """What dropping each term would do to AIC."""
    return figure(selection.moves(moves.drop1(fit_of(model))), ax)


def add1(model: Any, scope: Any, *, ax: Any = None) -> Figure:
    """What adding each term of `scope` would do to AIC."""
    fit = fit_of(model)
    return figure(selection.moves(moves.add1(fit, read_terms(fit, scope, "scope="))), ax)


def path(model: Any, *, ax: Any = None) -> Figure:
    """The steps by which `step` or `screen_vif` arrived at a model."""
    return figure(selection.path(path_to(fit_of(model))), ax)
