"""Predictions for new rows, and for one chosen setting of the predictors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Bools, Floats, row_norms
from lmwidgets.data.column import Numbers
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError, one_of, unknown
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.leverage import SquaredNorms
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import CHUNK, Rows
from lmwidgets.spec.terms import columns_in
from lmwidgets.stats.coefficients import row_index
from lmwidgets.stats.groups.axes import level_position
from lmwidgets.stats.inference import Estimates, check_level
from lmwidgets.stats.influence import leverage_summary
from lmwidgets.stats.noted import noted
from lmwidgets.stats.values import read_number as read_number
from lmwidgets.stats.values import rounded as rounded
from lmwidgets.wording import count, listing

_NEGLIGIBLE = 1e-12  # of the residual variance


def predict(fit: Fit, frame: Any, interval: str | None, level: float) -> pd.DataFrame:
    is_new_row = one_of("interval", interval or "confidence", ("confidence", "prediction")) == "prediction"
    check_level(level)
    if frame is None:
        index, chunks = row_index(fit), list(fit.sample.chunks())
    else:
        if isinstance(frame, Mapping) and not any(map(pd.api.types.is_list_like, frame.values())):
            frame = pd.DataFrame([frame])
        new = Table(frame, like=fit.table)
        _check_columns(fit, new, is_new_row)
        parts = (slice(at, at + CHUNK) for at in range(0, new.length, CHUNK))
        index, chunks = new.index, [Rows(fit.sample, new, part, new.length) for part in parts]
    variances, pieces = SquaredNorms(fit.design, fit.covariance_factor, len(index)), []
    while chunks:  # each is let go once it is done, with all that it remembers
        rows = chunks.pop(0)
        known = _can_predict(fit, rows)
        with np.errstate(over="ignore"):
            variance = np.where(known, variances(rows), np.nan)
            variance[_lacks_error(fit, rows, variance)] = np.nan
            error = np.sqrt(variance + (_noise(fit, rows) if is_new_row else 0))
        df = _df(fit, rows, ~np.isnan(error)) if interval and fit.has_own_df else np.full(rows.count, np.nan)
        pieces.append([np.where(known, fit.fitted(rows), np.nan), error, df])
    estimate, error, df = np.concatenate(pieces, axis=1)
    if interval:
        predictions = Estimates(estimate, error, df if fit.has_own_df else fit.covariance.df, fit.has_own_df)
        table = predictions.table(index, level, tests=False)
    else:
        table = pd.DataFrame({"estimate": estimate, "std_error": error}, index=index)
    return noted(table, _gap_notes(fit, estimate, error))


def _lacks_error(fit: Fit, rows: Rows, variance: Floats) -> Bools:
    """The full test needs the model matrix, so it is kept for the rows that might fail it."""
    lacks = np.zeros(rows.count, dtype=bool)
    if fit.sandwich and (fit.sandwich.pinned.size or (variance < _NEGLIGIBLE * fit.covariance.scale**2).any()):
        with np.errstate(invalid="ignore"):
            lacks = ~np.concatenate([fit.has_error(fit.design.matrix(piece).T) for piece in rows.pieces(fit.chunk)])
    return lacks


def _df(fit: Fit, rows: Rows, is_wanted: Bools) -> Floats:
    df = np.full(rows.count, np.nan)
    for start, piece in zip(range(0, rows.count, fit.chunk), rows.pieces(fit.chunk), strict=True):
        wanted = np.flatnonzero(is_wanted[start : start + fit.chunk])
        # Each costs a sum over the clusters, and where the predictors are factors most rows repeat.
        distinct, which = np.unique(fit.design.matrix(piece).T[wanted], axis=0, return_inverse=True)
        df[start + wanted] = np.broadcast_to(fit.df(distinct), len(distinct))[which.ravel()]
    return df


def _gap_notes(fit: Fit, estimate: Floats, error: Floats) -> list[str]:
    notes, is_unknown = [], np.isnan(estimate)
    if is_unknown.any():
        reason = "a value is missing"
        if fit.rank < fit.design.width:
            reason += ", or an empty cell or an aliased column leaves the mean unknown"
        notes.append(f"There is no prediction for {count(int(is_unknown.sum()), 'row')}: {reason}.")
    if np.isnan(error[~is_unknown]).any():
        notes.append(fit.why_no_error if fit.sandwich or fit.is_exact else "A row with no weight has no interval.")
    return notes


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
        known &= np.concatenate(
            [fit.decomposition.can_estimate(fit.design.matrix(p).T) for p in rows.pieces(fit.chunk)]
        )
    return known


def _noise(fit: Fit, rows: Rows) -> Any:
    if rows.weights is None:
        return fit.new_row_variance(1.0)
    if ((rows.weights <= 0) | np.isinf(rows.weights)).any():
        raise ModelError(f"A prediction interval needs a positive weight in '{fit.spec.weights}'.")
    return fit.new_row_variance(rows.weights)


@dataclass(frozen=True)
class Profile:
    """The prediction at one setting. A weighted model's interval for a new row is for one of average weight."""

    settings: dict[str, Any]  # a value for each number, a level's position for each factor
    mean: Estimates
    new_row: Estimates
    outside: list[str]
    leverage: float


