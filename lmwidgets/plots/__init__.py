"""matplotlib figures of a model: a Model, an explorer, or a fitted statsmodels OLS or WLS formula result.

Each function returns a Figure. `ax=` takes the axes to draw on, one for each panel. Importing this module does not
import matplotlib.
"""

from lmwidgets.plots.of_groups import boxes, coding, interaction, johnson_neyman, means, pairwise, slopes
from lmwidgets.plots.of_least_squares import box_cox, coefficients, partition, subsets, term_weights
from lmwidgets.plots.of_model import (
    added_variable,
    ancova,
    diagnostics,
    pairs,
    partial_residuals,
    profiler,
    residuals,
    slopes_alone,
    vif,
)
from lmwidgets.plots.of_selection import add1, compare, drop1, path

__all__ = [
    "add1",
    "added_variable",
    "ancova",
    "box_cox",
    "boxes",
    "coding",
    "coefficients",
    "compare",
    "diagnostics",
    "drop1",
    "interaction",
    "johnson_neyman",
    "means",
    "pairs",
    "pairwise",
    "partial_residuals",
    "partition",
    "path",
    "profiler",
    "residuals",
    "slopes",
    "slopes_alone",
    "subsets",
    "term_weights",
    "vif",
]
