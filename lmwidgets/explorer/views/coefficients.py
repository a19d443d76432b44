"""The coefficient table, with its intervals drawn and the last model's estimates as ghosts."""

from __future__ import annotations

import math
from dataclasses import replace

from lmwidgets import wording
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.least_squares import is_least_squares
from lmwidgets.explorer.least_squares.views import effect_size_columns
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.meaning import estimands, meanings
from lmwidgets.wording import fixed, number

_ON_A_PAGE = 24
_LONG_NAME = 30


def shown_coefficients(context: Context) -> tuple[range, ui.Node | None]:
    return context.page("coefficients", range(context.fit.design.width), _ON_A_PAGE)  # type: ignore[return-value]


def only_coding_changed(fit: Fit, previous: Fit | None) -> bool:
    if previous is None or fit.spec.factors == previous.spec.factors:
        return False
    merges = [
        [(name, settings.merged) for name, settings in f.spec.factors if settings.merged] for f in (fit, previous)
    ]
    return merges[0] == merges[1] and replace(fit.spec, factors=()) == replace(previous.spec, factors=())


def _ghosts(fit: Fit, previous: Fit | None, columns: range) -> list[float]:
    """The last model's estimate of the same quantity. A name is not enough: another reference level keeps it."""
    if previous is None or previous.response != fit.response:
        return [math.nan] * len(columns)
    before, keys = dict(zip(estimands(previous), previous.estimates.tolist(), strict=True)), estimands(fit)
    return [before.get(keys[column], math.nan) for column in columns]


def coefficients(context: Context) -> ui.Node:
    fit, previous = context.fit, context.previous
    columns, pager = shown_coefficients(context)
    has_details, details_box = context.tick("details", "t and limits")
    has_sizes, sizes_box = context.tick("sizes", "Effect sizes") if is_least_squares(fit) else (False, None)
    sizes = effect_size_columns(fit) if has_sizes else {}
    columns_by_name = coefficient_estimates(fit).columns(context.level) | sizes
    values = {name: column[columns.start : columns.stop].tolist() for name, column in columns_by_name.items()}
    names, words, ghosts = fit.design.names, meanings(fit), _ghosts(fit, previous, columns)

    # The columns of one term share a scale. Different terms have different units, so they cannot.
    scales: dict[object, float] = {}
    for column, *ends in zip(columns, values["estimate"], values["conf_low"], values["conf_high"], ghosts, strict=True):
        block = fit.design.block_of[column]
        scales[block] = max([scales.get(block, 1e-300), *(abs(end) for end in ends if math.isfinite(end))])

    rows = []
    for at, column in enumerate(columns):
        estimate, low, high = (values[name][at] for name in ("estimate", "conf_low", "conf_high"))
        cells: list[ui.Cell] = [
            ui.titled(names[column], words[column]),
            number(estimate),
            number(values["std_error"][at], 3),
        ]
        if fit.has_own_df:
            cells.append(wording.degrees(values["df"][at]))
        if has_details:
            digits = wording.digits_for(low, high)
            cells += [fixed(values["t"][at], 2), number(low, digits), number(high, digits)]
        cells.append(wording.p_value(values["p_value"][at]))
        cells += [fixed(values[name][at], 3) for name in sizes]
        cells.append(_interval(estimate, low, high, ghosts[at], scales[fit.design.block_of[column]]))
        rows.append(ui.row(cells, names[column], "faded" if math.isnan(estimate) else "", tag=str(column)))
    headings = [
        "Coefficient",
        "Estimate",
        "SE",
        *(["df"] if fit.has_own_df else []),
        *(["t", "Lower", "Upper"] if has_details else []),
        "p",
        *sizes,
    ]
    table = ui.table("Coefficients", [*headings, f"{wording.percent(context.level)} interval"], rows)
    same = "Only the coding changed: the fit is the same, and the coefficients describe it in another way."
    remark = ui.note(same, "notice") if only_coding_changed(fit, previous) else None
    longest = max(len(piece) for column in columns for piece in names[column].split(":"))
    width = "full" if has_details or has_sizes or longest > _LONG_NAME else "half"
    return ui.card("Coefficients", table, remark, controls=[details_box, sizes_box, pager], width=width)


def _interval(estimate: float, low: float, high: float, ghost: float, scale: float) -> ui.Cell:
    if math.isnan(estimate):
        return "aliased"
    ends = (estimate, estimate) if math.isnan(low) else (low, high)
    has_moved = math.isfinite(ghost) and number(ghost) != number(estimate)
    words = "no interval" if math.isnan(low) else wording.interval(low, high)
    if has_moved:
        words += f"; the estimate was {number(ghost)}"
    places = [round(value / scale, 3) for value in (ends[0], estimate, ends[1])]
    return ui.interval(places, round(ghost / scale, 3) if has_moved else None, words)
