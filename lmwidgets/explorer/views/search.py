"""Searches: their options, their progress and their results."""

from __future__ import annotations

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.actions import searches
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.settings import PARTITION_GROUPS
from lmwidgets.explorer.state import SearchRequest
from lmwidgets.explorer.views.ancova import ancova
from lmwidgets.explorer.views.coefficients import coefficients
from lmwidgets.plots.scenes import selection as scenes
from lmwidgets.spec.spec import Search, Spec
from lmwidgets.spec.terms import term_label, term_text
from lmwidgets.stats.selection.partition import Partition
from lmwidgets.stats.selection.screening import ScreeningStep
from lmwidgets.stats.selection.subsets import RANKINGS, Subsets
from lmwidgets.wording import clip, fixed, listing, number, signed

_ON_A_PAGE = 40
_ROWS_ON_A_PAGE = 15


def search(context: Context) -> list[ui.Node | None]:
    kinds, request = searches.kinds_for(context.fit), context.state.search
    kind = context.choice("search kind", kinds)
    switch = ui.switch("Kind of search", kinds, kind, ["set", "search kind"])
    menus = [
        context.pick(name, f"Search {label}", shown=label)[1]
        for name, label in searches.OPTIONS[kind].items()
        if name not in ("enter", "remove") or context.choice("step criterion") == "p"
    ]
    setup = [
        ui.box("wrap", *menus, ui.button("Run", ["search", kind], "Run the search", "primary")),
        _term_choices(context, kind),
    ]
    if request is None or request.kind != kind:
        about = "A search only lists models. The one on screen changes when you click one."
        return [ui.card("Search", *setup, ui.note(about), controls=[switch])]
    origin = _origin(context, request)
    try:
        outcome = searches.outcome_of(context, request)
    except ModelError as error:
        return [ui.card("Search", *setup, ui.note(str(error), "refusal"), controls=[switch])]
    if outcome is None:
        return [ui.card("Search", *setup, ui.working("Searching…", ["stop_search"]), controls=[switch])]
    if isinstance(outcome, Partition):
        return [ui.card("Search", *setup, origin, *_partition(context, request, outcome), controls=[switch])]
    body = _path(context, request, outcome) if isinstance(outcome, Search) else _ranked(context, request, outcome)
    return [ui.card("Search", *setup, origin, *body, controls=[switch]), coefficients(context), *ancova(context)]


def _origin(context: Context, request: SearchRequest) -> ui.Node | None:
    origin = f"Run from {clip(request.start.formula_text, 200)}"
    if changes := searches.changes_since(context, request):
        stale = f"Out of date: you have changed the {listing(changes)} since this search. Run it again."
        return ui.note(f"{stale} {origin}", "notice")
    return ui.note(origin)


def _term_choices(context: Context, kind: str) -> ui.Node | None:
    # While a search's models are visited, these stay the terms that it started from, so that nothing moves.
    terms = searches.starting_spec(context, kind).formula.terms
    shown, pager = context.page("searched terms", range(len(terms)), _ON_A_PAGE)
    nodes = []
    for at in shown:
        label, text = term_label(terms[at]), term_text(terms[at])
        if kind == "partition":
            options: list[ui.Option] = [("", "none"), *PARTITION_GROUPS]
            nodes.append(
                ui.select(
                    f"Group of {label}", options, searches.group_of(context, terms, at), ["set", f"group {text}"], label
                )
            )
        else:
            nodes.append(ui.checkbox(f"Lock {label}", context.flag(f"lock {text}"), ["set", f"lock {text}"], label))
    return (
        ui.box("wrap", ui.text("Groups" if kind == "partition" else "Lock in", "muted"), *nodes, pager)
        if nodes
        else None
    )


def _is_showing(context: Context, spec: Spec) -> bool:
    return spec.formula == context.spec.formula


def _path(context: Context, request: SearchRequest, path: Search) -> list[ui.Node | None]:
    steps, (label, scores) = path.steps, scenes.step_scores(path)
    current = next((at for at, step in enumerate(steps) if _is_showing(context, step.spec)), None)
    shown, pager = context.page("steps", range(len(steps)), _ROWS_ON_A_PAGE)
    rows = [
        ui.row(
            [
                str(at),
                ui.button(scenes.step_name(steps[at]), ["load", "", at], f"Go to step {at}", "link"),
                str(len(steps[at].spec.formula.terms)),
                fixed(scores[at], 1),
            ],
            str(at),
            "current" if at == current else "",
        )
        for at in shown
    ]
    at, last = current or 0, len(steps) - 1
    walk = ui.box(
        "wrap",
        ui.button("‹ Back", ["load", "", at - 1], "Previous step", off="" if at else "at the start"),
        ui.button(
            "Next ›",
            ["load", "", 0 if current is None else at + 1],
            "Next step",
            off="at the end" if current == last else "",
        ),
        ui.button("Go to the end", ["load", "", last], off="at the end" if current == last else ""),
        ui.text(f"{path.method[0].upper() + path.method[1:]} on {path.rows:,} rows", "muted"),
        pager,
    )
    table = ui.table("Path", ["Step", "Move", "Terms", label], rows, words=(0, 1))
    return [walk, ui.box("split", table, _candidates(context, request, path, at))]


def _candidates(context: Context, request: SearchRequest, path: Search, at: int) -> ui.Node:
    step, label = path.steps[at], f"Candidates at step {at}"
    # Robust tests refit each candidate on the rows; the others were made by the search.
    testing = cost.UNBOUNDED if context.cache.fit(request.start).is_robust else cost.NEGLIGIBLE
    store = context.cache.entry(request.start).results
    options = context.later(("candidates", request, at), lambda: step.candidates, testing, store=store)
    if options is None:
        return ui.working("Testing the candidates…")
    shown, pager = context.page("candidates", options, _ROWS_ON_A_PAGE)
    if isinstance(step, ScreeningStep):
        rows = [
            [term_label(c.term) + (" (locked)" if c.locked else ""), number(c.gvif, 3), number(c.gvif_per_df, 3)]
            for c in shown
        ]
        return ui.box("stack", ui.table(label, [label, "GVIF", "GVIF^(1/df)"], rows), pager)
    rows = [
        [scenes.move_name(m), str(m.df), signed(m.delta), number(m.f, 3), wording.p_value(m.p_value)] for m in shown
    ]
    return ui.box("stack", ui.table(label, [label, "df", f"Δ{scenes.step_scores(path)[0]}", "F", "p"], rows), pager)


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
        rows.append(ui.row(cells, str(at), "current" if _is_showing(context, model.spec) else ""))
    weight_heading = ["Weight"] if has_weights else []
    return ui.table(label, [label, RANKINGS[criterion], "Δ", *weight_heading, "Adj. R²"], rows)


def _ranked(context: Context, request: SearchRequest, ranked: searches.Ranked) -> list[ui.Node | None]:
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
