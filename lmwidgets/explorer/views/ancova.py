"""The ANCOVA plot, with its choices and the question of parallel slopes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.actions.terms import SLOPES, slopes_mode
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures, still
from lmwidgets.explorer.mixed.views import group_lines
from lmwidgets.explorer.views.coefficients import shown_coefficients
from lmwidgets.explorer.wire import Blob, pack_overlays
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scene import Text
from lmwidgets.plots.scenes import groups
from lmwidgets.plots.scenes.ancova import MOST_FACETS, Ancova, Follow, Roles, default_roles, is_tangled
from lmwidgets.plots.scenes.overlay import coefficient_overlay
from lmwidgets.plots.scenes.pooling import ancova_plot
from lmwidgets.plots.scenes.response import AxisScale, default_scale
from lmwidgets.stats.groups.parallel import EqualSlopes, equal_slopes
from lmwidgets.stats.groups.slopes import johnson_neyman
from lmwidgets.stats.scales import can_back_transform, has_link, predictor_axis, response_scale
from lmwidgets.stats.values import describe_values, read_number
from lmwidgets.wording import number

_MOST_VALUES = 10


def ancova(context: Context) -> list[ui.Node | None]:
    fit, level, predictors = context.fit, context.level, Predictors.of(context.fit)
    roles, menus = _roles(context)
    is_moderated = roles.by in predictors.covariates
    lines = group_lines(context)
    has_others = (
        is_moderated or lines.has_other_effects or bool(set(predictors.names) - {roles.x, roles.by, roles.facet})
    )
    adjust, adjust_box = context.tick("adjust", "Adjust points", default=not is_tangled(fit, roles))
    controls = [*menus, adjust_box if has_others and not has_link(fit) else None]
    if is_moderated and context.offers("options") and not context.layout.is_saved:
        key = f"values {roles.by}"
        controls.append(ui.textbox(f"Values of {roles.by}", context.words(key), ["set", key], "at values: 1; 5; 10"))

    scale, follow, tools = _axes(context, roles)

    def make(rough: bool) -> Ancova:
        return ancova_plot(
            fit,
            roles,
            adjust,
            None,
            values,
            level,
            rough,
            scale=None if scale == default_scale(fit) else scale,
            follow=follow,
            pooling=lines.pooling,
            group=lines.group,
        )

    try:
        values = _typed_values(context, roles.by) if is_moderated and roles.by else None
        plot_key = ("ancova", roles, adjust, values, level, scale, follow, lines.pooling, lines.group)
        plot = figures(context, plot_key, lambda rough: make(rough).scene(), "large")
    except ModelError as error:
        return [ui.card("ANCOVA", ui.note(str(error), "refusal"), controls=controls, width="half", role="ancova")]
    if "coefficients" in context.layout.tabs.get("Model", ()):
        columns, panels = shown_coefficients(context)[0], len(plot["figures"])
        marks_key = ("geometry", roles, values, columns, scale)
        overlays = context.later(marks_key, lambda: _overlays(make(False), columns, panels))
        if overlays:
            blobs, readings = overlays
            overlaid = [figure | {"overlays": own} for figure, own in zip(plot["figures"], blobs, strict=True)]
            plot = plot | {"figures": overlaid, "readings": readings}
    plot = plot | {"legend": _legend(context, roles, plot["legend"]), "tools": tools}
    width = "full" if roles.facet else "half"
    card = ui.card(
        "ANCOVA", plot, lines.controls, _slopes_question(context, roles), controls=controls, width=width, role="ancova"
    )
    is_crossed = is_moderated and roles.x in predictors.numbers and roles.by in predictors.partners(roles.x or "")
    return [card, _johnson_neyman(context, roles.x, roles.by) if is_crossed and roles.x and roles.by else None]


def _axes(context: Context, roles: Roles) -> tuple[AxisScale, Follow, list[ui.Node]]:
    """Their scale, what the vertical one follows, and the buttons for both, which sit in the plot's corners."""
    fit, follows_lines = context.fit, context.flag("follow lines")
    words = "Show all the points" if follows_lines else "Fit the axis to the lines"
    tools = [ui.button("↕", ["set", "follow lines", not follows_lines], words, "zoom on" if follows_lines else "zoom")]
    is_y_bent = can_back_transform(fit) and response_scale(fit, True).is_curved
    is_x_bent = roles.x is not None and roles.x in Predictors.of(fit).numbers and predictor_axis(fit, roles.x)
    scale = default_scale(fit)
    if is_y_bent or is_x_bent:
        key = "link axes" if has_link(fit) else "axes"
        scale = cast(AxisScale, context.choice(key, default=scale))
        other = "data" if scale == "model" else "model"
        name = "link" if other == "model" and has_link(fit) else other
        tools.append(
            ui.button(f"Use {name}'s scale", ["set", key, other], f"Draw on the {name}'s scale", "link rescale")
        )
    return scale, "lines" if follows_lines else "points", tools if context.offers("options") else []


