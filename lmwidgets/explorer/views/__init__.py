"""Functions from a Context to nodes. Only those of the tab that is showing are called."""

from collections.abc import Callable
from dataclasses import dataclass

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.generalized import predicts_counts, predicts_probabilities
from lmwidgets.explorer.generalized import views as generalized
from lmwidgets.explorer.least_squares import is_least_squares
from lmwidgets.explorer.least_squares import views as least_squares
from lmwidgets.explorer.mixed import has_groups
from lmwidgets.explorer.mixed import views as mixed
from lmwidgets.explorer.mixed.prediction import group_prediction
from lmwidgets.explorer.needs import Need, a_factor, one_factor_alone, residual_variation
from lmwidgets.explorer.views import (
    ancova,
    anova,
    candidates,
    classical,
    coding,
    coefficients,
    curves,
    data,
    demonstrations,
    diagnostics,
    groups,
    marginal,
    partial,
    profiler,
    report,
    search,
)


@dataclass(frozen=True)
class View:
    title: str  # under which a failure is reported
    render: Callable[[Context], ui.Node | list[ui.Node | None] | None]
    needs: tuple[Need, ...] = ()


_RESIDUAL_SQUARES = (is_least_squares, residual_variation)

# Each tab's views, by the names that `views=` takes.
TABS: dict[str, dict[str, View]] = {
    "Model": {
        "coefficients": View("Coefficients", coefficients.coefficients),
        "ancova": View("ANCOVA", ancova.ancova),
        "added_variable": View("Added variable", partial.added_variable),
        "partial_residuals": View("Component + residual", partial.partial_residuals),
        "variance_components": View("Variance components", mixed.variance_components, (has_groups,)),
        "random_effects": View("Effects of the groups", mixed.caterpillar, (has_groups,)),
    },
    "Coding": {
        "coding_matrix": View("Coding", coding.coding_matrix),
        "levels": View("Levels", coding.levels),
        "contrasts": View("Planned contrasts", coding.planned_contrasts),
        "design_matrix": View("Design matrix", coding.design_matrix),
        "equations": View("Equations", coding.equations),
    },
    "Diagnostics": {
        "residuals": View("Residuals", diagnostics.residuals),
        "calibration": View("Calibration", generalized.calibration, (predicts_probabilities,)),
        "roc": View("ROC curve", generalized.roc, (predicts_probabilities,)),
        "rootogram": View("Rootogram", generalized.rootogram, (predicts_counts,)),
        "residuals_by_column": View("Residuals against a column", diagnostics.residuals_against, (residual_variation,)),
        "random_qq": View("Normal Q-Q of the random effects", mixed.random_quantiles, (has_groups,)),
        "box_cox": View("Box-Cox", least_squares.box_cox, _RESIDUAL_SQUARES),
        "checks": View("Checks", least_squares.checks, _RESIDUAL_SQUARES),
    },
    "ANOVA": {
        "anova_table": View("ANOVA", anova.anova),
        "vif": View("Collinearity", anova.collinearity),
    },
    "Groups": {
        "means": View("Adjusted means", groups.means),
        "pairwise": View("Comparisons", groups.pairwise, (a_factor,)),
        "boxes": View("Box plots", groups.boxes, (a_factor,)),
        "interaction": View("Interaction", groups.interaction, (a_factor,)),
        "slopes": View("Slopes", groups.slopes, (a_factor,)),
        "group_tests": View("Classical tests", classical.classical, (is_least_squares, one_factor_alone)),
    },
    "Predict": {
        "profiler": View("Profiler", profiler.profiler),
        "group_prediction": View("For a known group", group_prediction, (has_groups,)),
        "marginal_effects": View("Average marginal effects", marginal.marginal_effects),
    },
    "Select": {
        "search": View("Search", search.search),
        "compare": View("Kept models", candidates.compare),
        "flexibility": View("How much to bend", curves.flexibility, (residual_variation,)),
        "trail": View("Trail", candidates.trail),
    },
    "Data": {
        "each_alone": View("Each predictor alone", data.each_alone),
        "pairs": View("Pairs", data.pairs),
        "columns": View("Columns", data.columns),
        "slopes_alone": View("Alone and in the model", data.slopes_alone),
    },
    "Report": {"write_up": View("Report", report.write_up), "code": View("Code", report.scripts)},
    demonstrations.TAB: {
        each.name: View(each.title, each.render, each.needs) for each in demonstrations.DEMONSTRATIONS
    },
}


def available_tabs(context: Context) -> dict[str, list[View]]:
    """The layout's views that this fit can serve. A tab with none is left out."""
    tabs: dict[str, list[View]] = {}
    for tab, names in context.layout.tabs.items():
        for view in (TABS[tab][name] for name in names):
            if all(need(context.fit) for need in view.needs):
                tabs.setdefault(tab, []).append(view)
    return tabs
