"""A model as a statsmodels result. This module loads statsmodels, so import it only where it is used."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy
from statsmodels.base.data import PandasData
from statsmodels.regression.linear_model import OLS, WLS, OLSResults, RegressionResults, RegressionResultsWrapper

from lmwidgets.arrays import Floats
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Block, Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.robust import cluster_codes
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.coefficients import design_matrix

_DESIGN = ("design_info", "model_spec")  # what statsmodels calls it before and from version 0.15


class _Result(RegressionResultsWrapper):
    """Knows its Fit, so that it comes back with its codings and lost rows."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_fit"}


class _Data(PandasData):
    def __getstate__(self) -> dict[str, Any]:
        # On unpickling, statsmodels would rebuild the design by running the formula as Python.
        return {name: value for name, value in self.__dict__.items() if name not in _DESIGN}


@dataclass(frozen=True)
class _Evaluated:
    """What patsy calls a factor: one column of values, which our evaluator computes in place of Python's."""

    sample: Sample
    variable: Variable
    factor: Factor | None
    column: int = 0
    origin = None

    def name(self) -> str:
        return self.variable.label

    def eval(self, state: object, data: Any) -> Any:
        if not isinstance(data, pd.DataFrame):
            data = pd.DataFrame(data, index=None if any(np.ndim(data[name]) for name in data) else [0])
        rows = Rows(self.sample, Table(data), slice(None), len(data))
        if not self.factor:
            return pd.Series(np.atleast_2d(rows.values(self.variable))[self.column], data.index)
        return pd.Series(pd.Categorical.from_codes(self.factor.of(rows), self.factor.levels), data.index)


class _Term(patsy.Term):
    def __init__(self, label: str, factors: list[_Evaluated]) -> None:
        super().__init__(factors)
        self._label = label

    def name(self) -> str:
        return self._label


def to_statsmodels(fit: Fit) -> Any:
    if not fit.rank:
        raise ModelError("No coefficient of this model can be estimated, so statsmodels cannot hold it.")
    spec, rows, kept, inverse = fit.spec, fit.sample.rows(), fit.solution.kept, fit.solution.inverse
    exog = design_matrix(fit).iloc[:, kept]
    endog = pd.Series(fit.observed(rows), exog.index, name=fit.response.label, copy=True)
    if spec.weights:
        model = WLS(endog, exog, weights=rows.weights, hasconst=fit.formula.intercept)
    else:
        model = OLS(endog, exog, hasconst=fit.formula.intercept)
    # What model.fit() would set, from our solution: its pseudo-inverse loses rank on badly scaled columns.
    model.rank, model.pinv_wexog = fit.rank, inverse @ (model.wexog @ inverse).T
    model.normalized_cov_params = inverse @ inverse.T
    model.wexog_singular_values = np.linalg.svd(fit.solution.r[:, kept], compute_uv=False)
    _attach_formula(model, fit)
    kind = RegressionResults if spec.weights else OLSResults
    with np.errstate(divide="ignore", invalid="ignore"):
        results = kind(model, fit.beta[kept], model.normalized_cov_params, use_t=True, **_covariance(fit))
    if fit.is_robust:
        results.cov_params_default = fit.root[kept] @ fit.root[kept].T
    result = _Result(results)
    result._fit = fit
    return result


def _covariance(fit: Fit) -> dict[str, Any]:
    if not fit.spec.cluster:
        return {"cov_type": fit.spec.cov} if fit.is_robust else {}
    return {"cov_type": "cluster", "cov_kwds": {"groups": cluster_codes(fit), "df_correction": False}}


def _attach_formula(model: Any, fit: Fit) -> None:
    """Gives the model what from_formula would, without the text ever reaching a formula engine."""
    names = dict.fromkeys([*fit.formula.columns, *filter(None, (fit.spec.weights, fit.spec.cluster))])
    model.formula = fit.formula.text
    model.data.__class__ = _Data
    model.data.frame = fit.table.frame(list(names), fit.sample.rows().index)
    design = _design_info(fit)
    for attribute in _DESIGN:
        setattr(model.data, attribute, design)


def _design_info(fit: Fit) -> Any:
    """Each column is a subterm of its own, so that the aliased ones can be left out."""
    terms: OrderedDict[_Term, list[Any]] = OrderedDict()
    infos, taken = {}, set(fit.design.names)
    for block in fit.design.blocks:
        columns = [column for column in block.columns if not np.isnan(fit.estimates[column])]
        if not columns:
            continue
        factors = [_evaluated(fit, part, at) for part in block.parts for at in range(1 if part.factor else part.width)]
        for each in factors:
            if each.factor:
                infos[each] = patsy.FactorInfo(each, "categorical", {}, categories=each.factor.levels)
            else:
                infos[each] = patsy.FactorInfo(each, "numerical", {}, num_columns=1)
        matrices = {part: part.matrix for part in block.parts if part.factor}
        # A column may itself be called "Intercept" or "log(x)", and patsy lets a name stand for only one thing.
        label, own = block.label, fit.design.names[columns[0]] if len(columns) == 1 else None
        while label in taken and label != own:
            label += "′"
        taken.add(label)
        terms[_Term(label, factors)] = [_subterm(fit, block, column, matrices) for column in columns]
    return patsy.DesignInfo([fit.design.names[column] for column in fit.solution.kept], infos, terms)


def _evaluated(fit: Fit, part: Part, column: int) -> _Evaluated:
    return _Evaluated(fit.sample, part.variable, part.factor, 0 if part.factor else column)


def _subterm(fit: Fit, block: Block, column: int, matrices: dict[Part, Floats]) -> Any:
    chosen = [
        (part, at, _evaluated(fit, part, at)) for part, at in zip(block.parts, block.positions(column), strict=True)
    ]
    codings = {each: patsy.ContrastMatrix(matrices[part][:, [at]], [""]) for part, at, each in chosen if part.factor}
    return patsy.SubtermInfo([each for _, _, each in chosen], codings, 1)
