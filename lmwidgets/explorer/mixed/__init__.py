"""The controls, actions and views that know about random effects."""

from lmwidgets.fit.fit import Fit
from lmwidgets.mixed.fit import Mixed


def has_groups(fit: Fit) -> bool:
    return bool(fit.formula.random)


def count_effects(fit: Fit) -> int:
    return sum(grouping.count * grouping.width for grouping in fit.groupings) if isinstance(fit, Mixed) else 0


def count_crossed_effects(fit: Fit) -> int:
    """Those that are solved for together, in one dense matrix."""
    return len(fit.factorisation.lower) if isinstance(fit, Mixed) else 0
