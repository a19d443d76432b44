"""Analysis of variance of Types I, II and III."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, divide
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.wald import JointTest
from lmwidgets.spec.terms import contains, term_text
from lmwidgets.stats.fit_stats import total_sum_of_squares
from lmwidgets.stats.intercept import carrier_of_intercept, with_intercept
from lmwidgets.stats.noted import noted, untested
from lmwidgets.wording import listing
from lmwidgets.work import checkpoint

QUESTIONS = {
    1: "What does each term add to the ones above it? The order matters.",
    2: "What does each term add to all the others, leaving out the interactions that contain it?",
    3: "What does each term add to all the others, with factors averaged over and interacting numbers at zero?",
}
_NAMES = {"1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3}


@dataclass(frozen=True)
class TermTest:
    sum_sq: float
    test: JointTest


@dataclass(frozen=True)
class Anova:
    columns: dict[str, Floats]  # a value for each term, and then one for the residuals
    notes: tuple[str, ...]


def anova(fit: Fit, kind: object = 2) -> pd.DataFrame:
    labels = [*(term_text(block.term) for block in fit.design.terms), "Residuals"]
    analysis = analyse(fit, kind)
    return noted(pd.DataFrame(analysis.columns, index=labels), analysis.notes)


def anova_columns(fit: Fit, kind: object) -> dict[str, Floats]:
    return analyse(fit, kind).columns


def analyse(fit: Fit, kind: object) -> Anova:
    if str(kind) not in _NAMES:
        raise ModelError(f"The ANOVA type must be 1, 2 or 3, not {kind!r}.")
    kind = _NAMES[str(kind)]
    if fit.design.factors and (not fit.formula.intercept or any(len(term) > 1 for term in fit.formula.terms)):
        fit = fit.once("sum coded", lambda: _sum_coded(fit))
    if kind == 3:
        _refuse_empty_cells(fit)
    blocks, results = fit.design.terms, []
    interactions = [block for block in blocks if len(block.term) > 1]
    for block in blocks:
        checkpoint()
        containing = [other for other in interactions if contains(other.term, block.term)]
        results.append(
            _sequential_test(fit, block) if kind == 1 else term_test(fit, block, containing if kind == 2 else ())
        )
    tests = [result.test for result in results]
    columns = {
        "df": np.array([*(test.df for test in tests), fit.df_resid]),
        "sum_sq": np.array([*(result.sum_sq for result in results), fit.rss]),
    }
    columns["mean_sq"] = divide(columns["sum_sq"], columns["df"])
    by_term = {"df_resid": np.array([test.df_resid for test in tests])} if fit.has_own_df else {}
    by_term |= {"f": np.array([test.f for test in tests]), "p_value": np.array([test.p_value for test in tests])}
    by_term |= _effect_sizes(fit, columns["df"][:-1], columns["sum_sq"][:-1])
    notes = untested((block.label, test.reason) for block, test in zip(blocks, tests, strict=True))
    if fit.is_robust and blocks:
        notes.append(f"F and p use the {fit.spec.cov} covariance; the sums of squares, η² and ω² do not.")
    if blocks and not fit.formula.intercept:
        notes.append(_no_intercept_note(fit))
    return Anova(columns | {name: np.append(values, np.nan) for name, values in by_term.items()}, tuple(notes))


def _effect_sizes(fit: Fit, df: Floats, sum_sq: Floats) -> dict[str, Floats]:
    """Cell-means coding hides the intercept in a factor. Effect sizes leave it out, so that they ignore the coding."""
    total, variance = total_sum_of_squares(fit), fit.sigma**2
    if not fit.formula.intercept and (centred := with_intercept(fit)) is not fit:
        total, hidden = total_sum_of_squares(centred), carrier_of_intercept(fit)
        df, sum_sq = df.astype(float), sum_sq.copy()
        df[hidden] = sum_sq[hidden] = np.nan
    return {
        "eta_sq": divide(sum_sq, total),
        "partial_eta_sq": divide(sum_sq, sum_sq + fit.rss),
        "omega_sq": divide(sum_sq - df * variance, total + variance),
        "partial_omega_sq": divide(sum_sq - df * variance, sum_sq + (fit.n - df) * variance),
    }


def _no_intercept_note(fit: Fit) -> str:
    if with_intercept(fit) is fit:
        return "With no intercept, η² and ω² are shares of the sum of squares about zero."
    label = fit.design.terms[carrier_of_intercept(fit)].label
    return (
        f"With no intercept, the row of {label} tests that all of its levels are at zero, not that they are equal, so "
        "it has no η² or ω². Add the intercept to compare them."
    )


def _sequential_test(fit: Fit, block: Block) -> TermTest:
    start, stop = np.searchsorted(fit.solution.kept, [block.span.start, block.span.stop])
    effects = fit.solution.effects[start:stop]
    return TermTest(float(effects @ effects), fit.wald(np.eye(fit.rank, stop - start, -start)))


def term_test(fit: Fit, block: Block, left_out: Sequence[Block] = ()) -> TermTest:
    """Of adding a term to all of the others but `left_out`."""
    theirs, own = _directions(fit, block, [column for other in left_out for column in other.columns])
    effects = fit.solution.effects @ own
    if fit.sandwich and theirs.size and own.size and fit.spec.cov != "CR2":
        # car tests what is uncorrelated with the left-out terms under the sandwich. CR2's degrees of freedom need a
        # hypothesis that was fixed beforehand, so it keeps the classical one.
        shares = np.linalg.lstsq(fit.sandwich.root.T @ theirs, fit.sandwich.root.T @ own, rcond=1e-9)[0]
        own = np.linalg.qr(own - theirs @ shares)[0]
    return TermTest(float(effects @ effects), fit.wald(own))


def _directions(fit: Fit, block: Block, left_out: list[int]) -> tuple[Floats, Floats]:
    """Orthonormal bases, in Q's coordinates, of what the left-out columns add last and the term before them."""
    theirs = fit.solution.added_by(left_out)
    both = fit.solution.added_by([*left_out, *block.columns])
    if not theirs.size:
        return theirs, both
    return theirs, both @ np.linalg.qr(both.T @ theirs, mode="complete")[0][:, theirs.shape[1] :]


def _sum_coded(fit: Fit) -> Fit:
    spec = fit.spec
    for factor in fit.design.factors.values():
        spec = spec.with_settings(factor.name, coding="sum", reference=None)
    return fit.refit(replace(spec, search=None))


def _refuse_empty_cells(fit: Fit) -> None:
    aliased = [fit.design.block_of[column] for column in fit.solution.aliased]
    crossed = [block for block in dict.fromkeys(aliased) if len(block.term) > 1]
    if not crossed:
        return
    block = crossed[0]
    factors = [part.factor for part in block.parts if part.factor]
    reason = f"{block.label} has aliased columns, as when a cell is empty or a number is constant within a level"
    if len(factors) > 1:
        shape = [len(factor.levels) for factor in factors]
        counts = np.zeros(shape, dtype=bool)
        for rows in fit.sample.chunks():
            counts[tuple(factor.of(rows) for factor in factors)] = True
        cells = [" × ".join(f.levels[at] for f, at in zip(factors, cell, strict=True)) for cell in np.argwhere(~counts)]
        if cells:
            reason = f"{block.label} has empty cells ({listing(cells, 4)})"
    raise ModelError(f"Type III tests are undefined, because {reason}. Use Type II, or drop the interaction.")
