"""The coefficient table, the covariance and the model matrix."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, divide, row_norms
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.fit_stats import total_sum_of_squares
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.meaning import meanings

_TEXT = pd.Index([""]).dtype


def text_index(names: Sequence[str]) -> pd.Index:
    return pd.Index(names, _TEXT)


def headings(*names: str) -> pd.Index:
    """A view, because a user may rename a table's axis."""
    return _shared_index(names).view()


_shared_index = lru_cache(text_index)


def coefficient_estimates(fit: Fit) -> Estimates:
    errors = np.where(np.isnan(fit.estimates), np.nan, row_norms(fit.root))
    return Estimates(fit.estimates, errors, fit.df_resid)


def effect_sizes(fit: Fit) -> dict[str, Floats]:
    """Standardised coefficients, and partial and semi-partial correlations. All use the weights, none the `cov`."""
    total, start = total_sum_of_squares(fit), int(fit.formula.intercept)
    # The signed root of what each column adds to all of the others.
    added = divide(fit.estimates, row_norms(fit.inverse))
    sizes = {
        "standardized": divide(fit.estimates * np.linalg.norm(fit.solution.r[start:], axis=0), total**0.5),
        "partial_r": divide(added, np.sqrt(added**2 + fit.rss)),
        "semipartial_r": divide(added, total**0.5),
    }
    for values in sizes.values():
        values[:start] = np.nan
    return sizes


def coefficient_table(fit: Fit, level: float = 0.95, with_sizes: bool = False) -> pd.DataFrame:
    columns = coefficient_estimates(fit).columns(level) | (effect_sizes(fit) if with_sizes else {})
    # Inferring the type of three lists of text would take pandas longer than the fit.
    arrays = [*columns.values(), pd.array(meanings(fit), _TEXT)]
    table = pd.DataFrame(dict(enumerate(arrays)), text_index(fit.design.names))
    table.columns = headings(*columns, "meaning")
    return table


def covariance(fit: Fit) -> pd.DataFrame:
    root = np.where(np.isnan(fit.estimates)[:, None], np.nan, fit.root)
    return pd.DataFrame(root @ root.T, index=fit.design.names, columns=fit.design.names)


def row_index(fit: Fit) -> pd.Index:
    return fit.table.index[fit.sample.rows().index]


def check_matrix_size(fit: Fit, what: str) -> None:
    if fit.n * fit.design.width > limits.MATRIX_ELEMENTS:
        raise ModelError(
            f"{what} would have {fit.n:,} × {fit.design.width:,} values, above the limit of "
            f"{limits.MATRIX_ELEMENTS:,}. Use a subset of the rows."
        )


def design_matrix(fit: Fit) -> pd.DataFrame:
    check_matrix_size(fit, "The model matrix")
    matrix = fit.sample.gather(fit.design.matrix, fit.chunk)
    return pd.DataFrame(matrix.T, index=row_index(fit), columns=fit.design.names, copy=False)
