"""Differences between levels, with p-values and intervals adjusted for their number."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Ints
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.groups.axes import Axis, level_position
from lmwidgets.stats.groups.distributions import dunnett, tukey
from lmwidgets.stats.groups.grid import At, By, Factors, Grid
from lmwidgets.stats.groups.means import factor_grid, gap_notes, own_df
from lmwidgets.stats.inference import Estimates, check_level, t_critical
from lmwidgets.stats.scales import BackTransform, has_link, new_row_variance, response_scale
from lmwidgets.wording import listing
from lmwidgets.work import checkpoint

ADJUSTMENTS = ("tukey", "holm", "bonferroni", "dunnett", "none")
Adjustment = Literal["tukey", "holm", "bonferroni", "dunnett", "none"]
_METHODS = {"tukey": "Tukey's", "holm": "Holm's", "bonferroni": "Bonferroni's", "dunnett": "Dunnett's"}
_CANCELLED = 1e-6  # a variance this far below the sum of its two parts has lost digits, and is worked out afresh
_PAIRS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Pairs:
    """`level` minus `versus`. The other arrays have an axis for each of `names[:-1]`, and then one for the pairs.

    The cells of several factors count as the levels of one, named "wool:tension" and labelled "A:L".
    """

    names: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    level: Ints  # positions in labels[-1]
    versus: Ints
    estimate: Floats
    std_error: Floats
    df: Floats | None  # unless they are the residual ones
    t: Floats
    p_value: Floats
    conf_low: Floats
    conf_high: Floats
    exists: Bools  # False if either level is nested in another outer level: a pair to leave out
    adjust: str
    held: str
    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_ratio: bool = False
    noun: str = "difference"  # or "odds ratio", and so on
    cohens_d: Floats | None = None  # for means, where all rows have one residual SD

    @property
    def adjustment_note(self) -> str:
        within = f" within each {listing(self.names[:-1])}" if len(self.names) > 1 else ""
        if len(self.level) == 1:
            return f"There is one comparison{within}, and it is not adjusted."
        if self.adjust == "none":
            return "P-values and intervals are not adjusted for the number of comparisons."
        what = "P-values" if self.adjust == "holm" else "P-values and intervals"
        return f"{what} are adjusted by {_METHODS[self.adjust]} method, for the comparisons that can be tested{within}."


def pairwise(
    fit: Fit,
    factor: Factors,
    adjust: str = "tukey",
    by: By = None,
    *,
    weights: str = "equal",
    at: At = None,
    control: object = None,
    back_transform: BackTransform = None,
    level: float = 0.95,
) -> Pairs:
    return pairs_on(factor_grid(fit, factor, by, weights, at), adjust, control, back_transform, level)


def pairs_on(grid: Grid, adjust: str, control: object, back_transform: BackTransform, level: float) -> Pairs:
    differences = response_scale(grid.fit, back_transform).differences
    pairs = compare_rows(grid, grid.own_rows, adjust, control, level)
    sign, residual_sd = math.copysign(1, differences.rate), _residual_sd(grid.fit)
    shown = differences.summaries(pairs.estimate, pairs.std_error, pairs.conf_low, pairs.conf_high)
    return replace(
        pairs,
        **shown._asdict(),
        t=sign * pairs.t,
        cautions=grid.cautions("comparisons"),
        notes=(*pairs.notes, differences.note) if differences.note else pairs.notes,
        is_ratio=differences.is_ratio,
        noun=differences.noun,
        cohens_d=sign * pairs.estimate / residual_sd if residual_sd else None,
    )


def _residual_sd(fit: Fit) -> float | None:
    """The unit of Cohen's d. With weights or a link, the rows have no one SD.

    In a mixed model it takes in the random effects (Westfall, Kenny and Judd, 2014), so that d means the same as it
    would with one row from each group.
    """
    variance = None if fit.spec.weights or has_link(fit) or fit.is_exact else new_row_variance(fit)
    return math.sqrt(variance) if variance else None


def compare_rows(grid: Grid, rows: Floats, adjust: str, control: object, level: float) -> Pairs:
    """Compare combinations of coefficients along the grid's last axis. Each such line is a family of its own."""
    adjust, level = one_of("adjustment", adjust, ADJUSTMENTS), check_level(level)
    later, earlier = _choose_pairs(grid, adjust, control)
    names, labels = grid.family_names, grid.family_labels
    has_cell = grid.exists.reshape([len(own) for own in labels])
    exists = has_cell[..., later] & has_cell[..., earlier]
    if not exists.any():
        raise ModelError(
            f"No two levels of '{names[-1]}' occur together with the others that are set, because one factor is "
            "nested in another. Leave that one out of by= or at=."
        )
    families = rows.reshape(-1, len(labels[-1]), rows.shape[-1])
    estimate, std_error, df, p_value, critical = np.empty((5, len(families), len(later)))
    for at, family in enumerate(families):
        checkpoint(at / len(families))
        differences, roots = _differences(grid.fit, family, later, earlier)
        estimate[at], std_error[at], df[at] = differences.estimate, differences.std_error, differences.df
        p_value[at], critical[at] = _adjusted(differences, roots, later, earlier, adjust, level)
    estimate, std_error, df, p_value, critical = (
        values.reshape(exists.shape) for values in (estimate, std_error, df, p_value, critical)
    )
    everything = Estimates(estimate, std_error, df, grid.fit.has_own_df)
    notes = [*grid.notes, *gap_notes(grid.fit, estimate[exists], std_error[exists], "comparison")]
    if adjust == "holm":
        notes.append("Holm's method has no intervals of its own. These are Bonferroni's, which are a little stricter.")
    return Pairs(
        names=names,
        labels=labels,
        level=later,
        versus=earlier,
        estimate=estimate,
        std_error=std_error,
        df=own_df(everything, exists.shape),
        t=everything.t,
        p_value=p_value,
        conf_low=estimate - critical * std_error,
        conf_high=estimate + critical * std_error,
        exists=exists,
        adjust=adjust,
        held=grid.in_words(),
        notes=tuple(notes),
    )


