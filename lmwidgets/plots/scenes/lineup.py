"""The real residual plot, hidden among simulated ones. Until it is revealed, nothing but its points sets it apart."""

from __future__ import annotations

import math

from lmwidgets.arrays import Floats
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import Axis, Boxes, Color, Dots, Line, Mark, Panel, Rule, Scene, finite_range
from lmwidgets.plots.scenes.diagnostics import plotted
from lmwidgets.plots.tally import Smoother
from lmwidgets.stats.resampling.lineup import Lineup, Residuals, hide_among_simulated

_ROUNDING = 1e-9
_FEW_ROWS = 150  # up to here the dots are larger


def line_up(fit: Fit, panels: int, seed: int) -> Lineup:
    """Of the same fitted values and residuals as the Diagnostics tab has."""

    def measure(refit: Fit, rows: Rows) -> Residuals:
        own = plotted(refit)
        return Residuals(own.fitted(rows), own.residual(rows), own.residual_name)

    return hide_among_simulated(fit, panels, seed, measure)


def lineup(plots: Lineup, is_revealed: bool = False, picked: int | None = None) -> Scene:
    """`picked` is the position that the viewer took for the real one."""
    x, y = _axis([plot.fitted for plot in plots.panels]), _axis([plot.residuals for plot in plots.panels])
    assert x.limits
    assert y.limits
    frame = Boxes(x.limits[:1], x.limits[1:], y.limits[:1], y.limits[1:], "muted", 0.08)
    panels = []
    for at, plot in enumerate(plots.panels):
        is_marked = is_revealed and at == plots.real
        title = f"{at + 1}: the data" if is_marked else f"{at + 1}: your pick" if at == picked else str(at + 1)
        marks = _marks(plot, "fit" if is_marked else "point")
        panels.append(Panel(title, x, y, marks, None, [frame, Rule(0)], shape=0.75))
    across = math.ceil(math.sqrt(len(panels)))
    scene = Scene("Line-up", panels, columns=across)
    scene.add_to_caption(_verdict(plots, picked) if is_revealed else _question(plots))
    if (shown := len(plots.panels[0].fitted)) < plots.rows:
        whole = f"{plots.rows:,} {plots.noun}s"
        scene.add_to_caption(f"Each shows the same random {shown:,} of the {whole}.", is_caution=True)
    return scene


def _axis(values: list[Floats]) -> Axis:
    """One for all of the panels, with no numbers."""
    low, high = finite_range(*values)
    room = (high - low) / 25 if high - low > _ROUNDING * abs(high) else abs(high) or 1.0
    return Axis(limits=(low - room, high + room), hidden=True)


def _marks(plot: Residuals, color: Color) -> list[Mark]:
    x, y = plot.fitted, plot.residuals
    is_few = len(x) <= _FEW_ROWS
    marks: list[Mark] = [Dots(x, y, color, 2.0 if is_few else 1.3, 0.8 if is_few else 0.55)]
    if x.max() - x.min() > _ROUNDING * abs(x).max():
        smoother = Smoother(x, (float(x.min()), float(x.max())), 1)
        smoother.add(x, y, None, None)
        marks += [Line(*curve, "smooth", 1.4, sets_limits=False) for curve in smoother.curves()]
    return marks


def _question(plots: Lineup) -> str:
    return (
        f"One of these plots of {plots.panels[0].name} against fitted is the real one. The others are of refits to "
        f"responses drawn from the model. {plots.how_drawn} Which stands out?"
    )


def _verdict(plots: Lineup, picked: int | None) -> str:
    answer, panels = f"The data are in plot {plots.real + 1}.", len(plots.panels)
    if picked is None:
        return f"{answer} If the model were true, it would stand out most only about 1 time in {panels}."
    if picked == plots.real:
        return (
            f"You found it. {answer} If the model were true and you had not seen that plot before, you would pick it "
            f"only about 1 time in {panels}."
        )
    return (
        f"{answer} Plot {picked + 1} was simulated, so a true model can give what you saw there. That does not show "
        "that the model is right."
    )
