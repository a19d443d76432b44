"""Plots that compare groups: means, boxes, differences and slopes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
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
    palette_positions,
    segments,
)
from lmwidgets.plots.scenes.columns import Categories, legend_of, number_axis
from lmwidgets.plots.scenes.intervals import interval_panel
from lmwidgets.stats.groups.letters import Letters
from lmwidgets.stats.groups.means import Means
from lmwidgets.stats.groups.pairwise import Pairs
from lmwidgets.stats.groups.slopes import JohnsonNeyman, Slopes
from lmwidgets.wording import percent, short

ADJUSTMENT_NAMES = {
    "tukey": "Tukey",
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "dunnett": "Dunnett",
    "none": "no adjustment",
}
_MOST_ACROSS = 12


def cell_names(labels: Sequence[Sequence[str]]) -> list[str]:
    return [", ".join(cell) for cell in product(*labels)]


def _series_colors(fit: Fit, found: Means) -> np.ndarray:
    factor = Predictors.of(fit).factors.get(found.names[0]) if len(found.names) == 2 else None
    return palette_positions(factor.colors if factor else np.arange(found.n.size // found.n.shape[-1]))


def means(fit: Fit, found: Means, letters: Letters | None, level: float) -> Scene:
    """Adjusted means with intervals, and raw ones as hollow marks. Many levels are listed downwards."""
    count, has_series = len(found.labels[-1]), len(found.names) > 1
    estimate, low, high, raw = (
        v.reshape(-1, count) for v in (found.estimate, found.conf_low, found.conf_high, found.raw_mean)
    )
    is_listed = count > _MOST_ACROSS
    longest = max(map(len, letters.text.ravel())) if letters else 0
    is_crowded = longest > 26 if is_listed else estimate.size * (longest + 1) > 90
    letters = None if is_crowded else letters
    colors = _series_colors(fit, found)
    marks: list[Mark] = []
    for series in range(len(estimate)):
        color: Color = int(colors[series]) if has_series else "fit"
        places = np.arange(count) + (series - (len(estimate) - 1) / 2) * 0.7 / len(estimate)
        beside = places + (0 if is_listed else 0.14 / len(estimate))
        marks += [
            Dots(beside, raw[series], "muted", 3.2, hollow=True),
            segments(places, low[series], places, high[series], color),
        ]
        marks.append(Dots(places, estimate[series], color, 3 if is_listed else 4.2))
        if letters:
            texts = list(letters.text.reshape(-1, count)[series])
            marks.append(
                Text(
                    places, high[series], texts, "ink", "left" if is_listed else "center", 0 if is_listed else 0.9, True
                )
            )
    ends = np.concatenate([low, high, raw], axis=None)
    ends = ends[np.isfinite(ends)]
    share = 0.04 + 0.025 * longest if letters and is_listed else 0.08
    headroom = (float(ends.max() + share * np.ptp(ends)),) if len(ends) else ()
    levels, response = Axis.of_names(found.names[-1], found.labels[-1], is_listed), Axis(found.response, reach=headroom)
    panel = Panel("", levels, response, marks, shape=0.66)
    if is_listed:
        for mark in marks:
            mark.x, mark.y = mark.y, mark.x  # type: ignore[union-attr]
        panel = Panel(
            "",
            response,
            levels,
            marks,
            lines_of_text=max(min(count, 50) * 3 // 4, has_series * min(estimate.size, 100)),
        )
    caption = (
        f"Adjusted means with {percent(level)} intervals{', ' + found.held if found.held else ''}. Hollow marks are "
        "raw means."
    )
    if letters:
        within = f"Within each {', '.join(found.names[:-1])}, levels" if has_series else "Levels"
        caption += f" {within} that share a letter are not shown to differ."
    caption += " There is no room for letters." * is_crowded
    legend = legend_of(cell_names(found.labels[:-1]), colors) if has_series else []
    return Scene("Means", [panel], legend, ", ".join(found.names[:-1]), caption)


def interaction(fit: Fit, found: Means, level: float) -> Scene:
    """A line for each level of the other factor, broken where a cell has no rows."""
    count = len(found.labels[-1])
    sizes = found.n.reshape(-1, count)
    estimate, low, high = (
        np.where(sizes > 0, v.reshape(-1, count), np.nan) for v in (found.estimate, found.conf_low, found.conf_high)
    )
    colors = _series_colors(fit, found)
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
        "", Axis.of_names(found.names[-1], found.labels[-1]), Axis(found.response, reach=room), marks, shape=0.66
    )
    caption = f"Fitted cell means with {percent(level)} intervals{', ' + found.held if found.held else ''}."
    if found.names[0] not in Predictors.of(fit).partners(found.names[-1]):
        caption += " The model has no interaction, so it makes the lines parallel."
    return Scene(
        "Interaction", [panel], legend_of(cell_names(found.labels[:-1]), colors), ", ".join(found.names[:-1]), caption
    )


def boxes(fit: Fit, name: str, letters: Letters | None) -> Scene:
    levels = Categories(fit, name)
    count = len(levels.labels)
    cloud = Cloud(
        fit, lambda rows: (levels.of(rows), fit.observed(rows)), levels.of, levels.colors, 0.24, boxes=count, faint=True
    )
    marks: list[Mark] = []
    caption, response = "The data as observed.", Axis(fit.response.label)
    if letters and count <= _MOST_ACROSS:
        across = (np.arange(count) + 0.5) / count
        marks.append(Text(across, 0 * across + 1, list(letters.text), lift=-0.8, strong=True, in_panel=True))
        low, high = fit.once(boxes, lambda: _response_range(fit))
        response.reach = (high + 0.08 * (high - low),)
        caption += " The letters compare the adjusted means."
    return Scene("Boxes", [Panel("", levels.axis(), response, marks, cloud, shape=0.66)], caption=caption)


def _response_range(fit: Fit) -> tuple[float, float]:
    if fit.response.column is not None:
        spread = fit.sample.spread(fit.response.column)
        return spread.low, spread.high
    ends = np.array([(values.min(), values.max()) for values in map(fit.observed, fit.sample.chunks())])
    return float(ends.min()), float(ends.max())


def pair_name(pairs: Pairs, position: int) -> str:
    family, at = divmod(position, len(pairs.level))
    levels = pairs.labels[-1]
    name = f"{levels[pairs.level[at]]} {'/' if pairs.is_ratio else '−'} {levels[pairs.versus[at]]}"
    within = np.unravel_index(family, pairs.estimate.shape[:-1]) if len(pairs.names) > 1 else ()
    return ": ".join([*(labels[at] for labels, at in zip(pairs.labels, within, strict=False)), name])


def differences(pairs: Pairs, positions: Sequence[int], level: float) -> Scene:
    estimate, low, high = (each.ravel()[list(positions)] for each in (pairs.estimate, pairs.conf_low, pairs.conf_high))
    method = ADJUSTMENT_NAMES["bonferroni" if pairs.adjust == "holm" else pairs.adjust]
    label = f"{'ratio' if pairs.is_ratio else 'difference'}, with {percent(level)} interval ({method})"
    names = [pair_name(pairs, position) for position in positions]
    return Scene("Comparisons", [interval_panel("", label, names, estimate, low, high, null=float(pairs.is_ratio))])


def slopes(found: Slopes, level: float) -> Scene:
    estimate, low, high = (each.ravel() for each in (found.estimate, found.conf_low, found.conf_high))
    label = f"slope of {found.covariate}, with {percent(level)} interval"
    names = [name or "all rows" for name in cell_names(found.labels)]
    panel = interval_panel("", label, names, estimate, low, high)
    panel.y.label = ", ".join(found.names)
    return Scene("Slopes", [panel], caption=found.held and f"Slopes {found.held}.")


def johnson_neyman(fit: Fit, found: JohnsonNeyman, level: float) -> Scene:
    bottom, top = min(float(found.conf_low.min()), 0), max(float(found.conf_high.max()), 0)
    underlay: list[Mark] = [Rule(0), band(found.values, found.conf_low, found.conf_high, "fit", 0.2)]
    underlay += [Boxes([r.low], [r.high], [bottom], [top], "smooth", 0.13) for r in found.regions if r.sign]
    inside = [region.low for region in found.regions[1:]]
    marks: list[Mark] = [Line(found.values, found.slope, "fit", 2.2), *(Rule(at, True, dashed=True) for at in inside)]
    marks.append(Text(inside, [top] * len(inside), [short(at) for at in inside], align="left", lift=-0.7))
    panel = Panel(
        "", number_axis(fit, found.moderator), Axis(f"slope of {found.covariate}"), marks, None, underlay, 0.66
    )
    caption = f"In the shaded range, the {percent(level)} interval of the slope excludes zero, value by value."
    return Scene(
        "Johnson-Neyman",
        [panel],
        caption=caption
        if any(r.sign for r in found.regions)
        else f"The {percent(level)} interval of the slope includes zero throughout.",
    )
