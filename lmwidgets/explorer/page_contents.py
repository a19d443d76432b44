"""What a saved page may hold. It is drawn from a table that has nothing else, so no view can show more."""

from __future__ import annotations

import functools
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.explorer.cache import FitCache
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.layout import Layout
from lmwidgets.explorer.screen import render
from lmwidgets.explorer.session import Session
from lmwidgets.explorer.state import ModelKey, State
from lmwidgets.fitting import fit_model
from lmwidgets.spec.formula import Formula
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Term, Variable, columns_in, plain

_CACHE_SLOTS = 200  # a page returns to many more models than a user does
_MODEL_CONTROLS = {"predictors", "formula", "response"}  # those that bring in other columns
# Settings of what a page does not have: the search box, the small panels' subject, downloads and two sections.
_LIVE_SETTINGS = ("search", "subject", "file report", "file table", "open rows", "open errors", "open table")


@dataclass(frozen=True)
class PageContents:
    state: State  # that the page opens with
    visited: list[State]  # at least one for each model on that state's trail
    layout: Layout
    cache: FitCache
    summary: str  # for whoever is about to share the page


def page_contents(session: Session, layout: Layout, labels: bool) -> PageContents:
    state, source = session.state, session.fit.table
    models = _visited_models(state, layout, is_shared=len(session.listeners) > 1)
    offered = {*(layout.predictors or ()), *(name for model in models for name in model.spec.formula.columns)}
    needed = offered.union(*(_columns(model.spec) for model in models))
    names = [name for name in source.names if name in needed]
    frame = source.frame(names, slice(None))
    frame.columns = pd.Index([source.headers[source.position_of[name]] for name in names])
    table = Table(frame if labels else frame.reset_index(drop=True))
    cache = FitCache(_CACHE_SLOTS)

    @functools.cache
    def moved(model: ModelKey) -> ModelKey:
        return cache.adopt(fit_model(table, _confined(model.spec, source, names)))

    def is_allowed(model: ModelKey) -> bool:
        is_offered = offered.issuperset(model.spec.formula.columns)
        return model.table == state.model.table and is_offered and needed >= _columns(model.spec)

    trail = tuple(dict.fromkeys(cache.visit(moved(model)) for model in models))
    kept = {name: moved(model) for name, model in state.kept.items() if is_allowed(model)}
    page_layout = replace(
        layout,
        tabs=_tabs(layout, has_trail=len(trail) > 1, has_kept=bool(kept)),
        # Undo is the way back from a button, such as "Use the log".
        controls=(layout.controls | {"history"}) - {"rows", "errors"},
        predictors=tuple(name for name in names if name in offered),
        is_saved=True,
        hides_labels=not labels,
    )

    def in_page(seen: State) -> State:
        settings = {key: value for key, value in seen.settings.items() if key not in _LIVE_SETTINGS}
        if settings.get("tab") not in page_layout.tabs:
            settings["tab"] = next(iter(page_layout.tabs))
        forms = {name: form for name, form in seen.forms.items() if offered.issuperset(form[0].columns)}
        request, search = seen.search, None
        if request and is_allowed(request.start) and offered.issuperset(columns_in(request.scope or ())):
            search = replace(request, start=moved(request.start))
        return State(
            moved(seen.model), trail=trail, kept=kept, forms=forms, order=seen.order, settings=settings, search=search
        )

    opening = in_page(state)
    if not render(Context(opening, page_layout, cache)).root["cards"]:
        page_layout = replace(page_layout, tabs={"Model": ("coefficients",)})
        opening = in_page(state)
    seen = [sight for sight in session.sights if sight.model in models]
    # Work that was stored or resumed has its models, but not the settings that they were seen with.
    unseen = [model for model in models if all(sight.model != model for sight in seen)]
    visited = [in_page(sight) for sight in (*seen, *(replace(state, model=model) for model in unseen))]
    about_labels = "the row labels" if labels else "no row labels (labels=True adds them)"
    summary = f"It holds the columns {', '.join(names)}, and {about_labels}."
    return PageContents(opening, visited, page_layout, cache, summary)


def _visited_models(state: State, layout: Layout, is_shared: bool) -> list[ModelKey]:
    """Those of other widgets count only as far as this one offers their columns."""
    models = list(dict.fromkeys([*(visit.model for visit in state.trail), state.model]))
    if not is_shared or (layout.predictors is None and layout.controls & _MODEL_CONTROLS):
        return models
    offered = {*_columns(state.spec), *(layout.predictors or ())}
    return [model for model in models if offered >= _columns(model.spec)]


def _columns(spec: Spec) -> set[str]:
    others = (spec.weights, spec.cluster, *(spec.subset.columns() if spec.subset else ()))
    return {*spec.formula.columns, *filter(None, others)}


def _tabs(layout: Layout, has_trail: bool, has_kept: bool) -> dict[str, tuple[str, ...]]:
    """A page cannot add to the trail or keep a model, so it has those views only where they have something to show."""
    is_shown = {"trail": has_trail, "compare": has_kept}
    tabs = {tab: tuple(view for view in views if is_shown.get(view, True)) for tab, views in layout.tabs.items()}
    return {tab: views for tab, views in tabs.items() if views} or {"Model": ("coefficients",)}


def _confined(spec: Spec, table: Table, names: Collection[str]) -> Spec:
    """The same model on the same rows, with no mention of any other column."""
    gaps = [missing for name in spec.complete if name not in names and (missing := table[name].missing) is not None]
    mask = spec.mask
    if gaps:
        is_complete = ~np.logical_or.reduce(gaps)
        mask = RowSet.from_mask(is_complete if mask is None else is_complete & mask.mask(table.length))
    known = {*names, *(variable.name for variable in spec.formula.variables)}
    return replace(
        spec,
        factors=tuple((name, settings) for name, settings in spec.factors if name in known),
        mask=mask,
        complete=tuple(name for name in spec.complete if name in names),
        search=_anonymised(spec.search, names, {}),
    )


def _anonymised(search: Search | None, names: Collection[str], stand_ins: dict[Variable, Variable]) -> Search | None:
    """Enough to tell of the search truly, with other columns' names withheld. It cannot be run again."""
    if search is None:
        return None

    def shown(variable: Variable) -> Variable:
        if all(name in names for name in variable.columns):
            return variable
        return stand_ins.setdefault(variable, plain(f"withheld_{len(stand_ins) + 1}"))

    def shown_terms(terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(tuple(map(shown, term)) for term in terms)

    def rewritten(formula: Formula) -> Formula:
        random = tuple(
            replace(term, group=tuple(shown(plain(name)).name for name in term.group), slopes=shown_terms(term.slopes))
            for term in formula.random
        )
        response, offsets = shown(formula.response), tuple(map(shown, formula.offsets))
        return Formula(response, shown_terms(formula.terms), formula.intercept, offsets=offsets, random=random)

    start = Spec(rewritten(search.start.formula), search=_anonymised(search.start.search, names, stand_ins))
    return replace(search, arguments=(), start=start, chosen=rewritten(search.chosen))
