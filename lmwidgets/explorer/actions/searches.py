"""Actions that start a search, and that put one of its models on screen. A search never does that by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.state import Request, State
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Term, plain, term_text
from lmwidgets.stats.fit_stats import CRITERIA
from lmwidgets.stats.selection import subsets
from lmwidgets.stats.selection.partition import partition
from lmwidgets.stats.selection.screening import screen_vif
from lmwidgets.stats.selection.stepwise import DIRECTIONS, stepwise

KINDS = {"step": "Stepwise", "subsets": "All subsets", "vif": "VIF screening", "partition": "Partition"}
GROUPS = ("A", "B", "C", "D")
_P_LIMITS = ("0.01", "0.05", "0.1", "0.15", "0.2")
_SCOPES = {"model": "this model's terms", "all": "all usable columns"}

# For each kind of search: an option's name, its label, its choices and its default.
OPTIONS: dict[str, list[tuple[str, str, Any, str]]] = {
    "step": [
        ("scope", "among", _SCOPES, "model"),
        ("direction", "direction", tuple(DIRECTIONS), "both"),
        ("step criterion", "by", CRITERIA | {"p": "p-values"}, "aic"),
        ("enter", "enter below", _P_LIMITS, "0.05"),
        ("remove", "remove above", _P_LIMITS, "0.1"),
    ],
    "subsets": [
        ("scope", "among", _SCOPES, "model"),
        ("ranking", "by", subsets.RANKINGS, "aicc"),
        ("best", "show", ("10", "20", "40"), "10"),
    ],
    "vif": [("limit", "limit", ("2", "3", "5", "10", "20"), "10")],
    "partition": [],
}


@dataclass(frozen=True)
class Ranked:
    best: subsets.Subsets
    by_size: subsets.Subsets
    weights: subsets.TermWeights | None


def starting_fit(context: Context, kind: str) -> Fit:
    """The model on screen; but while that is one of a search's results, the model that the search started from."""
    request = context.state.request
    if request and request.kind == kind and request.results:
        found = request.results[0]
        if any(context.spec in models_in(found, listing) for listing in ("", "by size")):
            return request.fit
    return context.fit


def group_of(context: Context, terms: Sequence[Term], at: int) -> str:
    return context.choice(f"group {term_text(terms[at])}", ("", *GROUPS), GROUPS[2 * at >= len(terms)])


def _scope(context: Context, spec: Spec) -> tuple[Term, ...]:
    usable = {*context.numbers, *context.labels} - {*spec.formula.columns, spec.weights, spec.cluster}
    names = [name for name in context.offered if name in usable]
    others = [(variable,) for name in names for variable in context.state.forms.get(name) or [plain(name)]]
    return spec.with_terms([*spec.formula.terms, *others]).formula.terms


@action
def search(context: Context, kind: str) -> State:
    fit = starting_fit(context, one_of("search", kind, KINDS))
    terms = fit.formula.terms
    options: dict[str, Any] = {
        name: context.choice(name, choices, default) for name, _, choices, default in OPTIONS[kind]
    }
    options["scope"] = _scope(context, fit.spec) if options.get("scope") == "all" else None
    options["keep"] = tuple(term for term in terms if context.flag(f"lock {term_text(term)}"))
    if kind == "partition":
        groups = [group_of(context, terms, at) for at in range(len(terms))]
        members = {
            group: tuple(term for term, own in zip(terms, groups, strict=True) if own == group) for group in GROUPS
        }
        options["groups"] = tuple(item for item in members.items() if item[1])
    return replace(context.state, request=Request(kind, fit, tuple(options.items())))


@action
def stop_search(context: Context) -> State:
    return replace(context.state, request=None)


def result(context: Context, request: Request) -> Any:
    """None while the search runs."""
    if not request.results:
        found = context.later(("search", request.kind, request.options), lambda: _run(request), fit=request.fit)
        request.results.extend([] if found is None else [found])
    return next(iter(request.results), None)


def _run(request: Request) -> Any:
    fit, options = request.fit, dict[str, Any](request.options)
    scope, keep = options["scope"], options["keep"]
    if request.kind == "step":
        limits = float(options["enter"]), float(options["remove"])
        return stepwise(fit, options["direction"], scope, options["step criterion"], keep, *limits).search
    if request.kind == "vif":
        return screen_vif(fit, float(options["limit"]), keep).search
    if request.kind == "partition":
        return partition(fit, dict(options["groups"]))
    fit, criterion = fit.refit(fit.spec.with_terms(scope)) if scope else fit, options["ranking"]
    best = subsets.best_subsets(fit, criterion, int(options["best"]), keep)
    weights = subsets.term_weights(fit, criterion, keep) if criterion in CRITERIA else None
    return Ranked(best, subsets.best_by_size(fit, criterion, keep), weights)


def models_in(found: Any, listing: str) -> list[Spec]:
    if isinstance(found, Search):
        return [step.spec for step in found.steps]
    if isinstance(found, Ranked):
        return [model.spec for model in (found.by_size if listing == "by size" else found.best).models]
    return []


@action
def load(context: Context, listing: str, position: int) -> State:
    request = context.state.request
    specs = models_in(result(context, request), listing) if request and request.fit.table is context.table else []
    if not 0 <= position < len(specs):
        raise ModelError("That model is no longer among the results. Run the search again.")
    return context.state.showing(context.studio.fit(context.table, specs[position]))
