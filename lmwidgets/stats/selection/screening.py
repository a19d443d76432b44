"""Drops the most inflated term until none is over a limit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Term, contains
from lmwidgets.stats.collinearity import term_inflation
from lmwidgets.stats.selection.space import Space, classical, on_rows_of
from lmwidgets.work import checkpoint


@dataclass(frozen=True)
class Inflation:
    term: Term
    gvif: float
    gvif_per_df: float  # what the limit applies to
    locked: bool


@dataclass(frozen=True)
class ScreeningStep:
    """A model on the path."""

    spec: Spec
    move: Inflation | None  # the term whose removal led here, as it was before; None at the start
    candidates: tuple[Inflation, ...]  # this model's terms, worst first


def screen_vif(fit: Fit, limit: float = 10, keep: Sequence[Term] = ()) -> Spec:
    """The screened model. Its `search.steps` are the ScreeningSteps that led to it.

    A term that is in interactions loses those first. Locked terms stay, even if they are over the limit.
    """
    if not isinstance(limit, Real) or not limit > 1:
        raise ModelError(f"The VIF limit must be a number above 1, as 5 and 10 are; {limit!r} is not.")
    space = Space(fit)
    locked = set(map(frozenset, space.terms_in(space.locked(keep))))
    search = Search("VIF screening", f"limit {float(limit):g}", fit.n)
    spec, move = on_rows_of(fit, fit.spec), None
    steps: list[ScreeningStep] = []
    while True:
        checkpoint()
        terms = fit.formula.terms
        values = zip(terms, *(each.tolist() for each in term_inflation(fit)), strict=True)
        table = [Inflation(term, gvif, per_df, frozenset(term) in locked) for term, gvif, per_df in values]
        # Of equals, the later term goes.
        table.sort(key=lambda row: float(f"{row.gvif_per_df:.9g}"))
        table.reverse()
        steps.append(ScreeningStep(spec, move, tuple(table)))
        worst = next((row for row in table if row.gvif_per_df > limit and not row.locked), None)
        if worst is None or len(terms) == 1:
            return replace(spec, search=replace(search, steps=tuple(steps)))
        family = [row for row in table if row is worst or contains(row.term, worst.term)]
        move = next(row for row in family if not any(contains(other.term, row.term) for other in family))
        spec = replace(spec.with_terms(term for term in terms if term != move.term), search=search)
        fit = fit.refit(classical(spec))
