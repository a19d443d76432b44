"""The coefficient table, with its intervals drawn and the last model's estimates as ghosts."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from lmwidgets import wording
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.least_squares import is_least_squares
from lmwidgets.explorer.least_squares.views import effect_size_columns
from lmwidgets.explorer.subject import about_coefficient, following_page
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.coefficients import coefficient_estimates, lacking_errors
from lmwidgets.stats.inference import statistic_name
from lmwidgets.stats.meaning import estimands, meanings
from lmwidgets.stats.model_scale import model_scale
from lmwidgets.stats.scales import has_link
from lmwidgets.wording import fixed, number

_ON_A_PAGE = 24
_LONG_NAME = 30
_LARGEST_EXPONENT = 700  # beyond which a float overflows

Values = dict[str, list[float]]  # the columns of the coefficients on this page


def shown_coefficients(context: Context) -> tuple[range, ui.Node | None]:
    fit = context.fit
    columns, pager = following_page(
        context, "coefficients", range(fit.design.width), partial(about_coefficient, fit), _ON_A_PAGE
    )
    return cast(range, columns), pager


def only_coding_changed(fit: Fit, previous: Fit | None) -> bool:
    if previous is None or fit.spec.factors == previous.spec.factors:
        return False
    merges = [
        [(name, settings.merged) for name, settings in f.spec.factors if settings.merged] for f in (fit, previous)
    ]
    return merges[0] == merges[1] and replace(fit.spec, factors=()) == replace(previous.spec, factors=())


def _ghosts(fit: Fit, previous: Fit | None, columns: range) -> list[float]:
    """The last model's estimate of the same quantity. A name is not enough: another reference level keeps it."""
    if previous is None or previous.response != fit.response or model_scale(previous).name != model_scale(fit).name:
        return [math.nan] * len(columns)
    before, keys = dict(zip(estimands(previous), previous.estimates.tolist(), strict=True)), estimands(fit)
    return [before.get(keys[column], math.nan) for column in columns]


def coefficients(context: Context, is_brief: bool = False) -> ui.Node:
    """A brief table goes beside a search, and has only each estimate, its p-value and its interval."""
    fit, previous = context.fit, context.previous
    columns, pager = shown_coefficients(context)
    ratios_shown = has_link(fit) and model_scale(fit).multiplied
    details = f"{'SE, ' if ratios_shown else ''}{statistic_name(fit)} and limits"
    has_details, details_box = (False, None) if is_brief else context.tick("details", details)
    offers_sizes = is_least_squares(fit) and not is_brief
    has_sizes, sizes_box = context.tick("sizes", "Effect sizes") if offers_sizes else (False, None)
    sizes = effect_size_columns(fit) if has_sizes else {}
    columns_by_name = coefficient_estimates(fit).columns(context.level) | sizes
    values = {name: column[columns.start : columns.stop].tolist() for name, column in columns_by_name.items()}
    names, words = fit.design.names, meanings(fit)

    texts: dict[str, list[ui.Cell]] = {
        "Coefficient": [ui.titled(names[column], words[column]) for column in columns],
        "Estimate": [_estimate(estimate) for estimate in values["estimate"]],
    }
    ratios = _ratios(fit, columns, values)
    # A laptop has no room for both, so beside ratios the errors wait among the details.
    if not is_brief and (has_details or not ratios):
        texts["SE"] = [number(error, 3) for error in values["std_error"]]
        if fit.has_own_df:
            texts["df"] = [wording.degrees(df) for df in values["df"]]
    if ratios:
        texts[ratios.heading] = ratios.cells
    if has_details:
        texts |= _details(ratios.values if ratios else values, statistic_name(fit), " ratio" if ratios else "")
    texts["p"] = [wording.p_value(p_value) for p_value in values["p_value"]]
    texts |= {name: [fixed(size, 3) for size in values[name]] for name in sizes}
    # The further columns take the picture's room, so that the plots keep theirs.
    is_wide = has_details or has_sizes
    if is_wide:
        pairs = zip(texts["Estimate"], values["estimate"], strict=True)
        texts["Estimate"] = ["aliased" if math.isnan(estimate) else text for text, estimate in pairs]
    else:
        texts[f"{wording.percent(context.level)} interval"] = _intervals(
            fit, previous, columns, values, ratios is not None
        )

    rows = []
    for at, column in enumerate(columns):
        style = "faded" if math.isnan(values["estimate"][at]) else ""
        row = ui.row([cells[at] for cells in texts.values()], names[column], style, tag=str(column))
        rows.append(ui.about(row, about_coefficient(fit, column)))
    table = ui.table("Coefficients", list(texts), rows)
    same = "Only the coding changed: the fit is the same, and the coefficients describe it in another way."
    remark = ui.note(same, "notice") if only_coding_changed(fit, previous) else None
    longest = max(len(piece) for column in columns for piece in names[column].split(":"))
    width = "full" if is_wide or longest > _LONG_NAME else "half"
    is_untested = any(map(math.isnan, values["p_value"]))
    reasons = ui.note(" ".join(lacking_errors(fit)), "refusal") if is_untested else None
    role: ui.Role = "wide coefficients" if is_wide else "coefficients"
    controls = [details_box, sizes_box, pager]
    return ui.card("Coefficients", table, remark, reasons, controls=controls, width=width, role=role)


