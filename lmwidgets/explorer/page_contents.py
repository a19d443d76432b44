"""What a saved page may hold. It is drawn from a table that has nothing else, so no view can show more."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.explorer.cache import FitCache
from lmwidgets.explorer.layout import Layout
from lmwidgets.explorer.state import State
from lmwidgets.fit.fit import Fit
from lmwidgets.fitting import fit_model
from lmwidgets.spec.formula import Formula
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import Variable, plain

_CACHE_SLOTS = 150  # a page returns to many more models than a user does


@dataclass(frozen=True)
class PageContents:
    state: State
    layout: Layout
    cache: FitCache
    summary: str  # for whoever is about to share the page


def page_contents(state: State, fit: Fit, layout: Layout, labels: bool) -> PageContents:
    spec, offered = fit.spec, _offered_columns(state, layout)
    needed = {*offered, spec.weights, spec.cluster, *(spec.subset.columns() if spec.subset else ())}
    names = [name for name in fit.table.names if name in needed]
    frame = fit.table.frame(names, slice(None))
    frame.columns = pd.Index([fit.table.headers[fit.table.position_of[name]] for name in names])
    table = Table(frame if labels else frame.reset_index(drop=True))

    cache = FitCache(_CACHE_SLOTS)
    model = cache.adopt(fit_model(table, _confined(spec, fit.table, names)))
    forms = {name: form for name, form in state.forms.items() if offered.issuperset(form[0].columns)}
    settings = {key: value for key, value in state.settings.items() if key != "search"}  # a page has no search box
    page_layout = replace(
        layout,
        # Searches and kept models need a kernel, so their tab would be a dead end.
        tabs={tab: views for tab, views in layout.tabs.items() if tab != "Select"},
        controls=layout.controls - {"rows", "errors"},
        predictors=tuple(name for name in names if name in offered),
        is_saved=True,
        hides_labels=not labels,
    )
    about_labels = "the row labels" if labels else "no row labels (labels=True adds them)"
    summary = f"It holds the columns {', '.join(names)}, and {about_labels}."
    return PageContents(State(model, forms=forms, order=state.order, settings=settings), page_layout, cache, summary)


def _offered_columns(state: State, layout: Layout) -> set[str]:
    """Those of the visited models and of `predictors=`, but none that this widget does not offer."""
    columns = set(state.spec.formula.columns)
    if layout.predictors is not None:
        return columns | set(layout.predictors)
    if "predictors" in layout.controls:
        columns.update(name for visit in state.trail for name in visit.model.spec.formula.columns)
    return columns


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

    def rewritten(formula: Formula) -> Formula:
        terms = tuple(tuple(map(shown, term)) for term in formula.terms)
        return Formula(shown(formula.response), terms, formula.intercept)

    start = Spec(rewritten(search.start.formula), search=_anonymised(search.start.search, names, stand_ins))
    return replace(search, arguments=(), start=start, chosen=rewritten(search.chosen))
