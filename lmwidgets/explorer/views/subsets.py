"""The results of a search of all subsets."""

from __future__ import annotations

from lmwidgets.explorer import ui
from lmwidgets.explorer.actions.searches import Ranked
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.state import SearchRequest
from lmwidgets.fit.measures import CRITERIA, RANKINGS
from lmwidgets.plots.scenes import selection as scenes
from lmwidgets.spec.terms import term_label
from lmwidgets.stats.selection.subsets import Subsets
from lmwidgets.wording import count, fixed


def show(context: Context, request: SearchRequest, ranked: Ranked) -> list[ui.Node | None]:
    best, weights = ranked.best, ranked.weights
    about = f"The best of {count(best.searched, 'model')}, on {best.rows:,} rows. Click one to load it."
    tiles = still(context, ("tiles", request), lambda: scenes.tiles(best))
    bars = still(context, ("term weights", request), lambda: scenes.term_weights(weights)) if weights else None
    return [
        ui.note(about),
        ui.notes(best.cautions, "refusal"),
        ui.box("split", _table(context, "Best models", "", best), tiles),
        ui.box("split", _table(context, "Best of each size", "by size", ranked.by_size), bars),
    ]


def _table(context: Context, label: str, listing: str, subsets: Subsets) -> ui.Node:
    criterion, goodness, rows = subsets.criterion, subsets.goodness, []
    has_weights = listing != "by size" and criterion in CRITERIA
    digits = 1 if criterion in CRITERIA else 3
    for at, model in enumerate(subsets.models):
        terms = " + ".join(map(term_label, model.terms)) or "no predictors"
        cells: list[ui.Cell] = [ui.button(terms, ["load", listing, at], style="link")]
        cells += [fixed(model.measures[criterion], digits), fixed(model.delta, digits)]
        if has_weights:
            cells.append(fixed(model.weight, 2))
        cells.append(fixed(model.measures[goodness.name], 3))
        rows.append(ui.row(cells, str(at), "current" if model.spec.formula == context.spec.formula else ""))
    weight_heading = ["Weight"] if has_weights else []
    return ui.table(label, [label, RANKINGS[criterion], "Δ", *weight_heading, goodness.label], rows)
