"""Drops the most inflated term until none is over a limit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sub_models import SubModels, on_rows_of
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Term, columns_in, contains, term_text
from lmwidgets.stats.collinearity import essential_inflation
from lmwidgets.stats.selection.path import Path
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
    move: Inflation | None  # the term that went last, with the inflation that it went for; None at the start
    candidates: tuple[Inflation, ...]  # this model's terms, worst first


def screen_vif(fit: Fit, limit: float = 10, keep: Sequence[Term] = ()) -> Path[ScreeningStep]:
    """The path to a model with no inflation above the limit.

    Inflation that only comes from an interaction or a power does not count. A term that must go loses those first.
    Locked terms stay, even if they are over the limit.
    """
    if not isinstance(limit, Real) or not limit > 1:
        raise ModelError(f"The VIF limit must be a number above 1, as 5 and 10 are; {limit!r} is not.")
    models = SubModels(fit)
    locked = set(map(frozenset, models.terms_in(models.locked(keep))))
    arguments = (("limit", float(limit)), ("keep", tuple(map(term_text, keep))))
    search = Search("screen_vif", arguments, fit.spec, "VIF screening", f"limit {float(limit):g}", fit.n, fit.formula)
    shared_rows, move = on_rows_of(fit, fit.spec).classical(), None
    steps: list[ScreeningStep] = []
    while True:
        checkpoint()
        terms = fit.formula.terms
        values = zip(terms, *(each.tolist() for each in essential_inflation(fit)), strict=True)
        table = [Inflation(term, gvif, per_df, frozenset(term) in locked) for term, gvif, per_df in values]
        # Of equals, the later term goes.
        ranked = sorted((row for row in table if row.gvif >= 0), key=lambda row: float(f"{row.gvif_per_df:.9g}"))[::-1]
        worst = next((row for row in ranked if row.gvif_per_df > limit and not row.locked), None)
        if worst is None or len(terms) == 1:
            return Path((*steps, ScreeningStep(search.taking(terms), move, tuple(ranked))))
        steps.append(ScreeningStep(search.taking(terms, len(steps)) if steps else fit.spec, move, tuple(ranked)))
        move = replace(worst, term=_outermost(worst, table))
        fit = fit.refit(shared_rows.with_terms(term for term in terms if term != move.term))


def _outermost(worst: Inflation, table: list[Inflation]) -> Term:
    """The last and highest of the interactions and powers that are built on a term, or else the term itself."""
    columns = set(columns_in([worst.term]))
    built_on = [
        row.term
        for row in table
        if contains(row.term, worst.term)
        or (math.isnan(row.gvif) and not row.locked and columns <= set(columns_in([row.term])))
    ]
    return built_on[-1] if built_on else worst.term
