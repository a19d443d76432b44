"""The parallel-slopes question: the three models behind an ANCOVA plot, and the F test between the last two."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lmwidgets.data.column import Labels
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, Variable, columns_in, plain


@dataclass(frozen=True)
class SlopeModels:
    """The model with no covariate, with one slope for all levels, and with a slope for each. Other terms stay."""

    covariate: str
    factor: str
    means_only: Spec
    parallel: Spec
    separate: Spec


@dataclass(frozen=True)
class EqualSlopes:
    f: float
    df: int
    df_resid: float
    p_value: float
    n: int
    models: SlopeModels
    reason: str = ""  # why there is no test


def slope_models(fit: Fit, covariate: str, factor: str) -> SlopeModels:
    """Either column may be out of the model at present. The Specs differ from the fit's only in their terms."""
    predictors = Predictors.of(fit)
    x, curve = _column(fit, covariate), []
    name = _column(fit, factor)
    if x in predictors.names:
        curve = [v for v in predictors.variables(predictors.number(x)) if v.columns == (x,)]
    elif isinstance(fit.table[x], Labels):
        raise ModelError(f"'{x}' is a factor, but a numeric covariate is needed here.")
    if name in predictors.names:
        group = predictors.group(name).variable
    elif isinstance(fit.table[name], Labels):
        group = plain(name)
    else:
        raise ModelError(f"'{name}' is numeric. To compare slopes between its values, add factor({name}) to the model.")
    curve = curve or [plain(x)]
    common: list[Term] = []
    differing: list[Term] = []
    for term in fit.formula.terms:
        if {x, name} <= set(columns_in([term])):
            differing.append(term)
            common += filter(None, [_without(term, name)])
        else:
            common.append(term)
    common += [*((variable,) for variable in curve), (group,)]
    return SlopeModels(
        x,
        name,
        means_only=fit.spec.with_terms(term for term in common if x not in columns_in([term])),
        parallel=fit.spec.with_terms(common),
        separate=fit.spec.with_terms([*common, *differing, *((variable, group) for variable in curve)]),
    )


def _column(fit: Fit, given: str) -> str:
    try:
        return Predictors.of(fit).name(given)
    except ModelError:
        name = fit.table.require(given)
    if name in fit.response.columns:
        raise ModelError(f"'{name}' is the response. Name a predictor.")
    return name


def _without(term: Term, name: str) -> tuple[Variable, ...]:
    return tuple(variable for variable in term if name not in variable.columns)


def equal_slopes(fit: Fit, covariate: str, factor: str) -> EqualSlopes:
    """Tests together every term that lets the covariate's effect depend on the factor, in the model that has them."""
    models = slope_models(fit, covariate, factor)
    full = fit if models.separate == fit.spec else fit.refit(models.separate)
    is_tested = np.zeros(full.design.width, dtype=bool)
    for block in full.design.terms:
        is_tested[block.span] = {models.covariate, models.factor} <= set(columns_in([block.term]))
    test = full.wald(full.decomposition.added_by(np.flatnonzero(is_tested)))
    return EqualSlopes(test.f, test.df, test.df_resid, test.p_value, full.n, models, test.reason)
