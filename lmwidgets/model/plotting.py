"""`model.plot`: the functions of `lmwidgets.plots` as methods."""

from lmwidgets import plots
from lmwidgets.model.base import Fitted


class Plots(Fitted):
    """matplotlib figures of a model. Each method returns a Figure, and takes `ax=`."""

    ancova = plots.ancova
    added_variable = plots.added_variable
    partial_residuals = plots.partial_residuals
    coefficients = plots.coefficients

    diagnostics = plots.diagnostics
    residuals = plots.residuals
    vif = plots.vif
    box_cox = plots.box_cox
    profiler = plots.profiler
    pairs = plots.pairs
    slopes_alone = plots.slopes_alone

    coding = plots.coding
    means = plots.means
    boxes = plots.boxes
    pairwise = plots.pairwise
    interaction = plots.interaction
    slopes = plots.slopes
    johnson_neyman = plots.johnson_neyman

    drop1 = plots.drop1
    add1 = plots.add1
    path = plots.path
    subsets = plots.subsets
    term_weights = plots.term_weights
    partition = plots.partition
