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
from lmwidgets.fit.row_estimates import PredictionRequest, RowEstimates
from lmwidgets.fit.sample import CHUNK, Rows
from lmwidgets.spec.terms import columns_in
from lmwidgets.stats.coefficients import row_index
from lmwidgets.stats.groups.axes import level_position
from lmwidgets.stats.inference import Estimates, check_level
from lmwidgets.stats.noted import noted
from lmwidgets.stats.scales import (
    BackTransform,
    Scale,
    Summaries,
    new_row_variance,
    response_scale,
)
from lmwidgets.stats.unknowns import aliasing_cause, undefined_term
from lmwidgets.stats.values import read_number as read_number
from lmwidgets.stats.values import rounded as rounded
from lmwidgets.wording import count, listing

_NEGLIGIBLE = 1e-12  # of the residual variance
_LEVERAGE_SLACK = 1e-6  # so that rounding, even to single precision, does not put a row of the data beyond itself
_HIDDEN = "each value is in range, but this combination is further out than any row of the data."


def predict(
    fit: Fit,
    frame: Any,
    interval: str | None,
    level: float,
    back_transform: BackTransform = None,
    unseen: str = "error",
    random: bool = True,
) -> pd.DataFrame:
    if not isinstance(random, bool | np.bool_):
        raise ModelError(f"random= takes True or False, not {random!r}.")
    is_new_row = one_of("interval", interval or "confidence", ("confidence", "prediction")) == "prediction"
    allows_unseen = one_of("choice for unseen", unseen, ("error", "nan")) == "nan"
    scale, level = response_scale(fit, back_transform), check_level(level)
    request = PredictionRequest(bool(random), is_new_row, needs_df=bool(interval))
    index, chunks = _rows_to_predict(fit, frame, request)
    variances, pieces = SquaredNorms(fit.design, fit.covariance_factor, len(index)), []
    reach = None if frame is None else _Reach(fit, len(index))
    while chunks:  # each is let go once it is done, with all that it remembers
        rows = chunks.pop(0)
        known = _can_predict(fit, rows, allows_unseen)
        with np.errstate(over="ignore", invalid="ignore"):
            variance = np.where(known, variances(rows), np.nan)
            is_beyond = reach.is_beyond(rows, known, variance) if reach else np.zeros(rows.count)
            lacks_error = _lacks_error(fit, rows, variance)
            variance[lacks_error] = np.nan
            error = np.sqrt(variance + (_noise(fit, rows) if is_new_row else 0))
        df = _df(fit, rows, ~np.isnan(error)) if interval and _df_varies(fit) else np.full(rows.count, np.nan)
        fixed = RowEstimates(_linear_estimates(fit, rows, known, lacks_error), error, df, np.zeros(rows.count, bool))
        pieces.append([*fit.with_random_effects(rows, fixed, request), is_beyond])
    estimate, error, df, is_in_new_group, is_beyond = np.concatenate(pieces, axis=1)
    linear = Estimates(estimate, error, df if _df_varies(fit) else fit.covariance.df, fit.has_own_df)
    low, high = linear.interval(level) if interval else (estimate, estimate)
    shown = scale.summaries(estimate, error, low, high, for_new_row=is_new_row)
    columns = {"estimate": shown.estimate, "std_error": shown.std_error}
    if interval and fit.has_own_df:
        columns["df"] = np.where(np.isnan(error), np.nan, linear.df)
    if interval:
        columns |= {"conf_low": shown.conf_low, "conf_high": shown.conf_high}
    table = pd.DataFrame(columns, index=index)
    table["extrapolation"] = pd.arrays.BooleanArray(is_beyond.astype(bool), mask=np.isnan(estimate))
    notes = [*scale.notes(estimate, low, high), *_gap_notes(fit, estimate, error, allows_unseen)]
    notes += _group_notes(fit, request, int(is_in_new_group[~np.isnan(estimate)].sum()))
    return noted(table, [*notes, *reach.notes()] if reach else notes)


def _rows_to_predict(fit: Fit, frame: Any, request: PredictionRequest) -> tuple[pd.Index, list[Rows]]:
    if frame is None:
        return row_index(fit), list(fit.sample.chunks())
    if isinstance(frame, Mapping) and not any(map(pd.api.types.is_list_like, frame.values())):
        frame = pd.DataFrame([frame])
    new = Table(frame, like=fit.table)
    _check_columns(fit, new, request)
    parts = (slice(at, at + CHUNK) for at in range(0, new.length, CHUNK))
    return new.index, [Rows(fit.sample, new, part, new.length) for part in parts]


