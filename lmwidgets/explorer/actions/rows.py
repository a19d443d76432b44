"""Actions on rows: selecting, excluding, filtering and weighting them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from lmwidgets.data.rowset import RowSet
from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action, changed
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.state import State
from lmwidgets.plots.clouds import rows_within
from lmwidgets.spec.expression import Expr, column
from lmwidgets.spec.options import make_spec, rows_at


@action
def brush(context: Context, figure: str, left: float, right: float, bottom: float, top: float, add: bool) -> State:
    if figure not in context.clouds:
        raise ModelError("That plot is no longer showing. Select again.")
    rows = rows_within(context.clouds[figure], (left, right), (bottom, top))
    return replace(context.state, selection=context.state.selection | rows if add else rows)


@action
def pick(context: Context, position: int, add: bool) -> State:
    row, selection = rows_at(context.table, [position]), context.state.selection
    if add:
        return replace(context.state, selection=selection | row if row - selection else selection - row)
    return replace(context.state, selection=RowSet() if selection == row else row)


@action
def deselect(context: Context) -> State:
    return replace(context.state, selection=RowSet())


@action
def exclude(context: Context) -> State:
    spec = replace(context.spec, excluded=context.spec.excluded | context.state.selection)
    return changed(context, spec, selection=RowSet())


@action
def restore(context: Context, only_selected: bool) -> State:
    excluded = context.spec.excluded - context.state.selection if only_selected else RowSet()
    return changed(context, replace(context.spec, excluded=excluded))


def _with_options(context: Context, **options: object) -> State:
    return changed(context, make_spec(context.table, None, options, context.spec))


@action
def subset(context: Context, text: str) -> State:
    """A subset that was given row by row stays, beside the typed one."""
    spec = make_spec(context.table, None, {"subset": text}, context.spec)
    return changed(context, replace(spec, mask=context.spec.mask))


@action
def release_rows(context: Context) -> State:
    return changed(context, replace(context.spec, mask=None, complete=()))


def _clauses(subset: Expr | None) -> tuple[Expr, ...]:
    return () if subset is None else subset.args if subset.op == "and" else (subset,)


def _hides(clause: Expr, name: str) -> list[str]:
    test = clause.args[0] if clause.op == "not" else clause
    is_filter = clause.op == "not" and test.op == "in" and test.args[0] == column(name)
    return [item.value for item in test.args[1:]] if is_filter and all(i.op == "text" for i in test.args[1:]) else []


def hidden_levels(subset: Expr | None, name: str) -> list[str]:
    """A level filter is a clause of the subset, so the two always agree."""
    return [level for clause in _clauses(subset) for level in _hides(clause, name)]


def _is_present(name: str) -> Expr:
    return Expr("not", (Expr("is.na", (column(name),)),))


def hides_missing(subset: Expr | None, name: str) -> bool:
    return _is_present(name) in _clauses(subset)


def _filtered(context: Context, name: str, hidden: Sequence[str], without_missing: bool) -> State:
    """The state with this filter on a column, in place of the one that it had."""
    clauses = [each for each in _clauses(context.spec.subset) if not _hides(each, name) and each != _is_present(name)]
    if hidden:
        items = [Expr("text", value=level) for level in hidden]
        clauses.append(Expr("not", (Expr("in", (column(name), *items)),)))
    if without_missing:
        clauses.append(_is_present(name))
    combined = Expr("and", tuple(clauses)) if len(clauses) > 1 else next(iter(clauses), None)
    return changed(context, replace(context.spec, subset=combined))


@action
def show_level(context: Context, name: str, level: str, shown: bool) -> State:
    """Rows with no level might have the hidden one, so they leave with the first level and return with the last."""
    values = context.table[context.table.require(name)]
    levels, before = values.labels.levels, set(hidden_levels(context.spec.subset, name))
    one_of("level", level, levels)
    after = before - {level} if shown else before | {level}
    without_missing = hides_missing(context.spec.subset, name)
    if bool(after) != bool(before):
        without_missing = bool(after) and values.missing is not None
    return _filtered(context, name, [each for each in levels if each in after], without_missing)


@action
def show_missing(context: Context, name: str, shown: bool) -> State:
    hidden = hidden_levels(context.spec.subset, context.table.require(name))
    return _filtered(context, name, hidden, without_missing=not shown)


@action
def weights(context: Context, name: str) -> State:
    return _with_options(context, weights=name or None)


@action
def cov(context: Context, kind: str) -> State:
    return _with_options(context, cov=kind)


@action
def cluster(context: Context, name: str) -> State:
    return _with_options(context, cluster=name or None)
