"""A model as a statsmodels result. This module loads statsmodels, so import it only where it is used."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import patsy
from scipy import stats
from statsmodels.base.wrapper import populate_wrapper
from statsmodels.regression import linear_model
from statsmodels.stats.contrast import ContrastResults

from lmwidgets import limits
from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.export.patsy_design import design_info
from lmwidgets.fit.clusters import cluster_codes
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import memoized_property
from lmwidgets.stats.coefficients import coefficient_estimates, covariance, row_index

_DESIGN = ("design_info", "model_spec")  # what statsmodels calls it before and from version 0.15


def to_statsmodels(fit: Fit) -> Any:
    if fit.formula.random:
        raise ModelError(
            "statsmodels' MixedLM cannot hold this model's tests, since it lacks Satterthwaite's degrees of freedom. "
            "code('python') gives a script that fits the model there."
        )
    if not fit.rank:
        raise ModelError("No coefficient of this model can be estimated, so statsmodels cannot hold it.")
    _check_size(fit)
    if not fit.spec.is_least_squares:
        from lmwidgets.export.statsmodels_glm import glm_result  # which builds on this module

        return glm_result(fit)
    model = _model(fit)
    results = _Results(model) if fit.spec.weights else _OLSResults(model)
    wrapper = _Wrapper(results)
    wrapper._fit = fit
    return wrapper


def _check_size(fit: Fit) -> None:
    # With weights, statsmodels holds the matrix a second time, multiplied by their roots.
    most = limits.MATRIX_ELEMENTS // 2 if fit.spec.weights else limits.MATRIX_ELEMENTS
    if fit.n * fit.rank > most:
        raise ModelError(
            f"statsmodels would hold a model matrix of {fit.n:,} × {fit.rank:,} values, above the limit of {most:,}"
            f"{' with weights' if fit.spec.weights else ''}. Use a subset of the rows, or this model's own methods."
        )


class _Solved:
    """What a statsmodels model has after from_formula() and fit(), but from our evaluator and our decomposition.

    Its own pseudo-inverse loses rank on badly scaled columns.
    """

    source: Fit
    wexog: Floats
    _pseudo_inverse: Floats | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # statsmodels' own way to unpickle a model runs the formula as Python.
        return _model, (self.source,)

    @property
    def pinv_wexog(self) -> Floats:
        """As large as the model matrix, and needed only for influence and other covariances."""
        if self._pseudo_inverse is None:
            inverse = self.source.decomposition.inverse
            self._pseudo_inverse = np.empty(self.wexog.shape[::-1])
            for start in range(0, self.source.n, self.source.chunk):
                rows = slice(start, start + self.source.chunk)
                self._pseudo_inverse[:, rows] = inverse @ (self.wexog[rows] @ inverse).T
        return self._pseudo_inverse

    @pinv_wexog.setter
    def pinv_wexog(self, value: Floats | None) -> None:
        self._pseudo_inverse = value


# A summary prints the name of its model's class.
class OLS(_Solved, linear_model.OLS): ...


class WLS(_Solved, linear_model.WLS): ...


def model_matrix(fit: Fit) -> pd.DataFrame:
    """Without the aliased columns."""
    kept = fit.decomposition.kept
    matrix = fit.sample.gather(lambda chunk: fit.design.matrix(chunk)[kept], fit.chunk)
    return pd.DataFrame(matrix.T, row_index(fit), [fit.design.names[column] for column in kept], copy=False)


def _model(fit: Fit) -> Any:
    rows, exog = fit.sample.rows(), model_matrix(fit)
    # Least squares in statsmodels has no offset, so it gets a model of the response less the offset.
    formula = replace(fit.formula, response=fit.formula.response_less_offset, offsets=())
    endog = pd.Series(rows.values(formula.response), exog.index, name=formula.response.label, copy=True)
    model: Any
    if fit.spec.weights:
        model = WLS(endog, exog, weights=rows.weights, hasconst=fit.formula.intercept)
    else:
        model = OLS(endog, exog, hasconst=fit.formula.intercept)
    model.source, model.rank = fit, fit.rank
    model.normalized_cov_params = fit.decomposition.inverse @ fit.decomposition.inverse.T
    attach_formula(model, fit, formula.text)
    return model


def attach_formula(model: Any, fit: Fit, formula: str) -> None:
    """What from_formula() would have left in the model."""
    model.formula = formula
    names = dict.fromkeys([*fit.formula.columns, *filter(None, (fit.spec.weights, fit.spec.cluster))])
    model.data.frame = fit.table.frame(list(names), fit.sample.rows().index)
    design = design_info(fit)
    for attribute in _DESIGN:
        setattr(model.data, attribute, design)


class _Results(linear_model.RegressionResults):
    """With our covariance. statsmodels knows one df for all tests and no withheld error, so robust tests are ours.

    get_robustcov_results makes others of this class, on which statsmodels' own rules hold.
    """

    def __init__(self, model: Any, *others: Any, **options: Any) -> None:
        self._source: Fit = model.source
        self._has_our_tests = self._source.is_robust and not others
        if others:
            super().__init__(model, *others, **options)
            return
        fit, kept = self._source, self._source.decomposition.kept
        super().__init__(model, fit.coefficients[kept], model.normalized_cov_params, use_t=True)
        if fit.is_robust:
            self.cov_type = "cluster" if fit.spec.cluster else fit.spec.cov
            self.cov_params_default = covariance(fit).to_numpy()[np.ix_(kept, kept)]
            self.cov_kwds = {"use_t": True, "description": f"Standard errors are of type {fit.spec.cov}."}
        if fit.spec.cluster:
            self.cov_kwds["groups"] = cluster_codes(fit)
            self.cov_kwds["description"] = f"Standard errors are clustered by {fit.spec.cluster} ({fit.spec.cov})."
            self.df_resid_inference = np.fmin.reduce(self._coefficient_df)

    @memoized_property
    def _coefficient_df(self) -> Floats:
        fit = self._source
        return np.broadcast_to(coefficient_estimates(fit).df, fit.design.width)[fit.decomposition.kept]

    def _widened(self, combinations: Any) -> Floats:
        """With zeros for the aliased coefficients, which statsmodels does not have."""
        combinations = np.atleast_2d(combinations)
        widened = np.zeros((len(combinations), self._source.design.width))
        widened[:, self._source.decomposition.kept] = combinations
        return widened

    @memoized_property
    def eigenvals(self) -> Floats:
        decomposition = self._source.decomposition
        return np.linalg.svd(decomposition.r[:, decomposition.kept], compute_uv=False) ** 2

    @property
    def f_pvalue(self) -> float:
        if not self._has_our_tests or not self.df_model:
            return super().f_pvalue
        return float(self.f_test(np.eye(len(self.params))[self.k_constant :]).pvalue)

    @property
    def pvalues(self) -> Floats:
        if not self._has_our_tests:
            return super().pvalues
        return 2 * stats.t.sf(np.abs(self.tvalues), self._coefficient_df)

    def conf_int(self, alpha: float = 0.05, **options: Any) -> Floats:
        if not self._has_our_tests:
            return super().conf_int(alpha, **options)
        margin = stats.t.isf(alpha / 2, self._coefficient_df) * self.bse
        return np.column_stack([self.params - margin, self.params + margin])[options.get("cols") or slice(None)]

    def t_test(self, r_matrix: Any, cov_p: Any = None, use_t: bool | None = None) -> Any:
        test = super().t_test(r_matrix, cov_p=cov_p, use_t=use_t)
        if not self._is_our_covariance(cov_p):
            return test
        combinations = self._widened(self._constraints(r_matrix).coefs)
        constants = self._constraints(r_matrix).constants.ravel()
        estimates = {"effect": test.effect, "sd": self._source.std_error(combinations)}
        statistic = (test.effect - constants) / estimates["sd"]
        if use_t is False:
            return ContrastResults(statistic=statistic, distribution="norm", **estimates)
        return ContrastResults(t=statistic, df_denom=self._source.df(combinations), **estimates)

    def wald_test(
        self, r_matrix: Any, cov_p: Any = None, invcov: Any = None, use_f: bool | None = None, **options: Any
    ) -> Any:
        if not self._is_our_covariance(cov_p) or invcov is not None or use_f is False:
            return super().wald_test(r_matrix, cov_p=cov_p, invcov=invcov, use_f=use_f, **options)
        constraints = self._constraints(r_matrix)
        test = self._source.joint_test(self._widened(constraints.coefs), constraints.constants.ravel())
        return ContrastResults(F=test.f, df_denom=test.df_resid, df_num=test.df)

    def get_prediction(self, exog: Any = None, transform: bool = True, *others: Any, **options: Any) -> Any:
        prediction = super().get_prediction(exog, transform, *others, **options)
        if not self._has_our_tests:
            return prediction
        if exog is None:
            exog = self.model.exog
        elif transform:
            [exog] = patsy.build_design_matrices([self.model.data.model_spec], exog)
        combinations = self._widened(exog)
        prediction.var_pred = self._source.std_error(combinations) ** 2
        prediction.df = self._source.df(combinations)
        prediction.dist_args = (prediction.df,)
        return prediction

    def _is_our_covariance(self, given: Any) -> bool:
        """anova_lm hands a result its own covariance."""
        return self._has_our_tests and (given is None or np.array_equal(given, self.cov_params(), equal_nan=True))

    def _constraints(self, r_matrix: Any) -> Any:
        return self.model.data.model_spec.linear_constraint(r_matrix)


class _OLSResults(_Results, linear_model.OLSResults): ...


class _Wrapper(linear_model.RegressionResultsWrapper):
    """Labels the results. It knows its Fit, so that it comes back with its codings and lost rows."""

    _fit: Fit


populate_wrapper(_Wrapper, _Results)
