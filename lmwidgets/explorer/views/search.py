"""Searches: their options, their progress and their results."""

from __future__ import annotations

import math
from typing import Any

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.actions import searches
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.least_squares import is_least_squares, partition
from lmwidgets.explorer.settings import PARTITION_GROUPS
from lmwidgets.explorer.state import SearchRequest
from lmwidgets.explorer.views import subsets
from lmwidgets.explorer.views.ancova import ancova
from lmwidgets.explorer.views.coefficients import coefficients
from lmwidgets.plots.scenes import selection as scenes
from lmwidgets.spec.terms import term_label, term_text
from lmwidgets.stats.selection.path import Path
from lmwidgets.stats.selection.screening import ScreeningStep
from lmwidgets.stats.selection.subsets import finder_of
from lmwidgets.wording import clip, fixed, listing, number, signed

_ON_A_PAGE = 40
_ROWS_ON_A_PAGE = 15


def search(context: Context) -> list[ui.Node | None]:
    kinds, request = searches.kinds_for(context.fit), context.state.search
    kind = context.choice("search kind", kinds)
    switch = ui.switch("Kind of search", kinds, kind, ["set", "search kind"])
    menus = [
        context.pick(name, f"Search {label}", *searches.narrowed(context, name), shown=label)[1]
        for name, label in searches.OPTIONS[kind].items()
        if name not in ("enter", "remove") or searches.option(context, "step criterion") == "p"
    ]
    setup = [
        # Run comes first, where it stays when the results narrow the card.
        ui.box(
            "search-options", ui.button("Run", ["search", kind], "Run the search", "primary"), ui.box("wrap", *menus)
        ),
        _term_choices(context, kind),
    ]
    if request is None or request.kind != kind:
        about = "A search only lists models. The one on screen changes when you click one."
        if kind == "subsets":
            about += f" {finder_of(context.fit).describe_limit()}"
        return [ui.card("Search", *setup, ui.note(about), controls=[switch])]
    origin = _origin(context, request)
    try:
        outcome = searches.outcome_of(context, request)
    except ModelError as error:
        return [ui.card("Search", *setup, ui.note(str(error), "refusal"), controls=[switch])]
    if outcome is None:
        return [ui.card("Search", *setup, ui.working("Searching…", ["stop_search"]), controls=[switch])]
    if isinstance(outcome, Path):
        body = _path(context, request, outcome)
    elif isinstance(outcome, searches.Ranked):
        body = subsets.show(context, request, outcome)
    else:
        body = partition.show(context, request, outcome)
    card = ui.card("Search", *setup, origin, *body, controls=[switch], role="search")
    return [card, coefficients(context, is_brief=True), *ancova(context)] if searches.models_in(outcome, "") else [card]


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


def _path(context: Context, request: SearchRequest, path: Path[Any]) -> list[ui.Node | None]:
    steps, (label, scores) = path.steps, scenes.step_scores(path)
    current = next((at for at, step in enumerate(steps) if step.spec.formula == context.spec.formula), None)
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
    at, last, method = current or 0, len(steps) - 1, path.search.method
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
        ui.text(f"{method[0].upper() + method[1:]} on {path.search.rows:,} rows", "muted"),
        pager,
    )
    table = ui.table("Path", ["Step", "Move", "Terms", label], rows, words=(0, 1))
    if not last:
        walk = ui.text(f"No step to take: {method} on {path.search.rows:,} rows leaves this model as it is.", "strong")
    lost = context.now(("rows lost to", request), lambda: _rows_lost(context, request, path.search.rows))
    return [ui.note(lost, "refusal"), walk, ui.box("split", table, _candidates(context, request, path, at))]


def _rows_lost(context: Context, request: SearchRequest, rows: int) -> str:
    """A warning, if the candidates' gaps leave fewer rows than the model that the search began with has."""
    start = context.cache.fit(request.start)
    if rows >= start.n:
        return ""
    used = start.sample.rows().index
    masks = {name: start.table[name].missing for name in context.columns(lambda _: True)}
    gaps = {name: int(mask[used].sum()) for name, mask in masks.items() if mask is not None}
    worst = [f"{name} ({gaps[name]:,})" for name in sorted(gaps, key=lambda name: -gaps[name]) if gaps[name]]
    cause = f"gaps in {listing(worst, 4)}" if worst else "gaps in the candidates"
    return (
        f"This search used only {rows:,} of the model's {start.n:,} rows, because of {cause}. "
        "Its scores cannot be compared with the header's."
    )


def _candidates(context: Context, request: SearchRequest, path: Path[Any], at: int) -> ui.Node:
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
    columns = {label: [scenes.move_name(move) for move in shown], "df": [str(move.df) for move in shown]}
    if not all(math.isnan(move.delta) for move in options):
        columns[f"Δ{scenes.step_scores(path)[0]}"] = [signed(move.delta) for move in shown]
    if is_least_squares(context.fit) or not all(math.isnan(move.f) for move in options):
        columns["F"] = [number(move.f, 3) for move in shown]
    columns["p"] = [wording.p_value(move.p_value) for move in shown]
    return ui.box("stack", ui.table(label, list(columns), zip(*columns.values(), strict=True)), pager)
