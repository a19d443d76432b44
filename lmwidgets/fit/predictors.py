"""The model as a function of the frame's columns: rows of the model matrix at chosen values."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Column, Labels, Numbers, label_of
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.averaging import Averaging, too_many_to_average
from lmwidgets.fit.design import Block, Factor, cross
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.nesting import Outers, find_outers
from lmwidgets.fit.sample import Rows, Spread
from lmwidgets.fit.separated import Separated
from lmwidgets.fit.two_values import TwoValues, two_values
from lmwidgets.memo import memoized_property
from lmwidgets.spec.expression import Expr
from lmwidgets.spec.functions import function_of
from lmwidgets.spec.terms import Variable, columns_in, plain
from lmwidgets.work import checkpoint

_MOST_COMBINATIONS = 10_000  # that one term is evaluated at, one by one; emmeans' limit for a whole grid


class Predictors:
    """Each column on the right of the formula is either a factor or a number, whatever is made of it.

    For means and slopes they divide differently, into `groups` and `covariates`: a number with two values is a group.
    """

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
        inside = {name for v in fit.formula.variables if not self.is_own(v) for name in v.columns}
        self.entangled = [name for name in self.factors if name in inside]
        self._separated = Separated(fit, self.groups, self.covariates) if fit.has_infinite_estimates else None

    @staticmethod
    def of(fit: Fit) -> Predictors:
        return fit.once(Predictors, lambda: Predictors(fit))

    @memoized_property
    def two_valued(self) -> dict[str, TwoValues]:
        return {name: factor for name in self.numbers if (factor := two_values(self.sample, name))}

    @memoized_property
    def groups(self) -> dict[str, Factor]:
        """The factors and the numbers with two values, in the formula's order."""
        both: dict[str, Factor] = {**self.factors, **self.two_valued}
        return {name: both[name] for name in self.names if name in both}

    @memoized_property
    def covariates(self) -> list[str]:
        return [name for name in self.numbers if name not in self.two_valued]

    @memoized_property
    def outers(self) -> Outers:
        """For each of the groups that is nested, those that it lies within."""
        return find_outers(self.sample, self.formula.terms, self.groups)

    @memoized_property
    def equal_weights(self) -> Averaging:
        return Averaging(self.sample, self.groups, self.outers)

    def left_out(self, settled: Collection[str | None]) -> dict[str, list[int]]:
        """The levels that separation takes out of an average over all of the groups but these."""
        return self._separated.left_out(self.groups.keys() - set(settled)) if self._separated else {}

    def centre(self, name: str) -> float:
        """Where a number is held by default: at its mean, unless separation leaves the fit finite at one value only."""
        finite_at = self._separated.finite_at if self._separated else {}
        return finite_at.get(name, self.spread(name).mean)

    def is_own(self, variable: Variable) -> bool:
        """Whether a variable is one of the factors itself, and not something made of it."""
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

    def name_to_set(self, given: object) -> str:
        """The same, for a key of at=. Its value is in the column's units, which a key such as log(x) would belie."""
        name = self.name(given)
        is_only_recoded = all(variable.column == name for variable in self.variables(name))
        if label_of(given) != name and not is_only_recoded:
            raise ModelError(f"at= sets columns, not {label_of(given)}. Give a value of '{name}', in its own units.")
        return name

    def factor(self, given: object) -> Factor:
        name = self.name(given)
        if name not in self.factors:
            raise ModelError(f"'{name}' is numeric in this model. To compare its values, write factor({name}).")
        return self.factors[name]

    def group(self, given: object) -> Factor:
        return self.groups.get(self.name(given)) or self.factor(given)

    def setting(self, name: str, level: Any) -> Any:
        """What `at` takes for a level of a group, or for an array of its levels."""
        return self.two_valued[name].values[level] if name in self.two_valued else level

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
        expr = variables[0].expr
        while _only_rescales(expr):
            expr = expr.args[0]
        return len(variables) == 1 and expr.op == "column"

    def levels_in(self, settings: Mapping[str, Any]) -> dict[str, Ints]:
        """The levels that `settings` give to the groups that nesting concerns."""
        levels = {}
        for name in self.equal_weights.nest_of.keys() & settings.keys():
            setting = np.atleast_1d(settings[name])
            if name in self.two_valued:
                levels[name] = (setting > self.two_valued[name].values.mean()).astype(np.intp)
            elif setting.dtype.kind != "f":
                levels[name] = setting
        return dict(sorted(levels.items()))

    def at(self, settings: Mapping[str, Any], averaging: Averaging | None = None) -> Floats:
        """Rows of the model matrix; NaN where a term is undefined, or a nested level is outside its outer one.

        A number is set to a value or to an array of them. A factor is set to an integer array of levels or to a float
        array of weights on its levels. A covariate that is not set is at its centre, and such a group is averaged over.
        """
        averaging, given = (averaging or self.equal_weights).without(self.left_out(settings)), self.levels_in(settings)
        numbers = {
            name: np.asarray(settings[name] if name in settings else self.centre(name), float) for name in self.numbers
        }
        mixtures = {name: _mixture(factor, settings[name]) for name, factor in self.factors.items() if name in settings}
        count = max([1, *(values.size for values in numbers.values()), *map(len, mixtures.values())])
        averaged = self.groups.keys() - settings.keys()
        mixtures |= {name: averaging.own_shares(name, given) for name in averaged}
        numbers |= {name: mixtures[name] @ self.two_valued[name].values for name in averaged if name in numbers}
        point = _Point(self, numbers, mixtures, count)
        # Weights on the levels of a factor that is inside an expression are taken level by level too.
        mixed = [name for name in self.entangled if name in settings and np.asarray(settings[name]).dtype.kind == "f"]
        matrix = np.ones((self.design.width, count))
        with np.errstate(invalid="ignore"):
            for block in self.design.terms:
                names = self.taken_cell_by_cell(block, averaged, averaging)
                weighted = [name for name in mixed if name in columns_in([block.term])]
                matrix[block.span] = _over_mixtures(point, block, weighted, names, averaging, given)
        return np.where(np.isfinite(matrix) & averaging.exists(given), matrix, np.nan).T

    def taken_cell_by_cell(self, block: Block, averaged: set[str], averaging: Averaging) -> tuple[str, ...]:
        """A term's averaged groups, if the average of the term is not simply the term at their averages."""
        involved = [variable for variable in block.term if not averaged.isdisjoint(variable.columns)]
        uses = [name for variable in involved for name in variable.columns if name in averaged]
        is_linear = all(self.is_own(v) or (self._is_numeric(v) and _is_linear(v.expr)) for v in involved)
        is_product = len(involved) < 2 or (len(set(uses)) == len(uses) and averaging.are_independent(uses))
        return () if is_linear and is_product else tuple(dict.fromkeys(uses))

    def _is_numeric(self, variable: Variable) -> bool:
        return self.factors.keys().isdisjoint(variable.columns)


