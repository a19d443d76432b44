"""Why a mean or an effect has no estimate."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.spec.terms import columns_in
from lmwidgets.wording import listing, short


def empty_cells(fit: Fit, block: Block) -> list[str]:
    """The combinations of a term's factors that no row has."""
    factors = [part.factor for part in block.parts if part.factor]
    if len(factors) < 2:
        return []
    is_seen = np.zeros([len(factor.levels) for factor in factors], dtype=bool)
    for rows in fit.sample.chunks():
        is_seen[tuple(factor.of(rows) for factor in factors)] = True
    return [" × ".join(f.levels[at] for f, at in zip(factors, cell, strict=True)) for cell in np.argwhere(~is_seen)]


def aliasing_cause(fit: Fit) -> str | None:
    """A clause that names the empty cells or the aliased columns, if the model has any."""
    return fit.once(aliasing_cause, lambda: _aliasing_cause(fit))


def _aliasing_cause(fit: Fit) -> str | None:
    causes = []
    for block in dict.fromkeys(fit.design.block_of[column] for column in fit.decomposition.aliased):
        cells = empty_cells(fit, block)
        causes.append(f"{block.label} has empty cells ({listing(cells, 4)})" if cells else f"{block.label} is aliased")
    return listing(causes, 3) if causes else None


def undefined_term(fit: Fit, settings: Mapping[str, Any]) -> str | None:
    """A clause that names the first term with no value at one setting of every predictor, if there is one."""
    predictors = Predictors.of(fit)
    row = predictors.at(settings)[0]
    for block in fit.design.terms:
        numbers = [name for name in columns_in([block.term]) if name in predictors.numbers]
        if numbers and np.isnan(row[block.span]).any():
            return f"{block.label} is undefined at {listing([f'{name} = {short(settings[name])}' for name in numbers])}"
    return None
