"""What adding or removing each of some terms would give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Design
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.inclusion import included_rows
from lmwidgets.fit.plan import effort
from lmwidgets.fit.sample import Sample
from lmwidgets.fit.sub_models import Change, Move, SubModels, members
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, margins_of
from lmwidgets.stats.selection.moves import retest
from lmwidgets.stats.selection.scope import with_terms_added
from lmwidgets.work import checkpoint

# A pass costs the square of its width, so a wide candidate goes alone and the narrow ones go in groups.
_WIDE = 30
_COLUMNS_IN_A_PASS = 250
_MOST_SECONDS = 3  # for one wide candidate, since a newer change of the model has to wait for it


@dataclass(frozen=True)
class _Addition:
    term: Term
    changed: tuple[Term, ...]
    width: int


def toggles(fit: Fit, candidates: Sequence[Term]) -> list[Move]:
    """For each candidate, in order: removing it with its interactions, or adding it with its missing margins.

    Each pair of models is compared on the rows that it shares.
    """
    models, table = fit.sub_models(), fit.table.scratch()
    moves = _removals(models, models.mask(candidates))
    passes: list[list[_Addition]] = []
    filling: dict[RowSet | None, list[_Addition]] = {}
    for term in (term for term in candidates if not models.mask([term])):
        checkpoint()
        changed = tuple(each for each in (*margins_of(term), term) if not models.mask([each]))
        try:
            rows, width = _size(table, fit, changed)
        except ModelError as error:
            moves.append(Move(term, True, changed, reason=str(error)))
            continue
        if width > _WIDE:
            passes.append([_Addition(term, changed, width)])
            continue
        if rows not in filling or sum(each.width for each in filling[rows]) > _COLUMNS_IN_A_PASS:
            filling[rows] = []
            passes.append(filling[rows])
        filling[rows].append(_Addition(term, changed, width))
    for additions in passes:
        moves += _additions(table, fit, additions)
    move_of = {frozenset(move.term): move for move in moves}
    return [replace(move_of[frozenset(term)], term=term) for term in candidates]


def _removals(models: SubModels, mask: int) -> list[Move]:
    changes = [Change(at, 1 << at | models.containers[at]) for at in members(mask)]
    moves = retest(models, models.everything, models.moves(models.everything, changes), models.fit.spec)
    return [
        Move(move.term, False, move.changed, reason="A model with no intercept needs a predictor.")
        if len(move.changed) == len(models.terms) and not models.intercept
        else move
        for move in moves
    ]


def _size(table: Table, fit: Fit, changed: tuple[Term, ...]) -> tuple[RowSet | None, int]:
    """The rows that the larger model would have, and about how many columns it would gain."""
    if any(fit.response in term for term in changed):
        raise ModelError(f"'{fit.response.label}' is the response, so it cannot also be a predictor.")
    new = replace(fit.spec, formula=replace(fit.formula, terms=changed, intercept=True))
    if new.subset is None and new.mask is None:
        for variable in new.formula.variables:
            if variable.column is not None:
                table.refuse_free_text(variable.column)
    rows = included_rows(table, new.on_rows_complete_in(fit.formula.columns)).rows
    return rows, Design(Sample.of(table, rows, new.weights), new).width - 1


def _refuse_if_slow(table: Table, spec: Spec) -> None:
    """Nobody has asked for these fits, and each change of the model brings new ones."""
    if effort(Design(Sample.of(table, included_rows(table, spec).rows, spec.weights), spec)) > _MOST_SECONDS:
        raise ModelError("This model is too large to work out ahead.")


def _additions(table: Table, fit: Fit, additions: list[_Addition]) -> list[Move]:
    largest = with_terms_added(fit.spec, (term for each in additions for term in each.changed))
    try:
        if additions[0].width > _WIDE:
            _refuse_if_slow(table, largest)
        models = fit.refit(largest.classical(), table).sub_models([fit.formula.terms])
    except ModelError as error:
        if len(additions) > 1:
            return [move for each in additions for move in _additions(table, fit, [each])]
        return [Move(additions[0].term, True, additions[0].changed, reason=str(error))]
    current = models.mask(fit.formula.terms)
    changes = [Change(models.mask([each.term]).bit_length() - 1, models.mask(each.changed)) for each in additions]
    return retest(models, current, models.moves(current, changes), fit.spec)
