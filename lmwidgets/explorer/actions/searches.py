"""Actions that start a search, and that put one of its models on screen. A search never does that by itself."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action, fitted
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.least_squares import is_least_squares, partition
from lmwidgets.explorer.needs import Need
from lmwidgets.explorer.settings import PARTITION_GROUPS, SEARCH_KINDS
from lmwidgets.explorer.state import ModelKey, SearchRequest, State
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, plain, term_text
from lmwidgets.stats.selection import subsets
from lmwidgets.stats.selection.path import Path
from lmwidgets.stats.selection.screening import screen_vif
from lmwidgets.stats.selection.stepwise import stepwise

# The settings of each kind of search, with the words on their menus.
OPTIONS: dict[str, dict[str, str]] = {
    "step": {
        "scope": "among",
        "direction": "direction",
        "step criterion": "by",
        "enter": "enter below",
        "remove": "remove above",
    },
    "subsets": {"scope": "among", "ranking": "by", "best": "show"},
    "vif": {"limit": "limit"},
    "partition": {},
}
_NEEDS: dict[str, Need] = {"subsets": subsets.can_search_subsets, "partition": is_least_squares}

# The fields of a Spec that a search takes as it finds them and that bear on its results, with their words.
_CONDITIONS = {
    "subset": "rows",
    "mask": "rows",
    "excluded": "rows",
    "weights": "weights",
    "cov": "standard errors",
    "cluster": "standard errors",
    "family": "family",
    "link": "link",
    "event": "event",
    "firth": "method",
}


@dataclass(frozen=True)
class Ranked:
    """What a search of all subsets gives."""

    best: subsets.Subsets
    by_size: subsets.Subsets
    weights: subsets.TermWeights | None


Outcome = Path[Any] | Ranked | partition.Partition | None


def kinds_for(fit: Fit) -> dict[str, str]:
    return {kind: words for kind, words in SEARCH_KINDS.items() if kind not in _NEEDS or _NEEDS[kind](fit)}


def narrowed(context: Context, name: str) -> tuple[Mapping[str, str] | None, str | None]:
    """An option's choices and default, if this fit narrows them. With no likelihood, a search needs tests."""
    if name == "step criterion" and math.isnan(context.fit.measures()["log_lik"]) and not context.fit.is_exact:
        return {"p": "p-values"}, "p"
    if name == "ranking":
        return subsets.finder_of(context.fit).RANKINGS, None
    return None, None


def option(context: Context, name: str) -> str:
    return context.choice(name, *narrowed(context, name))


def starting_spec(context: Context, kind: str) -> Spec:
    """The model on screen; but while that has the terms of a search's result, the one that the search started from."""
    request, formula = context.state.search, context.spec.formula
    if request is None or request.kind != kind or request.start.spec.formula.response != formula.response:
        return context.spec
    known = context.cache.search_results(request).get("outcome")
    if any(spec.formula == formula for listing in ("", "by size") for spec in models_in(known, listing)):
        return _with_later_changes(context, request, request.start.spec)
    return context.spec


def _with_later_changes(context: Context, request: SearchRequest, spec: Spec) -> Spec:
    """`spec`, with whatever but the terms the user has changed since the search began."""
    start, now = request.start.spec, context.spec
    later = {name: getattr(now, name) for name in _CONDITIONS if getattr(now, name) != getattr(start, name)}
    spec = replace(
        spec, **later, formula=replace(spec.formula, response=now.formula.response, offsets=now.formula.offsets)
    )
    for name in dict.fromkeys(name for name, _ in (*start.factors, *now.factors)):
        spec = spec.with_settings(name, **vars(now.settings(name)))
    return spec


def changes_since(context: Context, request: SearchRequest) -> list[str]:
    """What has changed that makes a search's results stale. A reference level or a coding does not."""
    start, now = request.start.spec, context.spec
    changes = [words for name, words in _CONDITIONS.items() if getattr(now, name) != getattr(start, name)]
    if now.formula.response != start.formula.response:
        changes.append("response")
    if now.formula.offsets != start.formula.offsets:
        changes.append("offset")
    if any(now.settings(name).merged != start.settings(name).merged for name, _ in (*start.factors, *now.factors)):
        changes.append("merged levels")
    return list(dict.fromkeys(changes))


