"""The one value that says what a model is."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from lmwidgets.data.rowset import RowSet
from lmwidgets.spec.coding import CodingChoice
from lmwidgets.spec.expression import Expr
from lmwidgets.spec.formula import Formula
from lmwidgets.spec.terms import Term, arrange, columns_in

COVARIANCES = ("classical", "HC0", "HC1", "HC2", "HC3")
CLUSTERED_COVARIANCES = ("CR2", "HC0", "HC1")


@dataclass(frozen=True)
class FactorSettings:
    coding: CodingChoice = "treatment"
    reference: str | None = None
    order: tuple[str, ...] = ()
    merged: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each new level, with the ones that it replaces


_DEFAULT = FactorSettings()
_BINOMIAL = {"binomial", "quasibinomial"}
_OPTION_OF = {"coding": "contrasts", "reference": "reference", "order": "levels"}


@dataclass(frozen=True)
class Search:
    """How a search gave a model: enough to say so truly, and to run it again.

    `call` is the Model's method: "step", "screen_vif", "subsets" or "best_by_size"; or "submodel", for terms that were
    listed by hand. `pick` is the row of the path or of the list that was taken, counted from 0; None is a path's end.
    """

    call: str
    arguments: tuple[tuple[str, Hashable], ...]
    start: Spec  # with any search before this one
    method: str
    criterion: str
    rows: int  # on which the models were compared
    chosen: Formula
    pick: int | None = None

    def taking(self, terms: Iterable[Term], pick: int | None = None) -> Spec:
        """One of the search's models. It uses all of its own rows, and not only those that the candidates shared."""
        spec = self.start.with_terms(terms)
        return replace(spec, search=replace(self, chosen=spec.formula, pick=pick))

    def gave(self, formula: Formula) -> bool:
        """Whether `formula` is what was taken from the search, in whatever order."""
        chosen = self.chosen
        has_same_terms = set(map(frozenset, chosen.terms)) == set(map(frozenset, formula.terms))
        has_same_rest = {*chosen.offsets, *chosen.random} == {*formula.offsets, *formula.random}
        has_same_ends = (chosen.response, chosen.intercept) == (formula.response, formula.intercept)
        return has_same_terms and has_same_rest and has_same_ends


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
    reml: bool = True  # for a mixed model
    family: str = "gaussian"
    link: str | None = None  # None is the family's default
    event: str | None = None  # the outcome that a binomial model predicts; None is the second
    firth: bool = False

    @property
    def is_least_squares(self) -> bool:
        return self.family == "gaussian" and self.link in (None, "identity")

    def with_family(self, family: str) -> Spec:
        """The link and the event stay between the binomial families, which share them. Firth's method does not."""
        if family == self.family:
            return self
        if {family, self.family} == _BINOMIAL:
            return replace(self, family=family, firth=False)
        return replace(self, family=family, link=None, event=None, firth=False)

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

    @property
    def searches(self) -> list[Search]:
        """Oldest first."""
        return [*self.search.start.searches, self.search] if self.search else []

    def edited_from(self, before: Spec) -> Spec:
        """A search stays on record while the model shares predictors with it."""
        old, new = before.formula, self.formula
        if self.search is None or self.search is not before.search or self.search.gave(new):
            return self
        shares_predictors = not old.terms or not set(columns_in(old.terms)).isdisjoint(columns_in(new.terms))
        is_related = old.response.columns == new.response.columns and shares_predictors
        return self if is_related else replace(self, search=None)

    def classical(self) -> Spec:
        """The same rows and estimates, without the pass over the rows that a robust covariance takes."""
        return replace(self, cov="classical")

    def on_rows_complete_in(self, columns: Iterable[str]) -> Spec:
        return replace(self, complete=tuple(dict.fromkeys([*self.complete, *columns])))
