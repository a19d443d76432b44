"""The controls, actions and views that know about families and links."""

from lmwidgets.fit.fit import Fit
from lmwidgets.generalized import diagnostics
from lmwidgets.generalized.fit import Generalized


def predicts_probabilities(fit: Fit) -> bool:
    return isinstance(fit, Generalized) and not diagnostics.why_no_probabilities(fit)


def predicts_counts(fit: Fit) -> bool:
    """With the chance of each."""
    return isinstance(fit, Generalized) and not diagnostics.why_no_rootogram(fit)