class _Reach:
    """Finds and counts the new rows that lie beyond the data: in one number, or only in their combination."""

    def __init__(self, fit: Fit, rows_to_come: int) -> None:
        self.fit, self.outside, self.rows_outside, self.rows_hidden = fit, dict[str, None](), 0, 0
        is_classical = not (fit.is_robust or fit.is_exact)
        self._leverages = None if is_classical else SquaredNorms(fit.design, fit.r_inverse, rows_to_come)

    def is_beyond(self, rows: Rows, known: Bools, variance: Floats) -> Bools:
        fit, is_outside = self.fit, np.zeros(rows.count, dtype=bool)
        for name in Predictors.of(fit).numbers:
            if (own := known & _is_outside(fit, name, rows.numbers(name))).any():
                self.outside[name] = None
                is_outside |= own
        # The classical variance is the leverage in other units, which saves working that out.
        leverage = self._leverages(rows) if self._leverages else variance / fit.covariance.scale**2
        is_hidden = known & ~is_outside
        if is_hidden.any():
            is_hidden &= _is_far_out(fit, leverage)
        self.rows_outside += int(is_outside.sum())
        self.rows_hidden += int(is_hidden.sum())
        return is_outside | is_hidden

    def notes(self) -> list[str]:
        notes = []
        if self.rows_outside:
            names = listing(self.outside, last="or")
            notes.append(f"Extrapolation in {count(self.rows_outside, 'row')}: {names} is outside the data's range.")
        if self.rows_hidden:
            notes.append(f"Extrapolation in {count(self.rows_hidden, 'row')}: {_HIDDEN}")
        return notes


def _is_outside(fit: Fit, name: str, values: Any) -> Any:
    """A value typed as 0.1 is not outside a single-precision column that starts at 0.1."""
    spread, precision = fit.sample.spread(name), getattr(fit.table[name], "precision", 0.0)
    return (values < spread.low - precision * abs(spread.low)) | (values > spread.high + precision * abs(spread.high))


def _is_far_out(fit: Fit, leverage: Any) -> Any:
    """Whether a row of weight 1 would have more leverage than any of the data's: hidden extrapolation."""

    def largest() -> float:
        leverages = SquaredNorms(fit.design, fit.r_inverse, fit.n)
        return max(float(leverages(rows).max()) for rows in fit.sample.chunks())

    return leverage > fit.once(_is_far_out, largest) * (1 + _LEVERAGE_SLACK + fit.leverage_tolerance)


def _df_varies(fit: Fit) -> bool:
    return not isinstance(fit.covariance.df, int | float)


def _linear_estimates(fit: Fit, rows: Rows, known: Bools, lacks_error: Bools) -> Floats:
    estimates = np.where(known, fit.fixed_part(rows), np.nan)
    if fit.has_infinite_estimates and (known & lacks_error).any():
        with np.errstate(invalid="ignore"):
            limits = np.concatenate([fit.combine(fit.design.matrix(piece).T)[0] for piece in rows.pieces(fit.chunk)])
        return np.where(known & np.isinf(limits), limits, estimates)
    return estimates


def _lacks_error(fit: Fit, rows: Rows, variance: Floats) -> Bools:
    """The full test needs the model matrix, so it is kept for the rows that might fail it."""
    lacks = np.zeros(rows.count, dtype=bool)
    is_pinned = fit.sandwich and (fit.sandwich.pinned.size or (variance < _NEGLIGIBLE * fit.covariance.scale**2).any())
    if is_pinned or fit.has_infinite_estimates:
        with np.errstate(invalid="ignore"):
            lacks = ~np.concatenate([fit.has_error(fit.design.matrix(piece).T) for piece in rows.pieces(fit.chunk)])
    return lacks


def _df(fit: Fit, rows: Rows, is_wanted: Bools) -> Floats:
    """Each costs a sum over the clusters, and where the predictors are factors most rows repeat."""
    wanted, df = np.flatnonzero(is_wanted), np.full(rows.count, np.nan)
    if not len(wanted):
        return df
    setting_of = np.zeros(len(wanted), dtype=np.intp)
    for variable in fit.formula.variables:
        factor = fit.design.factors.get(variable)
        for values in np.atleast_2d(factor.of(rows) if factor else rows.values(variable)):
            setting_of = pd.factorize(setting_of * len(wanted) + pd.factorize(values[wanted])[0])[0]
    examples = np.empty(setting_of.max() + 1, np.intp)
    examples[setting_of] = wanted
    pieces = Rows(fit.sample, rows.source, rows.positions[examples]).pieces(fit.chunk)
    df[wanted] = np.concatenate([np.asarray(fit.df(fit.design.matrix(piece).T)) for piece in pieces])[setting_of]
    return df


