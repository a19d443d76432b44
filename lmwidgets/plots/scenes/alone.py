"""The response against each predictor in turn, with the fit of that predictor alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scene import Scene
from lmwidgets.plots.scenes.ancova import Ancova, Interval
from lmwidgets.plots.scenes.response import AxisScale
from lmwidgets.plots.scenes.roles import Roles
from lmwidgets.spec.terms import plain
from lmwidgets.stats.alone import fit_alone
from lmwidgets.wording import p_clause
from lmwidgets.work import checkpoint


def each_alone(
    fit: Fit,
    names: Sequence[str],
    level: float = 0.95,
    rough: bool = False,
    *,
    scale: AxisScale | None = None,
    interval: Interval = "confidence",
    points: bool = True,
) -> Scene:
    if not names:
        raise ModelError("There is no predictor to fit alone.")
    scenes = []
    for name in names:
        checkpoint()
        alone = _fit_predictor(fit, name)
        plot = Ancova(alone, Roles(name), level=level, rough=rough, scale=scale, interval=interval, points=points)
        scenes.append(plot.scene())
        scenes[-1].panels[0].title, scenes[-1].panels[0].shape = _goodness(alone), 0.84
    numeric = (scene for name, scene in zip(names, scenes, strict=True) if name in Predictors.of(fit).numbers)
    groups = " in their groups" if fit.formula.random else ""
    caption = (
        f"Each predictor is fitted alone, to the model's {fit.n:,} rows{groups}. {next(numeric, scenes[0]).caption}"
    )
    return Scene("Each alone", [scene.panels[0] for scene in scenes], caption=caption, same_y=True)


def _fit_predictor(fit: Fit, name: str) -> Fit:
    """The predictor keeps the transforms and curves that the model makes of it."""
    variables = [variable for variable in Predictors.of(fit).variables(name) if variable.columns == (name,)]
    return fit_alone(fit, [(variable,) for variable in variables or [plain(name)]])


def _goodness(alone: Fit) -> str:
    """The first R² that this kind of model has, and the test of all that the predictor adds."""
    slopes = np.eye(alone.design.width)[1:][~np.isnan(alone.estimates[1:])]
    parts = [p_clause(alone.joint_test(slopes).p_value)] if len(slopes) else []
    measures = alone.measures()
    if name := next((name for name in measures if "r2" in name and name in alone.MEASURES), None):
        parts.insert(0, f"{alone.MEASURES[name].label} = {alone.MEASURES[name].show(measures[name])}")
    return ", ".join(parts)
