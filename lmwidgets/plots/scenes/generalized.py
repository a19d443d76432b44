"""The checks of a generalised linear model: quantile residuals, calibration, ROC and the rootogram."""

from __future__ import annotations

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.sample import Rows
from lmwidgets.generalized import diagnostics
from lmwidgets.generalized.fit import Generalized
from lmwidgets.plots.scene import Axis, Boxes, Dots, Line, Mark, Panel, Rule, Scene, Text, segments
from lmwidgets.plots.scenes.binned import bins_for
from lmwidgets.plots.scenes.diagnostics import Plotted, plotted
from lmwidgets.plots.scenes.response import is_binary
from lmwidgets.plots.ticks import LOG
from lmwidgets.wording import fixed, percent, short

_POINTS_ON_A_CURVE = 600  # more than a panel has pixels along it
_MOST_TICKS = 7


@is_binary.register
def _is_binary(fit: Generalized) -> bool:
    return fit.family.has_events and fit.outcomes.extent.is_binary


@plotted.register
def _quantile_residuals(fit: Generalized) -> Plotted:
    def residuals(rows: Rows) -> Floats:
        return rows.once((fit, "diagnostic residuals"), lambda: fit.diagnostic_residuals(rows))

    fitted, x = fit.fitted, Axis("fitted probability" if fit.family.has_events else "fitted")
    if fit.link.name == "log" and not fit.separation:
        fitted, x = fit.linear_predictor, Axis("fitted (log scale)", transform=LOG)
    caption = "If the model is right, quantile residuals are standard normal at every fitted value."
    if fit.family.is_discrete:
        caption += " They are partly random, so that equal outcomes do not form bands."
    name = "quantile residual"
    return Plotted(fitted, x, residuals, name, 1.0, residuals, name, "std. Pearson residual", caption)


def calibration(fit: Generalized, bins: int | None = None, level: float = 0.95) -> Scene:
    table = diagnostics.calibration(fit, max(bins_for((fit.cases or fit.sample).n), 2) if bins is None else bins, level)
    predicted, observed, low, high = table[["predicted", "observed", "conf_low", "conf_high"]].to_numpy().T
    marks: list[Mark] = [segments(predicted, low, predicted, high, "fit", 1.4), Dots(predicted, observed, "fit")]
    ends = (float(min(low.min(), predicted.min())), float(max(high.max(), predicted.max())))
    x, y = Axis("predicted probability", reach=ends), Axis(f"share with {fit.event}", reach=ends)
    caption = (
        f"The model's own rows, grouped by prediction, with {percent(level)} intervals. "
        "If the probabilities are right, the groups lie along the diagonal."
    )
    return Scene("Calibration", [Panel("", x, y, marks, None, [Rule(0, slope=1, dashed=True)])], caption=caption)


def roc(fit: Generalized) -> Scene:
    table = diagnostics.roc(fit, may_pool=True)
    alarms, hits = 1 - table["specificity"].to_numpy(), table["sensitivity"].to_numpy()
    if len(table) > _POINTS_ON_A_CURVE:
        travelled = alarms + hits
        kept = np.searchsorted(travelled, np.linspace(0, travelled[-1], _POINTS_ON_A_CURVE))
        alarms, hits = alarms[kept], hits[kept]
    area = Text([0.97], [0.08], [f"AUC = {fixed(table.attrs['auc'], 3)}"], "ink", "right", strong=True, in_panel=True)
    x, y = Axis("1 − specificity", (-0.02, 1.02)), Axis("sensitivity", (-0.02, 1.02))
    panel = Panel("", x, y, [Line(alarms, hits, "fit", 2), area], None, [Rule(0, slope=1, dashed=True)])
    caption = (
        f"How well the predictions tell {fit.event} from the rest; the diagonal is chance. "
        "These are the model's own rows, and new ones usually do worse."
    )
    return Scene("ROC curve", [panel], caption=caption)


def rootogram(fit: Generalized) -> Scene:
    table = diagnostics.rootogram(fit)
    observed, expected = np.sqrt(table[["observed", "expected"]].to_numpy(float).T)
    places, last = np.arange(len(table)), len(table) - 1
    bars = Boxes(places - 0.42, places + 0.42, expected - observed, expected, "point", 0.45)
    lows, step = table["low"].tolist(), 1 + last // _MOST_TICKS
    width = lows[-1] - lows[-2]
    # A line from the narrower bar of zero would show a rise that is not there.
    alike = slice(1 if width > 1 else 0, None)
    marks: list[Mark] = [
        bars,
        Rule(0, color="ink"),
        Line(places[alike], expected[alike], "fit", 1.6),
        Dots(places, expected, "fit", 2.4),
    ]
    ticks = [
        *((at, short(lows[at], 12)) for at in range(0, last - step + 1, step)),
        (last, f"{short(lows[last], 12)}+"),
    ]
    grouping = f": 0, then in bars of {short(width, 12)}" if width > 1 else ""
    x = Axis(f"{fit.response.label}{grouping}", (-0.7, last + 0.7), ticks=ticks)
    caption = (
        "Each bar is how often a count occurs, hung from how often the model expects it. "
        "One that reaches below zero is more common than expected."
    )
    return Scene("Rootogram", [Panel("", x, Axis("√frequency", reach=(0,)), marks, shape=0.7)], caption=caption)
