"""The views and searches that only least squares has."""

from lmwidgets.fit.fit import Fit
from lmwidgets.least_squares.fit import LeastSquares


def is_least_squares(fit: Fit) -> bool:
    return isinstance(fit, LeastSquares)
