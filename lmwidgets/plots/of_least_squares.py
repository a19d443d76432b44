"""Figures that need least squares, or have an option that does."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lmwidgets.foreign import fit_of
from lmwidgets.least_squares import boxcox
from lmwidgets.least_squares import partition as partitioning
from lmwidgets.least_squares import subsets as searching
from lmwidgets.least_squares.fit import as_least_squares
from lmwidgets.plots.drawing import Names, figure
from lmwidgets.plots.scenes import intervals
from lmwidgets.plots.scenes import least_squares as scenes
from lmwidgets.stats.selection.scope import read_groups, read_terms

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def coefficients(
    model: Any, *, level: float = 0.95, intercept: bool = False, standardized: bool = False, ax: Any = None
) -> Figure:
    """Each coefficient with its confidence interval."""
    fit = fit_of(model)
    columns = range(
        int(fit.formula.intercept and fit.design.width > 1 and (standardized or not intercept)), fit.design.width
    )
    if standardized:
        return figure(scenes.standardized_coefficients(as_least_squares(fit, "Standardising"), level, columns), ax)
    return figure(intervals.coefficients(fit, level, columns), ax)


def box_cox(model: Any, *, level: float = 0.95, ax: Any = None) -> Figure:
    """The likelihood of each power of the response."""
    return figure(scenes.box_cox(boxcox.box_cox(as_least_squares(fit_of(model), "Box-Cox"), level), level), ax)


def subsets(
    model: Any, criterion: str = "aicc", best: int = 10, *, by_size: bool = False, keep: Names = None, ax: Any = None
) -> Figure:
    """Tiles of the terms in the best sub-models, or in the best one of each size."""
    fit = as_least_squares(fit_of(model), "A search of all subsets")
    locked = read_terms(fit, keep, "keep=")
    found = (
        searching.best_by_size(fit, criterion, locked)
        if by_size
        else searching.best_subsets(fit, criterion, best, locked)
    )
    return figure(scenes.tiles(found), ax)


def term_weights(
    model: Any, criterion: str = "aicc", best: int | None = None, *, keep: Names = None, ax: Any = None
) -> Figure:
    """Each term's summed Akaike weight."""
    fit = as_least_squares(fit_of(model), "A search of all subsets")
    return figure(scenes.term_weights(searching.term_weights(fit, criterion, read_terms(fit, keep, "keep="), best)), ax)


def partition(model: Any, groups: Mapping[str, Names], *, ax: Any = None) -> Figure:
    """A Venn diagram of the variation that two to four groups of terms explain."""
    fit = as_least_squares(fit_of(model), "Partitioning")
    return figure(scenes.venn(partitioning.partition(fit, read_groups(fit, groups), permutations=0)), ax)
