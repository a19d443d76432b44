"""Average marginal effects: each predictor's slope, or its change from the reference, averaged over the rows used.

Standard errors are by the delta method, so every average comes with its gradient in the coefficients. The model matrix
is never built: `Linear.sparse_rows` stands for it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import pandas as pd

from lmwidgets.arrays import Bools, Floats
from lmwidgets.data.column import Column, Labels
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.memo import memoized_property
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.derivatives import derivative
from lmwidgets.stats.inference import Estimates, check_level
from lmwidgets.stats.model_scale import exposure_of
from lmwidgets.stats.noted import noted
from lmwidgets.stats.scales import BackTransform, Scale, response_scale
from lmwidgets.stats.unknowns import aliasing_cause
from lmwidgets.wording import listing
from lmwidgets.work import checkpoint

_STEP = 1e-5  # of the linear predictor's range: near the cube root of a double's precision, as central differences want


def marginal_effects(fit: Fit, back_transform: BackTransform = None, level: float = 0.95) -> pd.DataFrame:
    scale, level = response_scale(fit, back_transform), check_level(level)
    if not fit.formula.terms:
        raise ModelError("A model with no predictors has no marginal effects.")
    averages = _averages(scale)
    estimate, std_error = averages.estimate, fit.std_error(averages.gradients)
    separated: list[str] = []
    if fit.has_infinite_estimates:
        linear = _averages(response_scale(fit, False)) if scale.is_curved else averages
        limits = fit.combine(linear.gradients)[0]
        is_infinite = np.isinf(limits) & ~np.isnan(linear.estimate)
        std_error = np.where(is_infinite, np.nan, std_error)
        if scale.is_curved:
            # Two levels' means have limits, though the delta method fails there. A curve becomes a step, with no slope.
            estimate = np.where(is_infinite & averages.is_slope, np.nan, estimate)
            # Rows at a limit have no gradient, which would hide that they need an empty cell.
            estimate = np.where(np.isnan(linear.estimate), np.nan, estimate)
        else:
            estimate = np.where(is_infinite, limits, estimate)
        separated = list(averages.labels[is_infinite | (np.isnan(estimate) & ~np.isnan(linear.estimate))])
    std_error = np.where(np.isnan(estimate), np.nan, std_error)
    estimates = Estimates(estimate, std_error, fit.df(averages.gradients), fit.has_own_df)
    return noted(estimates.table(averages.labels, level), _notes(scale, estimates, averages.labels, separated))


class _Averages(NamedTuple):
    labels: pd.Index
    estimate: Floats  # NaN where it is unknown
    gradients: Floats
    is_slope: Bools


def _averages(scale: Scale) -> _Averages:
    fit, predictors = scale.fit, Predictors.of(scale.fit)
    effects = [_Levels(fit, name) if name in predictors.groups else _Slope(fit, name) for name in predictors.names]
    whole, total_weight = _Columns(fit, None) if scale.is_curved else None, 0.0
    with np.errstate(all="ignore"):
        for rows in fit.sample.chunks():
            chunk = _Chunk(scale, rows, whole)
            total_weight += chunk.weights.sum()
            for effect in effects:
                effect.add(chunk)
        totals = np.vstack([effect.totals() for effect in effects]) / total_weight
    is_known = np.isfinite(totals).all(axis=1)
    gradients = np.where(is_known[:, None], totals[:, 1:], 0.0)
    is_known &= fit.decomposition.can_estimate(gradients)
    labels = pd.Index([label for effect in effects for label in effect.labels], name="effect")
    is_slope = np.array([isinstance(effect, _Slope) for effect in effects for _ in effect.labels], dtype=bool)
    return _Averages(labels, np.where(is_known, totals[:, 0], np.nan), gradients, is_slope)


def _notes(scale: Scale, estimates: Estimates, labels: pd.Index, separated: list[str]) -> list[str]:
    fit = scale.fit
    subject = scale.label if scale.centre == "mean" else f"the {scale.centre} of {scale.label}"
    is_weighted = fit.prior_weights(fit.sample.rows(slice(1))) is not None
    rows = "the rows used, with their weights" if is_weighted else "the rows used"
    notes = [f"Effects on {subject}, averaged over {rows}{_at_own_offsets(scale)}.", *_units_of_slopes(fit)]
    if fit.formula.random:
        notes.append("The random effects count as zero.")
    if scale.smearing:
        notes.append("Means are by Duan's smearing, whose own uncertainty the errors leave out.")
    is_unknown, is_separated = np.isnan(estimates.estimate), labels.isin(separated)
    if unknown := list(labels[is_unknown & ~is_separated]):
        cause = aliasing_cause(fit) or "a number enters only in steps, or some row has no finite slope"
        notes.append(f"There is no estimate for {listing(unknown, last='or')}: {cause}.")
    if unsettled := list(labels[is_unknown & is_separated]):
        cause = "under separation the fit jumps from one extreme to the other, and the data do not say how"
        notes.append(f"There is no estimate for {listing(unsettled, last='or')}: {cause}.")
    if limiting := list(labels[~is_unknown & is_separated]):
        notes.append(f"Under separation there is only a limit, with no error or test, for {listing(limiting)}.")
    if np.isnan(estimates.std_error[~is_unknown & ~is_separated]).any() or fit.is_exact:
        notes.append(fit.why_no_error)
    return notes


def _at_own_offsets(scale: Scale) -> str:
    if not (scale.fit.formula.offsets and scale.is_curved):
        return ""
    return f", each at its own {exposure_of(scale.fit) or 'offset'}"


def _units_of_slopes(fit: Fit) -> list[str]:
    names = Predictors.of(fit).covariates
    if any(getattr(fit.table[name], "unit", "") in ("date", "duration") for name in names):
        return ["A number's effect is per unit of its column, and that of a date or a duration is per day."]
    return ["A number's effect is per unit of its column."] if names else []


class _Columns:
    """The columns of the model matrix that any of `variables` goes into, or all of them."""

    def __init__(self, fit: Fit, variables: list[Variable] | None) -> None:
        self.design = design = fit.design
        self.is_own = np.array([variables is None or any(v in b.term for v in variables) for b in design.block_of])
        self.predictor = Linear(design, np.where(self.is_own, fit.coefficients, 0.0))
        self.chosen = np.eye(design.width)[:, self.is_own]

    @memoized_property
    def _matrix(self) -> Linear:
        return Linear(self.design, self.chosen)

    def sums(self, rows: Rows, weights: Floats) -> Floats:
        """Their weighted sums, with zeros for the other columns."""
        sparse = rows.once((self, "sparse"), lambda: self._matrix.sparse_rows(rows))
        sums = np.zeros(self.design.width)
        sums[self.is_own] = (weights @ sparse) @ self._expansion
        return sums

    @memoized_property
    def _expansion(self) -> Floats:
        return self._matrix.sparse_weights()


class _Chunk:
    """Some rows, and what all of the effects need to know of them. `whole` is None on a straight scale."""

    def __init__(self, scale: Scale, rows: Rows, whole: _Columns | None) -> None:
        self.scale, self.rows, self.whole = scale, rows, whole
        weights = scale.fit.prior_weights(rows)
        self.weights = np.ones(rows.count) if weights is None else weights
        self.linear = scale.fit.fixed_part(rows)

    @memoized_property
    def slopes(self) -> Floats:
        return self.weights * self.scale.slope(self.linear)

    @memoized_property
    def curvatures(self) -> Floats:
        step = _STEP * (np.ptp(self.linear) or np.abs(self.linear).max() or 1.0)
        above, below = self.scale.slope(np.array([self.linear + step, self.linear - step]))
        return self.weights * (above - below) / (2 * step)


class _Effect(ABC):
    """Sums over the rows. `totals` has a row for each of `labels`: the effect, and then its gradient."""

    labels: list[str]

    def __init__(self, fit: Fit, name: str) -> None:
        self.fit, self.name, self.predictors = fit, name, Predictors.of(fit)

    @abstractmethod
    def add(self, chunk: _Chunk) -> None: ...

    @abstractmethod
    def totals(self) -> Floats: ...


class _Slope(_Effect):
    """By the product rule: each variable made of the column in turn is replaced by its derivative."""

    def __init__(self, fit: Fit, name: str) -> None:
        super().__init__(fit, name)
        self.labels = [name]
        numeric = [variable for variable in self.predictors.variables(name) if variable not in fit.design.factors]
        self._columns = {variable: _Columns(fit, [variable]) for variable in numeric}
        self._totals = np.zeros(1 + fit.design.width)

    def add(self, chunk: _Chunk) -> None:
        rows, offset = chunk.rows, self.fit.formula.offset
        change = np.zeros(rows.count)
        if offset and self.name in offset.columns:
            change += derivative(rows, offset, self.name)[0]
        for variable, columns in self._columns.items():
            replaced = _Replaced(rows, variable, derivative(rows, variable, self.name))
            change += columns.predictor(replaced)[0]
            self._totals[1:] += columns.sums(replaced, chunk.slopes)
        self._totals[0] += np.einsum("i,i", chunk.slopes, change)
        if chunk.whole:
            self._totals[1:] += chunk.whole.sums(rows, chunk.curvatures * change)

    def totals(self) -> Floats:
        return self._totals[None] if self._totals.any() else np.full((1, len(self._totals)), np.nan)


class _Levels(_Effect):
    """The mean prediction with every row put at each level in turn, less that at the reference."""

    def __init__(self, fit: Fit, name: str) -> None:
        super().__init__(fit, name)
        self.factor = factor = self.predictors.groups[name]
        reference = factor.settings.reference
        self._reference = factor.levels.index(reference) if reference in factor.levels else 0
        others = [level for at, level in enumerate(factor.levels) if at != self._reference]
        self.labels = [f"{name}: {level} − {factor.levels[self._reference]}" for level in others]
        self._columns = _Columns(fit, self.predictors.variables(name))
        self._totals = np.zeros((len(factor.levels), 1 + fit.design.width))
        self._moves_offset = any(name in offset.columns for offset in fit.formula.offsets)
        self._is_plain = name in self.predictors.factors and name not in self.predictors.entangled
        self._partner_sums: Floats | None = None

    def add(self, chunk: _Chunk) -> None:
        if self._is_plain and not chunk.whole and not self._moves_offset:
            sums = chunk.slopes @ self._at_level.sparse_rows(chunk.rows)
            self._partner_sums = sums if self._partner_sums is None else self._partner_sums + sums
            return
        rest = chunk.linear - self._own_part(chunk.rows)
        for level, totals in enumerate(self._totals):
            checkpoint()
            rows = self._put_at(chunk.rows, level)
            linear: Floats = rest + self._own_part(rows)
            slopes = chunk.weights * chunk.scale.slope(linear)
            if chunk.whole and self.fit.has_infinite_estimates:
                linear = self.fit.limiting_predictor(rows)
                if not np.isnan(totals[0]) and not self.fit.settles(rows):
                    totals[0] = np.nan
                slopes = np.where(np.isfinite(linear), slopes, 0.0)
            totals[0] += np.einsum("i,i", chunk.weights, chunk.scale.inverse(linear))
            totals[1:] += self._columns.sums(rows, slopes)
            if chunk.whole:
                totals[1:] += np.where(self._columns.is_own, 0.0, chunk.whole.sums(chunk.rows, slopes))

    def totals(self) -> Floats:
        if self._partner_sums is not None:
            # On a straight scale the factor's partners are summed once, and serve for every level.
            for level, totals in enumerate(self._totals):
                checkpoint()
                totals[1:][self._columns.is_own] = self._partner_sums @ self._with_level(level).sparse_weights()
            self._totals[:, 0] = self._totals[:, 1:] @ self.fit.coefficients
        return np.delete(self._totals - self._totals[self._reference], self._reference, axis=0)

    @memoized_property
    def _at_level(self) -> Linear:
        return self._with_level(0)

    def _with_level(self, level: int) -> Linear:
        shares = (np.arange(len(self.factor.levels)) == level).astype(float)
        return Linear(self.fit.design, self._columns.chosen, {self.factor.variable: shares})

    def _own_part(self, rows: Rows) -> Floats:
        part = self._columns.predictor(rows)[0]
        return part + self.fit.offset(rows) if self._moves_offset else part

    def _put_at(self, rows: Rows, level: int) -> Rows:
        if self.name in self.predictors.two_valued:
            return rows.holding({self.name: self.predictors.setting(self.name, level)})
        source = self.factor.source
        labels = Labels(self.name, np.full(rows.count, self.factor.first_member[level]), source.labels, source.numbers)
        return Rows(rows.sample, _WithColumn(rows, labels), slice(None), rows.count)


class _WithColumn:
    """The columns of some rows, with `column` in place of the one that has its name."""

    def __init__(self, rows: Rows, column: Column) -> None:
        self.rows, self.column = rows, column

    def __getitem__(self, name: str) -> Column:
        if name == self.column.name:
            return self.column
        return self.rows.once((name, "column"), lambda: self.rows.source[name].at(self.rows.index))


class _Replaced(Rows):
    """The same rows, with other values for one variable."""

    def __init__(self, rows: Rows, variable: Variable, values: Floats) -> None:
        super().__init__(rows.sample, rows.source, rows.index)
        self._rows, self._variable, self._values = rows, variable, values

    def values(self, variable: Variable) -> Floats:
        return self._values if variable == self._variable else self._rows.values(variable)
