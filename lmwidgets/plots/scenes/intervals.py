"""Estimates with their intervals, one to a line; and bars of variance inflation."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.scene import Axis, Boxes, Color, Dots, Mark, Panel, Rule, Scene, Text, segments
from lmwidgets.plots.ticks import LOG
from lmwidgets.stats.alone import slopes_alone as slopes_alone_table
from lmwidgets.stats.coefficients import coefficient_estimates, lacking_errors, profile_limits
from lmwidgets.stats.collinearity import LIMITS, is_structural, term_inflation
from lmwidgets.stats.model_scale import in_link_units
from lmwidgets.stats.scales import Scale, response_scale
from lmwidgets.wording import number, percent


def interval_marks(estimate: Floats, low: Floats, high: Floats, color: Color = "fit", shift: float = 0.0) -> list[Mark]:
    places = np.arange(len(estimate)) + shift
    finite = np.where(np.isfinite(estimate), estimate, np.nan)
    return [segments(low, places, high, places, color, 1.8), Dots(finite, places, color)]


def interval_panel(
    title: str, label: str, names: Sequence[str], estimate: Floats, low: Floats, high: Floats, null: float | None = 0.0
) -> Panel:
    marks = interval_marks(estimate, low, high)
    x = Axis(label, reach=() if null is None else (null,))
    if len(unknown := np.flatnonzero(~np.isfinite(estimate))):
        heights = 1 - (unknown + 0.5) / len(names)
        reasons = ["cannot be estimated" if np.isnan(estimate[at]) else "has no finite estimate" for at in unknown]
        marks.append(Text(np.full(len(unknown), 0.5), heights, reasons, "muted", in_panel=True))
    underlay: list[Mark] = [] if null is None else [Rule(null, vertical=True)]
    return Panel(title, x, Axis.of_names("", names, downwards=True), marks, None, underlay, lines_of_text=len(names))


def coefficients(
    fit: Fit, level: float, columns: Sequence[int], exponentiate: bool = False, is_profiled: bool = False
) -> Scene:
    estimates = coefficient_estimates(fit)
    values = np.array([estimates.estimate, *(profile_limits(fit, level) if is_profiled else estimates.interval(level))])
    interval = f"{percent(level)} {'profile interval' if is_profiled else 'interval'}"
    if not exponentiate:
        return coefficient_scene(fit, values, f"estimate{in_link_units(fit)}, with {interval}", columns)
    ratios = response_scale(fit, True).differences
    if not ratios.is_ratio:
        raise ModelError("exponentiate= needs a log or logit link, or a logged response. Only then are there ratios.")
    logs = ratios.rate * values
    scene = coefficient_scene(fit, logs, f"{ratios.noun}, with {interval} (log scale)", columns)
    scene.panels[0].x.transform = LOG
    return scene


def coefficient_scene(fit: Fit, values: Floats, label: str, columns: Sequence[int], note: str = "") -> Scene:
    """`values` are all of the estimates, and the two ends of their intervals."""
    panel = interval_panel("", label, [fit.design.names[at] for at in columns], *values[:, list(columns)])
    return Scene("Coefficients", [panel], caption=" ".join(filter(None, [note, *lacking_errors(fit)])))


def marginal_effects(table: pd.DataFrame, scale: Scale, level: float) -> Scene:
    """Of the table that `Model.marginal_effects` gives."""
    if table.empty:
        raise ModelError("Marginal effects need a predictor.")
    subject, values = f"on {scale.label}", table[["estimate", "conf_low", "conf_high"]].to_numpy(float).T
    if scale.is_probability:
        subject, values = "in percentage points", 100 * values
    label, (estimate, low, high) = f"average effect {subject}, with {percent(level)} interval", values
    panel = interval_panel("", label, list(map(str, table.index)), estimate, low, high)
    return Scene("Marginal effects", [panel], caption=" ".join(table.attrs.get("notes", ())))


def slopes_alone(fit: Fit, level: float, terms: Collection[Block] | None = None) -> Scene:
    table = slopes_alone_table(fit, level)
    if terms is not None:
        names = {fit.design.names[at] for block in terms for at in block.columns}
        names |= {name for block in terms if len(block.term) == 1 for name in (block.label, *block.term[0].columns)}
        table = table[table.index.isin(names)]
    if table.empty:
        raise ModelError("There is no main effect to fit alone.")
    marks: list[Mark] = []
    pairs: list[tuple[str, Color, float]] = [("alone", "muted", -0.16), ("in_model", "fit", 0.16)]
    for name, color, shift in pairs:
        estimate, low, high = table[[name, f"{name}_conf_low", f"{name}_conf_high"]].to_numpy().T
        marks += interval_marks(estimate, low, high, color, shift)
    x, y = (
        Axis(f"estimate{in_link_units(fit)}, with {percent(level)} interval", reach=(0,)),
        Axis.of_names("", list(table.index), True),
    )
    panel = Panel("", x, y, marks, None, [Rule(0, vertical=True)], lines_of_text=int(1.5 * len(table)) + 1)
    return Scene(
        "Alone and in the model",
        [panel],
        [("alone", "muted"), ("in the model", "fit")],
        caption=" ".join(table.attrs["notes"][1:]),
    )


def _inflation_in_words(value: float) -> str:
    if np.isnan(value):
        return "separated"
    return "aliased" if np.isinf(value) else number(value, 3)


def vif(fit: Fit, most: int | None = None, terms: Collection[Block] | None = None) -> Scene:
    """Bars on a log scale. Of very many terms, the `most` highest."""
    if not fit.design.terms:
        raise ModelError("Variance inflation needs a predictor.")
    values = term_inflation(fit)[1]
    shown = np.sort(np.argsort(-values, kind="stable")[:most])
    if terms is not None:
        shown = np.array([at for at in shown if fit.design.terms[at] in terms])
    values, structural = values[shown], np.array(is_structural(fit))[shown]
    top = max(np.log10(values[np.isfinite(values)].max(initial=1)) * 1.25, 1.3)
    lengths, places = np.minimum(np.log10(np.fmax(values, 1)), 0.8 * top), np.arange(len(shown))
    kinds: list[tuple[str, Color, np.ndarray]] = [
        (f"below {LIMITS[0]}", "fit", values < LIMITS[0]),
        ("high", "alert", (values >= LIMITS[0]) & ~structural),
        ("high only through an interaction or power", "muted", structural),
    ]
    bars: list[Mark] = [
        Boxes(0 * places[own], lengths[own], places[own] - 0.3, places[own] + 0.3, color, 0.85)
        for _, color, own in kinds
    ]
    labels = Text(lengths, places, list(map(_inflation_in_words, values)), align="left")
    round_values = [1, 2, 5, 10, 20, 50, 100] if top < 2.2 else 10 ** np.arange(0, top, np.ceil(top / 5))
    ticks = [(float(np.log10(value)), f"{value:g}") for value in round_values if np.log10(value) <= top]
    y = Axis.of_names("", [fit.design.terms[at].label for at in shown], downwards=True)
    rules: list[Mark] = [
        Rule(float(np.log10(limit)), vertical=True, color="alert", dashed=limit == LIMITS[0]) for limit in LIMITS
    ]
    panel = Panel(
        "", Axis("VIF; GVIF^(1/df) for several columns", (0, top), ticks=ticks), y, [*bars, labels], None, rules
    )
    panel.lines_of_text = len(shown)
    legend = [(label, color) for label, color, own in kinds if own.any()] if structural.any() else []
    caption = f"The lines mark {LIMITS[0]} and {LIMITS[1]}."
    if terms is None and len(shown) < len(fit.design.terms):
        caption += f" These are the {len(shown)} highest of {len(fit.design.terms):,} terms."
    return Scene("Collinearity", [panel], legend, caption=caption)