def _choose_pairs(grid: Grid, adjust: str, control: object) -> tuple[Ints, Ints]:
    name, levels = grid.family_names[-1], math.prod(grid.shape[-grid.compared :])
    if levels < 2:
        raise ModelError(f"There is only one value of '{name}' here, so nothing to compare. Give several in at=.")
    if levels > limits.COMPARED_LEVELS:
        raise ModelError(
            f"'{name}' has {levels:,} levels, above the limit of {limits.COMPARED_LEVELS:,} for comparisons. "
            "Merge levels, or use a subset."
        )
    if control is None and adjust != "dunnett":
        if grid.size * (levels - 1) // 2 > limits.COMPARISONS:
            raise ModelError(f"That is over the limit of {limits.COMPARISONS:,} comparisons. Leave out by=.")
        earlier, later = np.triu_indices(levels, 1)
        return later, earlier
    if adjust == "tukey":
        raise ModelError("Tukey's method compares all pairs. To compare with a control, pass adjust='dunnett'.")
    position = _control_position(grid, control)
    return np.delete(np.arange(levels), position), np.full(levels - 1, position)


def _control_position(grid: Grid, control: object) -> int:
    axes = grid.axes[-grid.compared :]
    if len(axes) == 1:
        return _control_level(grid, axes[0], control)
    if isinstance(control, str):
        cells = grid.family_labels[-1]
        return cells.index(one_of("control", control, cells))
    levels = [None] * len(axes) if control is None else control
    if not isinstance(levels, list | tuple) or len(levels) != len(axes):
        raise ModelError(f"control= needs a level of each of {listing(axis.name for axis in axes)}, in a list.")
    positions = [_control_level(grid, axis, level) for axis, level in zip(axes, levels, strict=True)]
    return int(np.ravel_multi_index(positions, grid.shape[-grid.compared :]))


def _control_level(grid: Grid, axis: Axis, control: object) -> int:
    if control is None:
        reference = axis.factor.settings.reference if axis.factor else None
        return axis.labels.index(reference) if reference in axis.labels else 0
    if axis.factor:
        return level_position(grid.fit, axis.factor, control)
    if axis.is_numeric:
        raise ModelError(f"control= names a level of a factor, but '{axis.name}' is numeric. Leave it out.")
    return axis.labels.index(one_of("control", control, axis.labels))


