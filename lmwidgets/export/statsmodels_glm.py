"""A generalised linear model as a statsmodels result. This module loads statsmodels, so import it only where used."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.base.wrapper import populate_wrapper
from statsmodels.genmod import families, generalized_linear_model
from statsmodels.tools.sm_exceptions import DomainWarning

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.export.generalized import family_to_export
from lmwidgets.export.statsmodels_result import attach_formula, model_matrix
from lmwidgets.fit.fit import Fit
from lmwidgets.generalized.families.negative_binomial import NegativeBinomial
from lmwidgets.generalized.fit import Generalized, as_generalized
from lmwidgets.stats.coefficients import coefficient_estimates, covariance


def glm_result(source: Fit) -> Any:
    fit = as_generalized(source, "A GLM result")
    if fit.separation:
        raise ModelError(
            "Separation leaves this model with infinite coefficients, which statsmodels cannot hold. "
            "Use firth=True for a logistic model, or merge the levels that the notes name."
        )
    wrapper = _Wrapper(_Results(_model(fit)))
    wrapper._fit = fit
    return wrapper


class GLM(generalized_linear_model.GLM):
    """A summary prints the name of its model's class."""

    source: Generalized

    def __reduce__(self) -> tuple[Any, ...]:
        # statsmodels' own way to unpickle a model runs the formula as Python.
        return _model, (self.source,)


def _model(fit: Generalized) -> GLM:
    rows, exog, ours = fit.sample.rows(), model_matrix(fit), family_to_export(fit)
    endog = pd.Series(fit.observed(rows), exog.index, name=fit.outcome, copy=True)
    shape = {"alpha": 1 / ours.theta} if isinstance(ours, NegativeBinomial) else {}
    family = getattr(families, ours.in_statsmodels)(getattr(families.links, fit.link.in_statsmodels)(), **shape)
    offset = fit.offset(rows) if fit.formula.offsets else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DomainWarning)  # that an inverse link could give negative means; ours does not
        model = GLM(endog, exog, family, offset, var_weights=fit.prior_weights(rows), hasconst=fit.formula.intercept)
    model.source, model.df_model, model.df_resid = fit, fit.rank - 1, fit.df_resid
    model.mu, model.scale = fit.fitted(rows), fit.dispersion if ours.estimates_dispersion else 1.0
    model.scaletype = "X2" if ours.estimates_dispersion else None
    attach_formula(model, fit, fit.formula.text)
    return model


class _Results(generalized_linear_model.GLMResults):
    """With our covariance. statsmodels knows one df for all tests, so the coefficients' own are ours."""

    def __init__(self, model: GLM) -> None:
        fit, kept, inverse = model.source, model.source.decomposition.kept, model.source.decomposition.inverse
        self._coefficient_df = np.broadcast_to(coefficient_estimates(fit).df, fit.design.width)[kept]
        use_t = not np.isinf(self._coefficient_df).any()
        super().__init__(model, fit.coefficients[kept], inverse @ inverse.T, model.scale, use_t=use_t)
        self.method, self.converged = "Firth" if fit.spec.firth else "Newton", True
        self.fit_history = {"iteration": 0}
        if fit.is_robust:
            self.cov_type = "cluster" if fit.spec.cluster else fit.spec.cov
            self.cov_params_default = covariance(fit).to_numpy()[np.ix_(kept, kept)]
            self.cov_kwds = {"use_t": use_t, "description": f"Standard errors are of type {fit.spec.cov}."}
        if fit.spec.cluster:
            self.df_resid_inference = np.fmin.reduce(self._coefficient_df)

    @property
    def pvalues(self) -> Floats:
        return 2 * stats.t.sf(np.abs(self.tvalues), self._coefficient_df)

    def conf_int(self, alpha: float = 0.05, **options: Any) -> Floats:
        margin = stats.t.isf(alpha / 2, self._coefficient_df) * self.bse
        return np.column_stack([self.params - margin, self.params + margin])[options.get("cols") or slice(None)]


class _Wrapper(generalized_linear_model.GLMResultsWrapper):
    """It knows its Fit, so that it comes back with its codings and lost rows."""

    _fit: Fit


populate_wrapper(_Wrapper, _Results)
