"""Puts a coefficient's marks on the scales of the ANCOVA plot's axes."""

from __future__ import annotations

from dataclasses import replace

from lmwidgets.plots.scene import Dots, Line, Mark, Rule, Text
from lmwidgets.plots.scenes.ancova import Ancova
from lmwidgets.plots.scenes.geometry import coefficient_marks
from lmwidgets.stats.model_scale import model_scale
from lmwidgets.stats.scales import has_link, model_label


def coefficient_overlay(plot: Ancova, column: int, facet: int = 0) -> list[Mark]:
    """As `coefficient_marks`, whose marks are in the column's units and the linear predictor's."""
    *marks, title, words = coefficient_marks(plot, column, facet)
    assert isinstance(words, Text)
    if not marks:
        return [title, words]
    if plot.response.scale.is_back_transformed:
        fit = plot.fit
        unit, scale = (model_scale(fit).name, "link") if has_link(fit) else (model_label(fit), "model")
        reason = f"It is measured in {unit}, so it is drawn only on the {scale}'s scale."
        return [title, replace(words, texts=[reason])]
    return [*(_along_the_axis(plot, mark) for mark in marks), title, words]


def _along_the_axis(plot: Ancova, mark: Mark) -> Mark:
    if isinstance(mark, Rule) and mark.vertical:
        return replace(mark, at=float(plot.across(mark.at)))
    return replace(mark, x=plot.across(mark.x)) if isinstance(mark, Line | Dots | Text) else mark
