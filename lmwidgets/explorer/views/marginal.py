"""Average marginal effects."""

from __future__ import annotations

import math

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.views.units import units
from lmwidgets.fit.predictors import Predictors
from lmwidgets.stats.marginal import marginal_effects as average_effects
from lmwidgets.stats.scales import response_scale
from lmwidgets.wording import number

_TITLE = "Average marginal effects"
_ON_A_PAGE = 15
_IN_UNITS = ("estimate", "std_error", "conf_low", "conf_high")


def marginal_effects(context: Context) -> ui.Node | None:
    fit, level = context.fit, context.level
    if not Predictors.of(fit).names:
        return None
    back_transform, menu = units(context, "Units of the effects", is_at_own_offsets=True)
    try:
        effects = context.later(
            ("marginal", back_transform, level), lambda: average_effects(fit, back_transform, level)
        )
    except ModelError as error:
        return ui.card(_TITLE, ui.note(str(error), "refusal"), controls=[menu])
    if effects is None:
        return ui.card(_TITLE, ui.working("Averaging over the rows…"), controls=[menu])
    notes, scale = effects.attrs["notes"], response_scale(fit, back_transform)
    estimate = f"Change in {scale.label}" if fit.formula.offsets and scale.is_curved else "Estimate"
    if scale.is_probability:
        effects = effects.assign(**{name: 100 * effects[name] for name in _IN_UNITS})
        estimate = "Percentage points"
    shown, pager = context.page("marginal effects", range(len(effects)), _ON_A_PAGE)
    has_df = "df" in effects
    rows = [
        [
            str(effect.Index),
            number(effect.estimate),
            number(effect.std_error, 3),
            *([wording.degrees(effect.df)] if has_df else []),
            "cannot be estimated"
            if math.isnan(effect.estimate)
            else wording.interval(effect.conf_low, effect.conf_high),
            wording.p_value(effect.p_value),
        ]
        for effect in effects.iloc[list(shown)].itertuples()
    ]
    headings = ["Effect", estimate, "SE", *(["df"] if has_df else []), f"{wording.percent(level)} interval", "p"]
    return ui.card(_TITLE, ui.table(_TITLE, headings, rows), ui.notes(notes), controls=[menu, pager])
