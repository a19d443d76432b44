"""Actions on rows: selecting, excluding, filtering and weighting them."""

from __future__ import annotations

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


@action
def show_level(context: Context, name: str, level: str, shown: bool) -> State:
    levels = context.table[context.table.require(name)].labels.levels
    hidden = set(hidden_levels(context.spec.subset, name)) - {one_of("level", level, levels)}
    items = tuple(Expr("text", value=each) for each in levels if each in hidden or (each == level and not shown))
    clauses = [clause for clause in _clauses(context.spec.subset) if not _hides(clause, name)]
    if items:
        clauses.append(Expr("not", (Expr("in", (column(name), *items)),)))
    combined = Expr("and", tuple(clauses)) if clauses[1:] else next(iter(clauses), None)
    return changed(context, replace(context.spec, subset=combined))


@action
def weights(context: Context, name: str) -> State:
    return _with_options(context, weights=name or None)


@action
def cov(context: Context, kind: str) -> State:
    return _with_options(context, cov=kind)


@action
def cluster(context: Context, name: str) -> State:
    return _with_options(context, cluster=name or None)