def group_of(context: Context, terms: Sequence[Term], at: int) -> str:
    """At first, the terms are split into two halves."""
    default = PARTITION_GROUPS[0] if at < len(terms) / 2 else PARTITION_GROUPS[1]
    return context.choice(f"group {term_text(terms[at])}", default=default)


def _groups(context: Context, terms: Sequence[Term]) -> tuple[tuple[str, tuple[Term, ...]], ...]:
    members: dict[str, list[Term]] = {}
    for at, term in enumerate(terms):
        members.setdefault(group_of(context, terms, at), []).append(term)
    return tuple((group, tuple(members[group])) for group in PARTITION_GROUPS if group in members)


def _scope(context: Context, spec: Spec) -> tuple[Term, ...]:
    usable = {*context.numbers, *context.labels} - {*spec.formula.columns, spec.weights, spec.cluster}
    names = [name for name in context.offered if name in usable]
    others = [(variable,) for name in names for variable in context.state.forms.get(name) or [plain(name)]]
    return spec.with_terms([*spec.formula.terms, *others]).formula.terms


@action
def search(context: Context, kind: str) -> State:
    spec = starting_spec(context, one_of("search", kind, kinds_for(context.fit)))
    start = ModelKey.of(context.state.model.table, spec)
    terms = context.cache.fit(start).formula.terms
    options = {name: option(context, name) for name in OPTIONS[kind]}
    request = SearchRequest(
        kind,
        start,
        tuple(options.items()),
        scope=_scope(context, spec) if options.get("scope") == "all" else None,
        locked=tuple(term for term in terms if context.flag(f"lock {term_text(term)}")),
        groups=_groups(context, terms) if kind == "partition" else (),
    )
    return replace(context.state, search=request)


@action
def stop_search(context: Context) -> State:
    return replace(context.state, search=None)


def outcome_of(context: Context, request: SearchRequest) -> Outcome:
    """None while the search runs."""
    cache = context.cache
    return context.later(
        "outcome", lambda: _run(request, cache.fit(request.start)), store=cache.search_results(request)
    )


def _run(request: SearchRequest, fit: Fit) -> Outcome:
    options, scope, locked = dict(request.options), request.scope, request.locked
    if request.kind == "step":
        p_enter, p_remove = float(options["enter"]), float(options["remove"])
        return stepwise(fit, options["direction"], scope, options["step criterion"], locked, p_enter, p_remove)
    if request.kind == "vif":
        return screen_vif(fit, float(options["limit"]), locked)
    if request.kind == "partition":
        return partition.run(request, fit)
    largest = fit.refit(fit.spec.with_terms(scope)) if scope else fit
    return _rank(largest, options["ranking"], int(options["best"]), locked)


def _rank(fit: Fit, criterion: str, how_many: int, locked: Sequence[Term]) -> Ranked:
    best = subsets.best_subsets(fit, criterion, how_many, locked)
    has_weights = criterion in CRITERIA and bool(best.terms)
    weights = subsets.term_weights(fit, criterion, locked) if has_weights else None
    return Ranked(best, subsets.best_by_size(fit, criterion, locked), weights)


def models_in(outcome: object, listing: str) -> list[Spec]:
    if isinstance(outcome, Path):
        return [step.spec for step in outcome.steps]
    if isinstance(outcome, Ranked):
        return [model.spec for model in (outcome.by_size if listing == "by size" else outcome.best).models]
    return []


@action
def load(context: Context, listing: str, position: int) -> State:
    """Takes the terms of a result. Exclusions, errors and references that were chosen since then stay."""
    request = context.state.search
    specs = models_in(outcome_of(context, request), listing) if request else []
    if request is None or not 0 <= position < len(specs):
        raise ModelError("That model is no longer among the results. Run the search again.")
    searched = request.start.spec.formula.response
    if searched.columns != context.fit.response.columns:
        raise ModelError(f"These are models of {searched.label}. Run the search again for this response.")
    return fitted(context, _with_later_changes(context, request, specs[position]))
