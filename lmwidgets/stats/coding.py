"""Codings as tables, and the model written out as equations."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.design import Block, Factor, Part, cross
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.coding import are_independent, sums_to_zero
from lmwidgets.spec.terms import Variable
from lmwidgets.wording import linear_sum


def coded_factor(fit: Fit, given: object) -> Factor:
    for factor in fit.design.factors.values():
        if str(given) in (factor.name, factor.variable.label, factor.variable.text):
            return factor
    raise unknown("factor", given, (factor.name for factor in fit.design.factors.values()), " in the model")


def coding_matrix(factor: Factor) -> pd.DataFrame:
    levels = pd.Index(factor.levels, name=factor.name)
    return pd.DataFrame(factor.coding.matrix, index=levels, columns=Part(factor.variable, factor).names)


def coding_comparisons(factor: Factor) -> pd.DataFrame:
    weights = np.vstack([factor.coding.baseline, factor.coding.comparisons])
    names = ["Intercept", *Part(factor.variable, factor).names]
    return pd.DataFrame(weights, index=names, columns=pd.Index(factor.levels, name=factor.name))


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
    names = fit.design.names[:most]
    terms = linear_sum(fit.estimates[:most], [""] * fit.formula.intercept + names[fit.formula.intercept :])
    return f"{fit.response.label} = {terms}" + (" + …" if len(names) < fit.design.width else "")


def equations(fit: Fit, by: list[Factor] | None = None) -> pd.DataFrame:
    """The intercept and slopes in each cell of `by`. Other factors are averaged with equal weights."""
    factors = list(fit.design.factors.values()) if by is None else by
    count = math.prod(len(factor.levels) for factor in factors)
    if count * fit.design.width > limits.MATRIX_ELEMENTS / 10:
        raise ModelError(f"The factors have {count:,} combinations of levels. Choose fewer with by=.")
    cells = np.array(list(product(*(range(len(factor.levels)) for factor in factors))), dtype=np.intp)
    levels = {factor.variable: cells[:, at] for at, factor in enumerate(factors)}
    combinations: dict[str, Floats] = {}
    for block in fit.design.blocks:
        for name, columns, weights in _by_slope(block, levels, count):
            combinations.setdefault(name, np.zeros((count, fit.design.width)))[:, columns] += weights
    results = {name: fit.combine(rows) for name, rows in combinations.items()}
    names = ["" if name == "Intercept" else name for name in results]
    estimates = np.column_stack([estimate for estimate, _ in results.values()])
    texts = [
        f"{fit.response.label} = {linear_sum(row, names)}" if not np.isnan(row).any() else "cannot be estimated"
        for row in estimates
    ]
    table = {"equation": texts} | {
        key: values for name, pair in results.items() for key, values in zip((name, f"{name} se"), pair, strict=True)
    }
    if len(factors) > 1:
        index = pd.MultiIndex.from_product([f.levels for f in factors], names=[f.name for f in factors])
    else:
        index = pd.Index(factors[0].levels, name=factors[0].name) if factors else pd.Index(["all"])
    return pd.DataFrame(table, index=index)


def _by_slope(block: Block, levels: Mapping[Variable, Ints], count: int) -> list[tuple[str, list[int], Floats]]:
    """For each product of numbers in a term: its name, its columns, and their weights in each cell."""
    pieces: list[Floats] = [np.ones((1, count))]
    for part in block.parts:
        if not part.factor:
            pieces.append(np.ones((part.width, 1)))
        elif part.variable in levels:
            pieces.append(part.matrix[levels[part.variable]].T)
        else:
            pieces.append(part.matrix.mean(axis=0)[:, None])
    weights = cross(pieces).T
    numeric = [(at, part.names) for at, part in enumerate(block.parts) if not part.factor]
    groups: dict[str, list[int]] = {}
    for column in block.columns:
        positions = block.positions(column)
        groups.setdefault(":".join(names[positions[at]] for at, names in numeric) or "Intercept", []).append(column)
    return [(name, columns, weights[:, np.subtract(columns, block.span.start)]) for name, columns in groups.items()]
