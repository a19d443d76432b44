"""The one place that knows the kinds of model."""

from __future__ import annotations

# Each kind of model registers how it is resampled, and how its subsets are searched.
import lmwidgets.generalized.resampling
import lmwidgets.generalized.subsets
import lmwidgets.least_squares.resampling
import lmwidgets.least_squares.subsets
import lmwidgets.mixed.resampling  # noqa: F401
from lmwidgets.data.table import Table
from lmwidgets.fit.fit import Fit
from lmwidgets.generalized.fit import Generalized
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.mixed.fit import Mixed
from lmwidgets.spec.spec import Spec


def fit_model(table: Table, spec: Spec) -> Fit:
    """The fit that a Spec describes."""
    if spec.formula.random:
        return Mixed(table, spec)
    return LeastSquares(table, spec) if spec.is_least_squares else Generalized(table, spec)
