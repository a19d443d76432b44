"""A model's columns as a patsy design, which statsmodels needs to predict and to test terms.

Our evaluator computes the values, so the formula's text never reaches a formula engine, which would run it.
"""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy

from lmwidgets.data.table import Table
from lmwidgets.fit.design import Block, Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.spec.terms import Variable


@dataclass(frozen=True)
class _Evaluated:
    """What patsy calls a factor: one column of values, whether labels or numbers."""

    sample: Sample
    variable: Variable
    factor: Factor | None
    column: int = 0
    origin = None

    def name(self) -> str:
        return self.variable.label

    def eval(self, state: object, data: Any) -> Any:
        if not isinstance(data, pd.DataFrame):
            is_one_row = not any(np.ndim(data[name]) for name in data)
            data = pd.DataFrame(data, index=[0] if is_one_row else None)
        rows = Rows(self.sample, Table(data, like=self.sample.table), slice(None), len(data))
        if not self.factor:
            return pd.Series(np.atleast_2d(rows.values(self.variable))[self.column], data.index)
        return pd.Series(pd.Categorical.from_codes(self.factor.of(rows), self.factor.levels), data.index)

    def info(self) -> Any:
        if self.factor:
            return patsy.FactorInfo(self, "categorical", {}, categories=self.factor.levels)
        return patsy.FactorInfo(self, "numerical", {}, num_columns=1)


class _Term(patsy.Term):
    def __init__(self, label: str, factors: list[_Evaluated]) -> None:
        super().__init__(factors)
        self._label = label

    def name(self) -> str:
        return self._label


def design_info(fit: Fit) -> Any:
    terms: OrderedDict[_Term, list[Any]] = OrderedDict()
    infos: dict[_Evaluated, Any] = {}
    taken = set(fit.design.names)
    for block in fit.design.blocks:
        columns = [column for column in block.columns if not np.isnan(fit.estimates[column])]
        if not columns:
            continue
        factors = [_evaluated(fit, part, at) for part in block.parts for at in range(1 if part.factor else part.width)]
        infos |= {each: each.info() for each in factors}
        # A column may itself be called "Intercept" or "log(x)", and patsy lets a name stand for only one thing.
        label = block.label
        own_name = fit.design.names[columns[0]] if len(columns) == 1 else None
        while label in taken and label != own_name:
            label += "′"
        taken.add(label)
        terms[_Term(label, factors)] = _subterms(fit, block, columns)
    return patsy.DesignInfo([fit.design.names[column] for column in fit.decomposition.kept], infos, terms)


def _evaluated(fit: Fit, part: Part, column: int) -> _Evaluated:
    return _Evaluated(fit.sample, part.variable, part.factor, 0 if part.factor else column)


def _subterms(fit: Fit, block: Block, columns: list[int]) -> list[Any]:
    """Each column is a subterm of its own, so that the aliased ones can be left out."""
    codings = {
        part: [patsy.ContrastMatrix(values[:, None], [""]) for values in part.matrix.T]
        for part in block.parts
        if part.factor
    }
    subterms = []
    for column in columns:
        position_in = dict(zip(block.parts, block.positions(column), strict=True))
        factors = {part: _evaluated(fit, part, at) for part, at in position_in.items()}
        contrasts = {factors[part]: codings[part][position_in[part]] for part in codings}
        subterms.append(patsy.SubtermInfo(list(factors.values()), contrasts, 1))
    return subterms
