"""Actions that change the formula."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from lmwidgets import limits
from lmwidgets.data.usability import usability
from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action, changed
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.generalized import choices as families
from lmwidgets.explorer.mixed.edits import in_step
from lmwidgets.explorer.state import State, predictor_name, predictors_of
from lmwidgets.explorer.subject import with_subject
from lmwidgets.explorer.transforms import transformed
from lmwidgets.spec.expression import Expr, column
from lmwidgets.spec.options import Options, make_spec
from lmwidgets.spec.parse import parse_formula, parse_terms
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, Variable, plain, term_label, variable_of
from lmwidgets.spec.tokens import tokenize
from lmwidgets.stats.groups.parallel import slope_models

SLOPES = {"means": "Means only", "parallel": "Parallel lines", "separate": "Separate slopes"}


@action
def formula(context: Context, text: str) -> State:
    """A dot is every other column, as in `lm`. With a dot or nothing on the left, it is what `update` takes it for."""
    words = [token.text for token in tokenize(text)]
    left = words[: words.index("~")] if "~" in words else []
    if left and "." not in left and "." in words:
        text = parse_formula(text, context.table, set_aside=(context.spec.weights, context.spec.cluster))[0].text
    return changed(context, make_spec(context.table, text, _family_for(context, text), context.spec))


def _family_for(context: Context, text: str) -> Options:
    if families.has_events(context.spec):
        return {}
    typed = parse_formula(text, context.table, context.spec.formula)[0]
    return {} if typed.response == context.spec.formula.response else families.family_for(context.table, typed)


def _with_response(spec: Spec, response: Variable) -> Spec:
    terms = [term for term in spec.formula.terms if not any(v.columns == response.columns for v in term)]
    offsets = tuple(offset for offset in spec.formula.offsets if offset.columns != response.columns)
    moved = replace(spec, formula=replace(spec.formula, response=response, offsets=offsets))
    return in_step(spec, moved.with_terms(terms))


@action
def response(context: Context, name: str) -> State:
    before = context.spec
    if before.formula.response.columns == (name,):
        return context.state
    spec = families.suited(context.table, before, _with_response(before, plain(context.table.require(name))))
    notices = [families.what_went(before, spec)]
    if spec.family != before.family:
        notices.insert(0, f"The family is now {families.FAMILIES[spec.family].title}, to suit {name}.")
    if spec.event and usability(context.table, name).levels > 2:
        notices.append(f"{spec.event} is set against all other labels. Choose another as the event below the family.")
    return changed(context, spec, notice=" ".join(filter(None, notices)))


@action
def stop_fitting(context: Context) -> State:
    return context.stop_waiting()


@action
def transform_response(context: Context, kind: str) -> State:
    [name, *others] = context.spec.formula.response.columns
    if others or kind == "custom":
        return context.state
    variable = transformed(context.fit, name, kind, for_response=True)
    if variable in context.spec.formula.variables:
        raise ModelError(f"{variable.label} is a predictor, so it cannot also be the response.")
    spec = replace(context.spec, formula=replace(context.spec.formula, response=variable))
    return changed(context, spec, notice=_reflection_notice(kind, name))


def _reflection_notice(kind: str, name: str) -> str:
    return f"Reflection turns {name} around, so its slopes change sign." if kind.endswith("reflected") else ""


def form_of(context: Context, name: str) -> tuple[Variable, ...]:
    """The variables that a predictor has, or would have if it were turned on."""
    known = predictors_of(context.spec).get(name) or context.state.forms.get(name)
    return known or (plain(context.table.require(name)),)


def _adding(context: Context, terms: Sequence[Term], new: Iterable[Term]) -> Spec:
    """A main effect goes back to where it was."""
    result, order = list(terms), context.state.order
    for term in new:
        if context.spec.formula.response in term:
            raise ModelError(f"'{context.fit.response.label}' is the response, so it cannot also be a predictor.")
        name = predictor_name(term[0])
        later = set(order[order.index(name) + 1 :]) if len(term) == 1 and name in order else set()
        places = (at for at, other in enumerate(result) if len(other) == 1 and predictor_name(other[0]) in later)
        result.insert(next(places, len(result)), term)
    spec = context.spec.with_terms(result)
    if len(spec.formula.terms) > limits.TERMS:
        raise ModelError(f"The model would have more than the limit of {limits.TERMS:,} terms.")
    return spec


def with_main_effects(context: Context, name: str) -> Spec:
    return _adding(context, context.spec.formula.terms, [(variable,) for variable in form_of(context, name)])


def _without(terms: Iterable[Term], *names: str) -> list[Term]:
    """The terms that do not involve all of these predictors."""
    return [term for term in terms if not set(names) <= set(map(predictor_name, term))]


@action
def predictor(context: Context, name: str, on: bool) -> State:
    terms = context.spec.formula.terms
    if on == (name in predictors_of(context.spec)):
        return context.state
    if on:
        return with_subject(context, changed(context, with_main_effects(context, name)), name)
    return changed(context, in_step(context.spec, context.spec.with_terms(_without(terms, name))))


@action
def add_as_factor(context: Context, name: str) -> State:
    """For labels that look like numbers with a slip among them, but are groups."""
    if name in predictors_of(context.spec):
        return context.state
    variable = variable_of(Expr("factor", (column(context.table.require(name)),)))
    return with_subject(context, changed(context, _adding(context, context.spec.formula.terms, [(variable,)])), name)


def _term(context: Context, text: str) -> Term:
    terms = parse_terms(text, context.table, context.spec.formula)
    if len(terms) != 1:
        raise ModelError(f"'{text[:60]}' is not one term.")
    return terms[0]


@action
def interaction(context: Context, text: str, on: bool) -> State:
    term, terms = _term(context, text), context.spec.formula.terms
    if not on:
        return changed(context, context.spec.with_terms(other for other in terms if not set(term) <= set(other)))
    present = set(map(frozenset, terms))
    margins = (part for size in range(len(term)) for part in combinations(term, size + 1))
    spec = _adding(context, terms, [part for part in margins if frozenset(part) not in present])
    return with_subject(context, changed(context, spec), term_label(term))


@action
def transform(context: Context, name: str, kind: str) -> State:
    if kind == "custom":
        return context.state
    predictors = predictors_of(context.spec)
    old = predictors[one_of("predictor", name, predictors)]
    new = transformed(context.fit, context.table.require(name), kind, for_response=False)
    if new == context.fit.response:
        raise ModelError(f"{new.label} is the response, so it cannot also be a predictor.")
    terms = [tuple(new if variable in old else variable for variable in term) for term in context.spec.formula.terms]
    spec = in_step(context.spec, context.spec.with_terms(terms), dict.fromkeys(old, new))
    state = changed(context, spec, notice=_reflection_notice(kind, name))
    return with_subject(context, state, name)


@action
def follow(context: Context, name: str) -> State:
    """The pointer rests on a coefficient or a predictor whose small panels were not sent."""
    return with_subject(context, context.state, name)


def offsets_on_offer(context: Context) -> dict[str, Variable]:
    """By their text: each numeric column's log, which suits an exposure, and the column itself."""
    names = [name for name in context.numbers if name not in context.fit.response.columns]
    variables = [*(variable_of(Expr("log", (column(name),))) for name in names), *map(plain, names)]
    return {variable.text: variable for variable in variables}


