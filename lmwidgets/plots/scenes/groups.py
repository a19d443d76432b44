"""Plots that compare groups: means, boxes, differences and slopes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, product

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import (
    Axis,
    Boxes,
    Cloud,
    Color,
    Dots,
    Line,
    Mark,
    Panel,
    Rule,
    Scene,
    Text,
    band,
    dodge,
    finite_range,
    palette_positions,
    segments,
)
from lmwidgets.plots.scenes.columns import legend_of, number_axis
from lmwidgets.plots.scenes.intervals import interval_panel
from lmwidgets.plots.scenes.response import (
    about_unadjusted_points,
    is_binary,
    label_without_offset,
    mean_nouns,
    without_offset,
)
from lmwidgets.plots.scenes.sizes import about_sizes, row_sizes
from lmwidgets.plots.ticks import LOG
from lmwidgets.spec.coding import level_in_words
from lmwidgets.stats.effect import Grouping
from lmwidgets.stats.groups.grid import Grid
from lmwidgets.stats.groups.letters import Letters
from lmwidgets.stats.groups.means import Means
from lmwidgets.stats.groups.pairwise import Pairs
from lmwidgets.stats.groups.slopes import JohnsonNeyman, Slopes
from lmwidgets.stats.model_scale import in_link_units
from lmwidgets.stats.scales import Scale, has_link, response_scale
from lmwidgets.stats.values import describe_values
from lmwidgets.wording import percent

ADJUSTMENT_NAMES = {
    "tukey": "Tukey",
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "dunnett": "Dunnett",
    "none": "no adjustment",
}
_MOST_ACROSS = 12
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def cell_names(labels: Sequence[Sequence[str]]) -> list[str]:
    return [", ".join(cell) for cell in product(*labels)]


def _series_colors(fit: Fit, result: Means) -> np.ndarray:
    factor = Predictors.of(fit).groups.get(result.names[0]) if len(result.names) == 2 else None
    if factor and factor.levels == result.labels[0]:
        return palette_positions(factor.colors)
    return palette_positions(np.arange(result.n.size // result.n.shape[-1]))


def _held(held: str) -> str:
    return f", {held}" if held else ""


def _kind(result: Means) -> str:
    """What the estimates are."""
    scale = result.scale
    if scale.centre == "median":
        return "geometric means" if scale.is_geometric else "medians"
    if has_link(scale.fit) and scale.is_back_transformed and scale.centre == "mean":
        return mean_nouns(scale.fit).fitted
    return f"{scale.centre}s"


def _letters_by_family(letters: Letters) -> np.ndarray:
    """Letters mean nothing across families, so each family gets a look of its own: a case, or a subscript."""
    families = letters.text.reshape(len(letters.members), -1)
    if len(families) == 1:
        return letters.text
    if len(families) == 2 and "".join(families.ravel()).islower():
        texts = [list(families[0]), [text.upper() for text in families[1]]]
    else:
        texts = [[text and text + str(at).translate(_SUBSCRIPTS) for text in own] for at, own in enumerate(families, 1)]
    return np.array(texts, dtype=object).reshape(letters.text.shape)


def _letters_note(result: Means, letters: Letters) -> str:
    if len(letters.members) == 1:
        return "Levels that share a letter are not shown to differ."
    sizes = np.cumprod([len(labels) for labels in result.labels]).tolist()
    within = ", ".join(result.names[: sizes.index(len(letters.members)) + 1])
    return f"Within each {within}, levels that share a letter are not shown to differ; each has its own letters."


def _rows_in_cells(grid: Grid, scale: Scale, places: np.ndarray, colors: np.ndarray | None, is_listed: bool) -> Cloud:
    """`places` has a row for each series."""
    if has_link(grid.fit) and not scale.is_back_transformed:
        raise ModelError("On the link's scale some rows would be infinite. Leave out points= or back_transform=.")

    def at(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        place, y = places.take(grid.cell_of(rows), mode="clip"), without_offset(scale, rows)
        for name, level in grid.fixed.items():
            y = np.where(grid.predictors.groups[name].of(rows) == level, y, np.nan)
        return (y, place) if is_listed else (place, y)

    def series(rows: Rows) -> np.ndarray:
        return grid.cell_of(rows).clip(0) // places.shape[1]

    jitter = 0.0 if is_listed else 0.2 / len(places)
    return Cloud(
        grid.fit, at, None if colors is None else series, colors, jitter, faint=True, sizes=row_sizes(grid.fit)
    )


def means(
    fit: Fit, result: Means, letters: Letters | None, level: float, shows_raw: bool = True, rows_of: Grid | None = None
) -> Scene:
    """Adjusted means with intervals, and raw ones as hollow marks. Many levels are listed downwards."""
    count, has_series = len(result.labels[-1]), len(result.names) > 1
    estimate, low, high, raw = (
        v.reshape(-1, count) for v in (result.estimate, result.conf_low, result.conf_high, result.raw_mean)
    )
    is_listed = count > _MOST_ACROSS
    texts = _letters_by_family(letters).reshape(-1, count) if letters else None
    longest = 0 if texts is None else max(map(len, texts.ravel()))
    is_crowded = longest > 26 if is_listed else longest > 0 and estimate.size * (longest + 1) > 90
    colors = _series_colors(fit, result)
    places = np.arange(count) + 0.875 * dodge(len(estimate))[:, None]
    cloud = (
        _rows_in_cells(rows_of, result.scale, places, colors if has_series else None, is_listed) if rows_of else None
    )
    # Letters go beyond the interval, and beyond whatever else is drawn at its place.
    tops = np.where(np.isfinite(high), high, estimate)
    if shows_raw:
        tops = np.where(raw > tops, raw, tops)
    if cloud:
        highest = [finite_range(without_offset(result.scale, rows)) for rows in fit.sample.chunks()]
        tops = np.where(np.isnan(tops), np.nan, finite_range(tops, *highest)[1])
    marks: list[Mark] = []
    for series, own in enumerate(places):
        color: Color = int(colors[series]) if has_series else "fit"
        if shows_raw:
            marks.append(Dots(own + (0 if is_listed else 0.14 / len(places)), raw[series], "muted", 3.2, hollow=True))
        bar_color = "ink" if rows_of else color  # to stand out from the points
        marks.append(segments(own, low[series], own, high[series], bar_color))
        marks.append(Dots(own, estimate[series], bar_color, 3 if is_listed else 4.2))
        if letters and texts is not None and not is_crowded:
            text = Text(
                own, tops[series], list(texts[series]), color if letters.members[1:] else "ink", lift=0.9, strong=True
            )
            marks.append(replace(text, align="left", lift=0) if is_listed else text)
    ends = finite_range(low, tops, raw if shows_raw else estimate)
    share = 0.04 + 0.025 * longest if is_listed and not is_crowded else 0.08
    response = Axis(label_without_offset(result.scale), reach=(ends[1] + share * (ends[1] - ends[0]),) if ends else ())
    levels = Axis.of_names(result.names[-1], result.labels[-1], is_listed)
    panel = Panel("", levels, response, marks, shape=0.66)
    if is_listed:
        for mark in marks:
            mark.x, mark.y = mark.y, mark.x  # type: ignore[union-attr]
        lines = max(min(count, 50) * 3 // 4, min(estimate.size, 100) if has_series else 0)
        panel = Panel("", response, levels, marks, lines_of_text=lines)
    legend, kind = legend_of(cell_names(result.labels[:-1]), colors) if has_series else [], _kind(result)
    scene = Scene("Means", [panel], legend, ", ".join(result.names[:-1]))
    scene.add_to_caption(f"Adjusted {kind} with {percent(level)} intervals{_held(result.held)}.")
    scene.key = f"Adjusted {kind}{'; hollow marks are raw' if shows_raw else ''}."
    if shows_raw:
        raw_kind = {"medians": "back-transformed means", "probabilities": "proportions"}.get(kind, kind)
        scene.add_to_caption(f"Hollow marks are raw {raw_kind}.")
    if cloud:
        panel.cloud = cloud
        scene.add_to_caption(f"Points are {about_unadjusted_points(fit)}.", about_sizes(fit))
    if letters:
        scene.add_to_caption("There is no room for letters." if is_crowded else _letters_note(result, letters))
    return scene


def interaction(fit: Fit, result: Means, level: float) -> Scene:
    """A line for each level of the other factor, broken where a cell has no rows."""
    count = len(result.labels[-1])
    sizes = result.n.reshape(-1, count)
    # At chosen values of a number, a mean needs no rows of its own.
    is_drawn = (sizes > 0) | (not set(result.names) <= set(Predictors.of(fit).groups))
    estimate, low, high = (
        np.where(is_drawn, v.reshape(-1, count), np.nan) for v in (result.estimate, result.conf_low, result.conf_high)
    )
    colors = _series_colors(fit, result)
    shows_sizes = count <= 8 and len(sizes) <= 6
    marks: list[Mark] = []
    for series, color in enumerate(colors.tolist()):
        places = np.arange(count) + (series - (len(sizes) - 1) / 2) * min(0.08, 0.5 / len(sizes))
        marks += [
            Line(places, estimate[series], color),
            segments(places, low[series], places, high[series], color, 1.2),
        ]
        marks.append(Dots(places, estimate[series], color, 4))
        if shows_sizes:
            across = (np.arange(count) + 0.5) / count
            texts = [f"n = {size:,}" if size else "empty" for size in sizes[series].tolist()]
            marks.append(Text(across, 0 * across, texts, color, lift=1.15 * (len(sizes) - series) - 0.4, in_panel=True))
    ends = np.concatenate([low, high], axis=None)
    ends = ends[np.isfinite(ends)]
    room = (float(ends.min() - 0.085 * len(sizes) * np.ptp(ends)),) if len(ends) and shows_sizes else ()
    panel = Panel(
        "",
        Axis.of_names(result.names[-1], result.labels[-1]),
        Axis(label_without_offset(result.scale), reach=room),
        marks,
        shape=0.66,
    )
    caption = f"Fitted cell {_kind(result)} with {percent(level)} intervals{_held(result.held)}."
    predictors, (lines, along) = Predictors.of(fit), result.names[-2:]
    is_nested = {lines, along} & predictors.equal_weights.nest_of.keys()
    if lines not in predictors.partners(along) and not is_nested:
        where = "the log scale" if result.scale.link.name == "log" else "the model's scale"
        shape = f"parallel on {where}, though not on this one" if result.scale.is_curved else "parallel"
        caption += f" The model has no {along}:{lines} interaction, so it makes the lines {shape}."
    return Scene(
        "Interaction", [panel], legend_of(cell_names(result.labels[:-1]), colors), ", ".join(result.names[:-1]), caption
    )


def boxes(fit: Fit, name: str, letters: Letters | None, in_data_units: bool = False) -> Scene:
    if is_binary(fit):
        raise ModelError("A response with two outcomes has no box plot. The plot of means shows its proportions.")
    levels = Grouping(fit, name)
    count, colors = len(levels), palette_positions(levels.colors)
    is_undone = in_data_units and fit.response.column is None and not has_link(fit)
    scale = response_scale(fit, True if is_undone else None)
    observed, label = partial(without_offset, scale), label_without_offset(scale)
    cloud = Cloud(fit, lambda rows: (levels.of(rows), observed(rows)), levels.of, colors, 0.24, boxes=count, faint=True)
    marks: list[Mark] = []
    caption, response = f"The data are {about_unadjusted_points(fit)}.", Axis(label)
    if sizes := about_sizes(fit):
        cloud.sizes = row_sizes(fit)
        caption += f" {sizes} In a box, all rows count alike."
    if letters and letters.text.size == count <= _MOST_ACROSS:
        across = (np.arange(count) + 0.5) / count
        marks.append(Text(across, 0 * across + 1, list(letters.text), lift=-0.8, strong=True, in_panel=True))
        low, high = fit.once((boxes, label), lambda: _response_range(fit, observed))
        response.reach = (high + 0.08 * (high - low),)
        caption += " The letters compare the adjusted means."
    panel = Panel("", Axis.of_names(name, levels.labels), response, marks, cloud, shape=0.66)
    return Scene("Boxes", [panel], caption=caption, key="Letters compare the adjusted means." if marks else "")


def _response_range(fit: Fit, observed: Callable[[Rows], Floats]) -> tuple[float, float]:
    if fit.response.column is not None and not fit.formula.offset:
        spread = fit.sample.spread(fit.response.column)
        return spread.low, spread.high
    ends = np.array([(values.min(), values.max()) for values in map(observed, fit.sample.chunks())])
    return float(ends.min()), float(ends.max())


def pair_name(pairs: Pairs, position: int) -> str:
    family, at = divmod(position, len(pairs.level))
    levels = pairs.labels[-1]
    sign = " / " if pairs.is_ratio else " − "
    name = sign.join(level_in_words(levels[side[at]]) for side in (pairs.level, pairs.versus))
    within = np.unravel_index(family, pairs.estimate.shape[:-1]) if len(pairs.names) > 1 else ()
    return ": ".join([*(labels[at] for labels, at in zip(pairs.labels, within, strict=False)), name])


def differences(pairs: Pairs, positions: Sequence[int], level: float) -> Scene:
    estimate, low, high = (each.ravel()[list(positions)] for each in (pairs.estimate, pairs.conf_low, pairs.conf_high))
    method = ADJUSTMENT_NAMES["bonferroni" if pairs.adjust == "holm" else pairs.adjust]
    label = f"{pairs.noun}, with {percent(level)} interval"
    if len(pairs.level) > 1:
        label += f" ({method})"
    names = [pair_name(pairs, position) for position in positions]
    if not pairs.is_ratio:
        return Scene("Comparisons", [interval_panel("", label, names, estimate, low, high)])
    with np.errstate(divide="ignore"):  # on a log axis, a half is as far from 1 as a double is
        panel = interval_panel("", label, names, np.log(estimate), np.log(low), np.log(high))
    panel.x.transform = LOG
    return Scene("Comparisons", [panel])


def slopes(result: Slopes, level: float) -> Scene:
    estimate, low, high = (
        each.ravel()[result.exists.ravel()] for each in (result.estimate, result.conf_low, result.conf_high)
    )
    label = f"slope of {result.covariate}{result.units}, with {percent(level)} interval"
    names = [name or "all rows" for name in compress(cell_names(result.labels), result.exists.ravel())]
    panel = interval_panel("", label, names, estimate, low, high)
    panel.y.label = ", ".join(result.names)
    return Scene("Slopes", [panel], caption=result.held and f"Slopes are {result.held}.")


def johnson_neyman(fit: Fit, result: JohnsonNeyman, level: float) -> Scene:
    bottom, top = min(float(np.nanmin(result.conf_low)), 0), max(float(np.nanmax(result.conf_high)), 0)
    underlay: list[Mark] = [Rule(0), band(result.values, result.conf_low, result.conf_high, "fit", 0.2)]
    underlay += [Boxes([r.low], [r.high], [bottom], [top], "smooth", 0.13) for r in result.regions if r.sign]
    inside = [region.low for region in result.regions[1:]]
    marks: list[Mark] = [Line(result.values, result.slope, "fit", 2.2), *(Rule(at, True, dashed=True) for at in inside)]
    marks.append(
        Text(inside, [top] * len(inside), describe_values(fit, result.moderator, inside), align="left", lift=-0.7)
    )
    panel = Panel(
        "",
        number_axis(fit, result.moderator),
        Axis(f"slope of {result.covariate}{in_link_units(fit)}"),
        marks,
        None,
        underlay,
        0.66,
    )
    if any(region.sign for region in result.regions):
        caption = f"Where it is shaded, the {percent(level)} interval of the slope excludes zero, value by value."
    else:
        caption = f"The {percent(level)} interval of the slope includes zero throughout."
    if result.held:
        caption += f" Slopes are {result.held}."
    return Scene("Johnson-Neyman", [panel], caption=caption)