def as_settings(at: Any) -> Mapping[str, Any]:
    if at is not None and not isinstance(at, Mapping | pd.Series):
        raise ModelError("at= must be a dict from predictors to their values.")
    return {} if at is None else dict(at)


def _commonest_level(predictors: Predictors, name: str, settings: Mapping[str, Any]) -> int:
    """Among those that nesting allows beside the levels that are already set."""
    sizes, averaging = predictors.groups[name].counts, predictors.equal_weights
    nest, given = averaging.nest_of.get(name, frozenset()), predictors.levels_in(settings)
    if others := [other for other in given if other in nest]:
        counts = averaging.counts((*others, name))
        cell = tuple(int(given[other][0]) for other in others)
        if cell in counts.index:
            return int(counts.loc[cell].idxmax())
    return int(sizes.argmax())


def profile(fit: Fit, at: Mapping[str, Any] | None = None) -> Profile:
    """Covariates start at a round value near their means, and groups at their commonest levels."""
    predictors = Predictors.of(fit)
    chosen: dict[str, Any] = {}
    for given, value in as_settings(at).items():
        name = predictors.name(given)
        factor = predictors.factors.get(name)
        chosen[name] = level_position(fit, factor, value) if factor else read_number(fit, name, value)
    settings: dict[str, Any] = dict(chosen)
    for name in predictors.covariates:
        settings.setdefault(name, rounded(fit, name, predictors.spread(name).mean))
    unset = [name for name in predictors.groups if name not in chosen]
    for name in sorted(unset, key=lambda name: name in predictors.outers):
        settings[name] = predictors.setting(name, _commonest_level(predictors, name, settings))
    row = predictors.at(settings)
    mean = Estimates.of(fit, row)
    noise = fit.new_row_variance(fit.sample.spread(fit.spec.weights).mean if fit.spec.weights else 1)
    spreads = {name: predictors.spread(name) for name in predictors.numbers}
    outside = [name for name, spread in spreads.items() if not spread.low <= settings[name] <= spread.high]
    new_row = Estimates(mean.estimate, np.sqrt(mean.std_error**2 + noise), mean.df, mean.has_own_df)
    return Profile(settings, mean, new_row, outside, float(row_norms(row @ fit.r_inverse)[0] ** 2))


def extrapolation(fit: Fit, profiled: Profile) -> str | None:
    """Why a prediction goes beyond the data or is incomplete, if it does or is."""
    predictors = Predictors.of(fit)
    if not predictors.equal_weights.exists(predictors.levels_in(profiled.settings)).all():
        return "There is no prediction: these levels cannot occur together, because one factor is nested in another."
    if np.isnan(profiled.mean.estimate[0]):
        return "There is no prediction: the cell is empty, a column is aliased, or a term is undefined here."
    if np.isnan(profiled.mean.std_error[0]):
        return fit.why_no_error
    if profiled.outside:
        verb = "are" if len(profiled.outside) > 1 else "is"
        return f"Extrapolation: {listing(profiled.outside)} {verb} outside the data's range."
    if profiled.leverage > leverage_summary(fit)[0] * (1 + 1e-9):
        return "Extrapolation: each value is in range, but this combination is further out than any row of the data."
    return None
