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


@dataclass(frozen=True)
class FactorSettings:
    coding: CodingChoice = "treatment"
    reference: str | None = None
    order: tuple[str, ...] = ()
    merged: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each new level, with the ones that it replaces


_DEFAULT = FactorSettings()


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
        factors = dict(self.factors) | {factor: replace(self.settings(factor), **changes)}
        return replace(self, factors=tuple(sorted(item for item in factors.items() if item[1] != _DEFAULT)))

    def with_terms(self, terms: Iterable[Term]) -> Spec:
        return replace(self, formula=replace(self.formula, terms=arrange(terms)))

    def on_rows_complete_in(self, columns: Iterable[str]) -> Spec:
        return replace(self, complete=tuple(dict.fromkeys([*self.complete, *columns])))
