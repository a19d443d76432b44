"""Training and cross-validated error as one predictor's curve is allowed to bend more."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.spec.printer import as_text
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Variable, plain, variable_of, written
from lmwidgets.stats.noted import noted
from lmwidgets.stats.validation import Folds, held_out_errors, training_errors
from lmwidgets.work import checkpoint

Curve = Literal["spline", "poly"]
MEASURED_IN = {"spline": "degrees of freedom of the spline", "poly": "degree of the polynomial"}
_CALLS = {"spline": "ns({}, df = {})", "poly": "poly({}, {})"}


@dataclass(frozen=True, eq=False)
class Flexibility:
    """A root mean squared error for each of `sizes`, where 1 is the straight line."""

    predictor: str
    curve: Curve
    response: str
    folds: Folds
    sizes: Ints
    training: Floats
    validated: Floats
    specs: tuple[Spec, ...]

    @property
    def best(self) -> int:
        """The position of the least cross-validated error."""
        return int(self.validated.argmin())

    def table(self) -> pd.DataFrame:
        columns = {
            "training_rmse": self.training,
            "rmse": self.validated,
            "formula": [s.formula.text for s in self.specs],
        }
        how = "leaving one out" if self.folds == "loo" else f"{self.folds} folds, the same for every model"
        note = f"Errors in predicting {self.response}, by the {MEASURED_IN[self.curve]}; rmse is from {how}."
        return noted(pd.DataFrame(columns, pd.Index(self.sizes, name="df")), [note])


def flexibility_curve(
    fit: Fit, predictor: str, curve: Curve = "spline", most: int = 8, folds: Folds = 10, seed: int = 0
) -> Flexibility:
    """The curve takes the place of all that the model makes of the predictor alone. It stops where the data do."""
    one_of("curve", curve, _CALLS)
    if most not in range(2, limits.POLYNOMIAL_DEGREE + 1):
        raise ModelError(f"most= must be a whole number from 2 to {limits.POLYNOMIAL_DEGREE}, not {most!r}.")
    predictors = Predictors.of(fit)
    name = predictors.number(predictor)
    old = [variable for variable in predictors.variables(name) if variable.columns == (name,)]
    if not old:
        raise ModelError(f"'{name}' enters this model only together with other columns, so it has no curve of its own.")
    line, specs, errors = _line(name, old), [], []
    for size in range(1, int(most) + 1):
        checkpoint((size - 1) / most)
        new = written(_CALLS[curve].format(as_text(line.expr), size)) if size > 1 else line
        spec = fit.spec.with_terms(tuple(new if v in old else v for v in term) for term in fit.formula.terms)
        try:
            bent = fit.refit(spec.classical(), fit.table.scratch())
            errors.append((training_errors(bent).rmse, held_out_errors(bent, folds, seed).rmse))
        except ModelError:
            if size <= 2:
                raise
            break
        specs.append(spec.edited_from(fit.spec))
    training, validated = np.array(errors).T
    return Flexibility(
        name, curve, fit.response.label, folds, np.arange(len(specs)) + 1, training, validated, tuple(specs)
    )


def _line(name: str, variables: list[Variable]) -> Variable:
    """What the curve is a curve in: log(x) stays log(x), and a basis gives way to its operand."""
    [first, *others] = variables
    if others or first.expr.op in ("column", "^"):
        return plain(name)
    return variable_of(first.expr.args[0]) if first.is_basis else first
