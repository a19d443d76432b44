"""The kept models as a table for a paper."""

from __future__ import annotations

from typing import Any

from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.views import publication
from lmwidgets.export.report import Publication
from lmwidgets.fit.fit import Fit
from lmwidgets.model import Model
from lmwidgets.model.tabulating import table
from lmwidgets.stats.scales import can_back_transform, response_scale

_TITLE = "Regression table"


def opener(context: Context) -> ui.Node | None:
    if context.layout.is_saved or context.flag("open table"):
        return None
    return ui.button(_TITLE, ["set", "open table", True])


def _has_ratios(fit: Fit) -> bool:
    return can_back_transform(fit) and response_scale(fit, True).differences.is_ratio


def regression_table(context: Context) -> ui.Node | None:
    """Of the model on screen, if none is kept."""
    if context.layout.is_saved or not context.flag("open table"):
        return None
    models = context.state.kept or {"This model": context.state.model}
    fits = {name: context.cache.fit(model) for name, model in models.items()}
    uncertainty, menu = context.pick("uncertainty", "Beneath each estimate")
    stars, stars_box = context.tick("stars", "Stars")
    ratios, ratios_box = context.tick("ratios", "Ratios") if any(map(_has_ratios, fits.values())) else (False, None)
    controls = [ui.button("×", ["set", "open table", False], "Close the table", "icon")]
    choices = ui.box("wrap", menu, stars_box, ratios_box)
    options: dict[str, Any] = {
        "uncertainty": uncertainty,
        "stars": stars,
        "exponentiate": ratios,
        "level": context.level,
    }
    key = (*models.items(), *options.values())

    def make() -> Publication:
        return table({name: Model(fit) for name, fit in fits.items()}, **options)

    try:
        made = context.later(("regression table", key), make, sum(map(cost.of_testing_terms, fits.values())))
    except ModelError as error:
        return ui.card(_TITLE, choices, ui.note(str(error), "refusal"), controls=controls)
    if made is None:
        return ui.card(_TITLE, choices, ui.working("Writing…"), controls=controls)
    copies = context.now(("copies of the table", key), lambda: publication.copies(made))
    exports = ui.box("wrap", *copies, publication.downloads(context, made, key, "table"))
    return ui.card(_TITLE, choices, exports, *publication.elements(context, made, key, _TITLE), controls=controls)