def _gap_notes(fit: Fit, estimate: Floats, error: Floats, allows_unseen: bool) -> list[str]:
    notes, is_unknown = [], np.isnan(estimate)
    if is_unknown.any():
        reason = "a value is missing, or a level is new" if allows_unseen else "a value is missing"
        if fit.rank < fit.design.width:
            reason += ", or an empty cell or an aliased column leaves the mean unknown"
        notes.append(f"There is no prediction for {count(int(is_unknown.sum()), 'row')}: {reason}.")
    if np.isnan(error[~is_unknown]).any():
        is_models_own = fit.sandwich or fit.is_exact or fit.has_infinite_estimates
        notes.append(fit.why_no_error if is_models_own else "A row with no weight has no interval.")
    return notes


def _group_notes(fit: Fit, request: PredictionRequest, rows_in_new_groups: int) -> list[str]:
    if not fit.formula.random:
        return []
    spread = " The interval is for a row of a new group." if request.is_new_row else ""
    if not request.uses_groups:
        return [f"The random effects count as zero.{spread}"]
    if not rows_in_new_groups:
        return []
    return [f"In {count(rows_in_new_groups, 'row')}, a group is new or missing, so its effects count as zero.{spread}"]


def _needed_columns(fit: Fit, request: PredictionRequest) -> dict[str, str]:
    """Each with what it is for, unless that is plain."""
    needed = dict.fromkeys(columns_in(fit.formula.terms), "")
    for name in columns_in([fit.formula.offsets]):
        needed.setdefault(name, ", for the model's offset")
    for term in fit.formula.random:
        for name in columns_in(term.slopes) if request.uses_groups or request.is_new_row else ():
            needed.setdefault(name, ", for a random slope")
        for name in term.group if request.uses_groups else ():
            needed.setdefault(name, ". To predict for the population, with no group's effects, pass random=False")
    return needed


def _check_columns(fit: Fit, table: Table, request: PredictionRequest) -> None:
    if is_new_row := request.is_new_row:
        fit.new_row_variance(1.0)  # a kind of model that has no such interval says so first
    for name, purpose in _needed_columns(fit, request).items():
        if name not in table.position_of:
            raise ModelError(f"The new data need the column '{name}'{purpose}.")
        old, new = fit.table[name], table[name]
        is_empty = new.missing is not None and new.missing.all()
        if isinstance(old, Numbers) and isinstance(new, Numbers) and old.unit != new.unit and not is_empty:
            raise ModelError(f"'{name}' holds {old.unit}s in the model, but {new.unit}s in the new data.")
    if is_new_row and fit.spec.weights and fit.spec.weights not in table.position_of:
        raise ModelError(f"A prediction interval depends on the new row's weight. Add the column '{fit.spec.weights}'.")


def _can_predict(fit: Fit, rows: Rows, allows_unseen: bool) -> Bools:
    """A row with a gap, or with a mean that aliasing leaves open, has no prediction. A bad value is an error."""
    known = np.ones(rows.count, dtype=bool)
    for variable in (*fit.formula.variables, *fit.formula.offsets):
        factor = fit.design.factors.get(variable)
        bad = factor.of(rows) < 0 if factor else ~np.isfinite(np.atleast_2d(rows.values(variable))).all(axis=0)
        known &= ~bad
        for name in variable.columns:
            if (missing := rows.source[name].missing) is not None:
                bad &= ~missing[rows.index]
        if not bad.any() or (factor and allows_unseen):
            continue
        if factor and variable.column is not None:
            labels = rows.source[variable.column].labels
            unseen = labels.levels[labels.codes[rows.index][bad.argmax()]]
            error = unknown("level", unseen, factor.source.labels, f" of '{factor.name}' in the model's data")
            raise ModelError(f"{error} To get NaN for such rows, pass unseen='nan'.")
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
    """The prediction at one setting, with any offset at 0.

    `mean` and `new_row` are on the model's scale; `shown` and `new_row_interval` are on `scale`. A weighted model's
    interval for a new row is for one of average weight.
    """

    settings: dict[str, Any]  # a value for each number, a level's position for each factor
    mean: Estimates
    new_row: Estimates  # with no error unless `has_new_row`
    outside: list[str]
    leverage: float
    scale: Scale
    has_new_row: bool

    def shown(self, level: float) -> Summaries:
        return self.scale.summaries(self.mean.estimate, self.mean.std_error, *self.mean.interval(level))

    def new_row_interval(self, level: float) -> tuple[Floats, Floats] | None:
        return self.scale.interval(*self.new_row.interval(level), for_new_row=True) if self.has_new_row else None

    def notes(self, level: float) -> list[str]:
        """What the values shown are, where that is not plain."""
        notes = self.scale.notes(self.mean.estimate, *self.mean.interval(level), *self.new_row.interval(level))
        if self.scale.fit.formula.random:
            notes.append("The random effects count as zero, and a new row is one of a new group.")
        return notes


