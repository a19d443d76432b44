"""A few rows that stand for many, where each must be a thing of its own: to be dragged, followed or given a square."""

from __future__ import annotations

import numpy as np

from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.clouds import MOST_DOTS, locate
from lmwidgets.plots.scene import Cloud, Dots, Mark

_DOTS_ON_A_DENSITY = 200


def some_rows(fit: Fit, most: int) -> Rows:
    """All of them, or the same random choice every time."""
    if fit.n <= most:
        return fit.sample.rows()
    return fit.sample.rows(np.sort(np.random.default_rng(0).choice(fit.n, most, replace=False)))


def dots_on_density(cloud: Cloud) -> list[Mark]:
    if cloud.fit.n <= MOST_DOTS:
        return []
    points = locate(cloud, some_rows(cloud.fit, _DOTS_ON_A_DENSITY))
    return [Dots(points.x, points.y, "ink", 2.0, 0.7, rows=points.positions)]


def about_dots_on_density(fit: Fit) -> str:
    return f"The dark dots are {_DOTS_ON_A_DENSITY} of the rows, taken at random." if fit.n > MOST_DOTS else ""
