"""The best sub-models of a fit, the best of each size, and the terms' summed Akaike weights. All are exact.

Each kind of model that can be searched registers its own SubsetFinder.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch
from numbers import Integral
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.measures import CRITERIA, RANKINGS
from lmwidgets.fit.sub_models import SubModels
from lmwidgets.memo import memoized_property
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Term, term_text


class Scored(NamedTuple):
    """A sub-model, as a finder reports it."""

    mask: int  # of its terms
    measures: Mapping[str, float]  # `df_resid`, the kind of model's own, and the information criteria
    delta: float  # in the criterion, from the best of all models


class Goodness(NamedTuple):
    """The measure that stands beside the criterion where there is room for only one."""

    name: str
    label: str


class SubsetFinder(ABC):
    """Finds sub-models that respect marginality and have the `locked` terms. Making one costs nothing."""

    RANKINGS: ClassVar[Mapping[str, str]] = CRITERIA
    GOODNESS: ClassVar[Goodness]

    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    @memoized_property
    def sub_models(self) -> SubModels:
        return self.fit.sub_models()

    @abstractmethod
    def describe_limit(self) -> str:
        """A sentence on how large a search may be."""

    @abstractmethod
    def count(self, locked: int) -> int:
        """How many models there are. It is asked only after a search, which refuses too many."""

    @abstractmethod
    def best(self, criterion: str, locked: int, how_many: int) -> list[Scored]:
        """Best first. A model for which the criterion is undefined is left out."""

    @abstractmethod
    def best_of_each_size(self, criterion: str, locked: int) -> list[Scored]:
        """Smallest first."""

    @abstractmethod
    def weights_over_all(self, criterion: str, locked: int) -> Floats | None:
        """Each term's summed Akaike weights; None if too many models carry weight to visit them all."""

    def weight_beyond(self, criterion: str, locked: int, best: Sequence[Scored]) -> float:
        """The most that the other models can weigh, as a share of the whole. None outweighs the last of `best`."""
        others = (self.count(locked) - len(best)) * akaike_weights(best)[-1]
        return float(others / (others + 1))

    def cautions(self, locked: int) -> list[str]:
        """Sentences on models that a search had to leave out."""
        return []


@singledispatch
def finder_of(fit: Fit) -> SubsetFinder:
    """Raises a ModelError with the reason if the fit cannot be searched."""
    raise ModelError("This kind of model has no search of all subsets. Use stepwise search (step).")


def can_search_subsets(fit: Fit) -> bool:
    try:
        finder_of(fit)
    except ModelError:
        return False
    return True


@dataclass(frozen=True)
class Subset:
    terms: tuple[Term, ...]
    spec: Spec  # carries the search
    measures: Mapping[str, float]
    delta: float
    weight: float  # the Akaike weight among the models listed; NaN when ranking by adjusted R²


@dataclass(frozen=True)
class Subsets:
    models: tuple[Subset, ...]
    terms: tuple[Term, ...]  # all that there were to choose from
    criterion: str
    goodness: Goodness
    rows: int
    searched: int  # how many models marginality and the locks allow
    cautions: Sequence[str]


@dataclass(frozen=True)
class TermWeights:
    terms: tuple[Term, ...]
    weights: Floats
    criterion: str
    rows: int
    summed: int  # over this many of the best models...
    searched: int  # ...of this many
    missing: float  # the most that the others can weigh, as a share of the whole
    cautions: Sequence[str]


def best_subsets(fit: Fit, criterion: str = "aicc", best: int = 10, keep: Sequence[Term] = ()) -> Subsets:
    """The best sub-models, best first."""
    finder = finder_of(fit)
    criterion, best = one_of("criterion", criterion, finder.RANKINGS), _check_best(best)
    locked = finder.sub_models.locked(keep)
    search = _search(fit, "subsets", criterion, best=best, keep=tuple(map(term_text, keep)))
    return _listed(finder, criterion, locked, finder.best(criterion, locked, best), search)


def best_by_size(fit: Fit, criterion: str = "aicc", keep: Sequence[Term] = ()) -> Subsets:
    """The best sub-model with each number of terms, smallest first."""
    finder = finder_of(fit)
    criterion, locked = one_of("criterion", criterion, finder.RANKINGS), finder.sub_models.locked(keep)
    search = _search(fit, "best_by_size", criterion, keep=tuple(map(term_text, keep)))
    return _listed(finder, criterion, locked, finder.best_of_each_size(criterion, locked), search)


