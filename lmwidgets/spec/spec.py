"""The one value that says what a model is."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from lmwidgets.data.rowset import RowSet
from lmwidgets.spec.coding import CodingChoice
from lmwidgets.spec.expression import Expr
from lmwidgets.spec.formula import Formula
from lmwidgets.spec.terms import Term, arrange

COVARIANCES = ("classical", "HC0", "HC1", "HC2", "HC3")
CLUSTERED_COVARIANCES = ("CR2", "HC0", "HC1")


@dataclass(frozen=True)
class FactorSettings:
    coding: CodingChoice = "treatment"
    reference: str | None = None
    order: tuple[str, ...] = ()
    merged: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each new level, with the ones that it replaces


_DEFAULT = FactorSettings()
_OPTION_OF = {"coding": "contrasts", "reference": "reference", "order": "levels"}


@dataclass(frozen=True)
class Search:
    """How a search chose the terms."""

    method: str
    criterion: str
    rows: int
    steps: tuple[Any, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Spec:
    formula: Formula
    factors: tuple[tuple[str, FactorSettings], ...] = ()
    subset: Expr | None = None
    mask: RowSet | None = None  # a subset that was given row by row
    excluded: RowSet = field(default_factory=RowSet)
    complete: tuple[str, ...] = ()  # further columns in which a row may have no gap
    weights: str | None = None
    cov: str = "classical"
    cluster: str | None = None
    search: Search | None = None

    def settings(self, factor: str) -> FactorSettings:
        return next((settings for name, settings in self.factors if name == factor), _DEFAULT)

    def with_settings(self, factor: str, **changes: Any) -> Spec:
        before, formula = self.settings(factor), self.formula
        factors = dict(self.factors) | {factor: replace(before, **changes)}
        if formula.spellings:
            changed = {_OPTION_OF.get(name) for name, value in changes.items() if value != getattr(before, name)}
            true = (each for each in formula.spellings if each.variable.name != factor or not each.options & changed)
            formula = replace(formula, spellings=tuple(true))
        kept = tuple(sorted(item for item in factors.items() if item[1] != _DEFAULT))
        return replace(self, formula=formula, factors=kept)

    def with_terms(self, terms: Iterable[Term]) -> Spec:
        return replace(self, formula=replace(self.formula, terms=arrange(terms)))

    def edited_from(self, before: Spec) -> Spec:
        """A search stays on record while any of its terms do, but its path no longer leads to an edited formula."""
        old, new = before.formula, self.formula
        if self.search is None or self.search is not before.search or old == new:
            return self
        is_related = old.response == new.response and not set(old.terms).isdisjoint(new.terms)
        return replace(self, search=replace(self.search, steps=()) if is_related else None)

    def on_rows_complete_in(self, columns: Iterable[str]) -> Spec:
        return replace(self, complete=tuple(dict.fromkeys([*self.complete, *columns])))
