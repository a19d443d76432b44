"""Actions on groupings and random slopes."""

from __future__ import annotations

from dataclasses import replace

from lmwidgets.data.rowset import RowSet
from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action, changed
from lmwidgets.explorer.actions.terms import form_of, with_main_effects
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.mixed import edits
from lmwidgets.explorer.mixed.columns import are_crossed
from lmwidgets.explorer.mixed.singular import simpler_models
from lmwidgets.explorer.state import State, predictors_of
from lmwidgets.mixed.fit import as_mixed
from lmwidgets.mixed.tables import grouping_named
from lmwidgets.spec.options import rows_at
from lmwidgets.spec.random_terms import RandomTerm
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import columns_in, term_label
from lmwidgets.wording import listing


def _group(context: Context, name: str) -> edits.Group:
    groups = edits.groups_of(context.spec)
    return groups[one_of("grouping", name, groups)]


@action
def grouping(context: Context, name: str, on: bool) -> State:
    """A column that was a fixed term moves."""
    spec = context.spec
    if on == (name in edits.groups_of(spec)):
        return context.state
    if not on:
        return changed(context, edits.without_group(spec, _group(context, name)))
    if context.table.require(name) in spec.formula.response.columns:
        raise ModelError(f"'{name}' is the response, so it cannot also make the groups.")
    moved = [term for term in spec.formula.terms if name in columns_in([term])]
    grouped = edits.in_step(spec, spec.with_terms(term for term in spec.formula.terms if term not in moved))
    grouped = edits.with_random(grouped, [*grouped.formula.random, RandomTerm((name,))])
    notices = [_crossing_notice(context, name)]
    if interactions := [term_label(term) for term in moved if len(term) > 1]:
        notices.append(f"{name} left the fixed terms, and {listing(interactions, 3)} went with it.")
    if spec.cluster or spec.cov != "classical":
        notices.append("The errors are no longer robust ones: the random effects now allow for the groups.")
    return changed(context, replace(grouped, cov="classical", cluster=None), notice=" ".join(filter(None, notices)))


def _crossing_notice(context: Context, name: str) -> str:
    """Labels that come again in other groups may name the same thing there, or not. Only the user knows."""
    for other, group in edits.groups_of(context.spec).items():
        if are_crossed(context.fit, (name,), group):
            return (
                f"{name} and {other} are taken as crossed, because their labels recur across each other. If one is "
                "labelled afresh within the other, say so under Random effects."
            )
    return ""


@action
def make_fixed(context: Context, name: str, on: bool) -> State:
    """A grouping becomes a predictor again."""
    if not on:
        return context.state
    fixed = with_main_effects(context, name)
    return changed(context, edits.without_group(fixed, _group(context, name)))


@action
def random_slope(context: Context, group_name: str, name: str, on: bool) -> State:
    spec, group = context.spec, _group(context, group_name)
    present = edits.slopes_of(spec, group)
    own = [slope for slope in present if edits.slope_name(slope) == name]
    if on == bool(own):
        return context.state
    if not on:
        return changed(context, edits.without_effects(spec, group, own))
    variables = form_of(context, one_of("predictor", name, predictors_of(spec)))
    is_factor = any(variable in context.fit.design.factors for variable in variables)
    return changed(context, edits.with_slopes(spec, group, [(variable,) for variable in variables], is_factor))


@action
def correlate(context: Context, group_name: str, on: bool) -> State:
    spec, group = context.spec, _group(context, group_name)
    terms = edits.terms_of(spec, group)
    whole = RandomTerm(group, tuple(edits.slopes_of(spec, group)), any(term.intercept for term in terms), on)
    others = (whole if term is terms[0] else term for term in spec.formula.random if term not in terms[1:])
    return changed(context, edits.with_random(spec, others))


@action
def nest(context: Context, group_name: str, outer_name: str) -> State:
    """Take a grouping's labels as new ones in each group of another; or with no other, as the same everywhere."""
    spec, group = context.spec, _group(context, group_name)
    outer = _group(context, outer_name) if outer_name else ()
    return changed(context, _regrouped(spec, group, tuple(dict.fromkeys([*outer, group[-1]]))))


def _regrouped(spec: Spec, old: edits.Group, new: edits.Group) -> Spec:
    terms = (replace(term, group=new) if edits.is_of(term, old) else term for term in spec.formula.random)
    return edits.with_random(spec, terms)


@action
def subgroups(context: Context, group_name: str, name: str) -> State:
    """Each group's rows at one level of a predictor, as the whole plots of a split-plot design are."""
    spec, group = context.spec, _group(context, group_name)
    inner = tuple(dict.fromkeys([*group, context.table.require(name)]))
    if edits.terms_of(spec, inner):
        return context.state
    return changed(context, edits.with_random(spec, [*spec.formula.random, RandomTerm(inner)]))


@action
def simplify(context: Context, group_name: str, words: str) -> State:
    fit = as_mixed(context.fit, "A simpler model")
    models = simpler_models(fit, grouping_named(fit, group_name))
    return changed(context, models[one_of("simpler model", words, models)])


@action
def pick_group(context: Context, group_name: str, position: int, add: bool) -> State:
    """The rows of the group that has this one."""
    own = grouping_named(as_mixed(context.fit, "Selecting a group"), group_name)
    rows = RowSet.from_positions(own.positions_of(own.codes[rows_at(context.table, [position]).positions()]))
    selection = context.state.selection
    if add:
        return replace(context.state, selection=selection | rows if rows - selection else selection - rows)
    return replace(context.state, selection=RowSet() if selection == rows else rows)
