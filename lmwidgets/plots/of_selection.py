"""Figures of searches and comparisons. Their options are those of the Model's methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.foreign import fit_of
from lmwidgets.plots.drawing import Names, figure
from lmwidgets.plots.scenes import selection
from lmwidgets.stats.fit_stats import CRITERIA
from lmwidgets.stats.selection import compare as comparing
from lmwidgets.stats.selection import moves
from lmwidgets.stats.selection import partition as partitioning
from lmwidgets.stats.selection import subsets as searching
from lmwidgets.stats.selection.space import read_terms

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def compare(models: Mapping[str, Any] | Sequence[Any], criterion: str = "aic", *, ax: Any = None) -> Figure:
    """How far each of some models is behind the best one, with its Akaike weight."""
    if not isinstance(models, Mapping | Sequence) or isinstance(models, str):
        raise ModelError("Give the models as a list, or as a dict from names to models.")
    named = models.items() if isinstance(models, Mapping) else ((f"model {at}", m) for at, m in enumerate(models, 1))
    found = comparing.compare({str(name): fit_of(model) for name, model in named})
    return figure(selection.comparison(found, one_of("criterion", criterion, CRITERIA)), ax)


def drop1(model: Any, *, ax: Any = None) -> Figure:
    """What dropping each term would do to AIC."""
    return figure(selection.moves(moves.drop1(fit_of(model))), ax)


def add1(model: Any, scope: Names, *, ax: Any = None) -> Figure:
    """What adding each term of `scope` would do to AIC."""
    fit = fit_of(model)
    return figure(selection.moves(moves.add1(fit, read_terms(fit, scope, "scope="))), ax)


def path(model: Any, *, ax: Any = None) -> Figure:
    """The steps by which `step` or `screen_vif` arrived at a model."""
    return figure(selection.path(fit_of(model).spec.search), ax)


def subsets(
    model: Any, criterion: str = "aicc", best: int = 10, *, by_size: bool = False, keep: Names = None, ax: Any = None
) -> Figure:
    """Tiles of the terms in the best sub-models, or in the best one of each size."""
    fit = fit_of(model)
    locked = read_terms(fit, keep, "keep=")
    found = (
        searching.best_by_size(fit, criterion, locked)
        if by_size
        else searching.best_subsets(fit, criterion, best, locked)
    )
    return figure(selection.tiles(found), ax)


def term_weights(
    model: Any, criterion: str = "aicc", best: int | None = None, *, keep: Names = None, ax: Any = None
) -> Figure:
    """Each term's summed Akaike weight."""
    fit = fit_of(model)
    return figure(
        selection.term_weights(searching.term_weights(fit, criterion, read_terms(fit, keep, "keep="), best)), ax
    )


def partition(model: Any, groups: Mapping[str, Names], *, ax: Any = None) -> Figure:
    """A Venn diagram of the variation that two to four groups of terms explain."""
    fit = fit_of(model)
    if not isinstance(groups, Mapping):
        raise ModelError("Give the groups as a dict from names to lists of terms.")
    terms = {str(name): read_terms(fit, given, f"the group '{name}'") for name, given in groups.items()}
    return figure(selection.venn(partitioning.partition(fit, terms, permutations=0)), ax)
