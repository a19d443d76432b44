"""The search of all subsets and variation partitioning: how to run each, and how its results look."""

from __future__ import annotations

from dataclasses import dataclass

from lmwidgets import wording
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.state import SearchRequest
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.least_squares.fit import as_least_squares
from lmwidgets.least_squares.partition import Partition, partition
from lmwidgets.least_squares.subsets import RANKINGS, Subsets, TermWeights, best_by_size, best_subsets, term_weights
from lmwidgets.plots.scenes import least_squares as scenes
from lmwidgets.spec.terms import term_label
from lmwidgets.wording import fixed, listing, number


@dataclass(frozen=True)
class Ranked:
    best: Subsets
    by_size: Subsets
    weights: TermWeights | None


Outcome = Ranked | Partition


def run(request: SearchRequest, start: Fit) -> Outcome:
    fit, options, locked = as_least_squares(start, "This search"), dict(request.options), request.locked
    if request.kind == "partition":
        return partition(fit, dict(request.groups))
    if request.scope:
        fit = fit.refit(fit.spec.with_terms(request.scope))
    criterion = options["ranking"]
    best = best_subsets(fit, criterion, int(options["best"]), locked)
    weights = term_weights(fit, criterion, locked) if criterion in CRITERIA else None
    return Ranked(best, best_by_size(fit, criterion, locked), weights)


def show(context: Context, request: SearchRequest, outcome: Outcome) -> list[ui.Node | None]:
    return _ranked(context, request, outcome) if isinstance(outcome, Ranked) else _partition(context, request, outcome)


def _subsets_table(context: Context, label: str, listing_name: str, subsets: Subsets) -> ui.Node:
    criterion, rows = subsets.criterion, []
    has_weights = listing_name != "by size"
    digits = 3 if criterion == "adj_r2" else 1
    for at, model in enumerate(subsets.models):
        link = ui.button(
            " + ".join(map(term_label, model.terms)) or "no predictors", ["load", listing_name, at], style="link"
        )
        cells: list[ui.Cell] = [link, fixed(getattr(model, criterion), digits), fixed(model.delta, digits)]
        if has_weights:
            cells.append(fixed(model.weight, 2))
        cells.append(fixed(model.adj_r2, 3))
        rows.append(ui.row(cells, str(at), "current" if model.spec.formula == context.spec.formula else ""))
    weight_heading = ["Weight"] if has_weights else []
    return ui.table(label, [label, RANKINGS[criterion], "Δ", *weight_heading, "Adj. R²"], rows)


def _ranked(context: Context, request: SearchRequest, ranked: Ranked) -> list[ui.Node | None]:
    weights = ranked.weights
    about = f"The best of {ranked.best.searched:,} models, on {ranked.best.rows:,} rows. Click one to load it."
    tiles = still(context, ("tiles", request), lambda: scenes.tiles(ranked.best))
    bars = still(context, ("term weights", request), lambda: scenes.term_weights(weights)) if weights else None
    return [
        ui.note(about),
        ui.box("split", _subsets_table(context, "Best models", "", ranked.best), tiles),
        ui.box("split", _subsets_table(context, "Best of each size", "by size", ranked.by_size), bars),
    ]


def _partition(context: Context, request: SearchRequest, partition: Partition) -> list[ui.Node | None]:
    members = dict(request.groups)
    rows: list[list[ui.Cell]] = []
    for region, share in partition.regions.items():
        names = [partition.names[group] for group in region]
        if len(region) == 1:
            test, terms = partition.tests[region[0]], listing(map(term_label, members[names[0]]))
            tests = [number(test.f, 3), wording.p_value(test.p_value), fixed(test.p_permutation, 3)]
            rows.append([ui.titled(f"Only {names[0]}", terms), fixed(share, 3), *tests])
        else:
            rows.append([f"Shared by {listing(names)}", fixed(share, 3), "", "", ""])
    rows.append(["Unexplained", fixed(partition.residual, 3), "", "", ""])
    table = ui.table("Variation partitioning", ["Share", "Adj. R²", "F", "p", "Permutation p"], rows)
    plot = still(context, ("venn", request), lambda: scenes.venn(partition))
    return [ui.box("split", table, plot), ui.notes(partition.notes)]
