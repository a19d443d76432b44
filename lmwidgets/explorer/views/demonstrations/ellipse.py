"""Two coefficients' joint confidence region, beside the columns that they belong to."""

from __future__ import annotations

from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures
from lmwidgets.plots.scenes import ellipse as scenes
from lmwidgets.stats.joint_region import columns_with_errors, most_correlated

_TITLE = "Two coefficients together"


def ellipse(context: Context) -> ui.Node:
    fit, level = context.fit, context.level
    names = fit.design.names
    columns = {names[at]: at for at in columns_with_errors(fit)}
    default = names[most_correlated(fit)[0]]
    across, across_menu = context.pick("ellipse across", "Coefficient across", list(columns), default, "across")
    others, partner = [name for name in columns if name != across], names[most_correlated(fit, columns[across])[1]]
    up, up_menu = context.pick("ellipse up", "Coefficient up", others, partner, "up")
    controls = [across_menu, up_menu]
    try:
        plots = figures(
            context,
            ("ellipse", across, up, level),
            lambda _: scenes.ellipse(fit, columns[across], columns[up], level, with_columns=True),
            "large",
        )
    except ModelError as error:
        return ui.card(_TITLE, ui.note(str(error), "refusal"), controls=controls)
    return ui.card(_TITLE, plots, controls=controls)
