"""The predicted random effects of a mixed model: a caterpillar plot, and a normal Q-Q plot."""

from __future__ import annotations

import numpy as np
from scipy import special

from lmwidgets.arrays import Ints, divide
from lmwidgets.mixed.fit import Mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.mixed.tables import conditional_spreads, predicted_effects
from lmwidgets.plots.scene import Axis, Dots, Mark, Panel, Rule, Scene, Text, band, remark, segments
from lmwidgets.stats.inference import check_level
from lmwidgets.wording import percent

_MOST_NAMED = 60  # groups in a caterpillar plot
_MOST_DRAWN = 600  # about the pixels of a panel's height
_NO_VARIANCE = "its variance is zero"


def _thinned(count: int) -> Ints:
    """The ranks to draw: all of them, or both tails and even steps between."""
    if count <= _MOST_DRAWN:
        return np.arange(count)
    tail = np.arange(_MOST_DRAWN // 4)
    return np.unique(np.concatenate([tail, count - 1 - tail, np.linspace(0, count - 1, _MOST_DRAWN // 2).astype(int)]))


def caterpillar_order(fit: Mixed, grouping: Grouping) -> Ints:
    """The level at each height of the plot, from 0 at the foot. They go by the first effect that varies."""
    effects = predicted_effects(fit, grouping)
    return np.argsort(effects[:, effects.any(axis=0).argmax()], kind="stable")


def caterpillar_rows(fit: Mixed, grouping: Grouping, low: float, high: float) -> Ints:
    """The positions in the frame of the rows whose groups are drawn between two heights."""
    heights = np.arange(grouping.count)
    return grouping.positions_of(caterpillar_order(fit, grouping)[(low <= heights) & (heights <= high)])


def caterpillar(fit: Mixed, grouping: Grouping, level: float = 0.95, selected: Ints | None = None) -> Scene:
    """A panel for each effect. Groups that have one of the `selected` positions are marked."""
    reach = float(special.ndtri((1 + check_level(level)) / 2))
    heights, is_named = _thinned(grouping.count), grouping.count <= _MOST_NAMED
    levels = caterpillar_order(fit, grouping)[heights]
    effects, spreads = predicted_effects(fit, grouping)[levels], conditional_spreads(fit, grouping)[levels]
    is_selected = np.isin(levels, [] if selected is None else grouping.codes[selected])
    panels = []
    for name, effect, spread in zip(grouping.effect_names, effects.T, spreads.T, strict=True):
        low, high, radius = effect - reach * spread, effect + reach * spread, 3.0 if is_named else 1.4
        marks: list[Mark] = [
            segments(low, heights, high, heights, "fit" if is_named else "muted", 1.6 if is_named else 0.5),
            Dots(effect, heights, "fit", radius),
        ]
        if is_selected.any():
            marks.append(Dots(effect[is_selected], heights[is_selected], "selected", radius + 1.5))
        x = Axis("departure from the fixed part", reach=(0,))
        if not spread.any():
            x, marks = Axis(hidden=True), [remark(_NO_VARIANCE)]
        if is_named:
            y = Axis.of_names(grouping.name, [grouping.labels[at] for at in levels])
        else:
            y = Axis(f"{grouping.name}, in order", (-0.02 * grouping.count, 1.02 * grouping.count))
        underlay: list[Mark] = [Rule(0, vertical=True)] if spread.any() else []
        panels.append(Panel(name, x, y, marks, None, underlay, lines_of_text=len(levels) if is_named else 0))
    caption = (
        f"Each group's predicted effect, with a {percent(level)} interval that takes the fixed effects and the "
        "variances as known."
    )
    scene = Scene("Random effects", panels, caption=caption, same_y=True)
    _say_if_thinned(scene, grouping)
    return scene


def random_quantiles(fit: Mixed, grouping: Grouping, level: float = 0.95) -> Scene:
    """Small groups are shrunk more, so each effect is divided by its own SD under the model (Lange and Ryan, 1989)."""
    check_level(level)
    variances, unknown = fit.covariance_of(grouping).diagonal(), conditional_spreads(fit, grouping) ** 2
    # A group that says nothing of an effect, as of a factor's level that it lacks, has no SD and no point.
    known = np.where(unknown < variances * (1 - 1e-9), variances - unknown, 0.0)
    standard = divide(predicted_effects(fit, grouping), np.sqrt(known))
    panels = [
        _quantile_panel(name, values, grouping, level)
        for name, values in zip(grouping.effect_names, standard.T, strict=True)
    ]
    caption = (
        f"The predicted effects of {grouping.name}, each over the standard deviation that the model gives it. They lie "
        "near the line if the random effects are normal."
    )
    scene = Scene("Normal Q-Q of the random effects", panels, caption=caption)
    _say_if_thinned(scene, grouping)
    return scene


def _quantile_panel(name: str, values: np.ndarray, grouping: Grouping, level: float) -> Panel:
    count = int(np.isfinite(values).sum())
    if not count:
        return Panel(name, Axis(hidden=True), Axis(hidden=True), [remark(_NO_VARIANCE)])
    ranks = _thinned(count)
    levels = np.argsort(np.where(np.isfinite(values), values, np.inf), kind="stable")[ranks]
    shift = 3 / 8 if count <= 10 else 1 / 2  # as R's ppoints
    x, y = special.ndtri((ranks + 1 - shift) / (count + 1 - 2 * shift)), values[levels]
    low, high = special.ndtri(special.betaincinv(ranks + 1, count - ranks, [[(1 - level) / 2], [(1 + level) / 2]]))
    marks: list[Mark] = [Dots(x, y, "point", 3.0 if count <= _MOST_NAMED else 1.8)]
    for at in (0, -1):
        if not low[at] <= y[at] <= high[at]:
            label = grouping.labels[levels[at]]
            marks.append(Text([x[at]], [y[at]], [label], "muted", "right" if x[at] > 0 else "left"))
    underlay: list[Mark] = [band(x, low, high, "fit", 0.14), Rule(0, slope=1, color="fit")]
    return Panel(
        name, Axis(f"normal quantile, {percent(level)} envelope"), Axis("standardised effect"), marks, None, underlay
    )


def _say_if_thinned(scene: Scene, grouping: Grouping) -> None:
    if grouping.count > _MOST_DRAWN:
        sentence = f"Of the {grouping.count:,} groups, both extremes and an even sample of the rest are drawn."
        scene.add_to_caption(sentence, is_caution=True)
