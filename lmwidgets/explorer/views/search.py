"""Searches: their options, their progress and their results."""

from __future__ import annotations

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.actions import searches
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.state import Request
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
    kind, request = context.choice("search kind", searches.KINDS, "step"), context.state.request
    switch = ui.switch("Kind of search", searches.KINDS, kind, ["set", "search kind"])
    menus = [
        context.pick(name, f"Search {label}", choices, default, label)[1]
        for name, label, choices, default in searches.OPTIONS[kind]
        if name not in ("enter", "remove") or context.words("step criterion") == "p"
    ]
    setup = [
        ui.box("wrap", *menus, ui.button("Run", ["search", kind], "Run the search", "primary")),
        _term_choices(context, kind),
    ]
    if request is None or request.kind != kind or request.fit.table is not context.table:
        about = "A search only lists models. The one on screen changes when you click one."
        return [ui.card("Search", *setup, ui.note(about), controls=[switch])]
    origin = ui.note(f"Run from {clip(request.fit.formula.text, 200)}")
    try:
        found = searches.result(context, request)
    except ModelError as error:
        return [ui.card("Search", *setup, ui.note(str(error), "refusal"), controls=[switch])]
    if found is None:
        return [ui.card("Search", *setup, ui.working("Searching…", ["stop_search"]), controls=[switch])]
    if isinstance(found, Partition):
        return [ui.card("Search", *setup, origin, *_partition(context, request, found), controls=[switch])]
    body = _path(context, request, found) if isinstance(found, Search) else _ranked(context, request, found)
    return [ui.card("Search", *setup, origin, *body, controls=[switch]), coefficients(context), *ancova(context)]


def _term_choices(context: Context, kind: str) -> ui.Node | None:
    # While a search's models are visited, these stay the terms that it started from, so that nothing moves.
    terms = searches.starting_fit(context, kind).formula.terms
    shown, pager = context.page("searched terms", range(len(terms)), _ON_A_PAGE)
    nodes = []
    for at in shown:
        label, text = term_label(terms[at]), term_text(terms[at])
        if kind == "partition":
            options: list[ui.Option] = [("", "none"), *searches.GROUPS]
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


def _path(context: Context, request: Request, found: Search) -> list[ui.Node | None]:
    steps, (label, scores) = found.steps, scenes.step_scores(found)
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
            "current" * (at == current),
        )
        for at in shown
    ]
    at, last = current or 0, len(steps) - 1
    walk = ui.box(
        "wrap",
        ui.button("‹ Back", ["load", "", at - 1], "Previous step", off="" if at else "at the start"),
        ui.button(
            "Next ›", ["load", "", 0 if current is None else at + 1], "Next step", off="at the end" * (current == last)
        ),
        ui.button("Go to the end", ["load", "", last], off="at the end" * (current == last)),
        ui.text(f"{found.method[0].upper() + found.method[1:]} on {found.rows:,} rows", "muted"),
        pager,
    )
    table = ui.table("Path", ["Step", "Move", "Terms", label], rows, words=(0, 1))
    return [walk, ui.box("split", table, _candidates(context, request, found, at))]


def _candidates(context: Context, request: Request, found: Search, at: int) -> ui.Node:
    step, label = found.steps[at], f"Candidates at step {at}"
    options = context.later(
        ("candidates", request.options, at), lambda: step.candidates, not request.fit.is_robust, request.fit
    )
    if options is None:
        return ui.working("Testing the candidates…")
    shown, pager = context.page("candidates", options, _ROWS_ON_A_PAGE)
    if isinstance(step, ScreeningStep):
        rows = [
            [term_label(c.term) + " (locked)" * c.locked, number(c.gvif, 3), number(c.gvif_per_df, 3)] for c in shown
        ]
        return ui.box("stack", ui.table(label, [label, "GVIF", "GVIF^(1/df)"], rows), pager)
    rows = [
        [scenes.move_name(m), str(m.df), signed(m.delta), number(m.f, 3), wording.p_value(m.p_value)] for m in shown
    ]
    return ui.box("stack", ui.table(label, [label, "df", f"Δ{scenes.step_scores(found)[0]}", "F", "p"], rows), pager)


def _subsets_table(context: Context, label: str, listing_name: str, found: Subsets) -> ui.Node:
    criterion, rows = found.criterion, []
    digits = 3 if criterion == "adj_r2" else 1
    for at, model in enumerate(found.models):
        link = ui.button(
            " + ".join(map(term_label, model.terms)) or "no predictors", ["load", listing_name, at], style="link"
        )
        cells: list[ui.Cell] = [link, fixed(getattr(model, criterion), digits), fixed(model.delta, digits)]
        cells += [fixed(model.weight, 2)] * (not listing_name) + [fixed(model.adj_r2, 3)]
        rows.append(ui.row(cells, str(at), "current" * _is_showing(context, model.spec)))
    return ui.table(label, [label, RANKINGS[criterion], "Δ", *["Weight"] * (not listing_name), "Adj. R²"], rows)


def _ranked(context: Context, request: Request, found: searches.Ranked) -> list[ui.Node | None]:
    key, weights = (request.fit, request.options), found.weights
    about = f"The best of {found.best.searched:,} models, on {found.best.rows:,} rows. Click one to load it."
    tiles = still(context, ("tiles", *key), lambda: scenes.tiles(found.best))
    bars = still(context, ("term weights", *key), lambda: scenes.term_weights(weights)) if weights else None
    return [
        ui.note(about),
        ui.box("split", _subsets_table(context, "Best models", "", found.best), tiles),
        ui.box("split", _subsets_table(context, "Best of each size", "by size", found.by_size), bars),
    ]


def _partition(context: Context, request: Request, found: Partition) -> list[ui.Node | None]:
    members = dict(dict(request.options)["groups"])  # type: ignore[call-overload]
    rows: list[list[ui.Cell]] = []
    for region, share in found.regions.items():
        names = [found.names[group] for group in region]
        if len(region) == 1:
            test, terms = found.tests[region[0]], listing(map(term_label, members[names[0]]))
            tests = [number(test.f, 3), wording.p_value(test.p_value), fixed(test.p_permutation, 3)]
            rows.append([ui.titled(f"Only {names[0]}", terms), fixed(share, 3), *tests])
        else:
            rows.append([f"Shared by {listing(names)}", fixed(share, 3), "", "", ""])
    rows.append(["Unexplained", fixed(found.residual, 3), "", "", ""])
    table = ui.table("Variation partitioning", ["Share", "Adj. R²", "F", "p", "Permutation p"], rows)
    plot = still(context, ("venn", request.fit, request.options), lambda: scenes.venn(found))
    return [ui.box("split", table, plot), ui.notes(found.notes)]
