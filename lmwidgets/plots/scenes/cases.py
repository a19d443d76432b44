"""Residual plots of a frequency table. Its rows are no sample of anything, so the dots are its cases."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.cases import CaseRows
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.scene import Dots, Line, Mark, Panel, segments
from lmwidgets.plots.tally import Smoother

_MOST_CASES = 5_000  # more would only blot the panel


def drawn_cases(fit: Fit) -> CaseRows:
    cases = fit.cases
    assert cases
    return fit.once(drawn_cases, lambda: cases.at_most(_MOST_CASES))


def about_cases(fit: Fit) -> str:
    if fit.cases is None:
        return ""
    some = f"a random {_MOST_CASES:,} of " if fit.cases.n > _MOST_CASES else ""
    return f"The residuals are those of {some}the {fit.cases.n:,} cases that {fit.spec.weights} counts."


def by_case(panel: Panel) -> Panel:
    """With a dot for each case in place of the cloud of rows, if the model has cases."""
    cloud = panel.cloud
    if cloud is None or cloud.fit.cases is None:
        return panel
    cases = drawn_cases(cloud.fit)
    x, y = (np.asarray(values, dtype=float) for values in cloud.at(cases))
    is_known = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_known], y[is_known]
    jitter = np.random.default_rng(0).uniform(-cloud.jitter, cloud.jitter, len(x))
    marks: list[Mark] = [Dots(x + jitter, y, "point", 1.8, 0.4)]
    if cloud.boxes:
        marks.append(_means_at_levels(x, y))
    if cloud.smooth and len(x) and np.ptp(x):
        smoother = Smoother(x, (float(x.min()), float(x.max())), 1)
        smoother.add(x, y, None, None)
        marks += [Line(*curve, "smooth", 1.6, sets_limits=False) for curve in smoother.curves()]
    return replace(panel, marks=[*marks, *panel.marks], cloud=None)


def _means_at_levels(x: Floats, y: Floats) -> Line:
    places, level = np.unique(x, return_inverse=True)
    means = np.bincount(level, y) / np.bincount(level)
    return segments(places - 0.35, means, places + 0.35, means, "smooth")
