"""The coordinates of added-variable and component-plus-residual plots."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.coefficients import row_index
from lmwidgets.stats.effect import Effect, Grouping


def points_on_curve(variables: Iterable[Variable]) -> int:
    """Enough to look smooth: each further column of a basis can add a bend."""
    return 25 + 10 * sum(variable.width - 1 for variable in variables)


class AddedVariables:
    """What is left of some columns, and of the response, after all of the other columns."""

    def __init__(self, fit: Fit, columns: Sequence[int]) -> None:
        self.fit, self.columns = fit, list(columns)
        own = fit.r_inverse[self.columns]
        self._combinations = fit.r_inverse @ own.T / np.einsum("ij,ij->i", own, own)
        self._left = Linear(fit.design, self._combinations)

    def at(self, which: int, rows: Rows) -> tuple[Floats, Floats]:
        left, residuals = rows.once(self, lambda: self.fit.decorrelated(self._left, self._combinations, rows))
        return left[which], residuals + self.fit.coefficients[self.columns[which]] * left[which]


def added_variable(fit: Fit, coefficient: object) -> pd.DataFrame:
    column = fit.column(coefficient)
    if np.isnan(fit.estimates[column]):
        raise ModelError(f"{fit.design.names[column]} is aliased: nothing is left of it after the other columns.")
    added = AddedVariables(fit, [column])
    x, y = fit.sample.gather(lambda rows: np.array(added.at(0, rows)))
    return pd.DataFrame({"x": x, "y": y}, index=row_index(fit))


def _mean(fit: Fit, values: Callable[[Rows], Floats], rough: bool) -> Any:
    if rough:
        return values(fit.sample.rows(fit.sample.probe)).mean(axis=-1)
    return sum(values(rows).sum(axis=-1) for rows in fit.sample.chunks()) / fit.n


class Components:
    """Each term's centred contribution to the fit."""

    def __init__(self, fit: Fit, blocks: Sequence[Block], rough: bool = False) -> None:
        self.fit, self.blocks = fit, blocks
        weights = np.zeros((fit.design.width, len(blocks)))
        for at, block in enumerate(blocks):
            weights[block.span, at] = fit.coefficients[block.span]
        self._terms = Linear(fit.design, weights)
        is_unweighted = fit.working_weights(fit.sample.rows(slice(1))) is None and not fit.formula.random
        if fit.formula.intercept and is_unweighted:  # the first row of R then holds the columns' means
            self.means = fit.decomposition.r[0] / fit.decomposition.r[0, 0] @ weights
        else:
            self.means = _mean(fit, self._terms, rough)

    def at(self, which: int, rows: Rows) -> tuple[Any, Floats]:
        """The predictor (a factor's level by position) and the partial residual."""
        [part] = self.blocks[which].parts
        if part.factor:
            x: Any = part.factor.of(rows)
        elif part.variable.is_basis:
            x = rows.evaluate(part.variable.expr.args[0])
        else:
            x = rows.values(part.variable)
        return x, self.component(which, rows) + self.fit.residuals(rows)

    def component(self, which: int, rows: Rows) -> Floats:
        return self._terms(rows)[which] - self.means[which]


class JointComponent:
    """A predictor's contribution through all of its terms, by group of what it interacts with."""

    def __init__(self, fit: Fit, name: str, partner: str | None = None, rough: bool = False) -> None:
        predictors = Predictors.of(fit)
        partners = sorted(predictors.partners(name), key=lambda other: other not in predictors.factors)
        partner = partner or next(iter(partners), None)
        self.factor = predictors.factors.get(name)
        self.grouping = None if partner is None else Grouping(fit, partner)
        self.effect = Effect(fit, name, *filter(None, [self.grouping]))
        self.name = name
        self.mean = float(_mean(fit, self._with_residual, rough))

    def _with_residual(self, rows: Rows) -> Floats:
        return self.effect.adjusted(rows) - self.effect.fit.random_part(rows)

    def at(self, rows: Rows) -> tuple[Any, Floats]:
        x = self.factor.of(rows) if self.factor else rows.numbers(self.name)
        return x, self._with_residual(rows) - self.mean


def stands_alone(fit: Fit, block: Block) -> bool:
    """Whether a term is a main effect that is in no interaction."""
    return len(block.term) == 1 and not any(block.term[0] in term for term in fit.formula.terms if len(term) > 1)


def partial_residuals(fit: Fit, term: object) -> pd.DataFrame:
    block, extra = fit.block(term), {}
    if stands_alone(fit, block):
        components, factor = Components(fit, [block]), block.parts[0].factor
        x, y = fit.sample.gather(lambda rows: np.array(components.at(0, rows)))
    else:
        first, *others = sorted(block.parts, key=lambda part: part.factor is not None)
        name = first.variable.columns[0]
        partner = next((other for part in others for other in part.variable.columns if other != name), None)
        joint = JointComponent(fit, name, partner)
        x, y = fit.sample.gather(lambda rows: np.array(joint.at(rows)))
        factor = joint.factor
        if joint.grouping:
            extra["group"] = np.array(joint.grouping.labels, dtype=object)[fit.sample.gather(joint.grouping.of)]
    if factor:
        x = pd.Categorical.from_codes(x.astype(np.intp), factor.levels)
    return pd.DataFrame({"x": x, "y": y, **extra}, index=row_index(fit))
