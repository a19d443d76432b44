"""The controls, actions and views that know about random effects."""

from lmwidgets.fit.fit import Fit


def has_groups(fit: Fit) -> bool:
    return bool(fit.formula.random)
