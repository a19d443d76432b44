"""Codings as tables, and the model written out as equations."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.design import Block, Factor, Part, cross
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.coding import are_independent, level_in_words, sums_to_zero
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.claims import claims
from lmwidgets.stats.model_scale import model_scale
from lmwidgets.stats.noted import noted
from lmwidgets.wording import linear_sum, listing


def coded_factor(fit: Fit, given: object) -> Factor:
    for factor in fit.design.factors.values():
        if str(given) in (factor.name, factor.variable.label, factor.variable.text):
            return factor
    raise unknown("factor", given, (factor.name for factor in fit.design.factors.values()), " in the model")


def coding_matrix(factor: Factor) -> pd.DataFrame:
    levels = pd.Index(factor.levels, name=factor.name)
    return pd.DataFrame(factor.coding.matrix, index=levels, columns=Part(factor.variable, factor).names)


def coding_comparisons(factor: Factor, fit: Fit | None = None) -> pd.DataFrame:
    """The weights on level means that each coefficient estimates.

    The first row is the intercept's. Given the `fit`, it is left out unless that model's intercept has those weights.
    """
    weights = np.vstack([factor.coding.baseline, factor.coding.comparisons])
    names = ["Intercept", *Part(factor.variable, factor).names]
    table = pd.DataFrame(weights, index=names, columns=pd.Index(factor.levels, name=factor.name))
    return table if fit is None or _sets_the_intercept(fit, factor) else table.iloc[1:]


def _sets_the_intercept(fit: Fit, factor: Factor) -> bool:
    claim = claims(fit)[0] if fit.formula.intercept else None
    return claim is not None and factor in claim.reading.at_baseline


def contrast_properties(weights: Floats) -> dict[str, bool]:
    """What holds for these rows of weights on levels."""
    products = weights @ weights.T
    sizes = np.sqrt(products.diagonal())
    return {
        "sum_to_zero": all(map(sums_to_zero, weights)),
        "orthogonal": bool((np.abs(np.triu(products, 1)) <= 1e-9 * np.outer(sizes, sizes)).all()),
        "independent": are_independent(weights),
    }


def model_equation(fit: Fit, most: int | None = None) -> str:
    """The fitted model in one line, cut short after `most` coefficients."""
    design = fit.design
    shown = range(design.width)[:most]
    names = [_as_multiplicand(design.names[column], design.block_of[column]) for column in shown]
    terms = linear_sum(fit.estimates[:most], names)
    return _equation(fit, f"{terms} + …" if len(shown) < design.width else terms)


def _equation(fit: Fit, terms: str) -> str:
    offsets = "".join(f" + offset({offset.label})" for offset in fit.formula.offsets)
    return f"{model_scale(fit).symbol} = {terms}{offsets}"


def _as_multiplicand(name: str, block: Block) -> str:
    """The intercept multiplies nothing, and a column called 'a-b' must not read as a subtraction."""
    if not block.term:
        return ""
    labels = (variable.label for variable in block.term if variable.expr.op == "column")
    return f"({name})" if any(level_in_words(label) != label for label in labels) else name


@dataclass(frozen=True)
class _Summand:
    """The intercept, or the slope of a product of numbers, in every cell."""

    heading: str
    multiplicand: str
    combinations: Floats  # cells × coefficients


def equations(fit: Fit, by: list[Factor] | None = None) -> pd.DataFrame:
    """The intercept and slopes in each cell of `by`. Other factors are averaged with equal weights."""
    factors = list(fit.design.factors.values()) if by is None else by
    summands = _summands(fit, factors)
    numbers: dict[str, Floats] = {}
    estimates = []
    for summand in summands:
        heading = summand.heading
        while heading == "equation" or heading in numbers or f"{heading} se" in numbers:
            heading += "′"
        numbers[heading], numbers[f"{heading} se"] = fit.combine(summand.combinations)
        estimates.append(numbers[heading])
    multiplicands = [summand.multiplicand for summand in summands]
    texts = [
        "cannot be estimated" if np.isnan(row).any() else _equation(fit, linear_sum(row, multiplicands))
        for row in np.column_stack(estimates)
    ]
    notes = []
    if averaged := [factor.name for factor in fit.design.factors.values() if factor not in factors]:
        notes.append(f"Averaged over the levels of {listing(averaged)}, with equal weights.")
    if "cannot be estimated" in texts:
        notes.append("NaN: the data cannot give this number, because a cell has too few rows or a column is aliased.")
    return noted(pd.DataFrame({"equation": texts, **numbers}, index=_cell_index(factors)), notes)


def _cell_index(factors: list[Factor]) -> pd.Index:
    if not factors:
        return pd.Index(["all"])
    if len(factors) == 1:
        return pd.Index(factors[0].levels, name=factors[0].name)
    return pd.MultiIndex.from_product([f.levels for f in factors], names=[f.name for f in factors])


def _summands(fit: Fit, factors: list[Factor]) -> list[_Summand]:
    count, width = math.prod(len(factor.levels) for factor in factors), fit.design.width
    if count * width > limits.MATRIX_ELEMENTS / 10:
        raise ModelError(f"The factors have {count:,} combinations of levels. Choose fewer with by=.")
    cells = np.array(list(product(*(range(len(factor.levels)) for factor in factors))), dtype=np.intp)
    levels = {factor.variable: cells[:, at] for at, factor in enumerate(factors)}
    summands: dict[tuple[str, ...], _Summand] = {}
    for block in fit.design.blocks:
        numeric = {at: part.names for at, part in enumerate(block.parts) if not part.factor}
        is_plain = {at: block.parts[at].variable.expr.op == "column" for at in numeric}
        for column, weights in zip(block.columns, _weights_in_cells(block, levels, count), strict=True):
            positions = block.positions(column)
            names = {at: numeric[at][positions[at]] for at in numeric}
            key = tuple(names.values())
            if key not in summands:
                multiplicand = ":".join(level_in_words(name) if is_plain[at] else name for at, name in names.items())
                summands[key] = _Summand(":".join(key) or "Intercept", multiplicand, np.zeros((count, width)))
            summands[key].combinations[:, column] = weights
    return list(summands.values())


def _weights_in_cells(block: Block, levels: Mapping[Variable, Ints], count: int) -> Floats:
    """For each of a term's columns, its value in each cell when its numbers are 1."""
    pieces: list[Floats] = [np.ones((1, count))]
    for part in block.parts:
        if not part.factor:
            pieces.append(np.ones((part.width, 1)))
        elif part.variable in levels:
            pieces.append(part.matrix[levels[part.variable]].T)
        else:
            pieces.append(part.matrix.mean(axis=0)[:, None])
    return cross(pieces)
