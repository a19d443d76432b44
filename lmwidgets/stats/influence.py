"""Each row's residual, leverage and influence. Like R's, these use the weights and never a robust covariance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, Ints, divide, row_norms
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import CHUNK, Rows
from lmwidgets.stats.coefficients import check_matrix_size, row_index
from lmwidgets.stats.noted import noted


def require_residuals(fit: Fit) -> None:
    if not fit.df_resid:
        raise ModelError("There are as many coefficients as rows, so there are no residuals to examine.")
    if fit.is_exact:
        raise ModelError("The fit is perfect: its residuals are only rounding error, so there is nothing to examine.")


def standardized(fit: Fit, rows: Rows) -> Floats:
    def compute() -> Floats:
        return divide(
            fit.residuals(rows, "pearson"), fit.covariance.scale * np.sqrt(np.maximum(1 - fit.leverage(rows), 0))
        )

    return rows.once((fit, standardized), compute)


def studentized(fit: Fit, rows: Rows) -> Floats:
    if fit.df_resid < 2:
        return np.full(rows.count, np.nan)
    standard = standardized(fit, rows)
    # When the other rows fit perfectly, rounding must not decide the size of the result.
    rest = fit.df_resid - standard**2
    with np.errstate(divide="ignore"):
        return standard * np.sqrt((fit.df_resid - 1) / np.where(rest < 1e-12 * fit.df_resid, 0.0, rest))


def cooks_from(fit: Fit, leverage: Floats, standard: Floats) -> Floats:
    return divide(standard**2 * leverage, fit.rank * (1 - leverage))


class RowMeasures(NamedTuple):
    """What a kind of model reports of each row."""

    names: tuple[str, ...]
    values: Callable[[Rows], list[Floats]]
    pull: Callable[[Rows], Floats]  # the residual from a fit to the other rows, over their spread


def row_measures(fit: Fit) -> RowMeasures:
    """Those of a model with normal errors."""

    def values(rows: Rows) -> list[Floats]:
        leverage, standard = fit.leverage(rows), standardized(fit, rows)
        residuals = np.where((leverage == 1) | fit.is_exact, 0.0, fit.residuals(rows, "response"))
        cooks = cooks_from(fit, leverage, standard)
        return [fit.fitted(rows), residuals, standard, studentized(fit, rows), leverage, cooks]

    def pull(rows: Rows) -> Floats:
        return divide(studentized(fit, rows), np.sqrt(1 - fit.leverage(rows)))

    return RowMeasures(("fitted", "residual", "std_residual", "student_residual", "leverage", "cooks_d"), values, pull)


def dfbetas(fit: Fit, rows: Rows, measures: RowMeasures | None = None) -> Floats:
    """How many standard errors each coefficient owes to each row."""
    directions = divide(fit.r_inverse, row_norms(fit.r_inverse)[:, None])
    directions[np.isinf(fit.estimates)] = np.nan
    pull, weights = (measures or row_measures(fit)).pull(rows), fit.working_weights(rows)
    with np.errstate(invalid="ignore"):
        return directions @ fit.influence_directions(rows) * (pull if weights is None else pull * np.sqrt(weights))


def leverage_summary(fit: Fit) -> tuple[float, Ints]:
    """The largest leverage that a row would have with weight 1, and the positions of rows with leverage 1."""

    def compute() -> tuple[float, Ints]:
        largest, pinned = 0.0, []
        for rows in fit.sample.chunks():
            leverage, weights = fit.leverage(rows), fit.working_weights(rows)
            largest = max(largest, float((leverage if weights is None else leverage / weights).max()))
            pinned.append(rows.positions[leverage == 1])
        return largest, np.concatenate(pinned)

    return fit.once(leverage_summary, compute)


def observations(
    fit: Fit, with_dfbetas: bool = False, columns: bool | Sequence[str] = False, measures: RowMeasures | None = None
) -> pd.DataFrame:
    own = measures or row_measures(fit)
    names = list(own.names)
    if with_dfbetas:
        check_matrix_size(fit, "DFBETAS")
        names += [f"dfbetas {name}" for name in fit.design.names]

    def of_rows(rows: Rows) -> Floats:
        return np.vstack([*own.values(rows), *(dfbetas(fit, rows, own) if with_dfbetas else ())])

    values = fit.sample.gather(of_rows, fit.chunk if with_dfbetas else CHUNK)
    notes = []
    if fit.is_exact or fit.df_resid < 2:
        notes.append("Residuals cannot be standardised in an exact fit, or studentised with one degree of freedom.")
    elif np.isnan(values[names.index("std_residual")]).any():
        notes.append("A row with leverage 1 is fitted exactly, so it has no standardised residual or influence.")
    if with_dfbetas and fit.rank < fit.design.width:
        notes.append("An aliased coefficient has no DFBETAS.")
    if with_dfbetas and fit.has_infinite_estimates:
        notes.append("A coefficient with no finite estimate has no DFBETAS.")
    table = pd.DataFrame(values.T, index=row_index(fit), columns=names, copy=False)
    return noted(table if columns is False else _with_data(fit, table, columns), notes)


def _with_data(fit: Fit, table: pd.DataFrame, columns: bool | Sequence[str]) -> pd.DataFrame:
    if isinstance(columns, bool):
        names = list(fit.table.names)
    else:
        names = [fit.table.require(name) for name in ([columns] if isinstance(columns, str) else columns)]
    data = fit.table.frame(names, fit.sample.rows().index)
    return pd.concat([data.rename(columns={name: f"{name} (data)" for name in table.columns}), table], axis=1)
