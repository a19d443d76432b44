"""The simpler models to try when a fit is singular."""

from __future__ import annotations

import numpy as np

from lmwidgets.explorer.mixed import edits
from lmwidgets.mixed.fit import Mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.spec.spec import Spec

_ZERO = 1e-6  # a standard deviation, in units of the residuals'


def simpler_models(fit: Mixed, grouping: Grouping) -> dict[str, Spec]:
    """By the words of the button that gives each. There is none unless this grouping makes the fit singular."""
    factor, spec, group = fit.factor_of(grouping), fit.spec, grouping.columns
    if np.abs(factor).max() < _ZERO:
        return {f"Drop {grouping.name}": edits.without_group(spec, group)}
    models, start = {}, 0
    for block in grouping.blocks:
        span = slice(start, start := start + block.width)
        if factor[span, span].diagonal().all():
            continue
        if not block.terms:
            models["Drop the random intercept"] = edits.without_effects(spec, group, [], intercept=True)
        for name in dict.fromkeys(edits.slope_name(each.term) for each in block.terms):
            slopes = [each.term for each in block.terms if edits.slope_name(each.term) == name]
            models[f"Drop the slope of {name}"] = edits.without_effects(spec, group, slopes)
    return models
