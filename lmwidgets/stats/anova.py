"""Analysis of variance of Types I, II and III."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, divide
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.terms import contains, term_text
from lmwidgets.stats.fit_stats import total_sum_of_squares
from lmwidgets.stats.inference import f_tail, wald
from lmwidgets.wording import listing
from lmwidgets.work import checkpoint

QUESTIONS = {
    1: "What does each term add to the ones above it? The order matters.",
    2: "What does each term add to all the others, leaving out the interactions that contain it?",
    3: "What does each term add to all the others, with factors averaged over and interacting numbers at zero?",
}
_NAMES = {"1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3}


def anova(fit: Fit, kind: object = 2) -> pd.DataFrame:
    labels = [*(term_text(block.term) for block in fit.design.terms), "Residuals"]
    return pd.DataFrame(anova_columns(fit, kind), index=labels)


def anova_columns(fit: Fit, kind: object) -> dict[str, Floats]:
    if str(kind) not in _NAMES:
        raise ModelError(f"The ANOVA type must be 1, 2 or 3, not {kind!r}.")
    kind = _NAMES[str(kind)]
    if fit.design.factors and (not fit.formula.intercept or any(len(term) > 1 for term in fit.formula.terms)):
        fit = fit.once("sum coded", lambda: _sum_coded(fit))
    if kind == 3:
        _refuse_empty_cells(fit)
    blocks, tests = fit.design.terms, []
    for at, block in enumerate(blocks):
        checkpoint()
        left_out = {1: blocks[at + 1 :], 2: [b for b in blocks if contains(b.term, block.term)], 3: []}[kind]
        tests.append(term_test(fit, block, left_out, sequential=kind == 1))
    df, sum_sq, f = np.array(tests).reshape(-1, 3).T
    variance = fit.sigma**2
    return {
        "df": np.append(df, fit.df_resid).astype(int),
        "sum_sq": np.append(sum_sq, fit.rss),
        "mean_sq": np.append(divide(sum_sq, df), variance),
        "f": np.append(f, np.nan),
        "p_value": np.append(f_tail(f, df, fit.df_resid), np.nan),
        "eta_sq": np.append(divide(sum_sq, total_sum_of_squares(fit)), np.nan),
        "partial_eta_sq": np.append(divide(sum_sq, sum_sq + fit.rss), np.nan),
        "omega_sq": np.append(divide(sum_sq - df * variance, total_sum_of_squares(fit) + variance), np.nan),
        "partial_omega_sq": np.append(divide(sum_sq - df * variance, sum_sq + (fit.n - df) * variance), np.nan),
    }


def term_test(
    fit: Fit, block: Block, left_out: Sequence[Block] = (), sequential: bool = False
) -> tuple[int, float, float]:
    """Degrees of freedom, sum of squares and F for adding a term to all but `left_out`."""
    if sequential:
        start, stop = np.searchsorted(fit.solution.kept, [block.span.start, block.span.stop])
        directions: Floats = np.eye(fit.rank, stop - start, -start)
        given = 0
    else:
        directions, given = _directions(fit, block, [column for other in left_out for column in other.columns])
    effects = (fit.solution.effects @ directions)[given:]
    return len(effects), float(effects @ effects), wald(fit, directions, given)


def _directions(fit: Fit, block: Block, left_out: list[int]) -> tuple[Floats, int]:
    """An orthonormal basis, in Q's coordinates, of what the left-out columns add and then of what the term adds."""
    last = [*block.columns, *left_out]
    if fit.rank == fit.design.width:
        rows = fit.inverse[last[::-1]]
        return (rows.T / np.linalg.norm(rows) if len(rows) == 1 else np.linalg.qr(rows.T)[0]), len(left_out)
    order = np.concatenate([np.delete(np.arange(fit.design.width), last), last])
    kept = fit.solution.select(order).kept[: fit.rank]
    basis = np.linalg.qr(fit.solution.r[:, order[kept]])[0]
    start, stop = np.searchsorted(kept, [len(order) - len(last), len(order) - len(left_out)])
    return basis[:, start:][:, ::-1], len(kept) - stop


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
