"""Actions on the family, the link, the event, the trials and the exposure."""

from __future__ import annotations

from dataclasses import replace

from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action, changed
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.generalized import choices
from lmwidgets.explorer.state import State
from lmwidgets.generalized.families import FAMILIES, link_names
from lmwidgets.spec.options import make_spec
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import plain


def _changed(context: Context, spec: Spec) -> State:
    return changed(context, spec, notice=choices.what_went(context.spec, spec))


@action
def family(context: Context, name: str) -> State:
    return _changed(context, choices.in_family(context.table, context.spec, one_of("family", name, FAMILIES)))


@action
def link(context: Context, name: str) -> State:
    names = link_names(FAMILIES[context.spec.family])
    chosen = None if one_of("link", name, names) == names[0] else name
    if chosen == context.spec.link:
        return context.state
    return _changed(context, replace(choices.off_its_transform(context.spec), link=chosen, firth=False))


@action
def event(context: Context, label: str) -> State:
    return changed(context, make_spec(context.table, None, {"event": label}, context.spec))


@action
def firth(context: Context, on: bool) -> State:
    """It is defined for the logit link only, so it brings that with it."""
    options = {"firth": True, "link": None} if on else {"firth": False}
    return changed(context, make_spec(context.table, None, options, context.spec))


@action
def exposure(context: Context, name: str) -> State:
    if not choices.is_of_counts(context.spec):
        raise ModelError("Only a model of counts has an exposure.")
    return changed(context, choices.with_exposure(context.spec, context.table.require(name) if name else None))


@action
def out_of(context: Context, name: str) -> State:
    """A count out of so many trials is binomial. With no trials it is a plain count again."""
    spec, table = context.spec, context.table
    counted = spec.formula.response.columns[0] if choices.trials_of(spec) else spec.formula.response.column
    if counted is None:
        raise ModelError("Only a column of counts can be out of some trials.")
    if not name:
        return _changed(context, choices.with_response(choices.in_family(table, spec, "poisson"), plain(counted)))
    if not choices.has_events(spec):
        spec = choices.in_family(table, spec, "binomial")
    return _changed(
        context, replace(choices.with_response(spec, choices.out_of(counted, table.require(name))), event=None)
    )