def _differences(fit: Fit, rows: Floats, later: Ints, earlier: Ints) -> tuple[Estimates, Floats]:
    """The differences, without a row of weights for each pair; and a root of the covariance of the levels."""
    defined = ~np.isnan(rows.sum(axis=1))
    own_rows = np.where(defined[:, None], rows, 0)
    rows = np.where(defined[:, None], rows - rows[defined.argmax()], 0)
    values, roots = rows @ fit.coefficients, rows @ fit.covariance_factor
    products = roots @ roots.T
    total = products.diagonal()[later] + products.diagonal()[earlier]
    variance = total - 2 * products[later, earlier]
    estimate = values[later] - values[earlier]
    group = _comparable_groups(fit, rows, defined)
    is_known = group[later] == group[earlier]
    std_error = np.where(is_known, np.sqrt(np.maximum(variance, 0)), np.nan)

    def weights_of(chosen: Bools) -> Iterator[tuple[Ints, Floats]]:
        positions = np.flatnonzero(chosen)
        for start in range(0, len(positions), _PAIRS_AT_ONCE):
            checkpoint()
            some = positions[start : start + _PAIRS_AT_ONCE]
            yield some, rows[later[some]] - rows[earlier[some]]

    # Two levels that each rest on one cluster may still have a difference that does not.
    is_sound = fit.has_error(rows)
    is_doubtful = (variance < _CANCELLED * total) | ~(is_sound[later] & is_sound[earlier])
    for some, weights in weights_of(is_known & is_doubtful):
        estimate[some], std_error[some] = fit.combine(weights)
    # Two levels that run off to the same infinity may have any difference at all.
    limits_of = fit.combine(own_rows)[0] if fit.has_infinite_estimates else np.zeros(len(rows))
    have_one_limit = np.isinf(limits_of[later]) & (limits_of[later] == limits_of[earlier])
    is_known &= ~(have_one_limit & np.isnan(std_error))
    df = np.full(len(later), np.nan if fit.has_own_df else fit.covariance.df, dtype=float)
    for some, weights in weights_of(~np.isnan(std_error) & fit.has_own_df):
        df[some] = fit.df(weights)
    return Estimates(np.where(is_known, estimate, np.nan), std_error, df), roots


def _comparable_groups(fit: Fit, rows: Floats, defined: Bools) -> Ints:
    """Equal numbers for levels whose difference can be estimated, even if their own means cannot."""
    group, waiting = np.arange(len(rows)), np.flatnonzero(defined)
    while len(waiting) > 1:
        checkpoint()
        first, waiting = waiting[0], waiting[1:]
        joins = fit.decomposition.can_estimate(rows[waiting] - rows[first])
        group[waiting[joins]], waiting = first, waiting[~joins]
    return group


def _adjusted(
    differences: Estimates, roots: Floats, later: Ints, earlier: Ints, adjust: str, level: float
) -> tuple[Floats, Floats]:
    """P-values, and the multiples of the standard errors for intervals. Only what can be tested counts as a test."""
    tested, df = ~np.isnan(differences.t), differences.df
    tests, later, earlier = int(tested.sum()), later[tested], earlier[tested]
    if adjust == "none" or tests <= 1:
        return differences.p_value, _t_critical(df, level)
    if adjust in ("bonferroni", "holm"):
        p_value = differences.p_value
        if adjust == "holm":
            order = np.argsort(p_value)[:tests]
            p_value[order] = np.maximum.accumulate(p_value[order] * np.arange(tests, 0, -1))
        else:
            p_value *= tests
        return np.minimum(p_value, 1), _t_critical(df, min(1 - (1 - level) / tests, 1 - 2**-53))
    if adjust == "tukey":
        largest = tukey(len(np.union1d(later, earlier)))
    else:
        directions = (roots[later] - roots[earlier]) / differences.std_error[tested, None]
        largest = dunnett(directions @ directions.T)
    df = np.where(np.isnan(differences.std_error), np.nan, df)
    return largest.p_value(differences.t, df), largest.critical(df, level)


def _t_critical(df: float | Floats, level: float) -> Floats:
    """The quantile is slow, and most often all of the pairs share it."""
    distinct, which = np.unique(df, return_inverse=True)
    return t_critical(distinct, level)[which]
