"""Which family suits a response, and how trials and an exposure are written in a model."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace

from lmwidgets.data.column import Labels
from lmwidgets.data.table import Table
from lmwidgets.data.usability import usability
from lmwidgets.errors import ModelError
from lmwidgets.explorer.transforms import kind_of
from lmwidgets.fit.design import Factor
from lmwidgets.fit.inclusion import included_rows
from lmwidgets.fit.sample import Sample
from lmwidgets.generalized.choices import FamilyChoice, family_choices
from lmwidgets.generalized.families import FAMILIES as FAMILIES
from lmwidgets.generalized.response import has_trials
from lmwidgets.spec.expression import Expr, column
from lmwidgets.spec.formula import Formula
from lmwidgets.spec.options import Options
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Variable, plain, variable_of

_NO_RANDOM_EFFECTS = "random effects need the Gaussian family"


def has_events(spec: Spec) -> bool:
    return FAMILIES[spec.family].has_events


def is_discrete(spec: Spec) -> bool:
    return FAMILIES[spec.family].is_discrete


def outcome_columns(spec: Spec) -> tuple[str, ...]:
    """Those of cbind(yes, no) that count outcomes, and so cannot be predictors."""
    response = spec.formula.response
    if not has_trials(response):
        return ()
    return tuple(response.columns[:1] if trials_of(spec) else response.columns)


def is_of_counts(spec: Spec) -> bool:
    return is_discrete(spec) and not has_events(spec)


def has_two_values(table: Table, name: str | None) -> bool:
    return name is not None and usability(table, name).levels == 2


def with_response(spec: Spec, response: Variable) -> Spec:
    return replace(spec, formula=replace(spec.formula, response=response))


def trials_of(spec: Spec) -> str | None:
    """The column `n` in cbind(yes, n - yes)."""
    response = spec.formula.response
    if not has_trials(response) or len(names := response.columns) != 2:
        return None
    return names[1] if response == out_of(*names) else None


def out_of(events: str, trials: str) -> Variable:
    failures = Expr("-", (column(trials), column(events)))
    return variable_of(Expr("cbind", (column(events), failures)))


def log_of(name: str) -> Variable:
    return variable_of(Expr("log", (column(name),)))


def exposure_of(spec: Spec) -> str | None:
    """The column whose log is the first such offset of a model of counts."""
    names = (
        offset.columns[0] for offset in spec.formula.offsets if offset.columns and offset == log_of(offset.columns[0])
    )
    return next(names, None) if is_of_counts(spec) else None


def with_exposure(spec: Spec, name: str | None) -> Spec:
    present = exposure_of(spec)
    offsets = [offset for offset in spec.formula.offsets if not (present and offset == log_of(present))]
    offsets += [log_of(name)] if name else []
    return replace(spec, formula=replace(spec.formula, offsets=tuple(dict.fromkeys(offsets))))


def off_its_transform(spec: Spec) -> Spec:
    """On the way from least squares to a link, which does what a transform of the response was there for."""
    response = spec.formula.response
    is_typed = response.function is not None and [each.op for each in response.expr.args] == ["column"]
    is_transformed = response.column is None and (is_typed or kind_of([response]) != "custom")
    return with_response(spec, plain(response.columns[0])) if spec.is_least_squares and is_transformed else spec


def in_family(table: Table, spec: Spec, name: str) -> Spec:
    """Trials, an exposure and a transform go when the new family has no use for them."""
    moved = (spec if name == spec.family else off_its_transform(spec)).with_family(name)
    if trials_of(spec) and not has_events(moved):
        moved = with_response(moved, plain(spec.formula.response.columns[0]))
    if exposure_of(spec) and not is_of_counts(moved):
        moved = replace(moved, formula=replace(moved.formula, offsets=with_exposure(spec, None).formula.offsets))
    return replace(moved, event=_first_event(table, moved)) if has_events(moved) and moved.event is None else moved


def _first_event(table: Table, spec: Spec) -> str | None:
    """Where the engine would ask for one: the higher of two codes such as 1 and 2, or the first of several labels."""
    response = spec.formula.response
    if response.column is None:
        return None
    if not usability(table, response.column).is_factor:
        codes = table[response.column].labels.levels if has_two_values(table, response.column) else ()
        return codes[1] if len(codes) == 2 and tuple(codes) != ("0", "1") else None
    present = Sample.of(table, included_rows(table, spec).rows, spec.weights).levels(response)
    levels = Factor.arrange(response, present, spec.settings(response.name)).levels if present else ()
    return levels[0] if len(levels) > 2 else None


def choices(table: Table, spec: Spec) -> dict[str, FamilyChoice]:
    """Each family as a click would give it, with a reason that is short enough for a menu."""

    def judge() -> dict[str, FamilyChoice]:
        moved = {name: in_family(table, spec, name) for name in FAMILIES}
        # Most families see the same response and event, and one look at the rows serves them all.
        alike = {(each.formula.response, each.event): each for each in moved.values()}
        judged = {key: {choice.name: choice for choice in family_choices(table, each)} for key, each in alike.items()}
        return {
            name: _for_menu(table, spec, judged[each.formula.response, each.event][name])
            for name, each in moved.items()
        }

    formula = spec.formula
    rows = included_rows(table, spec).rows
    settings = spec.settings(formula.response.name)
    key = (formula.response, rows, spec.weights, spec.family, spec.event, settings, bool(formula.offsets))
    return table.cached(("families", *key, bool(formula.random)), judge)


def _for_menu(table: Table, spec: Spec, choice: FamilyChoice) -> FamilyChoice:
    if spec.formula.random and choice.name != "gaussian":
        return choice._replace(reason=_NO_RANDOM_EFFECTS)
    if choice.reason is None:
        return choice
    if (
        spec.formula.response.column
        and usability(table, spec.formula.response.column).is_factor
        and not FAMILIES[choice.name].has_events
    ):
        return choice._replace(reason="needs numbers")
    if has_trials(spec.formula.response) and not trials_of(spec):
        return choice._replace(reason="the response counts two outcomes")
    # An error says what is needed, and then the row at fault and what to type instead.
    need = re.split(r", but |\. ", choice.reason, maxsplit=1)[0].rstrip(".")
    return choice._replace(reason=need[0].lower() + need[1:])


def suited(table: Table, before: Spec, response: Spec) -> Spec:
    """`response` is `before` with another column as its response. It gets the family that this column calls for."""
    spec = replace(response, event=None, firth=False)
    if spec.weights in spec.formula.response.columns:
        spec = replace(spec, weights=None)
    if has_events(before) and before.weights and _is_share(table, before.formula.response):
        spec = replace(spec, weights=None)  # they were the trials
    if spec.formula.random:
        return spec
    is_labelled = usability(table, spec.formula.response.columns[0]).is_factor
    if is_labelled or has_two_values(table, spec.formula.response.column):
        candidate = in_family(table, spec, spec.family if has_events(spec) else "binomial")
    elif spec.is_least_squares or has_events(spec):
        return in_family(table, spec, "gaussian")
    else:
        candidate = spec
    try:
        is_possible = choices(table, candidate)[candidate.family].reason is None
    except ModelError:
        is_possible = True  # the fit will say what is wrong
    return candidate if is_possible or is_labelled else in_family(table, spec, "gaussian")


def _is_share(table: Table, response: Variable) -> bool:
    """Of a binomial response: whether it is a proportion, and not an outcome or two counts."""
    name = response.column
    return not (has_trials(response) or has_two_values(table, name) or (name and usability(table, name).is_factor))


def likelihood_kind(spec: Spec) -> Hashable:
    """Equal for models of one response whose likelihoods are on one scale."""
    kinds = {"negative_binomial": "poisson"} | ({} if spec.weights else {"gamma": "gaussian"})
    return kinds.get(spec.family, spec.family), spec.event, spec.firth


def family_title(name: str) -> str:
    title = FAMILIES[name].title
    return title[0].upper() + title[1:]


def family_particulars(spec: Spec) -> list[str]:
    """What tells apart models of one formula, in a list."""
    if spec.is_least_squares:
        return []
    parts = [FAMILIES[spec.family].title, spec.link and f"{spec.link} link", spec.event and f"event {spec.event}"]
    return [part for part in (*parts, "Firth" if spec.firth else None) if part]


def what_went(before: Spec, after: Spec) -> str:
    """A notice of what a new family, link or response has taken out of the model."""
    notices, was, now = [], before.formula.response, after.formula.response
    if (exposure := exposure_of(before)) and not is_of_counts(after):
        notices.append(f"The exposure {exposure} was removed: it belongs to a model of counts.")
    if (trials := trials_of(before) or before.weights) and trials not in (trials_of(after), after.weights):
        notices.append(f"{trials} no longer gives the {'weights' if trials in now.columns else 'trials'}.")
    if before.firth and not after.firth:
        notices.append("Firth's method is off.")
    if was != now and now == off_its_transform(before).formula.response:
        notices.append(f"The response is now {now.label}, and not {was.label}: with a link, it needs no transform.")
    return " ".join(notices)


def family_for(table: Table, formula: Formula) -> Options:
    """The options that a typed formula needs: only a binomial model can have cbind(yes, no) or two labels."""
    return {"family": "binomial"} if _is_only_binomial(table, formula.response) and not formula.random else {}


def _is_only_binomial(table: Table, response: Variable) -> bool:
    """Whether it is cbind(yes, no), or two labels that are not True and False."""
    values = table[response.column] if response.column else None
    is_labelled = isinstance(values, Labels) and not values.is_boolean
    return has_trials(response) or (is_labelled and has_two_values(table, response.column))
