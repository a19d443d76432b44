"""Each pair of numeric variables: points below the diagonal, distributions on it, correlations above."""

from __future__ import annotations

from functools import partial

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import Axis, Boxes, Cloud, Line, Mark, Panel, Scene, Text
from lmwidgets.plots.scenes.columns import Categories, legend_of, variable_axis
from lmwidgets.plots.scenes.diagnostics import histogram_bars, values_of
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.describe import correlations, values_in, without_gaps
from lmwidgets.wording import fixed


def pairs(fit: Fit, variables: list[Variable], by: str | None, rough: bool = False) -> Scene:
    groups = Categories(fit, by) if by else None
    matrix, panels = None if rough else correlations(fit, variables), []
    for line, down in enumerate(variables):
        for place, across in enumerate(variables):
            x, y = variable_axis(fit, across), variable_axis(fit, down)
            if place == line:
                panel = Panel("", x, Axis(y.label, ticks=[]), _distribution(fit, down, groups, rough))
            elif place < line:
                cloud = Cloud(fit, partial(_both, fit, across, down), groups and groups.of, groups and groups.colors)  # type: ignore[arg-type]
                panel = Panel("", x, y, [], cloud)
            else:
                panel = _correlation(np.nan if matrix is None else matrix[line, place])
            panel.shape = 0.9
            if line < len(variables) - 1:
                panel.x.label = ""
            if place > 0:
                panel.y.label = ""
            panel.title = across.label if place >= line else ""
            panels.append(panel)
    legend = legend_of(groups.labels, groups.colors) if groups else []
    return Scene("Pairs", panels, legend, by or "", columns=len(variables), is_matrix=True)


def _both(fit: Fit, across: Variable, down: Variable, rows: Rows) -> tuple[Floats, Floats]:
    return values_in(fit, across, rows), values_in(fit, down, rows)


def _correlation(value: float) -> Panel:
    tint = Boxes([0], [1], [0], [1], "fit" if value > 0 else "alert", 0.35 * abs(float(np.nan_to_num(value))))
    text = Text([0.5], [0.5], [f"r = {fixed(value, 2)}"], strong=bool(abs(value) >= 0.7))
    return Panel("", Axis("", (0, 1), ticks=[]), Axis("", (0, 1), ticks=[]), [tint, text])


def _distribution(fit: Fit, variable: Variable, groups: Categories | None, rough: bool) -> list[Mark]:
    values = values_of(fit, partial(values_in, fit, variable), rough)
    bars = histogram_bars(without_gaps(values))
    if not groups or len(groups.labels) > 6:
        return [bars]
    bars.alpha, count, known = 0.2, len(bars.left), np.isfinite(values)
    cells = np.minimum((values[known] - bars.left[0]) / (bars.right[0] - bars.left[0]), count - 1).astype(np.intp)
    cells += count * values_of(fit, groups.of, rough)[known]
    heights = np.bincount(cells, minlength=count * len(groups.labels)).reshape(-1, count)
    middles = (bars.left + bars.right) / 2
    return [bars, *(Line(middles, own, int(color), 1.4) for own, color in zip(heights, groups.colors, strict=True))]