class _Point:
    """Values of the numbers and weights on the factors' levels, for `count` rows."""

    def __init__(
        self, predictors: Predictors, numbers: Mapping[str, Floats], mixtures: Mapping[str, Floats], count: int
    ) -> None:
        self.predictors, self.numbers, self.mixtures, self.count = predictors, numbers, mixtures, count

    def __getitem__(self, name: str) -> Column:
        if factor := self.predictors.factors.get(name):
            codes = np.full(self.count, factor.first_member[self.mixtures[name].argmax(axis=1)])
            return Labels(name, codes, factor.source.labels, factor.source.numbers)
        column = self.predictors.sample.table[name]
        assert isinstance(column, Numbers)
        return replace(column, stored=np.full(self.count, self.numbers[name]))

    def at_levels(self, levels: Mapping[str, Any]) -> _Point:
        """With some groups at one level each, or at weights on their levels."""
        numbers, mixtures = dict(self.numbers), dict(self.mixtures)
        for name, level in levels.items():
            if name in numbers:
                numbers[name] = self.predictors.setting(name, level)
            else:
                mixtures[name] = _mixture(self.predictors.factors[name], level)
        return _Point(self.predictors, numbers, mixtures, self.count)

    def columns_of(self, block: Block) -> Floats:
        predictors = self.predictors
        rows = Rows(predictors.sample, self, slice(None), self.count)
        own = {v: self.mixtures[v.columns[0]] for v in block.term if predictors.is_own(v)}
        return cross([predictors.design.part_values(part, rows, own) for part in block.parts])


def _over_mixtures(
    point: _Point,
    block: Block,
    weighted: list[str],
    averaged: tuple[str, ...],
    averaging: Averaging,
    given: Mapping[str, Ints],
) -> Any:
    """A term's columns, over the point's own weights for `weighted` and the joint shares of `averaged`."""
    if not weighted:
        return _over_cells(point, block, averaged, averaging, given) if averaged else point.columns_of(block)
    name, *others = weighted
    return sum(
        shares * _over_mixtures(point.at_levels({name: level}), block, others, averaged, averaging, given)
        for level, shares in enumerate(point.mixtures[name].T)
    )


def _over_cells(
    point: _Point, block: Block, names: tuple[str, ...], averaging: Averaging, given: Mapping[str, Ints]
) -> Any:
    predictors = point.predictors
    # A term is linear in the weights of a plain factor, so the largest of those needs no loop.
    plain_factors = [name for name in names if name in predictors.factors and name not in predictors.entangled]
    largest = max(plain_factors, key=lambda name: len(predictors.factors[name].levels), default=None)
    looped = [name for name in names if name != largest]
    joint = averaging.shares((*looped, largest) if largest else names, given)
    cells, cell_of = np.unique(joint.cells[:, : len(looped)], axis=0, return_inverse=True)
    if len(cells) > _MOST_COMBINATIONS:
        raise too_many_to_average(looped)
    total: Any = 0.0
    for position, cell in enumerate(cells):
        checkpoint()
        levels: dict[str, Any] = dict(zip(looped, cell, strict=True))
        own = cell_of.ravel() == position
        if largest:
            levels[largest] = np.zeros((len(joint.shares), len(predictors.factors[largest].levels)))
            levels[largest][:, joint.cells[own, -1]] = joint.shares[:, own]
            total = total + point.at_levels(levels).columns_of(block)
        else:
            total = total + point.at_levels(levels).columns_of(block) * joint.shares[:, own.argmax()]
    return total


def _only_rescales(expr: Expr) -> bool:
    function = function_of(expr)
    return function is not None and function.is_linear


def _is_linear(expr: Expr) -> bool:
    """Whether an expression is a weighted sum of columns, as a score that adds up many items is."""
    waiting = [expr]
    while waiting:
        expr = waiting.pop()
        varying = [arg for arg in expr.args if arg.op != "number"]
        is_scaled = (expr.op == "*" and len(varying) < 2) or (expr.op == "/" and expr.args[1].op == "number")
        if not (is_scaled or _only_rescales(expr) or expr.op in ("column", "number", "+", "-", "neg")):
            return False
        waiting += varying
    return True


def _mixture(factor: Factor, setting: Any) -> Floats:
    setting = np.asarray(setting)
    if setting.dtype.kind == "f":
        return np.atleast_2d(setting)
    return np.equal(setting.reshape(-1, 1), np.arange(len(factor.levels))).astype(np.float64)
