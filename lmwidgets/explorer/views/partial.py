"""The added-variable and component-plus-residual grids."""

from __future__ import annotations

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import PANELS_ON_A_PAGE, figures
from lmwidgets.plots.scenes import partial


def _size(context: Context) -> str:
    """Beneath an ANCOVA plot these are details. Without one, they are the subject."""
    return "small" if "ancova" in context.layout.tabs["Model"] else "medium"


def added_variable(context: Context) -> ui.Node:
    fit = context.fit
    columns, pager = context.page("added-variable plots", partial.slope_columns(fit), PANELS_ON_A_PAGE)
    plots = figures(
        context, ("added", _size(context), *columns), lambda _: partial.added_variable(fit, columns), _size(context)
    )
    about = ui.text("What is left after the other columns. The slope is the coefficient.", "muted")
    return ui.card("Added variable", plots, controls=[about, pager])


def partial_residuals(context: Context) -> ui.Node:
    fit = context.fit
    subjects, pager = context.page("component plots", partial.component_subjects(fit), PANELS_ON_A_PAGE)
    plots = figures(
        context,
        ("component", _size(context), *subjects),
        lambda rough: partial.partial_residuals(fit, subjects, rough),
        _size(context),
    )
    about = ui.text("If the smooth curve leaves the fitted line, try a transform.", "muted")
    return ui.card("Component + residual", plots, controls=[about, pager])
