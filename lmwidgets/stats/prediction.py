"""Predictions for new rows, and for one chosen setting of the predictors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Bools, row_norms
from lmwidgets.data.column import Numbers, typed
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError, one_of, unknown
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.leverage import SquaredNorms
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import CHUNK, Rows
from lmwidgets.spec.terms import columns_in
from lmwidgets.stats.coefficients import row_index
from lmwidgets.stats.groups.grid import level_position
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.influence import leverage_summary
from lmwidgets.wording import listing


def predict(fit: Fit, frame: Any, interval: str | None, level: float) -> pd.DataFrame:
    is_new_row = one_of("interval", interval or "confidence", ("confidence", "prediction")) == "prediction"
    if frame is None:
        index, chunks = row_index(fit), list(fit.sample.chunks())
    else:
        if isinstance(frame, Mapping) and not any(map(pd.api.types.is_list_like, frame.values())):
            frame = pd.DataFrame([frame])
        new = Table(frame)
        _check_columns(fit, new, is_new_row)
        parts = (slice(at, at + CHUNK) for at in range(0, new.length, CHUNK))
        index, chunks = new.index, [Rows(fit.sample, new, part, new.length) for part in parts]
    variances, pieces = SquaredNorms(fit.design, fit.root, len(index)), []
    while chunks:
        rows = chunks.pop(0)
        known = _can_predict(fit, rows)
        with np.errstate(over="ignore"):
            error = np.sqrt(variances(rows) + (_noise(fit, rows) if is_new_row else 0))
        pieces.append(np.where(known, [fit.fitted(rows), error], np.nan))
    estimate, error = np.concatenate(pieces, axis=1)
    table = Estimates(estimate, error, fit.df_resid).table(index, level, tests=False)
    return table if interval else table[["estimate", "std_error"]]


def _check_columns(fit: Fit, table: Table, is_new_row: bool) -> None:
    for name in columns_in(fit.formula.terms):
        if name not in table.position_of:
            raise ModelError(f"The new data need the column '{name}'.")
        old, new = fit.table[name], table[name]
        is_empty = new.missing is not None and new.missing.all()
        if isinstance(old, Numbers) and isinstance(new, Numbers) and old.unit != new.unit and not is_empty:
            raise ModelError(f"'{name}' holds {old.unit}s in the model, but {new.unit}s in the new data.")
    if is_new_row and fit.spec.weights and fit.spec.weights not in table.position_of:
        raise ModelError(f"A prediction interval depends on the new row's weight. Add the column '{fit.spec.weights}'.")


def _can_predict(fit: Fit, rows: Rows) -> Bools:
    """A row with a gap, or with a mean that aliasing leaves open, has no prediction. A bad value is an error."""
    known = np.ones(rows.count, dtype=bool)
    for variable in fit.formula.variables:
        factor = fit.design.factors.get(variable)
        bad = factor.of(rows) < 0 if factor else ~np.isfinite(np.atleast_2d(rows.values(variable))).all(axis=0)
        known &= ~bad
        for name in variable.columns:
            if (missing := rows.source[name].missing) is not None:
                bad &= ~missing[rows.index]
        if not bad.any():
            continue
        if factor and variable.column is not None:
            labels = rows.source[variable.column].labels
            unseen = labels.levels[labels.codes[rows.index][bad.argmax()]]
            raise unknown("level", unseen, factor.source.labels, f" of '{factor.name}' in the model's data")
        problem = "has a value that the model has not seen" if factor else "is undefined or infinite"
        raise ModelError(
            f"{variable.label} {problem} in the new data, first at position {rows.positions[bad.argmax()]}."
        )
    if fit.rank < fit.design.width:
        known &= np.concatenate([fit.solution.can_estimate(fit.design.matrix(p).T) for p in rows.pieces(fit.chunk)])
    return known


def _noise(fit: Fit, rows: Rows) -> Any:
    if rows.weights is None:
        return fit.sigma**2
    if ((rows.weights <= 0) | np.isinf(rows.weights)).any():
        raise ModelError(f"A prediction interval needs a positive weight in '{fit.spec.weights}'.")
    return fit.sigma**2 / rows.weights


@dataclass(frozen=True)
class Profile:
    """The prediction at one setting. A weighted model's interval for a new row is for one of average weight."""

    settings: dict[str, Any]  # a value for each number, a level's position for each factor
    mean: Estimates
    new_row: Estimates
    outside: list[str]
    leverage: float


def as_number(name: str, value: Any) -> float:
    """A value for a numeric column. A date counts in days."""
    column = None if isinstance(value, Real) else typed(name, pd.Series([value]))
    number = column.take(slice(1))[0] if isinstance(column, Numbers) else value
    if not isinstance(number, Real) or not abs(float(number)) < 1e100:
        raise ModelError(f"'{name}' must be set to a finite number, not {value!r}.")
    return float(number)


def as_settings(at: Any) -> Mapping[str, Any]:
    if at is not None and not isinstance(at, Mapping | pd.Series):
        raise ModelError("at= must be a dict from predictors to their values.")
    return {} if at is None else dict(at)


def profile(fit: Fit, at: Mapping[str, Any] | None = None) -> Profile:
    """Numbers start at their means, and factors at their commonest levels."""
    predictors = Predictors.of(fit)
    settings: dict[str, Any] = {name: predictors.spread(name).mean for name in predictors.numbers}
    settings |= {name: int(factor.counts.argmax()) for name, factor in predictors.factors.items()}
    for given, value in as_settings(at).items():
        name = predictors.name(given)
        if factor := predictors.factors.get(name):
            settings[name] = level_position(factor, value)
        else:
            settings[name] = as_number(name, value)
    row = predictors.at(settings)
    mean = Estimates.of(fit, row)
    noise = fit.sigma**2 / (fit.sample.spread(fit.spec.weights).mean if fit.spec.weights else 1)
    spreads = {name: predictors.spread(name) for name in predictors.numbers}
    outside = [name for name, spread in spreads.items() if not spread.low <= settings[name] <= spread.high]
    new_row = Estimates(mean.estimate, np.sqrt(mean.std_error**2 + noise), mean.df)
    return Profile(settings, mean, new_row, outside, float(row_norms(row @ fit.inverse)[0] ** 2))


def extrapolation(fit: Fit, found: Profile) -> str | None:
    """Why a prediction goes beyond the data, if it does."""
    if found.outside:
        return (
            f"Extrapolation: {listing(found.outside)} {'are' if found.outside[1:] else 'is'} outside the data's range."
        )
    if found.leverage > leverage_summary(fit)[0] * (1 + 1e-9):
        return "Extrapolation: each value is in range, but this combination is further out than any row of the data."
    return None
