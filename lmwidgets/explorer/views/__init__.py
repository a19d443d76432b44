"""Functions from a Context to nodes. Only those of the tab that is showing are called."""

from collections.abc import Callable

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.views import (
    ancova,
    anova,
    candidates,
    coding,
    coefficients,
    data,
    diagnostics,
    groups,
    partial,
    profiler,
    report,
    search,
)

View = Callable[[Context], ui.Node | list[ui.Node | None] | None]

# Each tab's views, by the names that `views=` takes, with the title under which a failure is reported.
TABS: dict[str, dict[str, tuple[str, View]]] = {
    "Model": {
        "coefficients": ("Coefficients", coefficients.coefficients),
        "ancova": ("ANCOVA", ancova.ancova),
        "added_variable": ("Added variable", partial.added_variable),
        "partial_residuals": ("Component + residual", partial.partial_residuals),
    },
    "Coding": {
        "coding_matrix": ("Coding", coding.coding_matrix),
        "levels": ("Levels", coding.levels),
        "contrasts": ("Planned contrasts", coding.planned_contrasts),
        "design_matrix": ("Design matrix", coding.design_matrix),
        "equations": ("Equations", coding.equations),
    },
    "Diagnostics": {
        "residuals": ("Residuals", diagnostics.residuals),
        "residuals_by_column": ("Residuals against a column", diagnostics.residuals_against),
        "box_cox": ("Box-Cox", diagnostics.box_cox),
        "checks": ("Checks", diagnostics.checks),
    },
    "ANOVA": {"anova_table": ("ANOVA", anova.anova), "vif": ("Collinearity", anova.collinearity)},
    "Groups": {
        "means": ("Adjusted means", groups.means),
        "pairwise": ("Comparisons", groups.pairwise),
        "boxes": ("Box plots", groups.boxes),
        "interaction": ("Interaction", groups.interaction),
        "slopes": ("Slopes", groups.slopes),
        "group_tests": ("Classical tests", groups.classical),
    },
    "Predict": {"profiler": ("Profiler", profiler.profiler)},
    "Select": {
        "search": ("Search", search.search),
        "compare": ("Kept models", candidates.compare),
        "trail": ("Trail", candidates.trail),
    },
    "Data": {
        "pairs": ("Pairs", data.pairs),
        "columns": ("Columns", data.columns),
        "slopes_alone": ("Alone and in the model", data.slopes_alone),
    },
    "Report": {"write_up": ("Report", report.write_up), "code": ("Code", report.scripts)},
}