def _with_offsets(context: Context, offsets: Iterable[Variable]) -> State:
    return changed(context, replace(context.spec, formula=replace(context.spec.formula, offsets=tuple(offsets))))


@action
def add_offset(context: Context, text: str) -> State:
    offered = offsets_on_offer(context)
    return _with_offsets(
        context, dict.fromkeys([*context.spec.formula.offsets, offered[one_of("offset", text, offered)]])
    )


@action
def drop_offset(context: Context, text: str) -> State:
    return _with_offsets(context, (offset for offset in context.spec.formula.offsets if offset.text != text))


@action
def move_term(context: Context, text: str, step: int) -> State:
    term, terms = context.fit.block(text).term, list(context.spec.formula.terms)
    at = terms.index(term)
    terms.insert(min(max(at + step, 0), len(terms)), terms.pop(at))
    return changed(context, context.spec.with_terms(terms))


def slopes_mode(spec: Spec, x: str, by: str) -> str:
    terms = spec.formula.terms
    if len(_without(terms, x, by)) < len(terms):
        return "separate"
    return "parallel" if len(_without(terms, x)) < len(terms) else "means"


@action
def slopes(context: Context, x: str, by: str, mode: str) -> State:
    terms = context.spec.formula.terms
    if one_of("kind of lines", mode, SLOPES) == slopes_mode(context.spec, x, by):
        return context.state
    # The covariate comes back in the form that it had, so the three models are derived from one that has it.
    base = context.fit if x in predictors_of(context.spec) else context.cache.fit(predictor(context, x, True).model)
    models = slope_models(base, x, by)
    target = {"means": models.means_only, "parallel": models.parallel, "separate": models.separate}[mode].formula.terms
    wanted, present = set(map(frozenset, target)), set(map(frozenset, terms))
    staying = [term for term in terms if frozenset(term) in wanted]
    spec = _adding(context, staying, [term for term in target if frozenset(term) not in present])
    state = changed(context, in_step(context.spec, spec))
    return state.with_setting("x", x).with_setting("by", by)  # the plot must go on asking the same question
