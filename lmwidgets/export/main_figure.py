"""The figure of a report: the data with the fitted lines, or the adjusted means where there is no line to draw."""

from __future__ import annotations

from dataclasses import replace

from lmwidgets.errors import ModelError
from lmwidgets.export.comparisons import Comparison
from lmwidgets.export.document import Picture, Reference
from lmwidgets.export.labels import Labels
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scene import Scene
from lmwidgets.plots.scenes import groups
from lmwidgets.plots.scenes.ancova import Ancova, default_roles


def main_figure(
    fit: Fit, labels: Labels, comparisons: list[Comparison], level: float, reference: Reference
) -> Picture | None:
    predictors = Predictors.of(fit)
    if comparisons and not predictors.covariates:
        scene = groups.means(fit, comparisons[0].means, None, level)
        subject = f"{labels.name(comparisons[0].means.response)} by {comparisons[0].subject}"
    elif predictors.names:
        roles = default_roles(fit)
        try:
            scene = Ancova(fit, roles, level=level).scene()
        except ModelError:  # too many levels to draw
            return None
        others = [labels.column(name) for name in (roles.by, roles.facet) if name]
        subject = f"{labels.outcome} against {labels.column(roles.x or '')}"
        subject += f", by {' and '.join(others)}" if others else ""
    else:
        return None
    return Picture(f"The fit of {subject}. {labels.phrase(scene.caption)}", _relabelled(scene, labels), reference)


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
