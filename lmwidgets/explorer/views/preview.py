"""Beside each checkbox, what a click on it would give."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from lmwidgets import wording
from lmwidgets.data.usability import usability
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.executor import Priority
from lmwidgets.explorer.mixed.edits import in_step
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sub_models import Move
from lmwidgets.fitting import fit_model
from lmwidgets.spec.terms import Term, Variable
from lmwidgets.stats.selection.compare import compare
from lmwidgets.stats.selection.toggles import toggles
from lmwidgets.wording import number, signed

_WIDE = 30


@dataclass(frozen=True)
class Preview:
    fit: Fit
    moves: Mapping[str | Term, Move | None]  # None until it has been worked out

    def nodes(self, key: str | Term) -> list[ui.Node]:
        move = self.moves.get(key)
        if move is None:
            return [ui.awaited(None if key in self.moves else "")] * 2
        if move.reason:
            return [ui.awaited(wording.MISSING, "muted", move.reason), ui.awaited("")]
        change = signed(move.delta_aic, 0 if abs(move.delta_aic) >= 100 else 1)
        hint = f"{'Adding' if move.adds else 'Dropping'} it changes AIC by {change}"
        if math.isnan(move.delta_aic):
            hint = "This model has no AIC"
        if math.isnan(move.f) and not math.isnan(move.p_value):
            hint += f"; the likelihood ratio on {move.df} df has {wording.p_clause(move.p_value)}"
        if not math.isnan(move.f):
            df = str(move.df) if math.isnan(move.df_resid) else f"{move.df} and {wording.degrees(move.df_resid)}"
            hint += f"; F = {number(move.f, 3)} on {df} df, {wording.p_clause(move.p_value)}"
        if move.rows != self.fit.n:
            hint, change = f"{hint}, on the {move.rows:,} rows that both models have", f"{change}*"
        if 1e4 <= abs(move.delta_aic) < math.inf:
            change = signed(move.delta_aic / 1000, 0) + "k" + ("*" if move.rows != self.fit.n else "")
        p_value = wording.p_value(move.p_value).replace("0.", ".")
        return [
            ui.awaited(change, "better" if move.delta_aic < 0 else "", f"{hint}."),
            ui.awaited(p_value, "muted", move.why_no_test or f"{hint}."),
        ]


class _Batch(NamedTuple):
    """Checkboxes whose previews are worked out, and appear, together."""

    predictors: Mapping[str, Sequence[Variable]]
    terms: Sequence[Term]
    priority: Priority


def previews(context: Context, predictors: Mapping[str, Sequence[Variable]], terms: Sequence[Term]) -> Preview:
    fit, store = context.fit, context.cache.entry(context.state.model).previews
    moves: dict[str | Term, Move | None] = {}
    for batch in _batches(fit, predictors, terms):
        key = (*batch.predictors.values(), None, *batch.terms)
        work_out = partial(_moves, fit, batch.predictors, batch.terms)
        with suppress(ModelError):
            ready = context.later(key, work_out, priority=batch.priority, store=store)
            moves |= ready or dict.fromkeys([*batch.predictors, *batch.terms])
    return Preview(fit, moves)


def _batches(fit: Fit, predictors: Mapping[str, Sequence[Variable]], terms: Sequence[Term]) -> Iterator[_Batch]:
    """Candidates with many columns come last, so that they hold nothing else up.

    Where each takes a slow fit of its own, they come one by one, and after what the tab is waiting for.
    """
    for is_wide in (False, True):
        some = {name: own for name, own in predictors.items() if _is_wide(fit, own[:1]) == is_wide}
        crossed = [term for term in terms if _is_wide(fit, term) == is_wide]
        if not cost.is_quick(cost.of_one_more_preview(fit)):
            yield from (_Batch({name: own}, [], Priority.LOW) for name, own in some.items())
            yield from (_Batch({}, [term], Priority.LOW) for term in crossed)
        elif some or crossed:
            yield _Batch(some, crossed, Priority.LOW if is_wide else Priority.NORMAL)


def _is_wide(fit: Fit, term: Sequence[Variable]) -> bool:
    width = 1
    for variable in term:
        if variable in fit.design.factors:
            width *= len(fit.design.factors[variable].levels)
        elif variable.column is not None and (verdict := usability(fit.table, variable.column)).is_factor:
            width *= verdict.levels
    return width > _WIDE


def _moves(fit: Fit, predictors: Mapping[str, Sequence[Variable]], terms: Sequence[Term]) -> dict[str | Term, Move]:
    present = set(fit.formula.terms)
    single: dict[str | Term, Term] = {term: term for term in terms}
    moves: dict[str | Term, Move] = {}
    for name, variables in predictors.items():
        is_on = variables[0] in fit.formula.variables
        if len(variables) == 1 and (not is_on or tuple(variables) in present):
            single[name] = tuple(variables)
        else:
            moves[name] = _several_terms(fit, variables, is_on)
    moves |= zip(single, toggles(fit, list(single.values())), strict=True)
    # A click takes a predictor's random slopes out with it. The test is still of its fixed terms.
    sloped = {variable for term in fit.formula.random for slope in term.slopes for variable in slope}
    for name, variables in predictors.items():
        if name in single and not moves[name].adds and not moves[name].reason and sloped.intersection(variables):
            whole = _several_terms(fit, variables, True)
            moves[name] = whole if whole.reason else replace(moves[name], delta_aic=whole.delta_aic)
    return moves


def _several_terms(fit: Fit, variables: Sequence[Variable], is_on: bool) -> Move:
    """For a predictor such as x with I(x^2), whose terms come and go together."""
    terms = [term for term in fit.formula.terms if not set(term) & set(variables)]
    terms += [] if is_on else [(variable,) for variable in variables]
    try:
        both = compare({"now": fit, "then": fit_model(fit.table, in_step(fit.spec, fit.spec.with_terms(terms)))})
    except ModelError as error:
        return Move((), not is_on, (), reason=str(error))
    test, (now, then) = both.tests[1], both.columns["aic"].tolist()
    df = 0 if math.isnan(test.df) else abs(int(test.df))
    df_resid = test.f_df_resid if fit.has_own_df else math.nan
    return Move(
        (), not is_on, (), both.rows, df, delta_aic=then - now, f=test.f, p_value=test.p_value, df_resid=df_resid
    )