def as_settings(at: Any) -> Mapping[str, Any]:
    if at is not None and not isinstance(at, Mapping | pd.Series):
        raise ModelError("at= must be a dict from predictors to their values.")
    return {} if at is None else dict(at)


def _commonest_level(predictors: Predictors, name: str, settings: Mapping[str, Any]) -> int:
    """Among those that nesting allows beside the levels that are already set. A separated level is passed over."""
    sizes, averaging = predictors.groups[name].counts.copy(), predictors.equal_weights
    sizes[predictors.left_out(()).get(name, [])] = 0
    nest, given = averaging.nest_of.get(name, frozenset()), predictors.levels_in(settings)
    if others := [other for other in given if other in nest]:
        counts = averaging.counts((*others, name))
        cell = tuple(int(given[other][0]) for other in others)
        if cell in counts.index:
            return int(counts.loc[cell].idxmax())
    return int(sizes.argmax())


def profile(fit: Fit, at: Mapping[str, Any] | None = None, back_transform: BackTransform = None) -> Profile:
    """Covariates start at a round value near their means, and groups at their commonest levels."""
    predictors = Predictors.of(fit)
    chosen: dict[str, Any] = {}
    for given, value in as_settings(at).items():
        name = predictors.name_to_set(given)
        factor = predictors.factors.get(name)
        chosen[name] = level_position(fit, factor, value) if factor else read_number(fit, name, value)
    settings: dict[str, Any] = dict(chosen)
    for name in predictors.covariates:
        centre = predictors.centre(name)
        settings.setdefault(name, rounded(fit, name, centre) if centre == predictors.spread(name).mean else centre)
    unset = [name for name in predictors.groups if name not in chosen]
    for name in sorted(unset, key=lambda name: name in predictors.outers):
        settings[name] = predictors.setting(name, _commonest_level(predictors, name, settings))
    row = predictors.at(settings)
    mean = Estimates.of(fit, row)
    noise = new_row_variance(fit, settings)
    error = np.sqrt(mean.std_error**2 + (np.nan if noise is None else noise))
    return Profile(
        settings=settings,
        mean=mean,
        new_row=Estimates(mean.estimate, error, mean.df, mean.has_own_df),
        outside=[name for name in predictors.numbers if _is_outside(fit, name, settings[name])],
        leverage=float(row_norms(row @ fit.r_inverse)[0] ** 2),
        scale=response_scale(fit, back_transform),
        has_new_row=noise is not None,
    )


def extrapolation(fit: Fit, profiled: Profile) -> str | None:
    """Why a prediction goes beyond the data or is incomplete, if it does or is."""
    predictors = Predictors.of(fit)
    if not predictors.equal_weights.exists(predictors.levels_in(profiled.settings)).all():
        return "There is no prediction: these levels cannot occur together, because one factor is nested in another."
    if np.isnan(profiled.mean.estimate[0]):
        cause = undefined_term(fit, profiled.settings) or aliasing_cause(fit) or "the model has no value here"
        return f"There is no prediction: {cause}."
    if np.isinf(profiled.mean.estimate[0]):
        return "Separation puts this prediction at its limit, with no interval."
    if np.isnan(profiled.mean.std_error[0]):
        return fit.why_no_error
    if profiled.outside:
        verb = "are" if len(profiled.outside) > 1 else "is"
        return f"Extrapolation: {listing(profiled.outside)} {verb} outside the data's range."
    if _is_far_out(fit, profiled.leverage):
        return f"Extrapolation: {_HIDDEN}"
    return None
