"""Dots whose area is their row's trials, exposure or weight. One trial in one is no match for sixty in sixty."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.clouds import MOST_DOTS
from lmwidgets.plots.scenes.response import is_binary
from lmwidgets.stats.model_scale import exposure_of
from lmwidgets.stats.scales import has_link
from lmwidgets.wording import listing

_ALIKE = 1.2  # amounts that are all within this ratio would give dots that look the same


def _has_exposure(fit: Fit) -> bool:
    return fit.ratio_noun == "rate"


def _amounts(fit: Fit, rows: Rows) -> Floats:
    weights = fit.prior_weights(rows)
    amounts = np.ones(rows.count) if weights is None else weights
    return amounts * np.exp(fit.offset(rows)) if _has_exposure(fit) else amounts


def row_sizes(fit: Fit) -> Callable[[Rows], Floats] | None:
    """For `Cloud.sizes`. Outcomes of 0 and 1 have none, since large dots there are their proportions."""
    if not has_link(fit) or is_binary(fit):
        return None
    some = _amounts(fit, fit.sample.rows(fit.sample.probe))
    if some.max() <= _ALIKE * some.min():
        return None
    usual = some.mean()
    return lambda rows: _amounts(fit, rows) / usual


def about_sizes(fit: Fit) -> str:
    if fit.n > MOST_DOTS or row_sizes(fit) is None:
        return ""
    exposure = (exposure_of(fit) or "exposure") if _has_exposure(fit) else None
    trials = "trials" if fit.response.expr.op == "cbind" else None
    return f"Point size shows {listing(filter(None, [trials, exposure, fit.spec.weights]), last='times')}."
