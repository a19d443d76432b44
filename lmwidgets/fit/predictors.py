"""The model as a function of the frame's columns: rows of the model matrix at chosen values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.data.column import Column, Labels, Numbers, label_of
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows, Spread
from lmwidgets.spec.terms import Variable, columns_in, plain


class Predictors:
    """Each column on the right of the formula is either a factor or a number, whatever is made of it."""

    def __init__(self, fit: Fit) -> None:
        self.design, self.sample, self.formula = fit.design, fit.sample, fit.formula
        self.names = columns_in(fit.formula.terms)
        own = {factor.variable.column: factor for factor in reversed(fit.design.factors.values())}
        self.factors: dict[str, Factor] = {}
        for name in self.names:
            if name in own:
                self.factors[name] = own[name]
            elif levels := fit.sample.levels(plain(name)):
                self.factors[name] = Factor.arrange(plain(name), levels, fit.spec.settings(name))
        self.numbers = [name for name in self.names if name not in self.factors]
        # Factors that also enter through an expression, such as I(g == 'a'), cannot simply be averaged.
        inside = {name for v in fit.formula.variables if not self._is_own(v) for name in v.columns}
        self._entangled = [name for name in self.factors if name in inside]

    @staticmethod
    def of(fit: Fit) -> Predictors:
        return fit.once(Predictors, lambda: Predictors(fit))

    def _is_own(self, variable: Variable) -> bool:
        return variable.column in self.factors and self.factors[variable.column].variable == variable

    def name(self, given: object) -> str:
        """The column that a user means by its name or by a variable made of it."""
        given = label_of(given)
        if given in self.names:
            return given
        for variable in self.formula.variables:
            if given in (variable.label, variable.text) and len(variable.columns) == 1:
                return variable.columns[0]
        raise unknown("predictor", given, self.names, " in the model")

    def factor(self, given: object) -> Factor:
        name = self.name(given)
        if name not in self.factors:
            raise ModelError(f"'{name}' is numeric in this model. To compare its values, write factor({name}).")
        return self.factors[name]

    def number(self, given: object) -> str:
        name = self.name(given)
        if name in self.factors:
            raise ModelError(f"'{name}' is a factor in this model, but a numeric predictor is needed here.")
        return name

    def spread(self, name: str) -> Spread:
        return self.sample.spread(name)

    def variables(self, name: str) -> list[Variable]:
        return [variable for variable in self.formula.variables if name in variable.columns]

    def partners(self, name: str) -> list[str]:
        """The columns that share a term with this one."""
        shared = [term for term in self.formula.terms if any(name in variable.columns for variable in term)]
        return [other for other in columns_in(shared) if other != name]

    def is_straight(self, name: str) -> bool:
        """Whether the fit is a straight line in this column."""
        variables = self.variables(name)
        inner = variables[0].expr.args[0] if variables[0].expr.op in ("scale", "center") else variables[0].expr
        return len(variables) == 1 and inner.op == "column"

    def at(self, settings: Mapping[str, Any]) -> Floats:
        """Rows of the model matrix.

        A number is set to a value or to an array of them, and is otherwise at its mean. A factor is set to an integer
        array of levels or to a float array of weights on its levels, and is otherwise averaged with equal weights.
        """
        numbers = {name: np.asarray(settings[name], float) for name in self.numbers if name in settings}
        mixtures = {name: _mixture(factor, settings.get(name)) for name, factor in self.factors.items()}
        count = max([1, *(values.size for values in numbers.values()), *map(len, mixtures.values())])
        source: dict[str, Column] = {}
        for name in self.numbers:
            values = numbers[name] if name in numbers else self.spread(name).mean
            column = self.sample.table[name]
            assert isinstance(column, Numbers)
            source[name] = replace(column, stored=np.full(count, values))
        by_variable = {self.factors[name].variable: weights for name, weights in mixtures.items()}
        result: Any = 0.0
        for levels in product(*(range(len(self.factors[name].levels)) for name in self._entangled)):
            share = np.ones(1)
            for name, level in zip(self._entangled, levels, strict=True):
                factor = self.factors[name]
                codes = np.full(count, factor.first_member[level])
                source[name] = Labels(name, codes, factor.source.labels, factor.source.numbers)
                by_variable[factor.variable] = _mixture(factor, level)
                share = share * mixtures[name][:, level]
            with np.errstate(invalid="ignore"):
                result = result + self.design.matrix(Rows(self.sample, source, slice(None), count), by_variable) * share
        return np.where(np.isfinite(result), result, np.nan).T


def _mixture(factor: Factor, setting: Any) -> Floats:
    count = len(factor.levels)
    if setting is None:
        return np.full((1, count), 1 / count)
    setting = np.asarray(setting)
    return (
        np.atleast_2d(setting)
        if setting.dtype.kind == "f"
        else np.equal(setting.reshape(-1, 1), np.arange(count)) * 1.0
    )
