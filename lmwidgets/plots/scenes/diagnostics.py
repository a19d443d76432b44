"""Plots of residuals, leverage and influence, and the Box-Cox profile."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from lmwidgets.arrays import Floats
from lmwidgets.errors import one_of
from lmwidgets.fit.cases import Reweighted
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import Axis, Boxes, Cloud, Line, Mark, Panel, Rule, Scene, band, remark
from lmwidgets.plots.scenes.cases import about_cases, by_case, drawn_cases
from lmwidgets.plots.scenes.columns import Categories, is_categorical, number_axis
from lmwidgets.stats.inference import check_level
from lmwidgets.stats.influence import cooks_from, require_residuals, standardized
from lmwidgets.wording import percent

MAIN = ("fitted", "qq", "scale", "leverage")
_BY_HEIGHT = (lambda _, y: np.abs(y),)
_TAIL = 300
_STANDARDISED = "standardised residual"


class Plotted(NamedTuple):
    """The fitted values and residuals by which a kind of model is checked, with their names."""

    fitted: Callable[[Rows], Floats]
    fitted_axis: Axis
    residual: Callable[[Rows], Floats]
    residual_name: str
    spread: float  # the SD that the residuals have if the model is right
    normal: Callable[[Rows], Floats]  # the residuals in a form that is then standard normal
    normal_name: str
    influential_name: str = _STANDARDISED  # of those from which Cook's distance is made
    caption: str = ""


@singledispatch
def plotted(fit: Fit) -> Plotted:
    """Those of a model with normal errors. Another kind of model registers its own."""
    return Plotted(
        fit.fitted,
        Axis("fitted"),
        lambda rows: fit.residuals(rows, "pearson"),
        "residual × √weight" if fit.spec.weights else "residual",
        fit.covariance.scale,
        lambda rows: _standing(fit, rows)[1],
        _STANDARDISED,
    )


def diagnostics(fit: Fit, which: Sequence[str], level: float = 0.95, rough: bool = False) -> Scene:
    require_residuals(fit)
    check_level(level)
    panels = [PANELS[one_of("diagnostic plot", name, PANELS)](fit, level, rough) for name in which]
    scene = Scene("Diagnostics", panels, caption=plotted(fit).caption)
    scene.add_to_caption(about_cases(fit), is_caution=True)
    return scene


def _residual_axis(fit: Fit) -> Axis:
    return Axis(plotted(fit).residual_name)


def _against_fitted(fit: Fit, _level: float, _rough: bool) -> Panel:
    own = plotted(fit)
    cloud = _influence_cloud(fit, lambda rows: (own.fitted(rows), own.residual(rows)), smooth=True)
    return by_case(Panel("Residuals against fitted", own.fitted_axis, _residual_axis(fit), [], cloud, [Rule(0)]))


def _standing(fit: Fit, rows: Rows) -> tuple[Floats, Floats]:
    """Leverage and standardised residual. An excluded row gets those that it would have if it came back.

    A row of a frequency table gets those of each of its cases.
    """
    rows = Reweighted(rows, None) if fit.cases else rows
    leverage, residual = fit.leverage(rows), standardized(fit, rows)
    if fit.inclusion.excluded and (is_out := fit.inclusion.excluded.has(rows.positions)).any():
        outside = fit.residuals(rows, "pearson") / (fit.covariance.scale * np.sqrt(1 + leverage))
        returned = outside * np.sqrt((fit.df_resid + 1) / (fit.df_resid + outside**2))
        return np.where(is_out, leverage / (1 + leverage), leverage), np.where(is_out, returned, residual)
    return leverage, residual


def _influence_cloud(fit: Fit, at: Callable[[Rows], tuple[Any, Any]], smooth: bool = False) -> Cloud:
    return Cloud(fit, at, smooth=smooth, label_by=_BY_HEIGHT, is_standardized=True)


def values_of(fit: Fit, measure: Callable[[Rows], Floats], rough: bool) -> Floats:
    return measure(fit.sample.rows(fit.sample.probe)) if rough else fit.sample.gather(measure)


def _residuals_of(fit: Fit, measure: Callable[[Rows], Floats], rough: bool) -> Floats:
    return measure(drawn_cases(fit)).copy() if fit.cases else values_of(fit, measure, rough)


def _normal_quantiles(fit: Fit, level: float, rough: bool) -> Panel:
    own = plotted(fit)

    def untied(rows: Rows) -> Floats:
        """Equal residuals still need a rank each."""
        spun = rows.positions * 0.6180339887498949
        return own.normal(rows) + 1e-9 * (spun - np.floor(spun))

    values = _residuals_of(fit, untied, rough)
    values.sort()
    count = int(np.searchsorted(values, np.nan))
    if not count:
        return Panel("Normal Q-Q", Axis(hidden=True), Axis(hidden=True), [remark("no residual can be standardised")])
    # Any row finds its quantile between a few order statistics: all of those in the tails, and some from the middle.
    tail = np.arange(min(count, _TAIL))
    ranks = np.unique(np.concatenate([tail, count - 1 - tail, np.linspace(0, count - 1, _TAIL).astype(int)]))
    if count > 2 * _TAIL:
        spaced = np.geomspace(_TAIL, count / 2, 200).astype(int)
        ranks = np.unique(np.concatenate([ranks, spaced, count - 1 - spaced]))
    shift = 3 / 8 if count <= 10 else 1 / 2
    knots, expected = values[ranks], special.ndtri((ranks + 1 - shift) / (count + 1 - 2 * shift))
    # The envelope holds each order statistic of a normal sample with the given probability.
    x = np.linspace(expected[0], expected[-1], 25)
    rank = special.ndtr(x) * (count + 1 - 2 * shift) + shift
    low, high = special.ndtri(special.betaincinv(rank, count + 1 - rank, [[(1 - level) / 2], [(1 + level) / 2]]))
    cloud = _influence_cloud(fit, lambda rows: (np.interp(untied(rows), knots, expected), own.normal(rows)))
    underlay: list[Mark] = [band(x, low, high, "fit", 0.14), Rule(0, slope=1, color="fit")]
    across = Axis(f"normal quantile, {percent(level)} envelope")
    return by_case(Panel("Normal Q-Q", across, Axis(own.normal_name), [], cloud, underlay))


def _scale_location(fit: Fit, _level: float, _rough: bool) -> Panel:
    own = plotted(fit)
    cloud = _influence_cloud(fit, lambda rows: (own.fitted(rows), np.sqrt(np.abs(own.normal(rows)))), smooth=True)
    return by_case(Panel("Scale-location", own.fitted_axis, Axis(f"√|{own.normal_name}|", reach=(0,)), [], cloud))


def _against_leverage(fit: Fit, _level: float, _rough: bool) -> Panel:
    cloud = _influence_cloud(fit, lambda rows: _standing(fit, rows))
    cloud.label_by = (lambda leverage, residual: residual**2 * leverage / (1 - leverage),)
    leverage = np.concatenate(
        [np.geomspace(fit.rank / (fit.cases or fit.sample).n / 100, 0.1, 50), np.linspace(0.11, 0.999, 40)]
    )
    leverage.sort()
    underlay: list[Mark] = [Rule(0)]
    for distance in (0.5, 1):
        height = np.sqrt(distance * fit.rank * (1 - leverage) / leverage)
        underlay += [
            Line(leverage, side * height, "alert", 1, dashed=distance < 1, sets_limits=False) for side in (1, -1)
        ]
    x = Axis("leverage; Cook's 0.5 dashed, 1 solid", reach=(0,))
    return Panel("Residuals against leverage", x, Axis(plotted(fit).influential_name), [], cloud, underlay)


def _cooks_by_row(fit: Fit, _level: float, _rough: bool) -> Panel:
    cloud = _influence_cloud(fit, lambda rows: (rows.positions, cooks_from(fit, *_standing(fit, rows))))
    rules: list[Mark] = [Rule(distance, color="alert", dashed=distance < 1) for distance in (0.5, 1)]
    return Panel("Cook's distance", Axis("row position"), Axis("Cook's distance", reach=(0,)), [], cloud, rules)


def histogram_bars(values: Floats) -> Boxes:
    bins, span = int(np.clip(2 * len(values) ** (1 / 3), 5, 60)), None
    if len(values) and (values[:1000] % 1 == 0).all():
        # Bins that held unequal numbers of whole values would show peaks that are not there.
        low, high = values.min() - 0.5, values.max() + 0.5
        width = np.ceil((high - low) / bins)
        bins = max(int(np.ceil((high - low) / width)), 1)
        span = (low, low + bins * width)
    counts, edges = np.histogram(values, bins, span)
    return Boxes(edges[:-1], edges[1:], np.zeros(bins), counts, "point", 0.45)


def _histogram(fit: Fit, _level: float, rough: bool) -> Panel:
    own = plotted(fit)
    values = _residuals_of(fit, own.residual, rough)
    bars = histogram_bars(values)
    x = np.linspace(bars.left[0], bars.right[-1], 60)
    normal = (
        len(values) * (bars.right[0] - bars.left[0]) * np.exp(-((x / own.spread) ** 2) / 2) / own.spread / 2.5066283
    )
    counted = Axis("cases" if fit.cases else "rows")
    return Panel("Histogram of residuals", _residual_axis(fit), counted, [bars, Line(x, normal, "fit")])


PANELS: dict[str, Callable[[Fit, float, bool], Panel]] = {
    "fitted": _against_fitted,
    "qq": _normal_quantiles,
    "scale": _scale_location,
    "leverage": _against_leverage,
    "cooks": _cooks_by_row,
    "histogram": _histogram,
}


def residuals_against(fit: Fit, name: str) -> Scene:
    """Any column will do, in the model or not."""
    require_residuals(fit)
    residual = plotted(fit).residual
    if is_categorical(fit, name):
        categories = Categories(fit, name)
        x, cloud = categories.axis(), Cloud(fit, lambda rows: (categories.of(rows), residual(rows)))
        cloud.at_levels(len(categories.labels))
    else:
        x = number_axis(fit, name)
        cloud = Cloud(fit, lambda rows: (rows.numbers(name), residual(rows)), smooth=True)
    cloud.label_by, cloud.is_standardized = _BY_HEIGHT, True
    panel = Panel(f"Residuals against {name}", x, _residual_axis(fit), [], cloud, [Rule(0)])
    return Scene("Diagnostics", [by_case(panel)], caption=about_cases(fit))
