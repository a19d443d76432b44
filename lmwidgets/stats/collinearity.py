"""Variance inflation."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, triangle
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.solve import Decomposition
from lmwidgets.spec.terms import columns_in, term_text
from lmwidgets.stats.intercept import with_intercept
from lmwidgets.stats.noted import noted

LIMITS = (5, 10)  # the customary rules of thumb for moderate and for severe inflation


def inflation(decomposition: Decomposition, spans: Sequence[slice], intercept: bool) -> tuple[Floats, Floats]:
    """Fox and Monette's GVIF of each span of columns, and its 1/df power. Exact dependence makes both infinite."""
    dependent = np.zeros(decomposition.r.shape[1], dtype=bool)
    if decomposition.rank < len(dependent):
        dependent[decomposition.aliased] = decomposition.norms[decomposition.aliased] > 0
        dependent[decomposition.kept] = decomposition.dependencies.any(axis=1)
    starts = np.searchsorted(decomposition.kept, [[span.start, span.stop] for span in spans]).reshape(-1, 2)
    # The first row of R holds the columns' means, if there is an intercept.
    centred = (decomposition.r[1:] if intercept else decomposition.r)[:, decomposition.kept]
    logs = np.full(len(spans), np.inf)
    for at, (span, (start, stop)) in enumerate(zip(spans, starts, strict=True)):
        if stop > start and not dependent[span].any():
            logs[at] = _log_volume(centred[:, start:stop]) + _log_volume(decomposition.inverse[start:stop].T)
    logs = np.maximum(logs, 0)
    with np.errstate(over="ignore"):
        return np.exp(logs), np.exp(logs / np.maximum(starts[:, 1] - starts[:, 0], 1))


def _log_volume(columns: Floats) -> float:
    """The log determinant of the columns' cross-products."""
    if columns.shape[1] == 1:
        return float(np.log(columns[:, 0] @ columns[:, 0]))
    return float(2 * np.log(np.abs(triangle(columns).diagonal())).sum())


def term_inflation(fit: Fit) -> tuple[Floats, Floats]:
    """NaN for a term that separation leaves with no variance: its value would only say where the iterations stopped."""
    gvif, per_df = _of_every_term(fit)
    fit = with_intercept(fit)
    if not fit.has_infinite_estimates:
        return gvif, per_df
    is_separated = [np.isinf(fit.estimates[block.span]).any() for block in fit.design.terms]
    return np.where(is_separated, np.nan, gvif), np.where(is_separated, np.nan, per_df)


def _of_every_term(fit: Fit) -> tuple[Floats, Floats]:
    """Cell-means coding counts as having an intercept, since it fits the same model."""
    fit = with_intercept(fit)
    spans = [block.span for block in fit.design.terms]
    return fit.once(inflation, lambda: inflation(fit.decomposition, spans, fit.formula.intercept))


def essential_inflation(fit: Fit) -> tuple[Floats, Floats]:
    """Without the interactions and further powers, whose own values are NaN. Exact dependence always counts."""
    fit = with_intercept(fit)
    return fit.once(essential_inflation, lambda: _essential_inflation(fit))


def _essential_inflation(fit: Fit) -> tuple[Floats, Floats]:
    whole, basic = np.array(_of_every_term(fit)), _basic_terms(fit)
    if len(basic) == len(fit.design.terms):
        return whole[0], whole[1]
    blocks, intercept = [fit.design.terms[at] for at in basic], fit.formula.intercept
    columns = [*range(fit.design.intercept_columns), *(column for block in blocks for column in block.columns)]
    edges = np.cumsum([fit.design.intercept_columns, *(len(block.columns) for block in blocks)])
    values = np.full(whole.shape, np.nan)
    values[:, basic] = inflation(fit.decomposition.select(columns), list(map(slice, edges, edges[1:])), intercept)
    values[:, np.isinf(whole[1])] = np.inf
    return values[0], values[1]


def _basic_terms(fit: Fit) -> list[int]:
    """The positions of the terms that each bring a new column of the frame, the simplest being asked first."""
    terms = fit.formula.terms

    def complexity(at: int) -> tuple[int, int, bool]:
        return len(terms[at]), len(columns_in([terms[at]])), terms[at][0].column is None

    seen: set[str] = set()
    basic = []
    for at in sorted(range(len(terms)), key=complexity):
        if not seen.issuperset(columns := columns_in([terms[at]])):
            basic.append(at)
            seen.update(columns)
    return sorted(basic)


def is_structural(fit: Fit) -> list[bool]:
    """For each term, whether its high value goes away without interactions and without further powers of a column."""
    terms, is_high = fit.formula.terms, term_inflation(fit)[1] >= LIMITS[0]
    if not is_high.any():
        return [False] * len(terms)
    collinear = set(columns_in(compress(terms, essential_inflation(fit)[1] >= LIMITS[0])))
    return [bool(high) and collinear.isdisjoint(columns_in([term])) for term, high in zip(terms, is_high, strict=True)]


def vif(fit: Fit) -> pd.DataFrame:
    gvif, adjusted = term_inflation(fit)
    centred = with_intercept(fit)
    columns = {
        "gvif": gvif,
        "df": [int((~np.isnan(centred.estimates[block.span])).sum()) for block in centred.design.terms],
        "gvif_per_df": adjusted,
        "structural": is_structural(fit),
    }
    notes = ["An infinite value marks exact dependence, or a column that never varies."] if np.isinf(gvif).any() else []
    if np.isnan(gvif).any():
        notes.append("A term that has no finite estimate, because of separation, has no inflation factor.")
    if not centred.formula.intercept:
        notes.append("With no intercept, inflation is measured about zero, so columns far from zero have high values.")
    return noted(pd.DataFrame(columns, index=[term_text(term) for term in fit.formula.terms]), notes)