def term_weights(fit: Fit, criterion: str = "aicc", keep: Sequence[Term] = (), best: int | None = None) -> TermWeights:
    """Each term's Akaike weights, summed over all sub-models or over the `best` few.

    Where too many models carry weight to visit them all, the sum is over the best thousand. The result says so.
    """
    finder = finder_of(fit)
    criterion, locked = one_of("criterion", criterion, CRITERIA), finder.sub_models.locked(keep)
    terms = finder.sub_models.terms
    weights = finder.weights_over_all(criterion, locked) if best is None else None
    if weights is None:
        models = finder.best(criterion, locked, limits.BEST_SUBSETS if best is None else _check_best(best))
        weights = summed_weights(fit, models)
        summed, missing = len(models), finder.weight_beyond(criterion, locked, models)
    else:
        summed, missing = finder.count(locked), 0.0
    return TermWeights(terms, weights, criterion, fit.n, summed, finder.count(locked), missing, finder.cautions(locked))


def akaike_weights(models: Sequence[Scored]) -> Floats:
    """Shares among these models (Burnham and Anderson, 2002)."""
    likelihoods = np.exp(-np.array([model.delta for model in models]) / 2)
    return likelihoods / likelihoods.sum()


def summed_weights(fit: Fit, models: Sequence[Scored]) -> Floats:
    """For each of the fit's terms, the weight of those of `models` that have it."""
    check_any_ranked(fit, models)
    has_term = np.array([[model.mask >> at & 1 for at in range(len(fit.formula.terms))] for model in models])
    return akaike_weights(models) @ has_term


def check_any_ranked(fit: Fit, models: Sequence[object]) -> None:
    if not models:
        raise ModelError(f"{fit.n:,} rows are too few to rank any of these models. Lock fewer terms, or add rows.")


def listing_of(subsets: Subsets) -> dict[str, Any]:
    """Plain values from which `picked` can tell where a row of the table came from."""
    search = subsets.models[0].spec.search
    assert search
    ranking = "\n".join(_signature(model.terms) for model in subsets.models)
    return dict(search.arguments) | {"call": search.call, "among": search.start.formula.text, "ranking": ranking}


def picked(fit: Fit, terms: Sequence[Term], listing: Mapping[str, Any], criterion: str | None) -> Spec:
    """A sub-model from a table that has this `listing`; or, if it is not in one of this fit's, one named by hand."""
    ranking = listing.get("ranking", "").split("\n")
    if listing.get("among") == fit.formula.text and _signature(terms) in ranking:
        options = {name: listing[name] for name in ("best", "keep") if name in listing}
        search = _search(fit, listing["call"], listing["criterion"], **options)
        return search.taking(terms, ranking.index(_signature(terms)))
    arguments = () if criterion is None else (("criterion", one_of("criterion", criterion, RANKINGS)),)
    judged = RANKINGS[criterion] if criterion else ""
    return Search("submodel", arguments, fit.spec, "a choice by hand", judged, fit.n, fit.formula).taking(terms)


def _signature(terms: Sequence[Term]) -> str:
    return " + ".join(map(term_text, terms))


def _search(fit: Fit, call: str, criterion: str, **options: Hashable) -> Search:
    arguments = (("criterion", criterion), *options.items())
    return Search(call, arguments, fit.spec, "a search of all subsets", RANKINGS[criterion], fit.n, fit.formula)


def _check_best(best: object) -> int:
    if not isinstance(best, Integral) or not 1 <= int(best) <= limits.BEST_SUBSETS:
        raise ModelError(f"best= must be a whole number from 1 to {limits.BEST_SUBSETS:,}, not {best!r}.")
    return int(best)


def _listed(finder: SubsetFinder, criterion: str, locked: int, scored: Sequence[Scored], search: Search) -> Subsets:
    fit, sub_models = finder.fit, finder.sub_models
    check_any_ranked(fit, scored)
    weights = akaike_weights(scored) if criterion in CRITERIA else np.full(len(scored), np.nan)
    models = []
    for pick, (model, weight) in enumerate(zip(scored, weights.tolist(), strict=True)):
        terms = sub_models.terms_in(model.mask)
        models.append(Subset(terms, search.taking(terms, pick), model.measures, model.delta, weight))
    searched, cautions = finder.count(locked), finder.cautions(locked)
    return Subsets(tuple(models), sub_models.terms, criterion, finder.GOODNESS, fit.n, searched, cautions)