def _roles(context: Context) -> tuple[Roles, list[ui.Node | None]]:
    fit, predictors = context.fit, Predictors.of(context.fit)
    inside = predictors.names
    spare = [name for name in context.numbers if name not in inside and name not in fit.response.columns]
    colours = [name for name in context.labels if name not in inside]

    def chosen(key: str, options: Sequence[str]) -> str | None:
        value = context.setting(key)
        return value if isinstance(value, str) and value in options else None

    # A predictor that was just turned off keeps its axis or its colours, so that the change can be seen.
    x, by = chosen("x", [*inside, *spare]), chosen("by", ["", *inside, *colours])
    if x is None and not predictors.covariates:
        x = next((name for name in context.state.forms if name in spare), None)
    facets = [name for name, factor in predictors.groups.items() if len(factor.levels) <= MOST_FACETS]
    roles = default_roles(fit, x, None if by and by == x else by, chosen("facet", ["", *facets]))
    if by is None and roles.by is None:
        roles = Roles(roles.x, next((name for name in context.state.forms if name in colours), None), roles.facet)
    if not context.offers("options"):
        return roles, []
    facets = [name for name in facets if name not in (roles.x, roles.by)]
    menus = [
        ("x", "Covariate", [*([] if roles.x else [("", "row")]), *inside, *spare], roles.x),
        ("by", "Factor", [("", "none"), *(name for name in [*inside, *colours] if name != roles.x)], roles.by),
        ("facet", "Panels", [("", "none"), *facets], roles.facet),
    ]
    shown = {"x": "x", "by": "by", "facet": "panels"}
    return roles, [
        ui.select(f"{label} of the ANCOVA plot", options, value or "", ["set", key], shown[key])  # type: ignore[arg-type]
        for key, label, options, value in menus
        if len(options) > 1
    ]


def _typed_values(context: Context, moderator: str) -> tuple[float, ...] | None:
    """Semicolons part them; or where there are none, spaces."""
    text = context.words(f"values {moderator}")
    words = text.split(";") if ";" in text else [word.rstrip(",") for word in text.split()]
    return tuple(read_number(context.fit, moderator, word) for word in words[:_MOST_VALUES] if word.strip()) or None


def _overlays(plot: Ancova, columns: range, panels: int) -> tuple[list[Blob], dict[str, str]]:
    """The marks for each panel, and the words that take the caption's place."""
    blobs, readings = [], {}
    for facet in range(panels):
        overlays = {}
        for column in columns:
            *overlays[str(column)], title, words = coefficient_overlay(plot, column, facet)
            if isinstance(title, Text) and isinstance(words, Text) and title.texts[0]:
                readings[str(column)] = f"{title.texts[0]}. {words.texts[0]}"
        blobs.append(pack_overlays(overlays))
    return blobs, readings


def _legend(context: Context, roles: Roles, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    factor = Predictors.of(context.fit).factors.get(roles.by or "")
    if not factor or factor.variable not in context.fit.design.factors or not context.offers("reference"):
        return entries
    if (reference := factor.coding.reference) is None:
        return entries
    return [
        entry
        | {"action": ["reference", factor.name, entry["text"]], "marked": at == reference}
        | {"hint": "The reference level" if at == reference else "Make this the reference level"}
        for at, entry in enumerate(entries)
    ]


def _slopes_question(context: Context, roles: Roles) -> ui.Node | None:
    fit, factors, x, by = context.fit, Predictors.of(context.fit).groups, roles.x, roles.by
    if not x or not by or by not in factors or x in factors:
        return None
    switch = ui.switch("Lines", SLOPES, slopes_mode(context.spec, x, by), ["slopes", x, by])
    try:
        test = context.later(("equal slopes", x, by), lambda: equal_slopes(fit, x, by))
    except ModelError as error:
        words = ui.awaited("Equal slopes cannot be tested", "muted", str(error))
    else:
        words = ui.awaited(None if test is None else _verdict(test), "muted", test.reason if test else "")
    return ui.box("wrap", switch if context.offers("interactions") else None, words)


def _verdict(test: EqualSlopes) -> str:
    if not test.f >= 0:
        return "Equal slopes cannot be tested"
    if math.isinf(test.df_resid):
        return f"Equal slopes: Wald χ²({test.df}) = {number(test.f * test.df, 3)}, {wording.p_clause(test.p_value)}"
    degrees = f"{test.df}, {wording.degrees(test.df_resid)}"
    return f"Equal slopes: F({degrees}) = {number(test.f, 3)}, {wording.p_clause(test.p_value)}"


def _johnson_neyman(context: Context, x: str, moderator: str) -> ui.Node:
    fit, level, title = context.fit, context.level, "Johnson-Neyman region"
    try:
        region = context.now(("region", x, moderator, level), lambda: johnson_neyman(fit, x, moderator, level=level))
    except ModelError as error:
        return ui.card(title, ui.note(str(error), "refusal"))
    plot = still(
        context, ("johnson-neyman", x, moderator, level), lambda: groups.johnson_neyman(fit, region, level), "medium"
    )
    readings = {1: "positive", -1: "negative", 0: "unclear"}
    ends = describe_values(fit, moderator, [region.regions[0].low, *(part.high for part in region.regions)])
    rows = [
        [f"{low} to {high}", readings[part.sign], f"{part.share:.0%}"]
        for (low, high), part in zip(pairwise(ends), region.regions, strict=True)
    ]
    table = ui.table(title, [moderator, f"Slope of {x}", "Rows"], rows, words=(0, 1))
    return ui.card(title, ui.box("split", plot, table), ui.notes(region.cautions, "refusal"), ui.notes(region.notes))
