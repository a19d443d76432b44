"""Variance inflation."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, triangle
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.solve import Solution
from lmwidgets.spec.terms import term_text

LIMITS = (5, 10)


def inflation(solution: Solution, spans: Sequence[slice], intercept: bool) -> tuple[Floats, Floats]:
    """Fox and Monette's GVIF of each span of columns, and its 1/df power. Exact dependence makes both infinite."""
    dependent = np.zeros(solution.r.shape[1], dtype=bool)
    if solution.rank < len(dependent):
        dependent[solution.aliased] = solution.norms[solution.aliased] > 0
        dependent[solution.kept] = solution.dependencies.any(axis=1)
    starts = np.searchsorted(solution.kept, [[span.start, span.stop] for span in spans]).reshape(-1, 2)
    centred = solution.r[int(intercept) :, solution.kept]
    logs = np.full(len(spans), np.inf)
    for at, (span, (start, stop)) in enumerate(zip(spans, starts, strict=True)):
        if stop > start and not dependent[span].any():
            logs[at] = _log_volume(centred[:, start:stop]) + _log_volume(solution.inverse[start:stop].T)
    logs = np.maximum(logs, 0)
    with np.errstate(over="ignore"):
        return np.exp(logs), np.exp(logs / np.maximum(starts[:, 1] - starts[:, 0], 1))


def _log_volume(columns: Floats) -> float:
    """The log determinant of the columns' cross-products."""
    if columns.shape[1] == 1:
        return float(np.log(columns[:, 0] @ columns[:, 0]))
    return float(2 * np.log(np.abs(triangle(columns).diagonal())).sum())


def term_inflation(fit: Fit) -> tuple[Floats, Floats]:
    spans = [block.span for block in fit.design.terms]
    return fit.once(inflation, lambda: inflation(fit.solution, spans, fit.formula.intercept))


def is_structural(fit: Fit) -> list[bool]:
    """For each term, whether its high value goes away without interactions and without further powers of a column."""
    return fit.once(is_structural, lambda: _is_structural(fit))


def _is_structural(fit: Fit) -> list[bool]:
    blocks, high = fit.design.terms, term_inflation(fit)[1] >= LIMITS[0]
    first = {block.term[0].columns: block for block in reversed(blocks) if len(block.term) == 1}
    simple = [block for block in blocks if len(block.term) == 1 and first[block.term[0].columns] is block]
    if not high.any() or len(simple) == len(blocks):
        return [False] * len(blocks)
    columns = [0] * fit.formula.intercept + [column for block in simple for column in block.columns]
    edges = np.cumsum([int(fit.formula.intercept), *(len(block.columns) for block in simple)])
    alone = inflation(fit.solution.select(columns), list(map(slice, edges, edges[1:])), fit.formula.intercept)[1]
    tangled = {name for b, value in zip(simple, alone, strict=True) if value >= LIMITS[0] for name in b.term[0].columns}
    exact = np.isinf(term_inflation(fit)[1])
    return [
        bool(high[at] and not exact[at]) and not any(name in tangled for v in block.term for name in v.columns)
        for at, block in enumerate(blocks)
    ]


def vif(fit: Fit) -> pd.DataFrame:
    gvif, adjusted = term_inflation(fit)
    blocks = fit.design.terms
    columns = {
        "gvif": gvif,
        "df": [int((~np.isnan(fit.estimates[block.span])).sum()) for block in blocks],
        "gvif_per_df": adjusted,
        "structural": is_structural(fit),
    }
    return pd.DataFrame(columns, index=[term_text(block.term) for block in blocks])
