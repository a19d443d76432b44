"""Whether another program, given a formula, would choose the columns that this model has."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from lmwidgets.fit.design import Block, Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.terms import Variable

R_TOLERANCE = 1e-7  # lm's default: a column is dropped if less than this share of its length is new


def estimable_terms(fit: Fit) -> list[Block] | None:
    """The terms that are not aliased, or None if only part of some term is."""
    aliased = np.isnan(fit.estimates)
    blocks = [block for block in fit.design.terms if not aliased[block.span].all()]
    return None if any(aliased[block.span].any() for block in blocks) else blocks


def has_coded_part(fit: Fit, factor: Factor) -> bool:
    """Whether some term uses the factor's coding."""
    return any(part.factor is factor and not part.every_level for block in fit.design.terms for part in block.parts)


def has_indicator_part(fit: Fit, factor: Factor) -> bool:
    """Whether some term has a column for each of the factor's levels."""
    return any(part.factor is factor and part.every_level for block in fit.design.terms for part in block.parts)


def suits_patsy(fit: Fit, blocks: Sequence[Block]) -> bool:
    """patsy and formulaic give a term just those margins that no earlier term with the same numbers has."""
    for factor in fit.design.factors.values():
        # Where we have indicators, they would put a constant beside the coding.
        if has_coded_part(fit, factor) and has_indicator_part(fit, factor) and factor.coding.name != "treatment":
            return False
    spanned: dict[frozenset[Variable], set[frozenset[Variable]]] = {}
    if fit.formula.intercept:
        spanned[frozenset()] = {frozenset()}
    for block in blocks:
        factors = [part.variable for part in block.parts if part.factor]
        coded = {part.variable for part in block.parts if part.factor and not part.every_level}
        margins = {frozenset(some) for size in range(len(factors) + 1) for some in combinations(factors, size)}
        earlier = spanned.setdefault(frozenset(block.term) - set(factors), set())
        if margins - earlier != {margin for margin in margins if coded <= margin}:
            return False
        earlier |= margins
    return True


def suits_r(fit: Fit, blocks: Sequence[Block]) -> bool:
    """R codes a factor if any earlier term contains the rest of its term, whatever else that one has."""
    earlier: list[set[Variable]] = [set()]
    needs_constant = not fit.formula.intercept
    has_constant = fit.formula.intercept
    for block in blocks:
        for part in block.parts:
            if part.factor:
                is_coded = any(set(block.term) - {part.variable} <= other for other in earlier)
                r_has_every_level = needs_constant or not is_coded
                # A coding spans every level only beside a constant, and R's first factor is meant to supply that.
                is_constant_amiss = is_coded and needs_constant == has_constant
                if part.every_level != r_has_every_level or is_constant_amiss:
                    return False
                needs_constant, has_constant = False, has_constant or is_coded
        earlier.append(set(block.term))
    return True


def r_tolerance(fit: Fit) -> float:
    """A tolerance under which R's lm keeps every column that this model keeps."""
    decomposition = fit.decomposition
    least = np.min(np.abs(decomposition.r[:, decomposition.kept].diagonal()) / decomposition.norms[decomposition.kept])
    return min(R_TOLERANCE, float(f"1e{int(np.floor(np.log10(least))) - 1}"))


def r_finds_aliasing(fit: Fit) -> bool:
    """Whether rounding leaves so little of each aliased column that R is sure to drop it."""
    decomposition = fit.decomposition
    noise = decomposition.norms * np.maximum(decomposition.precision, 1e-14)
    left = noise[decomposition.aliased] + noise[decomposition.kept] @ np.abs(decomposition.dependencies)
    return bool(np.all(left <= r_tolerance(fit) * decomposition.norms[decomposition.aliased]))


def condition_number(fit: Fit, scaled: bool = False) -> float:
    decomposition = fit.decomposition
    columns = decomposition.r[:, decomposition.kept]
    return float(np.linalg.cond(columns / decomposition.norms[decomposition.kept] if scaled else columns))
