"""What a view or a search may need of a fit. One that a fit cannot serve is not offered."""

from __future__ import annotations

from collections.abc import Callable

from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.stats.groups.classical import sole_factor

Need = Callable[[Fit], bool]


def residual_variation(fit: Fit) -> bool:
    """A perfect fit has none."""
    return not fit.is_exact


def a_factor(fit: Fit) -> bool:
    """Or a number with two values, which has groups to compare too."""
    return bool(Predictors.of(fit).groups)


def one_factor_alone(fit: Fit) -> bool:
    return sole_factor(fit) is not None