def _estimate(estimate: float) -> str:
    return {math.inf: "+∞", -math.inf: "−∞"}.get(estimate) or number(estimate)


class _Ratios(NamedTuple):
    heading: str
    cells: list[ui.Cell]
    values: Values  # with the limits of the ratios


def _ratios(fit: Fit, columns: range, values: Values) -> _Ratios | None:
    """Under a log or logit link, each coefficient's exponential."""
    multiplied = model_scale(fit).multiplied if has_link(fit) else None
    if multiplied is None:
        return None
    cells: list[ui.Cell] = []
    for column, estimate in zip(columns, values["estimate"], strict=True):
        ratio = _exp(estimate)
        words = "∞" if math.isinf(ratio) else number(ratio, wording.digits_for(1, ratio))
        is_height = column < fit.design.intercept_columns or _is_height(fit, column)
        cells.append(ui.text(words, "muted", f"The {multiplied.noun} itself, and not a ratio.") if is_height else words)
    limits = {name: list(map(_exp, values[name])) for name in ("conf_low", "conf_high")}
    return _Ratios(f"{multiplied.noun.capitalize()} ratio", cells, values | limits)


def _is_height(fit: Fit, column: int) -> bool:
    """With no intercept, the first factor has one for each level."""
    return all(part.every_level for part in fit.design.block_of[column].parts)


def _exp(value: float) -> float:
    return math.inf if value > _LARGEST_EXPONENT else math.exp(value)


def _details(values: Values, statistic: str, of: str) -> dict[str, list[ui.Cell]]:
    limits = list(zip(values["conf_low"], values["conf_high"], strict=True))
    return {
        statistic: [fixed(value, 2) for value in values["t"]],
        f"Lower{of}": [number(low, wording.digits_for(low, high)) for low, high in limits],
        f"Upper{of}": [number(high, wording.digits_for(low, high)) for low, high in limits],
    }


def _intervals(fit: Fit, previous: Fit | None, columns: range, values: Values, are_ratios: bool) -> list[ui.Cell]:
    """The columns of one term share a scale. Different terms have different units, so they cannot."""
    blocks = [fit.design.block_of[column] for column in columns]
    ghosts = _ghosts(fit, previous, columns)
    drawn = list(zip(values["estimate"], values["conf_low"], values["conf_high"], ghosts, strict=True))
    scales: dict[object, float] = {}
    for block, places in zip(blocks, drawn, strict=True):
        scales[block] = max([scales.get(block, 1e-300), *(abs(place) for place in places if math.isfinite(place))])
    return [_interval(*places, scales[block], are_ratios) for block, places in zip(blocks, drawn, strict=True)]


def _interval(estimate: float, low: float, high: float, ghost: float, scale: float, is_ratio: bool) -> ui.Cell:
    if math.isnan(estimate):
        return "aliased"
    if math.isinf(estimate):
        return "not finite"
    ends = (estimate, estimate) if math.isnan(low) else (low, high)
    has_moved = math.isfinite(ghost) and number(ghost) != number(estimate)
    words = "no interval" if math.isnan(low) else wording.interval(low, high)
    if is_ratio and not math.isnan(low):
        words += f"; as a ratio, {wording.interval(_exp(low), _exp(high))}"
    if has_moved:
        words += f"; the estimate was {number(ghost)}"
    places = [round(value / scale, 3) for value in (ends[0], estimate, ends[1])]
    return ui.interval(places, round(ghost / scale, 3) if has_moved else None, words)
