"""The joint confidence ellipse of two coefficients, over their separate intervals."""

from __future__ import annotations

import numpy as np

from lmwidgets.fit.fit import Fit
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import Area, Axis, Cloud, Dots, Line, Mark, Panel, Rule, Scene, Text
from lmwidgets.stats.joint_region import JointRegion, joint_region
from lmwidgets.wording import fixed, p_clause, percent

_FARTHEST_ZERO = 3  # in widths of the ellipse; to show a zero further off would shrink it to a speck


def ellipse(fit: Fit, first: int, second: int, level: float, with_columns: bool = False) -> Scene:
    region, names = joint_region(fit, first, second, level), [fit.design.names[at] for at in (first, second)]
    (left, bottom), (right, top), (x, y) = region.low, region.high, region.outline
    shows_zero = np.abs(region.estimates) < _FARTHEST_ZERO * np.ptp(region.outline, axis=1)
    underlay: list[Mark] = [
        Area([left, right, right, left], [bottom, bottom, top, top], "muted", 0.1),
        Line([left, right, right, left, left], [bottom, bottom, top, top, bottom], "ink", 1.2, dashed=True),
        Rule(0),
        Rule(0, vertical=True),
    ]
    marks: list[Mark] = [Area(x, y, "fit", 0.22), Line(x, y, "fit", 2)]
    marks.append(Dots(region.estimates[:1], region.estimates[1:], "fit", 4))
    if shows_zero.all():
        marks += [Dots([0.0], [0.0], "alert", 4), Text([0.0], [0.0], ["both 0"], "alert", lift=0.9)]
    axes = []
    for name, values, has_zero in zip(names, region.outline, shows_zero, strict=True):
        room = np.ptp(values) / 8 if has_zero else 0.0
        axes.append(Axis(f"coefficient of {name}", reach=(-room, room) if has_zero else ()))
    title = f"Estimates correlate at {fixed(region.correlation, 3)}"
    panels = [Panel(title, axes[0], axes[1], marks, None, underlay)]
    if with_columns and min(first, second) >= fit.design.intercept_columns:
        panels.append(_columns(fit, first, second))
    caption = (
        f"The ellipse is the {percent(level)} confidence region of both coefficients together, and the dashed box "
        f"spans their separate {percent(level)} Wald intervals. {_verdict(region, names, level)}"
    )
    return Scene("Confidence ellipse", panels, caption=caption, columns=len(panels))


def _columns(fit: Fit, first: int, second: int) -> Panel:
    pair = np.zeros((fit.design.width, 2))
    pair[[first, second], [0, 1]] = 1
    linear = Linear(fit.design, pair)

    def values(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        x, y = linear(rows)
        return x, y

    names = fit.design.names
    return Panel("Their columns in the data", Axis(names[first]), Axis(names[second]), [], Cloud(fit, values))


def _verdict(region: JointRegion, names: list[str], level: float) -> str:
    could_be_zero = (region.low <= 0) & (region.high >= 0)
    if could_be_zero.all():
        apart = "Each interval includes 0"
    elif could_be_zero.any():
        apart = f"Only the interval of {names[could_be_zero.argmax()]} includes 0"
    else:
        apart = "Neither interval includes 0"
    p = p_clause(region.test.p_value)
    if region.test.p_value >= 1 - level:
        return f"{apart}, {'and' if could_be_zero.all() else 'but'} the ellipse allows both to be 0 at once ({p})."
    if could_be_zero.all():
        return f"{apart}, yet the ellipse leaves out (0, 0): either could be 0, but not both ({p})."
    return f"{apart}, and the ellipse rules out that both are 0 ({p})."
