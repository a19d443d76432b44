"""The figure of a report: the data with the fitted lines, or the adjusted means where there is no line to draw."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from lmwidgets.errors import ModelError
from lmwidgets.export.comparisons import Comparison
from lmwidgets.export.document import Picture, Reference
from lmwidgets.export.labels import Labels
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scene import Scene
from lmwidgets.plots.scenes import groups
from lmwidgets.plots.scenes.ancova import default_roles
from lmwidgets.plots.scenes.pooling import ancova_plot
from lmwidgets.plots.scenes.response import label_without_offset
from lmwidgets.stats.scales import can_back_transform, response_scale
from lmwidgets.wording import listing, percent


def main_figure(
    fit: Fit, labels: Labels, comparisons: list[Comparison], level: float, reference: Reference
) -> Picture | None:
    predictors = Predictors.of(fit)
    if comparisons and not predictors.covariates:
        first = comparisons[0]
        held = f", {labels.phrase(first.means.held)}" if first.means.held else ""
        title = (
            f"The {first.quantity} by {first.subject}, with {percent(level)} confidence intervals{held}. "
            "Hollow marks are the same summaries of the raw data."
        )
        return Picture(title, partial(_means, first), reference)
    if not predictors.names:
        return None
    roles = default_roles(fit)
    try:
        scene = _lines(fit, labels, level)
    except ModelError:  # too many levels to draw
        return None
    response = labels.name(label_without_offset(response_scale(fit, can_back_transform(fit))))
    others = [labels.column(name) for name in (roles.by, roles.facet) if name]
    subject = f"{response} against {labels.column(roles.x or '')}{f', by {listing(others)}' if others else ''}"
    title = f"The fit of {subject}. {labels.phrase(scene.caption)}"
    return Picture(title, partial(_lines, fit, labels, level), reference)


def _means(comparison: Comparison) -> Scene:
    return _relabelled(groups.means(comparison.fit, comparison.means, None, comparison.level), comparison.labels)


def _lines(fit: Fit, labels: Labels, level: float) -> Scene:
    return _relabelled(ancova_plot(fit, default_roles(fit), level=level).scene(), labels)


def _relabelled(scene: Scene, labels: Labels) -> Scene:
    panels = [
        replace(
            panel,
            title=labels.phrase(panel.title),
            x=replace(panel.x, label=labels.name(panel.x.label)),
            y=replace(panel.y, label=labels.name(panel.y.label)),
        )
        for panel in scene.panels
    ]
    return replace(scene, panels=panels, legend_title=labels.name(scene.legend_title))
